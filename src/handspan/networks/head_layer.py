"""The small layer that reads heads and hands from DETR's features. `python -m fitting.heads` fits it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from handspan.model.geometry import Array
from handspan.networks.graphs import Node, convolve, ops

FILE = Path(__file__).with_name("head_layer.npz")
CELL = 8  # pixels
# Logits, but for offsets to the centre (in sizes) and sizes (the log of a share of 32 pixels).
MAPS = (
    *("head", "head_x", "head_y", "head_size", "back", "profile", "rightward"),
    *("hand", "hand_x", "hand_y", "hand_size", "wearer", "right"),
)
MEMBERS = 4  # each was fitted without a quarter of the clips, on which it can be judged


def build(features: Sequence[Node], weights: Mapping[str, Array]) -> Node:
    """The maps of every member: (member, map, row, column)."""
    fine, middle, context = features
    outputs = []
    for member in range(MEMBERS):

        def layer(x: Node, name: str, dilation: int = 1, member: int = member) -> Node:
            kernel, bias = (weights[f"{member}.{name}.{part}"].astype(np.float32) for part in ("weight", "bias"))
            return convolve(x, kernel, bias, dilation=dilation)

        x = ops.relu(ops.add(layer(middle, "middle"), ops.depth_to_space(layer(context, "context"), "depth_first", 2)))
        x = ops.add(x, ops.relu(layer(x, "near")))
        x = ops.add(x, ops.relu(layer(x, "far", dilation=2)))
        x = ops.relu(ops.add(ops.depth_to_space(layer(x, "spread"), "depth_first", 2), layer(fine, "fine")))
        outputs.append(layer(ops.relu(layer(x, "sharpen")), "maps"))
    return ops.concat(outputs, 0)
