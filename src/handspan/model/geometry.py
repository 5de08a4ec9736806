"""Points, crops and ellipses in the upright image: x right, y down, pixel centres at whole numbers."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Columns = dict[str, Array]  # of a table, by name
Size = tuple[int, int]  # width, height
HEAD_WORN_SPEED = 0.008  # `head_motion` a second; a camera with less is on nobody's head


class Crop(NamedTuple):
    """A square of the image, turned clockwise by `angle` radians."""

    x: float
    y: float
    side: float
    angle: float = 0.0

    @classmethod
    def facing(cls, centre: Array, up: Array, side: float) -> Crop:
        """The square whose top lies in the direction `up`."""
        return cls(float(centre[0]), float(centre[1]), float(side), math.atan2(up[0], -up[1]))

    @property
    def centre(self) -> Array:
        return np.array([self.x, self.y])

    def raised(self, share: float) -> Crop:
        """The same square, moved toward its top by a share of its side."""
        step = share * self.side
        return self._replace(x=self.x + step * math.sin(self.angle), y=self.y - step * math.cos(self.angle))

    def moved(self, shift: Array) -> Crop:
        return self._replace(x=self.x + float(shift[0]), y=self.y + float(shift[1]))

    def to_image(self, pixels: int) -> Array:
        """The 2x3 map into the image from this crop drawn `pixels` wide."""
        cos, sin = math.cos(self.angle) * self.side / pixels, math.sin(self.angle) * self.side / pixels
        half = pixels / 2
        return np.array([[cos, -sin, self.x - half * (cos - sin)], [sin, cos, self.y - half * (sin + cos)]])


def transform(matrix: Array, points: Array) -> Array:
    """Apply a 2x3 map to points of shape (..., 2)."""
    return points @ matrix[:, :2].T + matrix[:, 2]


def length(vectors: Array) -> Array:
    """Lengths of vectors of shape (..., 2)."""
    return np.hypot(vectors[..., 0], vectors[..., 1])


def runs_of(values: Array) -> tuple[Array, Array]:
    """Where each run of equal values starts and stops."""
    changes = np.flatnonzero(values[1:] != values[:-1]) + 1
    return (np.append(0, changes), np.append(changes, len(values))) if len(values) else (changes, changes)


def same_frame(frames: Array, others: Array) -> tuple[Array, Array]:
    """The indices of every pair of rows, one from each of two tables, that are of one frame."""
    order = others.argsort(kind="stable")
    first, stop = (others[order].searchsorted(frames, side) for side in ("left", "right"))
    own = np.repeat(np.arange(len(frames)), stop - first)
    return own, order[np.arange(len(own)) - (np.cumsum(stop - first) - stop)[own]]


def offset_from_segment(points: Array, starts: Array, ends: Array) -> Array:
    """The vector to each point from the nearest point of its line segment."""
    along, offsets = ends - starts, points - starts
    shares = ((offsets * along).sum(axis=-1) / ((along**2).sum(axis=-1) + 1e-9)).clip(0, 1)
    return offsets - shares[..., None] * along


def distance_from_segment(points: Array, starts: Array, ends: Array) -> Array:
    return length(offset_from_segment(points, starts, ends))


def depth_inside(points: Array, size: Size | Array) -> Array:
    """Distance of points (..., 2) from the image's nearest edge; negative outside it."""
    nearest = np.minimum(points, np.asarray(size) - points)
    return np.minimum(nearest[..., 0], nearest[..., 1])


def camera_shifts(cameras: Array, sizes: Array) -> Array:
    """How far each of some 2x3 maps moves the middle of its image."""
    middles = sizes / 2
    return (cameras[:, :, :2] @ middles[..., None])[..., 0] + cameras[:, :, 2] - middles


def head_motion(cameras: Array, sizes: Array) -> Array:
    """Nodding and tilting, as a share of the image. Panning is left out, since tripods do that too."""
    return np.abs(camera_shifts(cameras, sizes)[:, 1]) / sizes.max(axis=-1) + np.abs(cameras[:, 1, 0]) / 2


def tiles(size: Size, side: float, overlap: float = 0.3) -> list[Crop]:
    """Squares that cover the image, neighbours sharing at least `overlap` of their side."""

    def centres(extent: int) -> list[float]:
        count = math.ceil((extent - side) / (side * (1 - overlap))) + 1
        return [extent / 2] if count < 2 else np.linspace(side / 2, extent - side / 2, count).tolist()

    return [Crop(x, y, side) for y in centres(size[1]) for x in centres(size[0])]


def sum_nearby(values: Array, positions: Array) -> Array:
    """At each of some rising positions, the sum of non-negative values weighted by exp(-distance)."""
    positions = positions.reshape(-1, *[1] * (values.ndim - 1))
    logs = np.log(values + 1e-300)
    forward = np.logaddexp.accumulate(logs + positions) - positions
    backward = np.logaddexp.accumulate((logs - positions)[::-1])[::-1] + positions
    return np.exp(forward) + np.exp(backward) - values


def mean_nearby(values: Array, positions: Array) -> Array:
    """As `sum_nearby`, but the mean, passing over NaN. It is NaN where no value is near."""
    known = ~np.isnan(values)
    total, weight = sum_nearby(np.stack([np.where(known, values, 0.0), known], axis=1).astype(float), positions).T
    return np.where(weight > 1e-18, total / np.maximum(weight, 1e-18), np.nan)


def box_area(boxes: Array) -> Array:
    """Boxes are left, top, right and bottom, along the last axis."""
    return np.maximum(boxes[..., 2] - boxes[..., 0], 0) * np.maximum(boxes[..., 3] - boxes[..., 1], 0)


def box_around(boxes: Array) -> Array:
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:4].max(axis=0)])


def shared_area(boxes: Array, others: Array) -> Array:
    low, high = np.maximum(boxes[..., :2], others[..., :2]), np.minimum(boxes[..., 2:4], others[..., 2:4])
    return np.maximum(high - low, 0).prod(axis=-1)


def depth_in_box(points: Array, boxes: Array) -> Array:
    """Distance of points (..., 2) from their boxes' nearest edge; negative outside."""
    return depth_inside(points - boxes[..., :2], boxes[..., 2:4] - boxes[..., :2])


def cheapest_pairs(costs: Array, limit: float) -> list[tuple[int, int]]:
    """Rows paired with columns, one to one, at the least total cost. A pair that is not made costs `limit`."""
    plans: dict[frozenset[int], tuple[float, list[tuple[int, int]]]] = {frozenset(): (0.0, [])}
    for row, of_row in enumerate(costs.tolist()):
        for taken, (total, pairs) in list(plans.items()):
            for column, cost in enumerate(of_row):
                if cost < limit and column not in taken:
                    grown = total + cost - limit, [*pairs, (row, column)]
                    plans[taken | {column}] = min(plans.get(taken | {column}, grown), grown)
        plans = dict(sorted(plans.items(), key=lambda plan: plan[1])[:64])  # exact up to six columns
    return min(plans.values())[1]
