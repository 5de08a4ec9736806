"""Which frames to learn from and which to read, chosen from the tracks alone, before any image is decoded."""

from typing import NamedTuple

import numpy as np

from handspan.corrections.corrected_run import CorrectedRun
from handspan.learning.parameters import PLAN
from handspan.learning.surroundings import Surroundings
from handspan.model.geometry import Array, box_area, length, same_frame, shared_area
from handspan.model.lessons import BELOW_FACE, SIDE
from handspan.model.tracks import NO_TRACKLET, Origin, Part, State

# What an answer shows of the tracker's own row. `claimed` is its confidence, and 0 if there is no such answer.
CHECK = np.dtype([("visible", "?"), ("claimed", "<f4"), ("right", "?")])
# What learning needs of one person on one frame.
SHOWING = np.dtype(
    [
        ("frame", "<i4"),
        ("person", "<i4"),
        ("face", "<f4", 2),
        ("width", "<f4"),
        ("size", "<u2", 2),
        ("cost", "<f4"),  # the share of their surroundings that lies in the image
        ("answered", "?", 2),
        ("visible", "?", 2),
        ("sure", "?", 2),
        ("check", CHECK, 2),
        ("confidence", "<f4", 2),
        ("centres", "<f4", (2, 2)),
    ]
)


class Plan(NamedTuple):
    """Rows of `SHOWING`."""

    examples: Array
    to_read: Array


def showings(run: CorrectedRun) -> Array:
    """Wherever someone who is not ignored has a face, in the tracks as they are without anything learned."""
    pieces = [np.zeros(0, SHOWING)]
    for block, rows in run.answered.kept_blocks():
        rows = rows.reshape(-1, len(Part))
        rows = rows[(rows["axes"][:, Part.FACE, 1] > 0) & np.isin(rows["frame"][:, 0], run.decoded["frame"])]
        faces, hands, found = rows[:, Part.FACE], rows[:, Part.LEFT_HAND :], np.zeros(len(rows), SHOWING)
        found["frame"], found["person"], found["face"] = faces["frame"], faces["person"], faces["centre"]
        found["width"] = 2 * faces["axes"][:, 1]
        found["size"] = run.decoded["size"][run.decoded["frame"].searchsorted(faces["frame"])]
        # Saying that a hand is visible for a while leaves its confidence, and does not say where it is.
        found["answered"] = (hands["source"] == Origin.ANSWER) & (hands["confidence"] == 1)
        found["visible"] = hands["state"] == State.VISIBLE
        found["confidence"], found["centres"] = hands["confidence"], hands["centre"]
        # A place that only an arm or a followed click gives is too often wrong to learn from, whatever its confidence.
        found["sure"] = (hands["confidence"] > PLAN.sure) & ((hands["tracklet"] != NO_TRACKLET) | ~found["visible"])
        if len(asked := np.flatnonzero(found["answered"].any(axis=1))):
            found["check"][asked] = _checks(rows[asked], run.solved(block))
            found["check"]["claimed"] *= found["answered"]
        corners = np.array([-SIDE, 2 * BELOW_FACE - SIDE, SIDE, 2 * BELOW_FACE + SIDE]) / 2
        boxes = np.tile(found["face"], 2) + found["width"][:, None] * corners
        found["cost"] = shared_area(boxes, np.hstack([0 * found["size"], found["size"]])) / box_area(boxes)
        pieces.append(found[found["cost"] > PLAN.least_shown])
    return np.concatenate(pieces)


def _checks(people: Array, solved: Array) -> Array:
    """Both have rows by part. Numbers may have changed, so people are matched by their face."""
    solved = solved.reshape(-1, len(Part))
    index, among = same_frame(people["frame"][:, 0], solved["frame"][:, 0])
    gaps = length(people["centre"][index] - solved["centre"][among]) / (2 * people["axes"][index, :1, 1])
    now, was = (each[:, Part.LEFT_HAND :] for each in (people[index], solved[among]))
    is_visible, was_visible = now["state"] == State.VISIBLE, was["state"] == State.VISIBLE
    is_right = np.where(is_visible, was_visible & (gaps[:, Part.LEFT_HAND :] < PLAN.tolerance), ~was_visible)
    found, is_same = np.zeros((len(people), 2), CHECK), gaps[:, Part.FACE] < PLAN.tolerance
    for name, values in (("visible", was_visible), ("claimed", was["confidence"]), ("right", is_right)):
        found[name][index[is_same]] = values[is_same]
    return found


def view_of(showing: Array) -> Surroundings:
    face, size = showing["face"].tolist(), showing["size"].tolist()
    return Surroundings(int(showing["frame"]), tuple(face), float(showing["width"]), tuple(size))


def evenly(rows: Array, most: int) -> Array:
    count = min(len(rows), most)
    return rows[(2 * np.arange(count) + 1) * len(rows) // max(2 * count, 1)]


def plans_for(run: CorrectedRun, by_person: dict[int, Array]) -> dict[int, Plan]:
    """The more doubtful a stretch, the more densely it is read, as far as the work allowed goes."""
    answered = {
        person: evenly(rows[rows["answered"].any(axis=1)], PLAN.most_answered) for person, rows in by_person.items()
    }
    spent = sum(float(rows["cost"].sum()) for rows in answered.values())
    seconds = np.clip(np.nan_to_num(np.diff(run.times, append=np.inf), nan=np.inf), 0, PLAN.shortest_gap_s)
    if run.settings.stills:
        seconds[:] = PLAN.shortest_gap_s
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
    for evidence in map(run.file.evidence, run.answered.blocks):
        allowed += PLAN.per_body * evidence.bodies["detected"].sum() + PLAN.per_hand * evidence.hands["detected"].sum()
    return allowed
