"""What people said about a run. Undoing and redoing are entries too, so nothing is ever lost."""

import json
import os
import sqlite3
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, NamedTuple

from handspan.model.answers import Answer, Edit, Spares, Step
from handspan.model.errors import HandspanError
from handspan.model.geometry import Array
from handspan.model.lessons import Lesson
from handspan.store.database import FORMAT_VERSION, Database, records
from handspan.store.fields import ANCHOR, ANSWER, EDIT

_REVISION = """SELECT
    (SELECT json FROM facts WHERE name = 'attempt'),
    (SELECT json FROM facts WHERE name = 'solved'),
    (SELECT json FROM facts WHERE name = 'gaze_edition'),
    (SELECT json FROM facts WHERE name = 'lesson_edition'),
    (SELECT number || given_at || author FROM steps ORDER BY number DESC LIMIT 1)"""
KEPT_LESSONS = 4  # so that undoing an answer falls back on an earlier one
_AUDITS = "SELECT * FROM audits ORDER BY number"
Applied = tuple[Edit, Array]  # of one answer: its edit, and any click path newly followed for it


class StaleError(HandspanError):
    """The run has changed since whoever is writing last looked."""


class History(NamedTuple):
    standing: list[Step]
    undone: list[Step]  # the last can be redone


class AuditEntry(NamedTuple):
    number: int
    frame: int
    labels: Any  # None withdraws the frame's earlier entry
    gaze: str | None = None  # which format 1 lacks


class Journal:
    def __init__(self, database: Database) -> None:
        self._database = database

    def revision(self) -> str:
        """Changes whenever the tracks or the gaze do."""
        return repr(self._database.query(_REVISION)[0])

    def is_empty(self) -> bool:
        return not self._database.query("SELECT 1 FROM steps UNION ALL SELECT 1 FROM audits LIMIT 1")

    def history(self) -> History:
        history = History([], [])
        rows = self._database.query("SELECT * FROM steps ORDER BY number")
        for number, action, author, given_at, text, *format in rows:
            if action == "answer":
                answers = [*map(ANSWER.load, json.loads(text))]
                history.standing.append(Step(number, author, given_at, answers, *format))
                history.undone.clear()
            elif action == "undo":
                history.undone.append(history.standing.pop())
            else:
                history.standing.append(history.undone.pop())
        return history

    def edits(self) -> dict[int, list[Edit]]:
        """By step. A step that has none must be applied to the tracks again."""
        edits: dict[int, list[Edit]] = {}
        for step, text, tracks in self._database.query("SELECT step, json, tracks FROM edits ORDER BY step, place"):
            edits.setdefault(step, []).append(EDIT.load(json.loads(text), rows=records([tracks], "tracks")))
        return edits

    def click_path(self, step: int, place: int) -> Array:
        rows = self._database.query("SELECT trail FROM trails WHERE step = ? AND place = ?", step, place)
        return records((row[0] for row in rows), "trail")

    def spares(self) -> dict[tuple[int, int], Spares]:
        """By step and place."""
        has_any = self._database.query("PRAGMA table_info(anchors)")
        fields = {name: field for field, name in ANSWER.names.items()}
        return {
            (step, place): {fields[name]: [*map(ANCHOR.load, found)] for name, found in json.loads(text).items()}
            for step, place, text in (self._database.query("SELECT * FROM anchors") if has_any else ())
        }

    def keep_spares(self, spares: dict[tuple[int, int], Spares]) -> None:
        with self._database.writing() as database:
            rows = [
                (*key, json.dumps({ANSWER.names[field]: [*map(ANCHOR.dump, found[field])] for field in found}))
                for key, found in spares.items()
            ]
            database.executemany("INSERT OR REPLACE INTO anchors VALUES (?, ?, ?)", rows)

    def of_this_gaze(self, table: str) -> Callable[[int], bool]:
        """Whether the row of some number in `steps` or `audits` was given while the run had its present gaze."""
        found = self._database.query("SELECT json FROM facts WHERE name = 'gazes'")
        digests, steps, audits = zip(*(json.loads(found[0][0]) if found else [("", 0, 0)]), strict=True)
        return lambda number: digests[bisect_left(steps if table == "steps" else audits, number) - 1] == digests[-1]

    def add(self, revision: str, author: str, answers: list[Answer], applied: list[Applied]) -> tuple[Step, str]:
        """The new step, and the revision after it."""
        with self._unchanged_since(revision) as database:
            step = _append(database, "answer", author, answers)
            _keep(database, step.number, applied)
            return step, repr(database.execute(_REVISION).fetchone())

    def keep(self, revision: str, applied: dict[int, list[Applied]]) -> None:
        with self._unchanged_since(revision) as database:
            for step, of_step in applied.items():
                _keep(database, step, of_step)

    def lesson(self, standing: Iterable[Step]) -> Lesson | None:
        """The latest that was learned from standing steps alone."""
        has_any = self._database.query("PRAGMA table_info(lessons)")
        kept = {step for (step,) in (self._database.query("SELECT step FROM lessons") if has_any else ())}
        for step in sorted(kept & {step.number for step in standing})[-1:]:
            for *facts, readings in self._database.query("SELECT * FROM lessons WHERE step = ?", step):
                return Lesson._make([*facts, records([readings], "readings")])
        return None

    def keep_lesson(self, revision: str, lesson: Lesson) -> str:
        """Gives the revision after it."""
        with self._unchanged_since(revision) as database:
            latest = "SELECT step FROM lessons ORDER BY step DESC LIMIT ?"
            database.execute(f"DELETE FROM lessons WHERE step NOT IN ({latest})", [KEPT_LESSONS - 1])
            row = (lesson.step, lesson.taught_by, lesson.answers, lesson.readings.tobytes())
            database.execute("INSERT OR REPLACE INTO lessons VALUES (?, ?, ?, ?)", row)
            edition = json.dumps(os.urandom(8).hex())
            database.execute("INSERT OR REPLACE INTO facts VALUES ('lesson_edition', ?)", [edition])
            return repr(database.execute(_REVISION).fetchone())

    def move(self, revision: str, action: str, author: str, count: int) -> None:
        """Undo or redo some steps."""
        with self._unchanged_since(revision) as database:
            for _ in range(count):
                _append(database, action, author, [])

    def audits(self) -> dict[int, Any]:
        """The standing labels of each audited frame."""
        return {frame: entry.labels for frame, entry in _standing(self._database.query(_AUDITS)).items()}

    def gaze_audits(self) -> dict[int, str]:
        """What the present gaze was said to be on."""
        entries, still_holds = _standing(self._database.query(_AUDITS)), self.of_this_gaze("audits")
        return {frame: entry.gaze for frame, entry in entries.items() if entry.gaze and still_holds(entry.number)}

    def add_audit(self, frame: int, author: str, labels: Any, gaze: str | None = None) -> None:
        with self._database.writing() as database:
            _append_audit(database, frame, author, labels, gaze)

    def withdraw_audit(self, author: str, among: range) -> AuditEntry | None:
        """Take back the latest standing labels of those frames, if there are any."""
        with self._database.writing() as database:
            entries = _standing(database.execute(_AUDITS)).values()
            if latest := max((entry for entry in entries if entry.frame in among), default=None):
                _append_audit(database, latest.frame, author, None, None)
            return latest

    @contextmanager
    def _unchanged_since(self, revision: str) -> Iterator[sqlite3.Connection]:
        with self._database.writing() as database:
            if repr(database.execute(_REVISION).fetchone()) != revision:
                raise StaleError(
                    f"{self._database.path.name} was changed elsewhere, so this was not saved. Look again."
                )
            yield database


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _append(database: sqlite3.Connection, action: str, author: str, answers: list[Answer]) -> Step:
    given_at, text = _now(), json.dumps([*map(ANSWER.dump, answers)])
    row = (action, author, given_at, text, FORMAT_VERSION)
    cursor = database.execute("INSERT INTO steps VALUES (NULL, ?, ?, ?, ?, ?)", row)
    return Step(cursor.lastrowid or 0, author, given_at, answers, FORMAT_VERSION)


def _append_audit(database: sqlite3.Connection, frame: int, author: str, labels: Any, gaze: str | None) -> None:
    row = (frame, author, _now(), json.dumps(labels), gaze)
    database.execute("INSERT INTO audits VALUES (NULL, ?, ?, ?, ?, ?)", row)


def _standing(rows: Iterable[Any]) -> dict[int, AuditEntry]:
    latest = {frame: AuditEntry(number, frame, json.loads(text), *gaze) for number, frame, _, _, text, *gaze in rows}
    return {frame: entry for frame, entry in latest.items() if entry.labels is not None}


def _keep(database: sqlite3.Connection, step: int, applied: list[Applied]) -> None:
    for place, (edit, click_path) in enumerate(applied):
        row = (step, place, json.dumps(EDIT.dump(edit)), edit.rows.tobytes())
        database.execute("INSERT OR REPLACE INTO edits VALUES (?, ?, ?, ?)", row)
        if len(click_path):
            database.execute("INSERT OR REPLACE INTO trails VALUES (?, ?, ?)", (step, place, click_path.tobytes()))
