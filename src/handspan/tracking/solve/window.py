"""A stretch of evidence laid out for solving: one clock, and each person's body on every frame of it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from handspan.model.clock import nearest_in
from handspan.model.evidence import BODY, HEAD, Evidence
from handspan.model.geometry import Array, camera_shifts, depth_in_box, head_motion, mean_nearby
from handspan.model.skeleton import ELBOWS, HIPS, face_centre, face_width, hand_centre
from handspan.model.tracks import NO_TRACKLET
from handspan.tracking.solve.identity import Cast
from handspan.tracking.solve.peaks import with_peaks

ACROSS_CUT_S = 1000.0
SPIKE_S = 0.05
BRIDGED_S = 0.5  # a body lost for less than this was there all along
COVERED_S = 3.0  # and so was one lost for less than this behind someone else
LIMBS = slice(ELBOWS[0], HIPS[0])


@dataclass
class Person:
    """A person's body rows, one for each frame of the window. Their points are NaN where the body is not in view."""

    number: int
    rows: Array
    present: Array
    widths: Array  # of the face, steadied
    read: Array  # by the body network; elsewhere the points are a stand-in
    covered: Array  # present, but behind someone
    heads: Array  # of the nearest keyframe, moved along
    sureness: Array  # the chance that this track is this person's

    @property
    def is_detected(self) -> bool:
        """By the person detector, without which `heads` says nothing."""
        return bool(self.heads["width"].any())


class Window:
    def __init__(self, evidence: Evidence, times: Array, cast: Cast) -> None:
        frames = evidence.frames
        self.frames, self.sizes = frames["frame"], frames["size"].astype(float)
        steps = np.diff(times[self.frames], prepend=np.nan)
        # Seconds, with cuts made so long that nothing reaches across one.
        self.clock = np.cumsum(np.where(frames["cut"] | np.isnan(steps), ACROSS_CUT_S, steps))
        self.camera_path = np.cumsum(camera_shifts(frames["camera"], self.sizes), axis=0)
        self.head_speed = head_motion(frames["camera"], self.sizes) / np.diff(self.clock, prepend=0)
        self.peaks, self.blobs = evidence.peaks, evidence.blobs
        self.hands, self.hand_peaks, self.rough = with_peaks(evidence.hands, evidence.peaks)
        self.hand_places = self.places(self.hands["frame"])
        self.hand_centres = hand_centre(self.hands["points"].astype(float))
        numbers, of_heads = (_by_track(table, cast.person_of_track, 0) for table in (evidence.bodies, evidence.heads))
        self.people = [
            self._person(number, evidence.bodies[numbers == number], evidence.heads[of_heads == number], cast)
            for number in np.unique(numbers).tolist()
            if number
        ]
        for person in self.people:
            self._bridge_behind_others(person)
        self.crowd = np.log(sum((person.present for person in self.people), np.zeros(len(self.frames))).clip(1))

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

    def _person(self, number: int, found: Array, keyframes: Array, cast: Cast) -> Person:
        rows, heads = np.zeros(len(self.frames), BODY), np.zeros(len(self.frames), HEAD)
        rows["points"] = rows["probe"] = rows["skin"] = rows["colour"] = np.nan
        rows["tracklet"] = NO_TRACKLET
        rows[self.places(found["frame"])] = found
        present, read = rows["tracklet"] != NO_TRACKLET, rows["heat"].max(axis=1) > 0
        present[self.bridge(rows["points"], present, BRIDGED_S)] = True
        read[self.bridge(rows["points"][:, LIMBS], read, BRIDGED_S)] = True
        faces, heads["box"] = face_centre(rows["points"]), np.nan
        if len(keyframes):
            keyframes = keyframes[keyframes["frame"].argsort(kind="stable")]
            at = self.places(keyframes["frame"])
            nearest = nearest_in(self.clock[at], self.clock)
            heads = keyframes[nearest]
            heads["centre"] += faces - faces[at[nearest]]
            heads["box"] += np.tile(faces - faces[at[nearest]], 2)
        sureness = _by_track(rows, cast.sureness, 1.0)
        return Person(number, rows, present, self._widths(rows), read & present, np.zeros_like(read), heads, sureness)

    def _widths(self, rows: Array) -> Array:
        widths = face_width(rows["points"])
        return np.where(np.isnan(widths), np.nan, mean_nearby(widths, self.clock / 0.3))

    def _bridge_behind_others(self, person: Person) -> None:
        points = person.rows["points"].copy()
        gaps = self.bridge(points, person.present, COVERED_S)
        before, after, _, _ = self.neighbours(person.present)
        faces, behind = face_centre(points[gaps]), np.zeros(len(gaps), bool)
        for other in self.people:
            # Someone who comes just as this one goes has not passed in front: the scene has changed.
            passes = other.present[before[gaps]] & other.present[after[gaps]] & ~other.covered[gaps]
            behind |= passes & (depth_in_box(faces, other.heads["box"][gaps]) > 0)
        if behind.any():
            gaps = gaps[behind]
            person.rows["points"][gaps], person.present[gaps], person.covered[gaps] = points[gaps], True, True
            person.widths = self._widths(person.rows)


def _by_track(table: Array, values: Mapping[int, float], otherwise: float) -> Array:
    tracks, which = np.unique(table["tracklet"], return_inverse=True)
    return np.array([values.get(track, otherwise) for track in tracks.tolist()], type(otherwise))[which]
