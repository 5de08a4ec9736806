"""Writing a table piece by piece, so that memory does not grow with the video."""

from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

import pyarrow as pa

from handspan.export.columns import plain
from handspan.model.errors import HandspanError

Writer = Callable[[Path, Iterator[pa.Table]], None]


def writer_for(path: Path) -> Writer:
    """A function that writes one or more pieces to a file of this path's kind."""
    writers = {".csv": _write_csv, ".parquet": _write_parquet}
    if path.suffix.lower() not in writers:
        raise HandspanError(f"{path}: unknown kind of table. End the name in {' or '.join(writers)}.")
    return writers[path.suffix.lower()]


def _write_csv(path: Path, pieces: Iterator[pa.Table]) -> None:
    from pyarrow import csv

    with path.open("wb") as file:
        for place, piece in enumerate(pieces):
            if place == 0:
                file.write(",".join(piece.column_names).encode() + b"\n")
            csv.write_csv(piece, file, csv.WriteOptions(include_header=False, quoting_style="none"))


def _write_parquet(path: Path, pieces: Iterator[pa.Table]) -> None:
    from pyarrow import parquet

    first = next(pieces)
    with path.open("wb") as file, parquet.ParquetWriter(file, plain(first).schema) as writer:
        for piece in chain([first], pieces):
            writer.write_table(plain(piece))
