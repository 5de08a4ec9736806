"""One table of each kind for the whole study, keyed by recording."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import parquet

from handspan.answers.questions import rank_of
from handspan.corpus.work import table_path
from handspan.engine.tabling import PER_FRAME, TABLES
from handspan.export.columns import texts
from handspan.export.table_files import write_table


def join_tables(out: Path) -> None:
    """Of every recording in the folder, those of earlier batches too, as the partitioned tables are."""
    for what in TABLES:
        found = sorted(table_path(out, what, "").parent.parent.glob("recording=*/part.parquet"))
        if what not in PER_FRAME and found:
            pieces = _keyed({unquote(path.parent.name.removeprefix("recording=")): path for path in found})
            write_table(out / f"{what}.csv", _one_queue(pieces) if what == "questions" else pieces, force=True)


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
