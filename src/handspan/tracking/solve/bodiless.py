"""What speaks for a hand being the camera wearer's, or that of someone whose body is out of the image."""

import numpy as np

from handspan.model.geometry import HEAD_WORN_SPEED, Array, depth_inside, length, mean_nearby
from handspan.model.skeleton import KNUCKLES, WRIST
from handspan.tracking.solve.calibration import logit
from handspan.tracking.solve.window import Window

WEARER_COST, STRANGER_COST = 2.0, 3.1  # at the least, on the scale of `ownership`
CLEAR_PEAK = 0.45  # a score of the person detector's
OWN_SIDE, STAYING_S = (0.2, 0.4), 1.5  # shares of the width from the far edge, between which a hand may be one's own
ARM_LENGTH = 3.0  # hand lengths


def bodiless_costs(window: Window, points: Array, lengths: Array) -> Array:
    """For each hand row: as the wearer's left and right, and as a stranger's.

    The wearer's hands are near the image's foot for their size, and point away from it.
    """
    places = window.hand_places
    forward = points[:, KNUCKLES].mean(axis=1) - points[:, WRIST]
    upward = -forward[:, 1] / np.maximum(length(forward), 1e-6)
    above_foot = (window.sizes[places, 1] - points[:, WRIST, 1]) / lengths
    low = 6 * (points[:, WRIST, 1] / window.sizes[places, 1] - 0.6)
    own = 1.5 * (1.5 - above_foot) + 2.0 * upward + low
    own += 3 * np.minimum(np.log(lengths / (0.2 * window.sizes[places].min(axis=1))), 0)
    # The person detector sees the arm as well. Its word is pooled along the track, like every other.
    by_look = np.where(window.hand_peaks["score"] > 0, logit(window.hand_peaks["wearer"]), 0)
    own = (np.where(window.rough, np.minimum(low, 0.5), own) + by_look)[:, None]
    # One's own hand passes the far side of the view as the head turns. One that stays there is a neighbour's.
    x, time_s = window.hand_centres[:, 0] / window.sizes[places, 0], window.clock[places]
    across = np.interp(_most_on_track(window, np.stack([1 - x, x], axis=1)), OWN_SIDE, (1, 0))
    lasted_s = _most_on_track(window, time_s) + _most_on_track(window, -time_s)
    stays_across = ((across * side_chances(window)).sum(axis=1) * np.minimum(lasted_s / STAYING_S, 1))[:, None]
    own = own - 12 * np.maximum(2 * stays_across - 1, 0)
    # A camera that does not move is on nobody's head, unless the detector is sure of the arm. Stills cannot show it.
    in_motion = np.diff(window.clock, prepend=0) < 1
    speed = mean_nearby(np.where(in_motion, window.head_speed, np.nan), window.clock / 3)
    vouched = _most_on_track(window, (window.hand_peaks["score"] > CLEAR_PEAK) * window.hand_peaks["wearer"])
    on_tripod = ((speed[places] < HEAD_WORN_SPEED) & (vouched < 0.9))[:, None]
    wearer = WEARER_COST + np.logaddexp(0, 2 * on_tripod - own) + on_tripod + 3 * across
    # An arm whose body is out of the image must reach in from its edge.
    from_edge = depth_inside(window.hand_centres, window.sizes[places]) / lengths
    stranger = STRANGER_COST + np.logaddexp(0, own - 1) + 2 * (from_edge - ARM_LENGTH).clip(0)[:, None]
    # With nobody else about, there is no reason to doubt the detector's word that a hand is the wearer's.
    stranger += 2.0 * vouched[:, None] * (not window.people)
    return np.concatenate([wearer, stranger, stranger], axis=1)


def side_chances(window: Window) -> Array:
    """The networks' chances that each hand is a left and a right one."""
    right = window.hands["right"].astype(float)
    return np.stack([1 - right, right], axis=1)


def _most_on_track(window: Window, values: Array) -> Array:
    """For each hand row, the greatest of the values on its track."""
    starts = np.flatnonzero(np.diff(window.hands["tracklet"], prepend=-1))
    return np.repeat(np.maximum.reduceat(values, starts), np.diff(starts, append=len(values)), axis=0)
