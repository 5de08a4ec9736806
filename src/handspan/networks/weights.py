"""The models folder: which files the registered networks need in it, and fetching those that are missing."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from handspan.model.errors import HandspanError, explaining_os_errors
from handspan.model.progress import Progress, silently
from handspan.model.spelling import option
from handspan.networks.downloads import DownloadError, WeightsFile, cache_folder
from handspan.networks.registry import NETWORKS, TRACKING_ROLES


class NoDetectorError(HandspanError):
    """The person detector is unavailable, though the other networks are there."""


class NoLearningError(HandspanError):
    """The network for learning is unavailable."""


def checksums(finder: str) -> dict[str, str]:
    """By name, of every model that a run with this finder may use. A run stores them, and resumes with no others."""
    return {name: checksum for role in _roles(finder) for name, checksum in NETWORKS[role].checksums.items()}


def locate(folder: Path | None = None, finder: str = "people", progress: Progress = silently) -> Path:
    """The folder with a finder's networks."""
    return locate_roles(_roles(finder), folder, progress)


def locate_roles(roles: list[str], folder: Path | None = None, progress: Progress = silently) -> Path:
    """Only the user's cache is filled unasked: a named folder must be complete."""
    named = folder or os.environ.get("HANDSPAN_MODELS")
    if not named:
        return _fill(cache_folder() / "models", roles, WeightsFile.is_present, progress)
    for role in roles:
        for file in NETWORKS[role].files:
            if not file.is_present(Path(named)):
                fault = f"{named}: {file.name} is missing or damaged. Fill the folder with `handspan models {named}`"
                raise _lacking(role, fault)
    return Path(named)


def fetch(folder: Path | None = None, progress: Progress = silently) -> Path:
    """Download whichever files are missing or damaged."""
    folder = folder or Path(os.environ.get("HANDSPAN_MODELS") or cache_folder() / "models")
    return _fill(folder, list(NETWORKS), WeightsFile.is_intact, progress)


def _roles(finder: str) -> list[str]:
    return [role for role in TRACKING_ROLES if role != "people" or finder == "people"]


def _lacking(role: str, advice: str) -> HandspanError:
    if role == "people":
        return NoDetectorError(f"{advice}, or track with {option('finder', 'faces')}, which finds fewer people.")
    return (NoLearningError if role == "patches" else HandspanError)(f"{advice}.")


def _fill(folder: Path, roles: list[str], is_there: Callable[[WeightsFile, Path], bool], progress: Progress) -> Path:
    """Files with one source are downloaded together. The most needed come first, so a later failure leaves them."""
    sources = defaultdict(list)
    for role in roles:
        for file in NETWORKS[role].files:
            sources[file.download].append((role, file))
    for files in sources.values():
        if all(is_there(file, folder) for _, file in files):
            continue
        from filelock import FileLock

        try:
            with explaining_os_errors(folder), FileLock(folder / "download.lock"):
                # Another process may have fetched them while this one waited for the lock.
                _download(folder, [file for _, file in files if not is_there(file, folder)], progress)
        except DownloadError as error:
            advice = (
                f"{error} Check the network connection, or run `handspan models DIR` on a connected machine, "
                f"copy DIR here and give {option('models', 'DIR')}"
            )
            raise _lacking(files[0][0], advice) from None
    return folder


def _download(folder: Path, files: list[WeightsFile], progress: Progress) -> None:
    if files:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            files[0].download(files, Path(scratch).absolute(), progress)
            for file in files:
                Path(scratch, file.name).replace(folder / file.name)
