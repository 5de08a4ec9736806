"""Following hands through a segment, whoever they belong to."""

import math
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.evidence import HAND, SAME_HAND
from handspan.model.geometry import Array, Crop, depth_inside, length
from handspan.model.skeleton import hand_centre, hand_length
from handspan.networks.hand import HandNetwork, HandReading
from handspan.tracking.observe.appearance import median_colour
from handspan.tracking.observe.flow import FlowTracker, interpolate
from handspan.tracking.observe.pace import Pace, has_room
from handspan.tracking.observe.shots import Segment


class HandFollowingParameters(NamedTuple):
    """Following a hand from one reading to the next."""

    longest_slip: Annotated[float, "Furthest that a reading may be from where flow put it, in hand lengths"] = 1.0
    retry_crop: Annotated[float, "Side of the crop for a second try at a lost hand, in sides of the first"] = 1.5
    least_in_view: Annotated[int, "Fewest landmarks inside the image of a hand that is followed"] = 4
    early_s: Annotated[float, "How early a reading may be, so that uneven frame times do not delay it"] = 0.01


HAND_FOLLOWING = HandFollowingParameters()
FLOW_LANDMARKS = [0, 2, 5, 6, 9, 10, 13, 14, 17]  # the palm and first joints, which move together


def hand_flow(segment: Segment, index: int, points: Array, velocity: Array | None = None) -> FlowTracker:
    """Follows the hand that has these landmarks on image `index`."""
    return FlowTracker(segment, index, points[FLOW_LANDMARKS], float(hand_length(points)), velocity)


@dataclass
class HandTracklet:
    """One hand within a segment. Each dictionary is by image index."""

    id: int
    points: dict[int, Array] = field(default_factory=dict)  # read or propagated
    readings: dict[int, HandReading] = field(default_factory=dict)
    slips: dict[int, float] = field(default_factory=dict)  # of each reading from where flow put it, in hand lengths

    @property
    def score(self) -> float:
        return sum(hand.score for hand in self.readings.values()) / len(self.readings)

    def add(self, index: int, hand: HandReading, slip: float = 0.0) -> None:
        self.points[index], self.readings[index], self.slips[index] = hand.points, hand, slip

    def rows(self, segment: Segment) -> Array:
        indices, read = sorted(self.points), sorted(self.readings)
        rows = np.zeros(len(indices), HAND)
        rows["frame"] = np.array(indices) + segment.images[0].frame
        rows["tracklet"] = self.id
        rows["detected"] = [index in self.readings for index in indices]
        rows["points"] = [self.points[index] for index in indices]
        rows["score"] = np.interp(indices, read, [self.readings[index].score for index in read])
        rows["right"] = np.interp(indices, read, [self.readings[index].right for index in read])
        best = max(read, key=lambda index: self.readings[index].score)
        rows["colour"] = median_colour(segment.images[best], self.points[best])
        rows["slip"] = [self.slips.get(index, 0.0) for index in indices]
        return rows


@dataclass
class HandFollower:
    """The hands of one segment."""

    network: HandNetwork
    pace: Pace
    segment: Segment
    next_id: int
    tracklets: list[HandTracklet] = field(default_factory=list)

    def resume(self, active: dict[int, HandReading]) -> None:
        """Go on with the hands that the previous segment ended with, given by tracklet."""
        for tracklet_id, hand in active.items():
            self.tracklets.append(tracklet := HandTracklet(tracklet_id))
            tracklet.add(0, hand)
            self._extend(tracklet, self.segment.last)

    def at(self, index: int) -> list[HandTracklet]:
        return [tracklet for tracklet in self.tracklets if index in tracklet.points]

    def probe(self, index: int, crop: Crop, is_guess: bool = False) -> float:
        """Look for a hand in a crop, and follow it both ways if it is a new one. Returns the network's score."""
        image, network, scores = self.segment.images[index], self.network, self.network.thresholds
        hand = network.read(image, crop, careful=False)
        if hand.score > scores.faint and not self._is_followed(index, hand):
            # The first crop is rough; a real hand scores higher in its own, and a false one lower.
            hand = network.read(image, network.crop_of_hand(hand.points), careful=True)
        least = scores.sure if is_guess else scores.found
        if hand.score > least and self._is_in_view(index, hand) and not self._is_followed(index, hand):
            tracklet = HandTracklet(self.next_id)
            self.next_id += 1
            tracklet.add(index, hand)
            self._extend(tracklet, self.segment.last)
            self._extend(tracklet, 0)
            self.tracklets.append(tracklet)
        return hand.score

    def read(self, tracklet: HandTracklet, index: int, expected: Array) -> bool:
        """Add a reading near the `expected` landmarks, if the hand is there."""
        network, scores = self.network, self.network.thresholds
        image, crop = self.segment.images[index], network.crop_of_hand(expected)
        # Quick readings can drift onto something that is no hand, so once a segment a careful one checks them.
        in_doubt = index == self.segment.last and bool(tracklet.readings) and tracklet.score < scores.beyond_doubt
        hand = network.read(image, crop, careful=in_doubt)
        if hand.score < scores.found:
            wider = crop._replace(side=HAND_FOLLOWING.retry_crop * crop.side)
            hand = network.read(image, network.refine_crop(image, wider), careful=True)
        slip = math.dist(hand_centre(hand.points), hand_centre(expected)) / float(hand_length(expected))
        if hand.score < scores.found or slip > HAND_FOLLOWING.longest_slip or not self._is_in_view(index, hand):
            return False
        if self._is_followed(index, hand, besides=tracklet):
            return False
        tracklet.add(index, hand, slip)
        return True

    def _extend(self, tracklet: HandTracklet, goal: int) -> None:
        """Alternate optical flow and readings toward the segment's first or last image, until the hand is lost."""
        start, direction = (max(tracklet.readings), 1) if goal else (min(tracklet.readings), -1)
        while start != goal:
            points, reading = tracklet.points[start], tracklet.readings[start]
            flow = hand_flow(self.segment, start, points)
            flow.step(direction)
            while flow.index != goal and not self._is_due(start, flow):
                flow.step(direction)
            offsets, half = np.array(flow.offsets), abs(flow.index - start) // 2
            is_frozen = self.segment.is_unchanged(start, flow.index, self.network.crop_of_hand(points))
            if is_frozen and not self._is_followed(flow.index, reading, tracklet):
                tracklet.add(flow.index, reading)
            elif not self.read(tracklet, flow.index, points + offsets[-1]):
                if half > 1 and self.read(tracklet, start + direction * half, points + offsets[half]):
                    self._fill(tracklet, start, start + direction * half, offsets[: half + 1])
                return
            self._fill(tracklet, start, flow.index, offsets)
            start = flow.index

    def _is_due(self, start: int, flow: FlowTracker) -> bool:
        waited, pace = abs(self.segment.times[flow.index] - self.segment.times[start]), self.pace
        has_moved = flow.travel > pace.hand_travel and waited >= pace.shortest_s
        return has_moved or waited >= pace.hand_s - HAND_FOLLOWING.early_s

    def _fill(self, tracklet: HandTracklet, start: int, end: int, offsets: Array) -> None:
        """Place the hand between two readings. Where flow and network disagree, read halfway and do both halves."""
        steps = abs(end - start)
        if steps < 2:
            return
        indices = range(start, end, 1 if end > start else -1)
        first, last = tracklet.points[start], tracklet.points[end]
        points = interpolate(first, last, offsets)
        tracklet.points.update(zip(indices[1:], points[1:-1], strict=True))
        slip = math.dist(hand_centre(first) + offsets[-1] - offsets[0], hand_centre(last)) / hand_length(last)
        half, gap_s = steps // 2, abs(self.segment.times[end] - self.segment.times[start])
        if (
            slip > self.pace.hand_slip
            and has_room(self.pace, gap_s)
            and self.read(tracklet, indices[half], points[half])
        ):
            self._fill(tracklet, start, indices[half], offsets[: half + 1])
            self._fill(tracklet, indices[half], end, offsets[half:])

    def _is_in_view(self, index: int, hand: HandReading) -> bool:
        inside = depth_inside(hand.points, self.segment.images[index].size) > 0
        return bool(inside.sum() >= HAND_FOLLOWING.least_in_view)

    def _is_followed(self, index: int, hand: HandReading, besides: HandTracklet | None = None) -> bool:
        limit = SAME_HAND * hand_length(hand.points)
        others = (tracklet.points[index] for tracklet in self.at(index) if tracklet is not besides)
        return any(length(points - hand.points).mean() < limit for points in others)
