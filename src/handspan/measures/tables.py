"""A run's tables by name, as Arrow tables."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from handspan.corrections.corrected_run import CorrectedRun
from handspan.measures.analysis import analysis_class
from handspan.measures.catalogue import MEDIA_FILE_COLUMNS, all_tables, measure_with
from handspan.measures.declaration import Table
from handspan.measures.reviewing.declaration import reviewing
from handspan.model.errors import HandspanError
from handspan.model.media import media_file_of, media_files_of
from handspan.model.naming import suggestion
from handspan.model.parameters import values_of
from handspan.runs.open_run import OpenRun
from handspan.tables.columns import array_of, table_of
from handspan.tables.files import write_table
from handspan.tables.rows import Words
from handspan.tables.schema import Schema


def table_names(run: CorrectedRun) -> list[str]:
    """Of the tables that a run can give."""
    return [name for name, table in all_tables().items() if not analysis_class(measure_with(table)).why_not(run)]


def pieces(opened: OpenRun, name: str) -> Iterator[pa.Table]:
    """A table in one or more pieces, so that memory need not grow with the video."""
    table, run = _declared(name), opened.corrected
    if table not in reviewing().tables:  # which are whole, however far tracking has come
        opened.warn_if_unfinished()
    rows_of = getattr(analysis_class(measure_with(table)).of(run), name)
    for rows in map(rows_of, run.tracks.blocks or [range(0)]) if table.per_frame else [rows_of()]:
        piece = table_of(table, rows, run.tracks.roster.name_of)
        if name == "questions" and "gaze" not in run.facts:
            piece = piece.drop_columns("gaze_s")
        yield _with_media_files(piece, run)


def export_table(opened: OpenRun, name: str, path: Path, force: bool) -> list[Path]:
    table = _declared(name)
    return write_table(path, whole_schema(table), pieces(opened, name), force, opened.inputs(), **about(table))


def whole_schema(table: Table) -> Schema:
    """With the columns that only some runs have."""
    return replace(table, columns=(*table.columns, *MEDIA_FILE_COLUMNS))


def about(table: Table) -> dict[str, object]:
    """For its data dictionary: the thresholds that the table was computed with."""
    parameters = values_of(analysis_class(measure_with(table)).parameters)
    return {"parameters": parameters} if parameters else {}


def _declared(name: str) -> Table:
    if name not in (tables := all_tables()):
        raise HandspanError(
            f"There is no table named {name}.{suggestion(name, tables)} Choose from: {', '.join(tables)}."
        )
    return tables[name]


def _with_media_files(table: pa.Table, run: CorrectedRun) -> pa.Table:
    files = media_files_of(run.facts)
    time = next((name for name in ("time_s", "start_s") if name in table.column_names), None)
    if time is None or len(files) < 2:
        return table
    moments = np.array(table[time].to_pylist(), float)
    which = media_file_of(moments, files, run.times)
    names, offsets = [file.path.as_posix() for file in files], np.array([file.offset_s for file in files])
    for column, values in zip(MEDIA_FILE_COLUMNS, (Words(which, names), moments - offsets[which]), strict=True):
        table = table.append_column(column.name, array_of(column, values))
    return table
