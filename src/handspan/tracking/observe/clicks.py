"""Following a point that a person marked, by template matching, since it must work where the networks see nothing."""

from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, NamedTuple

import cv2
import numpy as np

from handspan.model.geometry import Array, Crop, depth_inside
from handspan.video.image import Image


class ClickParameters(NamedTuple):
    """Following a clicked point by template matching."""

    template_pixels: Annotated[int, "Side to which the template is scaled, in pixels"] = 20
    search_pixels: Annotated[int, "Side of the area searched, at the same scale, in pixels"] = 64
    template_side: Annotated[float, "Side of the template in the image, in sizes of the thing followed"] = 0.8
    momentum: Annotated[float, "Share of the last step by which the search moves on"] = 0.6
    detour_cost: Annotated[float, "Correlation that a match loses at the edge of the area searched"] = 0.25
    weights: Annotated[tuple[float, float], "Weights of the matches with the first and the latest view"] = (0.35, 0.65)
    latest_discount: Annotated[float, "Factor on the latest view's correlation, when it decides the trust"] = 0.97
    free_mismatch: Annotated[float, "Shortfall of the correlation from 1 that costs no trust"] = 0.06
    trust_power: Annotated[float, "Power of the correlation by which the trust is multiplied on each image"] = 0.5
    lost: Annotated[float, "Trust below which following stops"] = 0.15


CLICKS = ClickParameters()
TEMPLATE, SEARCH = CLICKS.template_pixels, CLICKS.search_pixels
_STEPS = np.arange(SEARCH - TEMPLATE + 1) - (SEARCH - TEMPLATE) / 2
# Of two equal matches, the one nearer to where the point was heading wins.
_DETOUR = (CLICKS.detour_cost * (_STEPS[:, None] ** 2 + _STEPS**2) / _STEPS[0] ** 2).astype(np.float32)


def follow_click(
    image_at: Callable[[int], Image | None], frame: int, point: Array, size: float, frames: Iterable[int]
) -> Iterator[tuple[Array, float]]:
    """The point on each of `frames`, which lead away from `frame`, and a trust that falls as the match worsens."""
    scale = CLICKS.template_side * size / TEMPLATE

    def cut(image: Image, centre: Array, pixels: int) -> Array:
        return image.crop(Crop(float(centre[0]), float(centre[1]), pixels * scale), pixels, extend=True, brighten=False)

    image = image_at(frame)
    if image is None:
        return
    first = recent = cut(image, point, TEMPLATE)
    velocity, trust = np.zeros(2), 1.0
    for next_frame in frames:
        if (image := image_at(next_frame)) is None:
            return
        guess = point + CLICKS.momentum * velocity
        around = cut(image, guess, SEARCH)
        # The first view keeps the point from drifting; the last one lets it turn and change shape.
        of_first, of_recent = (cv2.matchTemplate(around, view, cv2.TM_CCOEFF_NORMED) for view in (first, recent))
        likeness = CLICKS.weights[0] * of_first + CLICKS.weights[1] * of_recent
        offset, (x, y) = _peak(likeness - _DETOUR)
        velocity, point = guess + scale * offset - point, guess + scale * offset
        correlation = float(max(of_first[y, x], CLICKS.latest_discount * of_recent[y, x], 0))
        trust *= min(correlation + CLICKS.free_mismatch, 1) ** CLICKS.trust_power
        if trust < CLICKS.lost or depth_inside(point, image.size) < 0:
            return
        recent = cut(image, point, TEMPLATE)
        yield point, trust


def _peak(values: Array) -> tuple[Array, tuple[int, int]]:
    """The highest place as an offset from the middle, to a fraction of a pixel; and its cell."""
    x, y = cv2.minMaxLoc(values[1:-1, 1:-1])[3]
    x, y = x + 1, y + 1
    offset = []
    for cell, (before, at, after) in ((x, values[y, x - 1 : x + 2]), (y, values[y - 1 : y + 2, x])):
        offset.append(_STEPS[cell] + np.clip((after - before) / max(2 * (2 * at - before - after), 1e-6), -0.5, 0.5))
    return np.array(offset), (x, y)
