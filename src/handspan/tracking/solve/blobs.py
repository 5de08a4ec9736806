"""Hand rows for the published methods, whose trackers have already decided owner and side."""

import numpy as np

from handspan.model.geometry import Array, depth_inside, length, mean_nearby
from handspan.model.pose_maps import fitted_maps, usualness
from handspan.model.settings import Settings
from handspan.model.shapes import set_ellipse
from handspan.model.skeleton import LEFT, RIGHT, SHOULDER_TO_SHOULDER, SHOULDERS, face_centre, face_width
from handspan.model.tracks import HANDS, Doubt, Origin, State, blank_rows
from handspan.tracking.solve.calibration import probability
from handspan.tracking.solve.window import Person, Window

ASKED = 0.3  # the most confidence that a row has where the 2016 paper would stop and ask
LONG_SLEEVE = 1.5  # face widths; a shorter blob ends at the wrist, and a longer one at the elbow


def blob_hands(window: Window, person: Person, settings: Settings) -> list[Array]:
    placed = [_place(window, person, side) for side in (LEFT, RIGHT)]
    for side, (rows, blobs) in enumerate(placed):
        _judge(window, person, settings, side, rows, blobs, placed[1 - side][0])
    return [rows for rows, _ in placed]


def _place(window: Window, person: Person, side: int) -> tuple[Array, Array]:
    """Rows and blobs, one of each for every frame of the window."""
    places = window.places(window.blobs["frame"])
    own = (window.blobs["side"] == side) & (window.blobs["tracklet"] == person.rows["tracklet"][places])
    blobs, places = np.zeros(len(window.frames), window.blobs.dtype), places[own]
    for name in ("centre", "axes", "tip", "joint"):
        blobs[name] = np.nan
    blobs[places] = window.blobs[own]
    faces, widths = face_centre(person.rows["points"]), face_width(person.rows["points"])[:, None]
    rows = blank_rows(window.frames, person.number, HANDS[side])
    along = np.stack([np.cos(blobs["angle"]), np.sin(blobs["angle"])], axis=1)
    set_ellipse(rows, faces + blobs["centre"] * widths, along, *(blobs["axes"] * widths).T)
    rows["angle"][np.isnan(rows["centre"][:, 0])] = np.nan
    rows["tip"], joints = faces + blobs["tip"] * widths, faces + blobs["joint"] * widths
    is_forearm = (length(blobs["tip"] - blobs["joint"]) > LONG_SLEEVE)[:, None]
    rows["elbow"] = np.where(is_forearm, joints, np.nan)
    # With no joint to go by, the wrist is the end of the ellipse that is nearer the usual place of the elbow.
    toward = person.rows["points"][:, SHOULDERS[side]] + widths * (0, 1.6) - rows["centre"]
    ends = rows["centre"] + along * rows["axes"][:, :1] * np.where((along * toward).sum(axis=1) < 0, -1, 1)[:, None]
    rows["wrist"] = np.where(np.isnan(joints), ends, 2 * rows["centre"] - rows["tip"])

    before = window.neighbours(~np.isnan(rows["centre"][:, 0]))[0]
    inside = depth_inside(rows["centre"][before], window.sizes) / widths[:, 0]
    seen = ~np.isnan(rows["centre"][:, 0]) & (inside > 0)
    rows["state"] = np.select([seen, inside < 0.7], [State.VISIBLE, State.OUTSIDE], State.HIDDEN)
    rows["source"] = np.where(blobs["measured"], Origin.DETECTED, Origin.TRACKED)
    return rows, blobs


def _judge(
    window: Window, person: Person, settings: Settings, side: int, rows: Array, blobs: Array, other: Array
) -> None:
    visible, nearby, widths = rows["state"] == State.VISIBLE, window.clock / 0.4, person.widths
    offsets = (rows["centre"] - person.rows["points"][:, SHOULDERS[side]]) / widths[:, None] / SHOULDER_TO_SHOULDER
    of_visible = {
        "surprise": mean_nearby(np.minimum(blobs["surprise"], 1).astype(float), nearby),
        "predicted": ~blobs["measured"],
        "unusual_pose": 1 - np.log1p(usualness(fitted_maps()[side, 0], offsets)) / np.log(256),
        "overlap": np.exp(-((length(rows["centre"] - other["centre"]) / widths) ** 2)),
        "at_face": np.exp(-((length(blobs["centre"]) / 1.5) ** 2)),
        "thin": np.maximum(0.3 - blobs["axes"][:, 1], 0) / 0.3,
        "forearm": ~np.isnan(rows["elbow"][:, 0]),
        "flicker": mean_nearby(1.0 - visible, nearby),
        "edge": np.clip(0.7 - depth_inside(rows["centre"], window.sizes) / widths, 0, 1),
    }
    of_unseen = {
        "flicker": mean_nearby(1.0 * visible, window.clock),
        "other_seen": other["state"] == State.VISIBLE,
        "room": np.clip((window.sizes[:, 1] - face_centre(person.rows["points"])[:, 1]) / widths, 3, 6) / 3 - 1,
    }
    for model, chosen, signs in (("seen", visible, of_visible), ("unseen", ~visible, of_unseen)):
        chosen_signs = {name: values[chosen] for name, values in signs.items()}
        rows["confidence"][chosen] = probability(f"{settings.method}_{model}_is_right", rows[chosen], chosen_signs)
    rows["confidence"][blobs["asks"]] = np.minimum(rows["confidence"][blobs["asks"]], ASKED)
    unusual = blobs["asks"] & (blobs["surprise"] < settings.constants.d_max)
    rows["doubt"] = np.select([unusual, visible], [Doubt.POSE, Doubt.WHERE], Doubt.VISIBLE)
