"""Which of a survey's hands are real, and which are the camera wearer's."""

import math

import numpy as np

from handspan.model.geometry import Array, Size, box_area, depth_in_box, shared_area
from handspan.networks.people import Detections, HandPeak
from handspan.tracking.observe.people.candidates import AT_EDGE, LIKELY_HEAD, Candidate, side_cut

SURE_HAND = 0.6  # a score


def is_on_someone(hand: HandPeak, found: Detections, people: list[Candidate]) -> bool:
    """Flowers and faces pass for hands, but the detector boxes nearly every arm, the wearer's too."""
    heads = (head for head, box in people if box[4] and head.score > hand.score)
    on_a_head = any(math.dist(hand.centre, head.centre) < 0.45 * head.width for head in heads)
    is_boxed = bool((depth_in_box(hand.centre, found.boxes) > -0.2 * hand.size).any())
    return not on_a_head and (is_boxed or hand.score > SURE_HAND)


def bodiless_arms(boxes: Array, people: list[Candidate], size: Size) -> Array:
    """The boxes that come in from below or from the side, and are no part of anyone."""
    owned = np.array([box for head, box in people if box[4] and not 0 < head.score <= LIKELY_HEAD]).reshape(-1, 5)
    entering = [box for box in boxes if box[3] > (1 - AT_EDGE) * size[1] or side_cut(box, size)]
    return np.array([box for box in entering if not (shared_area(owned, box) > 0.7 * box_area(box)).any()]).reshape(
        -1, 5
    )


def arm_of(hand: HandPeak, arms: Array) -> Array | None:
    return min(arms[depth_in_box(hand.centre, arms) > 0], key=lambda box: float(box_area(box)), default=None)


def with_arm(hand: HandPeak, arm: Array | None, size: Size) -> HandPeak:
    """An arm with no body is probably the wearer's, and comes from its own side of the image."""

    def times(chance: float, odds: float) -> float:
        return chance * odds / (chance * odds + 1 - chance)

    if arm is None:
        return hand._replace(wearer=times(hand.wearer, 0.3))
    rightward = ((arm[0] + arm[2] + hand.centre[0]) / 3 / size[0] - 0.5) * 12
    return hand._replace(
        wearer=times(max(hand.wearer, 0.1), 4), right=times(min(max(hand.right, 0.3), 0.7), math.exp(rightward))
    )
