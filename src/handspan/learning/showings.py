"""What learning needs to know of the tracks: a row for each person on each frame."""

import numpy as np

from handspan.corrections.corrected_run import CorrectedRun
from handspan.corrections.tracks import within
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


def showings(run: CorrectedRun, blocks: list[range]) -> Array:
    """Wherever someone who is not ignored has a face, in the tracks as they are without anything learned."""
    pieces = [np.zeros(0, SHOWING)]
    for block in blocks:
        rows = run.answered.kept_rows(block).reshape(-1, len(Part))
        rows = rows[
            (rows["axes"][:, Part.FACE, 1] > 0) & np.isin(rows["frame"][:, 0], within(run.decoded, block)["frame"])
        ]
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
