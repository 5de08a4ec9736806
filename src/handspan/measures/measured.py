"""The tables of gaze and gestures."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from handspan.model.gaze import Loss, Target
from handspan.model.geometry import Array, Columns
from handspan.model.media import MediaFile, media_file_of
from handspan.model.tracks import NameOf, Part, names
from handspan.tables.columns import decimals, from_records, numbers, texts, words

_WHOSE = {"person": str, "hand": str}
_WHEN = dict.fromkeys(("start_s", "end_s", "duration_s"), float)
_SPEED = dict.fromkeys(("path_length", "peak_speed", "peak_s"), float)
FIXATED = {"fixated": bool, "first_fixation_s": float, "fixated_s": float}
GESTURE_COLUMNS: dict[str, dict[str, type]] = {
    "gestures": {
        **_WHOSE,
        **_WHEN,
        "gesture": int,
        "source": str,
        **dict.fromkeys(("truncated", "two_handed", "touches_face", "touches_hand"), bool),
        **{"zone": str, "sector": str, "outermost_zone": str, "zones_used": int},
        **dict.fromkeys(("width", "height", "size"), float),
        **_SPEED,
        **{"submovements": int, "hold_s": float},
        **FIXATED,
    },
    "phases": {**_WHOSE, **_WHEN, "gesture": int, "phase": str, **_SPEED},
    "gesture_summary": {
        **_WHOSE,
        **{"observed_s": float, "gesture_count": int},
        **dict.fromkeys(("rate_per_min", "gesture_s", "share_gesturing", "mean_speed", "in_view_s"), float),
    },
    "spells": {"person": str, "spell": str, **_WHEN},
}


def gesture_table(what: str, records: list[dict[str, Any]], name_of: NameOf) -> pa.Table:
    for record in records:
        record["person"] = name_of(record["person"])
        if isinstance(record.get("hand"), Part):
            record["hand"] = names(Part)[record["hand"]]
    return from_records(records, GESTURE_COLUMNS[what])


def gaze_table(columns: Columns, name_of: NameOf) -> pa.Table:
    """A column's name says what its codes stand for. Negative codes and frames are missing."""
    built = {}
    for name, values in columns.items():
        if name.endswith("person"):
            built[name] = words(values, [name_of(person) for person in range(values.max(initial=0) + 1)])
        elif name.endswith(("target", "nearest", "runner_up")):
            built[name] = words(values, names(Target))
        elif name == "missing_because":
            built[name] = words(values, names(Loss)[1:])
        elif name == "answered":
            built["source"] = words(values.astype(int), ["detected", "answer"])
        elif values.dtype.kind == "f":
            built[name] = decimals(values, 2 if name in ("x", "y") else 6 if name.endswith("_s") else 4)
        elif values.dtype.kind == "U":
            built[name] = texts(values.tolist())
        else:
            built[name] = numbers(values.astype(np.int64), values >= 0)
    return pa.table(built)


def with_video_files(table: pa.Table, media_files: Sequence[MediaFile], times: Array) -> pa.Table:
    """For a recording in parts: which file each row is in, and when on that file's own clock."""
    name = next((name for name in ("time_s", "start_s") if name in table.column_names), None)
    if name is None:
        return table
    moments = np.array(table[name].to_pylist(), float)
    which = media_file_of(moments, media_files, times)
    table = table.append_column("video_file", words(which, [media_file.path.as_posix() for media_file in media_files]))
    return table.append_column(
        "video_time_s", decimals(moments - np.array([r.offset_s for r in media_files])[which], 6)
    )
