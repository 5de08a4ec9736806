"""The hand network, and the crops that it wants."""

import math
from typing import NamedTuple

import numpy as np

from handspan.model.geometry import Array, Crop, transform
from handspan.model.skeleton import WRIST
from handspan.networks.detectors import Detection
from handspan.networks.runtime import Runtime, Spec
from handspan.video.image import Image

QUICK = Spec("hand_landmark_lite", 224, (0, 1, 2))
CAREFUL = Spec("hand_landmark_full", 224, (0, 1, 2))
RECROP = Spec("hand_recrop", 256, (0,))
# The palm and the fingers' first joints, which stay put when the fingers move.
STEADY = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]


class Hand(NamedTuple):
    points: Array  # (21, 2)
    score: float  # that the crop holds a hand; not a probability
    right: float  # above 0.5 for a right hand in an unmirrored image


def read_hand(runtime: Runtime, spec: Spec, image: Image, crop: Crop) -> Hand:
    landmarks, score, right = runtime.run(spec, image.crop(crop, spec.pixels))
    points = transform(crop.to_image(spec.pixels), landmarks.reshape(-1, 3)[:, :2])
    return Hand(points, float(score[0]), float(right[0]))


def recrop(runtime: Runtime, image: Image, rough: Crop) -> Crop:
    """Centre and turn a rough crop on the hand inside it."""
    (output,) = runtime.run(RECROP, image.crop(rough, RECROP.pixels))
    centre, edge = transform(rough.to_image(RECROP.pixels), output.reshape(2, 2))
    return Crop.facing(centre, centre - edge, 2 * math.dist(centre, edge)).raised(0.1)


def crop_of_hand(points: Array) -> Crop:
    up = (points[5] + points[13]) / 4 + points[9] / 2 - points[WRIST]
    angle = math.atan2(up[0], -up[1])
    axes = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    turned = points[STEADY] @ axes
    low, high = turned.min(axis=0), turned.max(axis=0)
    width, height = (high - low).tolist()
    centre = axes @ ((low + high) / 2 - (0, 0.1 * height))
    return Crop(float(centre[0]), float(centre[1]), 2 * max(width, height, 1.0), angle)


def crop_of_palm(palm: Detection) -> Crop:
    return Crop.facing(palm.centre, palm.points[2] - palm.points[0], 2.6 * palm.side).raised(0.5 / 2.6)


def crop_of_arm(wrist: Array, little: Array, index: Array) -> Crop:
    """A rough crop from the body network's three points of a hand, to be passed through `recrop`."""
    middle = (2 * index + little) / 3
    return Crop.facing(middle, middle - wrist, 5.4 * max(math.dist(middle, wrist), 1.0)).raised(0.1 / 2.7)
