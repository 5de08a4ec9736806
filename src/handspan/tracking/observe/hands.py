"""Finding hands by both routes: from the end of an arm, and from a palm or hand found on its own."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from handspan.model.evidence import SIGHTING, Evidence
from handspan.model.geometry import Array, Crop, length
from handspan.model.skeleton import arm_ends, distance_from_trunk, face_centre, hand_centre, hand_length
from handspan.networks.body import Body
from handspan.networks.detectors import PALMS, Detection, detect
from handspan.networks.hand import Hand, crop_of_palm, recrop
from handspan.networks.people import HandPeak
from handspan.networks.runtime import Runtime
from handspan.tracking.observe.arms import Arms
from handspan.tracking.observe.bodies import Bodies
from handspan.tracking.observe.hand_paths import FOUND, SURE, HandFollower, HandPath
from handspan.tracking.observe.pace import Pace
from handspan.tracking.observe.peak_paths import PeakFollower
from handspan.tracking.observe.shots import Stretch

CLEAR_PEAK = 0.4  # a score of the person detector's
CLEAR_BODY = 0.65  # a reading's quality


class HandFinder:
    """Finds the hands that go with the bodies of each stretch, and writes down both."""

    def __init__(self, runtime: Runtime, pace: Pace, state: dict[str, Any] | None = None) -> None:
        self._runtime, self._pace = runtime, pace
        self._next_track = state["next_track"] if state else 0
        live = state["live"] if state else []
        self._live = {track: Hand(np.array(points), score, right) for track, (points, score, right) in live}
        peaks = state["peaks"] if state else []
        self._peaks = {track: (HandPeak(np.array(at), *rest), time_s) for track, ((at, *rest), time_s) in peaks}

    def state(self) -> dict[str, Any]:
        return {"next_track": self._next_track, "live": list(self._live.items()), "peaks": list(self._peaks.items())}

    def observe(self, bodies: Bodies) -> Evidence:
        stretch = bodies.stretch
        hands = HandFollower(self._runtime, self._pace, stretch, self._next_track)
        hands.resume(self._live if stretch.continues else {})
        people = [Arms(bodies, path, hands) for path in bodies.paths]
        for arms in people:
            arms.probe_readings()
        probe_spots(bodies, hands)
        for arms in people:
            arms.fill_gaps()
        found = {index: [spot.peak for spot in spots if spot.peak] for index, spots in bodies.spots.items()}
        follower = PeakFollower(stretch, hands.next_track, self._peaks if stretch.continues else {})
        peaks = follower.follow(found)
        self._peaks, self._next_track = follower.live, follower.next_track
        going_on = worth_following(bodies, people, hands, [peak for peak, _ in self._peaks.values()])
        self._live = {path.track: path.readings[stretch.last] for path in going_on}
        return evidence_of(stretch, people, hands, peaks)


def evidence_of(stretch: Stretch, people: list[Arms], hands: HandFollower, peaks: Array) -> Evidence:
    nothing = Evidence.empty()
    found = Evidence(
        stretch.rows(),
        np.concatenate([nothing.bodies, *(arms.rows() for arms in people)]),
        np.concatenate([nothing.hands, *(path.rows(stretch) for path in hands.paths)]),
        nothing.blobs,
        np.concatenate([nothing.heads, *(arms.heads() for arms in people)]),
        peaks,
        np.array([arms.sighting() for arms in people], SIGHTING),
    )
    return found.between(found.frames["frame"][0], found.frames["frame"][-1] + 1)


def probe_spots(bodies: Bodies, hands: HandFollower) -> None:
    for index, spots in bodies.spots.items():
        people = [path.at(index) for path in bodies.at(index)]
        for crop, palm, peak in spots:
            if peak is not None:
                _probe_peak(hands, index, crop, peak, people)
            elif palm is None:
                crop = recrop(hands.runtime, bodies.stretch.images[index], crop)
                if not any(_lies_on(body, crop.centre, crop.side / 2) for body in people):
                    hands.probe(index, crop, least=SURE)
            elif not _is_explained(palm, [path.points[index] for path in hands.at(index)], people):
                hands.probe(index, crop)


def _probe_peak(hands: HandFollower, index: int, crop: Crop, peak: HandPeak, people: list[Body]) -> None:
    if any(math.dist(hand_centre(path.points[index]), peak.centre) < 0.45 * peak.size for path in hands.at(index)):
        return
    if any(body.quality > CLEAR_BODY and _is_elbow_or_trunk(body, peak.centre) for body in people):
        return
    image = hands.stretch.images[index]
    if hands.probe(index, recrop(hands.runtime, image, crop)) < FOUND and peak.score > CLEAR_PEAK:
        # The hand network needs the hand upright, and the palm detector knows better which way that is.
        for palm in detect(hands.runtime, PALMS, image, crop._replace(side=1.7 * crop.side), 0.35)[:1]:
            hands.probe(index, crop_of_palm(palm))


def _is_elbow_or_trunk(body: Body, centre: Array) -> bool:
    """Both networks can take those for a hand."""
    return bool(distance_from_trunk(body.points, centre) < body.width < length(arm_ends(body.points) - centre).min())


def _is_explained(palm: Detection, hands: list[Array], people: list[Body]) -> bool:
    """Whether a palm is a hand already followed, or a face, which the hand networks often take for one."""
    if any(math.dist(palm.centre, (hand[0] + hand[9]) / 2) < 0.25 * hand_length(hand) for hand in hands):
        return True
    return any(math.dist(palm.centre, face_centre(body.points)) < 0.55 * body.width for body in people)


def worth_following(
    bodies: Bodies, people: list[Arms], hands: HandFollower, peaks: Sequence[HandPeak] = ()
) -> list[HandPath]:
    """The hands to take into the next stretch. The network can hold on to a forearm or a bald head for ever."""
    last = bodies.stretch.last
    held = {hand.track for arms in people for hand in arms.held(last) if hand}
    sure = [path.at(last) for path, arms in zip(bodies.paths, people, strict=True) if arms.are_accounted_for(last)]

    def is_stuck(points: Array) -> bool:
        centre = hand_centre(points)
        is_detected = any(peak.score > CLEAR_PEAK and math.dist(peak.centre, centre) < peak.size / 2 for peak in peaks)
        return not is_detected and any(_lies_on(body, centre, float(hand_length(points))) for body in sure)

    return [path for path in hands.at(last) if path.track in held or not is_stuck(path.points[last])]


def _lies_on(body: Body, centre: Array, hand_size: float) -> bool:
    """Whether something is on a person's head, chest or arms, and too small to be a hand much nearer the camera."""
    return hand_size < 2.2 * body.width and bool(distance_from_trunk(body.points, centre) < 0.5 * body.width)
