"""Solved tracks: a row for each frame, person in view and part."""

from collections.abc import Callable
from enum import IntEnum

import numpy as np

WEARER = 0  # everyone else is numbered from 1
NO_TRACKLET = -1
NameOf = Callable[[int], str]  # from a person's number


class Part(IntEnum):
    FACE = 0
    TORSO = 1
    LEFT_HAND = 2
    RIGHT_HAND = 3


class State(IntEnum):
    VISIBLE = 0
    HIDDEN = 1
    OUTSIDE = 2


class Origin(IntEnum):
    DETECTED = 0
    TRACKED = 1
    ANSWER = 2
    LEARNED = 3


class Facing(IntEnum):
    FRONT = 0
    LEFT = 1
    RIGHT = 2
    AWAY = 3


class Doubt(IntEnum):
    """What to ask about a row."""

    WHERE = 0
    VISIBLE = 1
    SWAPPED = 2
    POSE = 3


HANDS = (Part.LEFT_HAND, Part.RIGHT_HAND)
NO_FACING = -1

TRACK = np.dtype(
    [
        ("frame", "<i4"),
        ("person", "<i4"),
        ("part", "i1"),
        ("state", "i1"),
        ("source", "i1"),
        ("facing", "i1"),
        ("doubt", "i1"),
        ("confidence", "<f4"),
        ("centre", "<f4", 2),
        ("axes", "<f4", 2),  # semi-major, semi-minor
        ("angle", "<f4"),  # degrees clockwise from the x axis to the major one, 0 to 180
        ("wrist", "<f4", 2),
        ("tip", "<f4", 2),
        ("elbow", "<f4", 2),
        ("tracklet", "<i4"),  # the body or hand track in the evidence that holds this row's landmarks
    ]
)


def names(kind: type[IntEnum]) -> list[str]:
    """The words for an enumeration's values in tables."""
    return [member.name.lower() for member in kind]


def person_name(person: int) -> str:
    return "wearer" if person == WEARER else str(person)


def blank_rows(frames: np.ndarray, person: int, part: Part) -> np.ndarray:
    """Rows of a part about which nothing is known yet."""
    blank = (0, person, part, State.HIDDEN, Origin.TRACKED, NO_FACING, Doubt.WHERE, *[np.nan] * 7, NO_TRACKLET)
    rows = np.full(len(frames), np.array(blank, TRACK))
    rows["frame"] = frames
    return rows
