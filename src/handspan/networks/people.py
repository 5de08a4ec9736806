"""What a person detector gives. Another detector is one module with a class like `detr.Detr`."""

from typing import NamedTuple, Protocol

from handspan.model.geometry import Array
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
    """A hand known by its look as a whole, so also in a glove, a blur or a fist. It has no landmarks."""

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


class PersonDetector(Protocol):
    def load(self) -> object:
        """Get ready now, rather than at the first call."""

    def detect(self, image: Image, region: Array, scale: float) -> Detections:
        """What is in a box of the image, looked at about `scale` times its size. Any thread may call it."""
