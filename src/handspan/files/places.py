"""Paths to write into files that may be shared. A home folder's own path would give away the login name."""

import os
from contextlib import suppress
from pathlib import Path


def from_home(path: Path) -> str:
    """The whole path, with `~` for the home folder. `Path.expanduser` undoes it."""
    path, home = path.resolve(), _home()
    return ("~" / path.relative_to(home)).as_posix() if path.is_relative_to(home) else str(path)


def relative_to(folder: Path, path: Path) -> str | None:
    """The way from a folder to a path; None if there is none, or if it leads into the home folder from outside."""
    folder, path, home = folder.resolve(), path.resolve(), _home()
    if folder.is_relative_to(home) or not path.is_relative_to(home):
        with suppress(ValueError):  # another drive, on Windows
            return Path(os.path.relpath(path, folder)).as_posix()
    return None


def _home() -> Path:
    return Path.home().resolve()
