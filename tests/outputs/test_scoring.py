import csv
import random
import runpy
from pathlib import Path

import pytest

import handspan
from handspan.evaluation.labels import read_labels
from tests.helpers import cli

CLEAN = """frame,person,part,point,state,x,y,tolerance,contact
3,1,left_hand,centre,visible,400.5,420.25,33,
3,1,right_hand,centre,hidden,,,33,
"""


@pytest.mark.parametrize("seed", range(4))
def test_the_rules_are_the_reference_scorers(talk, shared, seed):
    chance = random.Random(seed)
    rows = [row for row in csv.DictReader(Path("talk.truth.csv").read_text().splitlines()) if chance.random() < 0.3]
    for row in rows:
        row["person"] = {"1": "b", "2": ["a", "wearer", "b2", "a"][seed]}[row["person"]]
        row |= {"x": float(row["x"]) + chance.gauss(0, 25), "contact": chance.choice(["", "hand"])}
        row |= chance.choice([{}, {}, {"point": "wrist"}, {"state": "hidden", "x": "", "y": ""}])
    with Path("noisy.truth.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    handspan.open("talk.handspan").export("tracks.csv")
    reference = runpy.run_path(str(shared / "score.py"))
    counts = reference["score_clip"](Path("noisy.truth.csv"), Path("tracks.csv"))
    assert min(counts["hit"], counts["misplaced"], counts["invented"]) > 0
    assert cli("score", "talk.handspan", "--truth", "noisy.truth.csv").stdout.strip() == reference["describe"](counts)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(",", ";").replace(".", ",").encode(),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.upper().replace("\n", "\r\n").encode("utf-8-sig"),
        ("Étude 2, coded by Zoë\n\n" + CLEAN.replace("\n", "\n,,,\n")).encode("cp1252"),
        CLEAN.replace(",", " , ").replace("_hand", " Hand").replace("centre", "center").encode(),
    ],
)
def test_labels_as_people_save_them(tmp_path, saved):
    (tmp_path / "clean.csv").write_text(CLEAN)
    (tmp_path / "saved.csv").write_bytes(saved)
    clean, other = (read_labels(tmp_path / name, 10) for name in ("clean.csv", "saved.csv"))
    assert repr(clean) == repr(other)
    assert clean[3]["1"][2].position == (400.5, 420.25)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("tolerance", "radius", "no column tolerance"),
        ("left_hand", "left_foot", "row 2: part is 'left_foot'"),
        ("400.5", "four", "row 2: x is 'four'"),
        ("400.5", '"1,400"', "thousands or decimals"),
        ("400.5", "", "row 2: a visible part needs"),
        ("3,1,right", "30,1,right", "row 3: frame 30 is not in the video"),
        ("right_hand", "left_hand", "row 3: an earlier row"),
    ],
)
def test_bad_labels_name_their_row(tmp_path, old, new, cause):
    (tmp_path / "bad.csv").write_text(CLEAN.replace(old, new))
    with pytest.raises(handspan.HandspanError, match=cause):
        read_labels(tmp_path / "bad.csv", 10)
