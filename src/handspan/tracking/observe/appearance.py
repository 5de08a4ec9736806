"""Colour features: histograms that tell people apart, and how much of their skin shows at an arm's end."""

from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.evidence import COLOURS, REGIONS
from handspan.model.geometry import Array, depth_inside, length
from handspan.model.look import skin_likeness
from handspan.model.skeleton import ELBOWS, FACE, HIPS, SHOULDERS, WRISTS, arm_ends, face_centre, middle
from handspan.networks.body import BodyReading, BodyThresholds
from handspan.video.image import Image


class AppearanceParameters(NamedTuple):
    """Where a person's colours are sampled, and how they are compared."""

    someone_else: Annotated[float, "Hellinger distance between appearances above which they are two people's"] = 0.55
    hair_up: Annotated[float, "Height of the hair's patch above the face, in face widths"] = 0.62
    hair_size: Annotated[tuple[float, float], "Half the width and height of that patch, in face widths"] = (0.3, 0.14)
    face_size: Annotated[float, "Half the side of the face's patch, in face widths"] = 0.3
    chest_down: Annotated[float, "Depth of the torso's patch below the shoulders, in face widths"] = 0.9
    chest_share: Annotated[float, "Half the width of that patch, as a share of the shoulders'"] = 0.46
    narrowest_chest: Annotated[float, "Least half width of that patch, in face widths"] = 0.38
    arm_along: Annotated[tuple[float, float], "Middle and half length of an arm's patch, in upper arms"] = (0.4, 0.35)
    arm_across: Annotated[float, "Half the width of an upper arm's patch, in face widths"] = 0.12
    shown_elbow: Annotated[float, "Logit that an elbow is not covered, below which its arm is left out"] = -1
    least_inside: Annotated[float, "Least share of a patch that is in the image; half as much for the two arms"] = 0.6
    hand_radius: Annotated[float, "Distance from a hand within which points are left out, in face widths"] = 0.7
    least_left: Annotated[float, "Least share of a patch that must be left for it to count"] = 0.2
    lowest: Annotated[tuple[float, ...], "Log brightness, blueness and redness of the first bins"] = (3.1, -0.3, -0.2)
    highest: Annotated[tuple[float, ...], "Log brightness, blueness and redness of the last bins"] = (5.4, 0.3, 0.4)
    dark_offset: Annotated[float, "Added to brightness so that the hue of dark pixels is steady, in grey levels"] = 20
    skin_radius: Annotated[float, "Radius of the discs sampled for skin, on the face and hands, in face widths"] = 0.33
    least_skin_inside: Annotated[float, "Share of a skin sample that must be in the image to count in full"] = 0.25


APPEARANCE = AppearanceParameters()
_SQUARE = np.stack(np.meshgrid(*[np.linspace(-1, 1, 11)] * 2), axis=-1).reshape(-1, 2)
_ALTERNATE = np.arange(len(_SQUARE)) % 2
_DISC = _SQUARE[np.hypot(*_SQUARE.T) <= 1]
LOWEST, HIGHEST, BINS = np.array(APPEARANCE.lowest), np.array(APPEARANCE.highest), np.array([4, 5, 5])


def colours_at(image: Image, points: Array) -> Array:
    """Log brightness and two hue axes at points in the image. Exposure moves only the first."""
    x, y = points[..., 0].astype(int), points[..., 1].astype(int)
    light = np.maximum(image.planes[0][y, x] - 16.0, 0) + APPEARANCE.dark_offset
    blue, red = (plane[y // 2, x // 2] - 128.0 for plane in image.planes[1:])
    return np.stack([np.log(light), blue / light, red / light], axis=-1)


def appearance_of(image: Image, body: BodyReading) -> Array:
    """A colour histogram each of hair, face, torso and upper arms, leaving out hands that pass in front."""
    face, width, joints = face_centre(body.points), body.width, body.points
    neck, hips = middle(joints, SHOULDERS), middle(joints, HIPS)
    down = (hips - neck) / max(np.hypot(*(hips - neck)), 1.0)
    across = np.array([down[1], -down[0]])
    sizes, (hair_width, hair_height), (arm_middle, arm_half) = APPEARANCE, APPEARANCE.hair_size, APPEARANCE.arm_along
    half_chest = max(sizes.chest_share * abs(np.subtract(*joints[SHOULDERS]) @ across), sizes.narrowest_chest * width)
    shoulders, elbows = joints[SHOULDERS][_ALTERNATE], joints[ELBOWS][_ALTERNATE]
    along_arms = shoulders + (elbows - shoulders) * (arm_middle + arm_half * _SQUARE[:, 1:])
    hair_axes = width * np.array([hair_width * across, hair_height * down])
    points = np.array(
        [
            face - sizes.hair_up * width * down + _SQUARE @ hair_axes,
            face + _SQUARE * sizes.face_size * width,
            neck + sizes.chest_down * width * down + _SQUARE @ np.array([half_chest * across, width * down]),
            along_arms + sizes.arm_across * width * across * _SQUARE[:, :1],
        ]
    )
    inside = depth_inside(points, image.size) > 0.5
    inside[-1] &= body.shown[ELBOWS][_ALTERNATE] > sizes.shown_elbow  # a guessed arm lies on the background
    inside &= inside.mean(axis=1, keepdims=True) > sizes.least_inside * np.array([[1], [1], [1], [0.5]])
    hands = (arm_ends(joints) + joints[WRISTS]) / 2
    inside &= np.minimum(length(points - hands[0]), length(points - hands[1])) > sizes.hand_radius * width
    inside &= inside.mean(axis=1, keepdims=True) > sizes.least_left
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
    if len(inside) < len(points) * APPEARANCE.least_skin_inside:
        return np.full(3, np.nan)
    return np.sort(colours_at(image, inside), axis=0)[len(inside) // 2]


def face_colour(image: Image, body: BodyReading, thresholds: BodyThresholds) -> Array:
    """NaN if no face is clearly there."""
    if body.heat[FACE].mean() < thresholds.clear_face:
        return np.full(3, np.nan)
    return median_colour(image, face_centre(body.points) + _DISC * APPEARANCE.skin_radius * body.width)


def skin_share(image: Image, body: BodyReading, skin: Array) -> Array:
    """The share of a hand-sized disc at each arm's end that has the colour `skin`."""
    points = arm_ends(body.points)[:, None] + _DISC * APPEARANCE.skin_radius * body.width
    inside = depth_inside(points, image.size) > 0.5
    alike = skin_likeness(colours_at(image, np.where(inside[..., None], points, 0)), skin)
    return (alike * inside).sum(axis=1) / np.maximum(inside.sum(axis=1), len(_DISC) * APPEARANCE.least_skin_inside)
