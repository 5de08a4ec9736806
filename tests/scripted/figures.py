"""What the networks would report of one drawn figure on one image, if they made no mistake."""

from functools import cache

import numpy as np

from handspan.demo.figure import Figure, Look
from handspan.model.evidence import COLOURS
from handspan.model.geometry import depth_in_box, depth_inside
from handspan.model.skeleton import (
    BODY_NAMES,
    ELBOWS,
    FACE,
    HIPS,
    INDEX_KNUCKLES,
    LEFT,
    LITTLE_KNUCKLES,
    OTHER_SIDE,
    RIGHT,
    SHOULDERS,
    THUMBS,
    WRISTS,
)

WEARER_NAME = "wearer"  # of a figure of whom only the hands are observed, as the camera wearer's
# In face widths from the face's centre, where `demo.figure` draws them.
_FACE = [
    (0, 0.12),
    *((side * x, -0.07) for side in (1, -1) for x in (0.12, 0.21, 0.3)),
    *((side * 0.465, 0.02) for side in (1, -1)),
    *((side * 0.16, 0.39) for side in (1, -1)),
]
_HIPS = [(0.6, 4.3), (-0.6, 4.3)]
_KNEES_AND_ANKLES = [(0.55, 6.9), (-0.55, 6.9), (0.58, 9.3), (-0.58, 9.3)]
_TRUNK_CORNERS = np.array([(-1.08, -0.85), (1.08, 9.8)])
_LITTLE_KNUCKLE, _INDEX_KNUCKLE, _THUMB = 18, 6, 3  # the hand's landmarks that the body network's lie on
_BINS = (4, 5, 5)  # of red, green and blue


def wearer(left, right, width=130):
    """The camera wearer's arms, reaching up from below a 960 by 540 image to two wrists in pixels."""
    face = np.array([480, 540 + width])
    wrists = tuple(tuple((np.array(wrist) - face) / width) for wrist in (right, left))
    look = Look(skin=(200, 150, 120), hair=(40, 30, 20), shirt=(90, 90, 90))
    return Figure(look, tuple(face), width, wrists, away=True)


def drawn_side(figure, side):
    """A figure's `LEFT` is always drawn on the image's right, where someone seen from behind has their right."""
    return 1 - side if figure.away else side


def body_points(figure):
    points = np.zeros((len(BODY_NAMES), 2))
    points[FACE], points[HIPS] = _FACE, _HIPS
    for side in (LEFT, RIGHT):
        points[[SHOULDERS[side], ELBOWS[side], WRISTS[side]]] = figure.arm(side)
        fingers = [LITTLE_KNUCKLES[side], INDEX_KNUCKLES[side], THUMBS[side]]
        points[fingers] = figure.hand(side)[[_LITTLE_KNUCKLE, _INDEX_KNUCKLE, _THUMB]]
    return figure.to_pixels(points[OTHER_SIDE] if figure.away else points)


def person_box(figure, size):
    """Left, top, right and bottom of the figure with its arms, as far as it is in the image."""
    points = figure.to_pixels(np.concatenate([_TRUNK_CORNERS, *(figure.hand(side) for side in (LEFT, RIGHT))]))
    return np.concatenate([points.min(axis=0).clip(0, size), points.max(axis=0).clip(0, size)])


def legs(figure, size):
    """Knees and ankles in pixels from the face, NaN if more than a face width out of the image."""
    points = figure.to_pixels(_KNEES_AND_ANKLES)
    return np.where(depth_inside(points, size)[:, None] > -figure.width, points - figure.face, np.nan)


def is_in_sight(point, figure, moment, size):
    """Whether a point of a figure is in the image, above any table, and behind nobody larger, who is nearer."""
    is_under_table = moment.table_top is not None and point[1] > moment.table_top - moment.camera[1]
    nearer = (other for name, other in moment.in_view().items() if other.width > figure.width and name != WEARER_NAME)
    is_covered = any(depth_in_box(point, other.to_pixels(_TRUNK_CORNERS).ravel()) > 0 for other in nearer)
    return depth_inside(point, size) > 0 and not is_under_table and not is_covered


def stored_colour(rgb):
    """Log brightness and two hue axes."""
    light = np.dot(rgb, (0.299, 0.587, 0.114))
    return np.log(light + 20), (rgb[2] - light) / 2 / (light + 20), (rgb[0] - light) / 2 / (light + 20)


@cache
def histograms(look, away):
    """Of hair, face, torso and upper arms, shape (region, colour). Near colours share bins."""
    regions = []
    for rgb in (look.hair, look.hair if away else look.skin, look.shirt, look.shirt):
        shares = [
            np.maximum(1 - np.abs(value / 255 * (bins - 1) - np.arange(bins)), 0)
            for value, bins in zip(rgb, _BINS, strict=True)
        ]
        regions.append(np.einsum("i,j,k", *shares).reshape(COLOURS))
    return np.array(regions)
