"""The readers on the vendors' real files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pupil_labs import neon_recording

import handspan
from handspan.eyetrackers.folders import read_gaze
from handspan.measures.gaze.angles import rays
from handspan.model.gaze import Loss
from handspan.model.settings import GazeOptions
from handspan.run import internals


@pytest.fixture
def read(shared):
    return lambda name: read_gaze(next((shared / "samples").glob(name)), GazeOptions(), Path("scene.avi"))


@pytest.mark.parametrize("name", ["single_part", "multi_part_2024", "multi_part_2025_no_video", "gaze_offset_no_video"])
def test_neon_agrees_with_the_vendor_s_library(shared, read, name):
    ours, theirs = read(f"neon_native/{name}"), neon_recording.open(shared / "samples" / "neon_native" / name)
    origin = int(np.fromfile(next(ours.path.glob("Neon Scene*ps1.time")), "<i8", 1)[0])
    assert np.array_equal(np.round(ours.samples["time"] * 1e9).astype(int) + origin, theirs.gaze.time)
    assert np.array_equal(ours.samples["point"], theirs.gaze.point)
    assert np.array_equal(ours.samples["loss"] == Loss.NONE, theirs.worn.worn > 0)
    assert np.allclose(ours.lens.distortion, theirs.calibration.scene_distortion_coefficients)
    assert np.allclose(ours.lens.centre, theirs.calibration.scene_camera_matrix[:2, 2])
    if name != "multi_part_2024":
        assert np.allclose(ours.fixations["start"], (theirs.fixations.start_time - origin) / 1e9)
    if name in ("single_part", "gaze_offset_no_video"):
        assert np.allclose(ours.blinks["end"], (theirs.blinks.stop_time - origin) / 1e9)


def test_an_export_of_a_neon_recording_reads_as_the_recording(read):
    native, export = read("neon_native/single_part"), read("neon_csv/script_export")
    assert np.allclose(native.samples["time"], export.samples["time"], atol=1e-6)
    assert np.allclose(native.samples["point"], export.samples["point"], atol=1e-3)
    assert np.allclose(native.fixations["end"], export.fixations["end"], atol=1e-6)
    assert np.allclose(native.scenes[0].stamps, export.scenes[0].stamps, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "within"), [("pupil_cloud/invisible_no_video", 0.001), ("neon_csv/script_export", 0.1)]
)
def test_directions_are_those_that_pupil_gives(read, name, within):
    recording = read(name)
    theirs, (x, y, z) = pd.read_csv(recording.path / "gaze.csv"), rays(recording.lens, recording.samples["point"]).T
    assert np.allclose(np.degrees(np.arctan2(x, z)), theirs["azimuth [deg]"], atol=within)
    assert np.allclose(-np.degrees(np.arcsin(y)), theirs["elevation [deg]"], atol=within)


def test_the_circle_that_pupil_player_drew_is_where_and_when_our_gaze_is(shared, models, tmp_path):
    run = handspan.track(shared / "samples/pupil_player_export/invisible_with_video", tmp_path / "run.handspan")
    drawn = {}
    for image in internals(run).source().images():
        red, green, blue = image.rgb().astype(int).transpose(2, 0, 1)
        y, x = np.nonzero((red > 200) & (green > 200) & (blue < 60))
        if len(x) > 200:
            drawn[image.frame] = np.percentile(x, [1, 99]).mean(), np.percentile(y, [1, 99]).mean()

    def distance(shift):
        run.gaze(shift=shift)
        ours = run.table("gaze").groupby("frame")[["x", "y"]].mean().reindex(list(drawn)).dropna()
        return np.hypot(*(ours.to_numpy() - [drawn[frame] for frame in ours.index]).T).mean()

    assert len(drawn) > 20
    assert distance(0) < 10
    assert distance(0) < min(distance(-0.15), distance(0.15))


def test_glasses_2_has_the_samples_that_its_own_summary_counts(read):
    recording = read("tobii_g2/projects/*/recordings/*")
    times, valid = recording.samples["time"] - recording.scenes[0].zero, recording.samples["loss"] == Loss.NONE
    assert (len(times), valid.sum()) == (1424, 1331)
    assert times[0] == pytest.approx(-0.8, abs=0.01)
    assert recording.lens.measured
    assert recording.lens.focal[0] == pytest.approx(1135, abs=10)


@pytest.mark.parametrize(
    ("name", "count", "rate"),
    [
        ("tobii_g3/person_in_view", 254, 50),
        ("tobii_g3/100hz_no_video", 3000, 100),
        ("pupil_core_native/no_video", 2000, None),
        ("smi_begaze/raw_data_with_header.txt", 2500, 60),
    ],
)
def test_the_other_samples(read, name, count, rate):
    recording = read(name)
    assert len(recording.samples) == count
    if rate:
        assert count / np.ptp(recording.samples["time"]) == pytest.approx(rate, rel=0.03)
    points = recording.samples["point"][recording.samples["loss"] == Loss.NONE]
    assert 0.2 < np.median(points[:, 0]) / (recording.size[0] if recording.unit == "px" else 1) < 0.8


def test_begaze_keeps_to_the_video_s_clock(read):
    recording = read("smi_begaze/raw_data_with_header.txt")
    rows = pd.read_csv(recording.path, sep="\t", skiprows=14, nrows=2500)
    shown = rows["Video Time [h:m:s:ms]"].str.split(":", expand=True).astype(int) @ np.array([3600, 60, 1, 1e-3])
    assert (np.abs(recording.samples["time"] - shown) < 1 / 30).mean() > 0.99
    assert (recording.samples["loss"] == Loss.BLINK).sum() == 60
    assert len(recording.fixations) == pytest.approx(
        rows[rows["Category Binocular"] == "Visual Intake"]["Index Binocular"].nunique(), abs=2
    )


def test_a_pro_lab_export_without_gaze_names_the_columns(read):
    with pytest.raises(handspan.HandspanError, match="no column Gaze point X, Gaze point Y"):
        read("tobii_pro_lab/*.tsv")
