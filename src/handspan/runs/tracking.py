"""Tracking a video into a run file: starting, resuming and finishing."""

import os
import time
import warnings
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from handspan.files.locking import holding
from handspan.files.writing import check_output
from handspan.model.clock import MICROSECOND_ROUNDING_S, first_from
from handspan.model.errors import HandspanError
from handspan.model.evidence import Chunk
from handspan.model.parameters import values_of
from handspan.model.progress import Progress
from handspan.model.settings import GazeOptions, Job, Settings
from handspan.model.spelling import either, option
from handspan.networks import weights
from handspan.networks.runtime import Runtime, shared_runtime
from handspan.runs.footage import Footage, unpacked, unpacked_for_now
from handspan.runs.locating import describe_location
from handspan.runs.open_run import OpenRun
from handspan.store.database import DamagedError, create, is_run_file
from handspan.store.fields import SETTINGS
from handspan.store.journal import Journal
from handspan.store.runfile import RunFile
from handspan.store.salvage import salvage
from handspan.tracking.observe.pipeline import check_video, load_networks_ahead, observe
from handspan.video.opening import describe, playback_of
from handspan.video.source import Source

SAVE_EVERY_S = 1.0
Pause = Callable[[Path], None]  # called with the run file after each save; tracking waits for it


def track_run(
    given: Path, path: Path, settings: Settings, job: Job, options: GazeOptions, progress: Progress, pause: Pause | None
) -> OpenRun:
    """Start the run at `path`, or resume it, or leave it alone if it is finished."""
    gaze_file = job.gaze
    with holding(path, "tracking this run"), ExitStack() as stack:
        # The video must outlast this call, for review. Gaze is copied into the run.
        recording = unpacked(given, path.parent)
        gaze_path = gaze_file and stack.enter_context(unpacked_for_now(gaze_file))
        footage = Footage(recording, gaze_path, options)
        file = _sound_file(path, job.again) if path.is_file() and is_run_file(path) else None
        facts = file.facts() if file else {}
        is_begun, same_video = "settings" in facts, facts.get("fingerprint") == footage.identity
        resuming = is_begun and not job.again
        if file is None:
            check_output(path, job.force, [given, *footage.files, *filter(None, [gaze_file])])
        elif "fingerprint" in facts and not same_video and not Journal(file).is_empty():
            raise HandspanError(
                f"{path}: it holds answers about another video. Choose another name with {either('-o', '`out`')}."
            )
        if file and resuming:
            run = _check_same(OpenRun(file, footage.video), footage.identity, settings)
            footage.add_gaze_once(file)
            if run.finished:
                return OpenRun(file, footage.video)
            resuming = _can_resume(run, settings)
        precision = facts["precision"] if resuming else settings.precision
        runtime = shared_runtime(weights.locate(job.models, settings.finder, progress), precision)
        if resuming and runtime.precision != precision:
            raise HandspanError(
                f"{path}: begun in {precision}, which this processor lacks. Give {option('again', True)} to start anew."
            )
        load_networks_ahead(runtime, settings)
        from handspan.runs.solving import solve_run  # here, to be imported while the networks load

        # Answers, gaze and exported files are on the clock that the run began with.
        source = footage.open(settings, playback_of(facts) if same_video else None)
        frames = _frames_between(source, settings.start, settings.end)
        check_video(source, frames, settings)
        gaze = None if resuming else footage.gaze(source, file.gaze() if file and same_video else None)
        made_with = {"settings": SETTINGS.dump(settings), "precision": runtime.precision} | _made_with(settings)

        # Nothing has been written so far, and all that can be refused has been.
        if file is None:
            create(path, job.force)
            file = RunFile(path)
        location = describe_location(footage.video, path)
        if resuming:
            file.set_facts(location=location)
        else:
            if is_begun and not Journal(file).is_empty():
                OpenRun(file, footage.video).corrected.keep_spare_anchors(frames)
            facts, clock = describe(source)
            facts |= {"fingerprint": footage.identity, "location": location}
            file.begin(frames, facts | made_with, clock, gaze)
        _observe(file, source, settings, runtime, job.threads or os.cpu_count() or 1, progress, pause)
        solve_run(file, progress)
    run = OpenRun(file, footage.video)
    run.refresh()  # applies earlier answers now, while the video is surely at hand
    return run


def _sound_file(path: Path, may_salvage: bool) -> RunFile:
    try:
        (file := RunFile(path)).verify()
        return file
    except DamagedError:
        if not may_salvage:
            raise
    steps, lost, original = salvage(path)
    rest = f" Not saved: {', '.join(lost)}. The damaged file is now {original}." * bool(lost)
    warnings.warn(f"{path.name} was damaged. Steps of answers saved: {steps}.{rest}", stacklevel=2)
    return RunFile(path)


def _made_with(settings: Settings) -> dict[str, Any]:
    """The facts that must stay the same for a run to be resumed."""
    from handspan.tracking.observe.parameters import RECORDS

    return {"models": weights.checksums(settings.finder), "observing_parameters": values_of(RECORDS)}


def _check_same(run: OpenRun, identity: str, settings: Settings) -> OpenRun:
    if run.facts["fingerprint"] != identity:
        raise HandspanError(
            f"{run.path}: this run is of another video, {run.video_name}. Choose another name with "
            f"{either('-o', '`out`')}, or give {option('again', True)} to replace it."
        )
    # Earlier releases had no choice of finder, so the command that made such a run still fits it.
    before = asdict(run.settings) | ({"finder": settings.finder} if run.predates_finders else {})
    changes = [
        f"{name} was {before[name]}, now {value}" for name, value in asdict(settings).items() if before[name] != value
    ]
    if changes:
        raise HandspanError(
            f"{run.path}: this run has other settings ({'; '.join(changes)}). Choose another name with "
            f"{either('-o', '`out`')}, or give {option('again', True)} to track anew."
        )
    return run


def _can_resume(run: OpenRun, settings: Settings) -> bool:
    if run.predates_finders:
        warnings.warn(
            f"{run.path.name} was left unfinished by Handspan {run.facts['version']}, so it is tracked anew. "
            "Its answers are kept.",
            stacklevel=2,
        )
        return False
    for (fact, now), what in zip(_made_with(settings).items(), ("networks", "parameters"), strict=True):
        before = run.facts.get(fact, {})
        if others := sorted(name for name in before | now if before.get(name) != now.get(name)):
            raise HandspanError(
                f"{run.path}: begun with other {what} ({', '.join(others[:9])}). Give {option('again', True)} to track "
                "anew, which keeps the answers."
            )
    return True


def _frames_between(source: Source, start: float | None, end: float | None) -> range:
    times = source.times
    if (start, end) != (None, None) and np.isnan(times[0]):
        raise HandspanError(
            f"{source.path}: stills have no clock for {option('start')} and {option('end')}. "
            f"Give {option('fps')} as well."
        )
    frames = range(
        0 if start is None else int(first_from(times, start, MICROSECOND_ROUNDING_S)),
        len(times) if end is None else int(first_from(times, end, MICROSECOND_ROUNDING_S)),
    )
    if not frames:
        raise HandspanError(
            f"{source.path}: no frame lies between {option('start')} and {option('end')}. "
            f"Its clock runs from {times[0]:g} to {times[-1]:g} s."
        )
    return frames


def _observe(
    file: RunFile,
    source: Source,
    settings: Settings,
    runtime: Runtime,
    threads: int,
    progress: Progress,
    pause: Pause | None,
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
                if pause or time.monotonic() - saved_at > SAVE_EVERY_S:
                    saving, unsaved, saved_at = unsaved, [], time.monotonic()
                    file.add_chunks(saving)
                progress("Tracking", chunk.frames.stop - first, stop - first)
                if pause:
                    pause(file.path)
    finally:
        if unsaved:
            file.add_chunks(unsaved)
