"""Tracking a video into a run file: starting, resuming and finishing."""

import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from handspan import __version__
from handspan.engine.locating import describe_location
from handspan.engine.progress import Progress, silently
from handspan.engine.run import Run, StrPath
from handspan.files.writing import check_output
from handspan.model.errors import HandspanError, explaining_os_errors
from handspan.model.evidence import Chunk
from handspan.model.settings import Settings
from handspan.networks import weights
from handspan.networks.runtime import Runtime
from handspan.observe.pipeline import load_networks_ahead, observe
from handspan.store.runfile import RunFile, is_run_file
from handspan.video.opening import fingerprint, open_source
from handspan.video.source import Source

SAVE_EVERY_S = 1.0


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
    threads: int | None = None,
    models: StrPath | None = None,
    again: bool = False,
    force: bool = False,
    progress: Progress = silently,
) -> Run:
    """Track a video or a folder of frames into the run file `out`, by default NAME.handspan in the current folder.

    An unfinished run is resumed and a finished one is left alone, unless `again` is set.
    """
    settings = Settings(method, dense, stills, mirrored, start, end, fps, people, precision)
    if threads is not None and threads < 1:
        raise HandspanError(f"--threads is {threads}. Give 1 or more.")
    video = Path(video)
    path = Path(out or f"{video.resolve().name if video.is_dir() else video.stem}.handspan")
    with explaining_os_errors(video):
        identity = fingerprint(video)
    with _holding(path):
        file = RunFile(path) if path.is_file() and is_run_file(path) else None
        if file is None:
            check_output(path, force, [video])
        resuming = file is not None and bool(file.facts()) and not again
        if file is not None and resuming and _check_same(Run(path), identity, settings).finished:
            return Run(path)
        chosen = file.facts()["precision"] if file is not None and resuming else precision
        runtime = Runtime(weights.locate(Path(models) if models else None), chosen)
        if resuming and runtime.precision != chosen:
            raise HandspanError(f"{path}: begun in {chosen}, which this processor lacks. Give --again to start anew.")
        load_networks_ahead(runtime)
        with explaining_os_errors(video):
            source = open_source(video, fps, stills)
        frames = _frames_between(source, start, end)

        file = file or RunFile.create(path, force)
        if resuming:
            file.set_facts(location=describe_location(video, path))
        else:
            facts = {
                "version": __version__,
                "settings": asdict(settings),
                "precision": runtime.precision,
                "models": weights.CHECKSUMS,
                "fingerprint": identity,
                "location": describe_location(video, path),
                "size": source.size,
                "frames": [frames.start, frames.stop],
                "reached": frames.start,
                "warnings": source.warnings,
            }
            file.begin(facts, source.times)
        _observe(file, source, settings, runtime, threads or os.cpu_count() or 1, progress)
        Run(path).finish(progress)
    return Run(path)


@contextmanager
def _holding(path: Path) -> Iterator[None]:
    """Keep other trackers off a run."""
    with explaining_os_errors(path):
        path.parent.stat()  # the lock would make a missing folder, and hide a slip of the keyboard
        lock = FileLock(f"{path.resolve()}.lock", blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise HandspanError(f"{path}: another process is tracking this run. Wait for it, or stop it.") from None
    try:
        yield
    finally:
        with suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()


def _check_same(run: Run, identity: str, settings: Settings) -> Run:
    if run.facts["fingerprint"] != identity:
        raise HandspanError(
            f"{run.path}: this run is of another video, {run.video_name}. Choose another name with -o, "
            "or give --again to replace it."
        )
    before = asdict(run.settings)
    changes = [
        f"{name} was {before[name]}, now {value}" for name, value in asdict(settings).items() if before[name] != value
    ]
    if changes:
        raise HandspanError(
            f"{run.path}: this run has other settings ({'; '.join(changes)}). Choose another name with -o, "
            "or give --again to track anew."
        )
    if not run.finished and run.facts["version"] != __version__:
        raise HandspanError(f"{run.path}: begun by Handspan {run.facts['version']}. Give --again to track anew.")
    return run


def _frames_between(source: Source, start: float | None, end: float | None) -> range:
    times = source.times
    if (start, end) != (None, None) and np.isnan(times[0]):
        raise HandspanError(f"{source.path}: stills have no clock for --start and --end. Give --fps as well.")
    # Half a microsecond of slack lets a time copied from a table name its own frame.
    frames = range(
        0 if start is None else int(times.searchsorted(start - 5e-7)),
        len(times) if end is None else int(times.searchsorted(end - 5e-7)),
    )
    if not frames:
        raise HandspanError(
            f"{source.path}: no frame lies between --start and --end. "
            f"Its clock runs from {times[0]:g} to {times[-1]:g} s."
        )
    return frames


def _observe(
    file: RunFile, source: Source, settings: Settings, runtime: Runtime, threads: int, progress: Progress
) -> None:
    facts = file.facts()
    first, stop = facts["frames"]
    remaining = range(facts["reached"], stop)
    progress("Tracking", remaining.start - first, stop - first)
    unsaved: list[Chunk] = []
    saved_at = -SAVE_EVERY_S
    try:
        with closing(observe(source, remaining, settings, runtime, threads, facts.get("state"))) as chunks:
            for chunk in chunks:
                unsaved.append(chunk)
                if time.monotonic() - saved_at > SAVE_EVERY_S:
                    saving, unsaved, saved_at = unsaved, [], time.monotonic()
                    file.add_chunks(saving)
                progress("Tracking", chunk.frames.stop - first, stop - first)
    finally:
        if unsaved:
            file.add_chunks(unsaved)
