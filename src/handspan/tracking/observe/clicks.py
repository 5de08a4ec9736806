"""Following a point that a person marked, on the images alone: it must work where the networks see nothing."""

from collections.abc import Callable, Iterable, Iterator

import cv2
import numpy as np

from handspan.model.geometry import Array, Crop, depth_inside
from handspan.video.image import Image

TEMPLATE, SEARCH = 20, 64  # pixels
TEMPLATE_SIDE = 0.8  # in sizes of the thing followed
LOST = 0.15  # trust
_STEPS = np.arange(SEARCH - TEMPLATE + 1) - (SEARCH - TEMPLATE) / 2
# Of two like places, the one nearer to where the point was heading wins.
_DETOUR = (0.25 * (_STEPS[:, None] ** 2 + _STEPS**2) / _STEPS[0] ** 2).astype(np.float32)


def follow_click(
    image_at: Callable[[int], Image | None], frame: int, point: Array, size: float, frames: Iterable[int]
) -> Iterator[tuple[Array, float]]:
    """The point on each of `frames`, which lead away from `frame`, and a trust that falls as the match worsens."""
    scale = TEMPLATE_SIDE * size / TEMPLATE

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
        guess = point + 0.6 * velocity
        around = cut(image, guess, SEARCH)
        # The first view keeps the point from drifting; the last one lets it turn and change shape.
        of_first, of_recent = (cv2.matchTemplate(around, view, cv2.TM_CCOEFF_NORMED) for view in (first, recent))
        likeness = 0.35 * of_first + 0.65 * of_recent
        offset, (x, y) = _peak(likeness - _DETOUR)
        velocity, point = guess + scale * offset - point, guess + scale * offset
        trust *= min(float(max(of_first[y, x], 0.97 * of_recent[y, x], 0)) + 0.06, 1) ** 0.5
        if trust < LOST or depth_inside(point, image.size) < 0:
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
