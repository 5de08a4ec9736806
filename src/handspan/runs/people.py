"""Counting who is in a run."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from handspan.corrections.corrected_run import CorrectedRun
from handspan.model.geometry import Array
from handspan.model.tracks import Part, State, names


def count_people(blocks: Iterable[Array]) -> dict[int, dict[str, int]]:
    """For each person, the frames in view and the frames on which each part is visible."""
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for rows in blocks:
        for person in set(rows["person"].tolist()):
            own = rows[["part", "state"]][rows["person"] == person]
            visible = np.bincount(own["part"][own["state"] == State.VISIBLE], minlength=len(Part))
            counts[person].update(dict(zip(names(Part), visible.tolist(), strict=True)), frames=len(own) // len(Part))
    return {person: dict(counts[person]) for person in sorted(counts)}


def people_of(corrected: CorrectedRun) -> dict[int, dict[str, int]]:
    """Counts for everyone, those ignored too."""
    tracks = corrected.tracks
    return count_people(map(tracks.block, tracks.blocks)) if tracks.edits else dict(corrected.facts["people"])
