"""DETR (Carion et al. 2020) as an OpenVINO graph."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from handspan.model.geometry import Array
from handspan.networks.graphs import DEVIATION, MEAN, Node, TransformerLayers, by_channel, convolve, ops

STRIDE, WIDTH, HEADS, LAYERS = 32, 256, 8, 6
BLOCKS = (3, 4, 6, 3)  # of ResNet-50's four stages
PERSON = 1
_BACKBONE = "model.backbone.conv_encoder.model."


class Graph(NamedTuple):
    inputs: list[Node]  # RGB of shape (1, height, width, 3), and its `positions`
    features: list[Node]  # at strides 8, 16 and 32; the last has seen the whole image
    scores: Node  # that each of 100 queries is a person
    boxes: Node  # their centres and sizes, as shares of the image
    activations: dict[str, Node]  # by the names that `ranges` has


def build(weights: Mapping[str, Array], ranges: Mapping[str, Array] | None) -> Graph:
    """Given the `ranges` of its activations, the backbone computes in 8-bit integers, which is nearly twice as fast."""
    rgb, places = ops.parameter([1, -1, -1, 3], np.uint8), ops.parameter([1, -1, WIDTH], np.float32)
    quantiser = _Quantiser(ranges)
    backbone, transformer = _Backbone(weights, quantiser), _Transformer(weights, WIDTH, HEADS, 1e-5)
    stages = backbone.stages(rgb)
    projection = quantiser.weights(weights["model.input_projection.weight"])
    projected = convolve(stages[-1], projection, weights["model.input_projection.bias"])
    memory = transformer.encode(ops.transpose(ops.reshape(projected, [1, WIDTH, -1], False), [0, 2, 1]), places)
    context = ops.reshape(ops.transpose(memory, [0, 2, 1]), ops.shape_of(projected), False)
    scores, boxes = transformer.decode(memory, places)
    return Graph([rgb, places], [stages[1], stages[2], context], scores, boxes, quantiser.activations)


def positions(height: int, width: int) -> Array:
    """The sines and cosines that tell the transformer where each cell of an image lies."""
    rows, columns = height // STRIDE, width // STRIDE
    y, x = 2 * np.pi * (np.mgrid[:rows, :columns] + 1) / np.array([rows, columns])[:, None, None]
    angles = np.stack([y, x], axis=-1)[..., None] / 10000 ** (np.arange(WIDTH // 4) / (WIDTH // 4))
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(1, -1, WIDTH).astype(np.float32)


class _Quantiser:
    """Marks what may be quantised to 8 bits. Without ranges it only notes the activations, to be measured."""

    def __init__(self, ranges: Mapping[str, Array] | None) -> None:
        self._ranges = ranges
        self.activations: dict[str, Node] = {}

    def weights(self, values: Array) -> Node:
        if self._ranges is None:
            return values
        # Seven bits, since processors without VNNI overflow on eight.
        step = np.maximum(np.abs(values).max(axis=tuple(range(1, values.ndim)), keepdims=True), 1e-9) / 63
        whole = ops.constant(np.round(values / step).astype(np.int8))
        return ops.multiply(ops.convert(whole, np.float32), step.astype(np.float32))

    def activation(self, x: Node, name: str) -> Node:
        self.activations[name] = x
        if self._ranges is None:
            return x
        low, high = np.float32(0), np.float32(self._ranges[name])
        return ops.fake_quantize(x, low, high, low, high, 256)


class _Backbone:
    def __init__(self, weights: Mapping[str, Array], quantiser: _Quantiser) -> None:
        self._weights, self._quantiser = weights, quantiser

    def stages(self, rgb: Node) -> list[Node]:
        x = ops.convert(ops.transpose(rgb, [0, 3, 1, 2]), np.float32)
        x = ops.multiply(ops.subtract(x, by_channel(MEAN)), by_channel(1 / DEVIATION))
        x = self._activate(self._convolve(x, "conv1", "bn1", 2, exact=True), "conv1")
        x = ops.max_pool(x, [2, 2], [1, 1], [1, 1], [1, 1], [3, 3]).output(0)
        stages = []
        for stage, count in enumerate(BLOCKS, 1):
            for block in range(count):
                x = self._block(x, f"layer{stage}.{block}.", block == 0, 2 if block == 0 and stage > 1 else 1)
            stages.append(x)
        return stages

    def _block(self, x: Node, name: str, widens: bool, stride: int) -> Node:
        y = self._activate(self._convolve(x, f"{name}conv1", f"{name}bn1"), f"{name}conv1")
        y = self._activate(self._convolve(y, f"{name}conv2", f"{name}bn2", stride), f"{name}conv2")
        y = self._convolve(y, f"{name}conv3", f"{name}bn3")
        if widens:
            x = self._convolve(x, f"{name}downsample.0", f"{name}downsample.1", stride)
        return self._activate(ops.add(y, x), f"{name}conv3")

    def _convolve(self, x: Node, name: str, norm: str, stride: int = 1, exact: bool = False) -> Node:
        gain, bias, mean, variance = (
            self._weights[f"{_BACKBONE}{norm}.{part}"] for part in ("weight", "bias", "running_mean", "running_var")
        )
        gain = gain / np.sqrt(variance + 1e-5)
        kernel = self._weights[f"{_BACKBONE}{name}.weight"] * gain[:, None, None, None]
        return convolve(x, kernel if exact else self._quantiser.weights(kernel), bias - mean * gain, stride)

    def _activate(self, x: Node, name: str) -> Node:
        return self._quantiser.activation(ops.relu(x), name)


class _Transformer(TransformerLayers):
    def encode(self, x: Node, places: Node) -> Node:
        for name in (f"model.encoder.layers.{layer}." for layer in range(LAYERS)):
            placed = ops.add(x, places)
            x = self._feed(self._attend(x, placed, placed, x, f"{name}self_attn"), name)
        return x

    def decode(self, memory: Node, places: Node) -> tuple[Node, Node]:
        queries, placed = self._weights["model.query_position_embeddings.weight"][None], ops.add(memory, places)
        x = ops.constant(np.zeros_like(queries))
        for name in (f"model.decoder.layers.{layer}." for layer in range(LAYERS)):
            query = ops.add(x, queries)
            x = self._attend(x, query, query, x, f"{name}self_attn")
            x = self._feed(self._attend(x, ops.add(x, queries), placed, memory, f"{name}encoder_attn"), name)
        x = self.normalise(x, "model.decoder.layernorm")
        scores = ops.gather(ops.softmax(self.linear(x, "class_labels_classifier"), 2), PERSON, 2)
        for layer in range(2):
            x = ops.relu(self.linear(x, f"bbox_predictor.layers.{layer}"))
        return scores, ops.sigmoid(self.linear(x, "bbox_predictor.layers.2"))

    def _attend(self, x: Node, query: Node, key: Node, value: Node, name: str) -> Node:
        projected = (
            self.linear(given, f"{name}.{k}_proj") for k, given in zip("qkv", (query, key, value), strict=True)
        )
        mixed = self.linear(self.attention(*projected), f"{name}.out_proj")
        return self.normalise(ops.add(x, mixed), f"{name}_layer_norm")

    def _feed(self, x: Node, name: str) -> Node:
        fed = self.linear(ops.relu(self.linear(x, f"{name}fc1")), f"{name}fc2")
        return self.normalise(ops.add(x, fed), f"{name}final_layer_norm")
