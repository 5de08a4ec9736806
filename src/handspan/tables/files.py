"""Writing a table piece by piece, so that memory does not grow with the video."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from handspan.files.writing import atomic
from handspan.model.errors import HandspanError
from handspan.tables import dictionary
from handspan.tables.columns import plain
from handspan.tables.schema import TABLE_SUFFIXES, Schema


def write_table(
    path: Path, schema: Schema, pieces: Iterable[pa.Table], force: bool, inputs: Sequence[Path] = (), **about: object
) -> list[Path]:
    """One or more pieces as the kind of file that the name says, with their data dictionary. Gives the files written.

    A Parquet file holds its dictionary, since a file beside it would break reading a folder as one table.
    """
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise HandspanError(f"{path}: unknown kind of table. End the name in {' or '.join(TABLE_SUFFIXES)}.")
    with atomic(path, force, inputs) as scratch, scratch.open("wb") as file:
        first = next(pieces := iter(pieces))
        text = dictionary.text_of([dictionary.entry(path.name, schema, first.column_names) | about])
        if path.suffix.lower() == ".parquet":
            _write_parquet(file, first, pieces, text)
            return [path]
        dictionary.check_place(beside := dictionary.beside(path), force, inputs)
        write_csv(file, chain([first], pieces))
    dictionary.save(beside, text)
    return [path, beside]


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


def _write_parquet(file: BinaryIO, first: pa.Table, others: Iterable[pa.Table], described: str) -> None:
    from pyarrow import parquet

    with parquet.ParquetWriter(file, plain(first).schema) as writer:
        for piece in chain([first], others):
            writer.write_table(plain(piece))
        writer.add_key_value_metadata({"dictionary": described})
