"""Gaze as trackers and people really leave it, which once gave wrong figures with no error."""

import shutil
import zipfile
from pathlib import Path

import cv2
import msgpack
import numpy as np
import pandas as pd
import pytest

import handspan
from handspan.eyetrackers.folders import read_gaze
from handspan.measures.gaze.analysis import gaze_of
from handspan.measures.gaze.angles import degrees_between, rays
from handspan.model.gaze import Lens
from handspan.model.settings import GazeOptions
from handspan.run import internals
from tests.gaze import vendors
from tests.helpers import cli, encode, numbered_image, refusal

VIDEO = Path("talk.mp4")


@pytest.fixture
def table(talk):
    return pd.read_csv("talk.gaze.csv")


def saved(table, name="new.csv"):
    table.to_csv(name, index=False)
    return name


@pytest.mark.parametrize(
    ("lost", "unit"),
    [
        *[(point, "px") for point in ((-1, -1), (-32768, -32768), (-32768, 200), (9999, 9999), (-99, -99), (999, 999))],
        *[((-1, -1), unit) for unit in ("normalised", "normalised-up")],
    ],
)
def test_a_placeholder_is_lost_gaze(looked, table, lost, unit):
    table.loc[table.time_s > 1.5, ["x", "y"]] = np.nan
    looked.gaze(saved(table))
    expected = looked.table("gaze_summary")
    if unit != "px":
        table["x"], table["y"] = table.x / 960, table.y / 540 if unit == "normalised" else 1 - table.y / 540
    looked.gaze(saved(table.fillna(dict(zip("xy", lost, strict=True)))), position_unit=unit)
    assert looked.table("gaze_summary").equals(expected)


def test_gaze_just_off_the_picture_is_still_gaze(looked, table):
    table.loc[table.time_s > 4, ["x", "y"]] = -30, 300
    looked.gaze(saved(table))
    assert set(looked.table("gaze").query("time_s > 4").target) == {"background"}


@pytest.mark.parametrize(
    ("arrange", "cause"),
    [
        (lambda a, b: pd.concat([a, b]), "run again, so it holds several participants"),
        (lambda a, b: pd.concat([a, b.assign(time_s=b.time_s + 0.003)[:150]]), "several participants"),
        (lambda a, b: pd.concat([a, b]).sort_values("time_s"), "several positions for each time"),
        (lambda a, b: pd.concat([a.assign(Subject="P1"), b.assign(Subject="P2")]), "holds: P1, P2. Choose one"),
    ],
)
def test_two_participants_in_one_table_are_refused(table, arrange, cause):
    assert cause in refusal("gaze", "talk.handspan", saved(arrange(table, table.assign(x=960 - table.x))))


@pytest.mark.parametrize(
    ("arrange", "options"),
    [
        (lambda a: a.sample(frac=1, random_state=0), {}),
        (lambda a: a[::-1], {}),
        (lambda a: pd.concat([a[300:], a[:300]]), {}),
        (lambda a: pd.concat([a, a]), {}),
        (lambda a: pd.concat([a.assign(participant="#1", x=5), a.assign(participant="#2")]), {"recording": "#2"}),
    ],
)
def test_one_participant_s_rows_may_be_in_any_order(looked, table, arrange, options):
    expected = looked.table("gaze")
    looked.gaze(saved(arrange(table).sort_index(axis=1)), **options)
    assert looked.table("gaze").equals(expected)


def test_one_participant_is_chosen_from_a_begaze_export(table):
    path = vendors.begaze(Path("begaze.txt"), VIDEO, table.to_numpy())
    one = pd.read_csv(path, sep="\t", skiprows=4)
    pd.concat([one.assign(Participant="P1"), one.assign(Participant="P2")]).to_csv(path, sep="\t", index=False)
    assert "holds: P1, P2. Choose one" in refusal("gaze", "talk.handspan", path)
    assert len(read_gaze(path, GazeOptions(recording="p2"), VIDEO).samples) == len(table)


def test_a_correction_belongs_to_its_own_gaze(looked, table, tracked_talk):
    looked.answer_fixation(1, "torso", 2)
    internals(looked).corrected.journal.add_audit(10, "tester", [], "face")
    corrected = looked.table("gaze")
    looked.gaze(saved(table.assign(x=960 - table.x)))
    for run in (looked, handspan.track(VIDEO, again=True)):
        assert set(run.table("gaze").source) == {"detected"}
        assert "gaze that has been replaced" in run.summary()
        assert internals(run).corrected.journal.gaze_audits() == {}
    looked.answer_fixation(3, "background")
    looked.gaze("talk.gaze.csv")
    assert looked.table("gaze").equals(corrected)
    assert looked.table("answers").unfit.notna().tolist() == [False, True]


def pldata(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(msgpack.packb(("topic", msgpack.packb(datum))) for datum in data))


@pytest.mark.parametrize(("active", "x"), [({"b", "empty"}, 0.2), ({"a"}, 0.1), ({"empty"}, 0.5)])
def test_only_the_gaze_mappers_that_are_switched_on_count(table, active, x):
    folder = vendors.core(Path("core"), VIDEO, table.assign(x=480, y=100).to_numpy())
    for name, own_x, count in (("a", 0.1, 50), ("b", 0.2, 50), ("empty", 0, 0)):
        data = [{"timestamp": n / 50 - 70, "norm_pos": [own_x, 0.5], "confidence": 1} for n in range(count)]
        pldata(folder / f"offline_data/gaze-mappings/Mapper_1-{name}.pldata", data)
    mappers = [(name, "Mapper 1", "", (0, 9), (0, 9), 5, 0, 0, name in active, "") for name in ("a", "b", "empty")]
    (folder / "offline_data/gaze_mappers.msgpack").write_bytes(msgpack.packb({"version": 1, "data": mappers}))
    assert read_gaze(folder, GazeOptions(), VIDEO).samples["point"][:, 0] == pytest.approx(x)


def test_events_of_every_kind_are_read(table):
    gaze = table.to_numpy()

    def events(folder):
        return read_gaze(folder, GazeOptions(), VIDEO).events

    core = vendors.core(Path("core"), VIDEO, gaze)
    pldata(core / "annotation.pldata", [{"label": "recorded", "timestamp": -69}])
    pldata(core / "annotation_player.pldata", [])
    assert events(core) == [("recorded", -69)]
    pldata(core / "annotation_player.pldata", [{"label": "added", "timestamp": -68}])
    assert events(core) == [("added", -68)]
    export = vendors.player_export(Path("export"), VIDEO, gaze)
    vendors.table(export / "annotations.csv", ["index", "timestamp", "label", "duration"], [(3, -67, "clap", 0)])
    assert events(export) == [("clap", -67)]
    lines = [{"ts": 486e6, "s": 0, "ets": 1, "type": "trial", "tag": "3"}, {"ts": 487e6, "dir": "in", "sig": 1}]
    assert events(vendors.glasses_2(Path("g2"), VIDEO, gaze, more=lines)) == [("trial 3", 486), ("syncport in 1", 487)]


def test_a_sync_pulse_is_shared_only_where_it_is_received(looked, table):
    def wearer(name, direction, times):
        folder = vendors.glasses_3(Path(name), VIDEO, table.to_numpy())
        pulses = [{"type": "syncport", "timestamp": t, "data": {"direction": direction, "value": 1}} for t in times]
        vendors.zipped(folder / "eventdata.gz", pulses)
        run = handspan.open(shutil.copy("talk.handspan", f"{name}.handspan"))
        run.gaze(folder)
        return run

    a, b, c = wearer("a", "out", [1, 2]), wearer("b", "in", [1.5, 2.5]), wearer("c", "out", [1, 2])
    assert handspan.pair(a, b, partner_a=1, partner_b=1).sync.offset_s == pytest.approx(0.5)
    assert handspan.pair(b, a, partner_a=1, partner_b=1).sync.offset_s == pytest.approx(-0.5)
    with pytest.raises(handspan.HandspanError, match="no sound or named event in common"):
        handspan.pair(a, c, partner_a=1, partner_b=1)


@pytest.fixture
def native(tmp_path, monkeypatch, small_networks):
    monkeypatch.chdir(tmp_path)
    video = encode(Path("v.mp4"), [numbered_image(n, (320, 240)) for n in range(30)], np.arange(30) / 30)
    times = np.arange(0, 1, 0.005)
    folder = vendors.neon(Path("native"), [(video, 0)], np.column_stack([times, 50 + times, 60 + times]), scale=5)
    (folder / "info.json").write_text('{"recording_id": "one"}')
    return folder


def track(path, **options):
    return handspan.track(path, finder="faces", **options)


def test_every_summary_says_when_blinks_are_included(native):
    run = track(native)
    handspan.report(run, "report.html")
    for text in (run.summary(), Path("report.html").read_text("utf-8"), str(handspan.batch(native, "out", end=0.2))):
        assert "Blinks are included" in text
    assert "Blinks and lost gaze are in no share" not in Path("report.html").read_text("utf-8")
    assert set(run.table("gaze_summary").blinks) == {"included"}
    np.array([(0, *vendors.nanoseconds([0.2, 0.4]))], "<i4,<i8,<i8").tofile(native / "blinks ps1.raw")
    run.gaze(native)
    assert set(run.table("gaze_summary").blinks) == {"excluded"}
    assert "valid 80%" in run.summary()


@pytest.mark.parametrize("name", ["gaze ps1.raw", "gaze ps1.time", "worn ps1.raw"])
def test_a_half_copied_gaze_file_does_not_pass_as_whole(native, name):
    (native / name).write_bytes((data := (native / name).read_bytes())[: len(data) // 2])
    assert f"{name} is cut short: it holds 100 of 200" in track(native).summary()


@pytest.mark.parametrize("export", ["exports/today", "native/exports/today"])
def test_neon_player_s_export_takes_its_frames_from_the_recording(native, export):
    (export := Path(export)).mkdir(parents=True)
    shutil.copy(native / "info.json", export)
    rows = [(ns, 500, 600) for ns in vendors.nanoseconds(np.arange(0.5, 0.9, 0.005))]
    vendors.table(export / "gaze.csv", ["timestamp [ns]", "gaze x [px]", "gaze y [px]"], rows)
    vendors.table(export / "events.csv", ["timestamp [ns]", "name"], [(rows[0][0], "clap")])
    np.array([(0, *vendors.nanoseconds([0.7, 0.8]))], "<i4,<i8,<i8").tofile(native / "blinks ps1.raw")
    runs = [track(native, gaze=export, out="a"), track(next(native.glob("*.mp4")), gaze=export / "gaze.csv", out="b")]
    if export.is_relative_to(native):
        runs.append(track(export))
    else:
        assert "Track the recording's own folder" in refusal("track", export)
    for run in runs:
        assert run.table("gaze")[["time_s", "x", "y"]].iloc[0].tolist() == pytest.approx([0.5, 100, 120], abs=1e-5)
        assert set(run.table("gaze").query("0.71 < time_s < 0.79").missing_because) == {"blink"}
        assert gaze_of(internals(run).corrected).gaze.events == [["clap", pytest.approx(0.5, abs=1e-5)]]
    (export / "info.json").write_text('{"recording_id": "another"}')
    assert "exported from another recording" in refusal("gaze", "a", export)


def test_a_downloaded_zip_is_read(native):
    expected = track(native).table("gaze")
    shutil.make_archive("download", "zip", ".", native)
    shutil.rmtree(native)
    assert track("download.zip").table("gaze").equals(expected)
    assert cli("render", "download.handspan", "-o", "overlay.mp4").returncode == 0
    assert cli("gaze", "native.handspan", "download.zip").returncode == 0
    Path("half.zip").write_bytes(Path("download.zip").read_bytes()[:5000])
    assert "zip file cannot be read" in refusal("track", "half.zip")
    with zipfile.ZipFile("two.zip", "w") as archive:
        for name in ("a.mp4", "../b.mp4"):
            archive.write("v.mp4", name)
    assert "holds 2 recordings" in refusal("track", "two.zip")
    assert not Path("b.mp4").exists()
    with zipfile.ZipFile("bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("a.mp4", bytes(101_000_000))
    assert "over 50 times its size" in refusal("track", "bomb.zip")


@pytest.mark.parametrize(
    ("lens", "size"),
    [
        (Lens((840, 820), (980, 540), (-0.18, 0.042, -0.048, 0.022), fisheye=True), (1920, 1080)),
        (Lens((890, 890), (810, 605), (-0.13, 0.11, -3e-4, 4e-4, 0.0, 0.17, 0.05, 0.025)), (1600, 1200)),
    ],
)
def test_angles_hold_to_the_edge_of_wide_lenses(lens, size):
    off_axis, around = np.meshgrid(np.radians(np.arange(0, 89 if lens.fisheye else 65)), np.arange(0, 6.28, 0.1))
    flat = (np.sin(off_axis) * np.exp(1j * around)).ravel()
    true = np.stack([flat.real, flat.imag, np.cos(off_axis).ravel()], axis=1)
    matrix = np.array([[lens.focal[0], 0, lens.centre[0]], [0, lens.focal[1], lens.centre[1]], [0, 0, 1]], float)
    project = cv2.fisheye.projectPoints if lens.fisheye else cv2.projectPoints
    points = project(true[:, None], np.zeros(3), np.zeros(3), matrix, np.array(lens.distortion))[0][:, 0]
    assert degrees_between(rays(lens, points), true).max() < 0.02
    # Beyond what the calibration covers, a point further out is still at a wider angle.
    outward = lens.centre + np.linspace(0, 1.5, 300)[:, None] * np.subtract(size, lens.centre)
    assert (np.diff(rays(lens, outward)[:, 2]) < 0).all()
