"""The networks' landmarks, and the shapes that follow from them. Arrays are (..., landmark, 2)."""

import numpy as np

from handspan.model.geometry import Array, distance_from_segment, length

LEFT, RIGHT = 0, 1
SIDES = ("left", "right")

BODY_NAMES = (
    "nose",
    *(f"{side}_eye{place}" for side in SIDES for place in ("_inner", "", "_outer")),
    *(
        f"{side}_{joint}"
        for joint in ("ear", "mouth", "shoulder", "elbow", "wrist", "little", "index", "thumb", "hip")
        for side in SIDES
    ),
)
OTHER_SIDE = [
    BODY_NAMES.index(name.replace("left", "right") if "left" in name else name.replace("right", "left"))
    for name in BODY_NAMES
]
NOSE = 0
FACE = slice(0, 11)
# Left, then right.
EYES, EARS, MOUTH, SHOULDERS, ELBOWS = [2, 5], [7, 8], [9, 10], [11, 12], [13, 14]
WRISTS, LITTLE_KNUCKLES, INDEX_KNUCKLES, THUMBS, HIPS = [15, 16], [17, 18], [19, 20], [21, 22], [23, 24]

HAND_NAMES = (
    "wrist",
    *(f"thumb_{joint}" for joint in ("cmc", "mcp", "ip", "tip")),
    *(
        f"{finger}_{joint}"
        for finger in ("index", "middle", "ring", "little")
        for joint in ("mcp", "pip", "dip", "tip")
    ),
)
WRIST = 0
KNUCKLES = [5, 9, 13, 17]
FINGERTIPS = [4, 8, 12, 16, 20]

# Proportions of an adult, in face widths.
EAR_TO_EAR, EYES_TO_MOUTH, EAR_TO_NOSE, SHOULDER_TO_SHOULDER = 0.93, 0.47, 0.75, 2.1
HAND_LENGTH, HEAD_WIDTH = 1.1, 1.3
USUAL_SHOULDER = (SHOULDER_TO_SHOULDER / 2, 1.2)  # the left one, from the face
_LEAST_BY_SHOULDERS = 0.85  # the least face width, as a share of what the shoulders imply
_TO_HAND_CENTRE = 1.2  # from the wrist, in distances to the knuckles

# Fingers hold most landmarks, so the wrist weighs more to bring the centre midway between it and the fingertips.
_HAND_WEIGHTS = np.array([5.0, *[1.0] * 20]) / 25
# In a hand of length 1: wrist to each knuckle, and across the knuckles.
_PALM_SPANS = ([WRIST, WRIST, WRIST, 5], [5, 9, 17, 17], np.array([0.52, 0.51, 0.44, 0.33]))


def middle(points: Array, pair: list[int]) -> Array:
    return (points[..., pair[0], :] + points[..., pair[1], :]) / 2


def span(points: Array, pair: list[int]) -> Array:
    return length(points[..., pair[0], :] - points[..., pair[1], :])


def face_centre(body: Array) -> Array:
    return (body[..., NOSE, :] + middle(body, EYES) + middle(body, EARS)) / 3


def face_width(body: Array) -> Array:
    """In pixels. Turning and nodding shorten some of a face's measures but never all, so the longest counts."""
    ear_to_nose = np.maximum(span(body, [NOSE, EARS[LEFT]]), span(body, [NOSE, EARS[RIGHT]]))
    across = np.maximum(span(body, EARS) / EAR_TO_EAR, ear_to_nose / EAR_TO_NOSE)
    down = length(middle(body, EYES) - middle(body, MOUTH)) / EYES_TO_MOUTH
    # The network guesses a head that is out of the image too small.
    by_shoulders = _LEAST_BY_SHOULDERS * span(body, SHOULDERS) / SHOULDER_TO_SHOULDER
    return np.maximum(np.maximum(across, down), np.maximum(by_shoulders, 1.0))


def arm_ends(body: Array) -> Array:
    """The centres of both hands as the body's landmarks place them: (..., side, 2)."""
    wrists = body[..., WRISTS, :]
    knuckles = 0.4 * (body[..., LITTLE_KNUCKLES, :] + body[..., INDEX_KNUCKLES, :]) + 0.2 * body[..., THUMBS, :]
    return wrists + _TO_HAND_CENTRE * (knuckles - wrists)


def arm_landmarks(side: int) -> list[int]:
    """The body's landmarks that move with one hand."""
    return [pair[side] for pair in (WRISTS, LITTLE_KNUCKLES, INDEX_KNUCKLES, THUMBS)]


def distance_from_trunk(body: Array, points: Array, arms: bool = True) -> Array:
    """How far points (..., 2) lie from a body's head, chest and arms, short of the wrists. In pixels."""
    left, right = body[..., SHOULDERS[LEFT], :], body[..., SHOULDERS[RIGHT], :]
    bones = [(face_centre(body), middle(body, HIPS)), (left, right)]
    for shoulder, elbow, wrist in zip(SHOULDERS, ELBOWS, WRISTS, strict=True) if arms else ():
        bones += [(body[..., shoulder, :], body[..., elbow, :]), (body[..., elbow, :], body[..., wrist, :])]
    starts, ends = np.array(bones).swapaxes(0, 1)
    return distance_from_segment(points, starts, ends).min(axis=0)


def hand_centre(hand: Array) -> Array:
    return _HAND_WEIGHTS @ hand


def hand_length(hand: Array) -> Array:
    """The length of the open hand, judged from the palm so that a fist gives the same."""
    starts, ends, shares = _PALM_SPANS
    return np.maximum((length(hand[..., starts, :] - hand[..., ends, :]) / shares).max(axis=-1), 1.0)
