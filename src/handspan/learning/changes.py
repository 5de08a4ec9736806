"""Where a run's tracks are as they are because of what was learned."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from handspan.corrections.corrected_run import CorrectedRun
from handspan.model.geometry import Array
from handspan.model.tracks import Origin, Part, names


class Change(NamedTuple):
    person: str
    part: str
    start_frame: int
    end_frame: int

    @property
    def frames(self) -> int:
        return self.end_frame + 1 - self.start_frame


def changes_in(run: CorrectedRun, rows: Array) -> Iterator[Change]:
    rows = run.tracks.that_matter(rows[rows["source"] == Origin.LEARNED])
    rows = rows[np.lexsort((rows["frame"], rows["part"], rows["person"]))]
    goes_on = (np.diff(rows["frame"]) == 1) & (rows[["person", "part"]][1:] == rows[["person", "part"]][:-1])
    for own in np.split(rows, np.flatnonzero(~goes_on) + 1) if len(rows) else ():
        name = run.tracks.roster.name_of(int(own["person"][0]))
        yield Change(name, names(Part)[own["part"][0]], int(own["frame"][0]), int(own["frame"][-1]))


def changed_hands(run: CorrectedRun) -> int:
    """Counted frame by frame."""
    blocks = run.tracks.kept_blocks() if run.lesson else ()
    return sum(int((rows["source"] == Origin.LEARNED).sum()) for _, rows in blocks)


def learned_in_words(run: CorrectedRun, changed: int | None = None) -> str | None:
    """None if nothing has been learned. `changed` saves counting."""
    if not (run.lesson and run.lesson.answers):
        return None
    answers, changed = run.lesson.answers, changed_hands(run) if changed is None else changed
    return (
        f"Learning from {answers:,} answered hand{'s' * (answers != 1)} has changed "
        f"{changed:,} hand{'s' * (changed != 1)}, counted frame by frame."
    )
