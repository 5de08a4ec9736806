"""Following a point that a person marked, by template matching, since it must work where the networks see nothing."""

from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, NamedTuple

import cv2
import numpy as np

from handspan.model.geometry import Array, Crop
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
    if (image := image_at(frame)) is None:
        return
    (x, y), (speed_x, speed_y), trust = point.tolist(), (0.0, 0.0), 1.0
    first = recent = _standardised(_Vicinity(image, x, y, scale).cut(x, y, TEMPLATE))
    for next_frame in frames:
        if (image := image_at(next_frame)) is None:
            return
        guess_x, guess_y = x + CLICKS.momentum * speed_x, y + CLICKS.momentum * speed_y
        vicinity = _Vicinity(image, guess_x, guess_y, scale)
        (across, down), correlation = _best_match(vicinity.cut(guess_x, guess_y, SEARCH), first, recent)
        speed_x, speed_y = guess_x + scale * across - x, guess_y + scale * down - y
        x, y = x + speed_x, y + speed_y
        trust *= min(correlation + CLICKS.free_mismatch, 1) ** CLICKS.trust_power
        if trust < CLICKS.lost or not (0 <= x <= image.size[0] and 0 <= y <= image.size[1]):
            return
        recent = _standardised(vicinity.cut(x, y, TEMPLATE))
        yield np.array([x, y]), trust


class _Vicinity:
    """The part of an image that one step looks at. Cutting from the whole would shrink the whole, which costs more."""

    def __init__(self, image: Image, x: float, y: float, scale: float) -> None:
        grid = 2 << int(scale).bit_length()  # so that halving this part gives the pixels that halving all would
        edges = []
        for middle, extent in zip((x, y), image.size, strict=True):
            start = min(int(middle - SEARCH * scale / 2) // grid - 1, extent // grid - 1)
            edges.append((max(start, 0) * grid, max(int(middle + SEARCH * scale / 2) // grid + 2, 1) * grid))
        (left, right), (top, bottom) = edges
        planes = [
            plane[top // step : bottom // step, left // step : right // step]
            for plane, step in zip(image.planes, (1, 2, 2), strict=True)
        ]
        self._image, self._left, self._top, self._scale = Image(image.frame, image.time_s, planes), left, top, scale

    def cut(self, x: float, y: float, pixels: int) -> Array:
        crop = Crop(x - self._left, y - self._top, pixels * self._scale)
        return self._image.crop(crop, pixels, extend=True, brighten=False)


def _standardised(view: Array) -> Array:
    """Without its mean colour and of length 1, so that a product of two is their correlation. All 0 if it is flat."""
    centred = cv2.subtract(view, np.array(cv2.mean(view)), dtype=cv2.CV_32F)
    return centred * (1 / size if (size := cv2.norm(centred)) else 0)


def _best_match(around: Array, first: Array, recent: Array) -> tuple[list[float], float]:
    """Its offset from the middle of `around`, and its correlation. The views are standardised.

    The first view keeps the point from drifting; the last one lets it turn and change shape. Correlation is linear in
    such views, so one search with their blend does for both.
    """
    blend = cv2.addWeighted(first, CLICKS.weights[0], recent, CLICKS.weights[1], 0)
    likeness = cv2.matchTemplate(around.astype(np.float32), blend, cv2.TM_CCOEFF_NORMED) * cv2.norm(blend)
    offset, (x, y) = _peak(likeness - _DETOUR)
    found = _standardised(around[y : y + TEMPLATE, x : x + TEMPLATE])
    # As in OpenCV's own matching, a flat view fits anywhere.
    of_first, of_recent = (float(np.vdot(found, view)) if view.any() else 1.0 for view in (first, recent))
    return offset, max(of_first, CLICKS.latest_discount * of_recent, 0)


def _peak(values: Array) -> tuple[list[float], tuple[int, int]]:
    """The highest place as an offset from the middle, to a fraction of a pixel; and its cell."""
    x, y = cv2.minMaxLoc(values[1:-1, 1:-1])[3]
    x, y = x + 1, y + 1
    offset = []
    for cell, near in ((x, values[y, x - 1 : x + 2]), (y, values[y - 1 : y + 2, x])):
        before, at, after = near.tolist()
        between = (after - before) / max(2 * (2 * at - before - after), 1e-6)
        offset.append(float(_STEPS[cell]) + min(max(between, -0.5), 0.5))
    return offset, (x, y)
