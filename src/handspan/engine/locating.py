"""Finding a run's video again, after either or both have moved."""

import os
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from handspan.model.errors import HandspanError


def describe_location(video: Path, run: Path) -> dict[str, Any]:
    video = video.resolve()
    location = {"name": video.name, "absolute": str(video), "relative": video.name, "bytes": video.stat().st_size}
    with suppress(ValueError):  # another drive, on Windows
        location["relative"] = Path(os.path.relpath(video, run.resolve().parent)).as_posix()
    return location


def likely_places(location: dict[str, Any], run: Path) -> list[Path]:
    folder = run.resolve().parent
    return [folder / location["relative"], folder / location["name"], Path(location["absolute"])]


def find_video(location: dict[str, Any], identity: str, run: Path, named: Path | None) -> Path:
    from handspan.video.opening import fingerprint

    if named is not None:
        if fingerprint(named) != identity:
            raise HandspanError(f"{named}: not the video that {run.name} was tracked from, {location['name']}.")
        return named
    renamed = (
        path for path in run.resolve().parent.iterdir() if path.is_file() and path.stat().st_size == location["bytes"]
    )
    for path in chain(likely_places(location, run), renamed):
        if path.exists() and fingerprint(path) == identity:
            return path
    raise HandspanError(
        f"{run}: its video, {location['name']}, has moved or changed. Put it beside the run, or name it with --video."
    )
