"""The usual pose of an upper body, which stands in for a reading where only the head is known."""

import numpy as np

from handspan.model.geometry import Array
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
)
from handspan.networks.body import CROP_PER_AXIS, CROP_SIDE, FACE_TO_HIPS, BodyReading

# Proportions of an adult: the left one of each pair, from the face, in face widths.
USUAL_FEATURES = ((EYES, (0.2, -0.1)), (EARS, (EAR_TO_EAR / 2, 0)), (MOUTH, (0.15, EYES_TO_MOUTH - 0.1)))
USUAL_JOINTS = ((SHOULDERS, USUAL_SHOULDER), (ELBOWS, (1.25, 2.8)), (HIPS, (0.7, FACE_TO_HIPS)))
# In profile: the share of its width that a body shows, and the face widths by which the nose is off centre.
PROFILE_WIDTH, PROFILE_SHIFT = 0.6, 0.4
COVERED = -5.0  # a logit for `shown`


def stand_in(centre: Array, width: float, down: Array, turn: float) -> BodyReading:
    """`down` is a unit vector along the trunk. `turn` is 1 or -1 for a profile facing right or left, else 0."""
    across = PROFILE_WIDTH if turn else 1
    usual = np.tile((0, FACE_TO_HIPS), (len(BODY_NAMES), 1))
    usual[FACE] = 0
    for pair, (x, y) in (*USUAL_FEATURES, *USUAL_JOINTS):
        usual[pair] = (across * x, y), (-across * x, y)
    usual[[NOSE, *EYES, *MOUTH], 0] += PROFILE_SHIFT * turn
    points = usual * width
    points[FACE] -= face_centre(points)
    points[FACE.stop :] = points[FACE.stop :] @ np.array([(down[1], -down[0]), down])
    axis = centre + np.outer((FACE_TO_HIPS, FACE_TO_HIPS - CROP_SIDE / CROP_PER_AXIS), width * down)
    return BodyReading(centre + points, np.full(len(BODY_NAMES), COVERED), np.zeros(len(BODY_NAMES)), 0.0, axis, width)
