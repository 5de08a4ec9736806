"""Finding everyone in each segment, and following whoever is found late back to where they appeared."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Annotated, Any, NamedTuple

import numpy as np

from handspan.model.geometry import Array, Crop, box_area, box_around
from handspan.model.skeleton import HIPS, arm_ends
from handspan.networks.body import BodyReader
from handspan.networks.face import FaceDetector
from handspan.networks.people import HandPeak, PersonDetector
from handspan.tracking.observe.bodies import BodyFinder, Recall, SavedState, SegmentBodies
from handspan.tracking.observe.body_tracklets import BodyPosition
from handspan.tracking.observe.pace import Pace
from handspan.tracking.observe.people.candidates import Candidate
from handspan.tracking.observe.people.following import PersonFollower, PositionsAt, positions_of
from handspan.tracking.observe.people.matching import DUPLICATES
from handspan.tracking.observe.people.schedule import Need, SurveySchedule
from handspan.tracking.observe.people.surveys import SURVEYS, Survey, survey, survey_region
from handspan.tracking.observe.people.tracklets import PersonTracklet
from handspan.tracking.observe.search import HandSeed
from handspan.tracking.observe.shots import Segment, may_be_head_worn
from handspan.video.image import Image


class PeopleFinderParameters(NamedTuple):
    """How far back, and how widely, the people finder looks."""

    followed_back_s: Annotated[float, "Longest time for which a newcomer is followed backward"] = 30.0
    reach: Annotated[float, "Margin around a person within which change is their own, in face widths"] = 1.2
    largest_region: Annotated[float, "Share of the image from which all of it is surveyed instead of a part"] = 0.6
    hand_crop: Annotated[float, "Side of the rough crop around a detected hand, in its sizes"] = 2.6


PEOPLE_FINDER = PeopleFinderParameters()
NO_HEAD = 1e6  # as the smallest head's width, this asks for the fewest pixels


@dataclass
class ShotMemory:
    """What is kept of the present shot."""

    first_frame: int = 0
    smallest_head: float | None = None  # its width in pixels
    sized_for: float | None = None  # the `smallest_head` that the last survey of the whole image was scaled for
    thorough: bool = False  # that survey was
    # At recent keyframes: the time, the frame, and for each person the tracklet and the face's x, y and width.
    positions: list[list[Any]] = field(default_factory=list)


class PeopleFinder(BodyFinder):
    def __init__(
        self,
        detector: PersonDetector,
        face_detector: FaceDetector,
        reader: BodyReader,
        pace: Pace,
        state: SavedState | None = None,
    ) -> None:
        self._detector, self._scores, self._pace = detector, detector.thresholds, pace
        self._follower = partial(PersonFollower, reader, face_detector, detector.thresholds)
        self._schedule = SurveySchedule(**state["schedule"]) if state else SurveySchedule()
        self._memory = ShotMemory(**state["memory"]) if state else ShotMemory()
        self._active: list[Any] = state["active"] if state else []
        self._next_id: int = state["next_id"] if state else 0
        self._late: list[Any] = []  # the last segment's newcomers, if they were there on its first image

    def state(self) -> SavedState:
        parts = {"schedule": dict(vars(self._schedule)), "memory": dict(vars(self._memory))}
        return parts | {"active": self._active, "next_id": self._next_id}

    def find(self, segment: Segment) -> SegmentBodies:
        follower, surveys = self._follower(segment), dict[int, Survey]()
        self._schedule.restlessness = segment.restlessness(self._schedule.restlessness)
        keyframes = segment.keyframes(self._pace.body_s)
        present = [PersonTracklet.resumed(state, segment) for state in self._active] if segment.continues else []
        unassigned, first_new = dict[int, list[Candidate]](), self._next_id

        def surveyor(index: int, need: Need) -> list[Candidate] | None:
            if found := self._survey_if_due(segment, index, need, present):
                surveys[index] = found
            return found.people if found else None

        if not segment.continues:
            self._memory = ShotMemory(segment.images[0].frame)
            surveys[0] = self._first_survey(segment)
            present = self._start_tracklets(follower, surveys[0].people, [], 0)
        everyone = list(present)
        for place, (start, index) in enumerate(pairwise(keyframes), 1):
            self._schedule.note_motion(segment, start, index)
            clear = {each.id for each in present if each.head_at(start).seen.head.score > self._scores.clear_head}
            present, others = follower.step(present, start, index, lambda _: [], surveyor)
            if clear - {each.id for each in present}:
                self._schedule.note_loss(segment.images[index])
            if others := others or self._between_surveys(segment, index):
                new = self._start_tracklets(follower, others, present, index)
                self._follow_back(
                    follower, new, keyframes[place::-1], partial(positions_of, list(everyone)), unassigned
                )
                unassigned[index] = [
                    seen for seen in others if all(seen.head is not each.heads[index].seen.head for each in new)
                ]
                present, everyone = present + new, everyone + new
        self._active = [each.state(segment.last) for each in present]
        self._late = [
            each.state(0) for each in everyone if segment.continues and each.id >= first_new and each.covers(0)
        ]
        self._remember(segment, keyframes, everyone)
        seeds = {index: [_seed_of(hand) for hand in self._likely_hands(found)] for index, found in surveys.items()}
        return SegmentBodies(segment, list(everyone), seeds)

    def earlier(self, segment: Segment, recall: Recall) -> Iterator[SegmentBodies]:
        late, frame = self._late, segment.images[0].frame
        oldest = max(self._memory.first_frame, self._memory.positions[0][1])
        while late and frame > oldest and (before := recall(frame, oldest)):
            tracklets, frame = (
                [PersonTracklet.resumed(state, before, before.last) for state in late],
                before.images[0].frame,
            )
            bystanders = partial(self._remembered, frame, {tracklet.id for tracklet in tracklets})
            keyframes = before.keyframes(self._pace.body_s)[::-1]
            self._follow_back(self._follower(before), tracklets, keyframes, bystanders, {})
            late = [tracklet.state(0) for tracklet in tracklets if tracklet.covers(0) and before.continues]
            yield SegmentBodies(before, list(tracklets), {})

    def _first_survey(self, segment: Segment) -> Survey:
        found = survey(self._detector, segment.images[0], None)
        self._schedule.note_cut()
        self._note_survey(segment.images[0], found, [])
        return found

    def _survey_if_due(self, segment: Segment, index: int, need: Need, present: list[PersonTracklet]) -> Survey | None:
        image, schedule, memory = segment.images[index], self._schedule, self._memory
        head_worn = may_be_head_worn(schedule.restlessness)
        explained = [_reach(tracklet, index) for tracklet in present]
        schedule.note_need(image, need)
        is_due = schedule.is_due(image, explained, head_worn)
        if not (is_due or schedule.is_needed(image, need)):
            return None
        # A frozen image is surveyed just as before, since at another scale all that is in it would seem to move.
        if not schedule.is_frozen(image):
            # When only those who are followed need the detector, it need only look where they are.
            if not head_worn and not is_due and present:
                region = box_around(np.array(explained))
                if box_area(region.clip(0, image.size * 2)) < PEOPLE_FINDER.largest_region * math.prod(image.size):
                    schedule.region_surveyed_at = image.time_s
                    return survey_region(self._detector, image, memory.smallest_head or NO_HEAD, region)
            # Behind a lone speaker on a tripod, nobody is sought further off than the usual survey sees.
            memory.thorough = (head_worn or len(present) != 1) and schedule.claim_thorough(image)
            memory.sized_for = memory.smallest_head
        found = survey(self._detector, image, memory.sized_for, memory.thorough)
        self._note_survey(image, found, explained)
        return found

    def _between_surveys(self, segment: Segment, index: int) -> list[Candidate]:
        """Whoever can be detected cheaply. Offline there is no need, since a survey is made as soon as it is due."""
        return []

    def _likely_hands(self, found: Survey) -> list[HandPeak]:
        return [hand for hand in found.hands if hand.score > self._scores.likely_hand]

    def _note_survey(self, image: Image, found: Survey, explained: list[Array]) -> None:
        self._schedule.has_own_hands = any(hand.wearer > 0.5 for hand in self._likely_hands(found))
        self._schedule.note_survey(image, explained)
        self._note_sizes(found)

    def _note_sizes(self, found: Survey) -> None:
        widths = [head.width for head, box in found.people if box[4] and head.score > self._scores.likely_head]
        self._memory.smallest_head = min((width for width in widths if width > SURVEYS.smallest_head), default=NO_HEAD)

    def _start_tracklets(
        self, follower: PersonFollower, people: list[Candidate], present: list[PersonTracklet], index: int
    ) -> list[PersonTracklet]:
        new = follower.newcomers(people, present, index, self._next_id)
        self._next_id += len(new)
        if any(tracklet.at(index).is_read for tracklet in new):
            self._schedule.note_newcomer()
        return new

    def _follow_back(
        self,
        follower: PersonFollower,
        tracklets: list[PersonTracklet],
        keyframes: list[int],
        bystanders: PositionsAt,
        unassigned: dict[int, list[Candidate]],
    ) -> None:
        """Earlier surveys' `unassigned` candidates were too faint to start a tracklet, but may extend one."""

        def surveyor(index: int, need: Need) -> list[Candidate] | None:
            if index in unassigned or not need:
                return unassigned.get(index)
            region = box_around(np.array([_reach(tracklet, index) for tracklet in tracklets]))
            return self._survey_past(follower.segment.images[index], region, bystanders(index))

        for start, index in pairwise(keyframes):
            if tracklets:
                tracklets, left = follower.step(tracklets, start, index, bystanders, surveyor)
                if index in unassigned:
                    unassigned[index] = left

    def _survey_past(self, image: Image, region: Array, bystanders: list[BodyPosition]) -> list[Candidate] | None:
        """The heads that are no bystander's. The body network alone would make a person of a bystander's shoulder."""
        people = survey_region(self._detector, image, self._memory.smallest_head or NO_HEAD, region).people
        return [
            seen
            for seen in people
            if seen.head.score
            and all(
                math.dist(seen.head.centre, other.face) > DUPLICATES.one_head * seen.head.width for other in bystanders
            )
        ]

    def _remembered(self, first: int, besides: set[int], index: int) -> list[BodyPosition]:
        """Where people were at the keyframe nearest to image `index` of a segment that begins at frame `first`."""
        rows = min(self._memory.positions, key=lambda keyframe: abs(keyframe[1] - first - index))[2]
        return [
            BodyPosition(np.array(face), np.array(face), width)
            for tracklet_id, *face, width in rows
            if tracklet_id not in besides
        ]

    def _remember(self, segment: Segment, keyframes: list[int], tracklets: list[PersonTracklet]) -> None:
        kept = [each for each in self._memory.positions if each[0] > segment.times[-1] - PEOPLE_FINDER.followed_back_s]
        for index in keyframes[bool(kept) :]:
            positions = [(each.id, each.head_position(index)) for each in tracklets if each.covers(index)]
            rows = [
                [tracklet_id, *np.round([*position.face, position.width], 1).tolist()]
                for tracklet_id, position in positions
            ]
            kept.append([segment.times[index], segment.images[index].frame, rows])
        self._memory.positions = kept


def _seed_of(hand: HandPeak) -> HandSeed:
    return HandSeed(Crop(hand.centre[0], hand.centre[1], PEOPLE_FINDER.hand_crop * hand.size), peak=hand)


def _reach(tracklet: PersonTracklet, index: int) -> Array:
    """The box in which a person's own movements change the image."""
    body, box = tracklet.at(index), tracklet.head_at(index).seen.box
    points, margin = (
        np.vstack([box[:2], box[2:4], arm_ends(body.points), body.points[HIPS]]),
        PEOPLE_FINDER.reach * body.width,
    )
    return np.concatenate([points.min(axis=0) - margin, points.max(axis=0) + margin])
