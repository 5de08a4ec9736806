"""What the formats of labelling and pose tools share: points and boxes from the tracks."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from handspan.files.writing import atomic
from handspan.formats.interface import Destination
from handspan.model.geometry import Array, Size
from handspan.model.tiers import as_xml_text
from handspan.model.tracks import HANDS, NameOf, Part, State, names
from handspan.runs.open_run import OpenRun
from handspan.runs.people import people_who_matter

# Each as a part and a field of its rows. All of them follow answers, which the networks' landmarks do not.
POINTS = {"face": (Part.FACE, "centre"), "torso": (Part.TORSO, "centre")} | {
    f"{names(Part)[hand].removesuffix('hand')}{name}": (hand, field)
    for hand in HANDS
    for name, field in (("elbow", "elbow"), ("wrist", "wrist"), ("hand", "centre"), ("tip", "tip"))
}


@dataclass
class ExportedTracks:
    frames: range
    blocks: Iterable[tuple[range, Array]]
    people: list[int]
    name_of: NameOf
    times: Array
    size: Size
    video_name: str
    authors: dict[tuple[int, int], str]  # who answered about a frame and person, and when


def writer(write: Callable[[BinaryIO, ExportedTracks], None]) -> Callable[[OpenRun, Destination], list[Path]]:
    """A format's `write`, from a function that fills one file."""

    def write_run(opened: OpenRun, to: Destination) -> list[Path]:
        run = opened.corrected
        authors = {
            (answer.frame, edit.person): f"{step.author}, {step.given_at}"
            for step, answer, edit in run.outcomes()
            if answer.kind in ("part", "swap", "state") and edit.person is not None and not edit.unfit
        }
        tracks = ExportedTracks(
            run.tracks.frames,
            run.tracks.kept_blocks(),
            list(people_who_matter(run)),
            run.tracks.roster.name_of,
            run.times,
            run.size,
            as_xml_text(opened.video_name),
            authors,
        )
        with atomic(to.path, to.force, opened.inputs()) as scratch, scratch.open("wb") as file:
            write(file, tracks)
        return [to.path]

    return write_run


def points_of(parts: Array) -> tuple[Array, Array]:
    """For each person on a frame: the points, and the row of the part that each belongs to."""
    points = np.stack([parts[field][:, part] for part, field in POINTS.values()], axis=1)
    return points, parts[["state", "confidence"]][:, [part for part, _ in POINTS.values()]]


def visible_points(parts: Array) -> Array:
    """For each person on a frame and each point: x, y and confidence, or NaN unless its part is visible."""
    points, owners = points_of(parts)
    values = np.concatenate([points, owners["confidence"][..., None]], axis=2)
    values[(owners["state"] != State.VISIBLE) | np.isnan(points[..., 0])] = np.nan
    return values


def boxes_of(rows: Array, size: Size) -> Array:
    """Left, top, right and bottom of each ellipse, within the image."""
    angles, (major, minor) = np.radians(np.nan_to_num(rows["angle"])), rows["axes"].T
    cos, sin = np.cos(angles), np.sin(angles)
    reach = np.stack([np.hypot(major * cos, minor * sin), np.hypot(major * sin, minor * cos)], axis=1)
    return np.concatenate([rows["centre"] - reach, rows["centre"] + reach], axis=1).clip(0, [*size, *size])
