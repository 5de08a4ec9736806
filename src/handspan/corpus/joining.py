"""One table of each kind for the whole study, keyed by recording."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from handspan.corpus.declaration import RECORDING
from handspan.corpus.layout import table_folder, table_path
from handspan.corrections.questions import rank_of
from handspan.files.writing import atomic
from handspan.measures.catalogue import all_tables
from handspan.measures.tables import about, whole_schema
from handspan.model.errors import explaining_os_errors
from handspan.tables import dictionary
from handspan.tables.columns import array_of
from handspan.tables.files import write_csv


def join_tables(out: Path, names: Sequence[str]) -> list[dictionary.Entry]:
    """Of these recordings, and of no other: whoever has withdrawn leaves the partitioned tables too.

    Gives the data dictionary's entry for each table.
    """
    _parts_of(out, "status", names)
    entries = []
    for what, table in all_tables().items():
        had_parts, joined = table_folder(out, what).is_dir(), out / f"{what}.csv"
        if parts := _parts_of(out, what, names):
            # Only some recordings have the columns of gaze or of several video files; the others get them empty.
            layout = pa.unify_schemas([parquet.read_schema(path) for path in parts.values()])
            if not table.per_frame:
                pieces = _keyed(parts, layout)
                with atomic(joined, force=True) as scratch, scratch.open("wb") as file:
                    write_csv(file, _one_queue(pieces) if what == "questions" else pieces)
            schema = replace(table, columns=(RECORDING, *whole_schema(table).columns))
            place = what if table.per_frame else joined.name
            entries.append(dictionary.entry(place, schema, [RECORDING.name, *layout.names]) | about(table))
        elif had_parts and not table.per_frame:
            with explaining_os_errors(joined):
                joined.unlink(missing_ok=True)
    return entries


def _parts_of(out: Path, what: str, names: Sequence[str]) -> dict[str, Path]:
    """Each recording's share of a table. Those of other recordings are deleted."""
    paths = {name: table_path(out, what, name) for name in sorted(names)}
    with explaining_os_errors(folder := table_folder(out, what)):
        for stale in set(folder.glob("recording=*")) - {path.parent for path in paths.values()}:
            shutil.rmtree(stale)
        return {name: path for name, path in paths.items() if path.exists()}


def _keyed(files: dict[str, Path], layout: pa.Schema) -> Iterator[pa.Table]:
    for name, path in files.items():
        with parquet.ParquetFile(path) as file:
            table = pa.concat_tables([layout.empty_table(), file.read(use_threads=False)], promote_options="default")
        yield table.add_column(0, RECORDING.name, array_of(RECORDING, [name] * len(table)))


def _one_queue(pieces: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """In the order of the review page."""
    table = pa.concat_tables(pieces)
    at_stake = table["gaze_s"].to_pylist() if "gaze_s" in table.column_names else [None] * len(table)
    usefulness = map(rank_of, at_stake, table["gain"].to_pylist(), table["x"].to_pylist(), strict=True)
    ranks = list(zip(map(bool, table["skipped"].to_pylist()), usefulness, strict=True))
    yield table.take(pa.array(sorted(range(len(table)), key=ranks.__getitem__), pa.int64()))
