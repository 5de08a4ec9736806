"""Fitting a recording to its video: frame times, pixels, repairs, and refusing gaze that cannot belong to it."""

from collections.abc import Sequence

import numpy as np

from handspan.eyetrackers.recording import PIXELS, SHARES_UPWARD, Recording, SceneVideo
from handspan.eyetrackers.stacking import check_one_series
from handspan.files.places import from_home
from handspan.model.clock import usual_step
from handspan.model.errors import HandspanError
from handspan.model.gaze import Gaze, Loss, is_placeholder
from handspan.model.geometry import Array, Size
from handspan.model.spelling import option

SLOWEST_STEP_S, FASTEST_STEP_S = 0.45, 2e-4  # between the samples of any eye tracker
SPARE_FRAMES = 5
NO_GAZE = "it holds no gaze. Export it again, or track the video file alone"


def frame_stamps(scene: SceneVideo, times: Array, notes: list[str]) -> Array:
    """When each frame of one file was filmed, on the tracker's clock. `times` are on the file's own."""
    if scene.stamps is None:
        return scene.zero + times
    stamps = np.sort(scene.stamps[np.isfinite(scene.stamps)])
    if len(times) > 1.1 * len(stamps) + SPARE_FRAMES or not len(stamps):
        raise HandspanError(
            f"{scene.video}: it has {len(times)} frames, but the recording lists {len(stamps)}. Is it the right video?"
        )
    if disordered := int((np.diff(scene.stamps) <= 0).sum()):
        if disordered > len(stamps) / 2:
            raise HandspanError(f"{scene.video}: most of its listed frame times are equal. Export the list again.")
        notes.append(f"{disordered} frame times of {scene.video.name} were out of order, and were sorted.")
    if abs(len(stamps) - len(times)) > SPARE_FRAMES:
        notes.append(f"{scene.video.name} has {len(times)} frames, and the recording lists {len(stamps)}.")
    # Opening frames that cannot be decoded leave the first image late, and take their stamps with them.
    lead = int(np.abs(stamps[: max(len(stamps) - len(times), 0) + 1] - stamps[0] - times[0]).argmin())
    stamps = stamps[lead : lead + len(times)]
    return np.concatenate([stamps, stamps[-1] + times[len(stamps) :] - times[len(stamps) - 1]])


def align(recording: Recording, stamps: Array, size: Size, shift_s: float) -> Gaze:
    """Gaze in the video's pixels, by rising time."""
    notes = recording.notes
    samples = _repaired(recording, shift_s, notes)
    if recording.size and min(recording.size) < 1:
        raise HandspanError(f"{recording.path}: its calibration is damaged, and gives no picture size. Copy it again.")
    scale = size[0] / recording.size[0] if recording.size else 1.0
    lens = recording.lens
    if recording.size and abs(scale * recording.size[1] - size[1]) > 2:
        if recording.unit == PIXELS:
            raise HandspanError(
                f"{recording.path}: its gaze is for a picture of {recording.size[0]}x{recording.size[1]}, and the "
                f"video is {size[0]}x{size[1]}. Track the video as it was recorded."
            )
        lens = None
    if recording.unit == PIXELS:
        samples["point"] *= scale
        if scale != 1:
            notes.append(f"Gaze was scaled by {scale:.4g} to fit the video.")
    else:
        if recording.unit == SHARES_UPWARD:
            samples["point"][:, 1] = 1 - samples["point"][:, 1]
        samples["point"] *= size
    for start, end in recording.blinks.tolist():
        samples["loss"][samples["time"].searchsorted(start) : samples["time"].searchsorted(end, "right")] = Loss.BLINK
    if not recording.scenes:
        _check_units(recording, samples, stamps - shift_s, size)
    lens = lens and lens.scaled(scale)
    return Gaze(
        samples, stamps, recording.fixations, recording.tracker, lens, recording.events, notes, _files_of(recording)
    )


def check_overlap(gaze: Gaze, name: object) -> None:
    times = gaze.samples["time"] + gaze.shift_s
    if not ((times >= gaze.stamps[0] - 0.05) & (times <= gaze.stamps[-1] + 0.05)).any():
        raise HandspanError(
            f"{name}: the gaze runs from {times[0]:.10g} to {times[-1]:.10g} s and the video from "
            f"{gaze.stamps[0]:.10g} to {gaze.stamps[-1]:.10g} s, so they do not overlap. "
            f"Check that they belong together, and {option('time_unit')} and {option('shift')}."
        )


def _files_of(recording: Recording) -> list[str]:
    folder = recording.path.resolve()
    inside = {
        path for each in (folder, *(s.video.resolve().parent for s in recording.scenes)) for path in each.glob("*")
    }
    return sorted(from_home(path) for path in inside or [folder] if path.is_file() and path.suffix != ".handspan")


def _repaired(recording: Recording, shift_s: float, notes: list[str]) -> Array:
    times = recording.samples["time"]
    timed = np.abs(times) < 1e12
    negative = timed & (times + shift_s < 0) & recording.from_zero
    if not (kept := timed & ~negative).any():
        cause = f"all its times are negative. Check {option('shift')}" if negative.any() else NO_GAZE
        raise HandspanError(f"{recording.path}: {cause}.")
    samples = recording.samples[kept]
    if not recording.scenes:
        check_one_series(samples, recording.path)
    steps = np.diff(samples["time"])
    if (steps <= 0).any():
        # Of two samples with one time, a valid one stays.
        samples = samples[np.lexsort((samples["loss"], samples["time"]))]
        samples = samples[np.diff(samples["time"], prepend=-np.inf) > 0]
    if len(samples) < kept.sum() / 10:
        raise HandspanError(
            f"{recording.path}: nearly all its times are repeated, as when a spreadsheet has rounded them. "
            "Export it again."
        )
    counts: Sequence[tuple[int, str]] = (
        (int((steps < 0).sum()), "backward (sorted)"),
        (int(kept.sum()) - len(samples), "duplicate (dropped)"),
        (int(negative.sum()), "negative (dropped)"),
        (int((~timed).sum()), "empty (dropped)"),
    )
    if repairs := [f"{count} {kind}" for count, kind in counts if count]:
        notes.append(f"Gaze timestamps repaired: {', '.join(repairs)}.")
    return samples


def _check_units(recording: Recording, samples: Array, stamps: Array, size: Size) -> None:
    times = samples["time"]
    step = usual_step(times, 0.01)
    during = ((times >= stamps[0]) & (times <= stamps[-1])).mean()
    if step < FASTEST_STEP_S or (step > SLOWEST_STEP_S and during < 0.5):
        raise HandspanError(
            f"{recording.path}: read this way, its samples are {step:.3g} s apart and end at {times[-1]:.6g} s, "
            f"where the video ends at {stamps[-1]:.6g} s. Say what unit its times are in with {option('time_unit')}."
        )
    points = samples["point"][samples["loss"] == Loss.NONE]
    # A placeholder is the same wherever it stands. Positions in the wrong unit are far off too, but they vary.
    if (unplaced := is_placeholder(points, size)).any():
        values, counts = np.unique(points[unplaced], return_counts=True)
        points = points[~(unplaced & np.isin(points, values[counts > unplaced.sum() / 4]).any(axis=1))]
    if not len(points):
        raise HandspanError(
            f"{recording.path}: none of its rows has a position in the picture. Check {option('columns')} and "
            f"{option('position_unit')}."
        )
    inside = ((points >= 0) & (points <= size)).all(axis=1).mean()
    if recording.unit == PIXELS and (np.abs(points) <= 1.5).all(axis=1).mean() > 0.9:
        raise HandspanError(
            f"{recording.path}: its positions run from 0 to 1, so they are not pixels. Give "
            f"{option('position_unit', 'normalised')}, or normalised-up if y runs upward."
        )
    if inside < 1 / 3:
        raise HandspanError(
            f"{recording.path}: read as {recording.unit}, only {inside:.0%} of its positions lie in the "
            f"{size[0]}x{size[1]} picture. Check {option('position_unit')}, and that it belongs to this video."
        )
