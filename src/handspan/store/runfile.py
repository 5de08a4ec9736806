"""What tracking and solving keep in a run file."""

import json
import os
import sqlite3
from collections.abc import Mapping
from typing import Any

from handspan.model.errors import HandspanError
from handspan.model.evidence import Chunk, Evidence
from handspan.model.gaze import Gaze, Lens
from handspan.model.geometry import Array
from handspan.store.database import LAYOUTS, Database, records


class RunFile(Database):
    def begin(self, facts: Mapping[str, Any], clock: Mapping[str, Array], gaze: Gaze | None) -> None:
        """Forget whatever was tracked, though nothing that people said, and start on a video."""
        with self.writing() as database:
            for table in ("facts", "clock", "chunks", "blocks", "edits", "gaze"):
                database.execute(f"DELETE FROM {table}")
            rows = [(name, values.astype(LAYOUTS[name]).tobytes()) for name, values in clock.items()]
            database.executemany("INSERT INTO clock VALUES (?, ?)", rows)
            _set_facts(database, facts)
            if gaze:
                _set_gaze(database, gaze)

    def gaze(self) -> Gaze | None:
        for (text,) in self.query("SELECT json FROM facts WHERE name = 'gaze'"):
            fields = json.loads(text) | {name: records([data], name) for name, data in self.query("SELECT * FROM gaze")}
            return Gaze(**fields | {"lens": fields["lens"] and Lens(*fields["lens"])})
        return None

    def set_gaze(self, gaze: Gaze) -> None:
        with self.writing() as database:
            _set_gaze(database, gaze)

    def facts(self) -> dict[str, Any]:
        return {name: json.loads(value) for name, value in self.query("SELECT name, json FROM facts")}

    def set_facts(self, **facts: Any) -> None:
        with self.writing() as database:
            _set_facts(database, facts)

    def clock(self, name: str) -> Array:
        return records((row[0] for row in self.query("SELECT data FROM clock WHERE name = ?", name)), name)

    def add_chunks(self, chunks: list[Chunk]) -> None:
        """Store evidence together with the tracker's state after it."""
        rows = [
            (chunk.frames.start, chunk.frames.stop, *(table.tobytes() for table in chunk.evidence)) for chunk in chunks
        ]
        with self.writing() as database:
            columns = ", ".join(Evidence._fields)
            database.executemany(f"INSERT INTO chunks (start, stop, {columns}) VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
            _set_facts(database, {"reached": chunks[-1].frames.stop, "state": chunks[-1].state})

    def evidence(self, frames: range) -> Evidence:
        first = "(SELECT coalesce(max(start), 0) FROM chunks WHERE start <= ?)"
        sql = f"SELECT {', '.join(Evidence._fields)} FROM chunks WHERE start >= {first} AND start < ? ORDER BY start"
        rows = self.query(sql, frames.start, frames.stop)
        tables = (records((row[place] for row in rows), name) for place, name in enumerate(Evidence._fields))
        return Evidence(*tables).between(frames.start, frames.stop)

    def whole_table(self, name: str, stop: int) -> Array:
        """One of the evidence's two small tables, `frames` or `sightings`, up to the end of a chunk."""
        return records(
            (row[0] for row in self.query(f"SELECT {name} FROM chunks WHERE start < ? ORDER BY start", stop)), name
        )

    def put_block(self, solved: int, frames: range, tracks: Array) -> None:
        """Nothing reads a block until `publish` names its solution."""
        with self.writing() as database:
            row = (solved, frames.start, frames.stop, tracks.tobytes())
            database.execute("INSERT OR REPLACE INTO blocks VALUES (?, ?, ?, ?)", row)

    def publish(self, solved: int, facts: Mapping[str, Any]) -> None:
        """Make a solution the run's own, unless another process has published as much already."""
        with self.writing() as database:
            (current,) = database.execute("SELECT json FROM facts WHERE name = 'solved'").fetchone()
            if solved > int(current):
                database.execute("DELETE FROM edits")
                _set_facts(database, {**facts, "solved": solved})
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


def _set_gaze(database: sqlite3.Connection, gaze: Gaze) -> None:
    fields = dict(vars(gaze))
    rows = [(name, fields.pop(name).astype(LAYOUTS[name]).tobytes()) for name in Gaze.ARRAYS]
    database.executemany("INSERT OR REPLACE INTO gaze VALUES (?, ?)", rows)
    _set_facts(database, {"gaze": fields, "gaze_edition": os.urandom(8).hex()})


def _set_facts(database: sqlite3.Connection, facts: Mapping[str, Any]) -> None:
    rows = [(name, json.dumps(value, default=lambda array: array.tolist())) for name, value in facts.items()]
    database.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", rows)
