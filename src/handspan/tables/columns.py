"""Arrow columns from NumPy arrays. `pyarrow.array` would import pandas, which takes longer than most exports."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from handspan.model.geometry import Array


def numbers(values: Array, known: Array | None = None) -> pa.Array:
    validity = None if known is None else pa.py_buffer(np.packbits(known, bitorder="little"))
    data = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, data])


def decimals(values: Array, places: int) -> pa.Array:
    """NaN becomes a missing value."""
    return numbers(np.round(values.astype(float), places) + 0.0, ~np.isnan(values))


def words(codes: Array, vocabulary: Sequence[str]) -> pa.Array:
    """A negative code becomes a missing value."""
    encoded = [word.encode() for word in vocabulary]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    texts = pa.Array.from_buffers(pa.string(), len(encoded), [None, *map(pa.py_buffer, (offsets, b"".join(encoded)))])
    return pa.DictionaryArray.from_arrays(numbers(np.maximum(codes, 0).astype(np.int32), codes >= 0), texts)


def texts(values: Sequence[str | None]) -> pa.Array:
    codes = {word: code for code, word in enumerate(dict.fromkeys(filter(None, values)))}
    return words(np.array([codes.get(value or "", -1) for value in values], int), list(codes) or [""])


def flags(values: Array, known: Array) -> pa.Array:
    bits = [pa.py_buffer(np.packbits(column, bitorder="little")) for column in (known, values)]
    return pa.Array.from_buffers(pa.bool_(), len(values), bits)


def from_records(records: Sequence[Mapping[str, Any]], kinds: Mapping[str, type], places: int = 4) -> pa.Table:
    """What a record lacks is missing. Times keep six decimals, and other numbers `places`."""
    columns = {}
    for name, kind in kinds.items():
        values = [record.get(name) for record in records]
        if kind is str:
            columns[name] = texts(values)
        elif kind is float:
            columns[name] = decimals(np.array(values, float), 6 if name.endswith("_s") else places)
        else:
            known, filled = np.array([value is not None for value in values], bool), [value or 0 for value in values]
            columns[name] = (
                flags(np.array(filled, bool), known) if kind is bool else numbers(np.array(filled, np.int64), known)
            )
    return pa.table(columns)


def plain(table: pa.Table) -> pa.Table:
    """Words as ordinary strings, which every reader treats alike."""
    fields = [field.with_type(pa.string()) if pa.types.is_dictionary(field.type) else field for field in table.schema]
    return table.cast(pa.schema(fields))
