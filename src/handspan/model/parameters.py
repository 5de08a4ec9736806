"""Thresholds, as records that say what each one means.

A record is a `NamedTuple` with a docstring, whose fields are written `name: Annotated[float, "meaning"] = value`.
A name ends in its unit where it has one, as in `longest_gap_s`; otherwise the meaning gives the unit.
"""

from collections.abc import Iterator, Mapping
from typing import Any

Records = Mapping[str, Any]  # by the names that a run stores them under


def values_of(records: Records) -> dict[str, dict[str, Any]]:
    """As they come back from JSON, so that stored values can be compared with them."""
    return {
        name: {field: list(value) if isinstance(value, tuple) else value for field, value in record._asdict().items()}
        for name, record in records.items()
    }


def explained(record: Any) -> Iterator[tuple[str, Any, str]]:
    """The name, value and meaning of each of a record's parameters."""
    for name, value in record._asdict().items():
        yield name, value, type(record).__annotations__[name].__metadata__[0]
