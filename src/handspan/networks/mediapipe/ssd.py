"""Decoding the output of MediaPipe's single-shot detectors, for faces, bodies and palms."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from handspan.model.geometry import Array, Crop, length, transform
from handspan.networks.face import Detection
from handspan.networks.runtime import Runtime, Spec
from handspan.video.image import Image

SAME_OBJECT = 0.5  # between the centres of boxes that are averaged, in sides of the best one


class SingleShot(NamedTuple):
    spec: Spec
    anchors: tuple[tuple[int, int], ...]  # for each layer: its stride, and the anchors in each cell

    def detect(self, runtime: Runtime, image: Image, crop: Crop, threshold: float) -> list[Detection]:
        """Detections inside a crop, best first, overlapping ones averaged."""
        pixels = self.spec.pixels
        boxes, logits = runtime.run(self.spec, image.crop(crop, pixels))
        kept = np.flatnonzero(logits[:, 0] > math.log(threshold / (1 - threshold)))
        scores = 1 / (1 + np.exp(-logits[kept, 0].astype(float)))
        pairs = boxes[kept].reshape(len(kept), boxes.shape[1] // 2, 2)
        sides = pairs[:, 1].mean(axis=1) * crop.side / pixels
        points = transform(crop.to_image(pixels), pairs + _anchor_centres(self)[kept, None])
        found = []
        left = scores * (sides > 0)
        while left.any():
            best = int(left.argmax())
            weights = left * (length(points[:, 0] - points[best, 0]) < SAME_OBJECT * sides[best])
            left = left - weights
            weights /= weights.sum()
            mean = np.tensordot(weights, points, 1)
            found.append(Detection(float(scores[best]), mean[0], float(weights @ sides), mean[2:]))
        return found


@cache
def _anchor_centres(detector: SingleShot) -> Array:
    layers = []
    for stride, count in detector.anchors:
        centres = (np.arange(detector.spec.pixels // stride) + 0.5) * stride
        layers.append(np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2).repeat(count, axis=0))
    return np.concatenate(layers)
