"""The three single-shot detectors: faces, people and palms."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from handspan.model.geometry import Array, Crop, length, transform
from handspan.networks.runtime import Runtime, Spec
from handspan.video.image import Image


class Detector(NamedTuple):
    spec: Spec
    anchors: tuple[tuple[int, int], ...]  # stride, and anchors a cell


FACES = Detector(Spec("face_detection_full_range_sparse", 192, (0, 1), signed=True), ((4, 1),))
PEOPLE = Detector(Spec("pose_detection", 224, (0, 1), signed=True), ((8, 2), (16, 2), (32, 6)))
PALMS = Detector(Spec("palm_detection_full", 192, (0, 1)), ((8, 2), (16, 6)))


FACE_BOX = 1.15  # the face detector's box, in face widths


class Detection(NamedTuple):
    """A square box, around the face for both faces and people, and the detector's key points."""

    score: float
    centre: Array
    side: float
    points: Array


def detect(runtime: Runtime, detector: Detector, image: Image, crop: Crop, threshold: float) -> list[Detection]:
    """Detections inside a crop, best first, overlapping ones averaged."""
    pixels = detector.spec.pixels
    boxes, logits = runtime.run(detector.spec, image.crop(crop, pixels))
    kept = np.flatnonzero(logits[:, 0] > math.log(threshold / (1 - threshold)))
    scores = 1 / (1 + np.exp(-logits[kept, 0].astype(float)))
    pairs = boxes[kept].reshape(len(kept), boxes.shape[1] // 2, 2)
    sides = pairs[:, 1].mean(axis=1) * crop.side / pixels
    points = transform(crop.to_image(pixels), pairs + _anchor_centres(detector)[kept, None])
    found = []
    left = scores * (sides > 0)
    while left.any():
        best = int(left.argmax())
        weights = left * (length(points[:, 0] - points[best, 0]) < 0.5 * sides[best])
        left = left - weights
        weights /= weights.sum()
        mean = np.tensordot(weights, points, 1)
        found.append(Detection(float(scores[best]), mean[0], float(weights @ sides), mean[2:]))
    return found


@cache
def _anchor_centres(detector: Detector) -> Array:
    layers = []
    for stride, count in detector.anchors:
        centres = (np.arange(detector.spec.pixels // stride) + 0.5) * stride
        layers.append(np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2).repeat(count, axis=0))
    return np.concatenate(layers)
