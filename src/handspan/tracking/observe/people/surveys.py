"""One survey: running the person detector at the scales that suit the people in an image."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.geometry import Array, box_area, box_around, depth_in_box, shared_area
from handspan.networks.people import Detections, HandPeak, PersonDetector
from handspan.tracking.observe.people.candidates import Candidate, candidates
from handspan.tracking.observe.people.own_hands import arm_of, bodiless_arms, hands_on_someone, with_arm
from handspan.video.image import Image


class SurveyParameters(NamedTuple):
    """When a survey takes a second look at another scale, and how the two looks are merged."""

    smallest_head: Annotated[float, "Width in the image below which a head is worth no closer look, in pixels"] = 16
    huge_hand: Annotated[float, "Size from which a wearer's hand gets a second look, as a share of a huge head"] = 0.8
    zoom_out: Annotated[float, "Factor by which a huge head or hand is shrunk for the second look"] = 2
    same_hand: Annotated[float, "Distance within which a hand is part of one in the second look, in its sizes"] = 0.7
    same_head: Annotated[float, "Distance within which a head is part of one in the second look, in its widths"] = 0.55
    margin: Annotated[float, "Margin around small people for a closer look, in head widths"] = 2
    least_zoom: Annotated[float, "Least factor of enlargement that makes a closer look worth its cost"] = 1.3
    small: Annotated[float, "Size up to which the closer look decides, in widths of a blurred head"] = 2
    inside: Annotated[float, "Share of a box within the closer look from which that look replaces it"] = 0.95
    part_of_box: Annotated[float, "Share of a box inside a larger one from which it may be a cut-off part of it"] = 0.9
    clear_of_edge: Annotated[float, "Least distance of an uncut box from the edge of the part looked at, in pixels"] = 3
    part_pixels: Annotated[float, "Least input area for a part of an image, as a share of that for a whole"] = 0.5


SURVEYS = SurveyParameters()


class Survey(NamedTuple):
    people: list[Candidate]
    hands: list[HandPeak]


def survey(detector: PersonDetector, image: Image, smallest_head: float | None, thorough: bool = False) -> Survey:
    """The image is scaled to suit the width of the `smallest_head` known, or if `thorough`, as large as is useful."""
    whole, scales, scores = np.array([0, 0, *image.size]), detector.scales, detector.thresholds
    wanted = scales.usual_pixels if smallest_head is None else box_area(whole) * (scales.good_head / smallest_head) ** 2
    pixels = np.clip(scales.most_pixels if thorough else wanted, scales.fewest_pixels, scales.most_pixels)
    scale = min(math.sqrt(pixels / box_area(whole)), scales.most_enlarged)
    found = _detect_with_large_heads(detector, image, whole, scale)
    people = candidates(found, image.size, scores)
    if closer := _with_small_people(detector, image, found, people, scale):
        found, people = closer, candidates(closer, image.size, scores)
    arms, hands = bodiless_arms(found.boxes, people, image.size, scores), hands_on_someone(found, people, scores)
    huge = SURVEYS.huge_hand * scales.huge_head
    if any(hand.size * scale > huge and arm_of(hand, arms) is not None for hand in hands):
        further = detector.detect(image, whole, scale / SURVEYS.zoom_out).hands
        large = [hand for hand in further if arm_of(hand, arms) is not None]
        hands = large + [
            hand
            for hand in hands
            if all(math.dist(hand.centre, other.centre) >= SURVEYS.same_hand * other.size for other in large)
        ]
    return Survey(people, [with_arm(hand, arm_of(hand, arms), image.size) for hand in hands])


def survey_region(detector: PersonDetector, image: Image, smallest_head: float, region: Array) -> Survey:
    """A survey of one box of an image. Whoever its edge cuts is left to the next survey of the whole."""
    region, scales, scores = region.clip(0, image.size * 2), detector.scales, detector.thresholds
    if (region[2:] - region[:2]).min() < SURVEYS.smallest_head:
        return Survey([], [])
    scale = min(
        scales.good_head / smallest_head, math.sqrt(scales.most_pixels / box_area(region)), scales.most_enlarged
    )
    scale = max(scale, math.sqrt(scales.fewest_pixels * SURVEYS.part_pixels / box_area(region)))
    found = _detect_with_large_heads(detector, image, region, scale)
    # Where the region ends with the image it cuts off nothing more, so those edges are moved out of the way.
    outward = 3 * SURVEYS.clear_of_edge * np.array([-1, -1, 1, 1])
    edges = np.where(region == (0, 0, *image.size), region + outward, region)
    people = [seen for seen in candidates(found, image.size, scores) if seen.head.score or _is_clear(seen.box, edges)]
    return Survey(people, [with_arm(hand, None, image.size) for hand in hands_on_someone(found, people, scores)])


def _detect_with_large_heads(detector: PersonDetector, image: Image, region: Array, scale: float) -> Detections:
    """A detector sees only parts of a huge head, and takes each for a whole one, so it looks again from further."""
    found, likely, huge = (
        detector.detect(image, region, scale),
        detector.thresholds.likely_head,
        detector.scales.huge_head,
    )
    largest = max((head.width for head in found.heads if head.score > likely), default=0)
    if largest * scale <= huge:
        return found
    further = detector.detect(image, region, huge / SURVEYS.zoom_out / largest).heads
    large = [head for head in further if head.width * scale > huge / SURVEYS.zoom_out and head.score > likely]
    rest = [
        head
        for head in found.heads
        if all(math.dist(head.centre, other.centre) >= SURVEYS.same_head * other.width for other in large)
    ]
    return found._replace(heads=sorted(large + rest, key=lambda head: -head.score))


def _with_small_people(
    detector: PersonDetector, image: Image, found: Detections, people: list[Candidate], scale: float
) -> Detections | None:
    """What was `found`, improved by a closer look at those whose heads were too small. None if none is worth it."""
    scales = detector.scales
    small = [
        each for each in people if SURVEYS.smallest_head < each.head.width < scales.blurred_head / scale and each.box[4]
    ]
    if not small:
        return None
    boxes = np.array([box[:4] + SURVEYS.margin * head.width * np.array([-1, -1, 1, 1]) for head, box in small])
    region, smallest = box_around(boxes).clip(0, image.size * 2), min(head.width for head, _ in small)
    closer = min(scales.good_head / smallest, math.sqrt(scales.most_pixels / box_area(region)))
    if closer <= SURVEYS.least_zoom * scale:
        return None
    return _merged(found, detector.detect(image, region, closer), region, SURVEYS.small * scales.blurred_head / scale)


def _merged(wide: Detections, close: Detections, region: Array, largest: float) -> Detections:
    """Inside the region, all that is smaller than `largest` pixels is taken from the closer look."""

    def is_close(centre: Array, size: float) -> bool:
        return bool(size < largest and depth_in_box(centre, region) > 0)

    # What the region's edge cuts off is part of someone larger.
    cut_off = wide.boxes[~(shared_area(wide.boxes, region) > SURVEYS.inside * box_area(wide.boxes))]
    whole = [
        box
        for box in close.boxes
        if not (shared_area(cut_off, box) > SURVEYS.part_of_box * box_area(box)).any() or _is_clear(box, region)
    ]
    heads = [head for head in wide.heads if not is_close(head.centre, head.width)]
    heads += [head for head in close.heads if is_close(head.centre, head.width)]
    hands = [hand for hand in wide.hands if not is_close(hand.centre, hand.size)]
    hands += [hand for hand in close.hands if is_close(hand.centre, hand.size)]
    return Detections(np.vstack([cut_off, *whole]), sorted(heads, key=lambda head: -head.score), hands)


def _is_clear(box: Array, region: Array) -> bool:
    """Whether a box is inside a region and touches none of its edges."""
    return bool(depth_in_box(box[:4].reshape(2, 2), region).min() > SURVEYS.clear_of_edge)
