"""What a user can choose about a run. Whatever changes the result is here; whatever does not, is not."""

import math
from dataclasses import dataclass, field
from functools import cached_property

from handspan.model.constants import Constants
from handspan.model.errors import HandspanError

METHODS = ("neural", "skin", "psm")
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

    @cached_property
    def constants(self) -> Constants:
        return Constants.with_changes(self.set)

    def __post_init__(self) -> None:
        for name, choices in (("method", METHODS), ("precision", PRECISIONS)):
            if getattr(self, name) not in choices:
                raise HandspanError(f"--{name} {getattr(self, name)} is unknown. Choose from: {', '.join(choices)}.")
        for name in ("fps", "people"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise HandspanError(f"--{name} is {value}. Give a number above 0.")
        Constants.with_changes(self.set)
        if self.method == "neural" and (self.paper or self.set):
            raise HandspanError("--paper and --set are for the published methods. Give --method skin or --method psm.")
        if self.start is not None and self.end is not None and not self.start < self.end:
            raise HandspanError(f"--start {self.start:g} is not before --end {self.end:g}. Both are in seconds.")
