"""The calls that `import handspan` offers. Their keyword arguments mirror the commands' options."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from handspan.engine.progress import Progress, silently
from handspan.engine.run import Run, StrPath
from handspan.model.settings import Settings


def track(
    video: StrPath,
    out: StrPath | None = None,
    *,
    method: str = "neural",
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
    threads: int | None = None,
    models: StrPath | None = None,
    again: bool = False,
    force: bool = False,
    ask: bool = False,
    progress: Progress = silently,
) -> Run:
    """Track a video or a folder of frames into the run file `out`, by default NAME.handspan in the current folder.

    An unfinished run is resumed and a finished one is left alone, unless `again` is set.
    """
    from handspan.engine.tracking import Job, track_run

    settings = Settings(method, dense, stills, mirrored, start, end, fps, people, precision, paper, dict(set or {}))
    video = Path(video)
    path = Path(out or f"{video.resolve().name if video.is_dir() else video.stem}.handspan")
    with ExitStack() as stack:
        pause = None
        if ask:
            from handspan.review.session import asking

            pause = stack.enter_context(asking())
        return track_run(
            video, path, settings, Job(threads, Path(models) if models else None, again, force, progress, pause)
        )


def open(path: StrPath, *, video: StrPath | None = None, author: str | None = None) -> Run:
    """Open a run file. `video` says where its video is, if that has moved; `author` signs any answers given."""
    return Run(Path(path), None if video is None else Path(video), author)
