"""Searching an image tile by tile for seeds: places where the body or hand network may find something new.

A full search is costly, so most are partial: a counter, the `turn`, picks which tiles they cover.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from handspan.model.geometry import Array, Crop, Size, tiles
from handspan.networks.body import BodyNetwork, BodyProposal, crop_under_face
from handspan.networks.face import Detection, FaceDetector
from handspan.networks.hand import HandNetwork, HandProposal
from handspan.networks.people import HandPeak
from handspan.video.image import Image


class SearchParameters(NamedTuple):
    """Searching for faces, bodies and palms without the person detector."""

    near_tile: Annotated[float, "Side of the tiles for near people, as a share of the image's longer side"] = 0.6
    far_tile: Annotated[float, "Side of the tiles for far faces, as a share of the image's longer side"] = 0.3
    smallest_tile: Annotated[int, "Least side of a far tile, in pixels; a smaller one would only enlarge blur"] = 300
    overlap: Annotated[float, "Least share of a tile's side that it has in common with the next"] = 0.15
    smallest_masking_tile: Annotated[int, "Least side of a far tile when faces are sought to mask, in pixels"] = 192
    masking_overlap: Annotated[float, "As `overlap`, for far tiles when faces are sought to mask"] = 0.2
    same_detection: Annotated[float, "Distance within which detections from two tiles are one, in box sides"] = 0.4
    rare_turns: Annotated[int, "Partial searches look for bodies, and for palms, once in this many turns"] = 3
    far_turns: Annotated[int, "Turns over which a piecemeal search covers the far tiles"] = 4
    faint_faces: Annotated[int, "Most faces below a likely score that are tried when nobody else is found"] = 2
    headless_depths: Annotated[
        tuple[float, ...], "Centres of the crops tried for a body with no head, in heights of its box or the image"
    ] = (0.75, 0.5, 0.6)
    headless_sides: Annotated[tuple[float, ...], "Sides of those crops, in the same heights"] = (2.0, 1.2, 3.0)
    wearer_x: Annotated[
        tuple[float, ...], "Where a camera wearer's own hands are guessed, as shares of the image's width"
    ] = (0.12, 0.31, 0.5, 0.69, 0.88)
    wearer_y: Annotated[float, "Where a wearer's hands are guessed, as a share of the image's height"] = 0.8
    wearer_tilt: Annotated[float, "Inward tilt of those guesses, in radians for each image width off centre"] = 1.5


SEARCH = SearchParameters()
HEADLESS_CROPS = list(zip(SEARCH.headless_depths, SEARCH.headless_sides, strict=True))


class BodySeed(NamedTuple):
    """A place to try the body network. What it finds must have its face at `face`, if that is known."""

    crop: Crop
    face: Array | None = None
    face_score: float = 0.0
    detected: bool = True  # by some detector, rather than guessed


class HandSeed(NamedTuple):
    """A place to try the hand network: around a detected palm or peak, or with neither, on a guess."""

    crop: Crop
    palm: HandProposal | None = None
    peak: HandPeak | None = None


@dataclass
class Searcher:
    """Searches with whichever networks it is given."""

    face_detector: FaceDetector
    body_network: BodyNetwork | None = None
    hand_network: HandNetwork | None = None

    @property
    def faces_only(self) -> bool:
        return self.body_network is None and self.hand_network is None

    def people(self, image: Image, turn: int | None) -> list[BodySeed]:
        """Near people everywhere; or, given a `turn`, near faces and that turn's share of everything else."""
        wide, scores = _wide_tiles(image.size), self.face_detector.thresholds
        if turn is None:
            return self._seeds(self._faces(image, wide, scores.likely), self._bodies(image, wide))
        tile = _of_turn(_far_tiles(image.size) + wide[1:], turn)
        bodies = self._bodies(image, _of_rare_turn(wide, turn, 1))
        return self._seeds(self._faces(image, [wide[0], tile], scores.routine), bodies)

    def some_people(self, image: Image, turn: int) -> list[BodySeed]:
        """Large bodies and near faces, and that turn's share of the far faces."""
        whole, *near = _wide_tiles(image.size)
        far = _far_tiles(image.size)[turn % SEARCH.far_turns :: SEARCH.far_turns]
        faces = self._faces(image, near + far, self.face_detector.thresholds.likely)
        return self._seeds(faces, self._bodies(image, [whole]))

    def far_people(self, image: Image) -> list[BodySeed]:
        return self._seeds(self._faces(image, _far_tiles(image.size), self.face_detector.thresholds.likely), [])

    def faint_people(self, image: Image) -> list[BodySeed]:
        """The best few of the faces that are too faint for the other searches."""
        scores = self.face_detector.thresholds
        faces = self._faces(image, [_whole(image.size)], scores.faint)
        return self._seeds([face for face in faces if face.score < scores.likely][: SEARCH.faint_faces], [])

    def sure_faces(self, image: Image) -> list[Detection]:
        """Near ones only."""
        return self._faces(image, _wide_tiles(image.size), self.face_detector.thresholds.sure)

    def every_face(self, image: Image) -> list[tuple[float, float, float]]:
        """The x, y and width of anything that may be a face, near or far. It is for masking, where a miss is worse."""
        size, detector = image.size, self.face_detector
        far = tiles(size, max(SEARCH.far_tile * max(size), SEARCH.smallest_masking_tile), SEARCH.masking_overlap)
        faces = self._faces(image, _wide_tiles(size) + far, detector.thresholds.masked)
        return [(face.centre[0], face.centre[1], face.side / detector.box_side) for face in faces]

    def hands(self, image: Image, turn: int | None, head_worn: bool) -> list[HandSeed]:
        """Palms everywhere; or, given a `turn`, in that turn's tile if it has one."""
        wide = _wide_tiles(image.size)
        palms = self._palms(image, wide if turn is None else _of_rare_turn(wide, turn, 2))
        return palms + _wearer_guesses(image.size) * head_worn

    def some_hands(self, image: Image, turn: int, has_time: bool, head_worn: bool) -> list[HandSeed]:
        """That turn's share of the places where hands may be. If it `has_time`, every turn has a tile."""
        wide = _wide_tiles(image.size)
        palms = self._palms(image, [_of_turn(wide, turn)] if has_time else _of_rare_turn(wide, turn, 2))
        return palms + _wearer_guesses(image.size)[turn % 2 :: 2] * head_worn

    def _faces(self, image: Image, crops: list[Crop], threshold: float) -> list[Detection]:
        return _distinct(face for crop in crops for face in self.face_detector.detect(image, crop, threshold))

    def _bodies(self, image: Image, crops: list[Crop]) -> list[BodyProposal]:
        network = self.body_network
        return _distinct(body for crop in crops for body in network.detect(image, crop)) if network else []

    def _palms(self, image: Image, crops: list[Crop]) -> list[HandSeed]:
        network = self.hand_network
        palms = _distinct(palm for crop in crops for palm in network.detect(image, crop)) if network else []
        return [HandSeed(palm.crop, palm) for palm in palms]

    def _seeds(self, faces: list[Detection], bodies: list[BodyProposal]) -> list[BodySeed]:
        """A detected body's crop allows for leaning, so it goes before the upright one under its face."""
        seeds, unmatched = [], list(bodies)
        for face in faces:
            for place, body in enumerate(unmatched):
                if math.dist(body.head, face.centre) < face.side:
                    seeds.append(BodySeed(unmatched.pop(place).crop, face.centre, face.score))
                    break
            crop = crop_under_face(face.centre, face.side / self.face_detector.box_side)
            seeds.append(BodySeed(crop, face.centre, face.score))
        return seeds + [BodySeed(body.crop) for body in unmatched]


def headless_guesses(size: Size) -> list[BodySeed]:
    """Places where someone whose head is out of view would be. The detectors here all start from a head."""
    width, height = size
    crops = (Crop(width / 2, height * down, height * side) for down, side in HEADLESS_CROPS)
    return [BodySeed(crop, detected=False) for crop in crops]


def _wearer_guesses(size: Size) -> list[HandSeed]:
    """The palm detector misses most of a wearer's own hands: huge, blurred, cut off and seen from behind."""
    width, y = size[0], SEARCH.wearer_y * size[1]
    return [HandSeed(Crop(width * x, y, min(size), SEARCH.wearer_tilt * (0.5 - x))) for x in SEARCH.wearer_x]


def _distinct[Hit: (Detection, BodyProposal, HandProposal)](hits: Iterable[Hit]) -> list[Hit]:
    """Non-maximum suppression, best first."""
    kept: list[Hit] = []
    for hit in sorted(hits, key=lambda hit: -hit.score):
        if all(math.dist(hit.centre, each.centre) > SEARCH.same_detection * max(hit.side, each.side) for each in kept):
            kept.append(hit)
    return kept


def _of_turn(crops: list[Crop], turn: int) -> Crop:
    return crops[turn % len(crops)]


def _of_rare_turn(crops: list[Crop], turn: int, phase: int) -> list[Crop]:
    """One crop on every few turns, and none between. Searches of different `phase` never share a turn."""
    cycle, step = divmod(turn, SEARCH.rare_turns)
    return [_of_turn(crops, cycle)] if step == phase else []


def _whole(size: Size) -> Crop:
    return Crop(size[0] / 2, size[1] / 2, max(size))


def _wide_tiles(size: Size) -> list[Crop]:
    """The whole image, and then the tiles for near people."""
    return [_whole(size), *tiles(size, SEARCH.near_tile * max(size), SEARCH.overlap)]


def _far_tiles(size: Size) -> list[Crop]:
    side = SEARCH.far_tile * max(size)
    return tiles(size, side, SEARCH.overlap) if side >= SEARCH.smallest_tile else []
