"""Gaze samples laid along a run's frames."""

import numpy as np

from handspan.measures.gaze.parameters import SAMPLES
from handspan.model.clock import MILLISECOND_ROUNDING_S, first_from, is_near, nearest_in, usual_step
from handspan.model.gaze import Gaze, Loss, is_placeholder, on_other_clock
from handspan.model.geometry import Array, Size


class Samples:
    """One array for each property of the samples, by rising time. A run of part of a video has only that part's.

    There are two clocks, both in seconds: `clock` is the eye tracker's, and the run's frames are on the video's.
    """

    def __init__(self, gaze: Gaze, times: Array, frames: range, decoded: Array, size: Size) -> None:
        """`decoded` lists the frames that have an image."""
        stamps, clock = gaze.stamps, gaze.samples["time"] + gaze.shift_s
        self._stamps, self._times = stamps, times
        self.frame_step = usual_step(stamps)
        self.step = usual_step(clock, self.frame_step)
        nearest = nearest_in(stamps, clock).astype(np.int32)
        kept = slice(*nearest.searchsorted([frames.start, frames.stop]))
        self.clock, self.nearest_frames = clock[kept], nearest[kept]
        self.points = gaze.samples["point"][kept] + np.array(gaze.offset, np.float32)
        self.framed = is_near(stamps, self.nearest_frames, self.clock, SAMPLES.furthest_frame_steps * self.frame_step)
        has_image = np.bincount(decoded, minlength=len(times)) > 0
        self.losses = gaze.samples["loss"][kept].copy()
        unplaced = is_placeholder(gaze.samples["point"][kept], size)
        self.points[unplaced], self.losses[unplaced & (self.losses == Loss.NONE)] = np.nan, Loss.LOST
        self.losses[(self.losses == Loss.NONE) & ~(self.framed & has_image[self.nearest_frames])] = Loss.NO_PICTURE
        self.valid = self.losses == Loss.NONE
        steps = np.diff(self.clock, append=np.inf)
        self.hole_after = steps > max(SAMPLES.hole_steps * self.step, SAMPLES.shortest_hole_s)
        self.seconds = np.where(self.hole_after, self.step, steps)  # how long each sample stands for
        ends = [*self.clock[:1], *(self.clock[-1:] + self.step), *stamps[[frames[0], frames[-1]]]] if frames else [0]
        self.total_s = max(ends) - min(ends)

    def on_video(self, clock: Array) -> Array:
        return on_other_clock(clock, self._stamps, self._times)

    def on_tracker(self, times: Array) -> Array:
        return on_other_clock(times, self._times, self._stamps)

    def of_frames(self, frames: range) -> slice:
        """The samples whose nearest frame is one of these."""
        return slice(*self.nearest_frames.searchsorted(np.array([frames.start, frames.stop], np.int32)).tolist())

    def between(self, start_s: float, end_s: float) -> slice:
        """The samples from one time on the video's clock up to another, which is left out."""
        edges = self.on_tracker(np.array([start_s, end_s]))
        return slice(*first_from(self.clock, edges, MILLISECOND_ROUNDING_S).tolist())

    def edges(self, starts: Array, stops: Array) -> tuple[Array, Array]:
        """When intervals of samples begin and end, on the tracker's clock."""
        return self.clock[starts], self.clock[stops - 1] + self.seconds[stops - 1]

    def at(self, times: Array) -> Array:
        """The sample that stands for each of some times on the video's clock; -1 in a hole."""
        reach_s = max(SAMPLES.reach_steps * self.step, SAMPLES.shortest_hole_s / 2)
        return nearest_in(self.clock, self.on_tracker(times), reach_s, later_on_tie=True)
