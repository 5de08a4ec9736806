"""Propagating points from one image to the next by optical flow."""

import math
from typing import Annotated, NamedTuple

import cv2
import numpy as np

from handspan.model.geometry import Array, Crop
from handspan.tracking.observe.shots import Segment


class FlowParameters(NamedTuple):
    """Lucas-Kanade optical flow on a patch around a head or a hand."""

    patch_pixels: Annotated[int, "Side to which the patch is scaled, in pixels"] = 64
    patch_side: Annotated[float, "Side of the patch in the image, in sizes of the thing followed"] = 2.6
    window: Annotated[int, "Side of the window around each point, in pixels of the patch"] = 9
    levels: Annotated[int, "Levels of the pyramid above the patch"] = 2
    iterations: Annotated[int, "Most iterations for each point"] = 10
    settled: Annotated[float, "Step at which iterating stops, in pixels of the patch"] = 0.03
    fewest_points: Annotated[int, "Fewest points that must be found for their motion to count"] = 3
    lost_doubt: Annotated[float, "Doubt about a step on which too few are found, in sizes of the thing"] = 0.2
    doubt_weight: Annotated[float, "Weight of the points' disagreement beside their motion, in the travel"] = 2


FLOW = FlowParameters()
_PATCH, _WINDOW = FLOW.patch_pixels, (FLOW.window, FLOW.window)
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, FLOW.iterations, FLOW.settled)
_FROM_GUESS = cv2.OPTFLOW_USE_INITIAL_FLOW


class FlowTracker:
    """Follows something of about `size` pixels, marked by `points` on image `index`, one image at a time.

    Patches are cut to scale, so a far hand in a large image costs the same and is followed as well as a near one.
    """

    def __init__(self, segment: Segment, index: int, points: Array, size: float, velocity: Array | None = None) -> None:
        self.index = index
        self.offsets = [np.zeros(2)]  # from the start, on each image so far
        self.travel = 0.0  # motion and doubt about it so far, in sizes, the camera's part left out
        self._segment, self._size, self._scale = segment, size, FLOW.patch_side * size / _PATCH
        self._start = points.sum(axis=0) / len(points)
        self._shape = (points - self._start) / self._scale + _PATCH / 2
        self.velocity = np.zeros(2) if velocity is None else velocity
        self._patch_centre = self._start
        self._patch = self._cut()

    def step(self, direction: int) -> None:
        centre = self._start + self.offsets[-1]
        camera = self._segment.camera_shift(self.index, self.index + direction, centre)
        starts = (self._shape + (centre - self._patch_centre) / self._scale).astype(np.float32)
        self.index += direction
        self._patch_centre = centre + camera + self.velocity
        old, self._patch = self._patch, self._cut()
        guesses = self._shape.astype(np.float32)
        ends, found, _ = cv2.calcOpticalFlowPyrLK(
            old, self._patch, starts, guesses, None, None, _WINDOW, FLOW.levels, _CRITERIA, _FROM_GUESS
        )
        residuals = (ends - self._shape)[found[:, 0] == 1]
        if len(residuals) < FLOW.fewest_points:
            self.velocity, doubt = np.zeros(2), FLOW.lost_doubt * self._size
        else:
            # The interquartile mean on each axis: robust like a median, and quicker on so few points.
            residuals.sort(axis=0)
            middle = residuals[len(residuals) // 4 : len(residuals) - len(residuals) // 4]
            self.velocity = self.velocity + middle.sum(axis=0) * (self._scale / len(middle))
            doubt = math.dist(middle[0], middle[-1]) * self._scale
        self.offsets.append(self.offsets[-1] + camera + self.velocity)
        self.travel += (math.hypot(*self.velocity) + FLOW.doubt_weight * doubt) / self._size

    def continue_in(self, segment: Segment) -> None:
        """Go on in a segment that begins with the image reached."""
        self._segment, self.index, self.offsets = segment, 0, self.offsets[-1:]

    def _cut(self) -> Array:
        x, y = self._patch_centre.tolist()
        return self._segment.images[self.index].grey_crop(Crop(x, y, _PATCH * self._scale), _PATCH)


def point_grid(spacing: float) -> Array:
    """Three by three points around the origin, to follow something that has no landmarks."""
    return np.array([(x, y) for x in (-spacing, 0, spacing) for y in (-spacing, 0, spacing)])


def propagate(segment: Segment, start: int, end: int, points: Array, size: float) -> Array:
    """The offset of `points` on each image from `start` to `end`, forward or backward."""
    flow = FlowTracker(segment, start, points, size)
    while flow.index != end:
        flow.step(1 if end > start else -1)
    return np.array(flow.offsets)


def interpolate(first: Array, last: Array, offsets: Array) -> Array:
    """Landmarks on every image between two readings: along the flow's `offsets`, bent to arrive at the second."""
    share = np.linspace(0, 1, len(offsets))[:, None]
    detour = offsets - offsets[0] - share * (offsets[-1] - offsets[0])
    return first + share[:, None] * (last - first) + detour[:, None]
