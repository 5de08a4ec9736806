"""The SQLite file under a run. It keeps a rollback journal, so at rest a copy of the file alone is complete."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

import numpy as np

from handspan.files.writing import atomic
from handspan.model.answers import CLICK_PATH
from handspan.model.errors import DISK_FULL, HandspanError, explaining_os_errors
from handspan.model.evidence import Evidence
from handspan.model.gaze import SAMPLE, SPAN
from handspan.model.geometry import Array
from handspan.model.lessons import READING
from handspan.model.spelling import call, either, option
from handspan.model.tracks import TRACK
from handspan.store import checksums, reserve
from handspan.store.fields import EVIDENCE

APPLICATION_ID = 0x48535041  # "HSPA"
FIRST_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = 1;

-- What tracking found.
CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE clock (name TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE chunks (
    start INTEGER PRIMARY KEY, stop INTEGER NOT NULL,
    sightings BLOB NOT NULL, frames BLOB NOT NULL, bodies BLOB NOT NULL, hands BLOB NOT NULL, blobs BLOB NOT NULL
);
-- Tracks, solved from the evidence before the frame `solved`.
CREATE TABLE blocks (
    solved INTEGER, start INTEGER, stop INTEGER NOT NULL, tracks BLOB NOT NULL, PRIMARY KEY (solved, start)
);

-- What people said. Rows are only ever added.
CREATE TABLE steps (
    number INTEGER PRIMARY KEY, action TEXT NOT NULL,
    author TEXT NOT NULL, given_at TEXT NOT NULL, answers TEXT NOT NULL
);
CREATE TABLE audits (
    number INTEGER PRIMARY KEY, frame INTEGER NOT NULL,
    author TEXT NOT NULL, given_at TEXT NOT NULL, labels TEXT NOT NULL
);
-- What followed from each answer: the path of its click through the images, and its edit of the current blocks.
CREATE TABLE trails (step INTEGER, place INTEGER, trail BLOB NOT NULL, PRIMARY KEY (step, place));
CREATE TABLE edits (step INTEGER, place INTEGER, json TEXT NOT NULL, tracks BLOB NOT NULL, PRIMARY KEY (step, place));
"""
# Each leads to the next format. A file is brought up to date when it is first written to, so reading never needs it.
MIGRATIONS = [
    ["CREATE TABLE gaze (name TEXT PRIMARY KEY, data BLOB NOT NULL)", "ALTER TABLE audits ADD COLUMN gaze TEXT"],
    [
        *(f"ALTER TABLE chunks ADD COLUMN {name} BLOB NOT NULL DEFAULT x''" for name in ("heads", "peaks")),
        "ALTER TABLE steps ADD COLUMN format INTEGER NOT NULL DEFAULT 2",
        # Further places where the people of an answer were, for when its own are not tracked again.
        "CREATE TABLE anchors (step INTEGER, place INTEGER, json TEXT NOT NULL, PRIMARY KEY (step, place))",
        # What was learned from the answers up to a step. It holds while that step stands.
        "CREATE TABLE lessons (step INTEGER PRIMARY KEY, taught_by TEXT NOT NULL, answers INTEGER NOT NULL, "
        "readings BLOB NOT NULL)",
        "CREATE TABLE checksums (name TEXT PRIMARY KEY, total INTEGER NOT NULL) WITHOUT ROWID",
        "CREATE TABLE reserve (data BLOB NOT NULL)",
        f"INSERT INTO reserve VALUES (zeroblob({reserve.SIZE}))",
    ],
]
FORMAT_VERSION = 1 + len(MIGRATIONS)
# Every BLOB is an array of these records. Changing one is a new format version, with a migration.
LAYOUTS = {EVIDENCE[name]: table.dtype for name, table in Evidence.empty()._asdict().items()} | {
    "times": np.dtype("<f8"),
    "keys": np.dtype("<i8"),
    "keyframes": np.dtype("<i8"),
    "tracks": TRACK,
    "trail": CLICK_PATH,
    "readings": READING,
    "samples": SAMPLE,
    "stamps": np.dtype("<f8"),
    "fixations": SPAN,
}
BUSY_S = 30
_EXPLANATIONS = {
    sqlite3.SQLITE_FULL: DISK_FULL,
    sqlite3.SQLITE_IOERR: "reading or writing failed; the disk may be full. What was saved before is intact.",
    sqlite3.SQLITE_READONLY: "the run or its folder is read-only. Copy it to a place where you can write.",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened for writing. Check the permissions and the free space of its folder.",
    sqlite3.SQLITE_BUSY: "another program is holding this run. Close it and try again.",
}


class DamagedError(HandspanError):
    def __init__(self, path: object) -> None:
        super().__init__(
            f"{path}: the run file is damaged or incomplete. Copy it again, or "
            f"{either('repeat the track command', 'track it')} with {option('again', True)}, which saves the answers."
        )


def address_of(path: PurePath) -> str:
    """SQLite refuses a host in an address, so a network drive's server is written as part of the path."""
    return "file:///" + quote(os.fsencode(path.as_posix().removeprefix("/")), safe="/:")


def is_run_file(path: Path) -> bool:
    with explaining_os_errors(path), path.open("rb") as file:
        header = file.read(72)
    return header.startswith(b"SQLite format 3\0") and int.from_bytes(header[68:]) == APPLICATION_ID


def create(path: Path, force: bool) -> None:
    with atomic(path, force) as scratch, closing(sqlite3.connect(":memory:")) as database:
        database.executescript(FIRST_SCHEMA)
        checksums.register(database)
        with database:
            _migrate(database)
        scratch.write_bytes(database.serialize())


def _migrate(database: sqlite3.Connection) -> None:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    for reached, statements in enumerate(MIGRATIONS[version - 1 :], version + 1):
        for statement in [*statements, f"PRAGMA user_version = {reached}"]:
            database.execute(statement)
    if version < FORMAT_VERSION:
        checksums.take_anew(database)


def records(data: Iterable[bytes], layout: str) -> Array:
    return np.frombuffer(bytearray().join(data), LAYOUTS[layout])


class Database:
    """Each use is one short transaction on its own connection, so any thread or process may read at any time."""

    def __init__(self, path: Path, verified: bool = False) -> None:
        self.path, self._verified = path, verified
        self._address = address_of(path.resolve())
        if not is_run_file(path):
            raise HandspanError(f"{path}: not a Handspan run. Make one with {call('track')}.")
        (version,) = self.query("PRAGMA user_version")[0]
        if version > FORMAT_VERSION:
            raise HandspanError(f"{path}: written by a later Handspan (run format {version}). Upgrade to open it.")

    def verify(self) -> None:
        """Refuse a file that is cut short or has changed since it was written. This reads all of it, once."""
        if self._verified:
            return
        with self._connection() as connection:
            connection.execute("BEGIN")
            pages, size = connection.execute("SELECT * FROM pragma_page_count, pragma_page_size").fetchone()
            if (
                self.path.stat().st_size < pages * size
                or connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",)
                or not all(checksums.is_intact(connection, table) for table in checksums.tables(connection))
            ):
                raise DamagedError(self.path)
        self._verified = True

    def query(self, sql: str, *values: object) -> list[Any]:
        with self._connection() as connection:
            return connection.execute(sql, values).fetchall()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """All or nothing, with other writers shut out from the start, and on disk when it ends."""
        with self._connection() as connection, connection:
            connection.execute("PRAGMA temp_store = MEMORY")
            connection.execute("BEGIN IMMEDIATE")
            _migrate(connection)
            checksums.keep_up(connection)
            yield connection
            reserve.catch_up(connection)

    def copy_to(self, path: Path) -> None:
        with self._connection() as connection, closing(sqlite3.connect(path)) as copy:
            connection.backup(copy)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(f"{self._address}?mode=rw", timeout=BUSY_S, uri=True)) as connection:
                checksums.register(connection)
                yield connection
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            # With no code, it is text that is not UTF-8.
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise DamagedError(self.path) from error
            if code not in _EXPLANATIONS:
                raise
            raise HandspanError(f"{self.path}: {_EXPLANATIONS[code]}") from error
