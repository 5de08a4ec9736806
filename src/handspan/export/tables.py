"""The public tables, a block of frames at a time."""

import numpy as np
import pyarrow as pa

from handspan.export.columns import decimals, numbers, words
from handspan.model.evidence import Evidence
from handspan.model.geometry import Array
from handspan.model.skeleton import BODY_NAMES, HAND_NAMES, OTHER_SIDE, SIDES
from handspan.model.tracks import NO_TRACK, Facing, Origin, Part, State, names, person_name

LANDMARK_NAMES = (*BODY_NAMES, *(f"{side}_hand_{name}" for side in SIDES for name in HAND_NAMES))


def tracks_table(rows: Array, times: Array) -> pa.Table:
    return pa.table(
        {
            **_whose_and_when(rows, times),
            "part": words(rows["part"], names(Part)),
            "state": words(rows["state"], names(State)),
            "source": words(rows["source"], names(Origin)),
            "confidence": decimals(rows["confidence"], 3),
            **_point(rows["centre"]),
            "semi_major": decimals(rows["axes"][:, 0], 2),
            "semi_minor": decimals(rows["axes"][:, 1], 2),
            "angle_deg": decimals(rows["angle"], 1),
            **_point(rows["wrist"], "wrist_"),
            **_point(rows["tip"], "tip_"),
            **_point(rows["elbow"], "elbow_"),
            "facing": words(rows["facing"], names(Facing)),
        }
    )


def landmarks_table(rows: Array, evidence: Evidence, times: Array, mirrored: bool) -> pa.Table:
    """The landmarks behind each torso and each visible hand of `rows`."""
    is_hand = rows["part"] >= Part.LEFT_HAND
    rows = rows[
        (rows["track"] != NO_TRACK) & np.where(is_hand, rows["state"] == State.VISIBLE, rows["part"] == Part.TORSO)
    ]
    is_hand = rows["part"] >= Part.LEFT_HAND
    points = np.full((len(rows), len(BODY_NAMES), 2), np.nan, np.float32)
    body = landmarks_of(rows[~is_hand], evidence.bodies)
    points[~is_hand] = body[:, OTHER_SIDE] if mirrored else body
    points[is_hand, : len(HAND_NAMES)] = landmarks_of(rows[is_hand], evidence.hands)
    first_name = np.where(is_hand, len(BODY_NAMES) + len(HAND_NAMES) * (rows["part"] == Part.RIGHT_HAND), 0)
    row, landmark = np.nonzero(~np.isnan(points[..., 0]))
    each = {name: rows[name][row] for name in ("frame", "person", "source")}
    return pa.table(
        {
            **_whose_and_when(each, times),
            "name": words(first_name[row] + landmark, LANDMARK_NAMES),
            **_point(points[row, landmark]),
            "source": words(each["source"], names(Origin)),
        }
    )


def landmarks_of(rows: Array, found: Array) -> Array:
    """The points in a table of evidence that some rows of tracks were made from."""
    keys, wanted = ((table["frame"].astype(np.int64) << 32) + table["track"] for table in (found, rows))
    order = keys.argsort()
    return found["points"][order[keys[order].searchsorted(wanted)]]


def _whose_and_when(rows: Array | dict[str, Array], times: Array) -> dict[str, pa.Array]:
    people = [person_name(person) for person in range(rows["person"].max(initial=0) + 1)]
    return {
        "frame": numbers(rows["frame"].astype(np.int64)),
        "time_s": decimals(times[rows["frame"]], 6),
        "person": words(rows["person"], people),
    }


def _point(points: Array, prefix: str = "") -> dict[str, pa.Array]:
    return {f"{prefix}x": decimals(points[:, 0], 2), f"{prefix}y": decimals(points[:, 1], 2)}
