"""What a run's answers have to teach, about its own people and their namesakes in other recordings."""

from typing import NamedTuple

import numpy as np

from handspan.corrections.corrected_run import CorrectedRun
from handspan.corrections.tracks import overlap
from handspan.learning.showings import SHOWING, showings
from handspan.model.geometry import Array
from handspan.model.naming import as_key

OF_HANDS = {"part", "swap", "state"}
OF_HANDS_OR_PEOPLE = OF_HANDS | {"merge", "split", "name", "ignore", "keep"}  # which decide whose hands those are


class Teaching(NamedTuple):
    steps: list[int]  # the standing ones that bear on learning
    names: dict[str, int]  # the people who have one, by its key
    answered: Array  # of `SHOWING`, where a hand was answered

    def about(self, name: str) -> Array:
        return self.answered[self.answered["person"] == self.names.get(name, -1)]


def teaching_steps(run: CorrectedRun) -> list[int]:
    return [step.number for step in run.history.standing if {each.kind for each in step.answers} & OF_HANDS_OR_PEOPLE]


def teaching_of(run: CorrectedRun) -> Teaching:
    if run.settings.stills:  # whose people are numbered anew in each
        return Teaching(teaching_steps(run), {}, np.zeros(0, SHOWING))
    roster, given = run.tracks.roster, zip(run.tracks.answers, run.tracks.edits, strict=True)
    edited = [edit.frames for answer, edit in given if answer.kind in OF_HANDS]
    rows = showings(run, [block for block in run.tracks.blocks if any(overlap(block, frames) for frames in edited)])
    names = {as_key(name): person for person, name in roster.names.items() if person not in roster.ignored}
    return Teaching(teaching_steps(run), names, rows[rows["answered"].any(axis=1)])
