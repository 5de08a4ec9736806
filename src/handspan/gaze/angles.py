"""Pixels as directions from the camera."""

import cv2
import numpy as np

from handspan.model.gaze import Lens
from handspan.model.geometry import Array

_SETTLED = (cv2.TERM_CRITERIA_COUNT, 8, 0.0)


def rays(lens: Lens, points: Array) -> Array:
    """Unit vectors for points (n, 2) of the picture as recorded, distortion and all."""
    flat = (points - np.array(lens.centre)) / lens.focal
    if any(lens.distortion) and len(points):
        # Far beyond the picture, the distortion's polynomial means nothing.
        reach = 1.3 * np.array(lens.centre) / lens.focal
        flat, plain, distortion = flat.clip(-reach, reach)[:, None], np.eye(3), np.array(lens.distortion)
        if lens.fisheye:
            flat = cv2.fisheye.undistortPoints(flat, plain, distortion)[:, 0]
        else:
            flat = cv2.undistortImagePoints(flat, plain, distortion, None, _SETTLED).reshape(-1, 2)
    depth = 1 / np.sqrt(1 + flat[:, 0] ** 2 + flat[:, 1] ** 2)
    return np.stack([flat[:, 0] * depth, flat[:, 1] * depth, depth], axis=1)


def degrees_between(first: Array, second: Array) -> Array:
    return np.degrees(2 * np.arcsin(np.minimum(np.linalg.norm(first - second, axis=1) / 2, 1)))
