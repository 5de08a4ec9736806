"""The files that a network needs, and helpers for the functions that download them."""

import hashlib
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs

from handspan.model.errors import HandspanError
from handspan.model.progress import DOWNLOADING, Progress


class DownloadError(HandspanError):
    """A source could not be reached. `weights` adds the advice on what to do instead."""


class WeightsFile(NamedTuple):
    """A file in the models folder."""

    name: str
    sha256: str
    # Given the missing files that share this function, leaves them under their names in an empty scratch folder.
    download: Callable[[Sequence[WeightsFile], Path, Progress], None]
    # In bytes, for a file too large to hash at every start. Its network must call `is_intact` when it reads it.
    size: int | None = None

    def is_intact(self, folder: Path) -> bool:
        return (folder / self.name).is_file() and sha256_of(folder / self.name) == self.sha256

    def is_present(self, folder: Path) -> bool:
        """The quick check that is made at every start."""
        if self.size is None:
            return self.is_intact(folder)
        return (folder / self.name).is_file() and (folder / self.name).stat().st_size == self.size


def cache_folder() -> Path:
    return platformdirs.user_cache_path("handspan", appauthor=False)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_download(path: Path, sha256: str) -> None:
    if not path.is_file() or sha256_of(path) != sha256:
        raise HandspanError(f"{path.name}: the download has the wrong checksum. Try again, or from another mirror.")


def run_client(arguments: list[str], scratch: Path, what: str, size: int, progress: Progress) -> str | None:
    """Run Python with `arguments` to download about `size` bytes. If that fails, returns its last line of output.

    The client has a process of its own, so that no earlier import can undo its settings, such as no telemetry.
    """
    settings = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1", "TMPDIR": str(scratch)}
    task, megabytes = f"{DOWNLOADING} {what}", round(size / 1e6)
    with subprocess.Popen(
        [sys.executable, *arguments],
        env=os.environ | settings,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as client:
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    said = client.communicate(timeout=0.25)[0]
                    return (said.strip().splitlines() or ["no reason given"])[-1] if client.returncode else None
                with suppress(OSError):  # files come and go
                    done = max((path.stat().st_size for path in scratch.rglob("*")), default=0)
                    progress(task, min(round(done / 1e6), megabytes), megabytes)
        finally:
            client.kill()
