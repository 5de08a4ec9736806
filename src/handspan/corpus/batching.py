"""`handspan batch`."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from loky import cpu_count

from handspan.corpus.finding import find_recordings, paths_under
from handspan.corpus.joining import join_tables
from handspan.corpus.layout import ZIPS, run_path
from handspan.corpus.matching import match
from handspan.corpus.work import STATUS, Status, Task
from handspan.corpus.workers import on_a_cluster, on_this_machine
from handspan.files.locking import holding
from handspan.measures.tables import TABLES
from handspan.model.errors import HandspanError, explaining_os_errors
from handspan.model.progress import Progress, silently
from handspan.model.settings import Settings
from handspan.networks import weights
from handspan.runs.open_run import StrPath
from handspan.tables.columns import from_records, plain
from handspan.tables.files import write_table

MOST_LISTED = 40
WORKER_BYTES = 1_100_000_000


@dataclass(frozen=True)
class Batch:
    statuses: list[Status]

    @property
    def failed(self) -> list[str]:
        return [status["recording"] for status in self.statuses if status["status"] == "failed"]

    def table(self) -> Any:
        """The status of each recording, as a pandas DataFrame."""
        return plain(from_records(self.statuses, STATUS)).to_pandas()

    def __str__(self) -> str:
        shown = sorted(self.statuses, key=lambda status: status["status"] != "failed")[:MOST_LISTED]
        width = max(9, *(len(status["recording"]) for status in shown))
        lines = [f"{'recording':<{width}}  status      frames  people  questions"]
        for status in sorted(shown, key=lambda status: status["recording"]):
            counts = "{frames:>8}{people:>8}{questions:>11}  ".format(**status) if "frames" in status else ""
            lines.append(f"{status['recording']:<{width}}  {status['status']:<10}{counts}{status['problem']}".rstrip())
        more = len(self.statuses) - len(shown)
        return "\n".join(lines + [f"and {more} more, in status.csv"] * bool(more))


def batch(
    inputs: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    threads: int | None = None,
    models: StrPath | None = None,
    again: bool = False,
    force: bool = False,
    progress: Progress = silently,
    **settings: Any,
) -> Batch:
    """Track every recording under some folders into `out`, doing only what is missing, and join their tables."""
    settings["set"] = dict(settings.get("set") or {})
    chosen = Settings(**settings)
    if min(1 if count is None else count for count in (workers, threads)) < 1:
        raise HandspanError("--workers and --threads must be 1 or more.")
    if workers and scheduler:
        raise HandspanError("With --scheduler, the cluster has its own workers. Leave out --workers.")
    out, given = Path(out).absolute(), [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    paths = paths_under([*map(Path, given)], out, of_images=chosen.stills or chosen.fps is not None)
    _claim(out, force)
    folder = weights.locate(Path(models) if models else None, chosen.finder, progress)  # once, not in every worker
    cores = cpu_count()
    workers = workers or max(min(cores, psutil.virtual_memory().available // WORKER_BYTES), 1)
    options = settings | {"again": again, "models": folder.absolute() if models else None}
    with holding(out / "status.csv", "running a batch in this folder"):
        found = find_recordings(paths, out)
        recordings, others, duplicates = match(found, out)
        left, tasks = sum(each.size for each in recordings), []
        for each in sorted(recordings, key=lambda each: -each.size):
            # One thread each is the least work in all. A recording that would end long after the rest gets more.
            is_last = each.size * workers > left
            own = {"threads": threads or (1 if scheduler or not is_last else cores)}
            tasks.append(Task(each.name, each, out, repr(chosen), options | own))
            left -= each.size
        tasks += [Task(run.name, None, out, "", {}) for run in others]
        statuses = []
        progress("Tracking", 0, len(tasks))
        for status in on_a_cluster(tasks, scheduler) if scheduler else on_this_machine(tasks, workers):
            statuses.append(status)
            progress("Tracking", len(statuses), len(tasks))
        join_tables(out, [task.name for task in tasks if run_path(out, task.name).exists()])
        _tidy(out, [*(each.place for each in found), *filter(None, (run.video for run in others))])
        given_now = {each.name for each in recordings}
        statuses = [status for status in statuses if status["recording"] in given_now or status["status"] == "failed"]
        statuses += [{"recording": name, "status": "duplicate", "problem": why} for name, why in duplicates.items()]
        statuses.sort(key=lambda status: status["recording"])
        write_table(out / "status.csv", iter([from_records(statuses, STATUS)]), force=True)
    return Batch(statuses)


def _tidy(out: Path, in_use: list[Path]) -> None:
    """Leave no copy and no name of a recording that is gone."""
    with explaining_os_errors(out):
        for folder in (out / ZIPS).glob("*-????????"):
            if not any(path.is_relative_to(folder.resolve()) for path in in_use):
                shutil.rmtree(folder)
        for folder in sorted((out / "runs").rglob("*/"), reverse=True):
            with suppress(OSError):
                folder.rmdir()  # if it is empty


def _claim(out: Path, force: bool) -> None:
    """A batch replaces its own tables without being asked, but nobody else's."""
    with explaining_os_errors(out):
        if not (out / ".parts").is_dir() and not force:
            for name in ("status", *TABLES):
                if (path := out / f"{name}.csv").exists():
                    raise HandspanError(
                        f"{path}: the file exists. Choose another folder, or give --force to replace it."
                    )
        (out / ".parts").mkdir(parents=True, exist_ok=True)
