"""The small layer that finds a person's hands in DINOv2's features. `python -m fitting.hand_layer` fits it."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from handspan.model.geometry import Array
from handspan.networks.graphs import Node, convolve, ops
from handspan.networks.head_layer import MEMBERS
from handspan.networks.patches import CELLS

FILE = Path(__file__).with_name("hand_layer.npz")
MAPS = 5  # for each hand: its logit, and the offsets to its centre and its wrist
DILATIONS = {"near": 1, "middle": 2, "far": 4}


def places() -> Array:
    """What tells the layer where each cell lies: (1, 4, row, column)."""
    across = np.stack(np.meshgrid(*[(np.arange(CELLS) + 0.5) * 4 / CELLS - 2] * 2))
    return np.concatenate([across, np.abs(across)])[None].astype(np.float32)


def build(features: Node, weights: Mapping[str, Array]) -> Node:
    """From features (1, width, row, column), the maps of every member: (member, hand and map, row, column)."""
    outputs = []
    for member in range(MEMBERS):

        def layer(x: Node, name: str, member: int = member) -> Node:
            kernel, bias = (weights[f"{member}.{name}.{part}"].astype(np.float32) for part in ("weight", "bias"))
            return convolve(x, kernel, bias, dilation=DILATIONS.get(name, 1))

        x = ops.relu(ops.add(layer(features, "narrow"), layer(ops.constant(places()), "places")))
        for name in DILATIONS:
            x = ops.add(x, ops.relu(layer(x, name)))
        outputs.append(layer(x, "maps"))
    return ops.concat(outputs, 0)
