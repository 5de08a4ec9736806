"""A progress bar on standard error; in a log, a line now and then."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from handspan.model.progress import DOWNLOADING, Progress

LOG_EVERY_S = 10.0


@contextmanager
def progress_bar(unit: str = "frames") -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield _Log(unit)
        return
    from rich import progress
    from rich.console import Console

    columns = ("{task.description}", progress.BarColumn(), progress.MofNCompleteColumn(), "{task.fields[unit]}")
    bar = progress.Progress(
        *columns,
        progress.TimeRemainingColumn(),
        "left",
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
    )
    tasks: dict[str, progress.TaskID] = {}

    def report(task: str, done: int, total: int) -> None:
        if task not in tasks:
            tasks[task] = bar.add_task(task, completed=done, total=total, unit=_unit_of(task, unit))
        bar.update(tasks[task], completed=done)

    with bar:
        yield report


def _unit_of(task: str, usual: str) -> str:
    return "MB" if task.startswith(DOWNLOADING) else usual


class _Log:
    def __init__(self, unit: str) -> None:
        self._unit = unit
        self._starts: dict[str, tuple[float, int]] = {}
        self._written_at = time.monotonic()

    def __call__(self, task: str, done: int, total: int) -> None:
        now = time.monotonic()
        started_at, done_before = self._starts.setdefault(task, (now, done))
        if now - self._written_at > LOG_EVERY_S and done > done_before:
            left = timedelta(seconds=round((now - started_at) * (total - done) / (done - done_before)))
            print(f"{task}: {done}/{total} {_unit_of(task, self._unit)}, {left} left", file=sys.stderr)
            self._written_at = now
