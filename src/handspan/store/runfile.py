"""What tracking and solving keep in a run file."""

import json
import os
import sqlite3
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from handspan.model.errors import HandspanError
from handspan.model.evidence import Chunk, Evidence
from handspan.model.gaze import Gaze, digest_of
from handspan.model.geometry import Array
from handspan.model.uncertain import Link, Sighting
from handspan.model.version import VERSION
from handspan.store.database import LAYOUTS, DamagedError, Database, records
from handspan.store.fields import EVIDENCE, GAZE, GAZE_ARRAYS, LINK, SIGHTING

_COLUMNS = [EVIDENCE[name] for name in Evidence._fields]
_EVIDENCE = ", ".join(_COLUMNS)


class RunFile(Database):
    def begin(self, frames: range, facts: Mapping[str, Any], clock: Mapping[str, Array], gaze: Gaze | None) -> None:
        """Forget whatever was tracked, though nothing that people said, and start on some frames of a video."""
        progress = {"frames": [frames.start, frames.stop], "reached": frames.start, "solved": frames.start}
        # The attempt tells open pages that the run was tracked again.
        facts = {**facts, **progress, "version": VERSION, "attempt": os.urandom(8).hex()}
        facts |= {name: [] for name in ("people", "damage", "links", "sightings")}
        with self.writing() as database:
            if gaze:
                _note_other_gaze(database, gaze)
            database.execute("DELETE FROM facts WHERE name != 'gazes'")
            for table in ("clock", "chunks", "blocks", "edits", "gaze"):
                database.execute(f"DELETE FROM {table}")
            rows = [(name, values.astype(LAYOUTS[name]).tobytes()) for name, values in clock.items()]
            database.executemany("INSERT INTO clock VALUES (?, ?)", rows)
            _set_facts(database, facts)
            if gaze:
                _set_gaze(database, gaze)

    def gaze(self) -> Gaze | None:
        for (text,) in self.query("SELECT json FROM facts WHERE name = 'gaze'"):
            arrays = {name: records([data], name) for name, data in self.query("SELECT * FROM gaze")}
            return GAZE.load(json.loads(text), **{attribute: arrays[name] for attribute, name in GAZE_ARRAYS.items()})
        return None

    def set_gaze(self, gaze: Gaze) -> None:
        with self.writing() as database:
            _note_other_gaze(database, gaze)
            _set_gaze(database, gaze)

    def facts(self) -> dict[str, Any]:
        try:
            return {name: json.loads(value) for name, value in self.query("SELECT name, json FROM facts")}
        except (ValueError, TypeError) as error:
            raise DamagedError(self.path) from error

    def set_facts(self, **facts: Any) -> None:
        with self.writing() as database:
            _set_facts(database, facts)

    def clock(self, name: str) -> Array:
        return records((row[0] for row in self.query("SELECT data FROM clock WHERE name = ?", name)), name)

    def add_chunks(self, chunks: list[Chunk]) -> None:
        """Store evidence together with the tracker's state after it."""
        with self.writing() as database:
            for chunk in chunks:
                _put_chunk(database, chunk.frames, chunk.evidence._replace(sightings=_sightings_of(chunk)))
                if len(late := chunk.late.frames["frame"]):
                    sql = f"SELECT start, stop, {_EVIDENCE} FROM chunks WHERE stop > ? AND start <= ?"
                    for start, stop, *row in database.execute(sql, (int(late.min()), int(late.max()))).fetchall():
                        more = chunk.late.between(start, stop)._replace(sightings=chunk.late.sightings[:0])
                        _put_chunk(database, range(start, stop), _evidence_of([row]).with_late(more))
            _set_facts(database, {"reached": chunks[-1].frames.stop, "state": chunks[-1].state})

    def evidence(self, frames: range) -> Evidence:
        first = "(SELECT coalesce(max(start), 0) FROM chunks WHERE start <= ?)"
        sql = f"SELECT {self._columns(_COLUMNS)} FROM chunks WHERE start >= {first} AND start < ? ORDER BY start"
        return _evidence_of(self.query(sql, frames.start, frames.stop)).between(frames.start, frames.stop)

    def whole_table(self, name: str, stop: int) -> Array:
        """One of the evidence's small tables, `frames`, `heads` or `sightings`, up to the end of a chunk."""
        column = EVIDENCE[name]
        rows = self.query(f"SELECT {self._columns([column])} FROM chunks WHERE start < ? ORDER BY start", stop)
        return records((row[0] for row in rows), column)

    def _columns(self, names: Iterable[str]) -> str:
        """Tables that an earlier format lacks are read as empty."""
        present = {name for (name,) in self.query("SELECT name FROM pragma_table_info('chunks')")}
        return ", ".join(name if name in present else "x''" for name in names)

    def put_block(self, solved: int, frames: range, tracks: Array) -> None:
        """Nothing reads a block until `publish` names its solution."""
        with self.writing() as database:
            row = (solved, frames.start, frames.stop, tracks.tobytes())
            database.execute("INSERT OR REPLACE INTO blocks VALUES (?, ?, ?, ?)", row)

    def publish(self, solved: int, facts: Mapping[str, Any], links: list[Link], sightings: list[Sighting]) -> None:
        """Make a solution the run's own, unless another process has published as much already."""
        doubts = {"links": [*map(LINK.dump, links)], "sightings": [*map(SIGHTING.dump, sightings)]}
        with self.writing() as database:
            (current,) = database.execute("SELECT json FROM facts WHERE name = 'solved'").fetchone()
            if solved > int(current):
                database.execute("DELETE FROM edits")
                _set_facts(database, {**facts, **doubts, "solved": solved})
            database.execute("DELETE FROM blocks WHERE solved < ?", [max(solved, int(current))])

    def block_ranges(self, solved: int) -> list[range]:
        return [
            range(*row) for row in self.query("SELECT start, stop FROM blocks WHERE solved = ? ORDER BY start", solved)
        ]

    def block(self, solved: int, frames: range) -> Array:
        rows = self.query("SELECT tracks FROM blocks WHERE solved = ? AND start = ?", solved, frames.start)
        if not rows:
            raise HandspanError(f"{self.path}: tracking changed the run while it was being read. Try again.")
        return records(rows[0], "tracks")


def _evidence_of(rows: list[Any]) -> Evidence:
    return Evidence(*(records((row[place] for row in rows), name) for place, name in enumerate(_COLUMNS)))


def _sightings_of(chunk: Chunk) -> Array:
    return np.concatenate([chunk.evidence.sightings, chunk.late.sightings])


def _put_chunk(database: sqlite3.Connection, frames: range, evidence: Evidence) -> None:
    row = (frames.start, frames.stop, *(table.tobytes() for table in evidence))
    database.execute(
        f"INSERT OR REPLACE INTO chunks (start, stop, {_EVIDENCE}) VALUES ({', '.join('?' * len(row))})", row
    )


def _note_other_gaze(database: sqlite3.Connection, gaze: Gaze) -> None:
    """The fact `gazes` lists each gaze that the run has had, with the last step and audit given before it came."""
    stored = database.execute("SELECT data FROM gaze WHERE name = 'samples'").fetchone()
    (noted,) = database.execute("SELECT coalesce(max(json), '[]') FROM facts WHERE name = 'gazes'").fetchone()
    gazes = json.loads(noted)
    if stored and not gazes:
        gazes = [[digest_of(records(stored, "samples")), 0, 0]]
    if gazes and gazes[-1][0] != (digest := digest_of(gaze.samples)):
        last = "(SELECT coalesce(max(number), 0) FROM {})"
        before = database.execute(f"SELECT {last.format('steps')}, {last.format('audits')}").fetchone()
        _set_facts(database, {"gazes": [*gazes, [digest, *before]]})


def _set_gaze(database: sqlite3.Connection, gaze: Gaze) -> None:
    rows = [(name, getattr(gaze, attribute).astype(LAYOUTS[name]).tobytes()) for attribute, name in GAZE_ARRAYS.items()]
    database.executemany("INSERT OR REPLACE INTO gaze VALUES (?, ?)", rows)
    _set_facts(database, {"gaze": GAZE.dump(gaze), "gaze_edition": os.urandom(8).hex()})


def _set_facts(database: sqlite3.Connection, facts: Mapping[str, Any]) -> None:
    rows = [(name, json.dumps(value, default=lambda array: array.tolist())) for name, value in facts.items()]
    database.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", rows)
