"""Gaze as a run keeps it, and what it falls on."""

import hashlib
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from handspan.model.geometry import Array, Size

NOBODY = NO_PART = -1
SYNC_IN, SYNC_OUT = "syncport in", "syncport out"  # with the level after it, an event at a Tobii's socket
GAZE_THROUGH_BLINKS = ("Pupil Neon", "Pupil Invisible", "Pupil, exported")
BLINKS_INCLUDED = "Blinks are included in the valid gaze, since the recording marks none."


class Target(IntEnum):
    """The first four are the parts."""

    FACE = 0
    TORSO = 1
    LEFT_HAND = 2
    RIGHT_HAND = 3
    HEAD = 4  # whose face is hidden
    BODY = 5  # an arm or a leg
    BACKGROUND = 6
    AMBIGUOUS = 7
    MISSING = 8


ON_A_PERSON = tuple(Target)[: Target.BACKGROUND]


class Loss(IntEnum):
    """Why a sample says nothing about where someone looked."""

    NONE = -1
    LOST = 0
    BLINK = 1
    NO_PICTURE = 2


# Times are seconds on the tracker's clock.
SAMPLE = np.dtype([("time", "<f8"), ("point", "<f4", 2), ("loss", "i1")])
SPAN = np.dtype([("start", "<f8"), ("end", "<f8")])
LABEL = np.dtype(
    [
        ("person", "<i4"),
        ("target", "i1"),
        ("nearest_person", "<i4"),
        ("nearest", "i1"),
        ("runner_up_person", "<i4"),
        ("runner_up", "i1"),
        ("distance_faces", "<f4"),
        ("distance_deg", "<f4"),
        ("answered", "?"),
        ("sighting", "<i4"),  # which of the people who were detected but not tracked it is on, or -1
    ]
)


class GazeMark(NamedTuple):
    """The gaze on one frame, for showing."""

    point: tuple[float, float]
    person: str | None
    target: str
    fixation: int | None
    answered: bool


class Lens(NamedTuple):
    """OpenCV's camera model."""

    focal: tuple[float, float]
    centre: tuple[float, float]
    distortion: tuple[float, ...] = ()
    fisheye: bool = False
    measured: bool = True  # rather than typical of the make, or given by the user

    @classmethod
    def of_matrix(cls, matrix: Any, distortion: Any, fisheye: bool = False) -> Lens:
        (fx, _, cx), (_, fy, cy), _ = np.array(matrix, float).reshape(3, 3).tolist()
        coefficients = tuple(np.array(distortion, float).ravel().tolist())
        usable = len(coefficients) in ((4,) if fisheye else (0, 4, 5, 8)) and min(fx, fy) > 1
        if not usable or not np.isfinite([fx, fy, cx, cy, *coefficients]).all():
            raise ValueError("no usable lens")
        return cls((fx, fy), (cx, cy), coefficients, fisheye)

    @classmethod
    def plain(cls, focal: float, size: Size) -> Lens:
        return cls((focal, focal), (size[0] / 2, size[1] / 2), measured=False)

    def scaled(self, factor: float) -> Lens:
        (fx, fy), (cx, cy) = self.focal, self.centre
        return self._replace(focal=(fx * factor, fy * factor), centre=(cx * factor, cy * factor))


@dataclass(frozen=True)
class Gaze:
    samples: Array  # in the video's pixels, by rising time
    stamps: Array  # of every frame of the video, on the tracker's clock
    fixations: Array  # the vendor's spans; empty if they are to be detected
    tracker: str
    lens: Lens | None
    events: list[tuple[str, float]]
    notes: list[str]  # what was repaired or assumed
    files: list[str] = field(default_factory=list)  # that it came with, which no output may replace
    shift_s: float = 0.0
    offset: tuple[float, float] = (0.0, 0.0)
    margin: tuple[float, str] | None = None  # in "deg" or "faces"

    @property
    def margin_in_use(self) -> tuple[float, str]:
        """Head-worn trackers are off by 1 to 3 degrees, and at 1.5 m a face is about 6 degrees wide."""
        return self.margin or ((2.0, "deg") if self.lens else (0.35, "faces"))

    @property
    def includes_blinks(self) -> bool:
        """Neon and Invisible give a position right through a blink, and other Pupil files may be theirs converted."""
        marks = [Loss.BLINK] if self.tracker.startswith(GAZE_THROUGH_BLINKS) else [Loss.BLINK, Loss.LOST]
        return self.tracker.startswith("Pupil") and not np.isin(self.samples["loss"], marks).any()

    @property
    def remarks(self) -> list[str]:
        return self.notes + [BLINKS_INCLUDED] * self.includes_blinks


def is_placeholder(points: Array, size: Size) -> Array:
    """Positions such as -1, -1 or -32768, which programs write for lost gaze. Gaze just off the image is real."""
    x, y = points.T
    is_far = (np.abs(points - np.array(size) / 2) >= 1.5 * np.array(size)).any(axis=1)
    is_outside = ((points < 0) | (points > size)).any(axis=1)
    return is_far | ((x == y) & (is_outside | (x == 999))) | (points == -1).any(axis=1)


def digest_of(samples: Array) -> str:
    """Tells one recording's gaze from another's, whichever of its samples were taken as lost."""
    return hashlib.sha256(samples["time"].tobytes() + np.nan_to_num(samples["point"]).tobytes()).hexdigest()[:16]


def on_other_clock(times: Array, own: Array, other: Array) -> Array:
    """Times from one clock to another, given the same moments on both. Beyond those, the clocks run alike."""
    return np.interp(times, own, other) + (times - np.clip(times, own[0], own[-1]))
