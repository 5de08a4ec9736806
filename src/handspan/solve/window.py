"""A stretch of evidence laid out for solving: one clock, and each person's body on every frame of it."""

from dataclasses import dataclass

import numpy as np

from handspan.model.evidence import BODY, Evidence
from handspan.model.geometry import Array, camera_shifts, head_motion, mean_nearby
from handspan.model.skeleton import face_width, hand_centre
from handspan.model.tracks import NO_TRACK
from handspan.solve.identity import Cast

ACROSS_CUT_S = 1000.0
SPIKE_S = 0.05
BRIDGED_S = 0.5  # a body lost for less than this was there all along


@dataclass
class Person:
    """A person's body rows, one for each frame of the window. Their points are NaN where the body is not in view."""

    number: int
    rows: Array
    present: Array
    widths: Array  # of the face, steadied


class Window:
    def __init__(self, evidence: Evidence, times: Array, cast: Cast) -> None:
        frames = evidence.frames
        self.frames, self.sizes = frames["frame"], frames["size"].astype(float)
        steps = np.diff(times[self.frames], prepend=np.nan)
        # Seconds, with cuts made so long that nothing reaches across one.
        self.clock = np.cumsum(np.where(frames["cut"] | np.isnan(steps), ACROSS_CUT_S, steps))
        self.camera_path = np.cumsum(camera_shifts(frames["camera"], self.sizes), axis=0)
        self.head_speed = head_motion(frames["camera"], self.sizes) / np.diff(self.clock, prepend=0)
        self.hands = evidence.hands[np.lexsort((evidence.hands["frame"], evidence.hands["track"]))]
        self.hand_places = self.places(self.hands["frame"])
        self.hand_centres = hand_centre(self.hands["points"].astype(float))
        self.blobs = evidence.blobs
        tracks, which = np.unique(evidence.bodies["track"], return_inverse=True)
        numbers = np.array([cast.person_of_track.get(track, 0) for track in tracks.tolist()], int)[which]
        found = [number for number in np.unique(numbers).tolist() if number]
        self.people = [self._person(number, evidence.bodies[numbers == number]) for number in found]

    def places(self, frames: Array) -> Array:
        return np.searchsorted(self.frames, frames)

    def neighbours(self, known: Array) -> tuple[Array, Array, Array, Array]:
        """For each frame the last and next that are `known`, and the seconds to each; infinite where there is none."""
        places = np.arange(len(known))
        before = np.maximum.accumulate(np.where(known, places, 0))
        after = np.minimum.accumulate(np.where(known, places, len(known) - 1)[::-1])[::-1]
        since = np.where(known[before], self.clock - self.clock[before], np.inf)
        until = np.where(known[after], self.clock[after] - self.clock, np.inf)
        return before, after, since, until

    def bridge(self, points: Array, known: Array, longest_s: float) -> Array:
        """Fill short gaps in points (frame, ..., 2) in place, moving with the camera. Returns the frames filled."""
        before, after, since, until = self.neighbours(known)
        gaps = np.flatnonzero(~known & (since + until <= longest_s))
        shape = (len(gaps), *[1] * (points.ndim - 2), -1)
        if len(gaps):
            share = (since[gaps] / (since + until)[gaps]).reshape(shape)
            first, last = (
                points[end] + (self.camera_path[gaps] - self.camera_path[end]).reshape(shape)
                for end in (before[gaps], after[gaps])
            )
            points[gaps] = first + share * (last - first)
        return gaps

    def without_spikes(self, points: Array) -> Array:
        """A running median of points (frame, ..., 2) over a tenth of a second, which keeps steady motion as it is."""
        places = np.arange(len(points))
        near = (places + np.arange(-2, 3)[:, None]).clip(0, len(points) - 1)
        usable = (np.abs(self.clock[near] - self.clock) < SPIKE_S) & ~np.isnan(points.reshape(len(points), -1)[near, 0])
        return np.sort(points[np.where(usable & usable[::-1], near, places)], axis=0)[len(near) // 2]

    def _person(self, number: int, found: Array) -> Person:
        rows = np.zeros(len(self.frames), BODY)
        rows["points"] = rows["probe"] = rows["skin"] = rows["colour"] = np.nan
        rows["track"] = NO_TRACK
        rows[self.places(found["frame"])] = found
        present = rows["track"] != NO_TRACK
        present[self.bridge(rows["points"], present, BRIDGED_S)] = True
        widths = mean_nearby(face_width(rows["points"]), self.clock / 0.3)
        return Person(number, rows, present, np.where(present, widths, np.nan))
