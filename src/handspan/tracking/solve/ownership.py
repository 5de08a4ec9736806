"""Whose hand each followed hand is, and which side.

A seat is one side of one owner. Every reading gives a hand a cost for each seat. Costs are pooled along the hand's
track, in both directions, less so past moments where the track may have slipped to another hand. Then each frame's
hands take the cheapest seats, one hand to a seat.
"""

from typing import NamedTuple

import numpy as np

from handspan.model.geometry import Array, depth_in_box, length, sum_nearby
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
    hand_length,
    middle,
)
from handspan.tracking.solve.bodiless import bodiless_costs, side_chances
from handspan.tracking.solve.calibration import logit
from handspan.tracking.solve.window import Person, Window

MEMORY_S = 0.8
ARM_SPREAD = 0.45  # face widths between a hand and the body network's idea of it
REACH, FOREARM = 4.2, 2.2  # the most face widths from the shoulder to the hand, and from the elbow to the wrist
# Costs are like negative log likelihoods: 0 is a hand exactly at the end of an arm.
FAR = 12.0
NO_HAND_COST, ROUGH_COST, IN_BOX_COST = 5.0, 1.0, 2.4
SURE_PEAK = 0.55  # a score of the person detector's
UNSEATED = -1


class Seating(NamedTuple):
    """For each hand row. Owners are the window's people, then the wearer, then someone whose body is unseen."""

    owners: Array
    sides: Array
    margins: Array  # how much more the next best seat would have cost


def seat_hands(window: Window) -> Seating:
    hands, places = window.hands, window.hand_places
    points = hands["points"].astype(float)
    centres, lengths = window.hand_centres, np.where(window.rough, window.hand_peaks["size"], hand_length(points))
    by_owner = [np.fmin(_arm_costs(window, person) + _misfit(window, person, lengths), FAR) for person in window.people]
    in_reach = np.min([np.full(len(hands), FAR), *(costs.min(axis=1) for costs in by_owner)], axis=0)
    # A third hand at someone's arm is mostly one of their two, seen twice.
    bodiless = np.fmin(bodiless_costs(window, points, lengths), FAR) + 0.8 * np.maximum(3 - in_reach, 0)[:, None]
    bodiless += 1.5 * _doubt(window)[:, None]
    bodiless += 3 * _on_someone(window, centres, lengths)[:, None]
    # Whoever has a hand in the image has a box as well, so a hand in someone's box is seldom a stranger's.
    in_a_box = np.any(
        [np.zeros(len(hands), bool), *(_beyond_box(window, person) == 0 for person in window.people)], axis=0
    )
    bodiless[:, 2:] += (FAR * window.rough + 1.5 * in_a_box)[:, None]
    costs = np.concatenate([*by_owner, bodiless], axis=1)
    # Faces pass for hands, so a hand on one needs an arm that leads there.
    costs *= 1 + 0.6 * _on_a_face(window, centres)[:, None]
    # A hand with landmarks goes before one without.
    costs += ROUGH_COST * window.rough[:, None]
    by_side = np.tile(-np.log(side_chances(window).clip(0.1, 0.9)), costs.shape[1] // 2)
    # The hand network often mistakes the side of a hand that is seen from its owner's head.
    by_side[:, -4:-2] /= 2
    costs += by_side
    # The survey saw which side the wearer's arm comes from.
    by_arm = np.where(window.hand_peaks["score"] > 0, logit(window.hand_peaks["right"]).clip(-2, 2), 0)
    costs[:, -4:-2] += np.maximum(by_arm[:, None] * (1, -1), 0)

    # Where the body network ran, arms are exact; elsewhere they are carried, and lag behind a quick hand.
    read = np.zeros(len(window.frames), bool)
    for person in window.people:
        read |= person.rows["detected"]
    weights = (0.02 + 0.2 * hands["detected"] + read[places])[:, None]
    positions = _positions(window, centres, lengths)
    no_hand = NO_HAND_COST - 3.5 * _doubt(window) + ROUGH_COST * window.rough
    pooled = sum_nearby(np.column_stack([costs * weights, no_hand[:, None] * weights, weights]), positions)
    costs = pooled[:, :-1] / pooled[:, -1:]

    seats = costs.argmin(axis=1)
    last = costs.shape[1] - 1
    taken, counts = np.unique((places * last + seats)[seats < last], return_counts=True)
    for place in np.unique(taken[counts > 1] // last):
        rivals = np.flatnonzero(places == place)
        seats[rivals] = _cheapest(costs[rivals].tolist())
    chosen = costs[np.arange(len(seats)), seats]
    costs[np.arange(len(seats)), seats] = np.inf
    return Seating(np.where(seats < last, seats // 2, UNSEATED), seats % 2, costs.min(axis=1) - chosen)


def _doubt(window: Window) -> Array:
    """How far each hand is from surely being one, 0 to 1."""
    # At the end of an arm that comes from the camera, even a faint peak is a hand.
    sure = SURE_PEAK * (1 - 0.3 * window.hand_peaks["wearer"].astype(float))
    by_peak = 1 - np.minimum(window.hand_peaks["score"] / sure, 1)
    return by_peak * np.where(window.rough, 1, 1 - window.hands["score"].astype(float) ** 3)


def _arm_costs(window: Window, person: Person) -> Array:
    """How far each hand is from the end of each of a person's arms."""
    rows, widths = person.rows[window.hand_places], person.widths[window.hand_places, None]
    body, wrists = rows["points"].astype(float), window.hands["points"][:, None, WRIST]
    ends, rough = length(window.hand_centres[:, None] - arm_ends(body)), window.rough[:, None]
    gaps = np.where(rough, ends, (ends + length(wrists - body[:, WRISTS])) / 2) / widths
    # The surer the body network is that the arm ends elsewhere, the less this can be its hand.
    elsewhere = 2.3 + 3 * rows["heat"][:, WRISTS] / (1 + np.exp(-rows["shown"][:, WRISTS].astype(float)))
    costs = elsewhere * -np.expm1(-((gaps / ARM_SPREAD) ** 2) / 2 / elsewhere)
    # An arm that the network itself does not see, such as a portrait's, claims less.
    beyond = _beyond_box(window, person)
    costs += np.where(beyond == 0, 0.15, 0.5)[:, None] * np.clip(
        -rows["shown"][:, ELBOWS] - rows["shown"][:, WRISTS], 0, 4
    )
    costs += (
        3 * rows["heat"][:, ELBOWS] * np.maximum(length(wrists - body[:, ELBOWS]) / widths - FOREARM - 0.5 * rough, 0)
    )
    # With no arms to go by, a hand may be anywhere in the person's box, though each is mostly on its own side.
    across = (window.hand_centres[:, :1] - middle(body, SHOULDERS)[:, :1]) / widths
    toward = 1 - 2 * person.heads["back"][window.hand_places, None].astype(float)
    costs = np.where(
        person.read[window.hand_places, None], costs, IN_BOX_COST + 0.4 * np.tanh(across * toward) * (-1, 1)
    )
    is_hidden = FAR * person.covered[window.hand_places]
    return costs + (np.where(person.read[window.hand_places], 0.7, 2) * np.nan_to_num(beyond) + is_hidden)[:, None]


def _beyond_box(window: Window, person: Person) -> Array:
    """How far each hand is outside a person's box, in face widths up to 2. NaN if they have none."""
    places = window.hand_places
    return (-depth_in_box(window.hand_centres, person.heads["box"][places]) / person.widths[places]).clip(0, 2)


def _misfit(window: Window, person: Person, lengths: Array) -> Array:
    """What speaks against each hand being a person's wherever their arms are: distance, size and colour."""
    rows, widths = person.rows[window.hand_places], person.widths[window.hand_places, None]
    # The landmarks of a bowed or turned face are too close together, so the head says how large the person is.
    largest = np.maximum(widths, person.heads["width"][window.hand_places, None] / HEAD_WIDTH)
    too_far = np.maximum(length(window.hand_centres[:, None] - rows["points"][:, SHOULDERS]) / largest - REACH, 0)
    too_large, too_small = (
        np.log(lengths[:, None] / largest / HAND_LENGTH),
        np.log(widths * HAND_LENGTH / lengths[:, None]),
    )
    wrong_size = np.maximum(np.maximum(too_large, too_small) - 0.5, 0)
    # A clear hand of another colour may be a glove; a doubtful one is mostly a fold of cloth.
    unlike = np.nan_to_num(1 - skin_likeness(window.hands["colour"].astype(float), rows["colour"]))
    wrong_colour = unlike * _doubt(window)
    return 3 * too_far + 4 * wrong_size + 3 * wrong_colour[:, None]


def _on_someone(window: Window, centres: Array, lengths: Array) -> Array:
    on_someone = np.zeros(len(centres), bool)
    for person in window.people:
        body, widths = person.rows["points"][window.hand_places], person.widths[window.hand_places]
        on_someone |= (distance_from_trunk(body, centres) < 0.6 * widths) & (lengths < 2.2 * widths)
    return on_someone


def _on_a_face(window: Window, centres: Array) -> Array:
    on_face = np.zeros(len(centres), bool)
    for person in window.people:
        faces = face_centre(person.rows["points"])[window.hand_places]
        on_face |= length(centres - faces) < 0.7 * person.widths[window.hand_places]
    return on_face


def _positions(window: Window, centres: Array, lengths: Array) -> Array:
    """A distance along each track that grows with time, and jumps where the track may have changed hands."""
    hands, places = window.hands, window.hand_places
    steps = np.abs(np.diff(window.clock[places], prepend=0)) / MEMORY_S
    steps += 4 * np.maximum(hands["slip"] - 0.25, 0)
    return np.cumsum(np.where(np.diff(hands["tracklet"], prepend=-1) != 0, 50, steps))


def _cheapest(costs: list[list[float]]) -> list[int]:
    """The cheapest seats for a few hands, none taken twice but the last, which is for what is no hand."""
    last = len(costs[0]) - 1
    plans: list[tuple[float, list[int]]] = [(0.0, [])]
    for row in costs:
        seats = [seat for seat in range(last) if row[seat] < row[last]] + [last]
        grown = ((total + row[s], [*plan, s]) for total, plan in plans for s in seats if s == last or s not in plan)
        plans = sorted(grown)[:32]
    return plans[0][1]
