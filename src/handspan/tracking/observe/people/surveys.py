"""One search for everyone in an image, at the sizes that suit them."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from handspan.model.geometry import Array, Size, box_area, box_around, depth_in_box, shared_area
from handspan.networks.people import Detections, HandPeak, PersonDetector
from handspan.tracking.observe.people.candidates import LIKELY_HEAD, Candidate, candidates
from handspan.tracking.observe.people.own_hands import arm_of, bodiless_arms, is_on_someone, with_arm
from handspan.video.image import Image

# The detector's cost is in proportion to the pixels that it is given.
FEWEST_PIXELS, USUAL_PIXELS, MOST_PIXELS = 352 * 192, 512 * 288, 640 * 384
MOST_ENLARGED = 1.25
BLURRED_WIDTH, GOOD_WIDTH, HUGE_WIDTH = 16, 28, 72  # of a head, in pixels as the detector gets them
SMALLEST_HEAD = 16  # pixels of the image; smaller ones are worth no closer look


class Survey(NamedTuple):
    people: list[Candidate]
    hands: list[HandPeak]


def survey(detector: PersonDetector, image: Image, smallest_head: float | None, thorough: bool = False) -> Survey:
    """The image is scaled to suit the smallest head known. What is then too large or small gets a second look."""
    whole = np.array([0, 0, *image.size])
    wanted = USUAL_PIXELS if smallest_head is None else box_area(whole) * (GOOD_WIDTH / smallest_head) ** 2
    scale = math.sqrt(np.clip(MOST_PIXELS if thorough else wanted, FEWEST_PIXELS, MOST_PIXELS) / box_area(whole))
    scale = min(scale, MOST_ENLARGED)
    look = partial(detector.detect, image)
    found = _with_large_heads(look(whole, scale), scale, partial(look, whole))
    found = _with_small_people(found, scale, look, image.size)
    people = candidates(found, image.size)
    arms = bodiless_arms(found.boxes, people, image.size)
    hands = [hand for hand in found.hands if is_on_someone(hand, found, people)]
    if any(hand.size * scale > 0.8 * HUGE_WIDTH and arm_of(hand, arms) is not None for hand in hands):
        large = [hand for hand in look(whole, scale / 2).hands if arm_of(hand, arms) is not None]
        hands = large + [hand for hand in hands if all(math.dist(hand.centre, o.centre) >= 0.7 * o.size for o in large)]
    return Survey(people, [with_arm(hand, arm_of(hand, arms), image.size) for hand in hands])


def survey_of(detector: PersonDetector, image: Image, smallest_head: float, region: Array) -> Survey:
    """A look at one part of an image. Whoever its edge cuts is left to the next survey of the whole."""
    region = region.clip(0, image.size * 2)
    if (region[2:] - region[:2]).min() < SMALLEST_HEAD:
        return Survey([], [])
    scale = min(GOOD_WIDTH / smallest_head, math.sqrt(MOST_PIXELS / box_area(region)), MOST_ENLARGED)
    scale = max(scale, math.sqrt(FEWEST_PIXELS / 2 / box_area(region)))
    look = partial(detector.detect, image, region)
    found = _with_large_heads(look(scale), scale, look)
    # Where the region ends with the image, it cuts off nothing more.
    inner = np.where(region == (0, 0, *image.size), region + np.array([-9, -9, 9, 9]), region)
    people = [seen for seen in candidates(found, image.size) if seen.head.score or _is_clear(seen.box, inner)]
    hands = [with_arm(hand, None, image.size) for hand in found.hands if is_on_someone(hand, found, people)]
    return Survey(people, hands)


def _with_large_heads(found: Detections, scale: float, look: Callable[[float], Detections]) -> Detections:
    """The layer sees only parts of a huge head, and takes each for a whole one."""
    largest = max((head.width for head in found.heads if head.score > LIKELY_HEAD), default=0)
    if largest * scale <= HUGE_WIDTH:
        return found
    further = look(HUGE_WIDTH / 2 / largest).heads
    large = [head for head in further if head.width * scale > HUGE_WIDTH / 2 and head.score > LIKELY_HEAD]
    rest = [head for head in found.heads if all(math.dist(head.centre, o.centre) >= 0.55 * o.width for o in large)]
    return found._replace(heads=sorted(large + rest, key=lambda head: -head.score))


def _with_small_people(
    found: Detections, scale: float, look: Callable[[Array, float], Detections], size: Size
) -> Detections:
    small = [
        each
        for each in candidates(found, size)
        if SMALLEST_HEAD < each.head.width < BLURRED_WIDTH / scale and each.box[4]
    ]
    if not small:
        return found
    boxes = np.array([box[:4] + 2 * head.width * np.array([-1, -1, 1, 1]) for head, box in small])
    region = box_around(boxes).clip(0, size * 2)
    closer = min(GOOD_WIDTH / min(head.width for head, _ in small), math.sqrt(MOST_PIXELS / box_area(region)))
    return _joined(found, look(region, closer), region, 2 * BLURRED_WIDTH / scale) if closer > 1.3 * scale else found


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


def _is_clear(box: Array, region: Array) -> bool:
    return bool(depth_in_box(box[:4].reshape(2, 2), region).min() > 3)
