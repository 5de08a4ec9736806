"""The published methods' body reader: a detected face, with the usual pose under it."""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.geometry import Array, Crop
from handspan.model.skeleton import BODY_NAMES, EARS, EYES, FACE, MOUTH, NOSE, face_width
from handspan.networks.body import (
    CROP_PER_AXIS,
    CROP_SIDE,
    FACE_TO_HIPS,
    HEAT_MAP_THRESHOLDS,
    BodyReader,
    BodyReading,
)
from handspan.networks.face import FaceDetector
from handspan.tracking.observe.stand_ins import USUAL_JOINTS
from handspan.video.image import Image


class FaceReaderParameters(NamedTuple):
    """Following a person by the face detector alone."""

    search_side: Annotated[float, "Side of the crop in which the face is sought, in face widths"] = 5.0
    score_gain: Annotated[float, "Distance that a point of score makes up for between two faces, in face widths"] = 2
    base_quality: Annotated[float, "Quality of a reading of a face with a score of 0"] = 0.15
    quality_slope: Annotated[float, "Quality that each point of the face's score adds"] = 0.8


FACE_READER = FaceReaderParameters()


class FaceReader(BodyReader):
    thresholds = HEAT_MAP_THRESHOLDS

    def __init__(self, detector: FaceDetector) -> None:
        self._detector = detector

    def read(self, image: Image, crop: Crop, hidden: Sequence[Array]) -> BodyReading:
        """It looks only where the face would be in the crop, so nothing needs hiding."""
        detector, width, expected = self._detector, crop.side / CROP_SIDE, crop.raised(FACE_TO_HIPS / CROP_SIDE).centre
        around = Crop(expected[0], expected[1], FACE_READER.search_side * width)
        face = min(
            detector.detect(image, around, detector.thresholds.faint),
            key=lambda face: math.dist(face.centre, expected) / width - FACE_READER.score_gain * face.score,
            default=None,
        )
        centre, width, score = (
            (face.centre, face.side / detector.box_side, face.score) if face else (expected, width, 0.0)
        )
        # The hands' landmarks stay far below the hips, out of the way.
        points = np.tile(centre + np.array([0, 2 * FACE_TO_HIPS * width]), (len(BODY_NAMES), 1))
        for pair, (x, y) in USUAL_JOINTS:
            points[pair] = centre + np.array([(x, y), (-x, y)]) * width
        points[FACE] = centre
        if face:
            right_eye, left_eye, points[NOSE], points[MOUTH], right_ear, left_ear = face.points
            points[EYES], points[EARS] = (left_eye, right_eye), (left_ear, right_ear)
        hips = centre + np.array([0, FACE_TO_HIPS * width])
        axis = np.array([hips, hips - (0, CROP_SIDE / CROP_PER_AXIS * width)])
        heat = np.full(len(BODY_NAMES), FACE_READER.base_quality + FACE_READER.quality_slope * score)
        shown = np.zeros(len(BODY_NAMES))
        return BodyReading(points, shown, heat, float(face is not None), axis, float(face_width(points)))
