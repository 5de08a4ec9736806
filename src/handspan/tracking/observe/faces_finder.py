"""The finder that needs no person detector: when to search for faces and bodies, and which finds become tracklets."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np

from handspan.model.geometry import Crop, length
from handspan.model.skeleton import arm_ends, distance_from_trunk
from handspan.networks.body import BodyReader, BodyReading
from handspan.tracking.observe.appearance import appearance_of
from handspan.tracking.observe.bodies import BodyFinder, SavedState, SegmentBodies
from handspan.tracking.observe.body_tracklets import (
    BODY_FOLLOWING,
    BodyPosition,
    BodyTracklet,
    extend,
    no_offsets,
    read_among,
)
from handspan.tracking.observe.pace import Pace
from handspan.tracking.observe.search import BodySeed, Searcher, headless_guesses
from handspan.tracking.observe.shots import Segment, may_be_head_worn
from handspan.video.image import Image


class FacesFinderParameters(NamedTuple):
    """When the faces finder searches, and which places it passes over."""

    wearer_search_s: Annotated[float, "Time between searches for the hands of a camera's wearer"] = 0.35
    new_view: Annotated[float, "Camera motion after which a search is a full one, as a share of the image"] = 0.25
    searches_after_loss: Annotated[int, "Full searches for someone who was lost"] = 2
    central: Annotated[float, "Furthest that a prominent body is from the middle, as a share of the width"] = 0.3
    false_face: Annotated[float, "Distance from a trunk or hand within which a face is doubted, in face widths"] = 0.6
    same_size: Annotated[tuple[float, float], "Range of the ratio of two crops of one body"] = (0.6, 1.6)
    head_height: Annotated[float, "Height of the head above a crop's centre, in sides of the crop"] = 0.3
    same_place: Annotated[float, "Distance between the heads of two crops of one body, in sides of the crop"] = 0.08


FACES_FINDER = FacesFinderParameters()


@dataclass
class SearchSchedule:
    turn: int = 0  # counts searches, and picks the tiles of a partial one
    since_search_s: float = 0.0
    swept: float = 0.0  # the camera's motion since the last full search, as a share of the image
    restlessness: float = -1.0  # see `Segment.restlessness`
    full_searches_due: int = 0


class FacesFinder(BodyFinder):
    """A person exists only while their body can be read."""

    def __init__(self, reader: BodyReader, searcher: Searcher, pace: Pace, state: SavedState | None = None) -> None:
        self._reader, self._searcher, self._pace = reader, searcher, pace
        self._body_scores, self._face_scores = reader.thresholds, searcher.face_detector.thresholds
        self._schedule = SearchSchedule(**state["schedule"]) if state else SearchSchedule()
        self._active: list[Any] = state["active"] if state else []
        self._lost = [Crop(*crop) for crop in state["lost"]] if state else []  # where people were last read
        self._next_id: int = state["next_id"] if state else 0

    def state(self) -> SavedState:
        schedule = dict(vars(self._schedule))
        return {"schedule": schedule, "active": self._active, "lost": self._lost, "next_id": self._next_id}

    def find(self, segment: Segment) -> SegmentBodies:
        found, schedule, last = SegmentBodies(segment, [], {}), self._schedule, segment.last
        schedule.restlessness = segment.restlessness(schedule.restlessness)
        schedule.swept += segment.swept(0, last) if last else 0
        if segment.continues:
            found.tracklets.extend(
                BodyTracklet(
                    tracklet_id, {0: BodyReading.of_lists(body)}, no_offsets(segment), np.array(appearance), *rest
                )
                for tracklet_id, body, appearance, *rest in self._active
            )
        else:
            self._lost, schedule.full_searches_due = [], 0
            self._search(found, 0, full=True)
        extend(self._reader, segment, found.tracklets, [], segment.keyframes(self._pace.body_s))
        ended = [tracklet for tracklet in found.tracklets if tracklet.confirmed and not tracklet.covers(last)]
        if ended:
            self._lost = [tracklet.at(max(tracklet.readings)).crop for tracklet in ended]
            schedule.full_searches_due = FACES_FINDER.searches_after_loss
        if last:
            self._search_if_due(found, urgent=bool(ended))
        self._active = [
            (tracklet.id, tracklet.readings[last], tracklet.appearance, tracklet.confirmed, tracklet.quality)
            for tracklet in found.at(last)
            if tracklet.quality > self._body_scores.keep
        ]
        return found

    @property
    def _may_be_head_worn(self) -> bool:
        return may_be_head_worn(self._schedule.restlessness)

    def _search_if_due(self, found: SegmentBodies, urgent: bool) -> None:
        segment, schedule = found.segment, self._schedule
        schedule.since_search_s += segment.times[-1] - segment.times[0]
        if self._may_be_head_worn and not self._searcher.faces_only and not self._pace.piecemeal:
            for index in segment.keyframes(FACES_FINDER.wearer_search_s)[1:-1]:
                found.hand_seeds[index] = self._searcher.hands(segment.images[index], None, head_worn=True)
        # A piecemeal search covers little, so it is made on every segment while a newcomer is likely.
        is_calm = found.at(segment.last) and not (schedule.full_searches_due or self._may_be_head_worn)
        if schedule.since_search_s < (self._pace.search_s if is_calm or not self._pace.piecemeal else 0) and not urgent:
            return
        full = (
            not any(tracklet.quality > self._body_scores.start_elsewhere for tracklet in found.at(segment.last))
            or schedule.full_searches_due > 0
            or schedule.swept > FACES_FINDER.new_view
            or self._may_be_head_worn
        )
        known = len(found.tracklets)
        keyframes = segment.keyframes(self._pace.body_s)
        # With nobody to follow there is time for a second try, and someone hard to see needs it.
        for place in (len(keyframes) - 1, len(keyframes) // 2)[: 1 + (len(keyframes) > 2)]:
            others = list(found.tracklets)
            self._search(found, keyframes[place], full)
            for direction in (-1, 1):
                extend(self._reader, segment, found.tracklets[len(others) :], others, keyframes[place::direction])
            if found.tracklets:
                break
        schedule.since_search_s = 0.0
        recovered = len(found.tracklets) - known >= len(self._lost)
        schedule.full_searches_due = 0 if recovered else max(0, schedule.full_searches_due - 1)
        if not schedule.full_searches_due:
            self._lost = []
        if full:
            schedule.swept = 0.0

    def _search(self, found: SegmentBodies, index: int, full: bool) -> None:
        self._schedule.turn += 1
        image, searcher, turn = found.segment.images[index], self._searcher, self._schedule.turn
        if self._pace.piecemeal:
            return self._search_a_piece(found, index, turn)
        self._try_each(found, index, [*searcher.people(image, None if full else turn), *map(BodySeed, self._lost)])
        # Behind a lone speaker on a tripod, far faces are left to the partial searches.
        if full and (not self._has_prominent(found, index) or self._may_be_head_worn or len(found.at(index)) > 1):
            self._try_each(found, index, searcher.far_people(image))
        if searcher.faces_only:
            return
        if full and not self._has_prominent(found, index):
            self._try_best(found, index, headless_guesses(image.size))
            self._try_each(found, index, searcher.faint_people(image))
        everywhere = self._may_be_head_worn or not any(tracklet.confirmed for tracklet in found.at(index))
        found.hand_seeds[index] = searcher.hands(image, None if everywhere else turn, self._may_be_head_worn)

    def _search_a_piece(self, found: SegmentBodies, index: int, turn: int) -> None:
        """Near faces, and one more place. With nobody to follow there is time for several."""
        image, searcher = found.segment.images[index], self._searcher
        self._try_each(found, index, [*searcher.people(image, turn), *map(BodySeed, self._lost)])
        if not found.at(index) or (turn == 1 and not self._has_prominent(found, index)):
            self._try_each(found, index, searcher.some_people(image, turn))
            if not found.at(index) and not searcher.faces_only:
                guesses = headless_guesses(image.size)
                self._try_best(found, index, [guesses[(turn - 1) % len(guesses)]])
        if not searcher.faces_only:
            is_head_worn = self._may_be_head_worn and self._schedule.restlessness >= 0
            found.hand_seeds[index] = searcher.some_hands(image, turn, not found.at(index), is_head_worn)

    def _try_each(self, found: SegmentBodies, index: int, seeds: list[BodySeed]) -> None:
        for seed in seeds:
            self._try_best(found, index, [seed])

    def _try_best(self, found: SegmentBodies, index: int, seeds: list[BodySeed]) -> None:
        """Start a tracklet from the best of some seeds for one person, unless that person is followed already."""
        image, present, sure = found.segment.images[index], found.at(index), self._face_scores.sure
        others = [tracklet.at(index) for tracklet in present]
        bodies = []
        for seed in seeds:
            known = [tracklet for tracklet, other in zip(present, others, strict=True) if _explains(other, seed)]
            for tracklet in known:
                tracklet.confirmed |= seed.face_score > sure
            if (
                not known
                and not self._is_false_face(seed, others)
                and (body := self._read_seed(image, seed, [BodyPosition.of(other) for other in others]))
            ):
                bodies.append(body)
        if bodies:
            best = max(bodies, key=lambda body: body.quality)
            appearance, confirmed = appearance_of(image, best), seeds[0].face_score > sure
            offsets = no_offsets(found.segment)
            found.tracklets.append(
                BodyTracklet(self._next_id, {index: best}, offsets, appearance, confirmed, best.quality)
            )
            self._next_id += 1

    def _read_seed(self, image: Image, seed: BodySeed, others: list[BodyPosition]) -> BodyReading | None:
        """Read a few times, each in the crop that the last reading frames, which is better than any detector's."""
        crop, scores, limits = seed.crop, self._body_scores, BODY_FOLLOWING
        best: BodyReading | None = None
        for least in scores.tries_if_detected if seed.detected else scores.tries_if_guessed:
            body = read_among(self._reader, image, crop, others)
            at = BodyPosition.of(body)
            strayed = seed.face is not None and math.dist(at.face, seed.face) > limits.longest_jump * at.width
            taken = any(min(other.distance(at), at.distance(other)) < limits.same_head for other in others)
            if strayed or taken or body.quality < least:
                break
            if best is None or body.quality > best.quality - scores.retry_margin:
                best = body
            crop = body.crop
        if seed.face_score > self._face_scores.sure:
            least = scores.start_at_sure_face
        else:
            least = scores.start_elsewhere if seed.face is None else scores.start_at_faint_face
        return best if best is not None and best.quality > least else None

    def _has_prominent(self, found: SegmentBodies, index: int) -> bool:
        """Whether someone is surely in the middle of the image, where guesses would only find them again."""
        scores, width = self._body_scores, found.segment.images[index].size[0]
        return any(
            tracklet.quality > (scores.prominent_confirmed if tracklet.confirmed else scores.prominent)
            and abs(tracklet.at(index).crop.x / width - 0.5) < FACES_FINDER.central
            for tracklet in found.at(index)
        )

    def _is_false_face(self, seed: BodySeed, people: list[BodyReading]) -> bool:
        """Clasped hands and folds in clothes look a little like faces."""
        if seed.face is None or seed.face_score > self._face_scores.beyond_doubt:
            return False
        return any(
            min(distance_from_trunk(body.points, seed.face), *length(arm_ends(body.points) - seed.face))
            < FACES_FINDER.false_face * body.width
            for body in people
        )


def _explains(body: BodyReading, seed: BodySeed) -> bool:
    """Whether a seed is of this body."""
    if seed.face is not None:
        position = BodyPosition.of(body)
        return math.dist(position.face, seed.face) < BODY_FOLLOWING.same_head * position.width
    crop, (low, high), up = body.crop, FACES_FINDER.same_size, FACES_FINDER.head_height
    gap = math.dist(seed.crop.raised(up).centre, crop.raised(up).centre)
    return low < seed.crop.side / crop.side < high and gap < FACES_FINDER.same_place * crop.side
