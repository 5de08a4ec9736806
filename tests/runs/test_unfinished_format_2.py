"""A run that release 0.2.0 left unfinished. Never make its file again.

It is of the demo's first three seconds with their gaze, tracked with `--start 0.8`, so from frame 24. It was stopped at
frame 56, answered, resumed, and stopped again at frame 88, so only half of its evidence was ever solved.
"""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import handspan
from handspan.demo.scene import Scene
from handspan.demo.walkthrough import conversation
from handspan.run import internals
from handspan.video.opening import fingerprint

SCENE = Scene(conversation, seconds=3)


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "demo.handspan"
    path.write_bytes(gzip.decompress(Path(__file__).with_name("format-2-unfinished.handspan.gz").read_bytes()))
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (2,)
        assert dict(database.execute("SELECT * FROM facts WHERE name IN ('solved', 'reached')")) == {
            "solved": "56",
            "reached": "88",
        }
    return path


def check_answers(run):
    tracks = run.table()
    assert set(tracks.person) == {"Ada", "2"}
    answered = tracks.query("source == 'answer'")
    assert answered[["frame", "person", "part", "state"]].values.tolist() == [
        [26, "Ada", "right_hand", "visible"],
        [28, "2", "left_hand", "hidden"],
    ]
    assert answered[["x", "y"]].values[0].tolist() == [200, 260]
    assert run.table("answers")[["kind", "author"]].values.tolist() == [["name", "demo"], *[["part", "demo"]] * 2]
    assert set(run.table("gaze").query("1 < time_s < 1.8")[["person", "target"]].itertuples(False, None)) == {
        ("Ada", "face")
    }
    run.redo()
    assert set(run.table().person) == {"Ada", "Ben"}


@pytest.mark.filterwarnings("ignore:.*is unfinished", "ignore:.*has moved or changed")
def test_it_opens_with_all_its_evidence_solved_and_all_its_answers(old):
    run = handspan.open(old)
    with pytest.warns(UserWarning, match="holds 64 of 66 frames"):
        tracks = run.table()
    assert not run.finished
    assert tracks.frame.tolist() == [frame for frame in range(24, 88) for _ in range(2 * 4)]
    for row in tracks.query("frame >= 56 and part == 'left_hand'").itertuples():
        figure = conversation(row.time_s).in_view()["1" if row.person == "Ada" else "2"]
        assert (row.x, row.y) == pytest.approx(figure.hand_centre(0), abs=figure.width / 2)
    check_answers(run)


def test_repeating_the_command_tracks_it_anew_and_keeps_its_answers(old, models):
    video = old.with_suffix(".mp4")
    SCENE.film(video)
    # Encoders differ in their bytes, so the run is told that this copy of the scene is its video.
    with closing(sqlite3.connect(old)) as database, database:
        database.execute("UPDATE facts SET json = ? WHERE name = 'fingerprint'", [json.dumps(fingerprint(video))])
    with pytest.warns(UserWarning, match=r"left unfinished by Handspan 0\.2\.0, so it is tracked anew"):
        run = handspan.track(video, old, start=0.8)
    assert (run.finished, run.frames) == (True, range(24, 90))
    assert len(internals(run).file.evidence(range(24, 56)).heads)  # which format 2 did not have
    check_answers(run)
