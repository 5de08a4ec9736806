"""How likely each hand row is to be right, and what the doubt is about."""

import numpy as np

from handspan.model.geometry import Array, depth_inside, length, mean_nearby
from handspan.model.pose_maps import fitted_maps, usualness
from handspan.model.skeleton import ELBOWS, SHOULDER_TO_SHOULDER, SHOULDERS, WRISTS, arm_ends, face_centre
from handspan.model.tracks import NO_TRACKLET, Doubt, State
from handspan.tracking.solve.calibration import probability
from handspan.tracking.solve.hands import Seat
from handspan.tracking.solve.window import Person, Window

# Not fitted: the only set with many hands that have no body labels just the visible ones.
UNSEEN_WITHOUT_ARM = 0.7
BY_COLOUR_ALONE = 0.7  # at most: gloves and shade hide skin, and wood looks like it
CLOSE_CALL = 1.0  # a margin between two seats below which the side is the main doubt


def judge_hand(window: Window, person: Person | None, seat: Seat, other: Seat) -> None:
    """Set the confidence of one hand's rows, given the owner's `other` hand and body, if any."""
    rows = seat.rows
    followed, visible = rows["tracklet"] != NO_TRACKLET, rows["state"] == State.VISIBLE
    scale = np.fmax(2 * rows["axes"][:, 0], 1) if person is None else np.fmax(person.widths, 1)
    nearby = window.clock / 0.4
    speed = (
        length(np.diff(rows["centre"], axis=0, prepend=rows["centre"][:1])) / scale / np.diff(window.clock, prepend=0)
    )
    signs = {
        # Speed on the image, the camera's included, is also what blurs a hand.
        "speed": np.log1p(mean_nearby(np.minimum(speed, 20), nearby)),
        "overlap": np.exp(-((length(rows["centre"] - other.rows["centre"]) / scale) ** 2)),
        "edge": np.clip(0.7 - depth_inside(rows["centre"], window.sizes) / scale, 0, 1),
        "crowd": window.crowd,
        "unfollowed_share": mean_nearby(np.where(np.isnan(rows["centre"][:, 0]), np.nan, ~followed), window.clock),
    }
    signs |= {"bodiless": np.ones(len(rows))} if person is None else _body_signs(window, person, seat)
    of_followed = {"doubted": np.sqrt(1 - seat.scores.clip(0, 1)), "margin": np.minimum(seat.margins, 4)}
    of_arm = {"wavering": 1 - np.abs(2 * seat.visibility - 1), "far_outside": (signs["edge"] >= 1) * 1.0}
    of_peak = {"doubted": 1 - seat.peaks["score"], "margin": of_followed["margin"]}
    has_arm = np.zeros(len(rows), bool) if person is None else person.read
    for model, chosen, more in (
        ("followed_hand_is_right", followed, of_followed),
        ("arm_end_is_right", ~followed & visible & has_arm, of_arm),
        ("peak_is_right", ~followed & visible & ~has_arm, of_peak),
        ("unseen_hand_is_right", ~followed & ~visible & has_arm, of_arm),
    ):
        chosen_signs = {name: values[chosen] for name, values in (signs | more).items()}
        rows["confidence"][chosen] = probability(model, rows[chosen], chosen_signs)
    rows["confidence"][~followed & ~visible & ~has_arm] = UNSEEN_WITHOUT_ARM
    rows["confidence"][seat.by_colour] = np.minimum(rows["confidence"][seat.by_colour], BY_COLOUR_ALONE)
    rows["doubt"] = np.select(
        [followed & (seat.margins < CLOSE_CALL), ~followed & ((seat.visibility < 0.7) | seat.by_colour)],
        [Doubt.SWAPPED, Doubt.VISIBLE],
        Doubt.WHERE,
    )


def _body_signs(window: Window, person: Person, seat: Seat) -> dict[str, Array]:
    rows, body, side = seat.rows, person.rows["points"], seat.side
    shoulder, shoulder_width = body[:, SHOULDERS[side]], person.widths[:, None] * SHOULDER_TO_SHOULDER
    usual = [
        usualness(fitted_maps()[side, place], (rows[joint] - shoulder) / shoulder_width)
        for place, joint in enumerate(("wrist", "elbow"))
    ]
    heat = np.where(person.present[:, None], person.rows["heat"], np.nan).astype(float)
    nearby = window.clock / 0.4
    return {
        "routes_apart": np.minimum(length(rows["centre"] - arm_ends(body)[:, side]) / person.widths, 2),
        "unusual_pose": 1 - np.log1p(np.minimum(*usual)) / np.log(256),
        "cold_wrist": 1 - mean_nearby(heat[:, WRISTS[side]], nearby),
        "cold_elbow": 1 - mean_nearby(heat[:, ELBOWS[side]], nearby),
        "cold_body": 1 - mean_nearby(heat.mean(axis=1), nearby),
        "at_face": np.exp(-((length(rows["centre"] - face_centre(body)) / person.widths / 1.5) ** 2)),
    }
