"""Pixels as directions from the camera."""

from functools import lru_cache

import numpy as np

from handspan.model.gaze import Lens
from handspan.model.geometry import Array

# These bound the numerical error of inverting a lens's distortion.
TABLE_STEP = np.radians(0.02)
WIDEST_FISHEYE, WIDEST_PINHOLE = np.radians(120), np.radians(80)  # from the axis, as far as each model is tabulated
FLATTEST = 0.1  # of the scale at the centre; where the distortion compresses more, it is beyond its calibration
TANGENTIAL_PASSES = 3


def rays(lens: Lens, points: Array) -> Array:
    """Unit vectors for points (n, 2) of the image as recorded, distortion and all.

    OpenCV's own inversion does not converge near the edge of wide lenses, and has no answer beyond 90 degrees.
    """
    distortion = tuple(lens.distortion)
    angles, radii = _radial_table(distortion, lens.fisheye)
    # Points are complex numbers here.
    flat = (points - np.array(lens.centre)) / lens.focal
    radial = seen = flat[:, 0] + 1j * flat[:, 1]
    if not lens.fisheye and any(distortion[2:4]):
        slant, gains = distortion[3] + 1j * distortion[2], np.tan(angles[1:-1]) / radii[1:-1]
        for _ in range(TANGENTIAL_PASSES):
            ideal = radial * np.interp(np.abs(radial), radii[1:-1], gains)
            radial = seen - ideal * (2 * slant * ideal.conjugate() + slant.conjugate() * ideal)
    radius = np.abs(radial)
    off_axis = np.interp(radius, radii, angles)
    sideways = radial * (np.sin(off_axis) / np.maximum(radius, 1e-12))
    return np.stack([sideways.real, sideways.imag, np.cos(off_axis)], axis=1)


def degrees_between(first: Array, second: Array) -> Array:
    """The angle between each pair of unit vectors (n, 3)."""
    return np.degrees(2 * np.arcsin(np.minimum(np.linalg.norm(first - second, axis=1) / 2, 1)))


@lru_cache
def _radial_table(distortion: tuple[float, ...], fisheye: bool) -> tuple[Array, Array]:
    """Angles from the axis, and how many focal lengths from the centre each is shown. The last is straight behind."""
    angles = np.arange(0, WIDEST_FISHEYE if fisheye else WIDEST_PINHOLE, TABLE_STEP)
    power = np.polynomial.polynomial.polyval
    if fisheye:
        radii = angles * power(angles**2, [1, *distortion])
    else:
        k1, k2, _, _, k3, k4, k5, k6 = (*distortion, *[0.0] * (8 - len(distortion)))
        flat = np.tan(angles)
        radii = flat * power(flat**2, [1, k1, k2, k3]) / power(flat**2, [1, k4, k5, k6])
    # Past the part that was calibrated the polynomial may turn back, so the angle goes on at the centre's scale.
    count = int(np.argmax(np.append(~(np.diff(radii) > FLATTEST * TABLE_STEP), True))) + 1
    angles, radii = angles[:count], radii[:count]
    return np.append(angles, np.pi), np.append(radii, radii[-1] + np.pi - angles[-1])
