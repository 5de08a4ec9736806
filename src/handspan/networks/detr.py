"""The person detector: DETR's boxes, and heads and hands read from its features by a layer that Handspan ships."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np

from handspan.model.geometry import Array, length
from handspan.model.parameters import Records
from handspan.networks import detr_graph, head_layer
from handspan.networks.downloads import sha256_of
from handspan.networks.head_layer import CELL, MAPS, MEMBERS
from handspan.networks.hub import hub_file, read_weights
from handspan.networks.people import (
    Detections,
    DetectorScales,
    HandPeak,
    Head,
    PeopleThresholds,
    PersonDetector,
    box_iou,
)
from handspan.networks.runtime import Runtime, ov
from handspan.video.image import Image

SHA256 = "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81"
WEIGHTS = hub_file("facebook/detr-resnet-50", "the person detector", SHA256, 166_587_896)
VOTERS = list(range(MEMBERS))  # the members of the head layer whose maps are averaged


class DetrParameters(NamedTuple):
    """How DETR's boxes and the head layer's maps become detections."""

    least_box_score: Annotated[float, "Least score of a box"] = 0.5
    same_box: Annotated[float, "Intersection over union above which the fainter of two boxes is dropped"] = 0.7
    least_peak_score: Annotated[float, "Least score of a head or a hand"] = 0.12
    same_peak: Annotated[float, "Distance within which two peaks are one head or hand, in its sizes"] = 0.5
    flank: Annotated[float, "Share of a peak's score that a cell just beyond `same_peak` needs to be another"] = 0.85


PARAMETERS = DetrParameters()


class Detr(PersonDetector):
    checksums: ClassVar[Mapping[str, str]] = {"detr_resnet_50": SHA256, "head_layer": sha256_of(head_layer.FILE)}
    files = (WEIGHTS,)
    thresholds = PeopleThresholds(
        faint_head=0.2,
        likely_head=0.25,
        lone_head=0.35,
        clear_head=0.5,
        sure_box=0.85,
        lone_box=0.9,
        likely_hand=0.25,
        clear_hand=0.4,
        sure_hand=0.6,
    )
    scales = DetectorScales(
        fewest_pixels=352 * 192,
        usual_pixels=512 * 288,
        most_pixels=640 * 384,
        most_enlarged=1.25,
        blurred_head=16,
        good_head=28,
        huge_head=72,
    )
    records: ClassVar[Records] = {"scales": scales, "parameters": PARAMETERS}

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._identity = runtime, tuple(self.checksums.values())

    def load(self, warm_up: bool = False) -> None:
        """There is nothing to warm up: live tracking calls the detector on a thread of its own."""
        self._runtime.compiled(self._identity, _build)

    def detect(self, image: Image, region: Array, scale: float) -> Detections:
        left, top, right, bottom = (2 * (np.clip(region, 0, image.size * 2) // 2)).astype(int).tolist()
        extent, stride = np.array([right - left, bottom - top]), detr_graph.STRIDE
        width, height = (stride * np.maximum(np.round(extent * scale / stride), 2)).astype(int).tolist()
        inputs = [
            image.resized((left, top, right, bottom), (width, height))[None],
            detr_graph.positions(height, width),
        ]
        scores, boxes, members = self._runtime.request(self._identity, _build).infer(inputs).to_tuple()
        corner, to_image = np.array([left, top]), extent / (width, height)
        centres, sizes = boxes[0, :, :2] * extent + corner, boxes[0, :, 2:] * extent
        maps = dict(zip(MAPS, members[VOTERS].mean(axis=0), strict=True))

        def peaks(*names: str) -> list[tuple[Array, float, list[float]]]:
            return [
                (corner + at * to_image, size * float(to_image.mean()), rest) for at, size, rest in _peaks(maps, *names)
            ]

        return Detections(
            _without_repeats(np.column_stack([centres - sizes / 2, centres + sizes / 2, scores[0]])),
            [Head(centre, width, *rest) for centre, width, rest in peaks("head", "back", "profile", "rightward")],
            [HandPeak(centre, size, *rest) for centre, size, rest in peaks("hand", "wearer", "right")],
        )


def _build(folder: Path) -> Any:
    layer = dict(np.load(head_layer.FILE))
    graph = detr_graph.build(
        read_weights(WEIGHTS, folder), {name.removeprefix("range."): layer[name] for name in layer}
    )
    return ov.Model([graph.scores, graph.boxes, head_layer.build(graph.features, layer)], graph.inputs)


def _without_repeats(boxes: Array) -> Array:
    kept = boxes[:0]
    for box in boxes[np.argsort(-boxes[:, 4], kind="stable")][: (boxes[:, 4] > PARAMETERS.least_box_score).sum()]:
        if not (box_iou(kept, box) > PARAMETERS.same_box).any():
            kept = np.vstack([kept, box])
    return kept


def _peaks(maps: dict[str, Array], kind: str, *classes: str) -> Iterator[tuple[Array, float, list[float]]]:
    """Centre, size and scores of each peak. Cells vote for them, so a large head with two maxima is still one."""
    heat = _sigmoid(maps[kind])
    rows, columns = np.nonzero(heat > PARAMETERS.least_peak_score / 2)
    left, sizes = heat[rows, columns], 32 * np.exp(maps[f"{kind}_size"][rows, columns].astype(float))
    offsets = np.stack([maps[f"{kind}_{axis}"][rows, columns] for axis in "xy"], axis=1)
    centres = (np.stack([columns, rows], axis=1) + 0.5) * CELL + offsets * np.maximum(sizes, 2 * CELL)[:, None]
    while left.max(initial=0) > PARAMETERS.least_peak_score:
        best = int(left.argmax())
        score, gaps = float(left[best]), length(centres - centres[best]) / max(sizes[best], 2 * CELL)
        votes = (left * (gaps < PARAMETERS.same_peak / 2)) ** 2
        votes /= votes.sum()
        # Suppress the peak's flanks, but for cells high enough to be a neighbour's head.
        is_another = (gaps >= 2 * PARAMETERS.same_peak) | (left > PARAMETERS.flank * score * (1.5 - gaps))
        left = left * (gaps >= PARAMETERS.same_peak) * is_another
        chances = [float(_sigmoid(votes @ maps[name][rows, columns])) for name in classes]
        yield votes @ centres, float(votes @ sizes), [score, *chances]


def _sigmoid(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(logits / 2)


NETWORK = Detr
