"""The calls that `import handspan` offers. Their keyword arguments mirror the commands' options."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from handspan.model.keywords import accepts
from handspan.model.options import pick
from handspan.model.progress import Progress, silently
from handspan.model.settings import TRACK_OPTIONS, GazeOptions, Job, Settings
from handspan.run import Person, Run, StrPath, internals
from handspan.runs.open_run import OpenRun

# Each call imports what it needs, so that none waits for another's libraries.
if TYPE_CHECKING:
    from handspan.evaluation.codings import Agreement
    from handspan.measures.pairs.pairing import Pair


@accepts(TRACK_OPTIONS)
def track(video: StrPath, out: StrPath | None = None, *, progress: Progress = silently, **options: Any) -> Run:
    """Find every person's hands, face and torso in a recording.

    An unfinished run is resumed and a finished one is left alone, unless `again` is set.

    Args:
        video: a video, an eye tracker's folder or its .zip, or a folder of frames
        out: the run file; by default NAME.handspan, in the current folder
        progress: called with the task's name, the frames done and their total

    Example:
        >>> handspan.track("demo.mp4", "start.handspan", gaze="demo.gaze.csv", end=2.0)
    """
    from handspan.runs.tracking import track_run

    settings, job, video = pick(Settings, options), pick(Job, options), Path(video)
    path = Path(out or f"{video.resolve().name if video.is_dir() else video.stem}.handspan")
    with ExitStack() as stack:
        pause = None
        if job.ask:
            from handspan.review.session import asking

            pause = stack.enter_context(asking())
        return Run(track_run(video, path, settings, job, pick(GazeOptions, options), progress, pause))


@accepts()
def open(path: StrPath, *, video: StrPath | None = None, author: str | None = None) -> Run:
    """Open a run file.

    Args:
        path: a file made by `track`
        video: where its video is, if that has moved
        author: who gives any answers; by default $HANDSPAN_AUTHOR, or a pseudonym

    Example:
        >>> handspan.open("demo.handspan", author="AB")
    """
    return Run(OpenRun(Path(path), None if video is None else Path(video), author))


@accepts()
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
    """Put two wearers on one clock, and find their mutual gaze and their gaze on each other's gestures.

    Args:
        a: wearer A's run
        b: wearer B's run
        out: a folder to write the tables into
        partner_a: who the other wearer is in run A; needed if it shows several people
        partner_b: the same in run B
        event: moments that both videos show, each as seconds in A and seconds in B
        sync: `sound` or `events`; by default sound, and failing that the recordings' named events
        force: replace tables that are in `out`

    Example:
        >>> handspan.pair(run, run, partner_a=1, partner_b=2, event=[(1.0, 1.0)]).table("joint")
    """
    from handspan.measures.pairs.pairing import pair_runs

    first, second = (internals(run) if isinstance(run, Run) else OpenRun(Path(run)) for run in (a, b))
    return pair_runs((first, second), Path(out) if out else None, (partner_a, partner_b), event, sync, force)


@accepts()
def agree(
    a: Run | StrPath,
    b: Run | StrPath,
    *,
    tiers: Sequence[Sequence[str]] = (),
    label: Mapping[str, str] | None = None,
) -> "Agreement":
    """Measure the agreement between two ELAN files, or between one and a run.

    Args:
        a: an ELAN file or a run
        b: another
        tiers: pairs of names, one from each; by default the tiers of one name
        label: new names for labels; one renamed to "" is no annotation

    Example:
        >>> handspan.agree("demo.eaf", run, tiers=[("1 left phases", "1 left phases")], label={"hold": ""})
    """
    from handspan.evaluation.codings import agree_on

    return agree_on((_path_of(a), _path_of(b)), tiers, dict(label or {}))


@accepts()
def report(
    runs: Run | StrPath | Iterable[Run | StrPath],
    out: StrPath,
    *,
    faces: bool = False,
    force: bool = False,
    progress: Progress = silently,
) -> None:
    """Write one HTML file with timelines, gaze shares, gestures and a methods paragraph.

    Args:
        runs: a run, several, or a folder of them
        out: an .html file
        faces: show each person's face
        force: replace the file if it exists
        progress: called with the task's name, the runs done and their total

    Example:
        >>> handspan.report(run, "my-report.html")
    """
    from handspan.runs.locating import named_runs
    from handspan.viz.report.content import write_report

    listed = [runs] if isinstance(runs, Run | str | os.PathLike) else runs
    write_report(named_runs(map(_path_of, listed)), Path(out), faces, force, progress)


def _path_of(run: Run | StrPath) -> Path:
    return run.path if isinstance(run, Run) else Path(run)
