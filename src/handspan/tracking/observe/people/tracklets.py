"""A person's tracklet: a body's that also knows the head, and so goes on where the body cannot be read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, NamedTuple

import cv2
import numpy as np

from handspan.model.evidence import HEAD
from handspan.model.geometry import Array, Crop, Size, depth_inside
from handspan.model.skeleton import face_centre
from handspan.networks.body import BodyReading, BodyThresholds
from handspan.networks.people import Head
from handspan.tracking.observe.body_tracklets import BodyPosition, BodyTracklet, no_offsets
from handspan.tracking.observe.flow import point_grid
from handspan.tracking.observe.people.candidates import CANDIDATES, Candidate
from handspan.tracking.observe.people.reading import is_own, position_of
from handspan.tracking.observe.shots import Segment
from handspan.video.image import Image


class HeadFollowingParameters(NamedTuple):
    """Following a head by optical flow and a template, and keeping the body's readings on it."""

    template_pixels: Annotated[int, "Side to which a head's template is scaled, in pixels"] = 16
    search_pixels: Annotated[int, "How far each way the template is sought, in its pixels"] = 2
    template_side: Annotated[float, "Side of the template in the image, in head widths"] = 1.3
    box_share: Annotated[float, "Size followed instead of a head outside the image, in shorter sides of the box"] = 0.7
    flow_spacing: Annotated[float, "Distance between the points that optical flow follows, in head widths"] = 0.27
    crowded: Annotated[float, "Distance within which the body network confuses two heads, in head widths"] = 1.6
    crowded_jump: Annotated[float, "Furthest that a face may then be from where it is expected, in face widths"] = 0.4
    slack: Annotated[float, "Factor by which a face may otherwise be further from a head that is only propagated"] = 1.6


HEAD_FOLLOWING = HeadFollowingParameters()
_GRID = point_grid(HEAD_FOLLOWING.flow_spacing)
_PIXELS, _MARGIN, _SIDE = HEAD_FOLLOWING.template_pixels, HEAD_FOLLOWING.search_pixels, HEAD_FOLLOWING.template_side


class HeadState(NamedTuple):
    """What is known of a person on one image, besides their landmarks."""

    seen: Candidate  # as last detected, and propagated since
    template: Array  # the head's pixels when a network last confirmed the person
    confirmed_at: float  # seconds
    surveyed: bool = False  # on this very image
    face: float = np.nan  # the face detector's score, if it was run
    misses: int = 0  # surveys in a row that found neither head nor box

    def moved(self, shift: Array) -> HeadState:
        return self._replace(seen=self.seen.moved(shift), surveyed=False, face=np.nan)


def followed_part(seen: Candidate, size: Size) -> tuple[Array, float]:
    """The centre and size of what is followed of a person: the head, or the box if that is out of the image."""
    if depth_inside(seen.head.centre, size) > 0:
        return seen.head.centre, seen.head.width
    side = HEAD_FOLLOWING.box_share * float((seen.box[2:4] - seen.box[:2]).min())
    return (seen.box[:2] + seen.box[2:4]) / 2, max(side, CANDIDATES.smallest_guess)


def flow_points_of(seen: Candidate, size: Size) -> tuple[Array, float]:
    centre, width = followed_part(seen, size)
    return centre + _GRID * width, width


def template_of(image: Image, seen: Candidate, pixels: int = _PIXELS) -> Array:
    """More `pixels` take in more of the image, at the same scale."""
    (x, y), size = followed_part(seen, image.size)
    return image.crop(Crop(x, y, _SIDE * size * pixels / _PIXELS), pixels, extend=True, brighten=False)


def match_template(image: Image, head: HeadState) -> tuple[float, Array]:
    """The template's best correlation near where the head is expected, and how many pixels from there that is."""
    around = template_of(image, head.seen, _PIXELS + 2 * _MARGIN)
    _, best, _, place = cv2.minMaxLoc(cv2.matchTemplate(around, head.template, cv2.TM_CCOEFF_NORMED))
    return best, (np.array(place) - _MARGIN) * _SIDE * followed_part(head.seen, image.size)[1] / _PIXELS


@dataclass
class PersonTracklet(BodyTracklet):
    """Where the body network sees nothing, the reading is a stand-in made from the head."""

    heads: dict[int, HeadState] = field(default_factory=dict)  # by image index

    @classmethod
    def starting(
        cls, tracklet_id: int, segment: Segment, index: int, body: BodyReading, appearance: Array, head: HeadState
    ) -> PersonTracklet:
        return cls(tracklet_id, {index: body}, no_offsets(segment), appearance, False, 1.0, {index: head})

    @classmethod
    def resumed(cls, state: list[Any], segment: Segment, index: int = 0) -> PersonTracklet:
        tracklet_id, body, appearance, (((centre, *scores), box), template, *rest) = state
        head = HeadState(Candidate(Head(np.array(centre), *scores), np.array(box)), np.array(template, np.uint8), *rest)
        return cls.starting(tracklet_id, segment, index, BodyReading.of_lists(body), np.array(appearance), head)

    def state(self, index: int) -> list[Any]:
        return [self.id, self.readings[index], self.appearance, self.heads[index]]

    def head_at(self, index: int) -> HeadState:
        """The nearest that is known, propagated to an image."""
        nearest = min(self.heads, key=lambda other: abs(other - index))
        head = self.heads[nearest]
        return head if nearest == index else head.moved(self.offsets[index] - self.offsets[nearest])

    def head_position(self, index: int) -> BodyPosition:
        return position_of(self.head_at(index).seen)

    def flow_points(self, index: int, size: Size) -> tuple[Array, float]:
        seen = self.head_at(index).seen
        by_body = self.at(index).is_read and not seen.head.score
        return super().flow_points(index, size) if by_body else flow_points_of(seen, size)

    def accepts(
        self, body: BodyReading, index: int, image: Image, others: Sequence[BodyTracklet], thresholds: BodyThresholds
    ) -> bool:
        positions = [other.head_position(index) for other in others if isinstance(other, PersonTracklet)]
        return self.continues_as(body, index, image, positions, thresholds)

    def is_crowded(self, index: int, others: list[BodyPosition]) -> bool:
        head = self.head_at(index).seen.head
        return any(math.dist(head.centre, other.face) < HEAD_FOLLOWING.crowded * head.width for other in others)

    def continues_as(
        self, body: BodyReading, index: int, image: Image, others: list[BodyPosition], thresholds: BodyThresholds
    ) -> bool:
        """Beside another head, the body network can put a face halfway between the two, so there it may hardly move."""
        expected, is_crowded = self.at(index), self.is_crowded(index, others)
        furthest = HEAD_FOLLOWING.crowded_jump * expected.width
        if is_crowded and math.dist(face_centre(body.points), face_centre(expected.points)) > furthest:
            return False
        slack = 1.0 if is_crowded else HEAD_FOLLOWING.slack
        return is_own(body, self.head_at(index).seen, others, image, thresholds, slack)

    def on_one_image(self, index: int, body: BodyReading) -> PersonTracklet:
        head = self.head_at(index)
        moved = head.seen.moved(face_centre(body.points) - face_centre(self.at(index).points))
        return replace(self, readings={0: body}, offsets=np.zeros((1, 2)), heads={0: head._replace(seen=moved)})

    def head_rows(self, segment: Segment) -> Array:
        rows = np.zeros(len(self.heads), HEAD)
        for row, (index, known) in zip(rows, sorted(self.heads.items()), strict=True):
            body, (head, box) = self.readings[index], known.seen
            row["frame"], row["tracklet"], row["surveyed"] = segment.images[index].frame, self.id, known.surveyed
            for name, value in head._asdict().items():
                row[name] = value
            row["box"], row["box_score"], row["face"], row["body"] = box[:4], box[4], known.face, body.quality
            row["legs"] = body.legs
        return rows
