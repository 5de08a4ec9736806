"""Data dictionaries: what each column of an exported table means, as a Frictionless data package."""

import json
from collections.abc import Container, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from handspan.files.writing import atomic, check_output
from handspan.model.version import VERSION
from handspan.tables.schema import Schema

Entry = dict[str, Any]


def beside(table: Path) -> Path:
    """The name has no `.csv` in it, so that programs which read every CSV file of a folder pass it over."""
    return table.with_suffix(".dictionary.json")


def entry(file_name: str, schema: Schema, present: Container[str]) -> Entry:
    """Of those columns that are `present` in the file."""
    fields = [
        {"name": name, "type": "string" if kind == "person" else kind, "description": meaning}
        | ({"unit": unit} if unit else {})
        for name, kind, meaning, unit, _ in schema.columns
        if name in present
    ]
    return {"name": schema.name, "path": file_name, "description": schema.description, "schema": {"fields": fields}}


def text_of(entries: Sequence[Entry]) -> str:
    return json.dumps({"handspan": VERSION, "resources": entries}, indent=2) + "\n"


def check_place(path: Path, force: bool, inputs: Sequence[Path] = ()) -> None:
    """An earlier dictionary is replaced unasked, since it must match its table. Anyone else's file is not."""
    is_ours = False
    with suppress(OSError, ValueError, TypeError):
        is_ours = set(json.loads(path.read_bytes())) == {"handspan", "resources"}
    check_output(path, force or is_ours, inputs)


def save(path: Path, text: str) -> None:
    with atomic(path, force=True) as scratch:
        scratch.write_text(text, "ascii")
