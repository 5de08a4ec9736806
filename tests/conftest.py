import shutil

import pytest
from hypothesis import settings

import handspan
from handspan.demo.looks import simulated_gaze, write_gaze
from handspan.demo.scene import Scene
from handspan.demo.walkthrough import LOOKS, conversation
from handspan.networks import weights
from handspan.run import internals
from tests.helpers import SHARED, need

pytest_plugins = ["tests.pages"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def small_networks():
    try:
        return weights.locate(finder="faces")
    except handspan.HandspanError as error:
        need(False, f"the networks: {error}")


@pytest.fixture(scope="session")
def models(small_networks):
    try:
        return weights.locate()
    except handspan.HandspanError as error:
        need(False, f"the person detector: {error}")


@pytest.fixture(scope="session")
def shared():
    need((SHARED / "data").is_dir(), "the labelled video in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def _tracked_conversation(tmp_path_factory, models):
    folder = tmp_path_factory.mktemp("conversation")
    scene = Scene(conversation, seconds=6)
    scene.film(folder / "talk.mp4")
    scene.write_labels(folder / "talk.truth.csv")
    write_gaze(folder / "talk.gaze.csv", simulated_gaze(scene, LOOKS))
    handspan.track(folder / "talk.mp4", folder / "talk.handspan")
    return folder


@pytest.fixture
def talk(_tracked_conversation, tmp_path, monkeypatch):
    """A current folder with talk.mp4, its labels talk.truth.csv and its finished run talk.handspan."""
    folder = shutil.copytree(_tracked_conversation, tmp_path / "study")
    monkeypatch.chdir(folder)
    internals(handspan.open("talk.handspan")).file.set_facts(
        location=internals(handspan.open("talk.handspan")).facts["location"] | {"absolute": str(folder / "talk.mp4")}
    )
    return folder


@pytest.fixture
def looked(talk):
    """The run of `talk` with its simulated gaze, talk.gaze.csv."""
    run = handspan.open("talk.handspan", author="tester")
    run.gaze("talk.gaze.csv")
    return run


@pytest.fixture
def film(tmp_path, models):
    """Film and track a script. Gives the run; `run.score(run.truth)` compares it with what was drawn."""

    def film(script, seconds, size=(960, 540), scene_type=Scene, **options):
        stem = tmp_path / f"scene{len(list(tmp_path.iterdir()))}"
        scene = scene_type(script, seconds, size)
        scene.film(stem.with_suffix(".mp4"))
        scene.write_labels(stem.with_suffix(".csv"))
        run = handspan.track(stem.with_suffix(".mp4"), stem.with_suffix(".handspan"), **options)
        run.truth = stem.with_suffix(".csv")
        return run

    return film
