"""A person's hand on the frames where the hand network has none: the body network's arm gives its position."""

from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.geometry import Array, depth_inside, length
from handspan.model.shapes import set_arm_end, share_inside
from handspan.model.skeleton import ELBOWS, HIPS, WRISTS, arm_ends, distance_from_trunk, middle
from handspan.model.tracks import Origin, State
from handspan.tracking.solve.hands import HandSlot, complete_from_peaks, complete_without_arm
from handspan.tracking.solve.visibility import VISIBILITY, set_visibility
from handspan.tracking.solve.window import Window, WindowPerson


class ArmEndParameters(NamedTuple):
    """Where a hand is put, and whether it is hidden or outside, when only its arm is known."""

    same_hand: Annotated[float, "face widths within which two networks mean the same wrist or hand"] = 1.2
    correction_s: Annotated[float, "time over which a seen hand's correction of the arm's end fades"] = 0.25
    inside_share: Annotated[float, "share of an unseen hand in the image from which it is hidden, not outside"] = 0.75
    behind_trunk: Annotated[float, "face widths from the trunk within which a turned back hides a hand"] = 1.0
    hips_outside: Annotated[float, "face widths that hips are out of the image when unseen hands are too"] = 1.0


ARM_END = ArmEndParameters()


def complete_from_arm(window: Window, person: WindowPerson, slot: HandSlot, others: Array, away: Array) -> None:
    """Fill in a slot's rows wherever the body is in view.

    `others` marks the window's hands that belong to someone else, and `away` the frames with the back turned.
    """
    side, rows, body, widths = slot.side, slot.rows, person.rows["points"].astype(float), person.widths
    _complete_without_pose(window, person, slot)
    rows["elbow"][person.has_pose] = body[person.has_pose, ELBOWS[side]]
    # The mean of two networks' wrists is better than either, where they roughly agree.
    is_near = length(rows["wrist"] - body[:, WRISTS[side]]) < ARM_END.same_hand * widths
    agree = slot.followed & person.has_pose & is_near
    rows["wrist"][agree] = (rows["wrist"][agree] + body[agree, WRISTS[side]]) / 2
    gaps = np.flatnonzero(~slot.followed & person.has_pose)
    if not len(gaps):
        return
    centres, wrists = _corrected_arm_end(window, person, slot, body)
    guessed = rows[gaps]
    set_arm_end(guessed, centres[gaps], wrists[gaps], widths[gaps])
    inside = share_inside(guessed, window.sizes[gaps])
    set_visibility(window, person, slot, centres, inside, gaps, others)
    # The body network gives someone seen from behind hands on their back, which are really in front of them.
    from_trunk = distance_from_trunk(body[gaps], centres[gaps], arms=False)
    behind = away[gaps] & (from_trunk < ARM_END.behind_trunk * widths[gaps])
    slot.visibility[gaps[behind]] = 0
    guessed["centre"][behind] = guessed["axes"][behind] = guessed["angle"][behind] = np.nan
    unseen = np.where(inside < ARM_END.inside_share, State.OUTSIDE, State.HIDDEN)
    guessed["state"] = np.where(slot.visibility[gaps] > 0.5, State.VISIBLE, unseen)
    guessed["source"] = np.where(person.rows["detected"][gaps], Origin.DETECTED, Origin.TRACKED)
    rows[gaps] = guessed


def _corrected_arm_end(window: Window, person: WindowPerson, slot: HandSlot, body: Array) -> Array:
    """Shape (2, frames, 2): the hand's centre and wrist by the arm, less the arm's error on the nearest seen hands."""
    side, peaks, followed = slot.side, slot.peaks, slot.followed & person.has_pose
    arm = window.without_spikes(np.stack([arm_ends(body)[:, side], body[:, WRISTS[side]]], axis=1))
    errors = np.nan_to_num(np.stack([slot.rows["centre"], slot.rows["wrist"]], axis=1) - arm)
    # Peaks are coarse, so they correct only the centre, and only where the body network is less sure than they are.
    to_peak = peaks["centre"] - arm[:, 0]
    by_peak = person.has_pose & ~followed & (length(to_peak) < ARM_END.same_hand * person.widths)
    by_peak &= (peaks["score"] > VISIBILITY.sure_peak) & (peaks["score"] > person.rows["heat"][:, WRISTS[side]])
    errors[by_peak, 0] = to_peak[by_peak]
    before, after, since, until = window.neighbours(followed | by_peak)
    weights = np.exp(-np.stack([since, until]) / ARM_END.correction_s)[..., None, None]
    correction = (weights * errors[[before, after]]).sum(axis=0) / np.maximum(weights.sum(axis=0), 1)
    return (arm + correction).swapaxes(0, 1)


def _complete_without_pose(window: Window, person: WindowPerson, slot: HandSlot) -> None:
    """With neither arm nor hand to be seen, a hand is hidden, or outside if the hips are."""
    rows, armless = slot.rows, person.present & ~person.has_pose
    if armless.any():
        complete_from_peaks(window, slot, armless)
        bridged = rows.copy()
        is_placed = complete_without_arm(window, bridged)
        rows[armless & is_placed] = bridged[armless & is_placed]
        hips = middle(person.rows["points"], HIPS)
        is_outside = depth_inside(hips, window.sizes) < -ARM_END.hips_outside * person.widths
        rows["state"][armless & ~is_placed & is_outside] = State.OUTSIDE
