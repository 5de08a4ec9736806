import numpy as np
import pandas as pd
import pytest

import handspan
from tests.helpers import cli, part

COLUMNS = {
    "tracks": "frame time_s person part state source confidence x y semi_major semi_minor angle_deg "
    "wrist_x wrist_y tip_x tip_y elbow_x elbow_y facing",
    "landmarks": "frame time_s person name x y source",
}


@pytest.mark.parametrize("what", COLUMNS)
def test_csv_parquet_and_python_agree(talk, what):
    table = handspan.open("talk.handspan").table(what)
    assert list(table.columns) == COLUMNS[what].split()
    for name in ("table.csv", "table.parquet"):
        assert cli("export", "talk.handspan", "--what", what, "-o", name).returncode == 0
    pd.testing.assert_frame_equal(pd.read_csv("table.csv", dtype={"person": str}), table, check_dtype=False)
    pd.testing.assert_frame_equal(pd.read_parquet("table.parquet"), table)
    assert "nan" not in (talk / "table.csv").read_text().lower()


def test_tracks_hold_what_was_drawn(talk):
    run = handspan.open("talk.handspan")
    table = run.table()
    assert len(table) == 180 * 2 * 4
    assert not table.duplicated(["frame", "person", "part"]).any()
    assert table.time_s.to_numpy() == pytest.approx(table.frame / 30, abs=1e-6)
    assert table.confidence.between(0, 1).all()
    assert (table.semi_major >= table.semi_minor).all()
    assert table.facing.notna().equals(table.part == "face")
    assert table.wrist_x.notna().equals(table.part.str.endswith("hand"))
    assert run.score("talk.truth.csv").wrong <= 7
    face, hanging = part(table, "1", "face").loc[0], part(table, "1", "left_hand").loc[0]
    assert (face.x, face.y, 2 * face.semi_minor, face.angle_deg) == pytest.approx((300, 105, 66, 90), abs=6)
    assert hanging.elbow_y < hanging.wrist_y < hanging.y < hanging.tip_y


def test_landmarks_belong_to_their_rows_of_tracks(talk):
    run = handspan.open("talk.handspan")
    landmarks = run.table("landmarks")
    assert landmarks.query("frame == 0").groupby("person").size().tolist() == [25 + 2 * 21] * 2
    for side in ("left", "right"):
        knuckles = landmarks[landmarks.name == f"{side}_hand_middle_mcp"]
        both = knuckles.merge(run.table().query(f"part == '{side}_hand'"), on=["frame", "person"])
        assert len(both) > 300
        assert np.hypot(both.x_x - both.x_y, both.y_x - both.y_y).max() < 33
