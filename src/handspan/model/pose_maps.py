"""Where wrists and elbows usually are, seen from the shoulder (De Beugher et al. 2016). Values run from 0 to 255."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from handspan.model.geometry import Array
from handspan.model.skeleton import SIDES

FILE = Path(__file__).with_name("pose_maps.json")
JOINTS = ("wrist", "elbow")
CELLS, EXTENT = 40, 2.5  # the maps reach this many shoulder widths each way
SMOOTHING = 1.5  # cells


@cache
def fitted_maps() -> Array:
    """By side, joint, row and column."""
    maps = json.loads(FILE.read_text())
    return np.array([[maps[f"{side}_{joint}"] for joint in JOINTS] for side in SIDES], float)


def cell_of(offsets: Array) -> tuple[Array, Array]:
    """Column and row for offsets (..., 2) from the shoulder, in shoulder widths. NaN is off the map."""
    cells = np.fmax(np.fmin((offsets + EXTENT) * (CELLS / 2 / EXTENT), CELLS - 1), 0).astype(int)
    return cells[..., 0], cells[..., 1]


def usualness(joint_map: Array, offsets: Array) -> Array:
    """A map's values at offsets as for `cell_of`."""
    x, y = cell_of(offsets)
    return joint_map[y, x]
