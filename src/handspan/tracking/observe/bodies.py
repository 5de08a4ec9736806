"""The light finder, which starts from faces: when to search, and which finds become tracks."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from handspan.model.geometry import Crop, length
from handspan.model.skeleton import arm_ends, distance_from_trunk
from handspan.networks.body import Body, read_body
from handspan.networks.face import read_face
from handspan.networks.runtime import Runtime
from handspan.tracking.observe.body_paths import LONGEST_JUMP, SAME_HEAD, BodyPath, Place, extend, read_among
from handspan.tracking.observe.colour import look_of
from handspan.tracking.observe.pace import Pace
from handspan.tracking.observe.search import Searcher, Seed, Spot, guesses
from handspan.tracking.observe.shots import Stretch, may_be_head_worn
from handspan.video.image import Image

# The least quality that starts a track: from a sure face, a doubtful one, and anything else.
FROM_FACE, FROM_FAINT_FACE, FROM_ELSEWHERE = 0.48, 0.52, 0.56
SURE_FACE = 0.65  # the detector's score
WEARER_SEARCH_S = 0.35
NEW_VIEW = 0.25  # of the image, swept since the last full search


class Bodies(NamedTuple):
    stretch: Stretch
    paths: list[BodyPath]
    spots: dict[int, list[Spot]]  # where to look for hands, by image index

    def at(self, index: int) -> list[BodyPath]:
        return [path for path in self.paths if path.covers(index)]


@dataclass
class Schedule:
    next_track: int = 0
    turn: int = 0
    since_search_s: float = 0.0
    swept: float = 0.0
    restless: float = -1.0  # the share of the last seconds in which the camera moved
    full_searches_due: int = 0


class BodyFinder:
    def __init__(self, runtime: Runtime, pace: Pace, by_faces: bool, state: dict[str, Any] | None = None) -> None:
        """With `by_faces`, it uses the face detector alone."""
        self._pace, self._searcher, self._by_faces = pace, Searcher(runtime, by_faces), by_faces
        self._read = partial(read_face if by_faces else read_body, runtime)
        self._schedule = Schedule(**state["schedule"]) if state else Schedule()
        self._live: list[Any] = state["live"] if state else []
        self._lost = [Crop(*crop) for crop in state["lost"]] if state else []

    def state(self) -> dict[str, Any]:
        return {"schedule": dict(vars(self._schedule)), "live": self._live, "lost": self._lost}

    def find(self, stretch: Stretch) -> Bodies:
        found = Bodies(stretch, [], {})
        self._note_camera(stretch)
        if stretch.continues:
            for track, body, look, *rest in self._live:
                found.paths.append(
                    BodyPath(track, {0: Body.of_lists(body)}, _no_offsets(stretch), np.array(look), *rest)
                )
        else:
            self._lost, self._schedule.full_searches_due = [], 0
            self._search(found, 0, full=True)
        extend(self._read, stretch, found.paths, [], stretch.keyframes(self._pace.body_s))
        ended = [path for path in found.paths if path.confirmed and not path.covers(stretch.last)]
        if ended:
            self._lost = [path.at(max(path.readings)).crop for path in ended]
            self._schedule.full_searches_due = 2
        if stretch.last:
            self._search_if_due(found, urgent=bool(ended))
        going_on = [path for path in found.at(stretch.last) if path.holds]
        self._live = [(p.track, p.readings[stretch.last], p.look, p.confirmed, p.standing) for p in going_on]
        return found

    def _note_camera(self, stretch: Stretch) -> None:
        self._schedule.restless = stretch.restlessness(self._schedule.restless)
        self._schedule.swept += stretch.swept(0, stretch.last) if stretch.last else 0

    @property
    def _may_be_head_worn(self) -> bool:
        return may_be_head_worn(self._schedule.restless)

    def _search_if_due(self, found: Bodies, urgent: bool) -> None:
        stretch, schedule = found.stretch, self._schedule
        schedule.since_search_s += stretch.times[-1] - stretch.times[0]
        if self._may_be_head_worn and not self._by_faces and not self._pace.piecemeal:
            for index in stretch.keyframes(WEARER_SEARCH_S)[1:-1]:
                found.spots[index] = self._searcher.hands(stretch.images[index], None, head_worn=True)
        # Piece by piece, whatever makes a newcomer likely makes searches frequent.
        is_calm = found.at(stretch.last) and not (schedule.full_searches_due or self._may_be_head_worn)
        if schedule.since_search_s < (self._pace.search_s if is_calm or not self._pace.piecemeal else 0) and not urgent:
            return
        full = not any(path.standing > FROM_ELSEWHERE for path in found.at(stretch.last))
        full = full or schedule.full_searches_due > 0 or schedule.swept > NEW_VIEW or self._may_be_head_worn
        known = len(found.paths)
        keyframes = stretch.keyframes(self._pace.body_s)
        # With nobody to follow there is time for a second try, and someone hard to see needs it.
        for place in (len(keyframes) - 1, len(keyframes) // 2)[: 1 + (len(keyframes) > 2)]:
            others = list(found.paths)
            self._search(found, keyframes[place], full)
            for direction in (-1, 1):
                extend(self._read, stretch, found.paths[len(others) :], others, keyframes[place::direction])
            if found.paths:
                break
        schedule.since_search_s = 0.0
        # Whoever is still missing after a loss is worth a second full search; otherwise one is enough.
        recovered = len(found.paths) - known >= len(self._lost)
        schedule.full_searches_due = 0 if recovered else max(0, schedule.full_searches_due - 1)
        if not schedule.full_searches_due:
            self._lost = []
        if full:
            schedule.swept = 0.0

    def _search(self, found: Bodies, index: int, full: bool) -> None:
        image = found.stretch.images[index]
        self._schedule.turn += 1
        searcher, turn = self._searcher, self._schedule.turn
        if self._pace.piecemeal:
            return self._search_a_piece(found, index, turn)
        for seed in [*searcher.people(image, None if full else turn), *(Seed(crop) for crop in self._lost)]:
            self._try_seeds(found, index, [seed])
        nobody_near = not any(_is_prominent(path, index, image) for path in found.at(index))
        # Behind a lone speaker on a tripod, far faces can wait for their turn.
        if full and (nobody_near or self._may_be_head_worn or len(found.at(index)) > 1):
            for seed in searcher.far_people(image):
                self._try_seeds(found, index, [seed])
        if self._by_faces:
            return
        if full and not any(_is_prominent(path, index, image) for path in found.at(index)):
            self._try_seeds(found, index, guesses(image.size))
            for seed in searcher.faint_people(image):
                self._try_seeds(found, index, [seed])
        everywhere = self._may_be_head_worn or not any(path.confirmed for path in found.at(index))
        found.spots[index] = self._searcher.hands(
            image, None if everywhere else self._schedule.turn, self._may_be_head_worn
        )

    def _search_a_piece(self, found: Bodies, index: int, turn: int) -> None:
        """Near faces, and one more place. With nobody to follow there is time for several."""
        image, searcher = found.stretch.images[index], self._searcher
        for seed in [*searcher.people(image, turn), *map(Seed, self._lost)]:
            self._try_seeds(found, index, [seed])
        nobody_near = not any(_is_prominent(path, index, image) for path in found.at(index))
        if not found.at(index) or (nobody_near and turn == 1):
            for seed in searcher.some_people(image, turn):
                self._try_seeds(found, index, [seed])
            if not found.at(index) and not self._by_faces:
                self._try_seeds(found, index, [guesses(image.size)[(turn - 1) % 3]])
        if not self._by_faces:
            is_head_worn = self._may_be_head_worn and self._schedule.restless >= 0
            found.spots[index] = searcher.some_hands(image, turn, not found.at(index), is_head_worn)

    def _try_seeds(self, found: Bodies, index: int, seeds: list[Seed]) -> None:
        """Start a track from the best of some seeds for one person, unless that person is followed already."""
        image, present = found.stretch.images[index], found.at(index)
        others = [path.at(index) for path in present]
        bodies = []
        for seed in seeds:
            known = [path for path, other in zip(present, others, strict=True) if _explains(other, seed)]
            for path in known:
                path.confirmed |= seed.face_score > SURE_FACE
            if (
                not known
                and not _is_mirage(seed, others)
                and (body := self._settle(image, seed, [Place.of(other) for other in others]))
            ):
                bodies.append(body)
        if bodies:
            best = max(bodies, key=lambda body: body.quality)
            look, confirmed = look_of(image, best), seeds[0].face_score > SURE_FACE
            found.paths.append(
                BodyPath(
                    self._schedule.next_track, {index: best}, _no_offsets(found.stretch), look, confirmed, best.quality
                )
            )
            self._schedule.next_track += 1

    def _settle(self, image: Image, seed: Seed, others: list[Place]) -> Body | None:
        """Let the network frame its own crop, which is better than any detector's."""
        crop, best = seed.crop, None
        for hopeless in (0.25, 0.25) if seed.detected else (0.12, 0.3, 0.3):
            body = read_among(self._read, image, crop, others)
            place = Place.of(body)
            strayed = seed.face is not None and math.dist(place.face, seed.face) > LONGEST_JUMP * place.width
            taken = any(min(other.apart(place), place.apart(other)) < SAME_HEAD for other in others)
            if strayed or taken or body.quality < hopeless:
                break
            best, crop = body if best is None or body.quality > best.quality - 0.1 else best, body.crop
        least = FROM_FACE if seed.face_score > SURE_FACE else FROM_ELSEWHERE if seed.face is None else FROM_FAINT_FACE
        return best if best is not None and best.quality > least else None


def _no_offsets(stretch: Stretch) -> np.ndarray:
    return np.zeros((len(stretch.images), 2))


def _is_prominent(path: BodyPath, index: int, image: Image) -> bool:
    """Whether this is surely someone, in the middle of the image, where guesses would only find them again."""
    body = path.at(index)
    return path.standing > (0.55 if path.confirmed else 0.7) and abs(body.crop.x / image.size[0] - 0.5) < 0.3


def _is_mirage(seed: Seed, people: list[Body]) -> bool:
    """Clasped hands and folds in clothes look a little like faces."""
    if seed.face is None or seed.face_score > 0.75:
        return False
    return any(
        min(distance_from_trunk(body.points, seed.face), *length(arm_ends(body.points) - seed.face)) < 0.6 * body.width
        for body in people
    )


def _explains(body: Body, seed: Seed) -> bool:
    if seed.face is not None:
        place = Place.of(body)
        return math.dist(place.face, seed.face) < SAME_HEAD * place.width
    crop = body.crop
    alike = 0.6 < seed.crop.side / crop.side < 1.6
    return alike and math.dist(seed.crop.raised(0.3).centre, crop.raised(0.3).centre) < 0.08 * crop.side
