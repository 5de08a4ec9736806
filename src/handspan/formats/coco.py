"""COCO keypoints."""

import json
from itertools import pairwise
from typing import BinaryIO

import numpy as np

from handspan.formats.interface import Format
from handspan.formats.keypoints import POINTS, ExportedTracks, boxes_of, points_of, writer
from handspan.model.tracks import HANDS, Part, State

SKELETON = [[1, 2], *([a, b] for arm in ((2, 3, 4, 5, 6), (2, 7, 8, 9, 10)) for a, b in pairwise(arm))]


def _write(file: BinaryIO, tracks: ExportedTracks) -> None:
    """An image for each frame and an annotation for each person on it, with WholeBody's boxes for face and hands."""
    frames = tracks.frames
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
        corners = boxes_of(rows, tracks.size).reshape(-1, len(Part), 4)
        parts = rows.reshape(-1, len(Part))
        corners[parts["state"] != State.VISIBLE] = np.nan
        seen = np.isfinite(corners[..., 0]).any(axis=1)
        parts, corners = parts[seen], corners[seen]
        whole = np.concatenate(
            [np.fmin.reduce(corners[..., :2], axis=1), np.fmax.reduce(corners[..., 2:], axis=1)], axis=1
        )
        boxes = np.nan_to_num(np.concatenate([whole[:, None], corners[:, [Part.FACE, *HANDS]]], axis=1))
        boxes[..., 2:] -= boxes[..., :2]
        points, owners = points_of(parts)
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


FORMAT = Format(".json", "COCO keypoints, with boxes for faces and hands", writer(_write))
