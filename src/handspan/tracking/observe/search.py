"""Where new people and hands might be. Searching is costly, so it is thorough only when there is reason."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from handspan.model.geometry import Array, Crop, Size, tiles
from handspan.networks.body import crop_of_person, crop_under_face
from handspan.networks.detectors import FACE_BOX, FACES, PALMS, PEOPLE, Detection, Detector, detect
from handspan.networks.hand import crop_of_palm
from handspan.networks.people import HandPeak
from handspan.networks.runtime import Runtime
from handspan.video.image import Image

FACE_SCORE = 0.45
NEAR_TILE, FAR_TILE = 0.6, 0.3  # of the image's longer side
SMALLEST_TILE = 300  # pixels; a smaller one would only enlarge blur


class Seed(NamedTuple):
    """A place to try the body network. What it finds must have its face at `face`, if that is known."""

    crop: Crop
    face: Array | None = None
    face_score: float = 0.0
    detected: bool = True  # by some detector, rather than guessed


class Spot(NamedTuple):
    """A place to try the hand network: around a detected palm or hand, or on a guess."""

    crop: Crop
    palm: Detection | None = None
    peak: HandPeak | None = None


@dataclass
class Searcher:
    runtime: Runtime
    faces_only: bool

    def people(self, image: Image, turn: int | None) -> list[Seed]:
        """Near people everywhere; or, given a `turn`, near faces and that turn's share of everything else."""
        wide = [_whole(image.size), *_tiles(image.size, NEAR_TILE)]
        for_people = [] if self.faces_only else wide
        if turn is None:
            return _seeds(self._detect(FACES, image, wide, FACE_SCORE), self._detect(PEOPLE, image, for_people, 0.4))
        tile = _share(_far_tiles(image.size) + wide[1:], turn)
        people = self._detect(PEOPLE, image, _share(wide, turn // 3) if turn % 3 == 1 and for_people else [], 0.4)
        return _seeds(self._detect(FACES, image, [wide[0], *tile], FACE_SCORE + 0.05), people)

    def some_people(self, image: Image, turn: int) -> list[Seed]:
        """Whole people and near faces, and that turn's quarter of the far faces."""
        faces = [*_tiles(image.size, NEAR_TILE), *_far_tiles(image.size)[turn % 4 :: 4]]
        people = [] if self.faces_only else [_whole(image.size)]
        return _seeds(self._detect(FACES, image, faces, FACE_SCORE), self._detect(PEOPLE, image, people, 0.4))

    def far_people(self, image: Image) -> list[Seed]:
        return _seeds(self._detect(FACES, image, _far_tiles(image.size), FACE_SCORE), [])

    def faint_people(self, image: Image) -> list[Seed]:
        """The best few of what the face detector would not vouch for."""
        faces = self._detect(FACES, image, [_whole(image.size)], 0.2)
        return _seeds([face for face in faces if face.score < FACE_SCORE][:2], [])

    def near_faces(self, image: Image, threshold: float) -> list[Detection]:
        return self._detect(FACES, image, [_whole(image.size), *_tiles(image.size, NEAR_TILE)], threshold)

    def every_face(self, image: Image) -> list[tuple[float, float, float]]:
        """The x, y and width of anything that may be a face, near or far. A miss is the worse error here."""
        size = image.size
        crops = [_whole(size), *_tiles(size, NEAR_TILE), *tiles(size, max(FAR_TILE * max(size), 192), overlap=0.2)]
        return [
            (face.centre[0], face.centre[1], face.side / FACE_BOX) for face in self._detect(FACES, image, crops, 0.55)
        ]

    def hands(self, image: Image, turn: int | None, head_worn: bool) -> list[Spot]:
        wide = [_whole(image.size), *_tiles(image.size, NEAR_TILE)]
        if turn is not None:
            wide = _share(wide, turn // 3) if turn % 3 == 2 else []
        spots = [Spot(crop_of_palm(palm), palm) for palm in self._detect(PALMS, image, wide, 0.35)]
        return spots + wearers_spots(image.size) * head_worn

    def some_hands(self, image: Image, turn: int, has_time: bool, head_worn: bool) -> list[Spot]:
        """That turn's share of the places where hands may be."""
        spots = self.hands(image, 3 * turn + 2 if has_time else turn, False)
        return spots + wearers_spots(image.size)[turn % 2 :: 2] * head_worn

    def _detect(self, detector: Detector, image: Image, crops: list[Crop], threshold: float) -> list[Detection]:
        found = [hit for crop in crops for hit in detect(self.runtime, detector, image, crop, threshold)]
        kept: list[Detection] = []
        for hit in sorted(found, key=lambda hit: -hit.score):
            if all(math.dist(hit.centre, other.centre) > 0.4 * max(hit.side, other.side) for other in kept):
                kept.append(hit)
        return kept


def guesses(size: Size) -> list[Seed]:
    """Places where someone whose head is out of view would be. The detectors all start from a head."""
    width, height = size
    return [
        Seed(Crop(width / 2, height * down, height * side), detected=False)
        for down, side in ((0.75, 2.0), (0.5, 1.2), (0.6, 3.0))
    ]


def wearers_spots(size: Size) -> list[Spot]:
    """The palm detector misses most of a wearer's own hands: huge, blurred, cut off and seen from behind."""
    width, height = size
    return [Spot(Crop(width * x, 0.8 * height, min(size), 1.5 * (0.5 - x))) for x in (0.12, 0.31, 0.5, 0.69, 0.88)]


def _share(crops: list[Crop], turn: int) -> list[Crop]:
    return [crops[turn % len(crops)]]


def _seeds(faces: list[Detection], people: list[Detection]) -> list[Seed]:
    """A person's own crop allows for leaning, so it goes before the upright one under their face."""
    seeds = []
    unmatched = list(people)
    for face in faces:
        for place, person in enumerate(unmatched):
            head = 0.8 * person.points[1] + 0.2 * person.points[0]
            if math.dist(head, face.centre) < face.side:
                seeds.append(Seed(crop_of_person(unmatched.pop(place)), face.centre, face.score))
                break
        seeds.append(Seed(crop_under_face(face.centre, face.side / FACE_BOX), face.centre, face.score))
    return seeds + [Seed(crop_of_person(person)) for person in unmatched]


def _whole(size: Size) -> Crop:
    return Crop(size[0] / 2, size[1] / 2, max(size))


def _tiles(size: Size, share: float) -> list[Crop]:
    return tiles(size, share * max(size), overlap=0.15)


def _far_tiles(size: Size) -> list[Crop]:
    return _tiles(size, FAR_TILE) if FAR_TILE * max(size) >= SMALLEST_TILE else []
