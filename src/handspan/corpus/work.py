"""All that is done for one recording. It can be repeated, or taken up by another worker, at any point."""

import json
import time
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from handspan import __version__
from handspan.api import track
from handspan.corpus.finding import gaze_beside, run_path
from handspan.engine.locating import describe_location
from handspan.engine.summary import people_of
from handspan.engine.tabling import PER_FRAME, pieces, tables_of
from handspan.export.table_files import write_table
from handspan.files.locking import HeldError, holding
from handspan.files.writing import atomic
from handspan.model.errors import HandspanError, explaining_os_errors
from handspan.store.journal import Journal
from handspan.store.runfile import RunFile

Status = dict[str, Any]
STATUS: dict[str, type] = {
    **{"recording": str, "status": str, "frames": int, "duration_s": float, "people": int},
    **{"questions": int, "estimated_error": float, "gaze": str, "problem": str},
}
PATIENCE_S = 30  # for the lock of a worker that has just died


class Task(NamedTuple):
    name: str
    path: Path
    out: Path
    signature: str  # changes with the recording's files and the settings
    options: dict[str, Any]

    def failed(self, problem: object) -> Status:
        return {"recording": self.name, "status": "failed", "problem": "Cause: " + " ".join(str(problem).split())}


def table_path(out: Path, what: str, name: str) -> Path:
    """Big tables are read from here as one partitioned table. Small ones wait here to be joined."""
    return (out if what in PER_FRAME else out / ".parts") / what / f"recording={quote(name, safe=' ')}" / "part.parquet"


def process(task: Task) -> Status:
    give_up = time.monotonic() + PATIENCE_S
    while True:
        try:
            return _process(task)
        except HeldError as error:
            if time.monotonic() > give_up:
                return task.failed(error)
            time.sleep(1)
        except HandspanError as error:
            return task.failed(error)
        except Exception as error:  # one recording's surprise must not cost a study its night
            return task.failed(f"unexpected {error!r}")


def _if_unchanged(task: Task, run: Path, done: Path) -> Status | None:
    with suppress(OSError, ValueError, HandspanError):
        before = json.loads(done.read_bytes())
        is_current = before["edition"] == [__version__, task.signature, Journal(RunFile(run)).revision()]
        if is_current and all(table_path(task.out, what, task.name).exists() for what in before["tables"]):
            return before | {"status": "unchanged"}
    return None


def _process(task: Task) -> Status:
    path = run_path(task.out, task.name)
    done = table_path(task.out, "status", task.name).with_name("status.json")
    for folder in (path.parent, done.parent):
        with explaining_os_errors(folder):
            folder.mkdir(parents=True, exist_ok=True)
    with holding(done, "working on this recording"), warnings.catch_warnings(action="ignore"):
        if not task.options["again"] and (before := _if_unchanged(task, path, done)):
            return before
        run = track(task.path, path, gaze=gaze_beside(task.path), **task.options)
        if (location := describe_location(run.video_path(), path)) != run.facts["location"]:  # the study has moved
            run.file.set_facts(location=location)
        edition = [__version__, task.signature, run.ledger.revision]
        files = {what: table_path(task.out, what, task.name) for what in tables_of(run)}
        for what, file in files.items():
            with explaining_os_errors(file):
                file.parent.mkdir(parents=True, exist_ok=True)
            write_table(file, pieces(run, what), force=True)
        ledger = run.ledger
        people = len(people_of(ledger).keys() - ledger.sheet.roster.ignored)
        status = {
            "recording": task.name,
            "status": "done",
            "frames": len(run.frames),
            "duration_s": float(run.times[run.frames[-1]] - run.times[run.frames[0]]),
            "people": people,
            "questions": len(ledger.questions()),
            "estimated_error": ledger.asker.expected_error() if people else None,
            "gaze": ledger.looking and ledger.looking.gaze.tracker,
            "problem": "Some frames have no picture." * bool(run.facts["warnings"] + run.facts["damage"]),
            "edition": edition,
            "tables": list(files),
        }
        with atomic(done, force=True) as scratch:
            scratch.write_text(json.dumps(status))
        return status
