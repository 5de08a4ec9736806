"""From a path to a source of pictures, and to the fingerprint that recognises it again."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from handspan.model.errors import HandspanError
from handspan.model.geometry import Array
from handspan.video.file import VideoFile
from handspan.video.folder import PictureFolder, picture_files
from handspan.video.index import FrameIndex
from handspan.video.source import Source, sample_digest


def open_source(path: Path, fps: float | None = None, stills: bool = False) -> Source:
    if path.is_dir():
        if fps is None and not stills:
            raise HandspanError(
                f"{path}: a folder of frames has no clock. Give --fps, or --stills if the pictures are unrelated."
            )
        return PictureFolder(path, fps)
    if fps is not None:
        raise HandspanError(f"{path}: a video has its own timestamps. Leave out --fps, which is for folders of frames.")
    return VideoFile(path)


def clock_of(source: Source) -> dict[str, Array]:
    """What `reopen_source` needs, to spare it reading through the whole file."""
    if isinstance(source, VideoFile):
        return {"times": source.times, "keys": source.index.keys, "keyframes": source.index.keyframes}
    return {"times": source.times}


def reopen_source(path: Path, fps: float | None, timed: bool, clock: Callable[[str], Array]) -> Source:
    if path.is_dir():
        return PictureFolder(path, fps)
    return VideoFile(path, FrameIndex(clock("keys"), clock("times"), clock("keyframes"), timed, ends_early=False))


def fingerprint(path: Path) -> str:
    if not path.exists():
        raise HandspanError(f"{path}: no such file or folder. Check the name.")
    if not path.is_dir():
        return sample_digest(path).hex()
    files = picture_files(path)
    digest = hashlib.sha256(repr([(file.name, file.stat().st_size) for file in files]).encode())
    for file in files[:1] + files[-1:]:
        digest.update(sample_digest(file))
    return digest.hexdigest()
