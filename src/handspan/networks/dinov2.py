"""The patch network: DINOv2 (Oquab et al. 2023), with hands read from its features by a layer that Handspan ships."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import cv2
import numpy as np

from handspan.model.geometry import Array, Crop
from handspan.networks import hand_layer
from handspan.networks.downloads import sha256_of
from handspan.networks.graphs import DEVIATION, MEAN, Node, TransformerLayers, ops
from handspan.networks.head_layer import MEMBERS
from handspan.networks.hub import hub_file, read_weights
from handspan.networks.patches import CELLS, Patches, PatchNetwork
from handspan.networks.runtime import Runtime, ov
from handspan.video.image import Image

SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
WEIGHTS = hub_file("facebook/dinov2-small", "the network for learning", SHA256, 88_249_960)
PATCH, WIDTH, HEADS = 14, 384, 6
LAYERS = 9  # of 12; the rest find hands no better
PIXELS = PATCH * CELLS
VOTERS = list(range(MEMBERS))  # the members of the hand layer whose maps are averaged


class Dinov2(PatchNetwork):
    checksums: ClassVar[Mapping[str, str]] = {"dinov2_small": SHA256, "hand_layer": sha256_of(hand_layer.FILE)}
    files = (WEIGHTS,)

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._identity = runtime, tuple(self.checksums.values())

    def describe(self, image: Image, crop: Crop, shown: Array) -> Patches:
        request = self._runtime.own_request(self._identity, _build)
        features, members = request.infer(inputs_for(image.crop(crop, PIXELS), shown)).to_tuple()
        maps = members[VOTERS].mean(axis=0).reshape(2, hand_layer.MAPS, -1).transpose(0, 2, 1)
        return Patches(features.astype(np.float16), maps[..., 0], maps[..., 1:].reshape(2, -1, 2, 2))


def inputs_for(rgb: Array, shown: Array) -> list[Array]:
    patches = rgb.reshape(CELLS, PATCH, CELLS, PATCH, 3).swapaxes(1, 2).reshape(1, CELLS * CELLS, -1)
    return [patches[:, shown], np.flatnonzero(shown).astype(np.int32)]


def backbone(weights: Mapping[str, Array]) -> tuple[list[Node], Node]:
    """The inputs, and the features (cell, width). Only the cells that are given become tokens; the rest are zero."""
    patches, cells = ops.parameter([1, -1, PATCH * PATCH * 3], np.uint8), ops.parameter([-1], np.int32)
    mean, deviation = (np.tile(values, PATCH * PATCH).astype(np.float32) for values in (MEAN, DEVIATION))
    x = ops.multiply(ops.subtract(ops.convert(patches, np.float32), mean), 1 / deviation)
    kernel, bias = (weights[f"embeddings.patch_embeddings.projection.{part}"] for part in ("weight", "bias"))
    first, grid = np.split(weights["embeddings.position_embeddings"][0], [1])
    side = round(len(grid) ** 0.5)
    planes = (
        cv2.resize(plane, (CELLS, CELLS), interpolation=cv2.INTER_CUBIC) for plane in grid.T.reshape(-1, side, side)
    )
    places = np.stack([plane.ravel() for plane in planes], axis=1) + bias
    x = ops.add(
        ops.matmul(x, kernel.transpose(0, 2, 3, 1).reshape(WIDTH, -1), False, True), ops.gather(places, cells, 0)
    )
    x = ops.concat([ops.constant(weights["embeddings.cls_token"] + first), x], 1)
    layers = TransformerLayers(weights, WIDTH, HEADS, 1e-6)
    for name in (f"encoder.layer.{layer}." for layer in range(LAYERS)):
        y = layers.normalise(x, f"{name}norm1")
        y = layers.attention(*(layers.linear(y, f"{name}attention.attention.{k}") for k in ("query", "key", "value")))
        y = layers.linear(y, f"{name}attention.output.dense")
        x = ops.add(x, ops.multiply(y, weights[f"{name}layer_scale1.lambda1"]))
        y = ops.gelu(layers.linear(layers.normalise(x, f"{name}norm2"), f"{name}mlp.fc1"), "erf")
        x = ops.add(x, ops.multiply(layers.linear(y, f"{name}mlp.fc2"), weights[f"{name}layer_scale2.lambda1"]))
    tokens = ops.slice(ops.squeeze(layers.standardise(x), 0), [1], [CELLS * CELLS + 1], [1], [0])
    return [patches, cells], ops.scatter_update(np.zeros((CELLS * CELLS, WIDTH), np.float32), cells, tokens, 0)


def _build(folder: Path) -> Any:
    inputs, features = backbone(read_weights(WEIGHTS, folder))
    grid = ops.transpose(ops.reshape(features, [1, CELLS, CELLS, WIDTH], False), [0, 3, 1, 2])
    return ov.Model([features, hand_layer.build(grid, np.load(hand_layer.FILE))], inputs)


NETWORK = Dinov2
