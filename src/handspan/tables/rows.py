"""The two forms in which a table's rows can be given. None and NaN are missing values."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from handspan.model.geometry import Array

Record = dict[str, Any]
Rows = Sequence[Mapping[str, Any]] | Mapping[str, Any]  # a record for each row, or an array for each column


class Words(NamedTuple):
    """A column of text as places in a vocabulary, which is quick for long tables. A negative place is missing."""

    codes: Array
    vocabulary: Sequence[str]
