"""All that is done for one recording. It can be repeated, or taken up by another worker, at any point."""

import json
import os
import shutil
import time
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from handspan.api import track
from handspan.corpus.finding import Found, gaze_beside
from handspan.corpus.layout import run_path, table_path
from handspan.files.locking import HeldError, holding
from handspan.files.writing import atomic
from handspan.measures.catalogue import all_tables
from handspan.measures.reviewing.analysis import ReviewAnalysis
from handspan.measures.tables import export_table, table_names
from handspan.model.errors import HandspanError, explaining_os_errors
from handspan.model.spelling import spell_as_flags
from handspan.model.version import VERSION
from handspan.run import internals
from handspan.runs.locating import describe_location
from handspan.runs.open_run import OpenRun
from handspan.runs.people import people_who_matter
from handspan.store.database import FORMAT_VERSION
from handspan.store.journal import Journal
from handspan.store.runfile import RunFile

Status = dict[str, Any]
PATIENCE_S = 30  # for the lock of a worker that has just died


class Task(NamedTuple):
    name: str
    recording: Found | None  # None for a run whose recording was not given, which is only exported
    out: Path
    settings: str  # changes with those that change the result
    options: dict[str, Any]
    as_flags: bool  # how the batch's own process names options in messages

    def failed(self, problem: object) -> Status:
        cause = " ".join(str(problem).split())
        # The status is shared with the tables, and the folders above the study are nobody's business.
        above = [self.out, *([self.recording.path.parent] if self.recording else []), Path.home()]
        for folder in sorted(filter(lambda folder: folder.name, above), key=lambda folder: -len(str(folder))):
            cause = cause.replace(f"{folder}{os.sep}", "")
        return {"recording": self.name, "status": "failed", "problem": f"Cause: {cause}"}


def process(task: Task) -> Status:
    spell_as_flags(task.as_flags)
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


def _edition_of(run: Path) -> list[object]:
    """A run may have been replaced by a copy with as many answers, so the file itself counts."""
    stat = run.stat()
    return [VERSION, FORMAT_VERSION, Journal(RunFile(run)).revision(), stat.st_size, stat.st_mtime_ns]


def _source_of(task: Task) -> list[str] | None:
    return task.recording and [task.recording.signature, task.settings]


def _if_unchanged(task: Task, run: Path, done: Path) -> Status | None:
    with suppress(OSError, ValueError, KeyError, HandspanError):
        before = json.loads(done.read_bytes())
        is_current = before["edition"] == _edition_of(run) and _source_of(task) in (None, before["source"])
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
        if not (task.recording and task.options["again"]) and (before := _if_unchanged(task, path, done)):
            return before
        run = _tracked(task.recording, path, task.options) if task.recording else OpenRun(path)
        run.refresh()
        edition, tables = _edition_of(path), table_names(run.corrected)
        for what in all_tables():
            with explaining_os_errors(file := table_path(task.out, what, task.name)):
                if what in tables:
                    file.parent.mkdir(parents=True, exist_ok=True)
                    export_table(run, what, file, force=True)
                elif file.parent.exists():
                    shutil.rmtree(file.parent)
        status = {"recording": task.name, "status": "done"} | _overview(run)
        status |= {"edition": edition, "source": _source_of(task), "tables": tables}
        with atomic(done, force=True) as scratch:
            scratch.write_text(json.dumps(status))
        return status


def _tracked(recording: Found, path: Path, options: dict[str, Any]) -> OpenRun:
    run = internals(track(recording.path, path, gaze=gaze_beside(recording.path), **options))
    facts = {  # by which the next batch knows the run, wherever the study has moved
        "location": describe_location(run.video_path(), path),
        "gaze_source": recording.content and recording.content.gaze,
    }
    if any(run.facts.get(name) != value for name, value in facts.items()):
        run.file.set_facts(**facts)
    return run


def _overview(run: OpenRun) -> Status:
    corrected, tally = run.corrected, ReviewAnalysis.of(run.corrected).tally()
    people, gaze = len(people_who_matter(corrected)), run.file.gaze()
    amiss = run.facts["warnings"] + ["Some frames have no picture."] * bool(run.facts["damage"])
    amiss += ["Tracking is unfinished."] * (not run.finished) + (gaze.remarks if gaze else [])
    return {
        "frames": len(run.frames),
        "duration_s": float(run.times[run.frames[-1]] - run.times[run.frames[0]]) if run.frames else 0.0,
        "people": people,
        "questions": tally.open,
        "skipped": tally.skipped,
        "estimated_error": corrected.asker.expected_error() if people else None,
        "gaze": gaze and gaze.tracker,
        "problem": f"Note: {' '.join(amiss)}" * bool(amiss),  # a file's name must not begin a cell
    }
