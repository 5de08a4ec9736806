"""Following bodies through a stretch of images, forward or backward."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from handspan.model.evidence import BODY, HEAD
from handspan.model.geometry import Array, Crop, Size, depth_inside
from handspan.model.look import difference
from handspan.model.skeleton import EARS, EYES, LEFT, MOUTH, NOSE, RIGHT, SHOULDERS, face_centre, middle
from handspan.networks.body import Body, crop_under_face
from handspan.tracking.observe.colour import look_of
from handspan.tracking.observe.flow import between, carry
from handspan.tracking.observe.shots import Stretch
from handspan.video.image import Image

# A network that finds the body in a crop, with some shapes hidden from it.
Reader = Callable[[Image, Crop, Sequence[Array]], Body]

CARRIED = [NOSE, *EYES, *EARS, *MOUTH, *SHOULDERS]
READABLE, KEEP = 0.36, 0.44  # the least quality of one reading, and of a track over time
PATIENCE_S = 0.4  # how long a body that cannot be read is carried on
ASTRAY, SAME_HEAD, LONGEST_JUMP = 0.6, 0.7, 1.1  # face widths
SOMEONE_ELSE = 0.55  # difference in look
_TURNS = np.arange(8) * np.pi / 4
_HEAD_OUTLINE = np.stack([0.7 * np.cos(_TURNS), 0.9 * np.sin(_TURNS)], axis=1)


class Place(NamedTuple):
    """Where a body is, in brief."""

    face: Array
    neck: Array
    width: float

    @classmethod
    def of(cls, body: Body) -> "Place":
        return cls(face_centre(body.points), middle(body.points, SHOULDERS), body.width)

    def apart(self, other: "Place") -> float:
        """In face widths, by face or neck, whichever is nearer: a turning head moves only one."""
        return min(math.dist(self.face, other.face), math.dist(self.neck, other.neck)) / self.width


@dataclass
class BodyPath:
    """One body within a stretch, by image index."""

    track: int
    readings: dict[int, Body]
    offsets: Array  # (images, 2): the head and shoulders as optical flow carries them
    look: Array  # of late
    confirmed: bool  # by the face detector
    standing: float  # the readings' quality, of late

    def add(self, index: int, body: Body, look: Array) -> None:
        self.readings[index] = body
        self.look = 0.7 * self.look + 0.3 * look
        self.standing = 0.75 * self.standing + 0.25 * body.quality

    @property
    def holds(self) -> bool:
        return self.standing > KEEP

    def covers(self, index: int) -> bool:
        return min(self.readings) <= index <= max(self.readings)

    def at(self, index: int) -> Body:
        """The nearest reading, carried to an image."""
        nearest = min(self.readings, key=lambda other: abs(other - index))
        body = self.readings[nearest]
        shift = self.offsets[index] - self.offsets[nearest]
        return body._replace(points=body.points + shift, marks=body.marks + shift)

    def marks(self, index: int, size: Size) -> tuple[Array, float]:
        """Points for optical flow to carry, and the size of what they are on."""
        body = self.at(index)
        return body.points[CARRIED], 1.4 * body.width

    def accepts(self, body: Body, index: int, image: Image, others: Sequence["BodyPath"]) -> bool:
        """Whether a reading can be this person's by what else is known of them. Of a mere body, nothing is."""
        return True

    def alone(self, index: int, body: Body) -> "BodyPath":
        """A path of one image, with a body that has been carried there from another."""
        return replace(self, readings={0: body}, offsets=np.zeros((1, 2)))

    def heads(self, stretch: Stretch) -> Array:
        return np.zeros(0, HEAD)

    def rows(self, stretch: Stretch) -> Array:
        read = sorted(self.readings)
        indices, bodies = np.arange(read[0], read[-1] + 1), [self.readings[index] for index in read]
        rows = np.zeros(len(indices), BODY)
        rows["frame"], rows["tracklet"] = indices + stretch.images[0].frame, self.track
        rows["probe"] = rows["skin"] = rows["colour"] = np.nan
        for (start, first), (end, last) in pairwise(zip(read, bodies, strict=True)):
            origin, target = _posed_like(first, last), _posed_like(last, first)
            # A hand that passes the face drags the flow along, which then does not arrive where the reading is.
            offsets = self.offsets[start : end + 1]
            astray = math.dist(face_centre(origin) + offsets[-1] - offsets[0], face_centre(target)) / last.width
            trusted = offsets / (1 + (astray / ASTRAY) ** 4)
            rows["points"][start - read[0] : end - read[0]] = between(origin, target, trusted)[:-1]
        rows["points"][-1], rows["detected"][np.array(read) - read[0]] = bodies[-1].points, True
        nearest = self.nearest_readings()
        rows["shown"] = np.array([body.shown for body in bodies])[nearest]
        rows["heat"] = np.array([body.heat for body in bodies])[nearest]
        return rows

    def nearest_readings(self) -> Array:
        """For each image covered, the place of the nearest among the readings in order."""
        read = sorted(self.readings)
        return np.interp(np.arange(read[0], read[-1] + 1), read, np.arange(len(read))).round().astype(int)

    @property
    def clearest(self) -> int:
        return max(self.readings, key=lambda index: self.readings[index].quality)

    def sighting(self, stretch: Stretch, has_hand: bool = False) -> tuple[object, ...]:
        ends = [min(self.readings), max(self.readings)]
        return (
            self.track,
            [stretch.images[index].frame for index in ends],
            [face_centre(self.readings[index].points) for index in ends],
            self.readings[self.clearest].width,
            np.mean([body.quality for body in self.readings.values()]),
            self.confirmed or has_hand,
            self.look,
        )


def _posed_like(body: Body, neighbour: Body) -> Array:
    """A stand-in's limbs say nothing, so a reading beside it must not swing toward them."""
    if body.is_read or not neighbour.is_read:
        return body.points
    return neighbour.points + (face_centre(body.points) - face_centre(neighbour.points))


def extend(
    read: Reader, stretch: Stretch, paths: list[BodyPath], bystanders: list[BodyPath], keyframes: list[int]
) -> None:
    """Take `paths` from the first keyframe through the rest together, so that each knows where the others are."""
    read_at = keyframes[0]
    for index in keyframes[1:]:
        for path in paths:
            carry_path(stretch, path, read_at, index)
        # Where two meet, the nearer is in front.
        paths = sorted(paths, key=lambda path: -path.at(index).width)
        ahead = list(bystanders)
        for place, path in enumerate(paths):
            behind = paths[place + 1 :]
            if _read_on(read, stretch, path, index, ahead, behind):
                ahead.append(path)
            elif read_at in path.readings:
                # Find the image on which it went, by halving.
                seen, gone = read_at, index
                while abs(gone - seen) > 1:
                    half = (seen + gone) // 2
                    seen, gone = (half, gone) if _read_on(read, stretch, path, half, ahead, behind) else (seen, half)
        unseen_s = [min(abs(stretch.times[index] - stretch.times[seen]) for seen in path.readings) for path in paths]
        paths, read_at = (
            [path for path, unseen in zip(paths, unseen_s, strict=True) if unseen < PATIENCE_S and path.holds],
            index,
        )


def _read_on(
    read: Reader, stretch: Stretch, path: BodyPath, index: int, ahead: list[BodyPath], behind: list[BodyPath]
) -> bool:
    image = stretch.images[index]
    body = reread(read, image, path, index, ahead, behind)
    if body is None or difference(look := look_of(image, body), path.look) > SOMEONE_ELSE:
        return False
    path.add(index, body, look)
    return True


def carry_path(stretch: Stretch, path: BodyPath, start: int, end: int) -> None:
    offsets = path.offsets[start] + carry(stretch, start, end, *path.marks(start, stretch.images[start].size))
    path.offsets[min(start, end) : max(start, end) + 1] = offsets if end > start else offsets[::-1]


def reread(
    read: Reader, image: Image, path: BodyPath, index: int, ahead: list[BodyPath], behind: list[BodyPath]
) -> Body | None:
    """Read a followed body on another image. None if it is gone, or the network has moved on to someone else."""
    expected = path.at(index)
    place = Place.of(expected)
    taken = [Place.of(other.at(index)) for other in ahead if other.covers(index)]
    others = taken + [other for other in (Place.of(other.at(index)) for other in behind) if place.apart(other) > 1.2]
    for crop in (expected.crop, crop_under_face(place.face, place.width)):
        body = read_among(read, image, crop, others)
        found = Place.of(body)
        is_own = place.apart(found) < LONGEST_JUMP and all(other.apart(found) > SAME_HEAD for other in others)
        is_own = is_own and path.accepts(body, index, image, [*ahead, *behind])
        if body.quality > READABLE and is_own and depth_inside(body.points, image.size).max() > 0:
            return body
    return None


def read_among(read: Reader, image: Image, crop: Crop, others: list[Place]) -> Body:
    """The network follows the clearest head in its crop, so those of `others` are hidden from it."""
    body = read(image, crop, [other.face + _HEAD_OUTLINE * other.width for other in others])
    left, right = body.points[SHOULDERS[LEFT]], body.points[SHOULDERS[RIGHT]]
    # With no head to go by it often has people turn their backs, but those so near the camera mostly face it.
    is_headless = body.points[EYES, 1].max() < 0
    return body.turned_round() if is_headless and left[0] < right[0] else body
