"""Which of a survey's hands are real, and which are the camera wearer's."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.geometry import Array, Size, box_area, depth_in_box, shared_area
from handspan.networks.people import Detections, HandPeak, PeopleThresholds
from handspan.tracking.observe.people.candidates import CANDIDATES, Candidate, reaches_bottom, side_cut


class SurveyedHandParameters(NamedTuple):
    """Which detected hands are kept, and how an arm with no body changes whose they are."""

    on_head: Annotated[float, "Distance from a clearer head within which a hand is dropped, in head widths"] = 0.45
    outside_box: Annotated[float, "Furthest that a hand is outside its person's box, in the hand's sizes"] = 0.2
    odds_without_arm: Annotated[float, "Factor on the odds of being the wearer's, for a hand on no bodiless arm"] = 0.3
    odds_with_arm: Annotated[float, "Factor on the odds of being the wearer's, for a hand on a bodiless arm"] = 4
    least_wearer: Annotated[float, "Least chance of being the wearer's, before that factor"] = 0.1
    side_range: Annotated[tuple[float, float], "Limits on the detector's chance of a right hand there"] = (0.3, 0.7)
    side_slope: Annotated[float, "Log odds of a right hand for each image width that its arm is to the right"] = 12


SURVEYED_HANDS = SurveyedHandParameters()


def hands_on_someone(found: Detections, people: list[Candidate], scores: PeopleThresholds) -> list[HandPeak]:
    """Flowers and faces pass for hands, but the detector boxes nearly every arm, the wearer's too."""

    def is_real(hand: HandPeak) -> bool:
        heads = (head for head, box in people if box[4] and head.score > hand.score)
        on_a_head = any(math.dist(hand.centre, head.centre) < SURVEYED_HANDS.on_head * head.width for head in heads)
        is_boxed = bool((depth_in_box(hand.centre, found.boxes) > -SURVEYED_HANDS.outside_box * hand.size).any())
        return not on_a_head and (is_boxed or hand.score > scores.sure_hand)

    return [hand for hand in found.hands if is_real(hand)]


def bodiless_arms(boxes: Array, people: list[Candidate], size: Size, scores: PeopleThresholds) -> Array:
    """The boxes that come in from below or from the side, and are no part of anyone."""
    owned = np.reshape([box for head, box in people if box[4] and not 0 < head.score <= scores.likely_head], (-1, 5))
    entering = [box for box in boxes if reaches_bottom(box, size) or side_cut(box, size)]
    arms = [box for box in entering if not (shared_area(owned, box) > CANDIDATES.part_of_box * box_area(box)).any()]
    return np.reshape(arms, (-1, 5))


def arm_of(hand: HandPeak, arms: Array) -> Array | None:
    """The smallest of some boxes that holds the hand."""
    return min(arms[depth_in_box(hand.centre, arms) > 0], key=lambda box: float(box_area(box)), default=None)


def with_arm(hand: HandPeak, arm: Array | None, size: Size) -> HandPeak:
    """An arm with no body is probably the wearer's, and comes from its own side of the image."""
    limits = SURVEYED_HANDS
    if arm is None:
        return hand._replace(wearer=_times_odds(hand.wearer, limits.odds_without_arm))
    rightward = ((arm[0] + arm[2] + hand.centre[0]) / 3 / size[0] - 0.5) * limits.side_slope
    low, high = limits.side_range
    return hand._replace(
        wearer=_times_odds(max(hand.wearer, limits.least_wearer), limits.odds_with_arm),
        right=_times_odds(min(max(hand.right, low), high), math.exp(rightward)),
    )


def _times_odds(chance: float, factor: float) -> float:
    return chance * factor / (chance * factor + 1 - chance)
