"""Hands and the measures' tiers, reduced to the columns of a timeline."""

from typing import Any

import numpy as np

from handspan.corrections.corrected_run import CorrectedRun
from handspan.corrections.tracks import CorrectedTracks, overlap
from handspan.measures.tiers import lanes_of
from handspan.model.geometry import Array
from handspan.model.tracks import HANDS, Origin, Part, State, names

DOUBT, ANSWERS = len(State), len(State) + 1  # the sums kept beside a count for each state


def hand_lanes(tracks: CorrectedTracks, frames: range, columns: int) -> list[dict[str, Any]]:
    """For each person and hand: the commonest state in each column (-1 for absent), mean confidence, and answers."""
    columns = max(min(columns, len(frames)), 1)
    sums: dict[int, Array] = {}
    for block in tracks.blocks:
        if overlap(block, frames):
            rows = tracks.kept_rows(overlap(block, frames))
            rows = rows[rows["part"] >= Part.LEFT_HAND]
            for person in set(rows["person"].tolist()):
                own = rows[rows["person"] == person]
                total = sums.setdefault(person, np.zeros((len(HANDS), columns, ANSWERS + 1)))
                cell = (
                    own["part"] - Part.LEFT_HAND,
                    (own["frame"].astype(np.int64) - frames.start) * columns // len(frames),
                )
                np.add.at(total, (*cell, own["state"]), 1)
                np.add.at(total, (*cell, DOUBT), 1 - own["confidence"].astype(float))
                np.add.at(total, (*cell, ANSWERS), (own["source"] == Origin.ANSWER) * 1.0)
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
                    "answers": np.flatnonzero(total[:, ANSWERS]).tolist(),
                }
            )
    return found


def tier_lanes(run: CorrectedRun, frames: range, columns: int) -> list[dict[str, Any]]:
    """Each has spans of start, end and label, in seconds."""
    shown = overlap(frames, run.tracks.frames)
    if not shown or np.isnan(run.times[0]):
        return []
    firsts = np.linspace(shown.start, shown.stop, min(columns, len(shown)), endpoint=False).astype(int)
    edges_s = np.append(run.times[firsts], run.frame_edges[shown[-1], 1])
    return [
        {"name": tier.name, "kind": tier.kind, "person": tier.person, "part": tier.hand, "spans": tier.spans}
        for tier in lanes_of(run, edges_s)
    ]
