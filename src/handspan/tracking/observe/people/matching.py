"""Assigning a survey's candidates to the people who are followed, and recognising two candidates as one person."""

import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.geometry import Array, box_area, cheapest_pairs, depth_in_box, shared_area
from handspan.model.look import difference
from handspan.networks.body import BodyReading
from handspan.networks.people import PeopleThresholds, box_iou
from handspan.tracking.observe.appearance import APPEARANCE, appearance_of
from handspan.tracking.observe.people.candidates import Candidate
from handspan.tracking.observe.people.reading import stand_in_for
from handspan.tracking.observe.people.schedule import Need
from handspan.tracking.observe.people.tracklets import HeadState, PersonTracklet, match_template
from handspan.video.image import Image


class MatchingParameters(NamedTuple):
    """The cost of assigning a detection to a followed person, like a negative log likelihood.

    Each head width between them costs 1, as does each unit of the log of the ratio of their widths.
    """

    no_match: Annotated[float, "Cost from which a detection is someone else"] = 2.0
    squared_gap_cost: Annotated[float, "Further cost of each squared head width between the heads"] = 0.4
    box_cost: Annotated[float, "Cost of boxes that do not overlap, falling to 0 with intersection over union"] = 0.4
    faint_cost: Annotated[float, "Cost of each point by which the head's score falls short of a clear head's"] = 0.5
    headless_box_cost: Annotated[float, "As `box_cost`, where either head is only guessed"] = 2
    headless_cost: Annotated[float, "Cost of a detection with no head"] = 0.6
    guessed_gap_cost: Annotated[float, "Cost of each head width from a followed head that was only guessed"] = 0.4
    free_difference: Annotated[float, "Hellinger distance between appearances that costs nothing"] = 0.3
    difference_cost: Annotated[float, "Cost of each unit of that distance beyond the free part"] = 3
    stranger_cost: Annotated[float, "Further cost of each unit beyond the distance between two people"] = 12
    usual_correlation: Annotated[float, "Correlation with the head's template that neither adds nor saves cost"] = 0.5


class DuplicateParameters(NamedTuple):
    """When two candidates are one person."""

    one_head: Annotated[float, "Distance within which two heads cannot both be seen, in head widths"] = 0.45
    part_of_box: Annotated[float, "Share of a much fainter head's box within another's that makes it a part"] = 0.8
    fainter_ratio: Annotated[
        float, "A much fainter head has less than this share of the other's score, plus a margin"
    ] = 0.5
    fainter_margin: Annotated[float, "That margin, in points of score"] = 0.1
    same_box: Annotated[float, "Intersection over union above which neighbouring heads share a box"] = 0.5
    same_headless_box: Annotated[
        float, "Intersection over union above which a box with no likely head is another's"
    ] = 0.4


MATCHING, DUPLICATES = MatchingParameters(), DuplicateParameters()


@dataclass
class PersonPrediction:
    """A followed person on the next keyframe, before any survey of it."""

    tracklet: PersonTracklet
    propagated: HeadState  # by optical flow
    corrected: HeadState  # and then by the body's reading, or by the head's template
    body: BodyReading | None
    correlation: float  # with the template; 1 if that was not needed
    need: Need
    appearance: Array | None = None  # of `body`, if it is known already


def match(
    image: Image, predictions: list[PersonPrediction], people: list[Candidate], scores: PeopleThresholds
) -> list[tuple[int, int]]:
    """Pairs of indices into the two lists, one to one."""
    costs = np.array([[_cost(prediction, seen, scores) for seen in people] for prediction in predictions])
    costs = costs.reshape(len(predictions), len(people))
    for person in np.flatnonzero((costs < MATCHING.no_match).any(axis=0)):
        appearance = appearance_of(image, stand_in_for(people[person]))
        unlike = difference(appearance, np.array([prediction.tracklet.appearance for prediction in predictions]))
        some, much = (np.maximum(unlike - least, 0) for least in (MATCHING.free_difference, APPEARANCE.someone_else))
        costs[:, person] += MATCHING.difference_cost * some + MATCHING.stranger_cost * much
        # Between neighbours, the head's template decides.
        for row in np.flatnonzero(costs[:, person] < MATCHING.no_match):
            correlation, _ = match_template(image, predictions[row].propagated._replace(seen=people[person]))
            costs[row, person] += MATCHING.usual_correlation - correlation
    return cheapest_pairs(costs, MATCHING.no_match)


def is_duplicate(seen: Candidate, other: Candidate, scores: PeopleThresholds) -> bool:
    """Whether `seen` is a second detection of `other`, or a part of them."""
    gap, width, limits = (
        math.dist(seen.head.centre, other.head.centre),
        max(seen.head.width, other.head.width),
        DUPLICATES,
    )
    if gap < limits.one_head * width:
        return True
    # A backpack has a box of its own, within its bearer's.
    is_fainter = 0 < seen.head.score < limits.fainter_ratio * other.head.score + limits.fainter_margin
    if is_fainter and shared_area(seen.box, other.box) > limits.part_of_box * box_area(seen.box) and other.box[4]:
        return True
    overlap = float(box_iou(seen.box, other.box))
    if seen.head.score > scores.likely_head:
        # A hood or long hair beside a face can make a second head, but seldom a second box.
        shares_box = not (seen.box[4] and other.box[4]) or overlap > limits.same_box
        return gap < width and shares_box and min(seen.head.score, other.head.score) < scores.clear_head
    is_its_box = depth_in_box(other.head.centre, seen.box) > 0 and not other.box[4]
    return overlap > limits.same_headless_box or bool(is_its_box)


def _cost(prediction: PersonPrediction, seen: Candidate, scores: PeopleThresholds) -> float:
    """The part that depends on position and size."""
    (head, box), expected = seen, prediction.corrected.seen
    apart = 1 - float(box_iou(box, expected.box))
    if not head.score:
        return MATCHING.headless_cost + MATCHING.headless_box_cost * apart
    gap = sum(math.dist(head.centre, each.head.centre) for each in (prediction.propagated.seen, expected)) / 2
    gap /= max(head.width, expected.head.width)
    if not expected.head.score:
        return MATCHING.guessed_gap_cost * gap + MATCHING.headless_box_cost * apart
    return (
        gap
        + MATCHING.squared_gap_cost * gap**2
        + abs(math.log(head.width / expected.head.width))
        + MATCHING.box_cost * apart
        + MATCHING.faint_cost * max(scores.clear_head - head.score, 0)
    )
