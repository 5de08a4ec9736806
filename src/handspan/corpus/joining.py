"""One table of each kind for the whole study, keyed by recording."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from handspan.corpus.layout import table_folder, table_path
from handspan.corrections.questions import rank_of
from handspan.measures.tables import PER_FRAME, TABLES
from handspan.model.errors import explaining_os_errors
from handspan.tables.columns import texts
from handspan.tables.files import write_table


def join_tables(out: Path, names: Sequence[str]) -> None:
    """Of these recordings, and of no other: whoever has withdrawn leaves the partitioned tables too."""
    for what in ("status", *TABLES):
        paths = {name: table_path(out, what, name) for name in sorted(names)}
        with explaining_os_errors(folder := table_folder(out, what)):
            had_parts = folder.is_dir()
            for stale in set(folder.glob("recording=*")) - {path.parent for path in paths.values()}:
                shutil.rmtree(stale)
            if what in (*PER_FRAME, "status"):
                continue
            if found := {name: path for name, path in paths.items() if path.exists()}:
                pieces = _keyed(found)
                write_table(out / f"{what}.csv", _one_queue(pieces) if what == "questions" else pieces, force=True)
            elif had_parts:
                (out / f"{what}.csv").unlink(missing_ok=True)


def _keyed(files: dict[str, Path]) -> Iterator[pa.Table]:
    """Only some recordings have the columns of gaze or of parts; the others get them empty."""
    schema = pa.unify_schemas([parquet.read_schema(path) for path in files.values()])
    for name, path in files.items():
        with parquet.ParquetFile(path) as file:
            table = pa.concat_tables([schema.empty_table(), file.read(use_threads=False)], promote_options="default")
        yield table.add_column(0, "recording", texts([name] * len(table)))


def _one_queue(pieces: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """In the order of the review page."""
    table = pa.concat_tables(pieces)
    at_stake = table["gaze_s"].to_pylist() if "gaze_s" in table.column_names else [None] * len(table)
    ranks = list(map(rank_of, at_stake, table["gain"].to_pylist(), table["x"].to_pylist()))
    yield table.take(pa.array(sorted(range(len(table)), key=ranks.__getitem__), pa.int64()))
