"""A checksum for each table: the sum of those of its rows, so that a write updates it without reading the rest.

SQLite notices damage to its own structure, but not to what it stores.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Mapping

import numpy as np

from handspan.model.tracks import TRACK, Part

_JSON_COLUMNS = {"facts": "json", "steps": "answers", "audits": "labels", "edits": "json"}


def register(database: sqlite3.Connection) -> None:
    database.create_function("checksum", -1, _of_row, deterministic=True)


def tables(database: sqlite3.Connection) -> list[str]:
    found = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    return [name for (name,) in found if name not in ("checksums", "reserve")]


def take_anew(database: sqlite3.Connection) -> None:
    for table in tables(database):
        database.execute("INSERT OR REPLACE INTO checksums VALUES (?, ?)", (table, _total(database, table)))


def keep_up(database: sqlite3.Connection) -> None:
    """Follow this connection's writes. Rows are only ever inserted, replaced or deleted."""
    database.execute("PRAGMA recursive_triggers = ON")  # so that replacing a row counts as deleting it
    for table in tables(database):
        for action, sign, row in (("INSERT", "+", "new"), ("DELETE", "-", "old")):
            database.execute(
                f"CREATE TEMP TRIGGER {table}_{row} AFTER {action} ON {table} BEGIN UPDATE checksums "
                f"SET total = total {sign} {_expression(database, table, row)} WHERE name = '{table}'; END"
            )


def stored(database: sqlite3.Connection, table: str) -> int | None:
    return database.execute("SELECT max(total) FROM checksums WHERE name = ?", [table]).fetchone()[0]


def is_intact(database: sqlite3.Connection, table: str) -> bool:
    """Formats 1 and 2 have no checksums, but damage still shows in their JSON and their tracks."""
    try:
        if database.execute("PRAGMA table_info(checksums)").fetchone():
            return stored(database, table) == _total(database, table)
        if table in _JSON_COLUMNS:
            for (text,) in database.execute(f"SELECT CAST({_JSON_COLUMNS[table]} AS BLOB) FROM {table}"):
                json.loads(text)
        if table == "blocks":  # in which everyone has a row for each part
            blocks = (np.frombuffer(data, TRACK)["part"] for (data,) in database.execute("SELECT tracks FROM blocks"))
            return all((parts == np.arange(len(parts)) % len(Part)).all() for parts in blocks)
    except ValueError, TypeError:
        return False
    return True


def of_rows(rows: Iterable[Mapping[str, object]]) -> int:
    """What a table of these rows, of text and whole numbers, would have."""
    return sum(_of_row(*(str(value).encode() for value in row.values())) for row in rows)


def _of_row(*values: bytes | None) -> int:
    checksum = 0
    for value in values:
        checksum = zlib.crc32(b"\0", zlib.crc32(value or b"", checksum))
    return checksum


def _expression(database: sqlite3.Connection, table: str, row: str) -> str:
    columns = database.execute("SELECT name FROM pragma_table_info(?)", [table])
    return "checksum({})".format(", ".join(f"CAST({row}.{name} AS BLOB)" for (name,) in columns))


def _total(database: sqlite3.Connection, table: str) -> int:
    (total,) = database.execute(f"SELECT sum({_expression(database, table, table)}) FROM {table}").fetchone()
    return total or 0
