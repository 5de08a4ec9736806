"""Pupil Cloud downloads and Neon Player exports: CSV files in nanoseconds and pixels."""

from pathlib import Path

import numpy as np

from handspan.files.reading import TableFile
from handspan.model.errors import HandspanError
from handspan.model.gaze import SPAN, Lens, Loss
from handspan.model.geometry import Array
from handspan.recordings.neon import INVISIBLE, NEON, Make
from handspan.recordings.recording import Recording, Scene, positions_in, read_json, reading, samples_of, spans_of

GAZE_COLUMNS = ("timestamp [ns]", "gaze x [px]", "gaze y [px]")
_TIME, _X, _Y = GAZE_COLUMNS
_EDGES = ("start timestamp [ns]", "end timestamp [ns]")


def read_cloud(folder: Path, gaze_file: str = "gaze.csv") -> Recording:
    gaze = TableFile(folder / gaze_file, GAZE_COLUMNS).read("worn", "blink id")
    video, frame_list = _scene(folder)
    with reading(frame_list, "the time of each frame"):
        # Neon Player writes these as floats. A float is exact to a quarter of a microsecond here, which will do.
        stamps = TableFile(frame_list, [_TIME]).read().numbers(_TIME)
        origin = stamps[0]

    def spans(name: str) -> Array:
        if not (folder / name).exists() or not (folder / name).stat().st_size:
            return np.zeros(0, SPAN)
        table = TableFile(folder / name, _EDGES).read()
        return spans_of(*((table.numbers(edge) - origin) / 1e9 for edge in _EDGES))

    worn = ~gaze.holds("worn", "0", "0.0", "0,0", "false") if "worn" in gaze.cells else True
    samples = samples_of((gaze.numbers(_TIME) - origin) / 1e9, positions_in(gaze, _X, _Y), worn)
    if "blink id" in gaze.cells:
        samples["loss"][gaze.numbers("blink id") >= 0] = Loss.BLINK
    events = []
    if (folder / "events.csv").exists():
        table = TableFile(folder / "events.csv", [_TIME, "name"]).read()
        events = list(zip(table.cells["name"].tolist(), ((table.numbers(_TIME) - origin) / 1e9).tolist(), strict=True))
    make = _make(folder)
    return Recording(
        folder,
        f"{make.name if make else 'Pupil'}, exported",
        [Scene(video, (stamps - origin) / 1e9)],
        samples,
        size=make and make.size,
        lens=_lens(folder) or (make and Lens.plain(make.focal, make.size)),
        fixations=spans("fixations.csv"),
        blinks=spans("blinks.csv"),
        events=events,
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


def _make(folder: Path) -> Make | None:
    if not (folder / "info.json").exists():
        return None
    with reading(folder / "info.json", "a description of the recording") as path:
        info = read_json(path)
        return NEON if "module_serial_number" in info else INVISIBLE if "glasses_serial_number" in info else None


def _lens(folder: Path) -> Lens | None:
    for name, prefix in (("scene_camera.json", ""), ("calibration.json", "scene_")):
        if (folder / name).exists():
            with reading(folder / name, f"{prefix}camera_matrix and {prefix}distortion_coefficients") as path:
                camera = read_json(path)
                distortion = camera.get("dist_coefs") or camera[f"{prefix}distortion_coefficients"]
                return Lens.of_matrix(camera[f"{prefix}camera_matrix"], distortion)
    return None
