"""Options that are declared once, as fields of a record, for both the command line and Python.

A field is written `name: Annotated[type, Option(...)] = default`.
"""

from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any, NamedTuple


class Option(NamedTuple):
    meaning: str
    placeholder: str | tuple[str, ...] | None = None  # for its values in the command's help; a flag has none
    parse: Callable[[str], Any] = str
    repeats: bool = False


Options = dict[str, tuple[Option, Any]]  # by name, each with its default


def options_of(record: Any, *only: str) -> Options:
    declared = {field.name: (field.type.__metadata__[0], field.default) for field in fields(record)}  # type: ignore[union-attr]
    return {name: declared[name] for name in only or declared}


def pick[Record](record: type[Record], given: Mapping[str, Any]) -> Record:
    """A record of those among the `given` options that are its own."""
    return record(**{name: given[name] for name in options_of(record) if name in given})
