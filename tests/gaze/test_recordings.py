import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import handspan
from handspan.run import internals
from handspan.video.opening import open_source
from handspan.video.sound import read_sound
from tests.gaze import vendors
from tests.helpers import cli, encode, numbered_image, read_number, refusal

FOLDERS = [
    vendors.cloud,
    vendors.neon_player,
    vendors.core,
    vendors.player_export,
    vendors.glasses_3,
    vendors.glasses_2,
]
TABLES = [vendors.pro_lab, vendors.pro_lab_in_bare_ms, vendors.begaze, vendors.old_begaze]


@pytest.fixture
def gaze(talk):
    return pd.read_csv("talk.gaze.csv").to_numpy()


@pytest.mark.parametrize("write", FOLDERS + TABLES)
def test_every_layout_gives_the_same_gaze(looked, gaze, write):
    expected = looked.table("gaze")
    looked.gaze(write(Path("recording"), Path("talk.mp4"), gaze), margin="0.35faces")
    found = looked.table("gaze")
    # BeGaze times a sample only by its frame.
    assert np.allclose(found.time_s, expected.time_s, atol=0.012 if "begaze" in write.__name__ else 1e-5)
    valid = expected.target != "missing"
    assert np.allclose(found[["x", "y"]][valid], expected[["x", "y"]][valid], atol=0.02)
    assert (found.target == expected.target).all()


@pytest.mark.parametrize(("camera", "size"), [("Neon Scene Camera v1", (160, 120)), ("PI world v1", (136, 135))])
def test_a_recording_in_parts_has_one_clock(tmp_path, models, monkeypatch, camera, size):
    monkeypatch.chdir(tmp_path)
    size = (size[0] * 2, size[1] * 2)
    tone = np.sin(np.arange(48000) * 0.1)
    videos = [
        encode(Path(f"{n}.mp4"), [numbered_image(30 * n + i, size) for i in range(30)], np.arange(30) / 30, sound=tone)
        for n in (0, 1)
    ]
    times = np.arange(-0.2, 9.2, 0.01)
    scale = (1600 if "Neon" in camera else 1088) / size[0]
    gaze = np.column_stack([times, 50 + times, 0 * times + 60])
    folder = vendors.neon(Path("my recording"), zip(videos, (0, 8), strict=True), gaze, camera, scale)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert cli("track", folder).returncode == 0
    folder = folder.rename("moved")
    run = handspan.open("my recording.handspan", video=folder)
    assert np.allclose(run.times, np.concatenate([np.arange(30) / 30, 8 + np.arange(30) / 30]))
    assert [read_number(internals(run).images().get(frame).rgb()) for frame in (45, 29, 30, 3)] == [45, 29, 30, 3]
    table = run.table("gaze")
    assert np.allclose(table.x, 50 + table.time_s, atol=0.02)
    assert set(table.query("1.1 < time_s < 7.9").missing_because) == {"no_picture"}
    late = table.query("8.2 < time_s < 8.8")
    assert set(late.target) == {"background"}
    assert set(late.video_file) == {f"{camera} ps10.mp4"}
    assert np.allclose(late.video_time_s, late.time_s - 8)
    assert (late.frame == 30 + (late.video_time_s * 30).round()).mean() > 0.85
    assert [path.name for path in run.export("all.eaf")] == ["all.eaf", "all-part2.eaf"]
    run.render("overlay.mp4")
    sound = read_sound(open_source(Path("overlay.mp4")).media_files, 0, 9)
    assert [sound[48000 * s :][:24000].std() > 0.5 for s in (0, 4, 8)] == [True, False, True]
    assert {Path("my recording") / path.name: path.read_bytes() for path in folder.iterdir()} == before
    assert b"Wilhelmina" not in run.path.read_bytes()


def test_each_segment_of_glasses_2_has_its_own_zero(talk, gaze, models):
    vendors.glasses_2(Path("rec"), Path("talk.mp4"), gaze)
    vendors.glasses_2(Path("rec"), Path("talk.mp4"), gaze, segment=2, zero_us=495_000_000)
    run = handspan.track("rec", start=5.5, end=11)
    table = run.table("gaze").query("time_s > 10.1")
    assert set(table.video_file) == {"segments/2/fullstream.mp4"}
    assert set(table.target) == {"face"}
    assert table.distance_deg.notna().all()


def test_grey_filler_is_no_picture_rather_than_nobody(tmp_path, models, monkeypatch):
    monkeypatch.chdir(tmp_path)
    images = [np.full((96, 128, 3), 128, np.uint8)] * 15 + [numbered_image(n) for n in range(15)]
    times = np.arange(0, 0.98, 0.01)
    video = encode(Path("v.mp4"), images, np.arange(30) / 30)
    table = handspan.track(vendors.cloud(Path("rec"), video, np.column_stack([times, times + 9, times + 9]))).table(
        "gaze"
    )
    assert set(table.query("frame < 15").missing_because) == {"no_picture"}
    assert set(table.query("frame >= 15").target) == {"background"}


def test_a_tracker_s_files_are_never_replaced(talk, gaze, models):
    vendors.cloud(Path("rec"), Path("talk.mp4"), gaze)
    handspan.track("rec", end=0.2)
    assert "is an input" in refusal("export", "rec.handspan", "--what", "gaze", "-o", "rec/gaze.csv", "--force")
    Path("rec/ours.csv").write_text("an earlier export")
    run = handspan.open("rec.handspan")
    for name in ("rec/ours.csv", "talk.truth.csv"):
        run.export(name, "gaze", force=True)
    run.gaze("talk.gaze.csv")
    assert "is an input" in refusal("export", "rec.handspan", "-o", "talk.gaze.csv", "--force")


def test_a_folder_whose_gaze_has_changed_is_not_taken_for_the_same(talk, gaze, models):
    vendors.glasses_3(Path("rec"), Path("talk.mp4"), gaze)
    before = handspan.track("rec", end=0.2).table("gaze").x
    vendors.glasses_3(Path("new"), Path("talk.mp4"), gaze + np.array([0, 7, 0]))
    Path("new/gazedata.gz").replace("rec/gazedata.gz")
    assert "other gaze" in refusal("track", "rec", "--end", "0.2")
    assert np.allclose(handspan.track("rec", end=0.2, again=True).table("gaze").x, before + 7, atol=0.02)


def test_gaze_is_in_the_upright_picture_of_a_rotated_video(looked, models):
    expected, source = looked.table("gaze").query("frame < 10"), open_source(Path("talk.mp4"))
    images = [np.rot90(image.rgb(), -1) for image in source.images(0, 20)]
    encode(Path("turned.mp4"), images, source.times[:20], prepare=lambda stream: stream.set_display_rotation(90))
    found = handspan.track("turned.mp4", gaze="talk.gaze.csv").table("gaze").query("frame < 10")
    assert found[["person", "target"]].equals(expected[["person", "target"]])


@pytest.mark.parametrize(
    ("write", "name", "change", "cause"),
    [
        (vendors.cloud, "gaze.csv", lambda data: data.replace(b"gaze y", b"other"), "no column gaze y [px]"),
        (vendors.cloud, "gaze.csv", None, "gaze.csv: no such file"),
        (vendors.cloud, "world_timestamps.csv", lambda data: data[:500], "Is it the right video?"),
        (vendors.cloud, "scene_camera.json", lambda _: b"{}", "scene_camera.json: damaged"),
        (vendors.core, "world_timestamps.npy", None, "world_timestamps.npy: missing"),
        (vendors.core, "gaze.pldata", lambda data: data[::-1], "gaze.pldata: damaged"),
        (vendors.glasses_3, "scenevideo.mp4", None, "scenevideo.mp4: the recording's scene video is missing"),
        (vendors.glasses_3, "gazedata.gz", lambda _: gzip.compress(b"[" * 10**7), "too long when unzipped"),
    ],
)
def test_what_is_missing_or_damaged_is_named(talk, gaze, write, name, change, cause, models):
    path = write(Path("rec"), Path("talk.mp4"), gaze) / name
    path.write_bytes(change(path.read_bytes())) if change else path.unlink()
    assert cause in refusal("track", "rec")
    assert not Path("rec.handspan").exists()


@pytest.mark.parametrize(
    ("change", "cause", "remedy"),
    [
        ((1000, 1, 1), "--time-unit", {"time_unit": "ms"}),
        ((1, 1 / 960, 1 / 540), "--position-unit", {"position_unit": "normalised"}),
    ],
)
def test_other_units_are_refused_until_declared(looked, gaze, change, cause, remedy):
    expected = looked.table("gaze")
    vendors.table(Path("other.csv"), ["time_s", "x", "y"], (gaze * change).tolist())
    assert cause in refusal("gaze", "talk.handspan", "other.csv")
    looked.gaze("other.csv", **remedy)
    assert looked.table("gaze").target.equals(expected.target)


def test_gaze_that_cannot_belong_changes_nothing(looked, gaze):
    before = looked.path.read_bytes()
    vendors.table(Path("late.csv"), ["time_s", "x", "y"], (gaze + np.array([1.7e9, 0, 0])).tolist())
    assert "do not overlap" in refusal("gaze", "talk.handspan", "late.csv")
    assert "do not overlap" in refusal("gaze", "talk.handspan", "--shift", "60")
    assert "lie in the 960x540 picture" in refusal(
        "gaze", "talk.handspan", "talk.gaze.csv", "--position-unit", "normalised"
    )
    assert "lens is unknown" in refusal("gaze", "talk.handspan", "--margin", "2deg")
    vendors.pro_lab(Path("two.tsv"), None, gaze, others=["Theirs"])
    assert "Ours, Theirs. Choose one with --recording" in refusal("gaze", "talk.handspan", "two.tsv")
    other = encode(Path("other.mp4"), [numbered_image(n) for n in range(30)], np.arange(30) / 30)
    assert "not the recording of this video" in refusal("gaze", "talk.handspan", vendors.core(Path("rec"), other, gaze))
    assert looked.path.read_bytes() == before


def test_bad_timestamps_are_repaired_and_counted(looked, gaze):
    expected = looked.table("dwells")
    rows = np.concatenate([[[-0.5, 9, 9], [-0.4, 9, 9]], gaze[:100], gaze[[99, 99, 99]], gaze[200:], gaze[100:200]])
    vendors.table(Path("odd.csv"), ["T", "gx", "gy"], rows.tolist())
    said = cli("gaze", "talk.handspan", "odd.csv", "--columns", "t", "gx", "gy").stdout
    assert "1 backward (sorted), 3 duplicate (dropped), 2 negative (dropped)" in said
    assert looked.table("dwells").equals(expected)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace(",", ";").replace(".", ",").encode("cp1252"),
        lambda text: ("Blickdaten für P1\n\n" + text.upper().replace(",", "\t").replace("\n", "\r\n\r\n")).encode(
            "utf-16"
        ),
        lambda text: text.replace(",,", ",NA,NA").replace(",", ", ").encode("utf-8-sig"),
    ],
)
def test_a_table_as_people_save_it(looked, saved):
    expected = looked.table("gaze")
    Path("saved.csv").write_bytes(saved(Path("talk.gaze.csv").read_text()))
    looked.gaze("saved.csv")
    assert looked.table("gaze").equals(expected)


def test_tracking_again_keeps_the_gaze_and_its_placing(talk, models):
    options = ["talk.mp4", "-o", "new.handspan", "--end", "1"]
    assert cli("track", *options, "--gaze", "talk.gaze.csv").returncode == 0
    assert cli("gaze", "new.handspan", "--shift", "0.1", "--offset", "3", "-4", "--margin", "0.5").returncode == 0
    expected = handspan.open("new.handspan").table("gaze")
    assert np.allclose(
        expected[["time_s", "x", "y"]].iloc[0], pd.read_csv("talk.gaze.csv").iloc[0] + np.array([0.1, 3, -4])
    )
    for more in (["--again"], ["--gaze", "talk.gaze.csv"], ["--again", "--gaze", "talk.gaze.csv"]):
        assert "margin 0.5 faces" in cli("track", *options, *more).stdout
        assert handspan.open("new.handspan").table("gaze").equals(expected)
    assert "other gaze" in refusal("track", *options, "--gaze", "talk.gaze.csv", "--shift", "0")
