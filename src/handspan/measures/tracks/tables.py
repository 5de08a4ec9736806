"""The public tables, a block of frames at a time."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from handspan.model.answers import Answer, Edit, Step
from handspan.model.evidence import Evidence, rows_behind
from handspan.model.geometry import Array
from handspan.model.settings import Settings
from handspan.model.skeleton import BODY_NAMES, EARS, EYES, HAND_NAMES, NOSE, OTHER_SIDE, SHOULDERS, SIDES
from handspan.model.tracks import NO_TRACKLET, Facing, NameOf, Origin, Part, State, names
from handspan.tables.columns import decimals, from_records, numbers, words

FROM_A_FACE = [NOSE, *EYES, *EARS, *SHOULDERS]  # all that the published methods know of a body
LANDMARK_NAMES = (*BODY_NAMES, *(f"{side}_hand_{name}" for side in SIDES for name in HAND_NAMES))


def tracks_table(rows: Array, times: Array, name_of: NameOf) -> pa.Table:
    return pa.table(
        {
            **_whose_and_when(rows, times, name_of),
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


def landmarks_table(rows: Array, evidence: Evidence, times: Array, name_of: NameOf, settings: Settings) -> pa.Table:
    """The landmarks behind each torso and each visible hand of `rows`."""
    is_hand = rows["part"] >= Part.LEFT_HAND
    rows = rows[
        (rows["tracklet"] != NO_TRACKLET)
        & np.where(is_hand, rows["state"] == State.VISIBLE, rows["part"] == Part.TORSO)
    ]
    is_hand = rows["part"] >= Part.LEFT_HAND
    points = np.full((len(rows), len(BODY_NAMES), 2), np.nan, np.float32)
    body = rows_behind(rows[~is_hand], evidence.bodies)["points"]
    if settings.traits.is_published:
        body[:, [place for place in range(len(BODY_NAMES)) if place not in FROM_A_FACE]] = np.nan
    points[~is_hand] = body[:, OTHER_SIDE] if settings.mirrored else body
    points[is_hand, : len(HAND_NAMES)] = rows_behind(rows[is_hand], evidence.hands)["points"]
    first_name = np.where(is_hand, len(BODY_NAMES) + len(HAND_NAMES) * (rows["part"] == Part.RIGHT_HAND), 0)
    row, landmark = np.nonzero(~np.isnan(points[..., 0]))
    each = {name: rows[name][row] for name in ("frame", "person", "source")}
    return pa.table(
        {
            **_whose_and_when(each, times, name_of),
            "name": words(first_name[row] + landmark, LANDMARK_NAMES),
            **_point(points[row, landmark]),
            "source": words(each["source"], names(Origin)),
        }
    )


def questions_table(questions: Sequence[object], with_gaze: bool) -> pa.Table:
    kinds = {
        "frame": int,
        "person": str,
        "part": str,
        "start_frame": int,
        "end_frame": int,
        "reason": str,
        "gain": float,
    }
    return from_records(
        [*map(vars, questions)], kinds | ({"gaze_s": float} if with_gaze else {}) | {"x": float, "y": float}, places=2
    )


def answers_table(outcomes: Iterable[tuple[Step, Answer, Edit]], name_of: NameOf) -> pa.Table:
    """A name that has been replaced is left out: it may be the real one behind a code."""
    records = [
        vars(answer)
        | {"step": step.number, "author": step.author, "given_at": step.given_at, "unfit": edit.unfit}
        | {"person": None if edit.person is None else name_of(edit.person)}
        | dict(zip(("start_s", "end_s"), answer.span or (), strict=False))
        for step, answer, edit in outcomes
    ]
    for record in records:
        if record["kind"] == "name" and record["text"] != record["person"]:
            record["text"] = None
    who = {"step": int, "author": str, "given_at": str, "kind": str}
    what = {
        "frame": int,
        "time_s": float,
        "person": str,
        "part": str,
        "state": str,
        "x": float,
        "y": float,
        "point": str,
    }
    return from_records(records, who | what | {"unfit": str, "start_s": float, "end_s": float, "text": str}, places=2)


def _whose_and_when(rows: Array | dict[str, Array], times: Array, name_of: NameOf) -> dict[str, pa.Array]:
    people = [name_of(person) for person in range(rows["person"].max(initial=0) + 1)]
    return {
        "frame": numbers(rows["frame"].astype(np.int64)),
        "time_s": decimals(times[rows["frame"]], 6),
        "person": words(rows["person"], people),
    }


def _point(points: Array, prefix: str = "") -> dict[str, pa.Array]:
    return {f"{prefix}x": decimals(points[:, 0], 2), f"{prefix}y": decimals(points[:, 1], 2)}
