"""What a user can choose about a run. Whatever changes the result is here; whatever does not, is not."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from handspan.model.constants import Constants
from handspan.model.errors import HandspanError
from handspan.model.methods import METHODS, Method

FINDERS = ("people", "faces")
PRECISIONS = ("auto", "f32")


@dataclass(frozen=True)
class Settings:
    method: str = "neural"
    dense: bool = False
    stills: bool = False
    mirrored: bool = False
    start: float | None = None
    end: float | None = None
    fps: float | None = None
    people: int | None = None
    precision: str = "auto"
    paper: bool = False
    set: dict[str, float] = field(default_factory=dict)
    finder: str = ""  # by default people, and faces for the published methods

    @property
    def traits(self) -> Method:
        return METHODS[self.method]

    @cached_property
    def constants(self) -> Constants:
        return Constants.with_changes(self.set)

    def __post_init__(self) -> None:
        if not self.finder and self.method in METHODS:
            object.__setattr__(self, "finder", self.traits.finder)
        for name, choices in (("method", METHODS), ("finder", FINDERS), ("precision", PRECISIONS)):
            if getattr(self, name) not in choices:
                raise HandspanError(f"--{name} {getattr(self, name)} is unknown. Choose from: {', '.join(choices)}.")
        for name in ("fps", "people"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise HandspanError(f"--{name} is {value}. Give a number above 0.")
        Constants.with_changes(self.set)
        if not self.traits.is_published and (self.paper or self.set):
            raise HandspanError("--paper and --set are for the published methods. Give --method skin or --method psm.")
        if self.start is not None and self.end is not None and not self.start < self.end:
            raise HandspanError(f"--start {self.start:g} is not before --end {self.end:g}. Both are in seconds.")


@dataclass(frozen=True)
class GazeOptions:
    """How to read and place gaze. None leaves a thing as the file has it, or as it was."""

    columns: Sequence[str] | None = None
    time_unit: str | None = None
    position_unit: str | None = None
    recording: str | None = None
    shift: float | None = None
    offset: Sequence[float] | None = None
    margin: float | str | None = None
    focal_length: float | None = None

    @property
    def describes_a_table(self) -> bool:
        return any((self.columns, self.time_unit, self.position_unit, self.recording))

    @property
    def margin_parts(self) -> tuple[float, str | None]:
        found = re.fullmatch(r"(\d{1,2}(?:[.,]\d*)?|\.\d+) *(deg|faces)?", str(self.margin).strip().lower())
        if not found:
            raise HandspanError(f"--margin {self.margin} is no distance. Give one such as 1.5deg or 0.3faces.")
        return float(found[1].replace(",", ".")), found[2]

    def __post_init__(self) -> None:
        if self.columns is not None and len(set(self.columns)) != 3:
            raise HandspanError("--columns takes three names: those of time, x and y.")
        if self.offset is not None and len(self.offset) != 2:
            raise HandspanError("--offset takes two numbers: pixels to the right, and down.")
        if not all(map(math.isfinite, [self.shift or 0, *(self.offset or ())])):
            raise HandspanError("--shift and --offset take plain numbers.")
        if self.focal_length is not None and not 1 < self.focal_length < math.inf:
            raise HandspanError(f"--focal-length is {self.focal_length}. Give it in pixels.")
