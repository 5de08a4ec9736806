"""Saving what cannot be computed again from a damaged run file."""

import json
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from handspan.files.writing import atomic
from handspan.model.answers import Answer
from handspan.model.errors import HandspanError
from handspan.model.naming import unused
from handspan.store import checksums, reserve
from handspan.store.database import Database, address_of, create
from handspan.store.fields import ANSWER

KEPT_FACTS = ("fingerprint", "playback", "gaze", "gazes")
REDONE = ("trails", "anchors", "lessons")  # tables that can be worked out again, so are kept whole or not at all
Row = dict[str, Any]


class Salvage(NamedTuple):
    steps: int  # that were saved
    lost: list[str]  # what could not be saved whole
    original: Path | None  # where the damaged file was kept, if anything was lost


def salvage(path: Path) -> Salvage:
    """Replace a damaged run by one that holds only its answers and gaze, and has yet to be tracked."""
    with closing(sqlite3.connect(f"{address_of(path.resolve())}?mode=ro", uri=True)) as damaged:
        checksums.register(damaged)
        damaged.execute("PRAGMA writable_schema = ON")  # lets a file be read that is shorter than its header says
        tables = {name: _rows(damaged, name) for name in ("facts", "gaze", "steps", "audits", *REDONE)}
        whole = {name: _is_whole(damaged, name) for name in tables}
        if not whole["steps"]:
            steps = {row["number"]: row for row in [*tables["steps"], *reserve.steps_in(damaged)]}
            tables["steps"] = _usable([steps[number] for number in sorted(steps)])
            with suppress(sqlite3.DatabaseError):
                whole["steps"] = checksums.of_rows(tables["steps"]) == checksums.stored(damaged, "steps")
    facts = {row["name"]: row for row in tables["facts"] if row["name"] in KEPT_FACTS and _parses(row["json"])}
    lost = [what for name, what in (("steps", "some answers"), ("audits", "some audit labels")) if not whole[name]]
    if ("gaze" in facts or tables["gaze"]) and not ("gaze" in facts and tables["gaze"] and whole["gaze"]):
        facts.pop("gaze", None)
        lost.append("the gaze")
    tables |= {name: [] for name in REDONE if not whole[name]}
    tables |= {"facts": list(facts.values()), "gaze": tables["gaze"] * ("gaze" in facts)}
    tables["audits"] = [row for row in tables["audits"] if _parses(row["labels"])]
    if not whole["steps"] and not tables["steps"]:
        raise HandspanError(f"{path}: its answers are too damaged to read. Restore a backup, or track into a new run.")
    original = path.with_name(unused(f"{path.name}.damaged", {p.name for p in path.parent.iterdir()})) if lost else None
    with atomic(path, force=True) as scratch:
        create(scratch, force=True)
        with Database(scratch).writing() as database:
            for name, rows in tables.items():
                for row in rows:
                    marks = ", ".join("?" * len(row))
                    database.execute(f"INSERT INTO {name} ({', '.join(row)}) VALUES ({marks})", list(row.values()))
        if original:
            shutil.copy2(path, original)
    return Salvage(
        sum(any(answer.is_correction for answer in _answers(row)) for row in tables["steps"]), lost, original
    )


def _rows(database: sqlite3.Connection, table: str) -> list[Row]:
    """From both ends, since reading stops at the first damaged page."""
    found: dict[int, Row] = {}
    database.text_factory = lambda data: data.decode(errors="replace")
    for order in ("ASC", "DESC"):
        with suppress(sqlite3.DatabaseError):
            cursor = database.execute(f"SELECT rowid, * FROM {table} ORDER BY rowid {order}")
            for number, *values in cursor:
                found[number] = dict(zip((column[0] for column in cursor.description[1:]), values, strict=True))
            break
    # Zeroed bytes read as missing values, which only the audits' gaze may be.
    whole = (number for number, row in found.items() if all(row[name] is not None for name in row.keys() - {"gaze"}))
    return [found[number] for number in sorted(whole)]


def _is_whole(database: sqlite3.Connection, table: str) -> bool:
    with suppress(sqlite3.DatabaseError):
        present = checksums.tables(database)
        return checksums.is_intact(database, table) if table in present else "steps" in present
    return False


def _parses(text: Any) -> bool:
    with suppress(ValueError, TypeError):
        json.loads(text)
        return True
    return False


def _usable(steps: list[Row]) -> list[Row]:
    """After a step that is lost, an undo might take back the wrong one, so nothing is kept from there on."""
    kept: list[Row] = []
    for row in filter(_is_a_step, steps):
        if row["action"] != "answer" and row["number"] != len(kept) + 1:
            break
        kept.append(row)
    return kept


def _answers(step: Row) -> list[Answer]:
    return [ANSWER.load(fields) for fields in json.loads(step["answers"])]


def _is_a_step(row: Row) -> bool:
    with suppress(ValueError, TypeError, KeyError):
        is_signed = row["given_at"].isprintable() and "\0" not in row["author"]
        return is_signed and row["action"] in (("answer",) if _answers(row) else ("undo", "redo"))
    return False
