"""Following peaks, the hands without landmarks that the person detector sees, from one survey to the next."""

from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.evidence import PEAK
from handspan.model.geometry import Array, cheapest_pairs, length
from handspan.networks.people import HandPeak
from handspan.tracking.observe.flow import FlowTracker, interpolate, point_grid
from handspan.tracking.observe.shots import Segment


class PeakFollowingParameters(NamedTuple):
    """Following a hand that only the person detector sees."""

    moving_s: Annotated[float, "How long after a survey optical flow is trusted with a hand that moves"] = 0.25
    resting_s: Annotated[float, "How long after a survey optical flow is trusted with a hand at rest"] = 1.7
    at_rest: Annotated[float, "Motion below which a hand is at rest, in its sizes"] = 0.7
    same_hand: Annotated[float, "Furthest that a detected hand is from where flow put it, in its sizes"] = 1.0
    linked_s: Annotated[float, "Longest time between two surveys whose hands are linked however they moved"] = 0.9
    flow_spacing: Annotated[float, "Distance between the points that optical flow follows, in the hand's sizes"] = 0.2


PEAK_FOLLOWING = PeakFollowingParameters()
_GRID = point_grid(PEAK_FOLLOWING.flow_spacing)


@dataclass
class PeakFollower:
    """The peaks of one segment."""

    segment: Segment
    next_id: int
    # By tracklet, each with the time of its survey. They are those of the first image, and after `follow`, the last.
    active: dict[int, tuple[HandPeak, float]]
    _rows: list[Array] = field(default_factory=list)

    def follow(self, peaks: dict[int, list[HandPeak]]) -> Array:
        """Rows of evidence, from the peaks of each image that was surveyed."""
        before = 0
        for index, found in sorted(peaks.items()):
            self._link(before, index, found)
            before = index
        going_on = {}
        for tracklet_id, (peak, time_s) in self.active.items():
            path, trusted = self._propagate(peak, time_s, before, self.segment.last)
            self._add(tracklet_id, peak, before + 1, path[1:trusted])
            if before + trusted > self.segment.last:
                going_on[tracklet_id] = peak._replace(centre=path[-1]), time_s
        self.active = going_on
        return np.concatenate([np.zeros(0, PEAK), *self._rows])

    def _link(self, before: int, index: int, found: list[HandPeak]) -> None:
        """Assign the peaks `found` on image `index` to those active on `before`. The rest end or begin halfway."""
        now, halfway, limits = self.segment.times[index], (index - before) // 2, PEAK_FOLLOWING
        paths = {
            tracklet_id: self._propagate(*each, before, index, limits.linked_s)
            for tracklet_id, each in self.active.items()
        }
        arrived = [tracklet_id for tracklet_id, (path, _) in paths.items() if len(path) > index - before]
        ends = np.reshape([paths[tracklet_id][0][-1] for tracklet_id in arrived], (-1, 2))
        centres = np.reshape([peak.centre for peak in found], (-1, 2))
        pairs = cheapest_pairs(length(ends[:, None] - centres) / [peak.size for peak in found], limits.same_hand)
        ids, active = {new: arrived[old] for old, new in pairs}, {}
        for tracklet_id, (path, trusted) in paths.items():
            if tracklet_id not in ids.values():
                self._add(tracklet_id, self.active[tracklet_id][0], before + 1, path[1 : min(trusted, halfway + 1)])
        for place, peak in enumerate(found):
            if (tracklet_id := ids.get(place, self.next_id)) in paths:
                path = paths[tracklet_id][0]
                self._add(
                    tracklet_id, peak, before + 1, interpolate(path[:1], peak.centre[None], path)[1:, 0], detected=True
                )
            else:
                self.next_id += 1
                path, trusted = self._propagate(peak, now, index, min(before + halfway + 1, index))
                self._add(tracklet_id, peak, index + 1 - trusted, path[:trusted][::-1], detected=True)
            active[tracklet_id] = peak, now
        self.active = active

    def _propagate(
        self, peak: HandPeak, time_s: float, start: int, end: int, at_least_s: float = 0
    ) -> tuple[Array, int]:
        """The hand's centre from `start` toward `end`, and how many of those places can be trusted with no survey."""
        flow, trusted = FlowTracker(self.segment, start, peak.centre + _GRID * peak.size, peak.size), 1
        while flow.index != end:
            flow.step(1 if end > start else -1)
            waited, limits = abs(self.segment.times[flow.index] - time_s), PEAK_FOLLOWING
            if waited <= (limits.resting_s if flow.travel < limits.at_rest else limits.moving_s):
                trusted += 1
            elif waited > at_least_s:
                flow.offsets.pop()
                break
        return peak.centre + np.array(flow.offsets), trusted

    def _add(self, tracklet_id: int, peak: HandPeak, first: int, centres: Array, detected: bool = False) -> None:
        rows = np.zeros(len(centres), PEAK)
        for name, value in peak._asdict().items():
            rows[name] = value
        rows["frame"], rows["tracklet"] = self.segment.images[0].frame + first + np.arange(len(rows)), tracklet_id
        rows["centre"], rows["detected"][-1:] = centres, detected
        self._rows.append(rows)
