"""MediaPipe's hand models: two that read landmarks, one that frames a hand, and the palm detector."""

import math
from typing import Annotated, ClassVar, NamedTuple

import numpy as np

from handspan.model.geometry import Array, Crop, transform
from handspan.model.parameters import Records
from handspan.model.skeleton import WRIST
from handspan.networks.face import Detection
from handspan.networks.hand import HandNetwork, HandProposal, HandReading, HandThresholds
from handspan.networks.mediapipe.ssd import SingleShot
from handspan.networks.mediapipe.wheel import checksums_of, files_of
from handspan.networks.runtime import Runtime, Spec
from handspan.video.image import Image

FULL = Spec("hand_landmark_full", "11c272b891e1a99ab034208e23937a8008388cf11ed2a9d776ed3d01d0ba00e3", 224, (0, 1, 2))
LITE = Spec("hand_landmark_lite", "048edd3645c9bf7397d19a9f6e3a42957d6e414c9bea6598030a2e9b624156e6", 224, (0, 1, 2))
RECROP = Spec("hand_recrop", "67d996ce96f9d36fe17d2693022c6da93168026ab2f028f9e2365398d8ac7d5d", 256, (0,))
PALMS = SingleShot(
    Spec("palm_detection_full", "1b14e9422c6ad006cde6581a46c8b90dd573c07ab7f3934b5589e7cea3f89a54", 192, (0, 1)),
    ((8, 2), (16, 6)),
)
# The palm and the fingers' first joints, which stay put when the fingers move.
STEADY = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]


class MediaPipeHandParameters(NamedTuple):
    """Settings of MediaPipe's hand models."""

    least_palm_score: Annotated[float, "Least score of the palm detector"] = 0.35
    smallest_arm_crop: Annotated[float, "Least side of the crop at an arm's end, in face widths"] = 2.2


PARAMETERS = MediaPipeHandParameters()


class MediaPipeHand(HandNetwork):
    """The sizes and shifts of its crops are those that the models were trained on, and no matter of tuning."""

    checksums, files = checksums_of(FULL, LITE, RECROP, PALMS.spec), files_of(FULL, LITE, RECROP, PALMS.spec)
    thresholds = HandThresholds(faint=0.02, possible=0.1, found=0.5, sure=0.8, confirms_body=0.9, beyond_doubt=0.95)
    records: ClassVar[Records] = {"parameters": PARAMETERS}

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def load(self, warm_up: bool = False) -> None:
        self._runtime.load_all([RECROP, LITE, FULL, *[PALMS.spec] * warm_up], warm_up)

    def read(self, image: Image, crop: Crop, careful: bool) -> HandReading:
        spec = FULL if careful else LITE
        landmarks, score, right = self._runtime.run(spec, image.crop(crop, spec.pixels))
        points = transform(crop.to_image(spec.pixels), landmarks.reshape(-1, 3)[:, :2])
        return HandReading(points, float(score[0]), float(right[0]))

    def crop_of_hand(self, points: Array) -> Crop:
        up = (points[5] + points[13]) / 4 + points[9] / 2 - points[WRIST]
        angle = math.atan2(up[0], -up[1])
        axes = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
        turned = points[STEADY] @ axes
        low, high = turned.min(axis=0), turned.max(axis=0)
        width, height = (high - low).tolist()
        centre = axes @ ((low + high) / 2 - (0, 0.1 * height))
        return Crop(float(centre[0]), float(centre[1]), 2 * max(width, height, 1.0), angle)

    def crop_at_arm(self, image: Image, wrist: Array, little: Array, index: Array, face_width: float) -> Crop:
        middle = (2 * index + little) / 3
        rough = Crop.facing(middle, middle - wrist, 5.4 * max(math.dist(middle, wrist), 1.0)).raised(0.1 / 2.7)
        return self.refine_crop(image, rough._replace(side=max(rough.side, PARAMETERS.smallest_arm_crop * face_width)))

    def refine_crop(self, image: Image, rough: Crop) -> Crop:
        (output,) = self._runtime.run(RECROP, image.crop(rough, RECROP.pixels))
        centre, edge = transform(rough.to_image(RECROP.pixels), output.reshape(2, 2))
        return Crop.facing(centre, centre - edge, 2 * math.dist(centre, edge)).raised(0.1)

    def detect(self, image: Image, crop: Crop) -> list[HandProposal]:
        palms = PALMS.detect(self._runtime, image, crop, PARAMETERS.least_palm_score)
        return [HandProposal(palm.score, palm.centre, palm.side, _crop_of_palm(palm)) for palm in palms]


def _crop_of_palm(palm: Detection) -> Crop:
    return Crop.facing(palm.centre, palm.points[2] - palm.points[0], 2.6 * palm.side).raised(0.5 / 2.6)


NETWORK = MediaPipeHand
