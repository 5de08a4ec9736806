"""The camera's own motion, and the cuts that divide a video into stretches that can be followed."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from handspan.model.evidence import FRAME
from handspan.model.geometry import HEAD_WORN_SPEED, Array, Crop, camera_shifts, head_motion, length
from handspan.video.image import Image

THUMBNAIL_SIDE = 224  # at most
STILL = np.eye(2, 3)
RIM = np.pad(np.zeros((5, 4), bool), ((1, 0), (2, 2)), constant_values=True)  # cells where people seldom are
LONGEST_STEP_S = 1.0
CAMERA_MEMORY_S = 5.0
NOISE = 3  # grey levels that an encoder changes in an image that is repeated
# A cut is a change, in grey levels once the camera's motion is taken out, that is both large and sudden.
CUT_CHANGE, CUT_SUDDENNESS = 9.0, 3.5


@dataclass
class Stretch:
    """Consecutive images without a cut. If it `continues` an earlier stretch, it starts with that one's last."""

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
        """A network that frames its own next crop wanders even on a frozen image, so there it is not asked again."""
        before, after = (self.images[index].grey_crop(crop, 48) for index in (start, end))
        return start != end and cv2.norm(before, after, cv2.NORM_INF) <= NOISE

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
        weight = 1 if before < 0 else min(duration / CAMERA_MEMORY_S, 1)
        return before + weight * (float(motion > HEAD_WORN_SPEED * duration) - before)

    def rows(self) -> Array:
        rows = [(p.frame, p.size, camera, False) for p, camera in zip(self.images, self.cameras, strict=True)]
        table = np.array(rows[self.continues :], FRAME)
        table["cut"][0] = not self.continues
        return table


def may_be_head_worn(restlessness: float) -> bool:
    """A camera on a tripod pans now and then; one on a head never rests for long."""
    return not 0 <= restlessness < 0.4


class ShotFinder:
    def __init__(self, stills: bool, previous: Image | None = None, change: float = CUT_CHANGE) -> None:
        self._stills = stills
        self._previous = previous
        self.change = change  # between neighbouring images, of late

    def divide(self, images: Iterable[Image]) -> list[Stretch]:
        stretches: list[Stretch] = []
        for image in images:
            previous, self._previous = self._previous, image
            camera = None if previous is None else self._follow(previous, image)
            if previous is None or camera is None:
                stretches.append(Stretch([image], [STILL], continues=False))
                continue
            if not stretches:
                stretches.append(Stretch([previous], [STILL], continues=True))
            stretches[-1].append(image, camera)
        return stretches

    def _follow(self, previous: Image, image: Image) -> Array | None:
        """The camera's motion, or None at a cut."""
        adjacent = image.frame == previous.frame + 1 and image.time_s - previous.time_s <= LONGEST_STEP_S
        if self._stills or not adjacent or image.size != previous.size:
            return None
        camera, change = camera_motion(previous, image)
        is_cut = change > CUT_CHANGE and change > CUT_SUDDENNESS * self.change
        # Films brought to a higher rate repeat images, and the motion after a repeat is no cut.
        self.change = max(change, 0.75 * self.change)
        return None if is_cut else camera


def camera_motion(before: Image, after: Image) -> tuple[Array, float]:
    """The background's motion as a 2x3 map, and the mean change in brightness that it leaves unexplained."""
    level = ((max(before.size) - 1) // THUMBNAIL_SIDE).bit_length()
    old, new = before.grey(level), after.grey(level)
    height, width = old.shape
    change = cv2.absdiff(old, new)
    if min(old.shape) < 8 or _is_still(old, change):
        return STILL, cv2.mean(change)[0]
    starts = _grid(width, height)
    ends, found, _ = cv2.calcOpticalFlowPyrLK(old, new, starts, starts.copy(), winSize=(9, 9), maxLevel=2)
    starts, ends = starts[found[:, 0] == 1], ends[found[:, 0] == 1]
    fitted = None
    if len(starts) >= 6:
        fitted, _ = cv2.estimateAffinePartial2D(starts, ends, ransacReprojThreshold=0.4, maxIters=100, refineIters=5)
    if fitted is None or abs(fitted[0, 0] - 1) > 0.2:
        return STILL, cv2.mean(change)[0]
    moved = cv2.warpAffine(old, fitted, (width, height), borderMode=cv2.BORDER_REPLICATE)
    # On a plain backdrop the only texture is a person's, and following that explains the image no better.
    left = cv2.absdiff(moved, new)
    if _cells(left)[RIM].sum() >= 0.95 * _cells(change)[RIM].sum():
        return STILL, cv2.mean(change)[0]
    return fitted * (1, 1, 2**level), cv2.mean(left)[0]


def _is_still(grey: Array, change: Array) -> bool:
    """Whether the backdrop is bare, or much of the image changed far less than a shift of a pixel would do."""
    texture = _cells(cv2.absdiff(grey[1:, 1:], grey[:-1, :-1]))
    textured = texture > 2
    unchanged = textured & (_cells(change) < 0.05 * texture)
    return bool((texture[RIM] > 0.6).sum() < RIM.sum() / 3 or unchanged.sum() > textured.sum() / 3)


def _cells(values: Array) -> Array:
    """Means over a grid of cells."""
    rows, columns = RIM.shape
    height, width = values.shape
    whole_cells = values[: max(height - height % rows, 1), : max(width - width % columns, 1)]
    return cv2.resize(whole_cells.astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA)


@cache
def _grid(width: int, height: int) -> Array:
    across, down = np.linspace(0.06, 0.94, 7) * width, np.linspace(0.08, 0.92, 5) * height
    return np.stack(np.meshgrid(across, down), axis=-1).reshape(-1, 2).astype(np.float32)
