"""The cost of a hand being the camera wearer's, or a stranger's: someone whose body is out of the image."""

from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.geometry import HEAD_WORN_SPEED, Array, depth_inside, length
from handspan.model.skeleton import KNUCKLES, WRIST
from handspan.tracking.solve.features import logit
from handspan.tracking.solve.window import Window


class BodilessCosts(NamedTuple):
    """Costs of the owners with no body in view. "Odds" are the log odds that a hand is the wearer's."""

    wearer: Annotated[float, "least cost of a hand being the wearer's"] = 2.0
    stranger: Annotated[float, "least cost of a hand being a stranger's"] = 3.1
    bottom_reach: Annotated[float, "hand lengths above the bottom edge within which a wrist raises the odds"] = 1.5
    bottom_weight: Annotated[float, "odds for each hand length nearer to that edge"] = 1.5
    upward_weight: Annotated[float, "odds of fingers that point straight up"] = 2.0
    low_from: Annotated[float, "share of the image's height below which a wrist raises the odds"] = 0.6
    low_weight: Annotated[float, "odds for a whole image's height further down"] = 6.0
    usual_size: Annotated[float, "length of a wearer's hand, as a share of the image's shorter side"] = 0.2
    small_weight: Annotated[float, "odds lost for each e-fold that a hand is smaller"] = 3.0
    most_for_peak: Annotated[float, "most odds that its height gives a hand with no landmarks"] = 0.5
    far_side: Annotated[tuple[float, float], "shares of the width over which a hand reaches its own side"] = (0.2, 0.4)
    far_side_cost: Annotated[float, "cost of a wearer's hand that never reaches its own side"] = 3.0
    staying_s: Annotated[float, "how long a hand must keep to the far side to be a neighbour's"] = 1.5
    staying_weight: Annotated[float, "odds lost by a hand that does"] = 12.0
    longest_step_s: Annotated[float, "step between images from which the camera's motion is unknown"] = 1.0
    motion_smoothing_s: Annotated[float, "time over which the camera's motion is averaged"] = 3.0
    tripod_weight: Annotated[float, "odds lost if the camera stands still"] = 2.0
    tripod_cost: Annotated[float, "further cost of a wearer's hand then"] = 1.0
    clear_peak: Annotated[float, "peak score from which the detector is believed about the wearer"] = 0.45
    sure_wearer: Annotated[float, "the detector's chance of the wearer that outweighs a still camera"] = 0.9
    stranger_leeway: Annotated[float, "odds up to which a stranger's hand costs little more"] = 1.0
    arm_length: Annotated[float, "hand lengths that a stranger can reach into the image"] = 3.0
    overreach_cost: Annotated[float, "cost of each hand length further"] = 2.0
    lone_stranger_cost: Annotated[float, "cost of a stranger, against the detector, with nobody in view"] = 2.0


BODILESS = BodilessCosts()


def bodiless_costs(window: Window) -> Array:
    """Shape (hands, 4): as the wearer's left and right, and as a stranger's left and right."""
    index, peaks = window.hand_index, window.hand_peaks
    # One's own hand passes the far side of the view as the head turns. One that stays there is a neighbour's.
    x, time_s = window.hand_centres[:, 0] / window.sizes[index, 0], window.clock[index]
    on_far_side = np.interp(_most_on_tracklet(window, np.stack([1 - x, x], axis=1)), BODILESS.far_side, (1, 0))
    lasted_s = _most_on_tracklet(window, time_s) + _most_on_tracklet(window, -time_s)
    stays_there = (on_far_side * side_chances(window)).sum(axis=1) * np.minimum(lasted_s / BODILESS.staying_s, 1)
    odds = (_wearer_odds(window) - BODILESS.staying_weight * np.maximum(2 * stays_there - 1, 0))[:, None]

    # A camera that does not move is on nobody's head, unless the detector is sure of the arm. Stills cannot show it.
    is_continuous = np.diff(window.clock, prepend=0) < BODILESS.longest_step_s
    speed = window.smoothed(np.where(is_continuous, window.head_speed, np.nan), BODILESS.motion_smoothing_s)
    by_detector = _most_on_tracklet(window, (peaks["score"] > BODILESS.clear_peak) * peaks["wearer"])
    on_tripod = ((speed[index] < HEAD_WORN_SPEED) & (by_detector < BODILESS.sure_wearer))[:, None]
    wearer = BODILESS.wearer + np.logaddexp(0, BODILESS.tripod_weight * on_tripod - odds)
    wearer = wearer + BODILESS.tripod_cost * on_tripod + BODILESS.far_side_cost * on_far_side

    # An arm whose body is out of the image must reach in from its edge.
    from_edge = depth_inside(window.hand_centres, window.sizes[index]) / window.hand_lengths
    stranger = BODILESS.stranger + np.logaddexp(0, odds - BODILESS.stranger_leeway)
    stranger += BODILESS.overreach_cost * (from_edge - BODILESS.arm_length).clip(0)[:, None]
    stranger += BODILESS.lone_stranger_cost * by_detector[:, None] * (not window.people)
    return np.concatenate([wearer, stranger, stranger], axis=1)


def side_chances(window: Window) -> Array:
    """Shape (hands, 2): the networks' chances that each hand is a left and a right one."""
    right = window.hands["right"].astype(float)
    return np.stack([1 - right, right], axis=1)


def _wearer_odds(window: Window) -> Array:
    """From single images. The wearer's hands are large, near the bottom edge, and point away from it."""
    points, lengths, sizes = window.hand_points, window.hand_lengths, window.sizes[window.hand_index]
    forward = points[:, KNUCKLES].mean(axis=1) - points[:, WRIST]
    upward = -forward[:, 1] / np.maximum(length(forward), 1e-6)
    above_bottom = (sizes[:, 1] - points[:, WRIST, 1]) / lengths
    low = BODILESS.low_weight * (points[:, WRIST, 1] / sizes[:, 1] - BODILESS.low_from)
    odds = BODILESS.bottom_weight * (BODILESS.bottom_reach - above_bottom) + BODILESS.upward_weight * upward + low
    odds += BODILESS.small_weight * np.minimum(np.log(lengths / (BODILESS.usual_size * sizes.min(axis=1))), 0)
    # The person detector sees the arm as well, and has its own opinion.
    by_detector = np.where(window.hand_peaks["score"] > 0, logit(window.hand_peaks["wearer"]), 0)
    return np.where(window.peak_only, np.minimum(low, BODILESS.most_for_peak), odds) + by_detector


def _most_on_tracklet(window: Window, values: Array) -> Array:
    """For each hand row, the greatest of the values on its tracklet."""
    starts = np.flatnonzero(np.diff(window.hands["tracklet"], prepend=-1))
    return np.repeat(np.maximum.reduceat(values, starts), np.diff(starts, append=len(values)), axis=0)
