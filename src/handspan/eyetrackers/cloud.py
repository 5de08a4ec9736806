"""Pupil Cloud downloads and Neon Player exports: CSV files in nanoseconds and pixels."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from handspan.eyetrackers.neon import INVISIBLE, NEON, Make, fixations_and_blinks, lens_of, make_of, scenes_of
from handspan.eyetrackers.recording import (
    Recording,
    SceneVideo,
    events_in,
    positions_in,
    read_json,
    reading,
    samples_of,
    spans_of,
)
from handspan.files.reading import TableFile
from handspan.model.errors import HandspanError
from handspan.model.gaze import SPAN, Lens, Loss
from handspan.model.geometry import Array
from handspan.model.spelling import option

GAZE_COLUMNS = ("timestamp [ns]", "gaze x [px]", "gaze y [px]")
_TIME, _X, _Y = GAZE_COLUMNS
_EDGES = ("start timestamp [ns]", "end timestamp [ns]")


def read_cloud(folder: Path, gaze_file: str = "gaze.csv") -> Recording:
    video, frame_list = _scene(folder)
    with reading(frame_list, "the time of each frame"):
        # Neon Player writes these as floats. A float is exact to a quarter of a microsecond here, which will do.
        stamps = TableFile(frame_list, [_TIME]).read().numbers(_TIME)
        origin = stamps[0]
    return _read(folder / gaze_file, origin, [SceneVideo(video, (stamps - origin) / 1e9)], _make(folder))


def is_exported_gaze(path: Path) -> bool:
    """By its first line alone, since any table of gaze may be asked about."""
    with suppress(OSError), path.open("rb") as file:
        return _X.encode() in file.readline(10_000).lower().replace(b"\0", b"")
    return False


def read_without_video(gaze_file: Path, video: Path | None) -> Recording:
    """Neon Player's default export, which is on the clock of the phone's recording.

    What it lacks, such as frame times and blinks, is taken from there. That recording is the one that `video` is in,
    or else the one around the export.
    """
    exported = gaze_file.resolve().parent
    for folder in [*([video, video.parent] if video else []), exported, *exported.parents[:3]]:
        if folder.is_dir() and (make := make_of(folder)):
            if len({_info(each).get("recording_id") for each in (exported, folder)} - {None}) > 1:
                raise HandspanError(f"{gaze_file}: it was exported from another recording than {folder}.")
            origin, scenes = scenes_of(folder, make)
            recording = _read(gaze_file, origin, scenes, make)
            fixations, blinks = fixations_and_blinks(folder, origin, recording.notes)
            recording.fixations = recording.fixations if len(recording.fixations) else fixations
            recording.blinks = recording.blinks if len(recording.blinks) else blinks
            if not (recording.lens and recording.lens.measured):
                recording.lens = lens_of(folder, make)
            return recording
    raise HandspanError(
        f"{gaze_file}: this export has no frame times. Track the recording's own folder, as it came from the phone, "
        f"and name the export with {option('gaze')}."
    )


def _read(gaze_file: Path, origin: float, scenes: list[SceneVideo], make: Make | None) -> Recording:
    folder, gaze = gaze_file.parent, TableFile(gaze_file, GAZE_COLUMNS).read("worn", "blink id")

    def spans(name: str) -> Array:
        if not (folder / name).exists() or not (folder / name).stat().st_size:
            return np.zeros(0, SPAN)
        table = TableFile(folder / name, _EDGES).read()
        return spans_of(*((table.numbers(edge) - origin) / 1e9 for edge in _EDGES))

    worn = ~gaze.holds("worn", "0", "0.0", "0,0", "false") if "worn" in gaze.cells else True
    samples = samples_of((gaze.numbers(_TIME) - origin) / 1e9, positions_in(gaze, _X, _Y), worn)
    if "blink id" in gaze.cells:
        samples["loss"][gaze.numbers("blink id") >= 0] = Loss.BLINK
    return Recording(
        folder,
        f"{make.name if make else 'Pupil'}, exported",
        scenes,
        samples,
        size=make and make.size,
        lens=_lens(folder) or (make and Lens.plain(make.focal, make.size)),
        fixations=spans("fixations.csv"),
        blinks=spans("blinks.csv"),
        events=[(name, (time - origin) / 1e9) for name, time in events_in(folder / "events.csv", _TIME, "name")],
    )


def _scene(folder: Path) -> tuple[Path, Path]:
    """The video and its list of frame times. Neon Player's `scene` is the one with no overlays drawn in."""
    for stem in ("scene", "world"):
        if (folder / f"{stem}.mp4").exists() and (folder / f"{stem}_timestamps.csv").exists():
            return folder / f"{stem}.mp4", folder / f"{stem}_timestamps.csv"
    videos = sorted(path for path in folder.glob("*.[mM][pP]4") if not path.name.startswith("."))
    # Cloud names it after the section and its seconds.
    videos = [path for path in videos if path.match("*_[0-9]*-[0-9]*.mp4")] or videos
    if len(videos) > 1:
        raise HandspanError(f"{folder}: it holds {len(videos)} videos. Leave only the scene video in it.")
    return videos[0] if videos else folder / "world.mp4", folder / "world_timestamps.csv"


def _info(folder: Path) -> dict[str, Any]:
    if not (folder / "info.json").exists():
        return {}
    with reading(folder / "info.json", "a description of the recording") as path:
        return dict(read_json(path))


def _make(folder: Path) -> Make | None:
    info = _info(folder)
    return NEON if "module_serial_number" in info else INVISIBLE if "glasses_serial_number" in info else None


def _lens(folder: Path) -> Lens | None:
    for name, prefix in (("scene_camera.json", ""), ("calibration.json", "scene_")):
        if (folder / name).exists():
            with reading(folder / name, f"{prefix}camera_matrix and {prefix}distortion_coefficients") as path:
                camera = read_json(path)
                distortion = camera.get("dist_coefs") or camera[f"{prefix}distortion_coefficients"]
                return Lens.of_matrix(camera[f"{prefix}camera_matrix"], distortion)
    return None
