"""Answers, which are the only thing in a run that cannot be computed again, and the edits that they come to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from handspan.model.geometry import Array
from handspan.model.tracks import TRACK

# Where the image carried an answer, away from its frame.
CLICK_PATH = np.dtype([("frame", "<i4"), ("point", "<f4", 2), ("trust", "<f4")])


class Anchor(NamedTuple):
    """A person, known by where they were: numbers change when a video is tracked again, and places do not."""

    by: str  # "face", "hand" for someone with no face in view, or "wearer"
    frame: int = 0
    x: float = 0.0
    y: float = 0.0
    width: float = 0.0  # of a face, in pixels


Spares = dict[str, list[Anchor]]  # further places of an answer's `who` and `other`


@dataclass(frozen=True)
class Answer:
    """Something that a person said. Each measure declares its kinds, and a kind uses only the fields that it needs."""

    kind: str
    frame: int
    time_s: float | None
    who: Anchor | None = None  # None for a part of someone new
    part: str | None = None
    state: str | None = None
    x: float | None = None
    y: float | None = None
    point: str = "centre"
    other: Anchor | None = None  # the second person of `merge` and `apart`
    until: int | None = None  # the last frame that it is about
    text: str | None = None  # a name, a target, a phase, or the reason of a skipped question
    span: tuple[float, float] | None = None  # seconds on the video's clock
    shift_s: float = 0.0  # of the gaze when this was said, so that the answer moves with its samples
    origin: list[str] | None = None  # from ELAN: the export, the tier, the label and the copy

    @property
    def is_correction(self) -> bool:
        """Skipping a question, or asking for it again, says nothing about the recording."""
        return self.kind not in ("skip", "unskip")


class Step(NamedTuple):
    """The answers given at one go, which are also undone at one go."""

    number: int
    author: str
    given_at: str  # ISO 8601, UTC
    answers: list[Answer]
    format: int = 2  # of the run when it was given; 2 stands for 1 as well

    @property
    def is_early(self) -> bool:
        """Given under format 1 or 2, whose answers did less, and go on doing only that."""
        return self.format < 3


class Handover(NamedTuple):
    """On some frames, what was tracked as one hand has become another."""

    frames: range
    person: int
    part: str
    to_person: int
    to_part: str


@dataclass
class Edit:
    """What one answer does to the tracks as they stood before it."""

    frames: range = range(0)
    rows: Array = field(default_factory=lambda: np.zeros(0, TRACK))  # replace or add to those of the tracks
    person: int | None = None  # whom it turned out to be about
    moved_to: int | None = None  # all of `person` in `frames` becomes this one
    other: int | None = None
    unfit: str | None = None  # why the answer could not be applied
    handovers: Sequence[Handover] = ()  # among the `rows`, for what was said of those hands to follow
    ignores: bool = False  # only one of `person` and `moved_to` was ignored, so all of `moved_to` is from here on
    lookalikes: Sequence[Anchor] = ()  # tracks that a clicked face leads to, and that may be the same person
