"""Finding a run's video again, after either or both have moved."""

import glob
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from handspan.files.places import from_home, relative_to
from handspan.model.errors import HandspanError
from handspan.model.media import paths_of
from handspan.model.naming import unused
from handspan.model.spelling import call, either


class MissingVideoError(HandspanError):
    """A run's video is in none of the likely places."""


def describe_location(video: Path, run: Path) -> dict[str, Any]:
    video = video.resolve()
    relative = relative_to(run.resolve().parent, video) or video.name
    return {"name": video.name, "absolute": from_home(video), "relative": relative, "bytes": video.stat().st_size}


def last_place(location: dict[str, Any]) -> Path:
    return Path(location["absolute"]).expanduser()


def likely_places(location: dict[str, Any], run: Path) -> list[Path]:
    folder = run.resolve().parent
    return [folder / location["relative"], folder / location["name"], last_place(location)]


def find_video(facts: dict[str, Any], run: Path, named: Path | None) -> Path:
    from handspan.video.opening import fingerprint

    def is_it(path: Path) -> bool:
        parts = paths_of(facts, path)
        return all(part.exists() for part in parts) and fingerprint(*parts) == facts["fingerprint"]

    location = facts["location"]
    if named is not None:
        if not named.exists():
            raise HandspanError(f"{named}: no such file or folder. Check the name.")
        named = next(filter(is_it, [named, *named.glob(f"**/{glob.escape(location['name'])}")]), named)
        if not is_it(named):
            raise HandspanError(f"{named}: not the video that {run.name} was tracked from, {location['name']}.")
        return named
    renamed = (
        path for path in run.resolve().parent.iterdir() if path.is_file() and path.stat().st_size == location["bytes"]
    )
    for path in chain(likely_places(location, run), renamed):
        if is_it(path):
            return path
    raise MissingVideoError(
        f"{run}: its video, {location['name']}, has moved or changed. Put it beside the run, or name it with "
        f"{either('--video', '`handspan.open(run, video=...)`')}."
    )


def named_runs(paths: Iterable[Path]) -> dict[str, Path]:
    """Runs, and all those under folders, each by a name of its own that gives away no path above it."""
    named: dict[str, Path] = {}
    for path in paths:
        root = path / "runs" if (path / "runs").is_dir() else path
        found = sorted(root.rglob("*.handspan")) if path.is_dir() else [path]
        if not found:
            raise HandspanError(f"{path}: there is no run in this folder. Make some with {call('batch')}.")
        for run in found:
            name = (run.relative_to(root) if path.is_dir() else Path(run.name)).with_suffix("").as_posix()
            if name not in named or named[name].resolve() != run.resolve():
                named[unused(name, named)] = run
    return named
