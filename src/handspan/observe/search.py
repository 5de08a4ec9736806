"""Where new people and hands might be. Searching is costly, so it is thorough only when there is reason."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from handspan.model.geometry import Array, Crop, Size, tiles
from handspan.networks.body import crop_of_person, crop_under_face
from handspan.networks.detectors import FACES, PALMS, PEOPLE, Detection, Detector, detect
from handspan.networks.runtime import Runtime
from handspan.video.picture import Picture

FACE_BOX = 1.15  # the face detector's box, in face widths
SMALLEST_TILE = 300  # pixels; a smaller one would only enlarge blur


class Seed(NamedTuple):
    """A place to try the body network. What it finds must have its face at `face`, if that is known."""

    crop: Crop
    face: Array | None = None
    face_score: float = 0.0
    detected: bool = True  # by some detector, rather than guessed


class Findings(NamedTuple):
    seeds: list[Seed]
    palms: list[Detection]


@dataclass
class Searcher:
    runtime: Runtime

    def everywhere(self, picture: Picture) -> Findings:
        size = picture.size
        faces = self._detect(FACES, picture, [_whole(size), *_tiles(size, 2)], 0.4)
        people = self._detect(PEOPLE, picture, [_whole(size), *_tiles(size, 1)], 0.4)
        palms = self._detect(PALMS, picture, [_whole(size), *_tiles(size, 1)], 0.4)
        return Findings(_seeds(faces, people), palms)

    def in_turn(self, picture: Picture, turn: int, head_worn: bool) -> Findings:
        """Large faces everywhere, and the next share of the full search."""
        size = picture.size
        small = _tiles(size, 2)
        wide = [_whole(size), *_tiles(size, 1)]
        share = [wide[turn // 2 % len(wide)]]
        faces = self._detect(FACES, picture, [_whole(size), *small[turn % max(len(small), 1) :][:1]], 0.5)
        people = self._detect(PEOPLE, picture, share if turn % 2 or head_worn else [], 0.5)
        palms = self._detect(PALMS, picture, wide if head_worn else [] if turn % 2 else share, 0.5)
        return Findings(_seeds(faces, people), palms)

    def _detect(self, detector: Detector, picture: Picture, crops: list[Crop], threshold: float) -> list[Detection]:
        found = [hit for crop in crops for hit in detect(self.runtime, detector, picture, crop, threshold)]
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


def _tiles(size: Size, depth: int) -> list[Crop]:
    """Tiles of a little over half the picture's longer side, and at depth 2 of a third as well."""
    sides = [share * max(size) for share in (0.6, 0.34)[:depth]]
    return [tile for side in sides if side >= SMALLEST_TILE or side == sides[0] for tile in tiles(size, side, 0.15)]
