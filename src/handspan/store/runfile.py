"""A run as one SQLite file. It keeps a rollback journal, so at rest a copy of the file alone is complete."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from handspan.files.writing import atomic
from handspan.model.errors import DISK_FULL, HandspanError, explaining_os_errors
from handspan.model.evidence import Chunk, Evidence
from handspan.model.geometry import Array
from handspan.model.tracks import TRACK

APPLICATION_ID = 0x48535041  # "HSPA"
FORMAT_VERSION = 1
SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE clock (times BLOB NOT NULL);
CREATE TABLE chunks (
    start INTEGER PRIMARY KEY, stop INTEGER NOT NULL,
    sightings BLOB NOT NULL, frames BLOB NOT NULL, bodies BLOB NOT NULL, hands BLOB NOT NULL
);
CREATE TABLE blocks (start INTEGER PRIMARY KEY, stop INTEGER NOT NULL, tracks BLOB NOT NULL);
"""
# Every BLOB is an array of these records. Changing one is a new format version, with a migration.
LAYOUTS = {name: table.dtype for name, table in Evidence.empty()._asdict().items()} | {
    "times": np.dtype("<f8"),
    "tracks": TRACK,
}
BUSY_S = 30
_EXPLANATIONS = {
    sqlite3.SQLITE_FULL: DISK_FULL,
    sqlite3.SQLITE_IOERR: "reading or writing failed; the disk may be full. What was saved before is intact.",
    sqlite3.SQLITE_READONLY: "the run or its folder is read-only. Copy it to a place where you can write.",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened for writing. Check the permissions and the free space of its folder.",
    sqlite3.SQLITE_BUSY: "another program is holding this run. Close it and try again.",
    sqlite3.SQLITE_CORRUPT: "the run file is damaged or incomplete. Copy it again, or restore a backup.",
}


def is_run_file(path: Path) -> bool:
    with explaining_os_errors(path), path.open("rb") as file:
        header = file.read(72)
    return header.startswith(b"SQLite format 3\0") and int.from_bytes(header[68:]) == APPLICATION_ID


class RunFile:
    """Each call is one short transaction on its own connection, so any thread or process may read at any time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._address = path.resolve().as_uri()
        if not is_run_file(path):
            raise HandspanError(f"{path}: not a Handspan run. Make one with `handspan track`.")
        (version,) = self._query("PRAGMA user_version")[0]
        if version > FORMAT_VERSION:
            raise HandspanError(f"{path}: written by a later Handspan (run format {version}). Upgrade to open it.")

    @classmethod
    def create(cls, path: Path, force: bool) -> "RunFile":
        with atomic(path, force) as scratch, closing(sqlite3.connect(":memory:")) as database:
            database.executescript(SCHEMA)
            scratch.write_bytes(database.serialize())
        return cls(path)

    def begin(self, facts: Mapping[str, Any], times: Array) -> None:
        """Forget whatever was tracked, and start on a video."""
        with self._transaction() as database:
            for table in ("facts", "clock", "chunks", "blocks"):
                database.execute(f"DELETE FROM {table}")
            database.execute("INSERT INTO clock VALUES (?)", [times.astype(LAYOUTS["times"]).tobytes()])
            _set_facts(database, facts)

    def facts(self) -> dict[str, Any]:
        return {name: json.loads(value) for name, value in self._query("SELECT name, json FROM facts")}

    def set_facts(self, **facts: Any) -> None:
        with self._transaction() as database:
            _set_facts(database, facts)

    def times(self) -> Array:
        return _records(self._query("SELECT times FROM clock")[0], "times")

    def add_chunks(self, chunks: list[Chunk]) -> None:
        """Store evidence together with the tracker's state after it."""
        rows = [
            (chunk.frames.start, chunk.frames.stop, *(table.tobytes() for table in chunk.evidence)) for chunk in chunks
        ]
        with self._transaction() as database:
            columns = ", ".join(Evidence._fields)
            database.executemany(f"INSERT INTO chunks (start, stop, {columns}) VALUES (?, ?, ?, ?, ?, ?)", rows)
            _set_facts(database, {"reached": chunks[-1].frames.stop, "state": chunks[-1].state})

    def evidence(self, frames: range) -> Evidence:
        rows = self._query(f"SELECT {', '.join(Evidence._fields)} {_overlapping('chunks')}", frames.start, frames.stop)
        tables = (_records((row[place] for row in rows), name) for place, name in enumerate(Evidence._fields))
        return Evidence(*tables).between(frames.start, frames.stop)

    def whole_table(self, name: str) -> Array:
        """One of the evidence's two small tables, `frames` or `sightings`, for the whole run."""
        return _records((row[0] for row in self._query(f"SELECT {name} FROM chunks ORDER BY start")), name)

    def put_blocks(self, blocks: Iterable[tuple[range, Array]]) -> None:
        rows = [(frames.start, frames.stop, tracks.tobytes()) for frames, tracks in blocks]
        with self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO blocks VALUES (?, ?, ?)", rows)

    def blocks(self) -> Iterator[tuple[range, Array]]:
        for start, stop in self._query("SELECT start, stop FROM blocks ORDER BY start"):
            yield (
                range(start, stop),
                _records(self._query("SELECT tracks FROM blocks WHERE start = ?", start)[0], "tracks"),
            )

    def _query(self, sql: str, *values: object) -> list[Any]:
        with self._transaction() as database:
            return database.execute(sql, values).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(f"{self._address}?mode=rw", BUSY_S, uri=True)) as database, database:
                yield database
        except sqlite3.DatabaseError as error:
            explanation = _EXPLANATIONS.get(error.sqlite_errorcode & 0xFF)
            if explanation is None:
                raise
            raise HandspanError(f"{self.path}: {explanation}") from error


def _overlapping(table: str) -> str:
    """The rows that hold any of the frames from the first parameter up to the second, found through the index."""
    first = f"(SELECT coalesce(max(start), 0) FROM {table} WHERE start <= ?)"
    return f"FROM {table} WHERE start >= {first} AND start < ? ORDER BY start"


def _set_facts(database: sqlite3.Connection, facts: Mapping[str, Any]) -> None:
    rows = [(name, json.dumps(value, default=lambda array: array.tolist())) for name, value in facts.items()]
    database.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", rows)


def _records(data: Iterable[bytes], table: str) -> Array:
    return np.frombuffer(bytearray().join(data), LAYOUTS[table])
