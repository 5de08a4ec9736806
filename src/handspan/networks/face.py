"""An upper body estimated from a detected face, for the methods that use no body network."""

import math
from collections.abc import Sequence

import numpy as np

from handspan.model.geometry import Array, Crop
from handspan.model.skeleton import (
    BODY_NAMES,
    EARS,
    ELBOWS,
    EYES,
    FACE,
    HIPS,
    MOUTH,
    NOSE,
    SHOULDERS,
    USUAL_SHOULDER,
    face_width,
)
from handspan.networks.body import CROP_SIDE, FACE_TO_HIPS, Body
from handspan.networks.detectors import FACE_BOX, FACES, detect
from handspan.networks.runtime import Runtime
from handspan.video.picture import Picture

SEARCH_SIDE = 5.0  # face widths
FAINTEST = 0.2
# From the face, in face widths, on the person's left.
_JOINTS = ((SHOULDERS, USUAL_SHOULDER), (ELBOWS, (1.25, 2.8)), (HIPS, (0.7, FACE_TO_HIPS)))


def read_face(runtime: Runtime, picture: Picture, crop: Crop, hidden: Sequence[Array] = ()) -> Body:
    """Stands in for `read_body`: it takes the same crop, and looks only where the face would be in it."""
    width, expected = crop.side / CROP_SIDE, crop.raised(FACE_TO_HIPS / CROP_SIDE).centre
    faces = detect(runtime, FACES, picture, Crop(expected[0], expected[1], SEARCH_SIDE * width), FAINTEST)
    face = min(faces, key=lambda face: math.dist(face.centre, expected) / width - 2 * face.score, default=None)
    centre, width, score = (face.centre, face.side / FACE_BOX, face.score) if face else (expected, width, 0.0)
    points = np.tile(
        centre + np.array([0, 2 * FACE_TO_HIPS * width]), (len(BODY_NAMES), 1)
    )  # hands: well out of the way
    for pair, (x, y) in _JOINTS:
        points[pair] = centre + np.array([(x, y), (-x, y)]) * width
    points[FACE] = centre
    if face:
        right_eye, left_eye, points[NOSE], points[MOUTH], right_ear, left_ear = face.points
        points[EYES], points[EARS] = (left_eye, right_eye), (left_ear, right_ear)
    hips = centre + np.array([0, FACE_TO_HIPS * width])
    marks = np.array([hips, hips - (0, CROP_SIDE / 2.5 * width)])
    heat = np.full(len(BODY_NAMES), 0.15 + 0.8 * score)
    return Body(points, np.zeros(len(BODY_NAMES)), heat, float(face is not None), marks, float(face_width(points)))
