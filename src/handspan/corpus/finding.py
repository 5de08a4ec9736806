"""Every recording under some folders, each with a name that it keeps from one batch to the next."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from handspan.engine.footage import Footage
from handspan.model.errors import HandspanError
from handspan.model.naming import variants
from handspan.recordings.folders import reader_for
from handspan.store.runfile import RunFile
from handspan.video.folder import picture_files

VIDEO_SUFFIXES = {
    *(".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mjpeg", ".mkv", ".mov", ".mp4"),
    *(".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".webm", ".wmv"),
}
DEEPEST = 64
SPARE_NAMES = 10  # variants to try for a run, beyond one for each namesake in this batch


class Found(NamedTuple):
    name: str
    path: Path
    size: int  # bytes of video, as a guess at the work
    changed: int  # when, in nanoseconds


def find_recordings(inputs: Sequence[Path], out: Path, of_pictures: bool) -> list[Found]:
    """A name is the path from the input that was given, without its ending."""
    paths: dict[Path, tuple[str, Path]] = {}
    for given in inputs:
        if not given.exists():
            raise HandspanError(f"{given}: no such file or folder. Check the name.")
        root = Path(os.path.abspath(given))  # noqa: PTH100 - a link keeps its own name
        for path in _under(root, {out.resolve()}, of_pictures, 0) if root.is_dir() else [root]:
            inner = path.relative_to(root.parent)
            paths.setdefault(path.resolve(), (_as_name(inner if path.is_dir() else inner.with_suffix("")), path))
    if not paths:
        raise HandspanError(f"{', '.join(map(str, inputs))}: no video or eye tracker's folder is in here.")
    names: dict[Path, str] = {}
    taken, namesakes = set[str](), Counter(name.casefold() for name, _ in paths.values())
    # Those that have a run already claim it first, so that a newcomer of the same name cannot.
    for may_have in (_was_tracked_from, _has_the_content_of, None):
        for name, path in sorted(entry for entry in paths.values() if entry[1] not in names):
            for tried in islice(variants(name), namesakes[name.casefold()] + SPARE_NAMES if may_have else None):
                facts = None if tried.casefold() in taken else _facts_of(run_path(out, tried))
                if facts is not None and (bool(facts) and may_have(facts, path) if may_have else not facts):
                    names[path] = tried
                    taken.add(tried.casefold())
                    break
    return sorted(Found(name, path, *_size_and_age(path)) for path, name in names.items())


def run_path(out: Path, name: str) -> Path:
    return out / "runs" / f"{name}.handspan"


def gaze_beside(video: Path) -> Path | None:
    beside = video.with_name(f"{video.stem}.gaze.csv")
    return beside if beside.is_file() else None


def _under(folder: Path, seen: set[Path], of_pictures: bool, depth: int) -> Iterator[Path]:
    if folder.resolve() in seen or depth > DEEPEST:
        return
    seen.add(folder.resolve())
    try:
        is_recording = bool(reader_for(folder) or (of_pictures and picture_files(folder)))
        entries = [] if is_recording else sorted(folder.iterdir())
    except (OSError, HandspanError):
        is_recording, entries = True, []  # it will fail, and so be listed with the reason
    if is_recording:
        yield folder
    for path in entries:
        if path.name.startswith("."):
            continue
        if path.is_dir():
            yield from _under(path, seen, of_pictures, depth + 1)
        elif path.suffix.lower() in VIDEO_SUFFIXES and not of_pictures:
            yield path


def _as_name(path: Path) -> str:
    """One that is a single cell of text in any table, and no formula."""
    name = "".join(letter if letter.isprintable() else "_" for letter in path.as_posix())
    return f"_{name}" if name[0] in "=+-@" else name


def _facts_of(run: Path) -> dict[str, Any]:
    """Empty for a run that is not there or cannot be read; the second then fails under its own name."""
    with suppress(HandspanError):
        return RunFile(run).facts()
    return {}


def _was_tracked_from(facts: dict[str, Any], path: Path) -> bool:
    return Path(facts["location"]["absolute"]).is_relative_to(path.resolve())


def _has_the_content_of(facts: dict[str, Any], path: Path) -> bool:
    """So that a study may move."""
    with suppress(HandspanError):
        return bool(facts["fingerprint"] == Footage(path).identity)
    return False


def _size_and_age(path: Path) -> tuple[int, int]:
    with suppress(OSError):
        found = [
            each.stat() for each in (path.rglob("*") if path.is_dir() else [path, *filter(None, [gaze_beside(path)])])
        ]
        return sum(each.st_size for each in found), max((each.st_mtime_ns for each in found), default=0)
    return 0, 0
