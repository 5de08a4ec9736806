"""Which frames to learn from and which to read, chosen from the tracks alone, before any image is decoded."""

from typing import NamedTuple

import numpy as np

from handspan.corrections.corrected_run import CorrectedRun
from handspan.learning.parameters import PLAN
from handspan.model.geometry import Array

COUNTED_BLOCKS = 12  # at most; reading all of a long run's evidence would hold up the answers given meanwhile


class Plan(NamedTuple):
    """Rows of `SHOWING`."""

    examples: Array
    to_read: Array


def evenly(rows: Array, most: int) -> Array:
    count = min(len(rows), most)
    return rows[(2 * np.arange(count) + 1) * len(rows) // max(2 * count, 1)]


def plans_for(run: CorrectedRun, by_person: dict[int, Array]) -> dict[int, Plan]:
    """The more doubtful a stretch, the more densely it is read, as far as the work allowed goes."""
    answered = {
        person: evenly(rows[rows["answered"].any(axis=1)], PLAN.most_answered) for person, rows in by_person.items()
    }
    spent = sum(float(rows["cost"].sum()) for rows in answered.values())
    seconds = np.diff(run.times, append=np.inf).clip(0, PLAN.shortest_gap_s)
    doubtful, needs = {}, {}
    for person, rows in by_person.items():
        doubtful[person] = rows = rows[rows["confidence"].min(axis=1) < PLAN.doubtful]
        needs[person] = np.sqrt(1 - rows["confidence"].min(axis=1)) * seconds[rows["frame"]]
    wanted = sum(float(needs[person] @ rows["cost"]) for person, rows in doubtful.items())
    rate = max(_allowed_crops(run) - spent, 0) / max(wanted, 1e-9)
    plans = {}
    for person, rows in by_person.items():
        lengths = seconds[doubtful[person]["frame"]]
        shares = np.clip(rate * needs[person], lengths / PLAN.longest_gap_s, lengths / PLAN.shortest_gap_s)
        to_read = doubtful[person][np.diff(np.floor(np.cumsum(shares) + 0.5), prepend=0) > 0]
        others = evenly(to_read[~to_read["answered"].any(axis=1)], PLAN.most_unanswered)
        lacking = max(PLAN.fewest_sure - len(_sure_among(others)), 0)
        more = evenly(_sure_among(rows[~np.isin(rows["frame"], others["frame"])]), lacking)
        to_read = np.concatenate([to_read, answered[person]])
        to_read = to_read[np.unique(to_read["frame"], return_index=True)[1]]
        plans[person] = Plan(np.concatenate([answered[person], others, more]), to_read)
    return plans


def _sure_among(rows: Array) -> Array:
    return rows[rows["sure"].any(axis=1) & ~rows["answered"].any(axis=1)]


def _allowed_crops(run: CorrectedRun) -> float:
    """A share of the work that tracking took. It is counted, not timed, so that every machine reads the same frames."""
    allowed = PLAN.per_survey * len(np.unique(run.heads["frame"][run.heads["surveyed"]]))
    counted = run.answered.blocks[:: 1 + len(run.answered.blocks) // COUNTED_BLOCKS]
    reading = sum(
        PLAN.per_body * evidence.bodies["detected"].sum() + PLAN.per_hand * evidence.hands["detected"].sum()
        for evidence in map(run.file.evidence, counted)
    )
    return allowed + reading * len(run.answered.frames) / sum(map(len, counted))
