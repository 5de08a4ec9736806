"""How likely each hand row is to be right, and what a question about it should ask."""

from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.geometry import Array, length
from handspan.model.pose_maps import JOINTS, fitted_maps, usualness
from handspan.model.skeleton import ELBOWS, SHOULDER_TO_SHOULDER, SHOULDERS, WRISTS, arm_ends, face_centre
from handspan.model.tracks import Doubt, State
from handspan.tracking.solve import calibration
from handspan.tracking.solve.features import FEATURES, closeness, near_edge, unusual_pose
from handspan.tracking.solve.hands import HandSlot
from handspan.tracking.solve.window import Window, WindowPerson


class ConfidenceParameters(NamedTuple):
    """Confidences that no labels could fit, and which doubt about a hand is the main one."""

    unseen_without_arm: Annotated[float, "confidence that a hand with no arm in view is really out of sight"] = 0.7
    by_colour: Annotated[float, "most confidence where skin colour decides: gloves hide it, wood mimics it"] = 0.7
    close_call: Annotated[float, "lead in cost of an assignment below which the side is the main doubt"] = 1.0
    surely_visible: Annotated[float, "chance of being visible below which that is the main doubt"] = 0.7
    bodiless_owner: Annotated[float, "confidence in the face and torso of someone known only by a hand"] = 0.5


CONFIDENCE = ConfidenceParameters()
_OF_BODY = ("offset_from_arm", "unusual_pose", "low_wrist_heat", "low_elbow_heat", "low_body_heat", "at_face")


def judge_hand(window: Window, person: WindowPerson | None, slot: HandSlot, other: HandSlot) -> None:
    """Set the confidence and doubt of one hand's rows, given its owner's `other` hand and body, if any."""
    rows, followed, visible = slot.rows, slot.followed, slot.rows["state"] == State.VISIBLE
    centres = rows["centre"]
    scale = np.fmax(2 * rows["axes"][:, 0], 1) if person is None else np.fmax(person.widths, 1)
    speed = length(np.diff(centres, axis=0, prepend=centres[:1])) / scale / np.diff(window.clock, prepend=0)
    features = {
        # Speed on the image, the camera's included, since that is what blurs a hand.
        "speed": np.log1p(window.smoothed(np.minimum(speed, FEATURES.most_speed), FEATURES.smoothing_s)),
        "overlap": closeness(length(centres - other.rows["centre"]), scale),
        "edge": near_edge(centres, window.sizes, scale),
        "crowd": window.crowd,
        "unfollowed_share": window.smoothed(np.where(np.isnan(centres[:, 0]), np.nan, ~followed), FEATURES.presence_s),
        "bodiless": np.full(len(rows), person is None),
    }
    features |= dict.fromkeys(_OF_BODY, np.zeros(len(rows))) if person is None else _body_features(window, person, slot)
    margins = np.minimum(slot.margins, FEATURES.most_margin)
    of_followed = {"low_score": np.sqrt(1 - slot.scores.clip(0, 1)), "margin": margins}
    of_arm = {"unsure_visibility": 1 - np.abs(2 * slot.visibility - 1), "far_outside": features["edge"] >= 1}
    of_peak = {"low_score": 1 - slot.peaks["score"], "margin": margins}
    has_arm = np.zeros(len(rows), bool) if person is None else person.has_pose
    for model, chosen, more in (
        ("followed_hand_is_right", followed, of_followed),
        ("arm_end_is_right", ~followed & visible & has_arm, of_arm),
        ("peak_is_right", ~followed & visible & ~has_arm, of_peak),
        ("unseen_hand_is_right", ~followed & ~visible & has_arm, of_arm),
    ):
        set_confidence(rows, chosen, model, features | more)
    rows["confidence"][~followed & ~visible & ~has_arm] = CONFIDENCE.unseen_without_arm
    rows["confidence"][slot.by_colour] = np.minimum(rows["confidence"][slot.by_colour], CONFIDENCE.by_colour)
    may_be_swapped = followed & (slot.margins < CONFIDENCE.close_call)
    may_be_unseen = ~followed & ((slot.visibility < CONFIDENCE.surely_visible) | slot.by_colour)
    rows["doubt"] = np.select([may_be_swapped, may_be_unseen], [Doubt.SWAPPED, Doubt.VISIBLE], Doubt.WHERE)


def set_confidence(rows: Array, chosen: Array, model: str, features: dict[str, Array]) -> None:
    """Of the `chosen` rows, from features of all rows."""
    of_chosen = {name: values[chosen] for name, values in features.items()}
    rows["confidence"][chosen] = calibration.probability(model, rows[chosen], of_chosen)


def _body_features(window: Window, person: WindowPerson, slot: HandSlot) -> dict[str, Array]:
    rows, body, side, widths = slot.rows, person.rows["points"], slot.side, person.widths
    shoulder, shoulder_width = body[:, SHOULDERS[side]], widths[:, None] * SHOULDER_TO_SHOULDER
    usual = [
        usualness(joint_map, (rows[joint] - shoulder) / shoulder_width)
        for joint_map, joint in zip(fitted_maps()[side], JOINTS, strict=True)
    ]
    heat = np.where(person.present[:, None], person.rows["heat"], np.nan).astype(float)
    return {
        "offset_from_arm": np.minimum(length(rows["centre"] - arm_ends(body)[:, side]) / widths, FEATURES.most_offset),
        "unusual_pose": unusual_pose(np.minimum(*usual)),
        "low_wrist_heat": 1 - window.smoothed(heat[:, WRISTS[side]], FEATURES.smoothing_s),
        "low_elbow_heat": 1 - window.smoothed(heat[:, ELBOWS[side]], FEATURES.smoothing_s),
        "low_body_heat": 1 - window.smoothed(heat.mean(axis=1), FEATURES.smoothing_s),
        "at_face": closeness(length(rows["centre"] - face_centre(body)) / widths, FEATURES.face_reach),
    }
