"""Each public table by its name, in one or more pieces."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from handspan.measures import measured
from handspan.measures.tracks import tables
from handspan.model.errors import HandspanError
from handspan.model.tracks import TRACK
from handspan.runs.locating import media_files_of

if TYPE_CHECKING:
    from handspan.runs.open_run import Run

PER_FRAME = ("tracks", "landmarks", "gaze")
OF_GAZE = ("gaze", "fixations", "dwells", "gaze_summary", "gaze_transitions", "gaze_margins")
OF_GESTURES = ("gestures", "phases", "gesture_summary", "spells")
TABLES = ("tracks", "landmarks", "questions", "answers", *OF_GAZE, *OF_GESTURES)


def tables_of(run: "Run") -> list[str]:
    """Those that a run can give."""
    lacking = OF_GAZE * ("gaze" not in run.facts) + OF_GESTURES * run.settings.stills
    return [name for name in TABLES if name not in lacking]


def pieces(run: "Run", what: str) -> Iterator[pa.Table]:
    if what not in TABLES:
        raise HandspanError(f"There is no table named {what}. Choose from: {', '.join(TABLES)}.")
    if what not in ("questions", "answers"):
        run.warn_if_unfinished()
    media_files, times = media_files_of(run.facts), run.times
    for piece in _per_frame(run, what) if what in PER_FRAME else [_whole(run, what)]:
        yield measured.with_video_files(piece, media_files, times) if len(media_files) > 1 else piece


def _per_frame(run: "Run", what: str) -> Iterator[pa.Table]:
    corrected = run.corrected
    tracks, name_of = corrected.tracks, corrected.tracks.roster.name_of
    if what == "gaze":
        looking = corrected.require_gaze()
        for block in [range(0), *tracks.blocks]:
            yield measured.gaze_table(looking.columns(block), name_of)
        return
    for block, rows in chain([(range(0), np.zeros(0, TRACK))], run.blocks()):
        if what == "tracks":
            yield tables.tracks_table(rows, corrected.times, name_of)
        else:
            yield tables.landmarks_table(rows, run.file.evidence(block), corrected.times, name_of, run.settings)


def _whole(run: "Run", what: str) -> pa.Table:
    corrected = run.corrected
    name_of = corrected.tracks.roster.name_of
    if what == "questions":
        return tables.questions_table(run.questions(), "gaze" in run.facts)
    if what == "answers":
        return tables.answers_table(corrected.outcomes(), corrected.tracks.roster.public_name_of)
    if what in OF_GESTURES:
        gesturing = corrected.gesturing
        records = (gesturing.gestures, gesturing.phases, gesturing.summary, gesturing.spells)[OF_GESTURES.index(what)]
        return measured.gesture_table(what, records(), name_of)
    looking = corrected.require_gaze()
    columns: dict[str, Callable[[], dict[str, np.ndarray]]] = {
        "fixations": lambda: looking.looks().fixations,
        "dwells": lambda: looking.looks().dwells,
        "gaze_transitions": lambda: looking.looks().transitions(),
        "gaze_summary": looking.summary,
        "gaze_margins": looking.by_margin,
    }
    return measured.gaze_table(columns[what](), name_of)
