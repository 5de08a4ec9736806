"""Carrying points from one picture to the next on the picture itself."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from handspan.model.geometry import Array, Crop
from handspan.observe.shots import Stretch

PATCH, PATCH_SIDE = 64, 2.6  # pixels; and its side in sizes of the thing carried
SETTLED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)


class Step(NamedTuple):
    shift: Array  # pixels
    own: Array  # the same without the camera's part
    doubt: float  # how much the points disagree, in sizes of the thing carried


def carry(stretch: Stretch, start: int, end: int, points: Array, size: float, velocity: Array) -> Step:
    """How something of about `size` pixels, marked by `points`, moves between two neighbouring pictures.

    Patches are cut to scale, so a far hand in a large picture costs the same and is followed as well as a near one.
    """
    centre = points.sum(axis=0) / len(points)
    camera = stretch.camera_shift(start, end, centre)
    guess = camera + velocity
    crop = Crop(float(centre[0]), float(centre[1]), PATCH_SIDE * size)
    scale = crop.side / PATCH
    old = stretch.pictures[start].grey_crop(crop, PATCH)
    new = stretch.pictures[end].grey_crop(crop.moved(guess), PATCH)
    starts = ((points - centre) / scale + PATCH / 2).astype(np.float32)
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        old, new, starts, starts.copy(), winSize=(9, 9), maxLevel=2, criteria=SETTLED
    )
    moves = (ends - starts)[found[:, 0] == 1]
    if len(moves) < 3:
        return Step(camera, np.zeros(2), 0.2)
    # The middle half of the moves, by axis: a median that is quick on so few points.
    moves.sort(axis=0)
    low, high = len(moves) // 4, len(moves) - 1 - len(moves) // 4
    shift = guess + scale * (moves[low : high + 1].sum(axis=0).astype(float) / (high + 1 - low))
    return Step(shift, shift - camera, math.dist(moves[low], moves[high]) * scale / size)


def carry_along(stretch: Stretch, start: int, end: int, points: Array, size: float) -> Array:
    """The offset of `points` on each picture from `start` to a later `end`."""
    offsets, velocity = np.zeros((end - start + 1, 2)), np.zeros(2)
    for place, index in enumerate(range(start, end)):
        step = carry(stretch, index, index + 1, points + offsets[place], size, velocity)
        offsets[place + 1], velocity = offsets[place] + step.shift, step.own
    return offsets


def between(first: Array, last: Array, offsets: Array) -> Array:
    """Landmarks on every picture between two readings: along the carried path, bent to arrive at the second."""
    share = np.linspace(0, 1, len(offsets))[:, None]
    detour = offsets - offsets[0] - share * (offsets[-1] - offsets[0])
    return first + share[:, None] * (last - first) + detour[:, None]
