"""The role of the person detector: it finds boxes around people, and heads and hands, in one pass."""

from typing import Annotated, ClassVar, NamedTuple, Protocol

import numpy as np

from handspan.model.geometry import Array, box_area, shared_area
from handspan.networks.network import Network
from handspan.video.image import Image


class Head(NamedTuple):
    """The whole head, hair included. Scores are 0 to 1, and not probabilities."""

    centre: Array
    width: float
    score: float
    back: float = 0.0  # that it is seen from behind
    profile: float = 0.0
    rightward: float = 0.5  # that a profile faces the image's right


class HandPeak(NamedTuple):
    """A hand detected as a whole, so also in a glove, a blur or a fist. It has no landmarks."""

    centre: Array
    size: float
    score: float
    wearer: float  # that it is the camera wearer's own
    right: float


class Detections(NamedTuple):
    """Each kind best first, without repeats. Nothing says yet which belong together."""

    boxes: Array  # a row for each person: left, top, right, bottom, score
    heads: list[Head]
    hands: list[HandPeak]


class PeopleThresholds(NamedTuple):
    """What the person detector's scores mean."""

    faint_head: Annotated[float, "Least score of a head with no box that live tracking considers"]
    likely_head: Annotated[float, "Least score of a head that starts a tracklet together with a box"]
    lone_head: Annotated[float, "Least score of a head that starts a tracklet with no box"]
    clear_head: Annotated[float, "Score above which a head is not explained away as a hand, a hood or a bag"]
    sure_box: Annotated[float, "Least score of a box with no head that may be a person"]
    lone_box: Annotated[float, "Least score of a box that starts a tracklet with no head"]
    likely_hand: Annotated[float, "Least score of a hand that is recorded, and shown to the hand network"]
    clear_hand: Annotated[float, "Score above which a hand gets a second try, and is kept though it lies on a body"]
    sure_hand: Annotated[float, "Least score of a hand outside every box"]


class DetectorScales(NamedTuple):
    """The sizes of input that suit the person detector, whose cost is in proportion to the pixels that it gets."""

    fewest_pixels: Annotated[int, "Least area of a whole image as the detector gets it, in pixels"]
    usual_pixels: Annotated[int, "Area while no head's size is known, in pixels"]
    most_pixels: Annotated[int, "Greatest area, in pixels"]
    most_enlarged: Annotated[float, "Greatest factor by which an image is enlarged"]
    blurred_head: Annotated[float, "Width of a head in the input below which it gets a closer look, in pixels"]
    good_head: Annotated[float, "Width in the input to which the smallest head is scaled, in pixels"]
    huge_head: Annotated[float, "Width of a head in the input above which a smaller scale is tried too, in pixels"]


class PersonDetector(Network, Protocol):
    thresholds: ClassVar[PeopleThresholds]
    scales: ClassVar[DetectorScales]

    def detect(self, image: Image, region: Array, scale: float) -> Detections:
        """What is in a box of the image, looked at about `scale` times its size."""


def box_iou(boxes: Array, other: Array) -> Array:
    """Intersection over union."""
    shared = shared_area(boxes, other)
    return shared / np.maximum(box_area(boxes) + box_area(other) - shared, 1.0)
