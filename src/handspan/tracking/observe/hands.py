"""The third stage of the neural method: finding hands at the ends of arms and at seeds, and writing the evidence."""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.evidence import SIGHTING, Evidence
from handspan.model.geometry import Array, Crop, length
from handspan.model.skeleton import arm_ends, distance_from_trunk, face_centre, hand_centre, hand_length
from handspan.networks.body import BodyReading
from handspan.networks.hand import HandProposal, HandReading
from handspan.networks.people import HandPeak
from handspan.networks.registry import Networks
from handspan.tracking.observe.arms import Arms
from handspan.tracking.observe.bodies import SavedState, SegmentBodies
from handspan.tracking.observe.hand_tracklets import HandFollower, HandTracklet
from handspan.tracking.observe.pace import Pace
from handspan.tracking.observe.peak_tracklets import PeakFollower
from handspan.tracking.observe.shots import Segment


class HandSeedParameters(NamedTuple):
    """Which detected hands are shown to the hand network, and which followed ones are dropped as false."""

    followed_peak: Annotated[float, "Distance within which a peak is a followed hand, in the peak's sizes"] = 0.45
    followed_palm: Annotated[float, "Distance within which a palm is a followed hand's, in hand lengths"] = 0.25
    palm_on_face: Annotated[float, "Distance from a face within which a palm is that face, in face widths"] = 0.55
    palm_crop: Annotated[float, "Side of the crop searched for a peak's palm, in sides of the peak's crop"] = 1.7
    on_body: Annotated[float, "Distance from the trunk or an arm within which a hand is on it, in face widths"] = 0.5
    nearer_hand: Annotated[float, "Size from which a hand is in front of a body, not on it, in face widths"] = 2.2


HAND_SEEDS = HandSeedParameters()


class NeuralHandFinder:
    """Finds the hands that go with the bodies of each segment, and writes down both."""

    def __init__(self, networks: Networks, pace: Pace, state: SavedState) -> None:
        self._networks, self._pace, self._next_id = networks, pace, state.get("next_id", 0)
        self._active = {
            tracklet_id: HandReading(np.array(points), *rest)
            for tracklet_id, (points, *rest) in state.get("active", ())
        }
        self._peaks = {
            tracklet_id: (HandPeak(np.array(centre), *rest), time_s)
            for tracklet_id, ((centre, *rest), time_s) in state.get("peaks", ())
        }

    def state(self) -> SavedState:
        return {"next_id": self._next_id, "active": list(self._active.items()), "peaks": list(self._peaks.items())}

    def observe(self, bodies: SegmentBodies) -> Evidence:
        segment, networks = bodies.segment, self._networks
        hands = HandFollower(networks.hand, self._pace, segment, self._next_id)
        hands.resume(self._active if segment.continues else {})
        people = [Arms(networks.body, bodies, tracklet, hands) for tracklet in bodies.tracklets]
        for arms in people:
            arms.probe_readings()
        probe_seeds(networks, bodies, hands)
        for arms in people:
            arms.fill_gaps()
        found = {index: [seed.peak for seed in seeds if seed.peak] for index, seeds in bodies.hand_seeds.items()}
        follower = PeakFollower(segment, hands.next_id, self._peaks if segment.continues else {})
        peak_rows = follower.follow(found)
        self._peaks, self._next_id = follower.active, follower.next_id
        clear = [peak for peak, _ in self._peaks.values() if peak.score > networks.people.thresholds.clear_hand]
        self._active = {hand.id: hand.readings[segment.last] for hand in worth_following(bodies, people, hands, clear)}
        return evidence_of(segment, people, hands, peak_rows)


def evidence_of(segment: Segment, people: list[Arms], hands: HandFollower, peaks: Array) -> Evidence:
    """Without the image that a segment shares with the one before."""
    nothing = Evidence.empty()
    found = Evidence(
        segment.rows(),
        np.concatenate([nothing.bodies, *(arms.rows() for arms in people)]),
        np.concatenate([nothing.hands, *(tracklet.rows(segment) for tracklet in hands.tracklets)]),
        nothing.blobs,
        np.concatenate([nothing.heads, *(arms.head_rows() for arms in people)]),
        peaks,
        np.array([arms.sighting() for arms in people], SIGHTING),
    )
    return found.between(found.frames["frame"][0], found.frames["frame"][-1] + 1)


def probe_seeds(networks: Networks, bodies: SegmentBodies, hands: HandFollower) -> None:
    """Run the hand network at each seed that nothing else explains."""
    for index, seeds in bodies.hand_seeds.items():
        people = [tracklet.at(index) for tracklet in bodies.at(index)]
        for crop, palm, peak in seeds:
            if peak is not None:
                _probe_peak(networks, hands, index, crop, peak, people)
            elif palm is None:
                crop = hands.network.refine_crop(bodies.segment.images[index], crop)
                if not any(_lies_on(body, crop.centre, crop.side / 2) for body in people):
                    hands.probe(index, crop, is_guess=True)
            elif not _is_explained(palm, [hand.points[index] for hand in hands.at(index)], people):
                hands.probe(index, crop)


def _probe_peak(
    networks: Networks, hands: HandFollower, index: int, crop: Crop, peak: HandPeak, people: list[BodyReading]
) -> None:
    reach = HAND_SEEDS.followed_peak * peak.size
    if any(math.dist(hand_centre(hand.points[index]), peak.centre) < reach for hand in hands.at(index)):
        return
    if any(body.quality > networks.body.thresholds.clear and _is_elbow_or_trunk(body, peak.centre) for body in people):
        return
    image, network = hands.segment.images[index], hands.network
    score = hands.probe(index, network.refine_crop(image, crop))
    if score < network.thresholds.found and peak.score > networks.people.thresholds.clear_hand:
        # The hand must be upright in its crop, and the palm detector knows better which way that is.
        for palm in network.detect(image, crop._replace(side=HAND_SEEDS.palm_crop * crop.side))[:1]:
            hands.probe(index, palm.crop)


def _is_elbow_or_trunk(body: BodyReading, centre: Array) -> bool:
    """Both the person detector and the hand network can take those for a hand."""
    return bool(distance_from_trunk(body.points, centre) < body.width < length(arm_ends(body.points) - centre).min())


def _is_explained(palm: HandProposal, hands: list[Array], people: list[BodyReading]) -> bool:
    """Whether a palm is a hand already followed, or a face, which the hand network often takes for one."""
    for hand in hands:
        if math.dist(palm.centre, (hand[0] + hand[9]) / 2) < HAND_SEEDS.followed_palm * hand_length(hand):
            return True
    return any(
        math.dist(palm.centre, face_centre(body.points)) < HAND_SEEDS.palm_on_face * body.width for body in people
    )


def worth_following(
    bodies: SegmentBodies, people: list[Arms], hands: HandFollower, clear_peaks: Sequence[HandPeak] = ()
) -> list[HandTracklet]:
    """The hands to take into the next segment. The network can hold on to a forearm or a bald head for ever.

    So a hand is dropped if it lies on someone whose two hands are elsewhere, unless the person detector sees it.
    """
    last = bodies.segment.last
    on_arms = {hand.id for arms in people for hand in arms.hands_at(last) if hand}
    complete = [
        body.at(last) for body, arms in zip(bodies.tracklets, people, strict=True) if arms.are_accounted_for(last)
    ]

    def is_stuck(points: Array) -> bool:
        centre = hand_centre(points)
        is_detected = any(math.dist(peak.centre, centre) < peak.size / 2 for peak in clear_peaks)
        return not is_detected and any(_lies_on(body, centre, float(hand_length(points))) for body in complete)

    return [hand for hand in hands.at(last) if hand.id in on_arms or not is_stuck(hand.points[last])]


def _lies_on(body: BodyReading, centre: Array, hand_size: float) -> bool:
    """Whether something is on a person's head, chest or arms, and too small to be a hand much nearer the camera."""
    is_small = hand_size < HAND_SEEDS.nearer_hand * body.width
    return is_small and bool(distance_from_trunk(body.points, centre) < HAND_SEEDS.on_body * body.width)
