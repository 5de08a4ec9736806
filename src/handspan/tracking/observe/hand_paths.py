"""Following hands through a stretch of images, whoever they belong to."""

import math
from dataclasses import dataclass, field

import numpy as np

from handspan.model.evidence import HAND, SAME_HAND
from handspan.model.geometry import Array, Crop, depth_inside, length
from handspan.model.skeleton import hand_centre, hand_length
from handspan.networks.hand import CAREFUL, QUICK, Hand, crop_of_hand, read_hand, recrop
from handspan.networks.runtime import Runtime
from handspan.tracking.observe.colour import median_colour
from handspan.tracking.observe.flow import Carrier, between
from handspan.tracking.observe.pace import Pace
from handspan.tracking.observe.shots import Stretch

CARRIED = [0, 2, 5, 6, 9, 10, 13, 14, 17]
FOUND, SURE = 0.5, 0.8  # the network's score
LONGEST_SLIP = 1.0


@dataclass
class HandPath:
    """One hand within a stretch, by image index."""

    track: int
    points: dict[int, Array] = field(default_factory=dict)
    readings: dict[int, Hand] = field(default_factory=dict)
    slips: dict[int, float] = field(default_factory=dict)

    @property
    def score(self) -> float:
        return sum(hand.score for hand in self.readings.values()) / len(self.readings)

    def add(self, index: int, hand: Hand, slip: float = 0.0) -> None:
        self.points[index], self.readings[index], self.slips[index] = hand.points, hand, slip

    def rows(self, stretch: Stretch) -> Array:
        indices, read = sorted(self.points), sorted(self.readings)
        rows = np.zeros(len(indices), HAND)
        rows["frame"] = np.array(indices) + stretch.images[0].frame
        rows["tracklet"] = self.track
        rows["detected"] = [index in self.readings for index in indices]
        rows["points"] = [self.points[index] for index in indices]
        rows["score"] = np.interp(indices, read, [self.readings[index].score for index in read])
        rows["right"] = np.interp(indices, read, [self.readings[index].right for index in read])
        best = max(read, key=lambda index: self.readings[index].score)
        rows["colour"] = median_colour(stretch.images[best], self.points[best])
        rows["slip"] = [self.slips.get(index, 0.0) for index in indices]
        return rows


@dataclass
class HandFollower:
    """The hands of one stretch."""

    runtime: Runtime
    pace: Pace
    stretch: Stretch
    next_track: int
    paths: list[HandPath] = field(default_factory=list)

    def resume(self, live: dict[int, Hand]) -> None:
        for track, hand in live.items():
            self.paths.append(HandPath(track))
            self.paths[-1].add(0, hand)
            self._extend(self.paths[-1], self.stretch.last)

    def at(self, index: int) -> list[HandPath]:
        return [path for path in self.paths if index in path.points]

    def probe(self, index: int, crop: Crop, least: float = FOUND) -> float:
        """Look for a hand in a crop, and follow it both ways if it is a new one. Returns the network's score."""
        image = self.stretch.images[index]
        hand = read_hand(self.runtime, QUICK, image, crop)
        if hand.score > 0.02 and not self._is_followed(index, hand):
            # The first crop is a guess; a real hand scores higher in its own, and a false one lower.
            hand = read_hand(self.runtime, CAREFUL, image, crop_of_hand(hand.points))
        if hand.score > least and self._is_in_view(index, hand) and not self._is_followed(index, hand):
            path = HandPath(self.next_track)
            self.next_track += 1
            path.add(index, hand)
            self._extend(path, self.stretch.last)
            self._extend(path, 0)
            self.paths.append(path)
        return hand.score

    def _extend(self, path: HandPath, goal: int) -> None:
        start, direction = (max(path.readings), 1) if goal else (min(path.readings), -1)
        while start != goal:
            points = path.points[start]
            carrier = Carrier(self.stretch, start, points[CARRIED], float(hand_length(points)))
            carrier.step(direction)
            while carrier.index != goal and not self._is_due(start, carrier):
                carrier.step(direction)
            offsets, half = np.array(carrier.offsets), abs(carrier.index - start) // 2
            if self.stretch.is_unchanged(start, carrier.index, crop_of_hand(points)) and not self._is_followed(
                carrier.index, path.readings[start], path
            ):
                path.add(carrier.index, path.readings[start])
            elif not self.read(path, carrier.index, points + offsets[-1]):
                if half > 1 and self.read(path, start + direction * half, points + offsets[half]):
                    self._fill(path, start, start + direction * half, offsets[: half + 1])
                return
            self._fill(path, start, carrier.index, offsets)
            start = carrier.index

    def _is_due(self, start: int, carrier: Carrier) -> bool:
        waited, pace = abs(self.stretch.times[carrier.index] - self.stretch.times[start]), self.pace
        return waited >= pace.hand_s - 0.01 or (carrier.travel > pace.hand_travel and waited >= pace.shortest_s)

    def _fill(self, path: HandPath, start: int, end: int, offsets: Array) -> None:
        """Place the hand between two readings. Where flow and network disagree, read halfway and do both halves."""
        steps = abs(end - start)
        if steps < 2:
            return
        indices = range(start, end, 1 if end > start else -1)
        first, last = path.points[start], path.points[end]
        carried = between(first, last, offsets)
        path.points.update(zip(indices[1:], carried[1:-1], strict=True))
        slip = math.dist(hand_centre(first) + offsets[-1] - offsets[0], hand_centre(last)) / hand_length(last)
        has_room = abs(self.stretch.times[end] - self.stretch.times[start]) > 1.5 * self.pace.shortest_s
        half = steps // 2
        if slip > self.pace.hand_slip and has_room and self.read(path, indices[half], carried[half]):
            self._fill(path, start, indices[half], offsets[: half + 1])
            self._fill(path, indices[half], end, offsets[half:])

    def read(self, path: HandPath, index: int, expected: Array) -> bool:
        image, crop = self.stretch.images[index], crop_of_hand(expected)
        # Once a stretch, the larger network checks that the smaller has not fooled itself.
        in_doubt = index == self.stretch.last and path.readings and path.score < 0.95
        hand = read_hand(self.runtime, CAREFUL if in_doubt else QUICK, image, crop)
        if hand.score < FOUND:
            wider = crop._replace(side=1.5 * crop.side)
            hand = read_hand(self.runtime, CAREFUL, image, recrop(self.runtime, image, wider))
        slip = math.dist(hand_centre(hand.points), hand_centre(expected)) / float(hand_length(expected))
        if hand.score < FOUND or slip > LONGEST_SLIP or not self._is_in_view(index, hand):
            return False
        if self._is_followed(index, hand, besides=path):
            return False
        path.add(index, hand, slip)
        return True

    def _is_in_view(self, index: int, hand: Hand) -> bool:
        return bool((depth_inside(hand.points, self.stretch.images[index].size) > 0).sum() >= 4)

    def _is_followed(self, index: int, hand: Hand, besides: HandPath | None = None) -> bool:
        limit = SAME_HAND * hand_length(hand.points)
        others = (path.points[index] for path in self.at(index) if path is not besides)
        return any(length(points - hand.points).mean() < limit for points in others)
