"""The neural method for live use: one image at a time, with no look ahead.

It works in rounds. Bodies are read on one image and hands are sought on the next, so that no one image is slow, and
optical flow propagates everything until the next round. The finders are those of the offline pipeline.
"""

import math
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.evidence import Evidence
from handspan.model.geometry import Array
from handspan.model.skeleton import LEFT, RIGHT, arm_ends, arm_landmarks
from handspan.networks.body import BodyReading
from handspan.networks.hand import HandReading
from handspan.networks.registry import Networks
from handspan.tracking.observe.arms import END_GRID, Arms, are_in_view
from handspan.tracking.observe.bodies import BodyFinder, SegmentBodies
from handspan.tracking.observe.body_tracklets import BodyTracklet
from handspan.tracking.observe.flow import FlowTracker
from handspan.tracking.observe.hand_tracklets import HandFollower, HandTracklet, hand_flow
from handspan.tracking.observe.hands import evidence_of, probe_seeds, worth_following
from handspan.tracking.observe.methods import LiveObservation
from handspan.tracking.observe.pace import LIVE
from handspan.tracking.observe.search import HandSeed
from handspan.tracking.observe.shots import Segment, ShotFinder
from handspan.video.image import Image


class LiveRoundParameters(NamedTuple):
    """When live tracking reads bodies and seeks hands."""

    slow_step_s: Annotated[float, "Time between images above which a whole round is done on each"] = 0.06
    racing: Annotated[float, "Motion of an arm with no followed hand that starts a round at once, in face widths"] = 0.3
    thorough_s: Annotated[float, "Time between looks for a hand at arms' ends that show no skin"] = 0.8
    busy_patience: Annotated[float, "Factor by which hands wait longer on an image on which bodies are read"] = 2
    early_s: Annotated[float, "How early a round may be, so that uneven frame times do not delay it"] = 0.005


LIVE_ROUNDS = LiveRoundParameters()


@dataclass
class _LiveBody:
    tracklet: BodyTracklet
    reading: BodyReading
    flow: FlowTracker  # of the head and shoulders
    arm_flows: dict[int, FlowTracker] = field(default_factory=dict)  # by side, of ends in view with no followed hand
    free: set[int] = field(default_factory=lambda: {LEFT, RIGHT})  # sides with no followed hand

    def now(self) -> BodyReading:
        shift = self.flow.offsets[-1]
        points = self.reading.points + shift
        for side, flow in self.arm_flows.items():
            points[arm_landmarks(side)] += flow.offsets[-1] - shift
        return self.reading._replace(points=points, axis=self.reading.axis + shift)


@dataclass
class _LiveHand:
    reading: HandReading
    read_at: float
    flow: FlowTracker
    slip: float = 0.0  # the largest of this round

    def now(self) -> Array:
        return self.reading.points + self.flow.offsets[-1]


class _OneImageFollower(HandFollower):
    def _extend(self, tracklet: HandTracklet, goal: int) -> None:
        """There is nothing ahead to follow a new hand into, and what lies behind has been reported."""


class NeuralObserver:
    propagates = True

    def __init__(self, networks: Networks, finder: BodyFinder) -> None:
        self._networks, self._finder, self._shots = networks, finder, ShotFinder(stills=False)
        self._round = Segment([], [], continues=False)  # the images since bodies were read
        self._bodies: list[_LiveBody] = []
        self._hands: dict[int, _LiveHand] = {}
        self._seeds: list[HandSeed] | None = None  # where to look for hands; None once this round has
        self._next_id, self._thorough_at, self._lost_a_hand = 0, -np.inf, False
        self._correction = 0.0  # how far the last reading moved an arm from where flow had it, in face widths

    def observe(self, image: Image) -> LiveObservation:
        (step,) = self._shots.divide([image])
        at_once = not step.continues or step.times[1] - step.times[0] > LIVE_ROUNDS.slow_step_s
        if step.continues:
            self._round.append(image, step.cameras[1])
        else:
            self._round, self._bodies, self._hands = step, [], {}
        for flow in self._flows():
            flow.step(1)
        reads_bodies = at_once or self._bodies_are_due()
        now = Segment([image], step.cameras[-1:], continues=False)
        hands = _OneImageFollower(self._networks.hand, LIVE, now, self._next_id)
        read = self._follow_hands(hands, is_busy=reads_bodies and not at_once)
        reads_bodies |= self._lost_a_hand and self._seeds is None
        is_overdue = self._seeds is not None
        if reads_bodies:
            read |= self._read_bodies()
        evidence, known = None, self._next_id
        if self._seeds is not None and (at_once or is_overdue or not reads_bodies):
            evidence = self._find_hands(now, hands, self._seeds)
            evidence.frames["cut"] = not step.continues
        return LiveObservation(
            {body.tracklet.id: body.now().points for body in self._bodies},
            {tracklet_id: hand.now() for tracklet_id, hand in self._hands.items()},
            read,
            evidence,
            cut=not step.continues,
            is_urgent=at_once or self._next_id > known,  # a new hand has no solved row to move
        )

    def _flows(self) -> list[FlowTracker]:
        of_bodies = (flow for body in self._bodies for flow in (body.flow, *body.arm_flows.values()))
        return [*of_bodies, *(hand.flow for hand in self._hands.values())]

    def _bodies_are_due(self) -> bool:
        """Sooner, the further an arm with no followed hand has moved: flow does not keep up with a quick one."""
        waited = self._round.times[-1] - self._round.times[0] + LIVE_ROUNDS.early_s
        travel = max([self._correction, *(flow.travel for body in self._bodies for flow in body.arm_flows.values())])
        if travel > LIVE_ROUNDS.racing:
            return True
        is_urgent = self._lost_a_hand or travel > LIVE.arm_travel
        return self._seeds is None and waited >= (LIVE.shortest_s if is_urgent else LIVE.body_s)

    def _follow_hands(self, hands: HandFollower, is_busy: bool) -> set[tuple[str, int]]:
        """Bring each hand to the newest image, by a reading if one is due. Returns those that were read."""
        read, time_s, patience = set(), hands.segment.times[0], LIVE_ROUNDS.busy_patience if is_busy else 1
        for tracklet_id, hand in list(self._hands.items()):
            tracklet, expected = HandTracklet(tracklet_id), hand.now()
            if hand.flow.travel < patience * LIVE.hand_travel and time_s - hand.read_at < patience * LIVE.hand_s:
                tracklet.add(0, hand.reading._replace(points=expected), hand.slip)
            elif hands.read(tracklet, 0, expected):
                tracklet.slips[0] = max(tracklet.slips[0], hand.slip)
                self._keep(tracklet, time_s, hand.flow.velocity)
                read.add(("hand", tracklet_id))
            else:
                del self._hands[tracklet_id]
                self._lost_a_hand = True
                continue
            hands.tracklets.append(tracklet)
        return read

    def _keep(self, tracklet: HandTracklet, time_s: float, velocity: Array | None = None) -> None:
        flow = hand_flow(self._round, self._round.last, tracklet.points[0], velocity)
        self._hands[tracklet.id] = _LiveHand(tracklet.readings[0], time_s, flow, tracklet.slips[0])

    def _read_bodies(self) -> set[tuple[str, int]]:
        """Ends one round and begins the next."""
        ended, found = self._round, self._finder.find(self._round)
        self._round, size = Segment(ended.images[-1:], ended.cameras[-1:], continues=True), ended.images[-1].size
        for hand in self._hands.values():
            hand.flow.continue_in(self._round)
        expected = {
            (body.tracklet.id, side): end
            for body in self._bodies
            for side, end in enumerate(arm_ends(body.now().points))
            if side in body.free
        }
        self._seeds = [*(self._seeds or ()), *found.hand_seeds.get(ended.last, ())]
        self._bodies, self._lost_a_hand, self._correction = [], False, 0.0
        for tracklet in found.at(ended.last):
            reading = tracklet.at(ended.last)
            body = _LiveBody(tracklet, reading, FlowTracker(self._round, 0, *tracklet.flow_points(ended.last, size)))
            ends, width = arm_ends(reading.points), reading.width
            for side in np.flatnonzero(are_in_view(ends, reading, size)).tolist():
                body.arm_flows[side] = FlowTracker(self._round, 0, ends[side] + END_GRID * width, width)
                if (tracklet.id, side) in expected:
                    self._correction = max(self._correction, math.dist(ends[side], expected[tracklet.id, side]) / width)
            self._bodies.append(body)
        return {("body", body.tracklet.id) for body in self._bodies}

    def _find_hands(self, now: Segment, hands: HandFollower, seeds: list[HandSeed]) -> Evidence:
        time_s = now.times[0]
        tracklets = [body.tracklet.on_one_image(max(body.tracklet.readings), body.now()) for body in self._bodies]
        bodies = SegmentBodies(now, tracklets, {0: seeds})
        thorough = time_s - self._thorough_at > LIVE_ROUNDS.thorough_s
        people = [Arms(self._networks.body, bodies, tracklet, hands) for tracklet in tracklets]
        for arms in people:
            arms.probe(0, regardless=thorough)
        probe_seeds(self._networks, bodies, hands)
        self._next_id, self._seeds = hands.next_id, None
        self._thorough_at = time_s if thorough else self._thorough_at
        kept = {tracklet.id: tracklet for tracklet in worth_following(bodies, people, hands)}
        self._hands = {tracklet_id: hand for tracklet_id, hand in self._hands.items() if tracklet_id in kept}
        for tracklet_id, tracklet in kept.items():
            if tracklet_id not in self._hands:
                self._keep(tracklet, time_s)
            self._hands[tracklet_id].slip = 0.0
        for body, arms in zip(self._bodies, people, strict=True):
            for side, hand in enumerate(arms.hands_at(0)):
                if hand:  # it has its own flow, so its arm's is folded into the reading and stopped
                    body.reading = body.reading._replace(points=body.now().points - body.flow.offsets[-1])
                    body.arm_flows.pop(side, None)
                    body.free.discard(side)
        return evidence_of(now, people, hands, Evidence.empty().peaks)
