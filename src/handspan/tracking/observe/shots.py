"""The camera's own motion, and the cuts that divide a video into shots, which are followed segment by segment."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Annotated, NamedTuple

import cv2
import numpy as np

from handspan.model.evidence import FRAME
from handspan.model.geometry import HEAD_WORN_SPEED, Array, Crop, camera_shifts, head_motion, length
from handspan.video.image import Image


class ShotParameters(NamedTuple):
    """Finding cuts, frozen images and head-worn cameras."""

    longest_step_s: Annotated[float, "Longest time between two images of one shot"] = 1.0
    cut_change: Annotated[float, "Least mean change at a cut, the camera's motion taken out, in grey levels"] = 9.0
    cut_suddenness: Annotated[float, "Least ratio of the change at a cut to the recent change"] = 3.5
    change_decay: Annotated[float, "Factor by which the recent change fades with each image"] = 0.75
    noise: Annotated[int, "Most that an encoder changes a pixel of a repeated image, in grey levels"] = 3
    frozen_patch: Annotated[int, "Side at which a crop is compared to see if it is frozen, in pixels"] = 48
    camera_memory_s: Annotated[float, "Time over which the camera's restlessness is averaged"] = 5.0
    head_worn: Annotated[float, "Share of that time in which a camera must nod or tilt to count as head-worn"] = 0.4


class CameraMotionParameters(NamedTuple):
    """Measuring the background's motion between two thumbnails."""

    thumbnail_side: Annotated[int, "Longest side of a thumbnail, in pixels"] = 224
    smallest_side: Annotated[int, "Shortest side of a thumbnail in which motion is measured, in pixels"] = 8
    grid: Annotated[tuple[int, int], "Points followed, across and down"] = (7, 5)
    grid_x: Annotated[tuple[float, float], "Extent of those points, as shares of the width"] = (0.06, 0.94)
    grid_y: Annotated[tuple[float, float], "Extent of those points, as shares of the height"] = (0.08, 0.92)
    window: Annotated[int, "Side of the optical flow's window, in pixels"] = 9
    levels: Annotated[int, "Levels of the optical flow's pyramid above the thumbnail"] = 2
    fewest_points: Annotated[int, "Fewest points that must be found to fit a motion"] = 6
    inlier: Annotated[float, "Furthest that a background point is from the fitted motion, in pixels"] = 0.4
    iterations: Annotated[tuple[int, int], "Most iterations of RANSAC, and of the refinement after it"] = (100, 5)
    most_zoom: Annotated[float, "Largest change of scale between two images that is believed"] = 0.2
    most_left: Annotated[float, "Share of the change at the image's rim that a real motion leaves, at most"] = 0.95
    textured: Annotated[float, "Mean gradient above which a cell would show motion, in grey levels a pixel"] = 2
    bare: Annotated[float, "Mean gradient below which a cell of the rim is bare, in grey levels a pixel"] = 0.6
    unchanged: Annotated[float, "Change below which a textured cell has not moved, as a share of its gradient"] = 0.05
    deciding_cells: Annotated[
        int, "The camera is still if one in this many textured cells has not moved, or fewer of the rim's are not bare"
    ] = 3


SHOTS, CAMERA_MOTION = ShotParameters(), CameraMotionParameters()
STILL = np.eye(2, 3)
RIM = np.pad(np.zeros((5, 4), bool), ((1, 0), (2, 2)), constant_values=True)  # the cells that are mostly background


@dataclass
class Segment:
    """Consecutive images without a cut. If it `continues` an earlier segment, it starts with that one's last."""

    images: list[Image]
    cameras: list[Array]  # each maps the background of the image before onto its own
    continues: bool

    @property
    def last(self) -> int:
        return len(self.images) - 1

    @cached_property
    def times(self) -> list[float]:
        return [image.time_s for image in self.images]

    def append(self, image: Image, camera: Array) -> None:
        self.images.append(image)
        self.cameras.append(camera)
        vars(self).pop("times", None)

    def keyframes(self, interval_s: float) -> list[int]:
        """Evenly spread images about `interval_s` apart, the first and last among them."""
        steps = round((self.times[-1] - self.times[0]) / interval_s) if interval_s and self.last else self.last
        return np.linspace(0, self.last, min(max(steps, 1), self.last) + 1).round().astype(int).tolist()

    def camera_shift(self, start: int, end: int, point: Array) -> Array:
        """How the background at `point` moves between two neighbouring images, in either direction."""
        camera = self.cameras[max(start, end)]
        return (camera[:, :2] @ point + camera[:, 2] - point) * (end - start)

    def is_unchanged(self, start: int, end: int, crop: Crop) -> bool:
        """Whether a crop is frozen. A network that frames its own crops drifts even then, so it is not run."""
        before, after = (self.images[index].grey_crop(crop, SHOTS.frozen_patch) for index in (start, end))
        return start != end and cv2.norm(before, after, cv2.NORM_INF) <= SHOTS.noise

    def swept(self, start: int, end: int) -> float:
        """How far the view moves between two images, as a share of its size."""
        size = np.array(self.images[0].size)
        return float(length(camera_shifts(np.array(self.cameras[start + 1 : end + 1]), size).sum(axis=0)) / size.max())

    def restlessness(self, before: float) -> float:
        """The share of the last seconds in which the camera nodded or tilted. It is negative while unknown."""
        if not self.last:
            return before
        duration = self.times[-1] - self.times[0]
        motion = head_motion(np.array(self.cameras), np.array(self.images[0].size)).sum()
        weight = 1 if before < 0 else min(duration / SHOTS.camera_memory_s, 1)
        return before + weight * (float(motion > HEAD_WORN_SPEED * duration) - before)

    def rows(self) -> Array:
        rows = [
            (image.frame, image.size, camera, False) for image, camera in zip(self.images, self.cameras, strict=True)
        ]
        table = np.array(rows[self.continues :], FRAME)
        table["cut"][0] = not self.continues
        return table


def may_be_head_worn(restlessness: float) -> bool:
    """A camera on a tripod pans now and then; one on a head never rests for long."""
    return not 0 <= restlessness < SHOTS.head_worn


class ShotFinder:
    def __init__(self, stills: bool, previous: Image | None = None, change: float = SHOTS.cut_change) -> None:
        self._stills = stills
        self._previous = previous
        self.change = change  # the recent change between neighbouring images, in grey levels

    def divide(self, images: Iterable[Image]) -> list[Segment]:
        segments: list[Segment] = []
        for image in images:
            previous, self._previous = self._previous, image
            camera = None if previous is None else self._follow(previous, image)
            if previous is None or camera is None:
                segments.append(Segment([image], [STILL], continues=False))
                continue
            if not segments:
                segments.append(Segment([previous], [STILL], continues=True))
            segments[-1].append(image, camera)
        return segments

    def _follow(self, previous: Image, image: Image) -> Array | None:
        """The camera's motion, or None at a cut."""
        adjacent = image.frame == previous.frame + 1 and image.time_s - previous.time_s <= SHOTS.longest_step_s
        if self._stills or not adjacent or image.size != previous.size:
            return None
        camera, change = camera_motion(previous, image)
        is_cut = change > SHOTS.cut_change and change > SHOTS.cut_suddenness * self.change
        # Films brought to a higher rate repeat images, and the motion after a repeat is no cut.
        self.change = max(change, SHOTS.change_decay * self.change)
        return None if is_cut else camera


def thumbnail_level(image: Image, side: int) -> int:
    """How often an image must be halved to fit within `side` pixels."""
    return ((max(image.size) - 1) // side).bit_length()


def camera_motion(before: Image, after: Image) -> tuple[Array, float]:
    """The background's motion as a 2x3 map, and the mean change in brightness that it leaves unexplained."""
    level, limits = thumbnail_level(before, CAMERA_MOTION.thumbnail_side), CAMERA_MOTION
    old, new = before.grey(level), after.grey(level)
    height, width = old.shape
    change = cv2.absdiff(old, new)
    if min(old.shape) < limits.smallest_side or _is_still(old, change):
        return STILL, cv2.mean(change)[0]
    starts, window = _grid(width, height), (limits.window, limits.window)
    ends, found, _ = cv2.calcOpticalFlowPyrLK(old, new, starts, starts.copy(), winSize=window, maxLevel=limits.levels)
    starts, ends = starts[found[:, 0] == 1], ends[found[:, 0] == 1]
    fitted = None
    if len(starts) >= limits.fewest_points:
        tries, refinements = limits.iterations
        fitted, _ = cv2.estimateAffinePartial2D(
            starts, ends, ransacReprojThreshold=limits.inlier, maxIters=tries, refineIters=refinements
        )
    if fitted is None or abs(fitted[0, 0] - 1) > limits.most_zoom:
        return STILL, cv2.mean(change)[0]
    moved = cv2.warpAffine(old, fitted, (width, height), borderMode=cv2.BORDER_REPLICATE)
    # On a plain backdrop the only texture is a person's, and following that explains the image no better.
    left = cv2.absdiff(moved, new)
    if _cells(left)[RIM].sum() >= limits.most_left * _cells(change)[RIM].sum():
        return STILL, cv2.mean(change)[0]
    return fitted * (1, 1, 2**level), cv2.mean(left)[0]


def _is_still(grey: Array, change: Array) -> bool:
    """Whether the backdrop is bare, or much of the image changed far less than a shift of a pixel would do."""
    texture = _cells(cv2.absdiff(grey[1:, 1:], grey[:-1, :-1]))
    limits, textured = CAMERA_MOTION, texture > CAMERA_MOTION.textured
    unchanged = textured & (_cells(change) < limits.unchanged * texture)
    is_bare = (texture[RIM] > limits.bare).sum() < RIM.sum() / limits.deciding_cells
    return bool(is_bare or unchanged.sum() > textured.sum() / limits.deciding_cells)


def _cells(values: Array) -> Array:
    """Means over a grid of cells."""
    rows, columns = RIM.shape
    height, width = values.shape
    whole_cells = values[: max(height - height % rows, 1), : max(width - width % columns, 1)]
    return cv2.resize(whole_cells.astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA)


@cache
def _grid(width: int, height: int) -> Array:
    columns, rows = CAMERA_MOTION.grid
    across, down = (
        np.linspace(*CAMERA_MOTION.grid_x, columns) * width,
        np.linspace(*CAMERA_MOTION.grid_y, rows) * height,
    )
    return np.stack(np.meshgrid(across, down), axis=-1).reshape(-1, 2).astype(np.float32)
