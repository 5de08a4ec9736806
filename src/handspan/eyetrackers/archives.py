"""Recordings as they are downloaded, in a zip file."""

import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path, PurePath

from handspan.model.errors import HandspanError, explaining_os_errors
from handspan.video.source import sample_digest

MOST_FILES = 100_000
MOST_GROWTH, ANY_SIZE = 50, 100_000_000  # times its own size, once it comes to more bytes than that


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def names_in(archive: Path) -> list[PurePath]:
    with explaining_os_errors(archive):
        try:
            with zipfile.ZipFile(archive) as file:
                return [*map(PurePath, file.namelist())]
        except zipfile.BadZipFile as error:
            raise _unreadable(archive, error) from error


def unzipped(archive: Path, parent: Path) -> Path:
    """A folder in `parent` with the archive's files, made once. Video cannot be sought in while zipped."""
    if len(names_in(archive)) > MOST_FILES:
        raise HandspanError(f"{archive}: it holds over {MOST_FILES:,} files, the limit for a zip file. Unzip it.")
    with explaining_os_errors(parent):
        folder = parent / f"{archive.stem[:50]}-{sample_digest(archive).hex()[:8]}"
        if folder.is_dir():
            return folder
        with zipfile.ZipFile(archive) as file, tempfile.TemporaryDirectory(".partial", ".", parent) as scratch:
            size = sum(member.file_size for member in file.infolist())
            if size > max(MOST_GROWTH * archive.stat().st_size, ANY_SIZE):
                raise HandspanError(f"{archive}: it unzips to over {MOST_GROWTH} times its size, the limit. Unzip it.")
            if size > shutil.disk_usage(parent).free:
                raise HandspanError(f"{archive}: it unzips to {size / 1e9:.1f} GB, more than is free in {parent}.")
            try:
                file.extractall(Path(scratch) / "files")
            except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:  # the last is a password
                raise _unreadable(archive, error) from error
            (Path(scratch) / "files").mkdir(exist_ok=True)
            (Path(scratch) / "files").rename(folder)
    return folder


def _unreadable(archive: Path, error: Exception) -> HandspanError:
    cause = "it has a password" if "encrypted" in str(error) else str(error)[:80]
    return HandspanError(f"{archive}: this zip file cannot be read ({cause}). Download it again, or unzip it yourself.")
