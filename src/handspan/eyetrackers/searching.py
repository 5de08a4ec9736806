"""Every video and eye tracker's folder under a folder."""

from collections.abc import Iterator
from pathlib import Path

from handspan.eyetrackers.archives import is_archive
from handspan.eyetrackers.folders import reader_for
from handspan.model.errors import HandspanError
from handspan.model.spelling import call
from handspan.video.folder import image_files

VIDEO_SUFFIXES = {
    *(".264", ".3g2", ".3gp", ".asf", ".avi", ".dif", ".divx", ".dv", ".f4v", ".flv", ".h264", ".h265", ".hevc"),
    *(".m1v", ".m2t", ".m2ts", ".m2v", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mod", ".mov", ".mp4", ".mpe", ".mpeg"),
    *(".mpg", ".mts", ".mxf", ".ogm", ".ogv", ".qt", ".rm", ".rmvb", ".tod", ".ts", ".vob", ".vro", ".webm", ".wmv"),
    *(".wtv", ".y4m"),
}
DEEPEST = 64


def recordings_under(folder: Path, seen: set[Path], of_images: bool = False, depth: int = 0) -> Iterator[Path]:
    """Zip files too. `seen` holds the folders to pass over, and gains those visited."""
    if folder.resolve() in seen or depth > DEEPEST:
        return
    seen.add(folder.resolve())
    try:
        is_recording = bool(reader_for(folder) or (of_images and image_files(folder)))
        entries = [] if is_recording else _entries(folder)
    except OSError, HandspanError:
        is_recording, entries = True, []  # it will fail, and so be listed with the reason
    if is_recording:
        yield folder
    for path in entries:
        if path.is_dir():
            yield from recordings_under(path, seen, of_images, depth + 1)
        elif not of_images and (path.suffix.lower() in VIDEO_SUFFIXES or is_archive(path)):
            yield path


def only_recording_in(folder: Path, archive: Path) -> Path:
    """Of those that `archive` was unzipped to. With none, it may be a folder of frames or of gaze alone."""
    found = [path for path in recordings_under(folder, set()) if not is_archive(path)]
    if len(found) > 1:
        raise HandspanError(
            f"{archive}: it holds {len(found)} recordings. Give it to {call('batch')}, or unzip it and name one."
        )
    while not found and len(inside := _entries(folder)) == 1:
        if not (folder := inside[0]).is_dir():
            break
    return found[0] if found else folder


def _entries(folder: Path) -> list[Path]:
    """Without hidden files, or the copies of them that macOS puts in a zip."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
