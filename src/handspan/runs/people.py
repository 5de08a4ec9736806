"""Counting who is in a run."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from handspan.corrections.corrected_run import CorrectedRun
from handspan.corrections.tracks import ByBlock
from handspan.model.geometry import Array, runs_of
from handspan.model.tracks import Facing, Part, State, names


class Presence(NamedTuple):
    """Where one person is to be seen."""

    appearances: list[range]  # of frames
    portrait: Array  # the row of the tracks that shows them best: a face if possible
    clarity: float  # of that row, only to compare with others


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


def presences_of(run: CorrectedRun) -> dict[int, Presence]:
    """For everyone, those ignored too."""
    by_block, found = run.kept(_presences_by_block), dict[int, Presence]()
    for block in run.tracks.blocks:
        for person, later in by_block[block].items():
            found[person] = _joined(found[person], later) if person in found else later
    return dict(sorted(found.items()))


def _presences_by_block(run: CorrectedRun) -> ByBlock[dict[int, Presence]]:
    def of_everyone(_: range, rows: Array) -> dict[int, Presence]:
        return {person: _presence(rows[rows["person"] == person]) for person in set(rows["person"].tolist())}

    return ByBlock(run.tracks, of_everyone)


def _presence(rows: Array) -> Presence:
    frames = rows["frame"][:: len(Part)]
    starts, stops = runs_of(frames - np.arange(len(frames)))
    appearances = list(map(range, frames[starts].tolist(), (frames[stops - 1] + 1).tolist(), strict=True))
    is_face, is_visible = rows["part"] == Part.FACE, rows["state"] == State.VISIBLE
    is_frontal = is_face & (rows["facing"] == Facing.FRONT)
    # Each term outweighs all those after it.
    clarity = (8 * is_face + 4 * is_visible + 2 * is_frontal + rows["confidence"]) * ~np.isnan(rows["centre"][:, 0])
    best = int(np.nan_to_num(clarity).argmax())
    return Presence(appearances, rows[best : best + 1].copy(), float(clarity[best]))


def _joined(earlier: Presence, later: Presence) -> Presence:
    (*before, last), (first, *after) = earlier.appearances, later.appearances
    middle = [range(last.start, first.stop)] if last.stop == first.start else [last, first]
    return max(earlier, later, key=lambda each: each.clarity)._replace(appearances=[*before, *middle, *after])


def _counted(run: CorrectedRun) -> dict[int, dict[str, int]]:
    return count_people(map(run.tracks.block, run.tracks.blocks))
