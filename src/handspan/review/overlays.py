"""What the page draws over a picture, and its list of people."""

import math

from handspan.corrections.corrected_run import CorrectedRun
from handspan.corrections.tracks import overlap
from handspan.measures.gaze.analysis import gaze_if_any, gaze_of
from handspan.measures.gaze.tiers import spans_of
from handspan.model.geometry import Array
from handspan.model.tracks import Origin, Part, State, names
from handspan.review.requests import Json
from handspan.runs.people import presences_of


def rows_on(run: CorrectedRun, frames: range) -> list[Json]:
    return _as_records(run, run.tracks.kept_rows(frames))


def gaze_on(run: CorrectedRun, frames: range) -> dict[int, Json]:
    """Each frame's sample, with the fixation that it is in. That has a target of its own: most of its samples'."""
    labelled = gaze_of(run)
    marks = labelled.marks(overlap(frames, run.tracks.frames))
    numbers = [mark.fixation for mark in marks.values() if mark.fixation]
    places = slice(min(numbers, default=1) - 1, max(numbers, default=0))
    spans = spans_of(labelled, labelled.looks().some_fixations(places)) if numbers else []
    fixations = dict(enumerate(spans, places.start + 1))
    return {frame: mark._asdict() | {"fixation": fixations.get(mark.fixation or 0)} for frame, mark in marks.items()}


def overlay_of(run: CorrectedRun, frame: int) -> Json:
    frames = range(frame, frame + 1)
    gaze = gaze_on(run, frames).get(frame) if gaze_if_any(run) else None
    return {"frame": frame, "rows": rows_on(run, frames), "gaze": gaze}


def people_in(run: CorrectedRun) -> list[Json]:
    roster = run.tracks.roster
    return [
        {
            "person": person,
            "name": roster.name_of(person),
            "ignored": person in roster.ignored,
            "appearances": [(frames[0], frames[-1]) for frames in presence.appearances],
            "portrait": _as_records(run, presence.portrait)[0],
        }
        for person, presence in presences_of(run).items()
    ]


def _as_records(run: CorrectedRun, rows: Array) -> list[Json]:
    words = {"part": names(Part), "state": names(State), "source": names(Origin)}
    columns = {name: [choices[code] for code in rows[name].tolist()] for name, choices in words.items()}
    columns |= {name: rows[name].tolist() for name in ("frame", "person")}
    columns["name"] = [run.tracks.roster.name_of(person) for person in rows["person"].tolist()]
    for name in ("centre", "axes", "angle", "confidence"):
        values = rows[name].astype(float).round(2).tolist()
        columns[name] = [None if math.isnan(v[0] if isinstance(v, list) else v) else v for v in values]
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
