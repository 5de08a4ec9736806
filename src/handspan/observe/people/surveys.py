"""One look for everyone in a picture: at what size, and which head goes with which person."""

import math
from typing import NamedTuple

import numpy as np

from handspan.model.geometry import Array, Size, box_area, cheapest_pairs, depth_in_box, shared_area
from handspan.networks.people import Detections, HandPeak, Head, PersonDetector
from handspan.video.picture import Picture

# The detector's cost is in proportion to the pixels that it is given.
FEWEST_PIXELS, USUAL_PIXELS, MOST_PIXELS = 352 * 192, 512 * 288, 640 * 384
BLURRED_HEAD, CLEAR_HEAD, HUGE_HEAD = 16, 28, 72  # pixels, as the detector gets them
SMALLEST_HEAD = 16  # pixels of the picture; smaller ones are worth no closer look
LIKELY_HEAD, SURE_HAND, SURE_BOX = 0.25, 0.6, 0.85
MOST_ENLARGED = 1.25
AT_EDGE = 0.02  # of the picture
NO_BOX = np.zeros(5)


class Candidate(NamedTuple):
    head: Head  # with a score of 0 if it is only guessed from the box
    box: Array  # with a score of 0 if it is only guessed from the head

    def moved(self, shift: Array) -> "Candidate":
        return Candidate(self.head._replace(centre=self.head.centre + shift), self.box + np.array([*shift, *shift, 0]))


class Survey(NamedTuple):
    people: list[Candidate]
    hands: list[HandPeak]


def survey(detector: PersonDetector, picture: Picture, smallest_head: float | None, thorough: bool = False) -> Survey:
    """The picture is scaled to suit the smallest head known. Whoever is still too small gets a closer look."""
    whole = np.array([0, 0, *picture.size])
    wanted = USUAL_PIXELS if smallest_head is None else box_area(whole) * (CLEAR_HEAD / smallest_head) ** 2
    scale = math.sqrt(np.clip(MOST_PIXELS if thorough else wanted, FEWEST_PIXELS, MOST_PIXELS) / box_area(whole))
    scale = min(scale, MOST_ENLARGED)
    found = detector.detect(picture, whole, scale)
    largest = max((head.width for head in found.heads if head.score > LIKELY_HEAD), default=0)
    if largest * scale > HUGE_HEAD:  # the layer sees only parts of such a head, and takes each for a whole one
        is_large, further = HUGE_HEAD / 2 / scale, detector.detect(picture, whole, HUGE_HEAD / 2 / largest)
        heads = [head for head in further.heads if head.width > is_large and head.score > LIKELY_HEAD]
        heads += [head for head in found.heads if not any(_is_part_of(head, other) for other in heads)]
        found = found._replace(heads=sorted(heads, key=lambda head: -head.score))
    people = _people(found, picture.size)
    small = [each for each in people if SMALLEST_HEAD < each.head.width < BLURRED_HEAD / scale and each.box[4]]
    if small:
        boxes = np.array([each.box[:4] + 2 * each.head.width * np.array([-1, -1, 1, 1]) for each in small])
        region = np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)]).clip(0, picture.size * 2)
        closer = min(CLEAR_HEAD / min(each.head.width for each in small), math.sqrt(MOST_PIXELS / box_area(region)))
        if closer > 1.3 * scale:
            found = _joined(found, detector.detect(picture, region, closer), region, 2 * BLURRED_HEAD / scale)
            people = _people(found, picture.size)
    arms = found.boxes[[_is_wearers_arm(box, people, picture.size) for box in found.boxes]].reshape(-1, 5)
    hands = [hand for hand in found.hands if _is_on_someone(hand, found, people)]
    if any(hand.size * scale > HUGE_HEAD * 0.8 and _arm_of(hand, arms) is not None for hand in hands):
        further = [hand for hand in detector.detect(picture, whole, scale / 2).hands if _arm_of(hand, arms) is not None]
        hands = further + [
            hand for hand in hands if not any(math.dist(hand.centre, o.centre) < 0.7 * o.size for o in further)
        ]
    return Survey(people, [_with_arm(hand, _arm_of(hand, arms), picture.size) for hand in hands])


def _is_wearers_arm(box: Array, people: list[Candidate], size: Size) -> bool:
    is_known = any(
        shared_area(box, each.box) > 0.7 * box_area(box)
        for each in people
        if each.box[4] and (each.head.score > LIKELY_HEAD or not each.head.score)
    )
    return not is_known and bool(box[3] > (1 - AT_EDGE) * size[1] or _side_cut(box, size))


def _arm_of(hand: HandPeak, arms: Array) -> Array | None:
    return min(arms[depth_in_box(hand.centre, arms) > 0], key=lambda box: float(box_area(box)), default=None)


def _with_arm(hand: HandPeak, arm: Array | None, size: Size) -> HandPeak:
    """An arm with no body is probably the wearer's, and comes from its own side of the picture."""

    def times(chance: float, odds: float) -> float:
        return chance * odds / (chance * odds + 1 - chance)

    if arm is None:
        return hand._replace(wearer=times(hand.wearer, 0.3))
    rightward = ((arm[0] + arm[2] + hand.centre[0]) / 3 / size[0] - 0.5) * 12
    return hand._replace(wearer=times(max(hand.wearer, 0.1), 4), right=times(min(max(hand.right, 0.3), 0.7), math.exp(rightward)))


def box_under(head: Head) -> Array:
    return np.array(
        [*(head.centre - head.width * np.array([1.1, 0.6])), *(head.centre + head.width * np.array([1.1, 3.5])), 0]
    )


def _joined(wide: Detections, close: Detections, region: Array, largest: float) -> Detections:
    """Inside the region, the closer look has the last word on all that is small."""

    def is_its(centre: Array, size: float) -> bool:
        return bool(size < largest and depth_in_box(centre, region) > 0)

    def is_inside(boxes: Array) -> Array:
        return shared_area(boxes, region) > 0.95 * box_area(boxes)

    # What the region's edge cuts off is part of someone larger.
    cut_off = wide.boxes[~is_inside(wide.boxes)]
    whole = [
        box
        for box in close.boxes
        if not (shared_area(cut_off, box) > 0.9 * box_area(box)).any() or _is_clear(box, region)
    ]
    heads = [head for head in wide.heads if not is_its(*head[:2])] + [head for head in close.heads if is_its(*head[:2])]
    hands = [hand for hand in wide.hands if not is_its(*hand[:2])] + [hand for hand in close.hands if is_its(*hand[:2])]
    return Detections(np.vstack([cut_off, *whole]), sorted(heads, key=lambda head: -head.score), hands)


def _is_on_someone(hand: HandPeak, found: Detections, people: list[Candidate]) -> bool:
    """Flowers and faces pass for hands, but the detector boxes nearly every arm, the wearer's too."""
    heads = (head for head, box in people if box[4] and head.score > hand.score)
    on_a_head = any(math.dist(hand.centre, head.centre) < 0.45 * head.width for head in heads)
    is_boxed = bool((depth_in_box(hand.centre, found.boxes) > -0.2 * hand.size).any())
    return not on_a_head and (is_boxed or hand.score > SURE_HAND)


def _is_part_of(head: Head, other: Head) -> bool:
    return math.dist(head.centre, other.centre) < 0.55 * other.width


def _is_clear(box: Array, region: Array) -> bool:
    return bool(depth_in_box(box[:4].reshape(2, 2), region).min() > 3)


def _people(found: Detections, size: Size) -> list[Candidate]:
    found = found._replace(heads=[head for head in found.heads if not _is_a_hand(head, found.hands)])
    costs = np.array([[_misfit(head, box) for box in found.boxes] for head in found.heads])
    boxes = dict(cheapest_pairs(costs.reshape(len(found.heads), len(found.boxes)), 0))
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


def _is_a_hand(head: Head, hands: list[HandPeak]) -> bool:
    same = (hand for hand in hands if math.dist(hand.centre, head.centre) < 0.35 * head.width < hand.size)
    return head.score < 0.5 and any(hand.score > head.score for hand in same)


def _misfit(head: Head, box: Array) -> float:
    """Below 0 where a head may be the one of a box: inside it, near its top, and of a size to match."""
    width, height = (box[2:4] - box[:2]) / head.width
    if depth_in_box(head.centre, box) < 0 or min(width, height) < 0.7:
        return np.inf
    below_top = abs((head.centre[1] - box[1]) / head.width - 0.55)
    off_centre = abs(head.centre[0] - (box[0] + box[2]) / 2) / head.width / width
    too_small = max(math.log(math.sqrt(width * height) / 5.5), 0)
    return float(0.4 * min(below_top, 2) + 0.5 * off_centre + 2 * too_small - 2 * head.score - box[4] + 0.3)


def _is_wearers(box: Array, hands: list[HandPeak], size: Size) -> bool:
    """The wearer's own arms and legs come in from below or from the side, and never have a head."""
    own = sum(hand.score * (hand.wearer - 0.5) for hand in hands if depth_in_box(hand.centre, box) > 0)
    if box[1] < AT_EDGE * size[1]:
        return own > 0 and box[3] > (1 - AT_EDGE) * size[1]
    if _side_cut(box, size) and box[1] < size[1] / 3:  # a neighbour at the table, whose head is beside the picture
        return False
    return own > 0 or bool(depth_in_box(box[:4].reshape(2, 2), np.array([0, 0, *size])).min() < AT_EDGE * max(size))


def _side_cut(box: Array, size: Size) -> int:
    """-1 if a box is cut by the picture's left edge alone, and 1 by the right."""
    return int(box[2] > (1 - AT_EDGE) * size[0]) - int(box[0] < AT_EDGE * size[0])


def _head_guessed(box: Array, size: Size) -> Head:
    width, height = (box[2:4] - box[:2]).tolist()
    is_cut = box[1] < AT_EDGE * size[1]
    if not is_cut and (side := _side_cut(box, size)):
        return Head(np.array([box[1 + side] + side * 0.25 * height, box[1]]), max(0.3 * height, 4.0), 0.0)
    head = 0.36 * width if is_cut else min(0.7 * width, math.sqrt(width * height) / 3.5)
    return Head(np.array([box[0] + width / 2, box[1] + head * (-0.9 if is_cut else 0.55)]), max(head, 4.0), 0.0)
