"""CVAT for video."""

import tempfile
from collections import defaultdict
from typing import BinaryIO
from xml.sax.saxutils import escape

import numpy as np

from handspan.formats.interface import Format
from handspan.formats.keypoints import ExportedTracks, boxes_of, writer
from handspan.model.geometry import runs_of
from handspan.model.tracks import Origin, Part, State, names


def _write(file: BinaryIO, tracks: ExportedTracks) -> None:
    """A track for each person and part. CVAT interpolates across gaps, so each segment is closed by an outside box."""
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
            rows = rows[(rows["state"] != State.OUTSIDE) & np.isfinite(boxes_of(rows, tracks.size)).all(axis=1)]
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
                columns = own["frame"], *boxes_of(own, tracks.size).T, 0 * own["frame"], own["state"] == State.HIDDEN
                values = list(zip(*(column.tolist() for column in columns), said, strict=True))
                data = "".join([box % each for each in values]).encode()
                waiting[person, int(own["part"][0])].append((scratch.tell(), len(data), values[0][0], values[-1]))
                scratch.write(data)
        for number, ((_, part), segments) in enumerate(sorted(waiting.items())):
            file.write(f'<track id="{number}" label="{names(Part)[part]}" source="auto">\n'.encode())
            following = [*(segment[2] for segment in segments[1:]), count]
            for (offset, length, _, (last, *corners, _, _, said_last)), next_frame in zip(
                segments, following, strict=True
            ):
                scratch.seek(offset)
                file.write(scratch.read(length))
                if (after := int(str(last)) + 1) < next_frame:
                    file.write((box % (after, *corners, 1, 0, said_last)).encode())
            file.write(b"</track>\n")
    file.write(b"</annotations>\n")


FORMAT = Format(".xml", "CVAT for video 1.1: a track of boxes for each person and part", writer(_write))
