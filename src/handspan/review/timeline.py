"""Hands and the measures' tiers, reduced to the columns of a timeline."""

import numpy as np

from handspan.corrections.corrected_run import CorrectedRun
from handspan.corrections.tracks import CorrectedTracks, overlap
from handspan.measures.tiers import lanes_of
from handspan.model.geometry import Array
from handspan.model.tracks import HANDS, Origin, Part, State, names
from handspan.review.requests import Json
from handspan.review.spans import fine_tiers, lane_of

DOUBT, SOURCES = len(State), len(State) + 1  # the sums kept beside a count for each state; then one for each source
MARKED_SOURCES = ("answer", "learned")
FINEST_COLUMN_S = 0.2  # with longer columns, fixations and phases could not be told apart


def hand_lanes(tracks: CorrectedTracks, frames: range, columns: int) -> list[Json]:
    """For each person and hand: the commonest state in each column (-1 for absent), mean doubt, and marked sources."""
    columns = max(min(columns, len(frames)), 1)
    sums: dict[int, Array] = {}
    for block in tracks.blocks:
        if overlap(block, frames):
            rows = tracks.kept_rows(overlap(block, frames))
            rows = rows[rows["part"] >= Part.LEFT_HAND]
            for person in set(rows["person"].tolist()):
                own = rows[rows["person"] == person]
                total = sums.setdefault(person, np.zeros((len(HANDS), columns, SOURCES + len(Origin))))
                cell = (
                    own["part"] - Part.LEFT_HAND,
                    (own["frame"].astype(np.int64) - frames.start) * columns // len(frames),
                )
                np.add.at(total, (*cell, own["state"]), 1)
                np.add.at(total, (*cell, DOUBT), 1 - np.nan_to_num(own["confidence"].astype(float)))
                np.add.at(total, (*cell, SOURCES + own["source"]), 1)
    found = []
    for person in sorted(sums):
        for part, total in zip(HANDS, sums[person], strict=True):
            counts = total[:, :DOUBT].sum(axis=1)
            found.append(
                {
                    "person": person,
                    "name": tracks.roster.name_of(person),
                    "part": names(Part)[part],
                    "states": np.where(counts > 0, total[:, :DOUBT].argmax(axis=1), -1).tolist(),
                    "doubts": (total[:, DOUBT] / np.maximum(counts, 1)).round(2).tolist(),
                    "sources": {
                        source: np.flatnonzero(total[:, SOURCES + code]).tolist()
                        for code, source in enumerate(names(Origin))
                        if source in MARKED_SOURCES
                    },
                }
            )
    return found


def tier_lanes(run: CorrectedRun, frames: range, columns: int, brief: bool) -> list[Json]:
    """Each has spans of start, end and label, in seconds; or None for them, where they are too fine to show.

    A `brief` timeline goes with questions. It has no gestures, phases or fixations, which would delay the answers.
    """
    shown = overlap(frames, run.tracks.frames)
    if not shown or np.isnan(run.times[0]):
        return []
    firsts = np.linspace(shown.start, shown.stop, min(columns, len(shown)), endpoint=False).astype(int)
    edges_s = np.append(run.times[firsts], run.frame_edges[shown[-1], 1])
    start_s, end_s = edges_s[[0, -1]].tolist()
    is_near = end_s - start_s <= FINEST_COLUMN_S * columns
    tiers = [(tier, True) for tier in lanes_of(run, edges_s, without=["gestures"] * brief)]
    if not brief:
        tiers += [(tier, is_near) for tier in fine_tiers(run, start_s, end_s if is_near else start_s)]
    return [
        lane_of(run, tier)._asdict() | {"name": tier.name, "spans": tier.spans if shows else None}
        for tier, shows in tiers
    ]
