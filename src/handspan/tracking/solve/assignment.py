"""Assigning each hand of the evidence to an owner and a side.

`ownership` gives each hand, on each frame, a cost for every slot: one side of one owner. Here those costs are
averaged along the hand's tracklet, forward and backward, so that frames on which the owner is plain decide those on
which hands cross. Each frame's hands are then matched to slots one to one, at the least total cost.
"""

from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.geometry import Array, sum_nearby
from handspan.tracking.solve.ownership import slot_costs
from handspan.tracking.solve.window import Window


class AssignmentParameters(NamedTuple):
    """How the costs of a hand's owner and side are averaged along its tracklet, and then matched."""

    memory_s: Annotated[float, "time over which a frame's weight in the average falls e-fold"] = 0.8
    usual_slip: Annotated[float, "hand lengths by which optical flow may err and still hold the same hand"] = 0.25
    slip_forgetting: Annotated[float, "e-folds by which weights fall across each hand length of slip beyond that"] = 4.0
    carried_weight: Annotated[float, "weight of a frame with only optical flow; the body network adds 1"] = 0.02
    detected_weight: Annotated[float, "weight that the hand network adds"] = 0.2
    beam_width: Annotated[int, "partial matchings kept when several hands want one slot"] = 32


ASSIGNMENT = AssignmentParameters()
UNASSIGNED = -1
_BETWEEN_TRACKLETS = 50  # e-folds of weight, which leave nothing


class Assignment(NamedTuple):
    """For each of a window's hands. Owners count its people from 0, then the wearer, then a stranger."""

    owners: Array  # or UNASSIGNED, for what is no hand
    sides: Array
    margins: Array  # how much more the next best slot would have cost


def assign_hands(window: Window) -> Assignment:
    costs, index = _averaged(window, slot_costs(window)), window.hand_index
    slots, no_hand = costs.argmin(axis=1), costs.shape[1] - 1
    # Only frames on which two hands want the same slot need a search.
    wanted, counts = np.unique((index * no_hand + slots)[slots < no_hand], return_counts=True)
    for contested in np.unique(wanted[counts > 1] // no_hand):
        rivals = np.flatnonzero(index == contested)
        slots[rivals] = match_slots(costs[rivals].tolist())
    chosen = costs[np.arange(len(slots)), slots]
    costs[np.arange(len(slots)), slots] = np.inf
    return Assignment(np.where(slots < no_hand, slots // 2, UNASSIGNED), slots % 2, costs.min(axis=1) - chosen)


def match_slots(costs: list[list[float]]) -> list[int]:
    """A slot for each of a few hands, by beam search. Only the last slot, for what is no hand, may be shared."""
    last = len(costs[0]) - 1
    plans: list[tuple[float, list[int]]] = [(0.0, [])]
    for row in costs:
        slots = [slot for slot in range(last) if row[slot] < row[last]] + [last]
        grown = ((total + row[s], [*plan, s]) for total, plan in plans for s in slots if s == last or s not in plan)
        plans = sorted(grown)[: ASSIGNMENT.beam_width]
    return plans[0][1]


def _averaged(window: Window, costs: Array) -> Array:
    hands, index = window.hands, window.hand_index
    # Where the body network ran, arms are exact. Elsewhere optical flow carries them, and they lag a quick hand.
    has_fresh_arms = np.zeros(len(window.frames), bool)
    for person in window.people:
        has_fresh_arms |= person.rows["detected"]
    weights = ASSIGNMENT.carried_weight + ASSIGNMENT.detected_weight * hands["detected"] + has_fresh_arms[index]
    # Weights fall with time, and drop where the tracklet may have slipped onto another hand.
    steps = np.abs(np.diff(window.clock[index], prepend=0)) / ASSIGNMENT.memory_s
    steps += ASSIGNMENT.slip_forgetting * np.maximum(hands["slip"] - ASSIGNMENT.usual_slip, 0)
    positions = np.cumsum(np.where(np.diff(hands["tracklet"], prepend=-1) != 0, _BETWEEN_TRACKLETS, steps))
    sums = sum_nearby(np.column_stack([costs * weights[:, None], weights]), positions)
    return sums[:, :-1] / sums[:, -1:]
