"""Everything that a run can give: what the measures declare, and the questions and answers about them all."""

from handspan.measures.declaration import Measure, Table, TierKind
from handspan.measures.registry import MEASURES
from handspan.measures.reviewing.declaration import reviewing
from handspan.tables.schema import seconds, string

# Added to every table with a time, for a recording in several files.
MEDIA_FILE_COLUMNS = (
    string("video_file", "Which of the recording's video files the row is in"),
    seconds("video_time_s", "The row's time on that file's own clock"),
)


def all_measures() -> list[Measure]:
    return [*MEASURES.values(), reviewing()]


def all_tables() -> dict[str, Table]:
    return {table.name: table for measure in all_measures() for table in measure.tables}


def all_tier_kinds() -> dict[str, TierKind]:
    return {kind.name: kind for measure in all_measures() for kind in measure.tier_kinds}


def measure_with(declared: Table | TierKind) -> Measure:
    return next(measure for measure in all_measures() if declared in (*measure.tables, *measure.tier_kinds))
