"""Carrying points from one image to the next on the image itself."""

import math

import cv2
import numpy as np

from handspan.model.geometry import Array, Crop
from handspan.tracking.observe.shots import Stretch

PATCH, PATCH_SIDE = 64, 2.6  # pixels; and its side in sizes of the thing carried
FROM_GUESS = cv2.OPTFLOW_USE_INITIAL_FLOW
SETTLED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)


class Carrier:
    """Follows something of about `size` pixels, marked by `points` on image `index`, one image at a time.

    Patches are cut to scale, so a far hand in a large image costs the same and is followed as well as a near one.
    """

    def __init__(self, stretch: Stretch, index: int, points: Array, size: float, velocity: Array | None = None) -> None:
        self.index = index
        self.offsets = [np.zeros(2)]  # from the start, on each image so far
        self.travel = 0.0  # in sizes, the camera's part left out; disagreement between the points counts double
        self._stretch, self._size, self._scale = stretch, size, PATCH_SIDE * size / PATCH
        self._start = points.sum(axis=0) / len(points)
        self._shape = (points - self._start) / self._scale + PATCH / 2
        self.velocity = np.zeros(2) if velocity is None else velocity
        self._patch_centre = self._start
        self._patch = self._cut()

    def step(self, direction: int) -> None:
        centre = self._start + self.offsets[-1]
        camera = self._stretch.camera_shift(self.index, self.index + direction, centre)
        starts = (self._shape + (centre - self._patch_centre) / self._scale).astype(np.float32)
        self.index += direction
        self._patch_centre = centre + camera + self.velocity
        old, self._patch = self._patch, self._cut()
        ends, found, _ = cv2.calcOpticalFlowPyrLK(
            old, self._patch, starts, self._shape.astype(np.float32), None, None, (9, 9), 2, SETTLED, FROM_GUESS
        )
        surprises = (ends - self._shape)[found[:, 0] == 1]
        if len(surprises) < 3:
            self.velocity, doubt = np.zeros(2), 0.2 * self._size
        else:
            # The middle half, by axis: a median that is quick on so few points.
            surprises.sort(axis=0)
            middle = surprises[len(surprises) // 4 : len(surprises) - len(surprises) // 4]
            self.velocity = self.velocity + middle.sum(axis=0) * (self._scale / len(middle))
            doubt = math.dist(middle[0], middle[-1]) * self._scale
        self.offsets.append(self.offsets[-1] + camera + self.velocity)
        self.travel += (math.hypot(*self.velocity) + 2 * doubt) / self._size

    def go_on_in(self, stretch: Stretch) -> None:
        """Go on in a stretch that begins with the image reached."""
        self._stretch, self.index, self.offsets = stretch, 0, self.offsets[-1:]

    def _cut(self) -> Array:
        x, y = self._patch_centre.tolist()
        return self._stretch.images[self.index].grey_crop(Crop(x, y, PATCH * self._scale), PATCH)


def carry(stretch: Stretch, start: int, end: int, points: Array, size: float) -> Array:
    """The offset of `points` on each image from `start` to `end`, forward or backward."""
    carrier = Carrier(stretch, start, points, size)
    while carrier.index != end:
        carrier.step(1 if end > start else -1)
    return np.array(carrier.offsets)


def between(first: Array, last: Array, offsets: Array) -> Array:
    """Landmarks on every image between two readings: along the carried path, bent to arrive at the second."""
    share = np.linspace(0, 1, len(offsets))[:, None]
    detour = offsets - offsets[0] - share * (offsets[-1] - offsets[0])
    return first + share[:, None] * (last - first) + detour[:, None]
