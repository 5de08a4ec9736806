"""Which of those whom the detector sees are people already followed."""

import math
from dataclasses import dataclass

import numpy as np

from handspan.model.geometry import Array, box_area, cheapest_pairs, depth_in_box, shared_area
from handspan.model.look import difference
from handspan.networks.body import Body
from handspan.tracking.observe.body_paths import SOMEONE_ELSE
from handspan.tracking.observe.colour import look_of
from handspan.tracking.observe.people.candidates import CLEAR_HEAD, LIKELY_HEAD, Candidate
from handspan.tracking.observe.people.paths import Fix, PersonPath, likeness
from handspan.tracking.observe.people.reading import stand_in_for
from handspan.tracking.observe.people.schedule import Need
from handspan.video.image import Image

ONE_HEAD = 0.45  # head widths between two that cannot both be seen
NO_MATCH = 2.0  # the cost from which a detection is someone else


@dataclass
class Guess:
    """A person on the next keyframe, before the detector has spoken."""

    path: PersonPath
    carried: Fix  # by optical flow
    fix: Fix  # and corrected by the body network, or by the head's look
    body: Body | None
    likeness: float
    need: Need
    look: Array | None = None  # of the body


def match(image: Image, guesses: list[Guess], people: list[Candidate]) -> list[tuple[int, int]]:
    """Pairs of places in the two lists, one to one."""
    costs = np.array([[_misfit(guess, seen) for seen in people] for guess in guesses]).reshape(
        len(guesses), len(people)
    )
    for person in np.flatnonzero((costs < NO_MATCH).any(axis=0)):
        look = look_of(image, stand_in_for(people[person]))
        unlike = difference(look, np.array([guess.path.look for guess in guesses]))
        costs[:, person] += 3 * np.maximum(unlike - 0.3, 0) + 12 * np.maximum(unlike - SOMEONE_ELSE, 0)
        # Between neighbours, the head's own look decides.
        for place in np.flatnonzero(costs[:, person] < NO_MATCH):
            costs[place, person] += 0.5 - likeness(image, guesses[place].carried._replace(seen=people[person]))[0]
    return cheapest_pairs(costs, NO_MATCH)


def is_same(seen: Candidate, other: Candidate) -> bool:
    if math.dist(seen.head.centre, other.head.centre) < ONE_HEAD * max(seen.head.width, other.head.width):
        return True
    # A backpack has a box of its own, within its bearer's.
    if (
        0 < seen.head.score < CLEAR_HEAD * other.head.score + 0.1
        and shared_area(seen.box, other.box) > 0.8 * box_area(seen.box)
        and other.box[4]
    ):
        return True
    # A hood or long hair beside a face can make a second summit, but seldom a second box.
    is_beside = math.dist(seen.head.centre, other.head.centre) < max(seen.head.width, other.head.width)
    shares_box = not (seen.box[4] and other.box[4]) or _overlap(seen.box, other.box) > 0.5
    if seen.head.score > LIKELY_HEAD:
        return is_beside and shares_box and min(seen.head.score, other.head.score) < CLEAR_HEAD
    return _overlap(seen.box, other.box) > 0.4 or bool(
        depth_in_box(other.head.centre, seen.box) > 0 and not other.box[4]
    )


def _misfit(guess: Guess, seen: Candidate) -> float:
    """Like a negative log likelihood that the detector has seen this person."""
    (head, box), expected = seen, guess.fix.seen
    apart = 1 - _overlap(box, expected.box)
    if not head.score:
        return 0.6 + 2 * apart
    gap = sum(math.dist(head.centre, fix.seen.head.centre) for fix in (guess.carried, guess.fix)) / 2
    gap /= max(head.width, expected.head.width)
    if not expected.head.score:  # that head was a guess, so the box says more
        return 0.4 * gap + 2 * apart
    return (
        gap
        + 0.4 * gap**2
        + abs(math.log(head.width / expected.head.width))
        + 0.4 * apart
        + 0.5 * max(0.5 - head.score, 0)
    )


def _overlap(box: Array, other: Array) -> float:
    shared = shared_area(box, other)
    return float(shared / max(box_area(box) + box_area(other) - shared, 1.0))
