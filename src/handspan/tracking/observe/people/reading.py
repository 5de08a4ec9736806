"""Reading the body of a person whose head or box is known, and standing in for it where that fails."""

import math
from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.geometry import Array, Crop, depth_in_box, depth_inside
from handspan.model.skeleton import HEAD_WIDTH, SHOULDERS, USUAL_SHOULDER, face_centre, middle
from handspan.networks.body import CROP_SIDE, FACE_TO_HIPS, BodyReader, BodyReading, BodyThresholds
from handspan.networks.face import FaceDetector
from handspan.tracking.observe.body_tracklets import BodyPosition, read_among
from handspan.tracking.observe.people.candidates import Candidate
from handspan.tracking.observe.search import HEADLESS_CROPS
from handspan.tracking.observe.stand_ins import stand_in
from handspan.video.image import Image


class PersonReadingParameters(NamedTuple):
    """Where a detected person's body is read, and when the reading is believed to be theirs."""

    own_face: Annotated[float, "Furthest that a face is from the centre of its head, in head widths"] = 0.6
    own_size: Annotated[float, "Largest factor by which a face's size may be at odds with its head's"] = 1.8
    alone: Annotated[float, "Distance from everyone else beyond which a looser fit will do, in head widths"] = 3.0
    readings: Annotated[int, "Successive readings from each crop under a detected head"] = 2
    headless_readings: Annotated[int, "Successive readings from each crop of a box with no head"] = 3
    face_crop: Annotated[float, "Side of the crop in which a head's face is sought, in head widths"] = 4
    downward_bias: Annotated[float, "Depth added to a box's middle when the trunk is aimed at it, in head widths"] = 0.7
    least_box_height: Annotated[float, "Least height that a box is taken to have, in its widths"] = 0.8
    box_depths: Annotated[tuple[float, ...], "Centres of crops of a box with a head, in its heights"] = (0.6, 0.85)
    box_sides: Annotated[tuple[float, ...], "Sides of those crops, in the same heights"] = (1.6, 2.2)


PERSON_READING = PersonReadingParameters()
_BOX_CROPS = list(zip(PERSON_READING.box_depths, PERSON_READING.box_sides, strict=True))


def position_of(seen: Candidate) -> BodyPosition:
    width = seen.head.width / HEAD_WIDTH
    return BodyPosition(seen.head.centre, seen.head.centre + USUAL_SHOULDER[1] * width * _down(seen), width)


def is_own(
    body: BodyReading,
    seen: Candidate,
    others: list[BodyPosition],
    image: Image,
    scores: BodyThresholds,
    slack: float | None = None,
) -> bool:
    """Whether a reading is of this person: a network reads the clearest one in its crop, who may be the neighbour.

    A reading that continues a tracklet gets a `slack` factor on the distance, since the head is then only propagated.
    """
    face, head = face_centre(body.points), seen.head
    gap = math.dist(face, head.centre)
    if depth_inside(body.points, image.size).max() <= 0 or any(math.dist(face, other.face) < gap for other in others):
        return False
    if head.score:
        # With nobody near to slide onto, a clear reading is more likely right than a head that does not fit it.
        is_alone = all(math.dist(head.centre, other.face) > PERSON_READING.alone * head.width for other in others)
        if is_alone and body.quality > scores.without_head and gap < max(head.width, body.width):
            return True
        is_near = gap < (slack or 1) * PERSON_READING.own_face * head.width
        return body.quality > scores.readable and _fits(body.width, head.width) and is_near
    neck = np.maximum(middle(body.points, SHOULDERS), (-np.inf, seen.box[1] + 1))
    return body.quality > (scores.readable if slack else scores.without_head) and bool(depth_in_box(neck, seen.box) > 0)


def read_candidate(
    reader: BodyReader, image: Image, seen: Candidate, others: list[BodyPosition], crops: int
) -> BodyReading | None:
    """Try up to so many `crops`. From each, read again in the crop that the reading frames, which beats any guess."""
    best: BodyReading | None = None
    scores = reader.thresholds
    for crop in list(_crops(seen))[:crops]:
        for _ in range(PERSON_READING.readings if seen.head.score else PERSON_READING.headless_readings):
            body = read_among(reader, image, crop, others)
            is_better = best is None or body.quality > best.quality - scores.head_retry_margin
            if is_better and is_own(body, seen, others, image, scores):
                best = body
            strayed = seen.head.score and math.dist(face_centre(body.points), seen.head.centre) > seen.head.width
            if body.quality < scores.hopeless or strayed:
                break
            crop = body.crop
        if best is not None and best.quality > scores.good:
            break
    return best


def face_score(detector: FaceDetector, image: Image, seen: Candidate) -> float:
    """Of the best face that fits a person's head; 0 if there is none."""
    if depth_inside(seen.head.centre, image.size) <= 0:
        return 0.0
    (x, y), width = seen.head.centre.tolist(), seen.head.width
    faces = detector.detect(image, Crop(x, y, PERSON_READING.face_crop * width), detector.thresholds.faint)
    near = (face for face in faces if math.dist(face.centre, (x, y)) < PERSON_READING.own_face * width)
    return next((face.score for face in near if _fits(face.side / detector.box_side, width)), 0.0)


def stand_in_for(seen: Candidate) -> BodyReading:
    head = seen.head
    turn = math.copysign(head.profile > 0.5, head.rightward - 0.5)
    return stand_in(head.centre, head.width / HEAD_WIDTH, _down(seen), turn)


def _fits(face_width: float, head_width: float) -> bool:
    return abs(math.log(HEAD_WIDTH * face_width / head_width)) < math.log(PERSON_READING.own_size)


def _down(seen: Candidate) -> Array:
    """The trunk runs from the head toward the middle of the box, unless there is little in it but the head."""
    toward = (seen.box[:2] + seen.box[2:4]) / 2 - seen.head.centre + (0, PERSON_READING.downward_bias * seen.head.width)
    return toward / math.hypot(*toward) if toward[1] > 0 else np.array([0.0, 1.0])


def _crops(seen: Candidate) -> Iterator[Crop]:
    """Most promising first."""
    width, down = seen.head.width / HEAD_WIDTH, _down(seen)
    if seen.head.score:
        yield Crop.facing(seen.head.centre + FACE_TO_HIPS * width * down, -down, CROP_SIDE * width)
    (left, top, right, bottom), x = seen.box[:4].tolist(), (seen.box[0] + seen.box[2]) / 2
    height = max(bottom - top, PERSON_READING.least_box_height * (right - left))
    for low, side in _BOX_CROPS if seen.head.score else HEADLESS_CROPS:
        yield Crop(x, top + low * height, side * height)
