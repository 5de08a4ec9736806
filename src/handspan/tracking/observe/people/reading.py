"""Reading the body of a person whose head is known, and standing in for it where that fails."""

import math
from collections.abc import Iterator

import numpy as np

from handspan.model.geometry import Array, Crop, depth_in_box, depth_inside
from handspan.model.skeleton import HEAD_WIDTH, SHOULDERS, face_centre, middle
from handspan.networks.body import CROP_SIDE, FACE_TO_HIPS, Body
from handspan.networks.detectors import FACE_BOX, FACES, Detection, detect
from handspan.networks.face import stand_in
from handspan.networks.runtime import Runtime
from handspan.tracking.observe.body_paths import READABLE, Place, Reader, read_among
from handspan.tracking.observe.people.candidates import Candidate
from handspan.video.image import Image

OWN_FACE = 0.6  # head widths between a head and the face that a network finds in it
ALONE = 3.0  # head widths from anyone else
OWN_SIZE = math.log(1.8)
GOOD, HOPELESS = 0.6, 0.12  # a reading's quality
WITHOUT_HEAD = 0.48  # the least quality of a reading that no head bears out


def place_of(seen: Candidate) -> Place:
    width = seen.head.width / HEAD_WIDTH
    return Place(seen.head.centre, seen.head.centre + 1.2 * width * _down(seen), width)


def is_own(body: Body, seen: Candidate, others: list[Place], image: Image, slack: float | None = None) -> bool:
    """The body network follows the clearest person in its crop, who may be the neighbour.

    One that goes on from an earlier reading gets some `slack`, since the head is then only carried.
    """
    face, head = face_centre(body.points), seen.head
    gap = math.dist(face, head.centre)
    if depth_inside(body.points, image.size).max() <= 0 or any(math.dist(face, other.face) < gap for other in others):
        return False
    if head.score:
        fits = abs(math.log(HEAD_WIDTH * body.width / head.width)) < OWN_SIZE
        # With nobody near to slide onto, a clear reading is more likely right than a head that does not fit it.
        is_alone = all(math.dist(head.centre, other.face) > ALONE * head.width for other in others)
        if is_alone and body.quality > WITHOUT_HEAD and gap < max(head.width, body.width):
            return True
        return body.quality > READABLE and fits and gap < (slack or 1) * OWN_FACE * head.width
    neck = np.maximum(middle(body.points, SHOULDERS), (-np.inf, seen.box[1] + 1))
    return body.quality > (READABLE if slack else WITHOUT_HEAD) and bool(depth_in_box(neck, seen.box) > 0)


def seed_body(read: Reader, image: Image, seen: Candidate, others: list[Place], tries: int) -> Body | None:
    """Start the body network from a person, and let it frame its own crop, which is better than any guess."""
    best = None
    for crop in list(_crops(seen))[:tries]:
        for _ in range(2 if seen.head.score else 3):
            body = read_among(read, image, crop, others)
            if is_own(body, seen, others, image) and (best is None or body.quality > best.quality - 0.05):
                best = body
            strayed = seen.head.score and math.dist(face_centre(body.points), seen.head.centre) > seen.head.width
            if body.quality < HOPELESS or strayed:
                break
            crop = body.crop
        if best is not None and best.quality > GOOD:
            break
    return best


def face_in(runtime: Runtime, image: Image, seen: Candidate) -> Detection | None:
    (x, y), width = seen.head.centre.tolist(), seen.head.width
    faces = detect(runtime, FACES, image, Crop(x, y, 4 * width), 0.2)
    near = (face for face in faces if math.dist(face.centre, (x, y)) < OWN_FACE * width)
    return next((face for face in near if abs(math.log(HEAD_WIDTH * face.side / FACE_BOX / width)) < OWN_SIZE), None)


def stand_in_for(seen: Candidate) -> Body:
    head = seen.head
    turn = math.copysign(head.profile > 0.5, head.rightward - 0.5)
    return stand_in(head.centre, head.width / HEAD_WIDTH, _down(seen), turn)


def _down(seen: Candidate) -> Array:
    """The trunk runs from the head toward the middle of the box, unless there is little in it but the head."""
    toward = (seen.box[:2] + seen.box[2:4]) / 2 - seen.head.centre + (0, 0.7 * seen.head.width)
    return toward / math.hypot(*toward) if toward[1] > 0 else np.array([0.0, 1.0])


def _crops(seen: Candidate) -> Iterator[Crop]:
    width, down = seen.head.width / HEAD_WIDTH, _down(seen)
    if seen.head.score:
        yield Crop.facing(seen.head.centre + FACE_TO_HIPS * width * down, -down, CROP_SIDE * width)
    (left, top, right, bottom), middle = seen.box[:4].tolist(), (seen.box[0] + seen.box[2]) / 2
    side = max(bottom - top, 0.8 * (right - left))
    if seen.head.score:
        yield Crop(middle, top + 0.6 * side, 1.6 * side)
        yield Crop(middle, top + 0.85 * side, 2.2 * side)
    else:
        yield from (Crop(middle, top + side * low, side * wide) for low, wide in ((0.75, 2.0), (0.5, 1.2), (0.6, 3.0)))
