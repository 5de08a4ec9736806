"""`handspan batch`."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil
from loky import cpu_count

from handspan.corpus.declaration import STATUS
from handspan.corpus.finding import find_recordings, paths_under
from handspan.corpus.joining import join_tables
from handspan.corpus.layout import ZIPS, run_path
from handspan.corpus.matching import match
from handspan.corpus.work import Status, Task
from handspan.corpus.workers import on_a_cluster, on_this_machine
from handspan.files.locking import holding
from handspan.files.writing import atomic
from handspan.measures.catalogue import all_tables
from handspan.model.errors import HandspanError, explaining_os_errors
from handspan.model.keywords import accepts
from handspan.model.options import pick
from handspan.model.progress import Progress, silently
from handspan.model.settings import BATCH_OPTIONS, Job, Settings
from handspan.model.spelling import option, spells_flags
from handspan.networks import weights
from handspan.run import StrPath
from handspan.tables import dictionary
from handspan.tables.columns import data_frame, table_of
from handspan.tables.files import write_csv

if TYPE_CHECKING:
    import pandas as pd

DICTIONARY = "dictionary.json"
MOST_LISTED = 40
WORKER_BYTES = 1_100_000_000


@dataclass(frozen=True)
class Batch:
    """What a batch did. Printing it lists the recordings, with their frames, people and open questions.

    Example:
        >>> print(handspan.batch("demo.mp4", "results", end=1.0))
    """

    statuses: list[Status]

    @property
    def failed(self) -> list[str]:
        """The names of the recordings that failed.

        Example:
            >>> handspan.batch("demo.mp4", "results", end=1.0).failed
        """
        return [status["recording"] for status in self.statuses if status["status"] == "failed"]

    def table(self) -> "pd.DataFrame":
        """The table `status`: a row for each recording, with its duration in seconds and its counts.

        Example:
            >>> handspan.batch("demo.mp4", "results", end=1.0).table()[["recording", "status"]]
        """
        return data_frame([table_of(STATUS, self.statuses)])

    def __str__(self) -> str:
        shown = sorted(self.statuses, key=lambda status: status["status"] != "failed")[:MOST_LISTED]
        width = max([9, *(len(status["recording"]) for status in shown)])
        lines = [f"{'recording':<{width}}  status      frames  people  questions"]
        for status in sorted(shown, key=lambda status: status["recording"]):
            counts = "{frames:>8}{people:>8}{questions:>11}  ".format(**status) if "frames" in status else ""
            lines.append(f"{status['recording']:<{width}}  {status['status']:<10}{counts}{status['problem']}".rstrip())
        more = len(self.statuses) - len(shown)
        return "\n".join(lines + [f"and {more} more, in status.csv"] * bool(more))


@accepts(BATCH_OPTIONS)
def batch(
    inputs: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    progress: Progress = silently,
    **options: Any,
) -> Batch:
    """Track every recording under some folders into `out`, doing only what is missing, and join their tables.

    Args:
        inputs: folders to search, or recordings
        out: a folder for the runs and tables
        workers: recordings at a time; by default one for each core, if memory allows
        scheduler: the address of a Dask cluster to work on, which must see the same files
        force: replace tables in `out` that no batch wrote
        progress: called with the task's name, the recordings done and their total

    Example:
        >>> handspan.batch("demo.mp4", "results", end=1.0).table()
    """
    chosen, job = pick(Settings, options), pick(Job, options)
    if workers is not None and workers < 1:
        raise HandspanError(f"{option('workers')} is {workers}. Give 1 or more.")
    if workers and scheduler:
        raise HandspanError(
            f"With {option('scheduler')}, the cluster has its own workers. Leave out {option('workers')}."
        )
    out, given = Path(out).absolute(), [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    paths = paths_under([*map(Path, given)], out, of_images=chosen.stills or chosen.fps is not None)
    _claim(out, force)
    folder = weights.locate(job.models, chosen.finder, progress)  # once, not in every worker
    cores = cpu_count()
    workers = workers or max(min(cores, psutil.virtual_memory().available // WORKER_BYTES), 1)
    options |= {"again": job.again, "models": folder.absolute() if job.models else None}
    with holding(out / "status.csv", "running a batch in this folder"):
        found = find_recordings(paths, out)
        recordings, others, duplicates = match(found, out)
        left, tasks = sum(each.size for each in recordings), []
        for each in sorted(recordings, key=lambda each: -each.size):
            # One thread each is the least work in all. A recording that would end long after the rest gets more.
            is_last = each.size * workers > left
            own = {"threads": job.threads or (1 if scheduler or not is_last else cores)}
            tasks.append(Task(each.name, each, out, repr(chosen), options | own, spells_flags()))
            left -= each.size
        tasks += [Task(run.name, None, out, "", {}, spells_flags()) for run in others]
        statuses = []
        progress("Tracking", 0, len(tasks))
        for status in on_a_cluster(tasks, scheduler) if scheduler else on_this_machine(tasks, workers):
            statuses.append(status)
            progress("Tracking", len(statuses), len(tasks))
        entries = join_tables(out, [task.name for task in tasks if run_path(out, task.name).exists()])
        _tidy(out, [*(each.place for each in found), *filter(None, (run.video for run in others))])
        given_now = {each.name for each in recordings}
        statuses = [status for status in statuses if status["recording"] in given_now or status["status"] == "failed"]
        statuses += [{"recording": name, "status": "duplicate", "problem": why} for name, why in duplicates.items()]
        statuses.sort(key=lambda status: status["recording"])
        with atomic(out / "status.csv", force=True) as scratch, scratch.open("wb") as file:
            write_csv(file, [table := table_of(STATUS, statuses)])
        entries.append(dictionary.entry("status.csv", STATUS, table.column_names))
        dictionary.save(out / DICTIONARY, dictionary.text_of(entries))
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
            for name in ("status", *all_tables()):
                if (path := out / f"{name}.csv").exists():
                    raise HandspanError(
                        f"{path}: the file exists. Choose another folder, or give {option('force', True)} to replace "
                        "it."
                    )
        dictionary.check_place(out / DICTIONARY, force)
        (out / ".parts").mkdir(parents=True, exist_ok=True)
