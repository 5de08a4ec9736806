"""The one error that users are meant to see."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DISK_FULL = "the disk is full. Free some space and run the command again; what was saved before is intact."
_EXPLANATIONS: dict[int | None, str] = {
    errno.ENOSPC: DISK_FULL,
    errno.EDQUOT: DISK_FULL,
    errno.EFBIG: DISK_FULL,
    errno.ENOENT: "no such file or folder. Check the name, and that its folder exists.",
    errno.ENOTDIR: "part of this path is a file, not a folder. Check the name.",
    errno.EISDIR: "this is a folder. Name a file.",
    errno.EACCES: "permission denied. Change the permissions, or choose another place.",
    errno.EROFS: "the disk is read-only. Choose another place.",
}


class HandspanError(Exception):
    """Bad usage or input. The message names the file, the cause and the remedy.

    Example:
        >>> try:
        ...     handspan.open("missing.handspan")
        ... except handspan.HandspanError as error:
        ...     print(error)
    """


@contextmanager
def explaining_os_errors(path: Path) -> Iterator[None]:
    """Turn the system's refusals into messages about `path`."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise HandspanError(f"{path}: {_EXPLANATIONS.get(error.errno, f'{error.strerror or error}.')}") from error
