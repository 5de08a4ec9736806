"""Whether a hand is visible at the end of an arm, on frames where the hand network has none."""

from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.geometry import Array, depth_inside, length, sum_nearby
from handspan.model.shapes import A_THIRD
from handspan.model.skeleton import ELBOWS, SHOULDERS, WRISTS, arm_ends, face_centre, middle
from handspan.tracking.solve import calibration
from handspan.tracking.solve.hands import HandSlot
from handspan.tracking.solve.window import Window, WindowPerson


class VisibilityParameters(NamedTuple):
    """Scales of the features of an arm's end, and when skin colour is overruled. Skin is the root of its share."""

    overlap: Annotated[float, "face widths within which a hand or face covers an arm's end"] = 0.7
    hand_skin_share: Annotated[float, "share of skin colour that a followed hand is taken to show"] = 0.5
    unknown_skin: Annotated[float, "skin that speaks neither way"] = 0.5
    little_skin: Annotated[float, "skin below which colour speaks against a visible hand"] = 0.25
    skin_smoothing_s: Annotated[float, "time over which skin is averaged"] = 0.07
    score_smoothing_s: Annotated[float, "time over which the hand network's score there is averaged"] = 1.0
    recent_s: Annotated[float, "time from a followed hand over which skin counts for more"] = 1.0
    long_lost_s: Annotated[float, "time from a followed hand after which an arm may end on another's"] = 1.5
    covered_wrist: Annotated[float, "logit of the wrist being shown below which it may do so at once"] = -1.0
    edge_reach: Annotated[float, "face widths from the image's edge within which an arm's end is near it"] = 0.3
    most_edge: Annotated[float, "face widths beyond that above which it counts as no further out"] = 1.5
    sure_peak: Annotated[float, "peak score of a hand that the person detector clearly saw"] = 0.35
    peak_memory_s: Annotated[float, "how long a survey speaks for a hand at rest"] = 4.0
    peak_memory: Annotated[float, "face widths of the hand's travel for which it does"] = 0.7
    travel_smoothing_s: Annotated[float, "time over which the hand's position is averaged to measure that"] = 0.15
    overruling_peak: Annotated[float, "peak score that lack of skin cannot overrule"] = 0.35 / 3
    overruling_gap_s: Annotated[float, "loss of a followed hand so short that lack of skin cannot hide it"] = 0.8


VISIBILITY = VisibilityParameters()


def set_visibility(
    window: Window, person: WindowPerson, slot: HandSlot, centres: Array, inside: Array, gaps: Array, others: Array
) -> None:
    """Set a slot's `visibility` and `by_colour` on the frames indexed by `gaps`.

    `centres` (frames, 2) are where the arm puts the hand, and `inside` (gaps,) the share of it in the image. `others`
    marks the window's hands that belong to someone else.
    """
    side, heat, followed = slot.side, person.rows["heat"], slot.followed & person.has_pose
    _, _, since, until = window.neighbours(followed)
    unfollowed_s = np.minimum(since, until)
    skin, hand_score = _look_of_arm_end(window, person, side, followed, unfollowed_s, others)
    is_recent, depth = np.exp(-unfollowed_s / VISIBILITY.recent_s), depth_inside(centres, window.sizes) / person.widths
    features = {
        "skin": skin,
        "recent_skin": skin * is_recent,
        "elbow_heat": heat[:, ELBOWS[side]],
        "edge": np.clip(VISIBILITY.edge_reach - depth, 0, VISIBILITY.most_edge),
        "wrist_heat": heat[:, WRISTS[side]],
        "low_hand_score": 1 - hand_score,
        **_peak_features(window, person, slot, centres),
    }
    features = {name: values[gaps] for name, values in features.items()}
    unknown = np.full(len(gaps), VISIBILITY.unknown_skin)
    colourless = features | {"skin": unknown, "recent_skin": unknown * is_recent[gaps]}
    # Fitting records the last features that it sees, so those with colour come second.
    by_shape, with_colour = (
        calibration.probability("arm_end_is_visible", slot.rows[gaps], each) * (inside >= A_THIRD)
        for each in (colourless, features)
    )
    # Gloves and shade hide skin, so its lack cannot overrule the detector, or a hand followed just before and after.
    is_sure = (features["peak"] > VISIBILITY.overruling_peak) | ((since + until)[gaps] < VISIBILITY.overruling_gap_s)
    visible = slot.visibility[gaps] = np.maximum(with_colour, by_shape * is_sure)
    colour_objects = (visible > 0.5) & (skin[gaps] < VISIBILITY.little_skin)
    slot.by_colour[gaps] = ((with_colour > 0.5) != (by_shape > 0.5)) | colour_objects


def _peak_features(window: Window, person: WindowPerson, slot: HandSlot, centres: Array) -> dict[str, Array]:
    """What nearby surveys saw at this arm's end. That holds for as long as the hand stays where it was on the body."""
    on_body = (centres - middle(person.rows["points"].astype(float), SHOULDERS)) / person.widths[:, None]
    positive = on_body.clip(-99) + 100  # as averaging needs them
    steady = np.stack([window.smoothed(values, VISIBILITY.travel_smoothing_s) for values in positive.T], axis=1)
    travel = np.cumsum(np.nan_to_num(length(np.diff(steady, axis=0, prepend=steady[:1]))))
    positions = window.clock / VISIBILITY.peak_memory_s + travel / VISIBILITY.peak_memory
    # Live, surveys come too late to say anything of hands, and there are no peaks at all.
    surveyed = window.is_surveyed(person) & person.has_pose & (len(window.peaks) > 0)
    score = slot.peaks["score"].astype(float)
    found, looked = sum_nearby(np.stack([surveyed * score, surveyed * 1.0], axis=1), positions).T
    looked = np.maximum(looked, 1e-9)
    return {
        "peak": np.maximum(found / np.maximum(looked, 1), score),
        "no_peak": np.minimum(looked, 1) * (1 - found / looked / VISIBILITY.sure_peak).clip(0) * (score == 0),
    }


def _look_of_arm_end(
    window: Window, person: WindowPerson, side: int, followed: Array, unfollowed_s: Array, others: Array
) -> tuple[Array, Array]:
    """For each frame, the roots of the share of skin at an arm's end and of the hand network's score there.

    That score is higher on a hand that the network cannot follow than on a sleeve. Over another hand or the face
    neither says anything, so nearby frames decide.
    """
    body, index, reach = person.rows["points"], window.hand_index, VISIBILITY.overlap * person.widths
    ends = arm_ends(body)[:, side]
    covering = length(ends[index] - window.hand_centres) < reach[index]
    is_clear = ~(length(ends - face_centre(body)) < reach)
    is_clear[index[covering]] = False
    skin, scores = (np.where(is_clear, person.rows[name][:, side], np.nan) for name in ("skin", "probe"))
    # The body network ends an arm whose hand is out of sight on the nearest hand, even someone else's.
    on_others = index[covering & others]
    is_covered = person.rows["shown"][:, WRISTS[side]] < VISIBILITY.covered_wrist
    out_of_sight = person.rows["detected"] & ((unfollowed_s > VISIBILITY.long_lost_s) | is_covered)
    skin[on_others[out_of_sight[on_others]]] = 0
    skin[followed & person.rows["detected"]] = VISIBILITY.hand_skin_share
    return (
        np.nan_to_num(window.smoothed(np.sqrt(skin), VISIBILITY.skin_smoothing_s), nan=VISIBILITY.unknown_skin),
        np.nan_to_num(window.smoothed(np.sqrt(scores), VISIBILITY.score_smoothing_s)),
    )
