"""Pieces of OpenVINO graphs that are built straight from published weights, so that PyTorch is not needed."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from handspan.model.geometry import Array
from handspan.networks.runtime import ov

ops = ov.opset13
Node = Any
MEAN, DEVIATION = 255 * np.array([0.485, 0.456, 0.406]), 255 * np.array([0.229, 0.224, 0.225])  # of ImageNet


def convolve(x: Node, kernel: Node, bias: Array, stride: int = 1, dilation: int = 1) -> Node:
    pad = [dilation * (kernel.shape[2] // 2)] * 2
    return ops.add(ops.convolution(x, kernel, [stride] * 2, pad, pad, [dilation] * 2), by_channel(bias))


def by_channel(values: Array) -> Array:
    return np.reshape(values, (1, -1, 1, 1)).astype(np.float32)


class TransformerLayers:
    """Layers on tokens of shape (1, tokens, width), by the names of their weights."""

    def __init__(self, weights: Mapping[str, Array], width: int, heads: int, epsilon: float) -> None:
        self._weights, self._width, self._heads, self._epsilon = weights, width, heads, epsilon

    def linear(self, x: Node, name: str) -> Node:
        return ops.add(ops.matmul(x, self._weights[f"{name}.weight"], False, True), self._weights[f"{name}.bias"])

    def standardise(self, x: Node) -> Node:
        return ops.mvn(x, [2], True, self._epsilon, "inside_sqrt")

    def normalise(self, x: Node, name: str) -> Node:
        scaled = ops.multiply(self.standardise(x), self._weights[f"{name}.weight"])
        return ops.add(scaled, self._weights[f"{name}.bias"])

    def attention(self, *query_key_value: Node) -> Node:
        each = self._width // self._heads
        query, key, value = (
            ops.transpose(ops.reshape(x, [1, -1, self._heads, each], False), [0, 2, 1, 3]) for x in query_key_value
        )
        attention = ops.multiply(ops.matmul(query, key, False, True), np.float32(each**-0.5))
        mixed = ops.transpose(ops.matmul(ops.softmax(attention, 3), value, False, False), [0, 2, 1, 3])
        return ops.reshape(mixed, [1, -1, self._width], False)
