"""From one image's heads and boxes to those who may be people."""

import math
from typing import NamedTuple

import numpy as np

from handspan.model.geometry import Array, Size, box_area, cheapest_pairs, depth_in_box, shared_area
from handspan.networks.people import Detections, HandPeak, Head

LIKELY_HEAD, CLEAR_HEAD, SURE_BOX = 0.25, 0.5, 0.85  # scores
AT_EDGE = 0.02  # of the image
NO_BOX = np.zeros(5)


class Candidate(NamedTuple):
    head: Head  # with a score of 0 if it is only guessed from the box
    box: Array  # with a score of 0 if it is only guessed from the head

    def moved(self, shift: Array) -> "Candidate":
        return Candidate(self.head._replace(centre=self.head.centre + shift), self.box + np.array([*shift, *shift, 0]))


def candidates(found: Detections, size: Size) -> list[Candidate]:
    found = found._replace(heads=[head for head in found.heads if not _is_a_hand(head, found.hands)])
    costs = np.array([[_misfit(head, box) for box in found.boxes] for head in found.heads])
    costs = costs.reshape(len(found.heads), len(found.boxes))
    # It takes more than a faint head to make a person of the wearer's arms.
    is_faint = np.array([head.score < LIKELY_HEAD for head in found.heads], bool)
    costs[np.ix_(is_faint, np.array([_has_own_hands(box, found.hands, size) for box in found.boxes], bool))] = np.inf
    boxes = dict(cheapest_pairs(costs, 0))
    people = [
        Candidate(head, found.boxes[boxes[place]] if place in boxes else box_under(head))
        for place, head in enumerate(found.heads)
    ]
    for place, box in enumerate(found.boxes):
        known = np.array([NO_BOX, *(each.box for each in people if each.box[4])])
        # The detector also boxes parts of people, and pairs of them.
        is_new = (shared_area(known, box) <= 0.7 * np.minimum(box_area(known), box_area(box))).all()
        if place not in boxes.values() and box[4] > SURE_BOX and is_new and not _is_wearers(box, found.hands, size):
            people.append(Candidate(_head_guessed(box, size), box))
    return people


def box_under(head: Head) -> Array:
    return np.array(
        [*(head.centre - head.width * np.array([1.1, 0.6])), *(head.centre + head.width * np.array([1.1, 3.5])), 0]
    )


def side_cut(box: Array, size: Size) -> int:
    """-1 if a box is cut by the image's left edge alone, and 1 by the right."""
    return int(box[2] > (1 - AT_EDGE) * size[0]) - int(box[0] < AT_EDGE * size[0])


def _is_a_hand(head: Head, hands: list[HandPeak]) -> bool:
    """A faint head on a clearer hand is that hand, and one beside a much clearer hand is what it holds."""
    near = ((hand, math.dist(hand.centre, head.centre) / head.width) for hand in hands if hand.size > 0.35 * head.width)
    return head.score < CLEAR_HEAD and any(
        (gap < 0.35 and hand.score > head.score) or (gap < 0.8 and hand.score > 1.7 * head.score) for hand, gap in near
    )


def _misfit(head: Head, box: Array) -> float:
    """Below 0 where a head may be the one of a box: inside it, near its top, and of a size to match."""
    width, height = (box[2:4] - box[:2]) / head.width
    # A box often leaves out the top of a head.
    if max(depth_in_box(head.centre + np.array([(0, 0), (0, 0.3 * head.width)]), box)) < 0 or min(width, height) < 0.7:
        return np.inf
    below_top = abs((head.centre[1] - box[1]) / head.width - 0.55)
    off_centre = abs(head.centre[0] - (box[0] + box[2]) / 2) / head.width / width
    too_small = max(math.log(math.sqrt(width * height) / 5.5), 0)
    return float(0.4 * min(below_top, 2) + 0.5 * off_centre + 2 * too_small - 2 * head.score - box[4] + 0.3)


def _has_own_hands(box: Array, hands: list[HandPeak], size: Size) -> bool:
    own = sum(hand.score * (hand.wearer - 0.5) for hand in hands if depth_in_box(hand.centre, box) > 0)
    return own > 0 and (box[1] > size[1] / 3 or box[3] > (1 - AT_EDGE) * size[1])


def _is_wearers(box: Array, hands: list[HandPeak], size: Size) -> bool:
    """The wearer's own arms and legs come in from below or from the side, and never have a head.

    A box that reaches high is mostly someone whose head is above or beside the image, or was missed.
    """
    is_cut = depth_in_box(box[:4].reshape(2, 2), np.array([0, 0, *size])).min() < AT_EDGE * max(size)
    return _has_own_hands(box, hands, size) or bool(is_cut and box[1] > size[1] / 3)


def _head_guessed(box: Array, size: Size) -> Head:
    width, height = (box[2:4] - box[:2]).tolist()
    is_cut = box[1] < AT_EDGE * size[1]
    if not is_cut and (side := side_cut(box, size)):
        return Head(np.array([box[1 + side] + side * 0.25 * height, box[1]]), max(0.3 * height, 4.0), 0.0)
    head = 0.36 * width if is_cut else min(0.7 * width, math.sqrt(width * height) / 3.5)
    return Head(np.array([box[0] + width / 2, box[1] + head * (-0.9 if is_cut else 0.55)]), max(head, 4.0), 0.0)
