"""Pupil Neon and Invisible, as the phone wrote them: packed binary files in numbered parts."""

import ast
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from handspan.eyetrackers.recording import Recording, SceneVideo, cut_short, reading, samples_of, spans_of
from handspan.model.errors import HandspanError
from handspan.model.gaze import Lens
from handspan.model.geometry import Array, Size


class Make(NamedTuple):
    name: str
    camera: str  # how its scene files begin
    size: Size
    focal: float
    lens_at: int  # bytes into calibration.bin


NEON = Make("Pupil Neon", "Neon Scene Camera v1", (1600, 1200), 888, 7)
INVISIBLE = Make("Pupil Invisible", "PI world v1", (1088, 1080), 758, 5)
# The layouts for recordings that do not state their own.
_POINT = [("x", "<f4"), ("y", "<f4")]
_TYPE, _START, _END = "event_type", "start_timestamp_ns", "end_timestamp_ns"
_BLINK = [(_TYPE, "<i4"), (_START, "<i8"), (_END, "<i8")]
# The stored mean positions are passed over: those of older apps lack the wearer's offset.
_FIXATION = [*_BLINK, ("measures", "(10,)<f4")]


def make_of(folder: Path) -> Make | None:
    return next((make for make in (NEON, INVISIBLE) if _parts(folder, make.camera, "(time|mp4)")), None)


def scenes_of(folder: Path, make: Make) -> tuple[int, list[SceneVideo]]:
    """The Unix time of the first frame in nanoseconds, and the scene videos in seconds from then."""
    clocks = {stem: _times(folder / f"{stem}.time") for stem in _parts(folder, make.camera, "(time|mp4)")}
    origin = int(next((times[0] for times in clocks.values() if len(times)), 0))
    return origin, [SceneVideo(folder / f"{stem}.mp4", (ns - origin) / 1e9) for stem, ns in clocks.items() if len(ns)]


def read_native(folder: Path) -> Recording:
    make = make_of(folder) or NEON
    origin, scenes = scenes_of(folder, make)
    stems = ["gaze_200hz"] if (folder / "gaze_200hz.raw").exists() else _parts(folder, "gaze", "(raw|time)")
    if not stems:
        raise HandspanError(f"{folder}: no `gaze ps1.raw` or `gaze_200hz.raw`. Copy the whole recording again.")
    samples, notes = [], list[str]()
    for stem in stems:
        times = _times(folder / f"{stem}.time")
        with reading(folder / f"{stem}.raw", "gaze positions") as path:
            rows = np.fromfile(path, _layout(folder, "gaze", _POINT))
            notes += cut_short(path.name, len(rows), len(times)) + cut_short(f"{stem}.time", len(times), len(rows))
            points = np.stack([rows["x"], rows["y"]], axis=1)[: len(times)]
        worn = np.ones(len(points), bool)
        if (path := folder / f"{stem.replace('gaze', 'worn')}.raw").exists():
            with reading(path, "whether the glasses were worn"):
                flags = np.fromfile(path, np.uint8)[: len(worn)]
            notes += cut_short(path.name, len(flags), len(worn))
            worn[: len(flags)] = flags > 0
        samples.append(samples_of((times[: len(points)] - origin) / 1e9, points, worn))
    fixations, blinks = fixations_and_blinks(folder, origin, notes)
    return Recording(
        folder,
        make.name,
        scenes,
        np.concatenate(samples),
        size=make.size,
        lens=lens_of(folder, make),
        fixations=fixations,
        blinks=blinks,
        events=[(name, (time - origin) / 1e9) for name, time in _events(folder)],
        notes=notes,
    )


def fixations_and_blinks(folder: Path, origin: int, notes: list[str]) -> list[Array]:
    movements, blinks = _records(folder, "fixations", _FIXATION, notes), _records(folder, "blinks", _BLINK, notes)
    kinds = movements[movements[_TYPE] == 1], blinks
    return [spans_of((rows[_START] - origin) / 1e9, (rows[_END] - origin) / 1e9) for rows in kinds]


def _parts(folder: Path, stream: str, suffix: str) -> list[str]:
    """The stems of a stream's files, by part number."""
    matches = (re.fullmatch(rf"({stream} ps(\d+))\.{suffix}", path.name) for path in folder.iterdir())
    return [stem for _, stem in sorted({(int(match[2]), match[1]) for match in matches if match})]


def _times(path: Path) -> Array:
    with reading(path, "timestamps"):
        return np.fromfile(path, "<i8")


def _layout(folder: Path, stream: str, usual: list[tuple[str, str]]) -> np.dtype:
    if not (folder / f"{stream}.dtype").exists():
        return np.dtype(usual)
    with reading(folder / f"{stream}.dtype", "a list of fields") as path:
        return np.dtype(ast.literal_eval(path.read_text("utf-8")[:10_000]))


def _records(folder: Path, stream: str, usual: list[tuple[str, str]], notes: list[str]) -> Array:
    """The type, start and end of each."""
    parts = [np.zeros(0, _BLINK)]
    for stem in _parts(folder, stream, "raw"):
        with reading(folder / f"{stem}.raw", f"{stream} with their start and end") as path:
            parts.append(np.fromfile(path, _layout(folder, stream, usual))[[_TYPE, _START, _END]].astype(_BLINK))
        if (listed := folder / f"{stem}.time").exists():
            notes += cut_short(path.name, len(parts[-1]), len(_times(listed)))
    return np.concatenate(parts)


def lens_of(folder: Path, make: Make) -> Lens:
    if not (path := folder / "calibration.bin").exists():
        return Lens.plain(make.focal, make.size)
    with reading(path, "the scene camera's calibration"):
        values = np.frombuffer(path.read_bytes(), "<f8", 17, make.lens_at)
        return Lens.of_matrix(values[:9], values[9:])


def _events(folder: Path) -> list[tuple[str, int]]:
    if not (folder / "event.txt").exists():
        return []
    with reading(folder / "event.txt", "the names of events") as path:
        return list(zip(path.read_text("utf-8").splitlines(), _times(folder / "event.time").tolist(), strict=False))
