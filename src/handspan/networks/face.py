"""An upper body estimated from a head alone, where the body network is not used or sees nothing."""

import math
from collections.abc import Sequence

import numpy as np

from handspan.model.geometry import Array, Crop
from handspan.model.skeleton import (
    BODY_NAMES,
    EAR_TO_EAR,
    EARS,
    ELBOWS,
    EYES,
    EYES_TO_MOUTH,
    FACE,
    HIPS,
    MOUTH,
    NOSE,
    SHOULDERS,
    USUAL_SHOULDER,
    face_centre,
    face_width,
)
from handspan.networks.body import CROP_SIDE, FACE_TO_HIPS, Body
from handspan.networks.detectors import FACE_BOX, FACES, detect
from handspan.networks.runtime import Runtime
from handspan.video.image import Image

SEARCH_SIDE = 5.0  # face widths
FAINTEST = 0.2
# From the face, in face widths, on the person's left.
_FEATURES = ((EYES, (0.2, -0.1)), (EARS, (EAR_TO_EAR / 2, 0)), (MOUTH, (0.15, EYES_TO_MOUTH - 0.1)))
_JOINTS = ((SHOULDERS, USUAL_SHOULDER), (ELBOWS, (1.25, 2.8)), (HIPS, (0.7, FACE_TO_HIPS)))


def stand_in(centre: Array, width: float, down: Array, turn: float) -> Body:
    """The usual pose under a head, which no network vouches for. `turn` is 1 for a profile that faces the right."""
    across = 0.6 if turn else 1
    usual = np.tile((0, FACE_TO_HIPS), (len(BODY_NAMES), 1))
    usual[FACE] = 0
    for pair, (x, y) in (*_FEATURES, *_JOINTS):
        usual[pair] = (across * x, y), (-across * x, y)
    usual[[NOSE, *EYES, *MOUTH], 0] += 0.4 * turn
    points = usual * width
    points[FACE] -= face_centre(points)
    points[FACE.stop :] = points[FACE.stop :] @ np.array([(down[1], -down[0]), down])
    marks = centre + np.outer((FACE_TO_HIPS, FACE_TO_HIPS - CROP_SIDE / 2.5), width * down)
    return Body(centre + points, np.full(len(BODY_NAMES), -5.0), np.zeros(len(BODY_NAMES)), 0.0, marks, width)


def read_face(runtime: Runtime, image: Image, crop: Crop, hidden: Sequence[Array] = ()) -> Body:
    """Stands in for `read_body`: it takes the same crop, and looks only where the face would be in it."""
    width, expected = crop.side / CROP_SIDE, crop.raised(FACE_TO_HIPS / CROP_SIDE).centre
    faces = detect(runtime, FACES, image, Crop(expected[0], expected[1], SEARCH_SIDE * width), FAINTEST)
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
