"""A person's path: a body path that also knows the head, and goes on where the body network cannot."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import cv2
import numpy as np

from handspan.model.evidence import HEAD
from handspan.model.geometry import Array, Crop, Size, depth_inside
from handspan.model.skeleton import face_centre
from handspan.networks.body import Body
from handspan.networks.people import Head
from handspan.tracking.observe.body_paths import BodyPath, Place
from handspan.tracking.observe.people.candidates import Candidate
from handspan.tracking.observe.people.reading import is_own, place_of
from handspan.tracking.observe.shots import Stretch
from handspan.video.image import Image

PATCH, PLAY = 16, 2  # pixels: of a head's likeness, and how far it is sought each way
PATCH_SIDE = 1.3  # head widths
JOSTLED = 1.6  # head widths between two that the body network confuses
SHORT_JUMP = 0.4  # face widths
_GRID = np.array([(x, y) for x in (-0.27, 0, 0.27) for y in (-0.27, 0, 0.27)])


class Fix(NamedTuple):
    """What is known of a person on one image, besides their landmarks."""

    seen: Candidate  # as last detected, moved along
    patch: Array  # the head's look when a network last vouched for it
    vouched_at: float
    surveyed: bool = False  # on this very image
    face: float = np.nan  # the face detector's score, if it was asked
    misses: int = 0  # surveys in a row that found neither head nor box

    def moved(self, shift: Array) -> "Fix":
        return self._replace(seen=self.seen.moved(shift), surveyed=False, face=np.nan)


def landmark_of(seen: Candidate, size: Size) -> tuple[Array, float]:
    """The centre and size of what a person is known again by: the head, or the box if that is out of the image."""
    if depth_inside(seen.head.centre, size) > 0:
        return seen.head.centre, seen.head.width
    return (seen.box[:2] + seen.box[2:4]) / 2, max(0.7 * float((seen.box[2:4] - seen.box[:2]).min()), 4.0)


def flow_marks(seen: Candidate, size: Size) -> tuple[Array, float]:
    centre, width = landmark_of(seen, size)
    return centre + _GRID * width, width


def patch_of(image: Image, seen: Candidate, pixels: int = PATCH) -> Array:
    (x, y), size = landmark_of(seen, image.size)
    return image.crop(Crop(x, y, PATCH_SIDE * size * pixels / PATCH), pixels, extend=True, brighten=False)


def likeness(image: Image, fix: Fix) -> tuple[float, Array]:
    """How well the head's earlier look is found near where it is expected, up to 1, and how far off."""
    matches = cv2.matchTemplate(patch_of(image, fix.seen, PATCH + 2 * PLAY), fix.patch, cv2.TM_CCOEFF_NORMED)
    _, best, _, place = cv2.minMaxLoc(matches)
    return best, (np.array(place) - PLAY) * PATCH_SIDE * landmark_of(fix.seen, image.size)[1] / PATCH


@dataclass
class PersonPath(BodyPath):
    """Where the body network sees nothing, the reading is a stand-in made from the head."""

    fixes: dict[int, Fix] = field(default_factory=dict)

    def fix_at(self, index: int) -> Fix:
        nearest = min(self.fixes, key=lambda other: abs(other - index))
        fix = self.fixes[nearest]
        return fix if nearest == index else fix.moved(self.offsets[index] - self.offsets[nearest])

    def marks(self, index: int, size: Size) -> tuple[Array, float]:
        seen = self.fix_at(index).seen
        return super().marks(index, size) if self.at(index).is_read and not seen.head.score else flow_marks(seen, size)

    def accepts(self, body: Body, index: int, image: Image, others: Sequence[BodyPath]) -> bool:
        places = [place_of(other.fix_at(index).seen) for other in others if isinstance(other, PersonPath)]
        return self.goes_on_as(body, index, image, places)

    def is_jostled(self, index: int, others: list[Place]) -> bool:
        head = self.fix_at(index).seen.head
        return any(math.dist(head.centre, other.face) < JOSTLED * head.width for other in others)

    def goes_on_as(self, body: Body, index: int, image: Image, others: list[Place]) -> bool:
        """Beside another head, the body network puts a face halfway between the two, so it may not jump at all."""
        expected, is_jostled = self.at(index), self.is_jostled(index, others)
        if (
            is_jostled
            and math.dist(face_centre(body.points), face_centre(expected.points)) > SHORT_JUMP * expected.width
        ):
            return False
        return is_own(body, self.fix_at(index).seen, others, image, slack=1.0 if is_jostled else 1.6)

    def alone(self, index: int, body: Body) -> "PersonPath":
        fix = self.fix_at(index)
        moved = fix.seen.moved(face_centre(body.points) - face_centre(self.at(index).points))
        return replace(self, readings={0: body}, offsets=np.zeros((1, 2)), fixes={0: fix._replace(seen=moved)})

    def heads(self, stretch: Stretch) -> Array:
        rows = np.zeros(len(self.fixes), HEAD)
        for row, (index, fix) in zip(rows, sorted(self.fixes.items()), strict=True):
            body, (head, box) = self.readings[index], fix.seen
            row["frame"], row["tracklet"], row["surveyed"] = stretch.images[index].frame, self.track, fix.surveyed
            for name, value in head._asdict().items():
                row[name] = value
            row["box"], row["box_score"], row["face"], row["body"] = box[:4], box[4], fix.face, body.quality
            row["legs"] = body.legs
        return rows

    def state(self, index: int) -> list[Any]:
        return [self.track, self.readings[index], self.look, self.fixes[index]]

    @classmethod
    def resumed(cls, state: list[Any], stretch: Stretch, index: int = 0) -> "PersonPath":
        track, body, look, (((centre, *head), box), patch, *rest) = state
        fix = Fix(Candidate(Head(np.array(centre), *head), np.array(box)), np.array(patch, np.uint8), *rest)
        offsets = np.zeros((len(stretch.images), 2))
        return cls(track, {index: Body.of_lists(body)}, offsets, np.array(look), False, 1.0, {index: fix})
