"""Tobii Glasses 2 and 3: zipped lines of JSON, with gaze in shares of the image."""

import gzip
import json
import math
import re
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from handspan.eyetrackers.recording import SHARES, Recording, SceneVideo, read_json, reading, samples_of
from handspan.files.reading import MAX_BYTES
from handspan.model.errors import HandspanError
from handspan.model.gaze import SYNC_IN, SYNC_OUT, Lens
from handspan.model.geometry import Size

SIZE, FOCAL_2, FOCAL_3 = (1920, 1080), 1135, 914
LONGEST_LINE = 100_000
_CAMERA_RECORD, _CAMERA_WITHIN_BYTES = 300, 1_000_000
_OF_USE = re.compile(rb'"(gp|vts|sig|tag)"')
_LOST = (math.nan, math.nan)


def read_glasses_3(folder: Path) -> Recording:
    notes: list[str] = []
    with reading(folder / "gazedata.gz", "lines of JSON with timestamp and data") as path:
        lines = (line for line in map(json.loads, _lines(path, notes)) if line["type"] == "gaze")
        rows = ((line["timestamp"], *line["data"].get("gaze2d", _LOST)) for line in lines)
        values = np.fromiter(rows, np.dtype((float, 3)))
    events = []
    if (folder / "eventdata.gz").exists():
        with reading(folder / "eventdata.gz", "lines of JSON with events") as path:
            for line in map(json.loads, _lines(path, notes)):
                if line["type"] in ("event", "syncport"):
                    data = line["data"]
                    name = str(data["tag"]) if line["type"] == "event" else _pulse(data["direction"], data["value"])
                    events.append((name, float(line["timestamp"])))
    size, lens = SIZE, Lens.plain(FOCAL_3, SIZE)
    if (folder / "recording.g3").exists():
        with reading(folder / "recording.g3", "scenecamera with its camera-calibration") as path:
            camera = read_json(path)["scenecamera"]["camera-calibration"]
            parts = ("focal-length", "principal-point", "radial-distortion", "tangential-distortion")
            width, height = map(int, camera["resolution"])
            size, lens = (width, height), _lens(*(camera[name] for name in parts))
    scenes, samples = [SceneVideo(folder / "scenevideo.mp4")], samples_of(values[:, 0], values[:, 1:])
    return Recording(folder, "Tobii Glasses 3", scenes, samples, SHARES, size, lens, events=events, notes=notes)


def read_glasses_2(folder: Path) -> Recording:
    segments = sorted((path for path in folder.glob("segments/*") if path.name.isdecimal()), key=lambda p: int(p.name))
    if not segments:
        raise HandspanError(f"{folder}: no folder segments/1. Copy the whole recording again.")
    scenes, samples, events = [], [], []
    notes: list[str] = []
    for segment in segments:
        with reading(segment / "livedata.json.gz", "lines of JSON with gp and vts") as path:
            rows, zeros = [], []
            for line in (json.loads(text) for text in _lines(path, notes) if _OF_USE.search(text)):
                if "gp" in line:
                    rows.append((line["ts"] / 1e6, *line["gp"], line["s"]))
                elif "vts" in line:
                    zeros.append((line["ts"] - line["vts"]) / 1e6)
                elif "sig" in line:
                    events.append((_pulse(line["dir"], line["sig"]), line["ts"] / 1e6))
                elif "tag" in line:
                    events.append((f"{line.get('type', '')} {line['tag']}".strip(), line["ts"] / 1e6))
            values = np.array(rows, float).reshape(len(rows), 4)
            if not zeros:
                raise KeyError("vts")
        scenes.append(SceneVideo(segment / "fullstream.mp4", zero=float(np.median(zeros))))
        samples.append(samples_of(values[:, 0], values[:, 1:3], values[:, 3] == 0))
    size, lens = _camera_of_glasses_2(segments[0] / "et.tslv.gz")
    gaze = np.concatenate(samples)
    return Recording(folder, "Tobii Glasses 2", scenes, gaze, SHARES, size, lens, events=events, notes=notes)


def _pulse(direction: str, level: int) -> str:
    return f"{SYNC_OUT if direction == 'out' else SYNC_IN} {level}"


def _lines(path: Path, notes: list[str]) -> Iterator[bytes]:
    """As far as the file goes: a battery that ran out leaves it unclosed."""
    total = 0
    with gzip.open(path) as file:
        try:
            while line := file.readline(LONGEST_LINE):
                if (total := total + len(line)) > MAX_BYTES or len(line) == LONGEST_LINE:
                    raise ValueError("too long when unzipped")
                if not line.isspace():
                    yield line
        except EOFError:
            notes.append(f"{path.name} is cut short, and was read as far as it goes.")


def _lens(
    focal: Sequence[float], centre: Sequence[float], radial: Sequence[float], tangential: Sequence[float]
) -> Lens:
    matrix = [focal[0], 0, centre[0], 0, focal[1], centre[1], 0, 0, 1]
    return Lens.of_matrix(matrix, [*radial[:2], *tangential[:2], radial[2]])


def _camera_of_glasses_2(path: Path) -> tuple[Size, Lens]:
    if path.exists():
        with reading(path, "the scene camera's calibration"), gzip.open(path) as file:
            data, place = file.read1(_CAMERA_WITHIN_BYTES), 0
            while place + 108 <= len(data):
                kind, _, length = struct.unpack_from("<hhI", data, place)
                if kind == _CAMERA_RECORD:
                    *values, width, height = struct.unpack_from("<11f2h", data, place + 60)
                    return (width, height), _lens(values[:2], values[3:5], values[5:8], values[8:])
                place += 8 + length + -length % 4
    return SIZE, Lens.plain(FOCAL_2, SIZE)
