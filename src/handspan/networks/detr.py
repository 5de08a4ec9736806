"""The person detector: DETR's boxes, and heads and hands read from its features."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from handspan.model.geometry import Array, box_area, length, shared_area
from handspan.networks import detr_graph, head_layer, weights
from handspan.networks.head_layer import CELL, MAPS, MEMBERS
from handspan.networks.people import Detections, HandPeak, Head
from handspan.networks.runtime import Runtime, ov
from handspan.video.image import Image

FAINTEST_BOX, FAINTEST_PEAK = 0.5, 0.12
SAME_BOX = 0.7  # intersection over union
SAME_PEAK = 0.5  # sizes between two centres
SLOPE = 0.85
VOTERS = list(range(MEMBERS))


class Detr:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._identity = weights.DETR_SHA256, weights.layer_checksum()

    def load(self) -> Any:
        return self._runtime.compiled(self._identity, _build)

    def detect(self, image: Image, region: Array, scale: float) -> Detections:
        left, top, right, bottom = (2 * (np.clip(region, 0, image.size * 2) // 2)).astype(int).tolist()
        extent, stride = np.array([right - left, bottom - top]), detr_graph.STRIDE
        width, height = (stride * np.maximum(np.round(extent * scale / stride), 2)).astype(int).tolist()
        inputs = [
            image.resized((left, top, right, bottom), (width, height))[None],
            detr_graph.positions(height, width),
        ]
        scores, boxes, members = self._runtime.request(self._identity, _build).infer(inputs).to_tuple()
        corner, stretch = np.array([left, top]), extent / (width, height)
        centres, sizes = boxes[0, :, :2] * extent + corner, boxes[0, :, 2:] * extent
        maps = dict(zip(MAPS, members[VOTERS].mean(axis=0), strict=True))

        def peaks(*names: str) -> list[tuple[Array, float, list[float]]]:
            return [
                (corner + at * stretch, size * float(stretch.mean()), rest) for at, size, rest in _peaks(maps, *names)
            ]

        return Detections(
            _without_repeats(np.column_stack([centres - sizes / 2, centres + sizes / 2, scores[0]])),
            [Head(centre, width, *rest) for centre, width, rest in peaks("head", "back", "profile", "rightward")],
            [HandPeak(centre, size, *rest) for centre, size, rest in peaks("hand", "wearer", "right")],
        )


def _build(folder: Path) -> Any:
    layer = dict(np.load(weights.LAYER))
    graph = detr_graph.build(weights.read_detr(folder), {name.removeprefix("range."): layer[name] for name in layer})
    return ov.Model([graph.scores, graph.boxes, head_layer.build(graph.features, layer)], graph.inputs)


def _without_repeats(boxes: Array) -> Array:
    kept = boxes[:0]
    for box in boxes[np.argsort(-boxes[:, 4], kind="stable")][: (boxes[:, 4] > FAINTEST_BOX).sum()]:
        shared = shared_area(kept, box)
        if not (shared > SAME_BOX * (box_area(kept) + box_area(box) - shared)).any():
            kept = np.vstack([kept, box])
    return kept


def _peaks(maps: dict[str, Array], kind: str, *classes: str) -> Iterator[tuple[Array, float, list[float]]]:
    """Every warm cell votes for a centre and a size, so a large head with two summits is still one."""
    heat = _chance(maps[kind])
    rows, columns = np.nonzero(heat > FAINTEST_PEAK / 2)
    left, sizes = heat[rows, columns], 32 * np.exp(maps[f"{kind}_size"][rows, columns].astype(float))
    offsets = np.stack([maps[f"{kind}_{axis}"][rows, columns] for axis in "xy"], axis=1)
    centres = (np.stack([columns, rows], axis=1) + 0.5) * CELL + offsets * np.maximum(sizes, 2 * CELL)[:, None]
    while left.max(initial=0) > FAINTEST_PEAK:
        best = int(left.argmax())
        score, gaps = float(left[best]), length(centres - centres[best]) / max(sizes[best], 2 * CELL)
        votes = (left * (gaps < SAME_PEAK / 2)) ** 2
        votes /= votes.sum()
        # The slopes of a summit are no summits, though a neighbour's head may stand on them.
        left = left * (gaps >= SAME_PEAK) * ((gaps >= 2 * SAME_PEAK) | (left > SLOPE * score * (1.5 - gaps)))
        chances = [float(_chance(votes @ maps[name][rows, columns])) for name in classes]
        yield votes @ centres, float(votes @ sizes), [score, *chances]


def _chance(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(logits / 2)
