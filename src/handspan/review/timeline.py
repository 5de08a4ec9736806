"""Hands, gestures and gaze boiled down for a timeline."""

from typing import Any

import numpy as np

from handspan.corrections.corrected_run import CorrectedRun
from handspan.corrections.tracks import CorrectedTracks, overlap, within
from handspan.model.gaze import Target
from handspan.model.geometry import Array
from handspan.model.spans import over
from handspan.model.tracks import HANDS, Origin, Part, State, names

DOUBT, ANSWERS = len(State), len(State) + 1  # the sums kept beside a count for each state


def lanes(tracks: CorrectedTracks, frames: range, columns: int) -> list[dict[str, Any]]:
    """For each person and hand: the commonest state in each column (-1 for absent), mean confidence, and answers."""
    columns = max(min(columns, len(frames)), 1)
    sums: dict[int, Array] = {}
    for block in tracks.blocks:
        if overlap(block, frames):
            rows = tracks.that_matter(within(tracks.block(block), frames))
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


def gestures(corrected: CorrectedRun, frames: range) -> list[dict[str, Any]]:
    shown = overlap(frames, corrected.tracks.frames)
    if not shown:
        return []
    return [
        {"name": corrected.tracks.roster.name_of(whose["person"]), "part": names(Part)[whose["hand"]], "span": unit[:2]}
        for whose, hand, _ in corrected.gesturing.each_hand()
        for unit in hand.units[over(hand.units, corrected.times[shown[0]], corrected.times[shown[-1]])]
    ]


def gaze_lane(corrected: CorrectedRun, frames: range, columns: int) -> list[str] | None:
    """The target in the middle of each column."""
    shown = overlap(frames, corrected.tracks.frames)
    if corrected.looking is None or not shown:
        return None
    columns = min(columns, len(frames))
    middles = (frames.start + (np.arange(columns) + 0.5) * len(frames) / columns).astype(int)
    _, labels = corrected.looking.at(corrected.times[middles.clip(shown[0], shown[-1])])
    return np.array(names(Target))[labels["target"]].tolist()
