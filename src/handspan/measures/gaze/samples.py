"""Gaze samples laid along a run's frames."""

import numpy as np

from handspan.model.clock import nearest_in
from handspan.model.gaze import Gaze, Loss, is_placeholder, on_other_clock
from handspan.model.geometry import Array, Size

FURTHEST_FRAME = 1.5  # usual frame steps; gaze in a longer gap of the video has no image
HOLE, SHORTEST_HOLE_S = 3, 0.05  # a hole in the gaze is this many usual steps, and this long


class Samples:
    """Columns, by rising time. A run of part of a video has only the samples of that part."""

    def __init__(self, gaze: Gaze, times: Array, frames: range, decoded: Array, size: Size) -> None:
        """`decoded` lists the frames that have an image."""
        stamps, clock = gaze.stamps, gaze.samples["time"] + gaze.shift_s
        self._stamps, self._times = stamps, times
        self.frame_step = float(np.median(np.diff(stamps))) if len(stamps) > 1 else 0.04
        self.step = float(np.median(np.diff(clock))) if len(clock) > 1 else self.frame_step
        nearest = nearest_in(stamps, clock).astype(np.int32)
        kept = slice(*nearest.searchsorted([frames.start, frames.stop]))
        self.clock, self.nearest_frames = clock[kept], nearest[kept]
        self.points = gaze.samples["point"][kept] + np.array(gaze.offset, np.float32)
        self.framed = np.abs(stamps[self.nearest_frames] - self.clock) <= FURTHEST_FRAME * self.frame_step
        has_image = np.bincount(decoded, minlength=len(times)) > 0
        self.losses = gaze.samples["loss"][kept].copy()
        unplaced = is_placeholder(gaze.samples["point"][kept], size)
        self.points[unplaced], self.losses[unplaced & (self.losses == Loss.NONE)] = np.nan, Loss.LOST
        self.losses[(self.losses == Loss.NONE) & ~(self.framed & has_image[self.nearest_frames])] = Loss.NO_PICTURE
        self.valid = self.losses == Loss.NONE
        steps = np.diff(self.clock, append=np.inf)
        self.hole_after = steps > max(HOLE * self.step, SHORTEST_HOLE_S)
        self.seconds = np.where(self.hole_after, self.step, steps)  # how long each sample stands for
        ends = [*self.clock[:1], *(self.clock[-1:] + self.step), *stamps[[frames[0], frames[-1]]]] if frames else [0]
        self.total_s = max(ends) - min(ends)

    def on_video(self, clock: Array) -> Array:
        return on_other_clock(clock, self._stamps, self._times)

    def on_tracker(self, times: Array) -> Array:
        return on_other_clock(times, self._times, self._stamps)

    def of_frames(self, frames: range) -> slice:
        return slice(*self.nearest_frames.searchsorted(np.array([frames.start, frames.stop], np.int32)).tolist())

    def between(self, start_s: float, end_s: float) -> slice:
        """From one time on the video's clock to another. The slack undoes rounding to milliseconds."""
        return slice(*self.clock.searchsorted(self.on_tracker(np.array([start_s, end_s])) - 6e-4).tolist())

    def edges(self, starts: Array, stops: Array) -> tuple[Array, Array]:
        """When stretches of samples begin and end, on the tracker's clock."""
        return self.clock[starts], self.clock[stops - 1] + self.seconds[stops - 1]

    def at(self, times: Array) -> Array:
        """The sample that stands for each of some times on the video's clock; -1 in a hole."""
        if not len(self.clock):
            return np.full(len(times), -1)
        clock = self.on_tracker(times)
        after = self.clock.searchsorted(clock).clip(max=len(self.clock) - 1)
        before = np.maximum(after - 1, 0)
        nearest = np.where(clock - self.clock[before] < self.clock[after] - clock, before, after)
        reach = max(0.75 * self.step, SHORTEST_HOLE_S / 2)
        return np.where(np.abs(self.clock[nearest] - clock) <= reach, nearest, -1)
