import math
import shutil
from dataclasses import replace

import pandas as pd
import pytest

from handspan.demo.scene import Scene
from handspan.demo.walkthrough import ADA
from handspan.learning.learner import Learner
from handspan.model.tracks import Part
from tests.helpers import lose_hand, part, tamper
from tests.scripted import scripted_run
from tests.scripted.patches import ColourNetwork
from tests.tracking.scripts import alone

GLOVED = replace(ADA, gloves=(20, 200, 40))
LOST = [(10, 50), (70, 110), (130, 170)]  # frames; spreading stops at the sure frames between them


def waving(time_s):
    return alone(
        left=(1.9 + 0.4 * math.sin(2 * time_s), 2.2 + 0.7 * math.cos(3 * time_s)), look=GLOVED, face=(300, 105)
    )


WAVING = Scene(waving, 6, (640, 480))


def wrong(run):
    return run.score("gloves.csv").wrong


def truth(frame):
    """Of the left hand."""
    return part(pd.read_csv("gloves.csv", dtype={"person": str}), "1", "left_hand").loc[frame, ["x", "y"]].to_dict()


def click(run, frame, person="1"):
    run.answer(frame, person, "left_hand", **truth(frame))


def losing_the_left_hand(path, **options):
    scripted_run(path, WAVING, video=path.with_name("gloves.mp4"), **options)
    return [tamper(path, lose_hand(1, Part.LEFT_HAND, *frames)) for frames in LOST][-1]


@pytest.fixture(scope="session")
def _filmed_gloves(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gloves")
    WAVING.film(folder / "gloves.mp4")
    WAVING.write_labels(folder / "gloves.csv")
    return folder


@pytest.fixture
def gloves(_filmed_gloves, tmp_path, monkeypatch):
    """A run that loses a gloved left hand three times. The current folder has gloves.mp4, and its labels gloves.csv."""
    folder = shutil.copytree(_filmed_gloves, tmp_path / "study")
    monkeypatch.chdir(folder)
    return losing_the_left_hand(folder / "gloves.handspan")


@pytest.fixture
def colours(monkeypatch):
    network = ColourNetwork()
    monkeypatch.setattr(Learner, "_network", lambda *_: network)
    return network
