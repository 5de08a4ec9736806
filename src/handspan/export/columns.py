"""Arrow columns from NumPy arrays. `pyarrow.array` would import pandas, which takes longer than most exports."""

from collections.abc import Sequence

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


def plain(table: pa.Table) -> pa.Table:
    """Words as ordinary strings, which every reader treats alike."""
    fields = [field.with_type(pa.string()) if pa.types.is_dictionary(field.type) else field for field in table.schema]
    return table.cast(pa.schema(fields))
