"""Colour as evidence: what a person looks like, and how much of their skin shows at an arm's end."""

import numpy as np

from handspan.model.evidence import COLOURS, REGIONS
from handspan.model.geometry import Array, depth_inside, length
from handspan.model.look import skin_likeness
from handspan.model.skeleton import ELBOWS, FACE, HIPS, SHOULDERS, WRISTS, arm_ends, face_centre, middle
from handspan.networks.body import Body
from handspan.video.image import Image

_SQUARE = np.stack(np.meshgrid(*[np.linspace(-1, 1, 11)] * 2), axis=-1).reshape(-1, 2)
_ALTERNATE = np.arange(len(_SQUARE)) % 2
_DISC = _SQUARE[np.hypot(*_SQUARE.T) <= 1]
LOWEST, HIGHEST, BINS = np.array([3.1, -0.3, -0.2]), np.array([5.4, 0.3, 0.4]), np.array([4, 5, 5])


def colours_at(image: Image, points: Array) -> Array:
    """Log brightness and two hue axes at points in the image. Exposure moves only the first."""
    x, y = points[..., 0].astype(int), points[..., 1].astype(int)
    light = np.maximum(image.planes[0][y, x] - 16.0, 0) + 20
    blue, red = (plane[y // 2, x // 2] - 128.0 for plane in image.planes[1:])
    return np.stack([np.log(light), blue / light, red / light], axis=-1)


def look_of(image: Image, body: Body) -> Array:
    """A colour histogram each of hair, face, torso and upper arms, leaving out hands that pass in front."""
    face, width, joints = face_centre(body.points), body.width, body.points
    neck, hips = middle(joints, SHOULDERS), middle(joints, HIPS)
    down = (hips - neck) / max(np.hypot(*(hips - neck)), 1.0)
    across = np.array([down[1], -down[0]])
    half_chest = max(0.46 * abs(np.subtract(*joints[SHOULDERS]) @ across), 0.38 * width)
    shoulders, elbows = joints[SHOULDERS][_ALTERNATE], joints[ELBOWS][_ALTERNATE]
    points = np.array(
        [
            face - 0.62 * width * down + _SQUARE @ (width * np.array([0.3 * across, 0.14 * down])),
            face + _SQUARE * 0.3 * width,
            neck + 0.9 * width * down + _SQUARE @ np.array([half_chest * across, width * down]),
            shoulders + (elbows - shoulders) * (0.4 + 0.35 * _SQUARE[:, 1:]) + 0.12 * width * across * _SQUARE[:, :1],
        ]
    )
    inside = depth_inside(points, image.size) > 0.5
    inside[-1] &= body.shown[ELBOWS][_ALTERNATE] > -1  # an arm that is only guessed lies on the background
    inside &= inside.mean(axis=1, keepdims=True) > 0.6 * np.array([[1], [1], [1], [0.5]])
    hands = (arm_ends(joints) + joints[WRISTS]) / 2
    inside &= np.minimum(length(points - hands[0]), length(points - hands[1])) > 0.7 * width
    inside &= inside.mean(axis=1, keepdims=True) > 0.2
    colours = colours_at(image, np.where(inside[..., None], points, 0))
    # Each colour is shared between its neighbouring bins, so that a small change of light is a small change here.
    places = ((colours - LOWEST) / (HIGHEST - LOWEST)).clip(0, 1) * (BINS - 1)
    light, blue, red = (
        np.maximum(1 - np.abs(places[..., axis, None] - np.arange(bins)), 0) for axis, bins in enumerate(BINS)
    )
    hues = (blue[..., None] * red[..., None, :]).reshape(*inside.shape, -1)
    counts = (light * inside[..., None]).swapaxes(1, 2) @ hues
    return counts.reshape(REGIONS, COLOURS) / np.maximum(inside.sum(axis=1, keepdims=True), 1)


def median_colour(image: Image, points: Array) -> Array:
    """NaN if most of the points are out of the image."""
    inside = points[depth_inside(points, image.size) > 0.5]
    if len(inside) < len(points) / 4:
        return np.full(3, np.nan)
    return np.sort(colours_at(image, inside), axis=0)[len(inside) // 2]


def face_colour(image: Image, body: Body) -> Array:
    if body.heat[FACE].mean() < 0.62:  # no face is really there
        return np.full(3, np.nan)
    return median_colour(image, face_centre(body.points) + _DISC * 0.33 * body.width)


def skin_share(image: Image, body: Body, skin: Array) -> Array:
    """The share of a hand-sized disc at each arm's end that has the colour `skin`."""
    points = arm_ends(body.points)[:, None] + _DISC * 0.33 * body.width
    inside = depth_inside(points, image.size) > 0.5
    alike = skin_likeness(colours_at(image, np.where(inside[..., None], points, 0)), skin)
    return (alike * inside).sum(axis=1) / np.maximum(inside.sum(axis=1), len(_DISC) / 4)
