"""What a measure declares. It is plain data, so that `--help` can read it without loading NumPy."""

from dataclasses import dataclass
from typing import NamedTuple

from handspan.tables.schema import Schema


@dataclass(frozen=True)
class Table(Schema):
    """Its rows come from the method of the same name on the measure's `Analysis`."""

    per_frame: bool = False  # the method takes a range of frames, and is called for one block after another


class TierKind(NamedTuple):
    """A kind of annotation tier, for ELAN, Praat and timelines."""

    name: str
    meaning: str
    is_lane: bool = False  # drawn on the review page's timeline, and by `run.plot()`
    is_editable: bool = False  # changes made in ELAN come back as answers, through `Analysis.from_annotation`
    is_clearable: bool = False  # deleting an annotation says something too
    unit_label: str = ""  # if given, each annotation is one such unit, and two that touch stay two


class AnswerKind(NamedTuple):
    name: str
    meaning: str


class Measure(NamedTuple):
    analysis: str  # its subclass of `Analysis`, as `module:Class`
    tables: tuple[Table, ...] = ()
    tier_kinds: tuple[TierKind, ...] = ()
    answer_kinds: tuple[AnswerKind, ...] = ()
