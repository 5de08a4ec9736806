"""Keeping other processes off a file. The system lets go of the lock when its holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from handspan.model.errors import HandspanError, explaining_os_errors


class HeldError(HandspanError):
    """Another process has the file."""


@contextmanager
def holding(path: Path, doing: str) -> Iterator[None]:
    with explaining_os_errors(path):
        path.parent.stat()  # the lock would make a missing folder, and hide a slip of the keyboard
        lock = FileLock(f"{path.resolve()}.lock", blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise HeldError(f"{path}: another process is {doing}. Wait for it, or stop it.") from None
    try:
        yield
    finally:
        with suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()
