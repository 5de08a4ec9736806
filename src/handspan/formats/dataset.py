"""A run as an xarray dataset, laid out as the `movement` library lays out poses."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from handspan.corrections.corrected_run import CorrectedRun
from handspan.formats.keypoints import POINTS, visible_points
from handspan.measures.tracks.analysis import LANDMARK_NAMES, TrackAnalysis
from handspan.model.clock import usual_step
from handspan.model.geometry import Array
from handspan.model.spelling import check_choice
from handspan.model.tracks import Part
from handspan.runs.open_run import OpenRun
from handspan.runs.people import people_who_matter

Points = tuple[Array, Array, Array, Array]  # frames, people, keypoints' places, and each one's x, y and confidence


def to_dataset(opened: OpenRun, what: str) -> xr.Dataset:
    check_choice("what", what, ("tracks", "landmarks"))
    opened.warn_if_unfinished()
    run = opened.corrected
    frames, people = run.tracks.frames, list(people_who_matter(run))
    keypoints, pieces = (list(POINTS), _of_tracks(run)) if what == "tracks" else (LANDMARK_NAMES, _of_landmarks(run))
    values = np.full((len(frames), len(keypoints), len(people), 3), np.nan, np.float32)
    for frame, person, keypoint, found in pieces:
        values[frame - frames.start, keypoint, np.searchsorted(people, person)] = found
    times, attributes = run.times[frames.start : frames.stop], {"source_software": "Handspan", "ds_type": "poses"}
    is_timed = not np.isnan(run.times[0])
    clock = (
        {"time_unit": "seconds", "fps": round(1 / usual_step(run.times), 3)} if is_timed else {"time_unit": "frames"}
    )
    return xr.Dataset(
        {
            "position": (("time", "space", "keypoints", "individuals"), np.moveaxis(values[..., :2], -1, 1)),
            "confidence": (("time", "keypoints", "individuals"), values[..., 2]),
        },
        {
            "time": times.copy() if is_timed else np.array(frames),
            "space": ["x", "y"],
            "keypoints": list(keypoints),
            "individuals": [*map(run.tracks.roster.name_of, people)],
        },
        attributes | clock,
    )


def _of_tracks(run: CorrectedRun) -> Iterator[Points]:
    for _, rows in run.tracks.kept_blocks():
        parts = rows.reshape(-1, len(Part))
        yield parts["frame"][:, :1], parts["person"][:, :1], np.arange(len(POINTS)), visible_points(parts)


def _of_landmarks(run: CorrectedRun) -> Iterator[Points]:
    for rows, which, landmark, points in map(TrackAnalysis.of(run).landmark_points, run.tracks.blocks):
        found = np.column_stack([points, rows["confidence"][which]])
        yield rows["frame"][which], rows["person"][which], landmark, found
