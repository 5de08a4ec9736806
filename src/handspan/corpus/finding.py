"""Every recording under some folders, each known by its content, whatever it is called."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from handspan.corpus.layout import ZIPS, as_name
from handspan.eyetrackers.archives import is_archive, names_in, unzipped
from handspan.eyetrackers.searching import VIDEO_SUFFIXES, recordings_under
from handspan.files.writing import atomic
from handspan.model.errors import HandspanError
from handspan.runs.footage import Footage
from handspan.video.source import sample_digest


class Content(NamedTuple):
    """One video with two people's gaze, as when both were shown it, is two recordings."""

    video: str
    gaze: str  # empty if there is none

    def is_same(self, other: Content) -> bool:
        return self.video == other.video and (self.gaze == other.gaze or not (self.gaze and other.gaze))


class Found(NamedTuple):
    name: str  # the path from the input that was given, without its ending
    path: Path
    place: Path  # the same, with links resolved
    size: int  # in bytes, as a guess at the work
    signature: str  # changes with its files and their place
    content: Content | None  # None if it cannot be read


def paths_under(inputs: Sequence[Path], out: Path, of_images: bool) -> list[tuple[str, Path]]:
    """Names and paths. A zip file that holds video stands for its recordings once `find_recordings` has opened it."""
    paths: dict[Path, tuple[str, Path]] = {}
    for given in inputs:
        if not given.exists():
            raise HandspanError(f"{given}: no such file or folder. Check the name.")
        root = Path(os.path.abspath(given))  # noqa: PTH100 - a link keeps its own name
        for path in recordings_under(root, {out.resolve()}, of_images) if root.is_dir() else [root]:
            if not is_archive(path) or _may_hold_video(path):
                paths.setdefault(path.resolve(), (_name_of(path, root.parent), path))
    if not paths:
        raise HandspanError(f"{', '.join(map(str, inputs))}: no video or eye tracker's folder is in here.")
    return sorted(paths.values())


def find_recordings(paths: Sequence[tuple[str, Path]], out: Path) -> list[Found]:
    """Reading a tracker's gaze takes seconds, so each content is noted for as long as its files stay as they are."""
    noted, found = out / ".parts" / "contents.json", []
    known: dict[str, list[str]] = {}
    with suppress(OSError, ValueError):
        known = json.loads(noted.read_bytes())
    for name, path in (each for named in paths for each in _opened(*named, out)):
        size, changed = _size_and_age(path)
        signature = hashlib.sha256(repr((path, size, changed)).encode()).hexdigest()
        content = Content(*known[signature]) if signature in known else _content_of(path)
        found.append(Found(as_name(name), path, path.resolve(), size, signature, content))
    with atomic(noted, force=True) as scratch:
        scratch.write_text(json.dumps({each.signature: each.content for each in found if each.content}))
    return found


def gaze_beside(video: Path) -> Path | None:
    beside = video.with_name(f"{video.stem}.gaze.csv")
    return beside if beside.is_file() else None


def _name_of(path: Path, folder: Path) -> str:
    inner = path.relative_to(folder)
    return (inner if path.is_dir() else inner.with_suffix("")).as_posix()


def _may_hold_video(archive: Path) -> bool:
    with suppress(HandspanError):
        return any(name.suffix.lower() in VIDEO_SUFFIXES for name in names_in(archive))
    return True  # it will fail, and so be listed with the reason


def _opened(name: str, path: Path, out: Path) -> Iterator[tuple[str, Path]]:
    if is_archive(path):
        with suppress(HandspanError):
            (out / ZIPS).mkdir(exist_ok=True)
            folder = unzipped(path, out / ZIPS)
            inside = [each for each in recordings_under(folder, set()) if not is_archive(each)]
            yield from ((name if each == folder else f"{name}/{_name_of(each, folder)}", each) for each in inside)
            return
    yield name, path


def _content_of(path: Path) -> Content | None:
    with suppress(HandspanError, OSError):
        footage, beside = Footage(path), gaze_beside(path)
        return Content(footage.identity, sample_digest(beside).hex() if beside else footage.gaze_digest)
    return None


def _size_and_age(path: Path) -> tuple[int, int]:
    with suppress(OSError):
        files = [*(path.rglob("*") if path.is_dir() else [path]), *filter(None, [gaze_beside(path)])]
        found = [each.stat() for each in files]
        return sum(each.st_size for each in found), max((each.st_mtime_ns for each in found), default=0)
    return 0, 0
