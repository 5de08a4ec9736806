"""Observing one image at a time, with no look ahead.

The finders are those of the offline pipeline. What differs is when they run: a round of work is spread over
successive images, so that no one image is slow, and optical flow carries everything in between.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from handspan.model.evidence import Evidence
from handspan.model.geometry import Array, depth_inside
from handspan.model.settings import Settings
from handspan.model.skeleton import LEFT, RIGHT, arm_ends, arm_landmarks, hand_length
from handspan.networks.body import Body
from handspan.networks.detr import Detr
from handspan.networks.hand import Hand
from handspan.networks.runtime import Runtime
from handspan.tracking.observe import hand_paths
from handspan.tracking.observe.arms import HAND_GRID, IN_VIEW, Arms
from handspan.tracking.observe.bodies import Bodies, BodyFinder
from handspan.tracking.observe.body_paths import BodyPath
from handspan.tracking.observe.flow import Carrier
from handspan.tracking.observe.hand_paths import HandFollower, HandPath
from handspan.tracking.observe.hands import evidence_of, probe_spots, worth_following
from handspan.tracking.observe.pace import LIVE
from handspan.tracking.observe.people.background import BackgroundFinder
from handspan.tracking.observe.published.finder import ColourFinder
from handspan.tracking.observe.search import Spot
from handspan.tracking.observe.shots import ShotFinder, Stretch
from handspan.video.image import Image

UNHURRIED_S = 0.06  # between images; at so low a rate a whole round fits into each
RACING = 0.3  # face widths that an arm has moved, at which its body is read whatever else is due
THOROUGH_S = 0.8  # between looks for a hand at arms' ends that show no skin


class Seen(NamedTuple):
    """Where things are on the newest image, by track."""

    bodies: dict[int, Array]
    hands: dict[int, Array]
    read: set[tuple[str, int]]  # those that a network looked at
    evidence: Evidence | None  # of this image, at the end of a round
    cut: bool
    is_news: bool = True  # the evidence has a hand that was not followed before


@dataclass
class _Body:
    path: BodyPath
    body: Body
    carriers: dict[int | None, Carrier]  # of the head and shoulders, and of each arm's end
    free: set[int] = field(default_factory=lambda: {LEFT, RIGHT})  # arms with no followed hand

    def now(self) -> Body:
        shift = self.carriers[None].offsets[-1]
        points = self.body.points + shift
        for side in self.carriers.keys() - {None}:
            points[arm_landmarks(side or 0)] += self.carriers[side].offsets[-1] - shift
        return self.body._replace(points=points, marks=self.body.marks + shift)


@dataclass
class _Hand:
    hand: Hand
    read_at: float
    carrier: Carrier
    slip: float = 0.0  # the largest of this round


class _OneImage(HandFollower):
    def _extend(self, path: HandPath, goal: int) -> None:
        """There is nothing ahead to follow a new hand into, and what lies behind has been sent."""


def _finder_for(runtime: Runtime, settings: Settings) -> BackgroundFinder | BodyFinder:
    by_faces = settings.method != "neural"
    if settings.finder == "faces":
        return BodyFinder(runtime, LIVE, by_faces)
    detector = Detr(runtime)
    detector.load()
    return BackgroundFinder(runtime, detector, by_faces)


class ColourObserver:
    """The published methods are causal as they are."""

    def __init__(self, runtime: Runtime, settings: Settings) -> None:
        self._shots, self._hands = ShotFinder(stills=False), ColourFinder(settings)
        self._bodies = _finder_for(runtime, settings)

    def observe(self, image: Image) -> Seen:
        (step,) = self._shots.divide([image])
        return Seen({}, {}, set(), self._hands.observe(self._bodies.find(step)), not step.continues)


class NeuralObserver:
    def __init__(self, runtime: Runtime, settings: Settings) -> None:
        self._runtime, self._shots = runtime, ShotFinder(stills=False)
        self._finder = _finder_for(runtime, settings)
        self._round = Stretch([], [], continues=False)  # the images since bodies were read
        self._bodies: list[_Body] = []
        self._hands: dict[int, _Hand] = {}
        self._spots: list[Spot] | None = None  # where to look for hands; None once that is done
        self._next_track, self._thorough_at, self._lost_a_hand = 0, -np.inf, False
        self._surprise = 0.0  # how far the last reading moved an arm from where flow had it

    def observe(self, image: Image) -> Seen:
        (step,) = self._shots.divide([image])
        at_once = not step.continues or step.times[1] - step.times[0] > UNHURRIED_S
        if step.continues:
            self._round.append(image, step.cameras[1])
        else:
            self._round, self._bodies, self._hands = step, [], {}
        for carrier in self._carriers():
            carrier.step(1)
        reads_bodies = at_once or self._bodies_are_due()
        now = Stretch([image], step.cameras[-1:], continues=False)
        hands = _OneImage(self._runtime, LIVE, now, self._next_track)
        read = self._follow_hands(hands, in_a_hurry=reads_bodies and not at_once)
        reads_bodies |= self._lost_a_hand and self._spots is None
        is_overdue = self._spots is not None
        if reads_bodies:
            read |= self._read_bodies()
        evidence, known = None, self._next_track
        if self._spots is not None and (at_once or is_overdue or not reads_bodies):
            evidence = self._find_hands(now, hands, self._spots)
            evidence.frames["cut"] = not step.continues
        bodies = {body.path.track: body.now().points for body in self._bodies}
        places = {track: each.hand.points + each.carrier.offsets[-1] for track, each in self._hands.items()}
        return Seen(bodies, places, read, evidence, not step.continues, at_once or self._next_track > known)

    def _carriers(self) -> list[Carrier]:
        of_bodies = (carrier for body in self._bodies for carrier in body.carriers.values())
        return [*of_bodies, *(hand.carrier for hand in self._hands.values())]

    def _bodies_are_due(self) -> bool:
        """Sooner, the further an arm with no followed hand has moved: flow does not keep up with a quick one."""
        waited = self._round.times[-1] - self._round.times[0] + 0.005
        travels = (body.carriers[side].travel for body in self._bodies for side in body.carriers.keys() - {None})
        travel = max(self._surprise, *travels, 0)
        if travel > RACING:
            return True
        is_urgent = self._lost_a_hand or travel > LIVE.arm_travel
        return self._spots is None and waited >= (LIVE.shortest_s if is_urgent else LIVE.body_s)

    def _follow_hands(self, hands: HandFollower, in_a_hurry: bool) -> set[tuple[str, int]]:
        read, time_s = set(), hands.stretch.times[0]
        for track, each in list(self._hands.items()):
            path, expected = HandPath(track), each.hand.points + each.carrier.offsets[-1]
            patience = 2 if in_a_hurry else 1
            if each.carrier.travel < patience * LIVE.hand_travel and time_s - each.read_at < patience * LIVE.hand_s:
                path.add(0, each.hand._replace(points=expected), each.slip)
            elif hands.read(path, 0, expected):
                path.slips[0] = max(path.slips[0], each.slip)
                self._keep(path, time_s, each.carrier.velocity)
                read.add(("hand", track))
            else:
                del self._hands[track]
                self._lost_a_hand = True
                continue
            hands.paths.append(path)
        return read

    def _keep(self, path: HandPath, time_s: float, velocity: Array | None = None) -> None:
        points = path.points[0]
        carrier = Carrier(
            self._round, self._round.last, points[hand_paths.CARRIED], float(hand_length(points)), velocity
        )
        self._hands[path.track] = _Hand(path.readings[0], time_s, carrier, path.slips[0])

    def _read_bodies(self) -> set[tuple[str, int]]:
        """Ends one round and begins the next."""
        ended, found = self._round, self._finder.find(self._round)
        self._round = Stretch(ended.images[-1:], ended.cameras[-1:], continues=True)
        for each in self._hands.values():
            each.carrier.go_on_in(self._round)
        expected = {body.path.track: (arm_ends(body.now().points), body.free) for body in self._bodies}
        self._spots = [*(self._spots or ()), *found.spots.get(ended.last, ())]
        self._bodies, self._lost_a_hand, self._surprise = [], False, 0.0
        for path in found.at(ended.last):
            body = path.at(ended.last)
            carriers: dict[int | None, Carrier] = {
                None: Carrier(self._round, 0, *path.marks(ended.last, ended.images[-1].size))
            }
            for side, end in zip((LEFT, RIGHT), arm_ends(body.points), strict=True):
                if body.is_read and depth_inside(end, ended.images[-1].size) > IN_VIEW * body.width:
                    carriers[side] = Carrier(self._round, 0, end + HAND_GRID * body.width, body.width)
                    if path.track in expected and side in expected[path.track][1]:
                        self._surprise = max(self._surprise, math.dist(end, expected[path.track][0][side]) / body.width)
            self._bodies.append(_Body(path, body, carriers))
        return {("body", body.path.track) for body in self._bodies}

    def _find_hands(self, now: Stretch, hands: HandFollower, spots: list[Spot]) -> Evidence:
        time_s, paths = now.times[0], [each.path.alone(max(each.path.readings), each.now()) for each in self._bodies]
        bodies, thorough = Bodies(now, paths, {0: spots}), time_s - self._thorough_at > THOROUGH_S
        people = [Arms(bodies, path, hands) for path in paths]
        for arms in people:
            arms.probe(0, regardless=thorough)
        probe_spots(bodies, hands)
        self._next_track, self._spots = hands.next_track, None
        self._thorough_at = time_s if thorough else self._thorough_at
        kept = {path.track: path for path in worth_following(bodies, people, hands)}
        self._hands = {track: each for track, each in self._hands.items() if track in kept}
        for track, path in kept.items():
            if track not in self._hands:
                self._keep(path, time_s)
            self._hands[track].slip = 0.0
        for body, arms in zip(self._bodies, people, strict=True):
            for side, hand in enumerate(arms.held(0)):
                if hand:  # it is followed by itself, and its arm need not be
                    body.body = body.body._replace(points=body.now().points - body.carriers[None].offsets[-1])
                    body.carriers.pop(side, None)
                    body.free.discard(side)
        return evidence_of(now, people, hands, Evidence.empty().peaks)
