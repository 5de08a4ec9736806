"""Pairing one image's detected heads and boxes into candidates: those who may be people."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.geometry import Array, Size, box_area, cheapest_pairs, depth_in_box, shared_area
from handspan.networks.people import Detections, HandPeak, Head, PeopleThresholds


class CandidateParameters(NamedTuple):
    """Which detected heads and boxes may be people, and how a missing one of the two is guessed."""

    at_edge: Annotated[float, "Distance from an edge within which a box is cut, as a share of the image"] = 0.02
    part_of_box: Annotated[float, "Share of a box inside someone's from which it is a part of them"] = 0.7
    wearer_below: Annotated[float, "Share of the image's height below which the wearer's limbs begin"] = 1 / 3
    hand_size: Annotated[float, "Least size of a hand that can explain a faint head, in that head's widths"] = 0.35
    on_hand: Annotated[float, "Distance within which a faint head is a clearer hand, in head widths"] = 0.35
    in_hand: Annotated[
        float, "Distance within which a faint head is what a much clearer hand holds, in head widths"
    ] = 0.8
    much_clearer: Annotated[float, "Ratio of scores from which a hand is much clearer than a head"] = 1.7
    box_above: Annotated[float, "Height of a guessed box above the head's centre, in head widths"] = 0.6
    box_below: Annotated[float, "Depth of a guessed box below the head's centre, in head widths"] = 3.5
    box_beside: Annotated[float, "Half the width of a guessed box, in head widths"] = 1.1
    head_below_top: Annotated[float, "Usual depth of a head's centre below the top of its box, in head widths"] = 0.55
    head_of_width: Annotated[float, "Greatest width of a guessed head, in widths of its box"] = 0.7
    heads_a_box: Annotated[float, "Usual square root of a box's area, in head widths"] = 3.5
    head_above: Annotated[
        tuple[float, float],
        "For a box cut by the top edge: the head's width in box widths, and height above it in its own",
    ] = (0.36, 0.9)
    head_beside: Annotated[
        tuple[float, float], "For a box cut by a side edge: the head's width, and distance beyond it, in box heights"
    ] = (0.3, 0.25)
    smallest_guess: Annotated[float, "Least width of a guessed head, in pixels"] = 4.0


class PairingParameters(NamedTuple):
    """The cost of pairing a head with a box. Each point of the box's score takes 1 off; pairs below 0 can be made."""

    head_outside: Annotated[float, "Furthest that a head's centre is above its box, in head widths"] = 0.3
    narrowest_box: Annotated[float, "Least side of a box, in head widths"] = 0.7
    largest_box: Annotated[float, "Square root of a box's area above which the head is too small, in head widths"] = 5.5
    height_cost: Annotated[float, "Cost of each head width from the usual depth below the top"] = 0.4
    furthest_height: Annotated[float, "Head widths from the usual depth beyond which the cost rises no more"] = 2
    centre_cost: Annotated[float, "Cost of each box width off centre"] = 0.5
    size_cost: Annotated[float, "Cost of each unit of the log of the factor by which the head is too small"] = 2
    score_gain: Annotated[float, "What each point of the head's score takes off"] = 2
    base_cost: Annotated[float, "Cost of any pair"] = 0.3


CANDIDATES, PAIRING = CandidateParameters(), PairingParameters()
NO_BOX = np.zeros(5)


class Candidate(NamedTuple):
    head: Head  # with a score of 0 if it is only guessed from the box
    box: Array  # left, top, right, bottom and score, which is 0 if it is only guessed from the head

    def moved(self, shift: Array) -> Candidate:
        return Candidate(self.head._replace(centre=self.head.centre + shift), self.box + np.array([*shift, *shift, 0]))


def candidates(found: Detections, size: Size, scores: PeopleThresholds) -> list[Candidate]:
    """Every head, with its box if it has one; and then the sure boxes that are nobody else's."""
    heads = [head for head in found.heads if head.score >= scores.clear_head or not _is_a_hand(head, found.hands)]
    costs = np.array([[_pairing_cost(head, box) for box in found.boxes] for head in heads])
    costs = costs.reshape(len(heads), len(found.boxes))
    # It takes more than a faint head to make a person of the wearer's arms.
    is_faint = np.array([head.score < scores.likely_head for head in heads], bool)
    costs[np.ix_(is_faint, np.array([_has_own_hands(box, found.hands, size) for box in found.boxes], bool))] = np.inf
    boxes = dict(cheapest_pairs(costs, 0))
    people = [
        Candidate(head, found.boxes[boxes[place]] if place in boxes else box_under(head))
        for place, head in enumerate(heads)
    ]
    for place, box in enumerate(found.boxes):
        known = np.array([NO_BOX, *(each.box for each in people if each.box[4])])
        # The detector also boxes parts of people, and pairs of them.
        is_new = (shared_area(known, box) <= CANDIDATES.part_of_box * np.minimum(box_area(known), box_area(box))).all()
        is_free = place not in boxes.values() and box[4] > scores.sure_box
        if is_free and is_new and not _is_wearers(box, found.hands, size):
            people.append(Candidate(_guess_head(box, size), box))
    return people


def box_under(head: Head) -> Array:
    top_left = head.centre - head.width * np.array([CANDIDATES.box_beside, CANDIDATES.box_above])
    bottom_right = head.centre + head.width * np.array([CANDIDATES.box_beside, CANDIDATES.box_below])
    return np.array([*top_left, *bottom_right, 0])


def side_cut(box: Array, size: Size) -> int:
    """-1 if a box is cut by the image's left edge alone, 1 if by the right alone, and otherwise 0."""
    return int(box[2] > (1 - CANDIDATES.at_edge) * size[0]) - int(box[0] < CANDIDATES.at_edge * size[0])


def reaches_bottom(box: Array, size: Size) -> bool:
    return bool(box[3] > (1 - CANDIDATES.at_edge) * size[1])


def _is_a_hand(head: Head, hands: list[HandPeak]) -> bool:
    """A faint head on a clearer hand is that hand, and one beside a much clearer hand is what it holds."""
    limits = CANDIDATES
    large = (hand for hand in hands if hand.size > limits.hand_size * head.width)
    return any(
        (gap < limits.on_hand and score > head.score)
        or (gap < limits.in_hand and score > limits.much_clearer * head.score)
        for score, gap in ((hand.score, math.dist(hand.centre, head.centre) / head.width) for hand in large)
    )


def _pairing_cost(head: Head, box: Array) -> float:
    """Below 0 where a head may be the one of a box: inside it, near its top, and of a size to match."""
    width, height = (box[2:4] - box[:2]) / head.width
    # A box often leaves out the top of a head.
    is_outside = max(depth_in_box(head.centre + np.array([(0, 0), (0, PAIRING.head_outside * head.width)]), box)) < 0
    if is_outside or min(width, height) < PAIRING.narrowest_box:
        return np.inf
    off_height = abs((head.centre[1] - box[1]) / head.width - CANDIDATES.head_below_top)
    off_centre = abs(head.centre[0] - (box[0] + box[2]) / 2) / head.width / width
    too_small = max(math.log(math.sqrt(width * height) / PAIRING.largest_box), 0)
    return float(
        PAIRING.height_cost * min(off_height, PAIRING.furthest_height)
        + PAIRING.centre_cost * off_centre
        + PAIRING.size_cost * too_small
        - PAIRING.score_gain * head.score
        - box[4]
        + PAIRING.base_cost
    )


def _is_low(box: Array, size: Size) -> bool:
    return bool(box[1] > CANDIDATES.wearer_below * size[1])


def _has_own_hands(box: Array, hands: list[HandPeak], size: Size) -> bool:
    """Whether the hands in a box are on balance the wearer's, and the box is where the wearer's arms can be."""
    own = sum(hand.score * (hand.wearer - 0.5) for hand in hands if depth_in_box(hand.centre, box) > 0)
    return own > 0 and (_is_low(box, size) or reaches_bottom(box, size))


def _is_wearers(box: Array, hands: list[HandPeak], size: Size) -> bool:
    """The wearer's own arms and legs come in from below or from the side, and never have a head.

    A box that reaches high is mostly someone whose head is above or beside the image, or was missed.
    """
    is_cut = depth_in_box(box[:4].reshape(2, 2), np.array([0, 0, *size])).min() < CANDIDATES.at_edge * max(size)
    return _has_own_hands(box, hands, size) or bool(is_cut and _is_low(box, size))


def _guess_head(box: Array, size: Size) -> Head:
    """Beyond the edge of the image that cuts a box, or else at its top."""
    (width, height), usual = (box[2:4] - box[:2]).tolist(), CANDIDATES
    if box[1] < usual.at_edge * size[1]:
        head = usual.head_above[0] * width
        centre = box[0] + width / 2, box[1] - head * usual.head_above[1]
    elif side := side_cut(box, size):
        head = usual.head_beside[0] * height
        centre = box[1 + side] + side * usual.head_beside[1] * height, box[1]
    else:
        head = min(usual.head_of_width * width, math.sqrt(width * height) / usual.heads_a_box)
        centre = box[0] + width / 2, box[1] + head * usual.head_below_top
    return Head(np.array(centre), max(head, usual.smallest_guess), 0.0)
