"""Colour as evidence: what a person looks like, and how much of their skin shows at an arm's end."""

import numpy as np

from handspan.model.evidence import COLOURS, REGIONS
from handspan.model.geometry import Array, depth_inside
from handspan.model.skeleton import HIPS, SHOULDERS, face_centre, face_width, middle
from handspan.video.picture import Picture

_SQUARE = np.stack(np.meshgrid(*[np.linspace(-1, 1, 13)] * 2), axis=-1).reshape(-1, 2)
_DISC = _SQUARE[np.hypot(*_SQUARE.T) <= 1]
LIGHT_BINS, HUE_BINS = 5, 4


def colours_at(picture: Picture, points: Array) -> Array:
    """Log brightness and two hue axes at those points that lie in the picture. Exposure moves only the first."""
    x, y = points[depth_inside(points, picture.size) > 0.5].astype(int).T
    light = np.maximum(picture.planes[0][y, x] - 16.0, 0) + 20
    blue, red = (plane[y // 2, x // 2] - 128.0 for plane in picture.planes[1:])
    return np.stack([np.log(light), blue / light, red / light], axis=-1)


def look_of(picture: Picture, body: Array) -> Array:
    """A colour histogram each of hair, face, chest and belly."""
    face, width = face_centre(body), face_width(body)
    neck, hips = middle(body, SHOULDERS), middle(body, HIPS)
    down = (hips - neck) / max(np.hypot(*(hips - neck)), 1.0)
    across = np.array([down[1], -down[0]])
    half_chest = max(0.42 * abs((body[SHOULDERS[0]] - body[SHOULDERS[1]]) @ across), 0.35 * width)
    regions = [
        face - 0.62 * width * down + _SQUARE @ (width * np.array([0.3 * across, 0.14 * down])),
        face + _DISC * 0.35 * width,
        neck + 0.4 * width * down + _SQUARE @ np.array([half_chest * across, 0.45 * width * down]),
        neck + 1.5 * width * down + _SQUARE @ np.array([0.8 * half_chest * across, 0.6 * width * down]),
    ]
    look = np.zeros((REGIONS, COLOURS))
    for place, points in enumerate(regions):
        colours = colours_at(picture, points)
        if len(colours) > 0.6 * len(points):
            look[place] = _histogram(colours)
    return look


def _histogram(colours: Array) -> Array:
    """Each colour is shared between its neighbouring bins, so that a small change of light is a small change here."""
    shares = []
    for values, low, high, bins in zip(
        colours.T, (3.1, -0.3, -0.2), (5.4, 0.3, 0.4), (LIGHT_BINS, HUE_BINS, HUE_BINS), strict=True
    ):
        place = np.clip((values - low) / (high - low), 0, 1) * (bins - 1)
        shares.append(np.maximum(1 - np.abs(place[:, None] - np.arange(bins)), 0))
    return np.einsum("ni,nj,nk->ijk", *shares).ravel() / len(colours)


def skin_share(picture: Picture, body: Array, centres: Array) -> Array:
    """The share of a hand-sized disc at each centre that has the colour of this person's face; NaN if unknown."""
    width = face_width(body)
    face = colours_at(picture, face_centre(body) + _DISC * 0.3 * width)
    shares = np.full(len(centres), np.nan)
    if len(face) > len(_DISC) / 2:
        face.sort(axis=0)
        skin = face[len(face) // 2]
        for place, centre in enumerate(centres):
            colours = colours_at(picture, centre + _DISC * 0.36 * width)
            alike = np.exp(-0.5 * (((colours - skin) / (0.6, 0.09, 0.09)) ** 2).sum(axis=1))
            shares[place] = alike.sum() / len(_DISC)
    return shares
