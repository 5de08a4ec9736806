"""Tracks for labelling and pose tools: CVAT for video, COCO keypoints and DeepLabCut's table."""

import csv
import io
import json
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import BinaryIO
from xml.sax.saxutils import escape

import numpy as np
import pyarrow as pa

from handspan.model.geometry import Array, Size, runs_of
from handspan.model.tracks import HANDS, NameOf, Origin, Part, State, names
from handspan.tables.columns import decimals, numbers

# Each as a part and a field of its rows. All of them follow answers, which the networks' landmarks do not.
POINTS = {"face": (Part.FACE, "centre"), "torso": (Part.TORSO, "centre")} | {
    f"{names(Part)[hand].removesuffix('hand')}{name}": (hand, field)
    for hand in HANDS
    for name, field in (("elbow", "elbow"), ("wrist", "wrist"), ("hand", "centre"), ("tip", "tip"))
}
SKELETON = [[1, 2], *([a, b] for arm in ((2, 3, 4, 5, 6), (2, 7, 8, 9, 10)) for a, b in pairwise(arm))]


@dataclass
class Tracks:
    blocks: Iterable[tuple[range, Array]]
    people: list[int]
    name_of: NameOf
    times: Array
    size: Size
    video_name: str
    authors: dict[tuple[int, int], str]  # who answered about a frame and person, and when


def write_cvat(file: BinaryIO, tracks: Tracks) -> None:
    """A track for each person and part. CVAT interpolates across gaps, so each stretch is closed by an outside box."""
    attributes = "".join(
        f"<attribute><name>{name}</name><mutable>{name != 'person'}</mutable><input_type>text</input_type>"
        "<default_value></default_value><values></values></attribute>"
        for name in ("person", "answer")
    )
    labels = "".join(f"<label><name>{part}</name><attributes>{attributes}</attributes></label>" for part in names(Part))
    count, (width, height) = len(tracks.times), tracks.size
    file.write(
        '<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n<version>1.1</version>\n'
        f"<meta><task><name>{escape(tracks.video_name)}</name><size>{count}</size><mode>interpolation</mode>"
        f"<start_frame>0</start_frame><stop_frame>{count - 1}</stop_frame><labels>{labels}</labels>"
        f"<original_size><width>{width}</width><height>{height}</height></original_size></task></meta>\n".encode(
            errors="replace"
        )
    )
    box = (
        '<box frame="%d" xtl="%.1f" ytl="%.1f" xbr="%.1f" ybr="%.1f" outside="%d" occluded="%d" keyframe="1">%s</box>\n'
    )
    # A track's boxes must stand together, so they wait in a scratch file: where, how long, first and last frame.
    waiting: dict[tuple[int, int], list[tuple[int, int, int, tuple[object, ...]]]] = defaultdict(list)
    with tempfile.TemporaryFile() as scratch:
        for _, rows in tracks.blocks:
            rows = rows[(rows["state"] != State.OUTSIDE) & np.isfinite(_boxes(rows, tracks.size)).all(axis=1)]
            rows = rows[np.lexsort((rows["part"], rows["person"]))]
            keys = np.stack([rows["person"], rows["part"], rows["frame"] - np.arange(len(rows))])
            for start, stop in zip(*runs_of(np.cumsum(np.diff(keys, prepend=-9).any(axis=0))), strict=True):
                own, person = rows[start:stop], int(rows["person"][start])
                whose = (
                    f'<attribute name="person">{escape(tracks.name_of(person))}</attribute><attribute name="answer">'
                )
                said = [f"{whose}</attribute>"] * len(own)
                for place in np.flatnonzero(own["source"] == Origin.ANSWER).tolist():
                    said[place] = f"{whose}{escape(tracks.authors.get((own['frame'][place], person), ''))}</attribute>"
                columns = own["frame"], *_boxes(own, tracks.size).T, 0 * own["frame"], own["state"] == State.HIDDEN
                values = list(zip(*(column.tolist() for column in columns), said, strict=True))
                data = "".join([box % each for each in values]).encode()
                waiting[person, int(own["part"][0])].append((scratch.tell(), len(data), values[0][0], values[-1]))
                scratch.write(data)
        for number, ((_, part), stretches) in enumerate(sorted(waiting.items())):
            file.write(f'<track id="{number}" label="{names(Part)[part]}" source="auto">\n'.encode())
            following = [*(stretch[2] for stretch in stretches[1:]), count]
            for (offset, length, _, (last, *corners, _, _, said_last)), next_frame in zip(
                stretches, following, strict=True
            ):
                scratch.seek(offset)
                file.write(scratch.read(length))
                if (after := int(str(last)) + 1) < next_frame:
                    file.write((box % (after, *corners, 1, 0, said_last)).encode())
            file.write(b"</track>\n")
    file.write(b"</annotations>\n")


def write_coco(file: BinaryIO, tracks: Tracks, frames: range) -> None:
    """An image for each frame and an annotation for each person on it, with WholeBody's boxes for face and hands."""
    category = {"id": 1, "name": "person", "supercategory": "person", "keypoints": list(POINTS), "skeleton": SKELETON}
    about = {"info": {"description": f"Tracked in {tracks.video_name}"}, "licenses": [], "categories": [category]}
    image = '{"id":%d,"file_name":"frame_%06d.png","width":%d,"height":%d,"frame":%d,"time_s":%s}'
    file.write(json.dumps(about)[:-1].encode() + b',\n"images":[\n')
    for start in frames[::4096]:
        times = tracks.times[start : min(start + 4096, frames.stop)].round(6).tolist()
        images = (image % (n + 1, n, *tracks.size, n, "null" if t != t else t) for n, t in enumerate(times, start))
        file.write(b",\n" * (start > frames.start) + ",\n".join(images).encode())
    four = "[%.1f,%.1f,%.1f,%.1f]"
    annotation = (
        '{"id":%d,"image_id":%d,"category_id":1,"iscrowd":0,"track_id":%d,"num_keypoints":%d,"area":%.0f,"score":%.3f,'
        f'"keypoints":[{",".join(["%.1f,%.1f,%d"] * len(POINTS))}],"bbox":{four},'
        f'"face_box":{four},"lefthand_box":{four},"righthand_box":{four},"foot_valid":false,'
        '"face_valid":%s,"lefthand_valid":%s,"righthand_valid":%s,"person":%s%s}'
    )
    file.write(b'],\n"annotations":[\n')
    count, quoted = 0, {person: json.dumps(tracks.name_of(person)) for person in tracks.people}
    for _, rows in tracks.blocks:
        corners = _boxes(rows, tracks.size).reshape(-1, len(Part), 4)
        parts = rows.reshape(-1, len(Part))
        corners[parts["state"] != State.VISIBLE] = np.nan
        seen = np.isfinite(corners[..., 0]).any(axis=1)
        parts, corners = parts[seen], corners[seen]
        whole = np.concatenate(
            [np.fmin.reduce(corners[..., :2], axis=1), np.fmax.reduce(corners[..., 2:], axis=1)], axis=1
        )
        boxes = np.nan_to_num(np.concatenate([whole[:, None], corners[:, [Part.FACE, *HANDS]]], axis=1))
        boxes[..., 2:] -= boxes[..., :2]
        points, owners = _points(parts)
        shown = np.where((points >= 0).all(axis=2) & (points <= tracks.size).all(axis=2), 2 - owners["state"], 0)
        keypoints = np.concatenate([np.where(shown[..., None] > 0, points, 0), shown[..., None]], axis=2)
        keys = list(zip(parts["frame"][:, 0].tolist(), parts["person"][:, 0].tolist(), strict=True))
        values = np.column_stack(
            [
                *(count + 1 + np.arange(len(parts)), parts["frame"][:, 0] + 1, parts["person"][:, 0]),
                *(
                    (shown > 0).sum(axis=1),
                    boxes[:, 0, 2] * boxes[:, 0, 3],
                    np.nan_to_num(parts["confidence"]).mean(axis=1),
                ),
                *(keypoints.reshape(len(parts), 3 * len(POINTS)), boxes.reshape(len(parts), 16)),
            ]
        )
        valid = np.where((boxes[:, 1:, 2:] > 0).all(axis=2), "true", "false").tolist()
        said = (f',"answer":{json.dumps(tracks.authors[key])}' if key in tracks.authors else "" for key in keys)
        lines = [
            annotation % (*each, *has_box, quoted[person], answer)
            for each, has_box, (_, person), answer in zip(values.tolist(), valid, keys, said, strict=True)
        ]
        file.write(b",\n" * bool(count and lines) + ",\n".join(lines).encode())
        count += len(lines)
    file.write(b"]}\n")


def write_deeplabcut(file: BinaryIO, tracks: Tracks) -> None:
    """A row for every frame from 0, since readers go by position, and the same points for everyone."""
    from pyarrow import csv as arrow_csv

    columns = [
        ("Handspan", tracks.name_of(person), point, axis)
        for person in tracks.people
        for point in POINTS
        for axis in ("x", "y", "likelihood")
    ]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        zip(("scorer", "individuals", "bodyparts", "coords"), *columns, strict=True)
    )
    file.write(text.getvalue().encode())

    def write_empty(frames: range) -> None:
        file.writelines(b"%d%s\n" % (frame, b"," * len(columns)) for frame in frames)

    reached = 0
    for block, rows in tracks.blocks:
        write_empty(range(reached, block.start))
        parts, reached = rows.reshape(-1, len(Part)), block.stop
        points, owners = _points(parts)
        values = np.concatenate([points, owners["confidence"][..., None]], axis=2)
        values[(owners["state"] != State.VISIBLE) | np.isnan(points[..., 0])] = np.nan
        wide = np.full((len(block), len(tracks.people), len(POINTS), 3), np.nan, np.float32)
        wide[parts["frame"][:, 0] - block.start, np.searchsorted(tracks.people, parts["person"][:, 0])] = values
        arrays = [numbers(np.array(block)), *(decimals(column, 2) for column in wide.reshape(len(block), -1).T)]
        table = pa.table(arrays, names=list(map(str, range(len(arrays)))))
        arrow_csv.write_csv(table, file, arrow_csv.WriteOptions(include_header=False))
    write_empty(range(reached, len(tracks.times)))


def _points(parts: Array) -> tuple[Array, Array]:
    """For each person on a frame: the points, and the row of the part that each belongs to."""
    points = np.stack([parts[field][:, part] for part, field in POINTS.values()], axis=1)
    return points, parts[["state", "confidence"]][:, [part for part, _ in POINTS.values()]]


def _boxes(rows: Array, size: Size) -> Array:
    """Left, top, right and bottom of each ellipse, within the image."""
    angles, (major, minor) = np.radians(np.nan_to_num(rows["angle"])), rows["axes"].T
    cos, sin = np.cos(angles), np.sin(angles)
    reach = np.stack([np.hypot(major * cos, minor * sin), np.hypot(major * sin, minor * cos)], axis=1)
    return np.concatenate([rows["centre"] - reach, rows["centre"] + reach], axis=1).clip(0, [*size, *size])
