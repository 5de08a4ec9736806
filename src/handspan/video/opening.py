"""From a path to a source of images, and to the fingerprint that recognises it again."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from handspan.model.errors import HandspanError
from handspan.model.geometry import Array
from handspan.model.media import PARTS_FACT, Playback
from handspan.model.spelling import call, option
from handspan.video.file import VideoFile
from handspan.video.folder import ImageFolder, image_files
from handspan.video.index import FrameIndex
from handspan.video.joined import JoinedVideo
from handspan.video.source import Source, sample_digest


def open_source(path: Path, fps: float | None = None, stills: bool = False, playback: Playback | None = None) -> Source:
    if path.is_dir():
        if not image_files(path):
            raise HandspanError(
                f"{path}: this folder holds no readable pictures, and is no eye tracker's. Name a video or one "
                f"recording's own folder, or use {call('batch')} for all that is under it."
            )
        if fps is None and not stills:
            raise HandspanError(
                f"{path}: a folder of frames has no clock. Give {option('fps')}, or {option('stills', True)} if the "
                "pictures are unrelated."
            )
        return ImageFolder(path, fps)
    if fps is not None:
        raise HandspanError(
            f"{path}: a video has its own timestamps. Leave out {option('fps')}, which is for folders of frames."
        )
    return VideoFile(path, playback=playback)


def describe(source: Source) -> tuple[dict[str, Any], dict[str, Array]]:
    """The facts and the clock that `reopen_source` needs, to spare it reading through the whole video."""
    files = source.files if isinstance(source, JoinedVideo) else [source] if isinstance(source, VideoFile) else []
    facts: dict[str, Any] = {"size": source.size, "warnings": source.warnings}
    facts["timed"] = all(file.index.timed for file in files)
    clock = {"times": source.times}
    if files:
        playback = files[0].index.playback  # an eye tracker's parts are all alike
        facts["playback"] = [playback.stream, playback.origin_s, playback.restarts]
        clock["keys"] = np.concatenate([file.index.keys for file in files])
        starts = zip(files, source.media_files, strict=True)
        clock["keyframes"] = np.concatenate(
            [file.index.keyframes + media_file.first_frame for file, media_file in starts]
        )
    if len(files) > 1:
        facts[PARTS_FACT] = [
            (
                Path(os.path.relpath(media_file.path, source.path)).as_posix(),
                media_file.first_frame,
                media_file.offset_s,
                file.index.timed,
            )
            for file, media_file in zip(files, source.media_files, strict=True)
        ]
    return facts, clock


def playback_of(facts: dict[str, Any]) -> Playback:
    return Playback(**dict(zip(("stream", "origin_s", "restarts"), facts.get("playback", ()), strict=False)))


def reopen_source(path: Path, facts: dict[str, Any], clock: Callable[[str], Array]) -> Source:
    if path.is_dir() and PARTS_FACT not in facts:
        return ImageFolder(path, facts["settings"]["fps"])
    keys, times, keyframes = map(clock, ("keys", "times", "keyframes"))
    media_files, files = facts.get(PARTS_FACT, [("", 0, 0.0, facts["timed"])]), []
    for (name, first, offset_s, timed), stop in zip(
        media_files, [*(media_file[1] for media_file in media_files[1:]), len(times)], strict=True
    ):
        own = keyframes[(keyframes >= first) & (keyframes < stop)] - first
        index = FrameIndex(keys[first:stop], times[first:stop] - offset_s, own, timed, False, playback_of(facts))
        files.append(VideoFile(path / name, index))
    return JoinedVideo(path, files, [media_file[2] for media_file in media_files]) if len(files) > 1 else files[0]


def fingerprint(path: Path, *further_parts: Path) -> str:
    if further_parts:
        return hashlib.sha256("".join(map(fingerprint, [path, *further_parts])).encode()).hexdigest()
    if not path.exists():
        raise HandspanError(f"{path}: no such file or folder. Check the name.")
    if not path.is_dir():
        return sample_digest(path).hex()
    files = image_files(path)
    digest = hashlib.sha256(repr([(file.name, file.stat().st_size) for file in files]).encode())
    for file in files[:1] + files[-1:]:
        digest.update(sample_digest(file))
    return digest.hexdigest()
