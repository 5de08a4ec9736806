"""Pupil Core's folders and Pupil Player's exports: seconds, and shares of the image from its bottom left."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgpack
import numpy as np

from handspan.eyetrackers import cloud
from handspan.eyetrackers.recording import (
    SHARES_UPWARD,
    Recording,
    SceneVideo,
    cut_short,
    events_in,
    reading,
    samples_of,
    spans_of,
)
from handspan.files.reading import TableFile
from handspan.model.errors import HandspanError
from handspan.model.gaze import SPAN, Lens
from handspan.model.geometry import Array, Size

LEAST_CONFIDENCE = 0.6
_EXPORTED = ("gaze_timestamp", "norm_pos_x", "norm_pos_y", "confidence")
_MAPPER_ID, _ACTIVATE_GAZE = 0, 8  # among a gaze mapper's stored fields


def read_core(folder: Path) -> Recording:
    recalibrated = _active_mappings(folder / "offline_data")
    parts: list[Array] = []
    notes = ["The gaze is that recalibrated in Pupil Player."] * bool(recalibrated)
    for path in recalibrated or [folder / "gaze.pldata"]:
        with reading(path, "gaze with timestamp, norm_pos and confidence"):
            rows = ((datum["timestamp"], *datum["norm_pos"], datum["confidence"]) for datum in _data(path))
            parts.append(np.fromiter(rows, np.dtype((float, 4))))
        if (listed := path.with_name(f"{path.stem}_timestamps.npy")).exists():
            with reading(listed, "the time of each sample"):
                notes += cut_short(path.name, len(parts[-1]), len(np.load(listed, mmap_mode="r")))
    values = np.concatenate(parts)
    return Recording(
        folder,
        "Pupil Core",
        _scenes(folder),
        samples_of(values[:, 0], values[:, 1:3], values[:, 3] >= LEAST_CONFIDENCE),
        SHARES_UPWARD,
        *_camera(folder),
        events=_annotations(folder),
        notes=notes,
    )


def read_player_export(folder: Path) -> Recording:
    file = TableFile(folder / "gaze_positions.csv", _EXPORTED, cloud.GAZE_COLUMNS)
    if file.layout == cloud.GAZE_COLUMNS:  # an older Neon Player's
        return cloud.read_cloud(folder, "gaze_positions.csv")
    times, x, y, confidence = map(file.read().numbers, _EXPORTED)
    # The exported video may have gaze drawn on it, so the original is better.
    original = folder.resolve().parent.parent
    if (original / "info.player.json").exists() and (original / "world.mp4").exists():
        scenes = _scenes(original)
    else:
        with reading(folder / "world_timestamps.csv", "the time of each exported frame") as path:
            scenes = [SceneVideo(folder / "world.mp4", TableFile(path, ["timestamps"]).read().numbers("timestamps"))]
    return Recording(
        folder,
        "Pupil Player export",
        scenes,
        samples_of(times, np.stack([x, y], axis=1), confidence >= LEAST_CONFIDENCE),
        SHARES_UPWARD,
        *_camera(original),
        fixations=_spans(folder / "fixations.csv", 1e-3),
        blinks=_spans(folder / "blinks.csv", 1),
        events=events_in(folder / "annotations.csv", "timestamp", "label") or _annotations(original),
    )


def _active_mappings(folder: Path) -> list[Path]:
    """The files of the gaze mappers that are switched on in Player. One never calculated has an empty file."""
    filled = sorted(path for path in folder.glob("gaze-mappings/*.pldata") if path.stat().st_size)
    if len(filled) < 2 and not (folder / "gaze_mappers.msgpack").exists():
        return filled
    with reading(folder / "gaze_mappers.msgpack", "which gaze mappers are switched on") as path:
        mappers = msgpack.unpackb(path.read_bytes())["data"]
        endings = tuple(f"-{mapper[_MAPPER_ID]}" for mapper in mappers if mapper[_ACTIVATE_GAZE])
    return [path for path in filled if path.stem.endswith(endings)]


def _annotations(folder: Path) -> list[tuple[str, float]]:
    """Player's file begins as a copy of Capture's, and takes its place unless it is empty."""
    for path in (folder / "annotation_player.pldata", folder / "annotation.pldata"):
        if path.exists() and path.stat().st_size:
            with reading(path, "annotations"):
                return [(str(datum["label"]), float(datum["timestamp"])) for datum in _data(path)]
    return []


def _data(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        for _, payload in msgpack.Unpacker(file, use_list=False):
            yield msgpack.unpackb(payload, use_list=False, strict_map_key=False)


def _scenes(folder: Path) -> list[SceneVideo]:
    matches = (re.fullmatch(r"(world(_\d+)?)(\.mp4|\.mjpeg|_timestamps\.npy)", path.name) for path in folder.iterdir())
    scenes = []
    for stem in sorted({match[1] for match in matches if match}):
        video = next(folder.glob(f"{stem}.mjpeg"), folder / f"{stem}.mp4")
        with reading(folder / f"{stem}_timestamps.npy", "the time of each frame") as path:
            stamps = np.array(np.load(path, mmap_mode="r"), float).ravel()
        scenes += [SceneVideo(video, stamps)] if len(stamps) else []
    if not scenes:
        raise HandspanError(f"{folder}: no world.mp4 or world_timestamps.npy. Copy the whole recording again.")
    return scenes


def _camera(folder: Path) -> tuple[Size | None, Lens | None]:
    if not (folder / "world.intrinsics").exists():
        return None, None
    with reading(folder / "world.intrinsics", "the scene camera's calibration") as path:
        cameras = msgpack.unpackb(path.read_bytes(), strict_map_key=False)
        resolution, camera = next((key, value) for key, value in cameras.items() if key != "version")
        width, height = map(int, re.findall(r"\d+", resolution))
        if camera["cam_type"] == "dummy":
            return None, None
        lens = Lens.of_matrix(camera["camera_matrix"], camera["dist_coefs"], camera["cam_type"] == "fisheye")
        return (width, height), lens


def _spans(path: Path, unit_s: float) -> Array:
    if not path.exists() or not path.stat().st_size:
        return np.zeros(0, SPAN)
    starts, durations = map(
        TableFile(path, ["start_timestamp", "duration"]).read().numbers, ["start_timestamp", "duration"]
    )
    return spans_of(starts, starts + durations * unit_s)
