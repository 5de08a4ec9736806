"""Each format is read back by another's reader, with a correction in it."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from praatio import textgrid
from pycocotools.coco import COCO

from handspan.run import internals
from tests.coding.eaf import tiers_in
from tests.helpers import part, refusal

NAME = 'Zoë <b>&"x",'


@pytest.fixture
def corrected(looked):
    looked.answer(40, 1, "left_hand", x=120, y=400)
    looked.name(1, NAME)
    internals(looked).add_answers(lambda maker: [maker.about_hand("state", 2, "right_hand", 1, 2, state="outside")])
    looked.signature = "tester, " + looked.table("answers").given_at[0]
    return looked


def test_textgrid(corrected):
    corrected.export("talk.TextGrid", format="textgrid")
    corrected.export("talk.eaf")
    grid = textgrid.openTextgrid("talk.TextGrid", includeEmptyIntervals=False, reportingMode="error")
    found = {
        tier.name: [(round(1000 * a), round(1000 * b), label) for a, b, label in tier.entries] for tier in grid.tiers
    }
    assert found["answers"][1] == (1333, 1367, f"{NAME} left_hand visible at 120.0, 400.0 ({corrected.signature})")
    assert list(found.values()) == list(tiers_in("talk.eaf").values())


def test_cvat(corrected):
    corrected.export("talk.xml", format="cvat")
    root = ElementTree.parse("talk.xml").getroot()
    tracks = {(track[0][0].text, track.get("label")): track for track in root.iter("track")}
    assert len(tracks) == 8
    box = tracks[NAME, "left_hand"].find("box[@frame='40']")
    assert [np.mean([float(box.get(axis + end)) for end in ("tl", "br")]) for axis in "xy"] == pytest.approx(
        [120, 400], abs=0.1
    )
    assert box[1].text == corrected.signature
    boxes = [(int(box.get("frame")), box.get("outside")) for box in tracks["2", "right_hand"]]
    assert boxes[29:32] == [(29, "0"), (30, "1"), (60, "0")]


def test_coco(corrected):
    corrected.export("talk.json", format="coco")
    coco = COCO("talk.json")
    assert len(coco.imgs) == 180
    (image,) = (image for image in coco.imgs.values() if image["frame"] == 40)
    assert image["time_s"] == pytest.approx(40 / 30, abs=1e-5)
    first, second = coco.loadAnns(coco.getAnnIds(imgIds=image["id"]))
    names = coco.cats[1]["keypoints"]
    assert np.reshape(first["keypoints"], (-1, 3))[names.index("left_hand")].tolist() == [120, 400, 2]
    assert [second[f"{part}_valid"] for part in ("face", "lefthand", "righthand", "foot")] == [True, True, False, False]
    assert (first["person"], first["answer"]) == (NAME, corrected.signature)
    assert np.reshape(second["keypoints"], (-1, 3))[names.index("right_hand")].tolist() == [0, 0, 0]
    assert second["num_keypoints"] == np.count_nonzero(second["keypoints"][2::3])


def test_deeplabcut(corrected):
    corrected.export("talk.csv", format="deeplabcut")
    table = pd.read_csv("talk.csv", header=[0, 1, 2, 3], index_col=0).sort_index(axis=1)
    assert table.columns.names == ["scorer", "individuals", "bodyparts", "coords"]
    assert list(table.index) == list(range(180))
    assert table["Handspan", NAME, "left_hand"].loc[40].to_dict() == {"x": 120, "y": 400, "likelihood": 1}
    assert table["Handspan", "2", "right_hand"].loc[30:59].isna().all(axis=None)
    assert np.allclose(table["Handspan", "2", "face", "x"], part(corrected.table(), "2", "face").x)


def test_wrong_choices_are_explained(talk):
    assert "Choose from: elan" in refusal("export", "talk.handspan", "--format", "boris", "-o", "a.csv")
    assert "ends in .json" in refusal("export", "talk.handspan", "--format", "coco", "-o", "a.csv")
    assert "has no gaze" in refusal("export", "talk.handspan", "--what", "dwells", "-o", "a.csv")
