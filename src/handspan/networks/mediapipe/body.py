"""MediaPipe's pose models: one that reads landmarks and their heat maps, and the detector that finds bodies."""

import math
from collections.abc import Sequence
from typing import Annotated, ClassVar, NamedTuple

import cv2
import numpy as np

from handspan.model.geometry import Array, Crop, length, transform
from handspan.model.parameters import Records
from handspan.model.skeleton import BODY_NAMES, LEFT, RIGHT, arm_landmarks, face_centre, face_width
from handspan.networks.body import (
    HEAT_MAP_THRESHOLDS,
    BodyNetwork,
    BodyProposal,
    BodyReading,
    crop_of_axis,
)
from handspan.networks.mediapipe.ssd import SingleShot
from handspan.networks.mediapipe.wheel import checksums_of, files_of
from handspan.networks.runtime import Runtime, Spec
from handspan.video.image import Image

POSE = Spec("pose_landmark_full", "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f", 256, (0, 1, 3))
_DETECTOR_SHA256 = "9ba9dd3d42efaaba86b4ff0122b06f29c4122e756b329d89dca1e297fd8f866c"
BODIES = SingleShot(Spec("pose_detection", _DETECTOR_SHA256, 224, (0, 1), signed=True), ((8, 2), (16, 2), (32, 6)))
COUNT = len(BODY_NAMES)
LEGS, AXIS = slice(25, 29), [33, 34]  # among the model's further landmarks
HEAT_STRIDE, HEAT_CELLS = 4, 64
GREY = (110, 110, 110)
_AROUND = np.arange(-3, 4)
_SQUARED_DISTANCES = (np.mgrid[-HEAT_CELLS:HEAT_CELLS, -HEAT_CELLS:HEAT_CELLS] ** 2).sum(axis=0).astype(np.float32)
_DISTANCES = np.sqrt(_SQUARED_DISTANCES)
_EACH = np.arange(COUNT)[:, None, None]


class MediaPipeBodyParameters(NamedTuple):
    """Settings of MediaPipe's pose models, and how their heat maps refine the landmarks."""

    least_detection_score: Annotated[float, "Least score of the pose detector"] = 0.4
    least_peak: Annotated[float, "Least peak of a heat map that moves its landmark, 0 to 1"] = 0.2
    least_hand_logit: Annotated[float, "Least mean logit of a hand's four heat maps that moves the hand"] = -1.5
    drift_cost: Annotated[float, "Cost of moving a hand from the model's own place, in logits a cell"] = 0.03
    scatter_cost: Annotated[float, "Cost of a landmark's distance from its hand, in logits a squared cell"] = 0.03
    one_hand: Annotated[float, "Distance within which two hands' peaks are one hand's, in pixels of the crop"] = 16


PARAMETERS = MediaPipeBodyParameters()


class MediaPipeBody(BodyNetwork):
    checksums, files = checksums_of(BODIES.spec, POSE), files_of(BODIES.spec, POSE)
    thresholds = HEAT_MAP_THRESHOLDS
    records: ClassVar[Records] = {"parameters": PARAMETERS}

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def load(self, warm_up: bool = False) -> None:
        self._runtime.load_all([POSE, *[BODIES.spec] * warm_up], warm_up)

    def read(self, image: Image, crop: Crop, hidden: Sequence[Array]) -> BodyReading:
        matrix = crop.to_image(POSE.pixels)
        pixels = image.crop(crop, POSE.pixels, extend=True)
        for shape in hidden:
            corners = transform(cv2.invertAffineTransform(matrix), shape)
            cv2.fillConvexPoly(pixels, corners.round().astype(np.int32), GREY)
        output, score, heat_maps = self._runtime.run(POSE, pixels)
        landmarks = output.reshape(-1, 5).astype(float)
        points, heat = _refine(landmarks[:COUNT, :2], heat_maps)
        axis = transform(matrix, landmarks[AXIS, :2])
        points = transform(matrix, points)
        legs = np.where(landmarks[LEGS, 3:4] > 0, transform(matrix, landmarks[LEGS, :2]) - face_centre(points), np.nan)
        return BodyReading(points, landmarks[:COUNT, 3], heat, float(score[0]), axis, float(face_width(points)), legs)

    def detect(self, image: Image, crop: Crop) -> list[BodyProposal]:
        """The detector's box is around the face. Its first two points are the body's axis."""
        return [
            BodyProposal(score, centre, side, 0.8 * points[1] + 0.2 * points[0], crop_of_axis(points[:2]))
            for score, centre, side, points in BODIES.detect(
                self._runtime, image, crop, PARAMETERS.least_detection_score
            )
        ]


def _gather_hand(points: Array, heat_maps: Array) -> Array:
    """A hand's four landmarks, moved to where their heat maps agree best.

    Where two places are likely, the model's own coordinates fall between them, but its heat maps peak at each.
    """
    x, y = (points.sum(axis=0) / (4 * HEAT_STRIDE)).clip(0, HEAT_CELLS - 1).astype(int)
    logits = (heat_maps[0] + heat_maps[1] + heat_maps[2] + heat_maps[3]) / 4
    y, x = divmod(int((logits - PARAMETERS.drift_cost * _around(_DISTANCES, x, y)).argmax()), HEAT_CELLS)
    if logits[y, x] < PARAMETERS.least_hand_logit:
        return points
    cells = (heat_maps - PARAMETERS.scatter_cost * _around(_SQUARED_DISTANCES, x, y)).reshape(4, -1).argmax(axis=1)
    return HEAT_STRIDE * np.stack([cells % HEAT_CELLS, cells // HEAT_CELLS], axis=1)


def _around(table: Array, x: int, y: int) -> Array:
    return table[HEAT_CELLS - y : 2 * HEAT_CELLS - y, HEAT_CELLS - x : 2 * HEAT_CELLS - x]


def _refine(points: Array, heat_maps: Array) -> tuple[Array, Array]:
    """Each landmark at the centroid of its heat map nearby, which takes a third off the error; and each map's peak."""
    hands = [arm_landmarks(side) for side in (LEFT, RIGHT)]
    gathered = np.array([_gather_hand(points[hand], heat_maps.transpose(2, 0, 1)[hand]) for hand in hands])
    centres = gathered.mean(axis=1)
    moves = length(centres - points[hands, :].mean(axis=1))
    points = points.copy()
    for side, hand in enumerate(hands):
        # The heat map of a hidden hand peaks on the other one.
        if moves[side] < max(moves[1 - side], PARAMETERS.one_hand) or math.dist(*centres) > PARAMETERS.one_hand:
            points[hand] = gathered[side]
    cells = (points // HEAT_STRIDE).astype(int)[:, :, None] + _AROUND
    inside = (cells >= 0) & (cells < HEAT_CELLS)
    cells *= inside
    logits = heat_maps[cells[:, 1, :, None], cells[:, 0, None, :], _EACH]
    heat = (0.5 + 0.5 * np.tanh(logits / 2, dtype=float)) * (inside[:, 1, :, None] & inside[:, 0, None, :])
    margins = np.stack([heat.sum(axis=1), heat.sum(axis=2)], axis=1)
    refined = HEAT_STRIDE * (margins * cells).sum(axis=2) / (margins.sum(axis=2) + 1e-9)
    peaks = heat.max(axis=(1, 2))
    return np.where(peaks[:, None] > PARAMETERS.least_peak, refined, points), peaks


NETWORK = MediaPipeBody
