"""What a format is."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from handspan.runs.open_run import OpenRun


class Destination(NamedTuple):
    path: Path
    force: bool  # replace what is there
    into: Path | None = None  # a user's file, to a copy of which the run is added
    other_media: bool = False  # even if that file is about another video


class Format(NamedTuple):
    suffix: str
    description: str
    write: Callable[[OpenRun, Destination], list[Path]]  # gives the files written
    is_implied: bool = False  # by its suffix alone, which no other format has
    takes_into: bool = False
