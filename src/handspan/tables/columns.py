"""Arrow columns from NumPy arrays. `pyarrow.array` would import pandas, which takes longer than most exports."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from handspan.model.geometry import Array
from handspan.model.tracks import NameOf, person_name
from handspan.tables.rows import Rows, Words
from handspan.tables.schema import Column, Schema


def numbers(values: Array, known: Array | None = None) -> pa.Array:
    data = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [_bits(known), data])


def decimals(values: Array, places: int) -> pa.Array:
    """NaN becomes a missing value."""
    return numbers(np.round(values.astype(float), places) + 0.0, ~np.isnan(values))


def table_of(schema: Schema, rows: Rows, name_of: NameOf = person_name) -> pa.Table:
    """The schema's columns, in its order and with its rounding. What a record lacks is missing."""
    if not isinstance(rows, Mapping):
        rows = {column.name: [record.get(column.name) for record in rows] for column in schema.columns}
    return pa.table({column.name: array_of(column, rows[column.name], name_of) for column in schema.columns})


def array_of(column: Column, values: Any, name_of: NameOf = person_name) -> pa.Array:
    if column.type == "string":
        return _words(*values) if isinstance(values, Words) else _texts(list(values))
    if isinstance(values, np.ndarray) and values.dtype.kind in "iub":
        known = None
    else:
        values = np.asarray(values, float)
        known = ~np.isnan(values)
    if column.type == "number":
        return decimals(values, column.decimals)
    whole = (values if known is None else np.where(known, values, -1)).astype(np.int64)
    if column.type == "person":
        return _words(whole, [name_of(person) for person in range(whole.max(initial=0) + 1)])
    if column.type == "integer":
        return numbers(whole, known)
    return pa.Array.from_buffers(pa.bool_(), len(whole), [_bits(known), _bits(whole > 0)])


def data_frame(pieces: Iterable[pa.Table]) -> Any:
    return pa.concat_tables(map(plain, pieces)).to_pandas()


def plain(table: pa.Table) -> pa.Table:
    """Words as ordinary strings, which every reader treats alike."""
    fields = [field.with_type(pa.string()) if pa.types.is_dictionary(field.type) else field for field in table.schema]
    return table.cast(pa.schema(fields))


def _bits(flags: Array | None) -> pa.Buffer | None:
    return None if flags is None else pa.py_buffer(np.packbits(flags, bitorder="little"))


def _words(codes: Array, vocabulary: Sequence[str]) -> pa.Array:
    """A negative code becomes a missing value."""
    encoded = [word.encode() for word in vocabulary]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    texts = pa.Array.from_buffers(pa.string(), len(encoded), [None, *map(pa.py_buffer, (offsets, b"".join(encoded)))])
    return pa.DictionaryArray.from_arrays(numbers(np.maximum(codes, 0).astype(np.int32), codes >= 0), texts)


def _texts(values: Sequence[str | None]) -> pa.Array:
    codes = {word: code for code, word in enumerate(dict.fromkeys(filter(None, values)))}
    return _words(np.array([codes.get(value or "", -1) for value in values], int), list(codes) or [""])
