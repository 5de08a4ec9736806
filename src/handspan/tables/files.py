"""Writing a table piece by piece, so that memory does not grow with the video."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from handspan.files.writing import atomic
from handspan.model.errors import HandspanError
from handspan.tables.columns import plain


def write_table(path: Path, pieces: Iterator[pa.Table], force: bool, inputs: Iterable[Path] = ()) -> None:
    """One or more pieces, as the kind of file that the name says."""
    writers = {".csv": _write_csv, ".parquet": _write_parquet}
    if path.suffix.lower() not in writers:
        raise HandspanError(f"{path}: unknown kind of table. End the name in {' or '.join(writers)}.")
    with atomic(path, force, inputs) as scratch:
        writers[path.suffix.lower()](scratch, pieces)


def write_csv(file: BinaryIO, pieces: Iterable[pa.Table]) -> None:
    from pyarrow import csv

    for place, piece in enumerate(pieces):
        if place == 0:
            file.write(",".join(piece.column_names).encode() + b"\n")
        # Arrow quotes all words or none, and most tables need none.
        special = any(set(word or "") & set(',";\r\n') for column in piece.columns for word in _words_in(column))
        options = csv.WriteOptions(include_header=False, quoting_style="needed" if special else "none")
        for batch in piece.to_batches():
            if len(batch):  # for an empty one, Arrow writes out whatever was in its buffer
                csv.write_csv(batch, file, options)


def _words_in(column: pa.ChunkedArray) -> list[str | None]:
    if pa.types.is_dictionary(column.type):
        return [word for chunk in column.chunks for word in chunk.dictionary.to_pylist()]
    return column.unique().to_pylist() if pa.types.is_string(column.type) else []


def _write_csv(path: Path, pieces: Iterator[pa.Table]) -> None:
    with path.open("wb") as file:
        write_csv(file, pieces)


def _write_parquet(path: Path, pieces: Iterator[pa.Table]) -> None:
    from pyarrow import parquet

    first = next(pieces)
    with path.open("wb") as file, parquet.ParquetWriter(file, plain(first).schema) as writer:
        for piece in chain([first], pieces):
            writer.write_table(plain(piece))
