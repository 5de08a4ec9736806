"""Finding everyone in each stretch, and following whoever is found late back to where they appeared."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from handspan.model.geometry import Array, Crop, box_area, box_around
from handspan.model.skeleton import HIPS, arm_ends
from handspan.networks.body import read_body
from handspan.networks.face import read_face
from handspan.networks.people import PersonDetector
from handspan.networks.runtime import Runtime
from handspan.tracking.observe.bodies import Bodies
from handspan.tracking.observe.body_paths import Place
from handspan.tracking.observe.pace import Pace
from handspan.tracking.observe.people.candidates import CLEAR_HEAD, LIKELY_HEAD, Candidate
from handspan.tracking.observe.people.following import Follower, Places, places_of
from handspan.tracking.observe.people.matching import ONE_HEAD
from handspan.tracking.observe.people.paths import PersonPath
from handspan.tracking.observe.people.reading import place_of
from handspan.tracking.observe.people.schedule import Need, Schedule
from handspan.tracking.observe.people.surveys import SMALLEST_HEAD, Survey, survey, survey_of
from handspan.tracking.observe.search import Spot
from handspan.tracking.observe.shots import Stretch, may_be_head_worn
from handspan.video.image import Image

FOLLOWED_BACK_S = 30.0  # at most
LIKELY_HAND = 0.25
NO_HEAD = 1e6  # as the smallest head's width, this asks for the fewest pixels
CLOSE_SHARE = 0.6  # of the image: a larger part costs nearly as much as the whole
# The images that lead up to a frame, and no earlier than another; or None if they are damaged.
Recall = Callable[[int, int], Stretch | None]


@dataclass
class Memory:
    """Of the present shot."""

    first_frame: int = 0
    smallest_head: float | None = None
    sized_for: float | None = None  # the last survey of the whole image
    thorough: bool = False
    heads: list[list[Any]] = field(default_factory=list)  # at recent keyframes: time, frame and everyone's place


class PeopleFinder:
    def __init__(
        self,
        runtime: Runtime,
        detector: PersonDetector,
        pace: Pace,
        by_faces: bool,
        state: dict[str, Any] | None = None,
    ) -> None:
        """With `by_faces`, the face detector takes the body network's place."""
        self._runtime, self._detector, self._pace = runtime, detector, pace
        self._follower = partial(Follower, runtime, partial(read_face if by_faces else read_body, runtime))
        self._schedule = Schedule(**state["schedule"]) if state else Schedule()
        self._memory = Memory(**state["memory"]) if state else Memory()
        self._live: list[Any] = state["live"] if state else []
        self._next_track: int = state["next_track"] if state else 0
        self._late: list[Any] = []

    def state(self) -> dict[str, Any]:
        parts = {"schedule": dict(vars(self._schedule)), "memory": dict(vars(self._memory))}
        return parts | {"live": self._live, "next_track": self._next_track}

    def find(self, stretch: Stretch) -> Bodies:
        follower, surveys = self._follower(stretch), dict[int, Survey]()
        self._schedule.restless = stretch.restlessness(self._schedule.restless)
        keyframes = stretch.keyframes(self._pace.body_s)
        present = [PersonPath.resumed(state, stretch) for state in self._live] if stretch.continues else []
        unclaimed, first_new = dict[int, list[Candidate]](), self._next_track

        def surveyor(index: int, need: Need) -> list[Candidate] | None:
            if found := self._survey_if_due(stretch, index, need, present):
                surveys[index] = found
            return found.people if found else None

        if not stretch.continues:
            self._memory = Memory(stretch.images[0].frame)
            surveys[0] = self._first_survey(stretch)
            present = self._welcome(follower, surveys[0].people, [], 0)
        paths = list(present)
        for place, (start, index) in enumerate(pairwise(keyframes), 1):
            self._schedule.note_motion(stretch, start, index)
            clear = {path.track for path in present if path.fix_at(start).seen.head.score > CLEAR_HEAD}
            present, others = follower.step(present, start, index, lambda _: [], surveyor)
            if clear - {path.track for path in present}:
                self._schedule.note_loss(stretch.images[index])
            if others := others or self._glance(stretch, index):
                new = self._welcome(follower, others, present, index)
                self._follow_back(follower, new, keyframes[place::-1], partial(places_of, list(paths)), unclaimed)
                unclaimed[index] = [
                    seen for seen in others if all(seen.head is not p.fixes[index].seen.head for p in new)
                ]
                present, paths = present + new, paths + new
        self._live = [path.state(stretch.last) for path in present]
        self._late = [p.state(0) for p in paths if stretch.continues and p.track >= first_new and p.covers(0)]
        self._remember(stretch, keyframes, paths)
        peaks = {index: [hand for hand in found.hands if hand.score > LIKELY_HAND] for index, found in surveys.items()}
        spots = {
            index: [Spot(Crop(hand.centre[0], hand.centre[1], 2.6 * hand.size), peak=hand) for hand in hands]
            for index, hands in peaks.items()
        }
        return Bodies(stretch, list(paths), spots)

    def earlier(self, stretch: Stretch, recall: Recall) -> Iterator[Bodies]:
        """The past of those whom `find` has just followed back to the start of its stretch, latest first."""
        late, first = self._late, stretch.images[0]
        frame, oldest = first.frame, max(self._memory.first_frame, self._memory.heads[0][1])
        while late and frame > oldest and (before := recall(frame, oldest)):
            paths = [PersonPath.resumed(state, before, before.last) for state in late]
            bystanders = partial(self._remembered, before.images[0].frame, {path.track for path in paths})
            self._follow_back(self._follower(before), paths, before.keyframes(self._pace.body_s)[::-1], bystanders, {})
            late = [path.state(0) for path in paths if path.covers(0) and before.continues]
            frame = before.images[0].frame
            yield Bodies(before, list(paths), {})

    def _first_survey(self, stretch: Stretch) -> Survey:
        found = survey(self._detector, stretch.images[0], None)
        self._schedule.note_cut()
        self._note(stretch.images[0], found, [])
        return found

    def _survey_if_due(self, stretch: Stretch, index: int, need: Need, present: list[PersonPath]) -> Survey | None:
        image, schedule, memory = stretch.images[index], self._schedule, self._memory
        head_worn = may_be_head_worn(schedule.restless)
        explained = [_reach(path, index) for path in present]
        is_due = schedule.is_due(image, explained, head_worn)
        if not (schedule.is_needed(image, need) or is_due):
            return None
        # A frozen image is surveyed just as before, since at another size all that is in it would seem to move.
        if not schedule.is_frozen(image):
            # When only those who are followed need the detector, it need only look where they are.
            if not head_worn and not is_due and present:
                region = box_around(np.array(explained))
                if box_area(region.clip(0, image.size * 2)) < CLOSE_SHARE * math.prod(image.size):
                    schedule.looked_at = image.time_s
                    return survey_of(self._detector, image, memory.smallest_head or NO_HEAD, region)
            # Behind a lone speaker on a tripod, nobody is sought further off than the usual survey sees.
            memory.thorough = (head_worn or len(present) != 1) and schedule.wants_thorough(image)
            memory.sized_for = memory.smallest_head
        found = survey(self._detector, image, memory.sized_for, memory.thorough)
        self._note(image, found, explained)
        return found

    def _glance(self, stretch: Stretch, index: int) -> list[Candidate]:
        """Whoever can be seen cheaply between surveys. Offline there is no need: the detector is called at once."""
        return []

    def _note(self, image: Image, found: Survey, explained: list[Array]) -> None:
        self._schedule.has_own_hands = any(hand.wearer > 0.5 and hand.score > LIKELY_HAND for hand in found.hands)
        self._schedule.note_survey(image, explained)
        self._note_sizes(found)

    def _note_sizes(self, found: Survey) -> None:
        heads = [seen.head.width for seen in found.people if seen.box[4] and seen.head.score > LIKELY_HEAD]
        self._memory.smallest_head = min((width for width in heads if width > SMALLEST_HEAD), default=NO_HEAD)

    def _welcome(
        self, follower: Follower, people: list[Candidate], present: list[PersonPath], index: int
    ) -> list[PersonPath]:
        new = follower.newcomers(people, present, index, self._next_track)
        self._next_track += len(new)
        if any(path.at(index).is_read for path in new):
            self._schedule.note_newcomer()
        return new

    def _follow_back(
        self,
        follower: Follower,
        paths: list[PersonPath],
        keyframes: list[int],
        bystanders: Places,
        unclaimed: dict[int, list[Candidate]],
    ) -> None:
        """What an earlier survey saw too faintly to start a track is enough to go on with one."""

        def surveyor(index: int, need: Need) -> list[Candidate] | None:
            if index in unclaimed or not need:
                return unclaimed.get(index)
            return self._look_back(follower.stretch.images[index], _around(paths, index), bystanders(index))

        for start, index in pairwise(keyframes):
            if paths:
                paths, left = follower.step(paths, start, index, bystanders, surveyor)
                if index in unclaimed:
                    unclaimed[index] = left

    def _look_back(self, image: Image, region: Array, bystanders: list[Place]) -> list[Candidate] | None:
        """Left to itself, the body network would make a second person of a bystander's shoulder."""
        people = survey_of(self._detector, image, self._memory.smallest_head or NO_HEAD, region).people
        return [
            seen
            for seen in people
            if seen.head.score
            and all(math.dist(seen.head.centre, o.face) > ONE_HEAD * seen.head.width for o in bystanders)
        ]

    def _remembered(self, first: int, besides: set[int], index: int) -> list[Place]:
        places = min(self._memory.heads, key=lambda heads: abs(heads[1] - first - index))[2]
        return [Place(np.array(face), np.array(face), width) for track, *face, width in places if track not in besides]

    def _remember(self, stretch: Stretch, keyframes: list[int], paths: list[PersonPath]) -> None:
        heads = [heads for heads in self._memory.heads if heads[0] > stretch.times[-1] - FOLLOWED_BACK_S]
        for index in keyframes[bool(heads) :]:
            places = [(path.track, place_of(path.fix_at(index).seen)) for path in paths if path.covers(index)]
            rows = [[track, *np.round([*place.face, place.width], 1).tolist()] for track, place in places]
            heads.append([stretch.times[index], stretch.images[index].frame, rows])
        self._memory.heads = heads


def _around(paths: list[PersonPath], index: int) -> Array:
    return box_around(np.array([_reach(path, index) for path in paths]))


def _reach(path: PersonPath, index: int) -> Array:
    """The box in which a person's own movements change the image."""
    body, box = path.at(index), path.fix_at(index).seen.box
    points = np.vstack([box[:2], box[2:4], arm_ends(body.points), body.points[HIPS]])
    return np.concatenate([points.min(axis=0) - 1.2 * body.width, points.max(axis=0) + 1.2 * body.width])
