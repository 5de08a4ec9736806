"""A body's tracklet within one segment, and extending it forward or backward by reading the body again."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.evidence import BODY, HEAD
from handspan.model.geometry import Array, Crop, Size, depth_inside
from handspan.model.look import difference
from handspan.model.skeleton import EARS, EYES, LEFT, MOUTH, NOSE, RIGHT, SHOULDERS, face_centre, middle
from handspan.networks.body import BodyReader, BodyReading, BodyThresholds, crop_under_face
from handspan.tracking.observe.appearance import APPEARANCE, appearance_of
from handspan.tracking.observe.flow import interpolate, propagate
from handspan.tracking.observe.shots import Segment
from handspan.video.image import Image


class BodyFollowingParameters(NamedTuple):
    """Following a body from one reading to the next."""

    patience_s: Annotated[float, "How long the faces finder keeps trying a body that cannot be read"] = 0.4
    same_head: Annotated[float, "Distance within which two bodies are one person, in face widths"] = 0.7
    longest_jump: Annotated[float, "Furthest that a reading may be from where it is expected, in face widths"] = 1.1
    hidden_beyond: Annotated[float, "Distance beyond which the head of someone behind is hidden, in face widths"] = 1.2
    hidden_head: Annotated[tuple[float, float], "Semi-axes of the patch that hides a head, in face widths"] = (0.7, 0.9)
    flow_size: Annotated[float, "Size of the head and shoulders for optical flow, in face widths"] = 1.4
    flow_error: Annotated[float, "Gap between flow and reading at which flow counts half, in face widths"] = 0.6
    appearance_weights: Annotated[tuple[float, float], "Weights of the running and the new appearance"] = (0.7, 0.3)
    quality_weights: Annotated[tuple[float, float], "Weights of the running and the new quality"] = (0.75, 0.25)


BODY_FOLLOWING = BodyFollowingParameters()
FLOW_LANDMARKS = [NOSE, *EYES, *EARS, *MOUTH, *SHOULDERS]
_TURNS = np.arange(8) * np.pi / 4
_HEAD_OUTLINE = np.stack([np.cos(_TURNS), np.sin(_TURNS)], axis=1) * BODY_FOLLOWING.hidden_head


class BodyPosition(NamedTuple):
    face: Array
    neck: Array
    width: float  # of the face

    @classmethod
    def of(cls, body: BodyReading) -> BodyPosition:
        return cls(face_centre(body.points), middle(body.points, SHOULDERS), body.width)

    def distance(self, other: BodyPosition) -> float:
        """In face widths, by face or neck, whichever is nearer: a turning head moves only one."""
        return min(math.dist(self.face, other.face), math.dist(self.neck, other.neck)) / self.width


@dataclass
class BodyTracklet:
    """One body within a segment."""

    id: int
    readings: dict[int, BodyReading]  # by image index
    offsets: Array  # (images, 2): the motion of the head and shoulders, by optical flow
    appearance: Array  # a running mean
    confirmed: bool  # by the face detector
    quality: float  # a running mean of the readings'

    def add(self, index: int, body: BodyReading, appearance: Array) -> None:
        self.readings[index] = body
        old, new = BODY_FOLLOWING.appearance_weights
        self.appearance = old * self.appearance + new * appearance
        old, new = BODY_FOLLOWING.quality_weights
        self.quality = old * self.quality + new * body.quality

    def covers(self, index: int) -> bool:
        return min(self.readings) <= index <= max(self.readings)

    def at(self, index: int) -> BodyReading:
        """The nearest reading, propagated to an image."""
        nearest = min(self.readings, key=lambda other: abs(other - index))
        body = self.readings[nearest]
        shift = self.offsets[index] - self.offsets[nearest]
        return body._replace(points=body.points + shift, axis=body.axis + shift)

    def flow_points(self, index: int, size: Size) -> tuple[Array, float]:
        """Points for optical flow to follow, and the size in pixels of what they are on."""
        body = self.at(index)
        return body.points[FLOW_LANDMARKS], BODY_FOLLOWING.flow_size * body.width

    def propagate(self, segment: Segment, start: int, end: int) -> None:
        """Fill in `offsets` from image `start` to `end`."""
        points, size = self.flow_points(start, segment.images[start].size)
        offsets = self.offsets[start] + propagate(segment, start, end, points, size)
        self.offsets[min(start, end) : max(start, end) + 1] = offsets if end > start else offsets[::-1]

    def accepts(
        self, body: BodyReading, index: int, image: Image, others: Sequence[BodyTracklet], thresholds: BodyThresholds
    ) -> bool:
        """Whether a reading fits what else is known of this person. Only subclasses know anything else."""
        return True

    def on_one_image(self, index: int, body: BodyReading) -> BodyTracklet:
        """For a segment of one image, to which the reading at `index` has been propagated as `body`."""
        return replace(self, readings={0: body}, offsets=np.zeros((1, 2)))

    def head_rows(self, segment: Segment) -> Array:
        return np.zeros(0, HEAD)

    def rows(self, segment: Segment) -> Array:
        """A row of evidence for each image from the first reading to the last."""
        read = sorted(self.readings)
        indices, bodies = np.arange(read[0], read[-1] + 1), [self.readings[index] for index in read]
        rows = np.zeros(len(indices), BODY)
        rows["frame"], rows["tracklet"] = indices + segment.images[0].frame, self.id
        rows["probe"] = rows["skin"] = rows["colour"] = np.nan
        for (start, first), (end, last) in pairwise(zip(read, bodies, strict=True)):
            origin, target = _posed_like(first, last), _posed_like(last, first)
            # A hand that passes the face drags the flow along, which then does not arrive where the reading is.
            offsets = self.offsets[start : end + 1]
            error = math.dist(face_centre(origin) + offsets[-1] - offsets[0], face_centre(target)) / last.width
            trusted = offsets / (1 + (error / BODY_FOLLOWING.flow_error) ** 4)
            rows["points"][start - read[0] : end - read[0]] = interpolate(origin, target, trusted)[:-1]
        rows["points"][-1], rows["detected"][np.array(read) - read[0]] = bodies[-1].points, True
        nearest = self.nearest_readings()
        rows["shown"] = np.array([body.shown for body in bodies])[nearest]
        rows["heat"] = np.array([body.heat for body in bodies])[nearest]
        return rows

    def nearest_readings(self) -> Array:
        """For each image covered, the rank of the nearest reading among all in order."""
        read = sorted(self.readings)
        return np.interp(np.arange(read[0], read[-1] + 1), read, np.arange(len(read))).round().astype(int)

    @property
    def clearest(self) -> int:
        """The index of the best reading."""
        return max(self.readings, key=lambda index: self.readings[index].quality)

    def sighting(self, segment: Segment, has_hand: bool = False) -> tuple[object, ...]:
        """A row of `evidence.SIGHTING`."""
        ends = [min(self.readings), max(self.readings)]
        return (
            self.id,
            [segment.images[index].frame for index in ends],
            [face_centre(self.readings[index].points) for index in ends],
            self.readings[self.clearest].width,
            np.mean([body.quality for body in self.readings.values()]),
            self.confirmed or has_hand,
            self.appearance,
        )


def no_offsets(segment: Segment) -> Array:
    return np.zeros((len(segment.images), 2))


def _posed_like(body: BodyReading, neighbour: BodyReading) -> Array:
    """A stand-in's limbs are made up, so it borrows the pose of a real reading beside it."""
    if body.is_read or not neighbour.is_read:
        return body.points
    return neighbour.points + (face_centre(body.points) - face_centre(neighbour.points))


def extend(
    reader: BodyReader,
    segment: Segment,
    tracklets: list[BodyTracklet],
    bystanders: list[BodyTracklet],
    keyframes: list[int],
) -> None:
    """Take `tracklets` from the first keyframe through the rest together, so that each knows where the others are."""
    for previous, index in pairwise(keyframes):
        for tracklet in tracklets:
            tracklet.propagate(segment, previous, index)
        # Where two meet, the larger is nearer, and so in front.
        tracklets = sorted(tracklets, key=lambda tracklet: -tracklet.at(index).width)
        ahead = list(bystanders)
        for rank, tracklet in enumerate(tracklets):
            behind = tracklets[rank + 1 :]
            if _add_reading(reader, segment, tracklet, index, ahead, behind):
                ahead.append(tracklet)
            elif previous in tracklet.readings:
                # Bisect for the last image on which it can be read.
                seen, gone = previous, index
                while abs(gone - seen) > 1:
                    half = (seen + gone) // 2
                    is_there = _add_reading(reader, segment, tracklet, half, ahead, behind)
                    seen, gone = (half, gone) if is_there else (seen, half)
        times = segment.times
        tracklets = [
            tracklet
            for tracklet in tracklets
            if min(abs(times[index] - times[seen]) for seen in tracklet.readings) < BODY_FOLLOWING.patience_s
            and tracklet.quality > reader.thresholds.keep
        ]


def _add_reading(
    reader: BodyReader,
    segment: Segment,
    tracklet: BodyTracklet,
    index: int,
    ahead: list[BodyTracklet],
    behind: list[BodyTracklet],
) -> bool:
    image = segment.images[index]
    if (body := reread(reader, image, tracklet, index, ahead, behind)) is None:
        return False
    appearance = appearance_of(image, body)
    if difference(appearance, tracklet.appearance) > APPEARANCE.someone_else:
        return False
    tracklet.add(index, body, appearance)
    return True


def reread(
    reader: BodyReader,
    image: Image,
    tracklet: BodyTracklet,
    index: int,
    ahead: list[BodyTracklet],
    behind: list[BodyTracklet],
) -> BodyReading | None:
    """Read a followed body on another image. None if it is gone, or if the network finds someone else instead."""
    expected, limits = tracklet.at(index), BODY_FOLLOWING
    position = BodyPosition.of(expected)
    others = [BodyPosition.of(other.at(index)) for other in ahead if other.covers(index)]
    further_back = (BodyPosition.of(other.at(index)) for other in behind)
    others += [other for other in further_back if position.distance(other) > limits.hidden_beyond]
    for crop in (expected.crop, crop_under_face(position.face, position.width)):
        body = read_among(reader, image, crop, others)
        found = BodyPosition.of(body)
        if (
            position.distance(found) < limits.longest_jump
            and all(other.distance(found) > limits.same_head for other in others)
            and tracklet.accepts(body, index, image, [*ahead, *behind], reader.thresholds)
            and body.quality > reader.thresholds.readable
            and depth_inside(body.points, image.size).max() > 0
        ):
            return body
    return None


def read_among(reader: BodyReader, image: Image, crop: Crop, others: list[BodyPosition]) -> BodyReading:
    """A network reads the clearest person in its crop, so the heads of `others` are hidden from it."""
    body = reader.read(image, crop, [other.face + _HEAD_OUTLINE * other.width for other in others])
    left, right = body.points[SHOULDERS[LEFT]], body.points[SHOULDERS[RIGHT]]
    # With the head above the image, a body is often read as seen from behind. People so near mostly face the camera.
    is_headless = body.points[EYES, 1].max() < 0
    return body.turned_round() if is_headless and left[0] < right[0] else body
