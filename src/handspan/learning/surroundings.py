"""The square around a person in which their hands are looked for. Places in it are in cells, from its corner."""

from typing import NamedTuple

import numpy as np

from handspan.model.geometry import Array, Crop, Size, depth_inside, transform
from handspan.model.lessons import BELOW_FACE, SIDE
from handspan.networks.patches import CELLS

CELL_CENTRES = np.stack(np.meshgrid(*[np.arange(CELLS) + 0.5] * 2), axis=-1).reshape(-1, 2)


class Surroundings(NamedTuple):
    """One person's surroundings on one frame."""

    frame: int
    face: tuple[float, float]
    width: float  # of the face
    size: Size  # of the image

    @property
    def crop(self) -> Crop:
        return Crop(self.face[0], self.face[1] + BELOW_FACE * self.width, SIDE * self.width)

    @property
    def shown(self) -> Array:
        return shown_cells(self.crop, self.size)


def to_pixels(crop: Crop, places: Array) -> Array:
    return transform(crop.to_image(CELLS), places)


def to_cells(crop: Crop, points: Array) -> Array:
    matrix = crop.to_image(CELLS)
    return (points - matrix[:, 2]) @ np.linalg.inv(matrix[:, :2]).T


def shown_cells(crop: Crop, size: Size) -> Array:
    """A mask of the cells that show some of the image."""
    return depth_inside(to_pixels(crop, CELL_CENTRES), size) > -0.4 * crop.side / CELLS
