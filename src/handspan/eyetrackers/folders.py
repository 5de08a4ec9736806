"""Telling an eye tracker's folder by its files."""

from collections.abc import Callable
from pathlib import Path

from handspan.eyetrackers import cloud, core, neon, tobii
from handspan.eyetrackers.exports import read_export
from handspan.eyetrackers.recording import Recording
from handspan.model.errors import HandspanError, explaining_os_errors
from handspan.model.settings import GazeOptions

Reader = Callable[[Path], Recording]
# In order: Pupil Player leaves its own files in the folders that it opens.
READERS: dict[str, Reader] = {
    "recording.g3": tobii.read_glasses_3,
    "gazedata.gz": tobii.read_glasses_3,
    "segments/1/livedata.json.gz": tobii.read_glasses_2,
    "segments/1/fullstream.mp4": tobii.read_glasses_2,
    "gaze_positions.csv": core.read_player_export,
    "info.player.json": core.read_core,
    "world_timestamps.csv": cloud.read_cloud,
    "scene_timestamps.csv": cloud.read_cloud,
    "scene_camera.json": cloud.read_cloud,
}
GAZE_FILES = ("gaze.csv", "gaze_positions.csv", "gazedata.gz", "gaze.pldata")


def reader_for(folder: Path) -> Reader | None:
    if not folder.is_dir():
        return None
    with explaining_os_errors(folder):
        reader = next((reader for telltale, reader in READERS.items() if (folder / telltale).exists()), None)
        return reader or (neon.read_native if neon.make_of(folder) else None)


def read_recording(folder: Path) -> Recording | None:
    """None if it is no eye tracker's folder."""
    if reader := reader_for(folder):
        return reader(folder)
    file = _export_without_video(folder)
    return cloud.read_without_video(file, None) if file else None


def _export_without_video(path: Path) -> Path | None:
    """Its gaze file, if `path` is that or its folder."""
    file = path / "gaze.csv" if path.is_dir() else path
    is_bare = reader_for(file.parent) not in (cloud.read_cloud, core.read_player_export) or file.name not in GAZE_FILES
    return file if is_bare and cloud.is_exported_gaze(file) else None


def read_gaze(path: Path, options: GazeOptions, video: Path) -> Recording:
    """From a tracker's folder, its gaze file, or an exported table."""
    if not options.describes_a_table and not reader_for(path) and (file := _export_without_video(path)):
        return cloud.read_without_video(file, video)
    if path.name in GAZE_FILES and path.exists() and not options.describes_a_table and reader_for(path.parent):
        path = path.parent
    if not path.is_dir():
        return read_export(path, options, video.name)
    reader = reader_for(path)
    if reader is None:
        raise HandspanError(
            f"{path}: not an eye tracker's folder. Expected one of {', '.join(READERS)}, or Neon's or Invisible's "
            "scene video with its .time file."
        )
    if options.describes_a_table:
        raise HandspanError(f"{path}: a tracker's folder states its own columns and units. Leave those options out.")
    return reader(path)
