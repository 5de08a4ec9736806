"""The hands that the person detector sees, carried on the image from one survey to the next."""

from dataclasses import dataclass, field

import numpy as np

from handspan.model.evidence import PEAK
from handspan.model.geometry import Array, cheapest_pairs, length
from handspan.networks.people import HandPeak
from handspan.tracking.observe.flow import Carrier, between
from handspan.tracking.observe.shots import Stretch

# How long flow is trusted with a hand that moves, and with one at rest, until a survey sees it again.
MOVING_S, RESTING_S = 0.25, 1.7
AT_REST, SAME_HAND = 0.7, 1.0  # in sizes: travelled; and between a carried hand and a detected one
LINKED_S = 0.9  # between two surveys whose hands are joined up, however they moved
_GRID = np.array([(x, y) for x in (-0.2, 0, 0.2) for y in (-0.2, 0, 0.2)])
Tracked = dict[int, tuple[HandPeak, float]]  # by track, each with the time of its survey


@dataclass
class PeakFollower:
    stretch: Stretch
    next_track: int
    live: Tracked  # on the first image, and in the end on the last
    _pieces: list[Array] = field(default_factory=list)

    def follow(self, peaks: dict[int, list[HandPeak]]) -> Array:
        """Rows of evidence, from the hands of each image that was surveyed."""
        before = 0
        for index, found in sorted(peaks.items()):
            self._go_on(before, index, found)
            before = index
        going_on = {}
        for track, (peak, time_s) in self.live.items():
            path, trusted = self._carry(peak, time_s, before, self.stretch.last)
            self._add(track, peak, before + 1, path[1:trusted])
            if before + trusted > self.stretch.last:
                going_on[track] = peak._replace(centre=path[-1]), time_s
        self.live = going_on
        return np.concatenate([np.zeros(0, PEAK), *self._pieces])

    def _go_on(self, before: int, index: int, found: list[HandPeak]) -> None:
        now, halfway = self.stretch.times[index], (index - before) // 2
        carried = {track: self._carry(*each, before, index, LINKED_S) for track, each in self.live.items()}
        arrived = [track for track, (path, _) in carried.items() if len(path) > index - before]
        ends, centres = (
            np.reshape(points, (-1, 2)) for points in ([carried[t][0][-1] for t in arrived], [p.centre for p in found])
        )
        pairs = cheapest_pairs(length(ends[:, None] - centres) / [peak.size for peak in found], SAME_HAND)
        tracks, live = {new: arrived[old] for old, new in pairs}, {}
        for track, (path, trusted) in carried.items():
            if track not in tracks.values():
                self._add(track, self.live[track][0], before + 1, path[1 : min(trusted, halfway + 1)])
        for place, peak in enumerate(found):
            if (track := tracks.get(place, self.next_track)) in carried:
                path = carried[track][0]
                self._add(track, peak, before + 1, between(path[:1], peak.centre[None], path)[1:, 0], detected=True)
            else:
                self.next_track += 1
                path, trusted = self._carry(peak, now, index, min(before + halfway + 1, index))
                self._add(track, peak, index + 1 - trusted, path[:trusted][::-1], detected=True)
            live[track] = peak, now
        self.live = live

    def _carry(self, peak: HandPeak, time_s: float, start: int, end: int, at_least_s: float = 0) -> tuple[Array, int]:
        """The hand's centre from `start` toward `end`, and how many of those places can be trusted by themselves."""
        carrier, trusted = Carrier(self.stretch, start, peak.centre + _GRID * peak.size, peak.size), 1
        while carrier.index != end:
            carrier.step(1 if end > start else -1)
            waited = abs(self.stretch.times[carrier.index] - time_s)
            if waited <= (RESTING_S if carrier.travel < AT_REST else MOVING_S):
                trusted += 1
            elif waited > at_least_s:
                carrier.offsets.pop()
                break
        return peak.centre + np.array(carrier.offsets), trusted

    def _add(self, track: int, peak: HandPeak, first: int, centres: Array, detected: bool = False) -> None:
        rows = np.zeros(len(centres), PEAK)
        for name, value in peak._asdict().items():
            rows[name] = value
        rows["frame"], rows["tracklet"] = self.stretch.images[0].frame + first + np.arange(len(rows)), track
        rows["centre"], rows["detected"][-1:] = centres, detected
        self._pieces.append(rows)
