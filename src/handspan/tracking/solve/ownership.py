"""What it costs to give each hand to each owner and side, judged from its own frame.

Costs are like negative log likelihoods: 0 is a hand exactly at the end of an arm. A *slot* is one side of one owner.
The owners are the window's people, then the wearer, then a stranger whose body is out of the image.
"""

from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.geometry import Array, depth_in_box, length
from handspan.model.look import skin_likeness
from handspan.model.skeleton import (
    ELBOWS,
    HAND_LENGTH,
    HEAD_WIDTH,
    SHOULDERS,
    WRIST,
    WRISTS,
    arm_ends,
    distance_from_trunk,
    face_centre,
    middle,
)
from handspan.tracking.solve.bodiless import bodiless_costs, side_chances
from handspan.tracking.solve.features import logit
from handspan.tracking.solve.window import Window, WindowPerson


class ArmCosts(NamedTuple):
    """Costs of a hand being that of a person in view. Heat is the body network's confidence in a joint, 0 to 1."""

    spread: Annotated[float, "usual face widths between a hand and the end of its arm"] = 0.45
    elsewhere: Annotated[float, "cost of a hand far from an arm whose end is unknown"] = 2.3
    surely_elsewhere: Annotated[float, "further cost if the arm's end is plainly seen"] = 3.0
    covered_arm_in_box: Annotated[float, "cost per logit that an arm is covered, for a hand in the person's box"] = 0.15
    covered_arm: Annotated[float, "the same for any other hand"] = 0.5
    most_covered: Annotated[float, "logits of elbow and wrist together above which that grows no more"] = 4.0
    forearm: Annotated[float, "face widths from the elbow to the wrist, at most"] = 2.2
    forearm_to_peak: Annotated[float, "further face widths for a peak, which is a centre and not a wrist"] = 0.5
    long_forearm: Annotated[float, "cost of each face width beyond that, at full heat"] = 3.0
    no_pose: Annotated[float, "cost of any hand, for a person whose arms are unknown"] = 2.4
    no_pose_side: Annotated[float, "what is added or taken for lying on the wrong or right side of them"] = 0.4
    beyond_box: Annotated[float, "cost of each face width outside the person's box"] = 0.7
    beyond_box_no_pose: Annotated[float, "the same, if their arms are unknown"] = 2.0
    most_beyond_box: Annotated[float, "face widths outside the box above which that grows no more"] = 2.0
    reach: Annotated[float, "face widths from the shoulder to the hand, at most"] = 4.2
    overreach: Annotated[float, "cost of each face width further"] = 3.0
    size_leeway: Annotated[float, "log ratio by which a hand may be larger or smaller than the face implies"] = 0.5
    wrong_size: Annotated[float, "cost of each e-fold beyond that"] = 4.0
    wrong_colour: Annotated[float, "cost of a doubtful hand whose colour is not the face's"] = 3.0


class SlotCosts(NamedTuple):
    """Costs that weigh the kinds of owner against each other, and against there being no hand."""

    impossible: Annotated[float, "cost that rules an owner out"] = 12.0
    no_hand: Annotated[float, "cost of leaving a clear hand unassigned"] = 5.0
    no_hand_discount: Annotated[float, "how much less that is for a wholly doubtful hand"] = 3.5
    sure_peak: Annotated[float, "peak score at which a hand is beyond doubt"] = 0.55
    wearer_peak_discount: Annotated[float, "share by which that is lower for the wearer's hand"] = 0.3
    score_power: Annotated[int, "power of the hand network's score, since nearly all its scores are high"] = 3
    peak_only: Annotated[float, "cost of having no landmarks, so that a hand with them goes first"] = 1.0
    near_arm: Annotated[float, "cost for a person below which a hand is near their arm"] = 3.0
    bodiless_near_arm: Annotated[float, "cost of a bodiless owner for each unit below that"] = 0.8
    bodiless_doubtful: Annotated[float, "cost of a bodiless owner for a wholly doubtful hand"] = 1.5
    bodiless_on_someone: Annotated[float, "cost of a bodiless owner for a hand that lies on someone"] = 3.0
    on_someone: Annotated[float, "face widths from trunk or arms within which a hand lies on someone"] = 0.6
    foreground_size: Annotated[float, "length in their face widths from which it is in front of them instead"] = 2.2
    stranger_in_box: Annotated[float, "cost of a stranger for a hand in someone's box"] = 1.5
    on_face: Annotated[float, "face widths from a face's centre within which a hand may be that face"] = 0.7
    on_face_rise: Annotated[float, "share by which every owner then costs more"] = 0.6
    handedness: Annotated[tuple[float, float], "range that the networks' chance of a side is kept to"] = (0.1, 0.9)
    wearer_handedness: Annotated[float, "weight of that chance for the wearer, where it is often wrong"] = 0.5
    wearer_arm_side: Annotated[float, "most cost of going against the detector on the wearer's side"] = 2.0


ARM, SLOT = ArmCosts(), SlotCosts()
_WEARER_SLOTS = slice(-4, -2)


def slot_costs(window: Window) -> Array:
    """Shape (hands, 2 * owners + 1): left and right of each owner, and last the cost of being no hand at all."""
    doubt = _doubt(window)
    of_people = [
        np.fmin(_arm_costs(window, person) + _misfit(window, person, doubt), SLOT.impossible)
        for person in window.people
    ]
    costs = np.concatenate([*of_people, _costs_without_body(window, of_people, doubt)], axis=1)
    # Faces pass for hands, so a hand on one needs an arm that leads there.
    costs *= 1 + SLOT.on_face_rise * _on_a_face(window)[:, None]
    costs += SLOT.peak_only * window.peak_only[:, None]
    by_side = np.tile(-np.log(side_chances(window).clip(*SLOT.handedness)), costs.shape[1] // 2)
    by_side[:, _WEARER_SLOTS] *= SLOT.wearer_handedness
    costs += by_side
    # The person detector saw which side the wearer's arm comes from.
    peaks, most = window.hand_peaks, SLOT.wearer_arm_side
    is_right = np.where(peaks["score"] > 0, logit(peaks["right"]).clip(-most, most), 0)
    costs[:, _WEARER_SLOTS] += np.maximum(is_right[:, None] * (1, -1), 0)
    no_hand = SLOT.no_hand - SLOT.no_hand_discount * doubt + SLOT.peak_only * window.peak_only
    return np.column_stack([costs, no_hand])


def _doubt(window: Window) -> Array:
    """How far each hand is from surely being one, 0 to 1."""
    # At the end of an arm that comes from the camera, even a faint peak is a hand.
    sure = SLOT.sure_peak * (1 - SLOT.wearer_peak_discount * window.hand_peaks["wearer"].astype(float))
    by_peak = 1 - np.minimum(window.hand_peaks["score"] / sure, 1)
    return by_peak * np.where(window.peak_only, 1, 1 - window.hands["score"].astype(float) ** SLOT.score_power)


def _costs_without_body(window: Window, of_people: list[Array], doubt: Array) -> Array:
    """The wearer's and the stranger's slots, which cost more where a person in view explains the hand."""
    count = len(window.hands)
    best = np.min([np.full(count, SLOT.impossible), *(costs.min(axis=1) for costs in of_people)], axis=0)
    costs = np.fmin(bodiless_costs(window), SLOT.impossible)
    # A third hand at someone's arm is mostly one of their two, seen twice.
    costs += SLOT.bodiless_near_arm * np.maximum(SLOT.near_arm - best, 0)[:, None]
    costs += SLOT.bodiless_doubtful * doubt[:, None]
    costs += SLOT.bodiless_on_someone * _on_someone(window)[:, None]
    # Whoever has a hand in the image has a box as well, so a hand in someone's box is seldom a stranger's.
    in_a_box = np.any([np.zeros(count, bool), *(_beyond_box(window, person) == 0 for person in window.people)], axis=0)
    costs[:, 2:] += (SLOT.impossible * window.peak_only + SLOT.stranger_in_box * in_a_box)[:, None]
    return costs


def _arm_costs(window: Window, person: WindowPerson) -> Array:
    """Shape (hands, 2): by how far each hand is from the end of each of a person's arms."""
    index, peak_only = window.hand_index, window.peak_only[:, None]
    rows, widths, has_pose = person.rows[index], person.widths[index, None], person.has_pose[index]
    body, wrists = rows["points"].astype(float), window.hands["points"][:, None, WRIST]
    heat, shown = rows["heat"], rows["shown"]
    ends = length(window.hand_centres[:, None] - arm_ends(body))
    gaps = np.where(peak_only, ends, (ends + length(wrists - body[:, WRISTS])) / 2) / widths
    # Quadratic near the arm's end, and levelling off: the surer the body network is of that end, the higher.
    ceiling = ARM.elsewhere + ARM.surely_elsewhere * heat[:, WRISTS] / (1 + np.exp(-shown[:, WRISTS].astype(float)))
    costs = ceiling * -np.expm1(-((gaps / ARM.spread) ** 2) / 2 / ceiling)
    # An arm that the network only guesses, such as a portrait's, has less of a claim.
    beyond, covered = _beyond_box(window, person), np.clip(-shown[:, ELBOWS] - shown[:, WRISTS], 0, ARM.most_covered)
    costs += np.where(beyond == 0, ARM.covered_arm_in_box, ARM.covered_arm)[:, None] * covered
    too_long = length(wrists - body[:, ELBOWS]) / widths - ARM.forearm - ARM.forearm_to_peak * peak_only
    costs += ARM.long_forearm * heat[:, ELBOWS] * np.maximum(too_long, 0)
    # With no arms to go by, a hand may be anywhere in the person's box, though each is mostly on its own side.
    across = (window.hand_centres[:, :1] - middle(body, SHOULDERS)[:, :1]) / widths
    toward = 1 - 2 * person.heads["back"][index, None].astype(float)
    costs = np.where(has_pose[:, None], costs, ARM.no_pose + ARM.no_pose_side * np.tanh(across * toward) * (-1, 1))
    outside_box = np.where(has_pose, ARM.beyond_box, ARM.beyond_box_no_pose) * np.nan_to_num(beyond)
    return costs + (outside_box + SLOT.impossible * person.occluded[index])[:, None]


def _beyond_box(window: Window, person: WindowPerson) -> Array:
    """How far each hand is outside a person's box, in face widths. NaN if they have none."""
    index = window.hand_index
    beyond = -depth_in_box(window.hand_centres, person.heads["box"][index]) / person.widths[index]
    return beyond.clip(0, ARM.most_beyond_box)


def _misfit(window: Window, person: WindowPerson, doubt: Array) -> Array:
    """Shape (hands, 2): what speaks against a hand being a person's wherever their arms are."""
    index, lengths = window.hand_index, window.hand_lengths[:, None]
    rows, widths = person.rows[index], person.widths[index, None]
    # The landmarks of a bowed or turned face are too close together, so the head says how large the person is.
    largest = np.maximum(widths, person.heads["width"][index, None] / HEAD_WIDTH)
    too_far = np.maximum(length(window.hand_centres[:, None] - rows["points"][:, SHOULDERS]) / largest - ARM.reach, 0)
    too_large, too_small = np.log(lengths / largest / HAND_LENGTH), np.log(widths * HAND_LENGTH / lengths)
    wrong_size = np.maximum(np.maximum(too_large, too_small) - ARM.size_leeway, 0)
    # A clear hand of another colour may be a glove; a doubtful one is mostly a fold of cloth.
    wrong_colour = np.nan_to_num(1 - skin_likeness(window.hands["colour"].astype(float), rows["colour"])) * doubt
    return ARM.overreach * too_far + ARM.wrong_size * wrong_size + ARM.wrong_colour * wrong_colour[:, None]


def _on_someone(window: Window) -> Array:
    on_someone = np.zeros(len(window.hands), bool)
    for person in window.people:
        body, widths = person.rows["points"][window.hand_index], person.widths[window.hand_index]
        is_near = distance_from_trunk(body, window.hand_centres) < SLOT.on_someone * widths
        on_someone |= is_near & (window.hand_lengths < SLOT.foreground_size * widths)
    return on_someone


def _on_a_face(window: Window) -> Array:
    on_face = np.zeros(len(window.hands), bool)
    for person in window.people:
        faces = face_centre(person.rows["points"])[window.hand_index]
        on_face |= length(window.hand_centres - faces) < SLOT.on_face * person.widths[window.hand_index]
    return on_face
