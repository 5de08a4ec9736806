"""Outputs appear whole or not at all, and never replace an input."""

import glob
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from handspan.model.errors import HandspanError, explaining_os_errors
from handspan.model.spelling import option


def check_output(path: Path, force: bool, inputs: Iterable[Path] = ()) -> None:
    if not path.exists():
        return
    if path.is_dir():
        raise HandspanError(f"{path}: this is a folder. Name a file.")
    if any(source.exists() and source.samefile(path.parent if source.is_dir() else path) for source in inputs):
        raise HandspanError(f"{path}: this is an input, and is never overwritten. Choose another name.")
    if not force:
        raise HandspanError(
            f"{path}: the file exists. Choose another name, or give {option('force', True)} to replace it."
        )


@contextmanager
def atomic(path: Path, force: bool, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """A scratch file to write, which takes the place of `path` if all goes well."""
    stem = f".{path.name[:40]}.{zlib.crc32(os.fsencode(path.name)):08x}"
    scratch = path.with_name(f"{stem}.{os.urandom(4).hex()}.partial")
    with explaining_os_errors(path):
        check_output(path, force, inputs)
        for abandoned in path.parent.glob(f"{glob.escape(stem)}.*.partial"):  # by a writer that was killed
            with suppress(OSError):
                abandoned.unlink()
        try:
            scratch.write_bytes(b"")
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            scratch.replace(path)
        finally:
            with suppress(OSError):
                scratch.unlink()
