"""The calls that `import handspan` offers. Their keyword arguments mirror the commands' options."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from handspan.model.progress import Progress, silently
from handspan.model.settings import GazeOptions, Settings
from handspan.runs.open_run import Person, Run, StrPath

# Each call imports what it needs, so that none waits for another's libraries.
if TYPE_CHECKING:
    from handspan.evaluation.codings import Agreement
    from handspan.measures.pairs.pairing import Pair


def track(
    video: StrPath,
    out: StrPath | None = None,
    *,
    method: str = "neural",
    finder: str | None = None,
    dense: bool = False,
    stills: bool = False,
    mirrored: bool = False,
    start: float | None = None,
    end: float | None = None,
    fps: float | None = None,
    people: int | None = None,
    precision: str = "auto",
    paper: bool = False,
    set: Mapping[str, float] | None = None,
    gaze: StrPath | None = None,
    threads: int | None = None,
    models: StrPath | None = None,
    again: bool = False,
    force: bool = False,
    ask: bool = False,
    progress: Progress = silently,
    **gaze_options: Any,
) -> Run:
    """Track a video, an eye tracker's folder or a folder of frames into `out`, by default NAME.handspan here.

    An unfinished run is resumed and a finished one is left alone, unless `again` is set.
    """
    from handspan.runs.tracking import Job, track_run

    changes = dict(set or {})
    settings = Settings(
        method, dense, stills, mirrored, start, end, fps, people, precision, paper, changes, finder or ""
    )
    options, video = GazeOptions(**gaze_options), Path(video)
    path = Path(out or f"{video.resolve().name if video.is_dir() else video.stem}.handspan")
    with ExitStack() as stack:
        pause = None
        if ask:
            from handspan.review.session import asking

            pause = stack.enter_context(asking())
        job = Job(threads, Path(models) if models else None, again, force, progress, pause)
        return track_run(video, path, settings, job, Path(gaze) if gaze else None, options)


def open(path: StrPath, *, video: StrPath | None = None, author: str | None = None) -> Run:
    """Open a run file. `video` says where its video is, if that has moved; `author` signs any answers given."""
    return Run(Path(path), None if video is None else Path(video), author)


def pair(
    a: Run | StrPath,
    b: Run | StrPath,
    out: StrPath | None = None,
    *,
    partner_a: Person | None = None,
    partner_b: Person | None = None,
    event: Sequence[Sequence[float]] = (),
    sync: str | None = None,
    force: bool = False,
) -> "Pair":
    """Put two wearers on one clock. `partner_a` is who the other wearer is in run A."""
    from handspan.measures.pairs.pairing import pair_runs

    first, second = (run if isinstance(run, Run) else open(run) for run in (a, b))
    return pair_runs((first, second), Path(out) if out else None, (partner_a, partner_b), event, sync, force)


def agree(
    a: Run | StrPath,
    b: Run | StrPath,
    *,
    tiers: Sequence[Sequence[str]] = (),
    label: Mapping[str, str] | None = None,
) -> "Agreement":
    """Compare two ELAN files, or one and a run. `label` renames labels; one renamed to "" is no annotation."""
    from handspan.evaluation.codings import agree_on

    return agree_on((_path_of(a), _path_of(b)), tiers, dict(label or {}))


def report(
    runs: Run | StrPath | Iterable[Run | StrPath],
    out: StrPath,
    *,
    faces: bool = False,
    force: bool = False,
    progress: Progress = silently,
) -> None:
    """Write one HTML file about some runs, or about all those under a folder."""
    from handspan.runs.locating import named_runs
    from handspan.viz.report.content import write_report

    listed = [runs] if isinstance(runs, Run | str | os.PathLike) else runs
    write_report(named_runs(map(_path_of, listed)), Path(out), faces, force, progress)


def _path_of(run: Run | StrPath) -> Path:
    return run.path if isinstance(run, Run) else Path(run)
