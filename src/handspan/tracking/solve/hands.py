"""The rows of one hand of one owner, from the hands assigned to it. `arm_ends` fills gaps where there is an arm."""

from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.evidence import PEAK
from handspan.model.geometry import Array
from handspan.model.shapes import A_THIRD, rows_of_hands, set_arm_end, share_inside
from handspan.model.tracks import HANDS, NO_TRACKLET, Origin, State, blank_rows
from handspan.tracking.solve.window import Window


class ArmlessParameters(NamedTuple):
    """For a hand with no arm to go by."""

    gap_s: Annotated[float, "longest loss of it that is interpolated"] = 0.4


ARMLESS = ArmlessParameters()


class HandSlot(NamedTuple):
    """One side of one owner. Every array has an item for each frame of the window, and is filled in step by step."""

    side: int
    rows: Array  # of `TRACK`
    scores: Array  # the hand network's, where a hand with landmarks is assigned
    margins: Array  # of the assignment
    visibility: Array  # where no such hand is assigned, the probability that one is visible all the same
    peaks: Array  # the person detector's hand, where one is assigned; all zero elsewhere
    by_colour: Array  # where skin colour decides the state, or speaks against it

    @property
    def followed(self) -> Array:
        """The frames that have a hand with landmarks."""
        return self.rows["tracklet"] != NO_TRACKLET


def fill_slot(window: Window, person: int, side: int, assigned: Array, margins: Array) -> HandSlot:
    """`assigned` marks the window's hands that are this one, and `margins` are those of all its hands."""
    blank, count = blank_rows(window.frames, person, HANDS[side]), len(window.frames)
    scores, own_margins, visibility = np.zeros((3, count))
    slot = HandSlot(side, blank, scores, own_margins, visibility, np.zeros(count, PEAK), np.zeros(count, bool))
    index = window.hand_index[assigned]
    slot.margins[index], slot.peaks[index] = margins[assigned], window.hand_peaks[assigned]
    with_landmarks = assigned & ~window.peak_only
    hands, index = window.hands[with_landmarks], window.hand_index[with_landmarks]
    slot.rows[index], slot.scores[index] = rows_of_hands(slot.rows[index], hands, window.sizes[index]), hands["score"]
    return slot


def complete_from_peaks(window: Window, slot: HandSlot, armless: Array) -> None:
    """On the `armless` frames, a peak alone places the hand."""
    index = np.flatnonzero(armless & ~slot.followed & (slot.peaks["score"] > 0))
    rows, peaks = slot.rows[index], slot.peaks[index]
    set_arm_end(rows, peaks["centre"], peaks["centre"], peaks["size"])
    rows["wrist"], rows["source"] = np.nan, np.where(peaks["detected"], Origin.DETECTED, Origin.TRACKED)
    rows["state"] = np.where(share_inside(rows, window.sizes[index]) >= A_THIRD, State.VISIBLE, State.OUTSIDE)
    slot.rows[index], slot.visibility[index] = rows, peaks["score"]


def complete_without_arm(window: Window, rows: Array) -> Array:
    """Interpolate short losses of a hand, and call it outside in longer ones. Returns the frames with a position."""
    known = ~np.isnan(rows["centre"][:, 0])
    before = window.neighbours(known)[0]
    points = np.stack([rows["centre"], rows["wrist"]], axis=1)
    gaps = window.bridge(points, known, ARMLESS.gap_s)
    rows["centre"], rows["wrist"] = points[:, 0], points[:, 1]
    for name in ("axes", "angle", "state"):
        rows[name][gaps] = rows[name][before[gaps]]
    known[gaps] = True
    rows["state"][~known] = State.OUTSIDE
    return known
