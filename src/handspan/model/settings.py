"""What a user can choose about a run. The commands' options and the Python calls' keywords both come from here."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

from handspan.model.constants import Constants
from handspan.model.errors import HandspanError
from handspan.model.methods import METHODS, Method
from handspan.model.options import Option, options_of
from handspan.model.spelling import check_choice, option

FINDERS = ("people", "faces")
PRECISIONS = ("auto", "f32")


def _name_and_value(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name.strip().lower(), float(value)
    except ValueError:
        raise ValueError(f"{text!r} is not a name, = and a number") from None


@dataclass(frozen=True)
class Settings:
    """Whatever changes what is tracked. A run stores them."""

    method: Annotated[str, Option("neural, skin or psm; by default neural", "NAME")] = "neural"
    dense: Annotated[bool, Option("run the networks on every frame")] = False
    stills: Annotated[bool, Option("the pictures are unrelated")] = False
    mirrored: Annotated[bool, Option("the picture is mirrored, as a selfie is")] = False
    start: Annotated[float | None, Option("begin at this time on the video's clock, in seconds", "SECONDS", float)] = (
        None
    )
    end: Annotated[float | None, Option("stop before this time, in seconds", "SECONDS", float)] = None
    fps: Annotated[float | None, Option("frames a second, for a folder of frames", "RATE", float)] = None
    people: Annotated[int | None, Option("keep this many of the most prominent people, and the wearer", "N", int)] = (
        None
    )
    precision: Annotated[str, Option("auto or f32; auto is bf16 where the processor has it", "auto|f32")] = "auto"
    paper: Annotated[bool, Option("run skin or psm as published, without our improvements")] = False
    set: Annotated[
        Mapping[str, float] | None,
        Option("change constants of the papers, each by its name", "NAME=VALUE", _name_and_value, repeats=True),
    ] = None
    finder: Annotated[
        str,
        Option(
            "people or faces; faces is lighter, misses more people, and is the default of skin and psm", "people|faces"
        ),
    ] = ""

    @property
    def traits(self) -> Method:
        return METHODS[self.method]

    @cached_property
    def constants(self) -> Constants:
        return Constants.with_changes(self.set or {})

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        object.__setattr__(self, "finder", self.finder or self.traits.finder)
        object.__setattr__(self, "set", dict(self.set or {}))
        check_choice("finder", self.finder, FINDERS)
        check_choice("precision", self.precision, PRECISIONS)
        for name in ("fps", "people"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise HandspanError(f"{option(name)} is {value}. Give a number above 0.")
        Constants.with_changes(self.set or {})
        if not self.traits.is_published and (self.paper or self.set):
            raise HandspanError(
                f"{option('paper')} and {option('set')} are for the published methods. "
                f"Give {option('method', 'skin')} or {option('method', 'psm')}."
            )
        if self.start is not None and self.end is not None and not self.start < self.end:
            raise HandspanError(
                f"{option('start')} {self.start:g} is not before {option('end')} {self.end:g}. Both are in seconds."
            )


@dataclass(frozen=True)
class Job:
    """How to go about tracking. None of it changes the tracks."""

    gaze: Annotated[
        Path | None, Option("a table of gaze: plain, or from Tobii Pro Lab or SMI BeGaze", "FILE", Path)
    ] = None
    threads: Annotated[int | None, Option("use at most this many cores for a video", "N", int)] = None
    models: Annotated[Path | None, Option("a folder filled by `handspan models`", "DIR", Path)] = None
    again: Annotated[bool, Option("track anew, even if the run is finished; answers are kept")] = False
    ask: Annotated[bool, Option("open the review page, and wait whenever there are questions")] = False
    force: Annotated[bool, Option("replace a file that is not a run")] = False

    def __post_init__(self) -> None:
        for name in ("gaze", "models"):
            object.__setattr__(self, name, Path(given) if (given := getattr(self, name)) else None)
        if self.threads is not None and self.threads < 1:
            raise HandspanError(f"{option('threads')} is {self.threads}. Give 1 or more.")


@dataclass(frozen=True)
class GazeOptions:
    """How to read and place gaze. None leaves a thing as the file has it, or as it was."""

    columns: Annotated[
        Sequence[str] | None, Option("the gaze table's columns, if not time_s, x and y", ("TIME", "X", "Y"))
    ] = None
    time_unit: Annotated[str | None, Option("of the gaze table: s, ms, us or ns", "UNIT")] = None
    position_unit: Annotated[
        str | None, Option("of the gaze table: px, normalised (0 to 1) or normalised-up (with y upward)", "UNIT")
    ] = None
    recording: Annotated[str | None, Option("which one, in an export that holds several", "NAME")] = None
    shift: Annotated[float | None, Option("seconds added to the gaze's times", "SECONDS", float)] = None
    offset: Annotated[Sequence[float] | None, Option("pixels added to its x and y", ("DX", "DY"), float)] = None
    margin: Annotated[
        float | str | None, Option("how far from a part still counts: by default 2deg, or 0.35faces", "DISTANCE")
    ] = None
    focal_length: Annotated[
        float | None, Option("of the scene camera in pixels, to measure in degrees", "PIXELS", float)
    ] = None

    @property
    def describes_a_table(self) -> bool:
        return any((self.columns, self.time_unit, self.position_unit, self.recording))

    @property
    def margin_parts(self) -> tuple[float, str | None]:
        found = re.fullmatch(r"(\d{1,2}(?:[.,]\d*)?|\.\d+) *(deg|faces)?", str(self.margin).strip().lower())
        if not found:
            raise HandspanError(f"{option('margin', self.margin)} is no distance. Give one such as 1.5deg or 0.3faces.")
        return float(found[1].replace(",", ".")), found[2]

    def __post_init__(self) -> None:
        if self.columns is not None and len(set(self.columns)) != 3:
            raise HandspanError(f"{option('columns')} takes three names: those of time, x and y.")
        if self.offset is not None and len(self.offset) != 2:
            raise HandspanError(f"{option('offset')} takes two numbers: pixels to the right, and down.")
        if not all(map(math.isfinite, [self.shift or 0, *(self.offset or ())])):
            raise HandspanError(f"{option('shift')} and {option('offset')} take plain numbers.")
        if self.focal_length is not None and not 1 < self.focal_length < math.inf:
            raise HandspanError(f"{option('focal_length')} is {self.focal_length}. Give it in pixels.")


MODELS_OPTION = options_of(Job, "models")
GAZE_OPTIONS = options_of(GazeOptions)
TRACK_OPTIONS = options_of(Settings) | options_of(Job) | GAZE_OPTIONS
BATCH_OPTIONS = options_of(Settings) | options_of(Job, "threads", "models", "again")
LIVE_OPTIONS = (
    options_of(Settings, "method", "finder", "mirrored", "people", "precision", "paper", "set") | MODELS_OPTION
)
