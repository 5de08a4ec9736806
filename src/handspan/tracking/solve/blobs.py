"""Hand rows for the published methods, whose trackers have already decided owner and side."""

from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.geometry import Array, depth_inside, length
from handspan.model.pose_maps import fitted_maps, usualness
from handspan.model.settings import Settings
from handspan.model.shapes import set_ellipse
from handspan.model.skeleton import LEFT, RIGHT, SHOULDER_TO_SHOULDER, SHOULDERS, face_centre, face_width
from handspan.model.tracks import HANDS, Doubt, Origin, State, blank_rows
from handspan.tracking.solve.confidence import set_confidence
from handspan.tracking.solve.features import FEATURES, closeness, near_edge, unusual_pose
from handspan.tracking.solve.window import Window, WindowPerson


class BlobRowParameters(NamedTuple):
    """How the published methods' blobs of skin colour become rows of hands, and the scales of their features."""

    forearm: Annotated[float, "length in face widths from which a blob ends at the elbow, not the wrist"] = 1.5
    elbow_drop: Annotated[float, "face widths below the shoulder that an elbow usually is"] = 1.6
    left_by_edge: Annotated[float, "face widths from the edge within which a lost hand has left the image"] = 0.7
    asked: Annotated[float, "most confidence of a row where the 2016 paper would stop and ask"] = 0.3
    most_error: Annotated[float, "face widths from the prediction above which a blob counts as no further"] = 1.0
    thin: Annotated[float, "minor semi-axis in face widths below which a blob is thin for a hand"] = 0.3
    little_room: Annotated[float, "face widths from face to bottom edge up to which resting hands are outside"] = 3.0
    ample_room: Annotated[float, "the same, from which they are well inside"] = 6.0


BLOB_ROWS = BlobRowParameters()


def blob_hands(window: Window, person: WindowPerson, settings: Settings) -> list[Array]:
    """The left and the right hand's rows, one for each frame of the window."""
    placed = [_place(window, person, side) for side in (LEFT, RIGHT)]
    for side, (rows, blobs) in enumerate(placed):
        _judge(window, person, settings, side, rows, blobs, placed[1 - side][0])
    return [rows for rows, _ in placed]


def _place(window: Window, person: WindowPerson, side: int) -> tuple[Array, Array]:
    """Rows and blobs, one of each for every frame of the window."""
    index = window.index_of(window.blobs["frame"])
    own = (window.blobs["side"] == side) & (window.blobs["tracklet"] == person.rows["tracklet"][index])
    blobs = np.zeros(len(window.frames), window.blobs.dtype)
    for name in ("centre", "axes", "tip", "joint"):
        blobs[name] = np.nan
    blobs[index[own]] = window.blobs[own]
    faces, widths = face_centre(person.rows["points"]), face_width(person.rows["points"])[:, None]
    rows = blank_rows(window.frames, person.number, HANDS[side])
    along = np.stack([np.cos(blobs["angle"]), np.sin(blobs["angle"])], axis=1)
    set_ellipse(rows, faces + blobs["centre"] * widths, along, *(blobs["axes"] * widths).T)
    rows["angle"][np.isnan(rows["centre"][:, 0])] = np.nan
    rows["tip"], joints = faces + blobs["tip"] * widths, faces + blobs["joint"] * widths
    is_forearm = (length(blobs["tip"] - blobs["joint"]) > BLOB_ROWS.forearm)[:, None]
    rows["elbow"] = np.where(is_forearm, joints, np.nan)
    # With no joint to go by, the wrist is the end of the ellipse that is nearer the elbow's usual position.
    toward = person.rows["points"][:, SHOULDERS[side]] + widths * (0, BLOB_ROWS.elbow_drop) - rows["centre"]
    ends = rows["centre"] + along * rows["axes"][:, :1] * np.where((along * toward).sum(axis=1) < 0, -1, 1)[:, None]
    rows["wrist"] = np.where(np.isnan(joints), ends, 2 * rows["centre"] - rows["tip"])

    before = window.neighbours(~np.isnan(rows["centre"][:, 0]))[0]
    inside = depth_inside(rows["centre"][before], window.sizes) / widths[:, 0]
    seen = ~np.isnan(rows["centre"][:, 0]) & (inside > 0)
    rows["state"] = np.select([seen, inside < BLOB_ROWS.left_by_edge], [State.VISIBLE, State.OUTSIDE], State.HIDDEN)
    rows["source"] = np.where(blobs["measured"], Origin.DETECTED, Origin.TRACKED)
    return rows, blobs


def _judge(
    window: Window, person: WindowPerson, settings: Settings, side: int, rows: Array, blobs: Array, other: Array
) -> None:
    """Set the confidence and doubt of one hand's rows, given the `other` hand's."""
    visible, widths, body = rows["state"] == State.VISIBLE, person.widths, person.rows["points"]
    offsets = (rows["centre"] - body[:, SHOULDERS[side]]) / widths[:, None] / SHOULDER_TO_SHOULDER
    errors = np.minimum(blobs["surprise"], BLOB_ROWS.most_error).astype(float)
    of_visible = {
        "prediction_error": window.smoothed(errors, FEATURES.smoothing_s),
        "predicted": ~blobs["measured"],
        "unusual_pose": unusual_pose(usualness(fitted_maps()[side, 0], offsets)),
        "overlap": closeness(length(rows["centre"] - other["centre"]), widths),
        "at_face": closeness(length(blobs["centre"]), FEATURES.face_reach),
        "thin": np.maximum(BLOB_ROWS.thin - blobs["axes"][:, 1], 0) / BLOB_ROWS.thin,
        "forearm": ~np.isnan(rows["elbow"][:, 0]),
        "flicker": window.smoothed(1.0 - visible, FEATURES.smoothing_s),
        "edge": near_edge(rows["centre"], window.sizes, widths),
    }
    room = (window.sizes[:, 1] - face_centre(body)[:, 1]) / widths
    of_unseen = {
        "flicker": window.smoothed(1.0 * visible, FEATURES.presence_s),
        "other_seen": other["state"] == State.VISIBLE,
        "room_below": np.clip(room, BLOB_ROWS.little_room, BLOB_ROWS.ample_room) / BLOB_ROWS.little_room - 1,
    }
    set_confidence(rows, visible, f"{settings.method}_seen_is_right", of_visible)
    set_confidence(rows, ~visible, f"{settings.method}_unseen_is_right", of_unseen)
    rows["confidence"][blobs["asks"]] = np.minimum(rows["confidence"][blobs["asks"]], BLOB_ROWS.asked)
    unusual = blobs["asks"] & (blobs["surprise"] < settings.constants.d_max)
    rows["doubt"] = np.select([unusual, visible], [Doubt.POSE, Doubt.WHERE], Doubt.VISIBLE)
