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


def people_of(run: CorrectedRun) -> dict[int, dict[str, int]]:
    """Counts for everyone, those ignored too."""
    return run.tracks.until_changed(_counted, run) if run.tracks.edits else dict(run.facts["people"])


def people_who_matter(run: CorrectedRun) -> dict[int, dict[str, int]]:
    return {person: counts for person, counts in people_of(run).items() if person not in run.tracks.roster.ignored}


def longest_seen(people: dict[int, dict[str, int]], most: int) -> list[int]:
    """In order of their numbers."""
    return sorted(sorted(people, key=lambda person: -people[person]["frames"])[:most])


def _counted(run: CorrectedRun) -> dict[int, dict[str, int]]:
    return count_people(map(run.tracks.block, run.tracks.blocks))
