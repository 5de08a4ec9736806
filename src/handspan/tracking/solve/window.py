"""A segment of evidence laid out for solving: one clock, and each person's body on every frame of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.clock import nearest_in
from handspan.model.evidence import BODY, HEAD, Evidence
from handspan.model.geometry import Array, camera_shifts, depth_in_box, head_motion, mean_nearby
from handspan.model.skeleton import ELBOWS, HIPS, face_centre, face_width, hand_centre, hand_length
from handspan.model.tracks import NO_TRACKLET
from handspan.tracking.solve.identity import Identities
from handspan.tracking.solve.peaks import with_peaks


class WindowParameters(NamedTuple):
    """How much evidence a block is solved from, and how gaps and noise in a body's path are treated."""

    margin_frames: Annotated[int, "frames of evidence used on each side of a block"] = 128
    body_gap_s: Annotated[float, "longest loss of a body or its arms that is interpolated"] = 0.5
    occlusion_s: Annotated[float, "the same, for a body that is behind someone else"] = 3.0
    width_smoothing_s: Annotated[float, "time over which a face's width is averaged"] = 0.3
    median_s: Annotated[float, "reach on each side of the running median that removes spikes"] = 0.05
    median_frames: Annotated[int, "frames on each side that this median takes at most"] = 2


WINDOW = WindowParameters()
ACROSS_CUT_S = 1000.0  # longer than anything is averaged or interpolated over
ARM_LANDMARKS = slice(ELBOWS[0], HIPS[0])


@dataclass
class WindowPerson:
    """A person on each frame of a window: every array has an item for each."""

    number: int
    rows: Array  # of `BODY`, with NaN for points where the person is not present
    present: Array
    widths: Array  # of the face in pixels, smoothed
    has_pose: Array  # from the body network; elsewhere the points are a placeholder, set by the head
    occluded: Array  # present, but behind someone
    heads: Array  # of `HEAD`: the nearest keyframe's, moved along with the face
    identity_confidence: Array  # the chance that the tracklet is this person's

    @property
    def has_heads(self) -> bool:
        """False without the person detector, when `heads` says nothing."""
        return bool(self.heads["width"].any())


class Window:
    """`frames`, `sizes`, `clock` and `crowd` have an item for each frame, and each `hand_*` one for each of `hands`."""

    def __init__(self, evidence: Evidence, times: Array, identities: Identities) -> None:
        frames = evidence.frames
        self.frames, self.sizes = frames["frame"], frames["size"].astype(float)
        steps = np.diff(times[self.frames], prepend=np.nan)
        # Seconds, with cuts made so long that nothing reaches across one.
        self.clock = np.cumsum(np.where(frames["cut"] | np.isnan(steps), ACROSS_CUT_S, steps))
        self.camera_path = np.cumsum(camera_shifts(frames["camera"], self.sizes), axis=0)
        self.head_speed = head_motion(frames["camera"], self.sizes) / np.diff(self.clock, prepend=0)
        self.peaks, self.blobs = evidence.peaks, evidence.blobs
        self.hands, self.hand_peaks, self.peak_only = with_peaks(evidence.hands, evidence.peaks)
        self.hand_index = self.index_of(self.hands["frame"])
        self.hand_points = self.hands["points"].astype(float)
        self.hand_centres = hand_centre(self.hand_points)
        self.hand_lengths = np.where(self.peak_only, self.hand_peaks["size"], hand_length(self.hand_points))
        bodies, heads = evidence.bodies, evidence.heads
        of_bodies, of_heads = (_by_tracklet(table, identities.person_of_tracklet, 0) for table in (bodies, heads))
        self.people = [
            self._person(number, bodies[of_bodies == number], heads[of_heads == number], identities)
            for number in np.unique(of_bodies).tolist()
            if number
        ]
        for person in self.people:
            self._bridge_occlusions(person)
        # The logarithm of the number of people.
        self.crowd = np.log(sum((person.present for person in self.people), np.zeros(len(self.frames))).clip(1))

    def index_of(self, frames: Array) -> Array:
        """Where frames are in the window, which lacks those that could not be decoded."""
        return np.searchsorted(self.frames, frames)

    def smoothed(self, values: Array, span_s: float) -> Array:
        """For each frame, the mean of `values` weighted by exp(-seconds away / `span_s`), passing over NaN."""
        return mean_nearby(values, self.clock / span_s)

    def is_surveyed(self, person: WindowPerson) -> Array:
        """The frames on which the person detector looked at someone."""
        return person.heads["surveyed"] & (person.heads["frame"] == self.frames)

    def neighbours(self, known: Array) -> tuple[Array, Array, Array, Array]:
        """For each frame the last and next that are `known`, and the seconds to each; infinite where there is none."""
        index = np.arange(len(known))
        before = np.maximum.accumulate(np.where(known, index, 0))
        after = np.minimum.accumulate(np.where(known, index, len(known) - 1)[::-1])[::-1]
        since = np.where(known[before], self.clock - self.clock[before], np.inf)
        until = np.where(known[after], self.clock[after] - self.clock, np.inf)
        return before, after, since, until

    def bridge(self, points: Array, known: Array, longest_s: float) -> Array:
        """Interpolate short gaps in points (frame, ..., 2) in place, moving with the camera. Returns their indices."""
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
        """A short running median of points (frame, ..., 2), symmetric so that it keeps steady motion as it is."""
        index = np.arange(len(points))
        near = (index + np.arange(-WINDOW.median_frames, WINDOW.median_frames + 1)[:, None]).clip(0, len(points) - 1)
        is_known = ~np.isnan(points.reshape(len(points), -1)[near, 0])
        usable = (np.abs(self.clock[near] - self.clock) < WINDOW.median_s) & is_known
        return np.sort(points[np.where(usable & usable[::-1], near, index)], axis=0)[len(near) // 2]

    def _person(self, number: int, found: Array, keyframes: Array, identities: Identities) -> WindowPerson:
        rows, heads = np.zeros(len(self.frames), BODY), np.zeros(len(self.frames), HEAD)
        rows["points"] = rows["probe"] = rows["skin"] = rows["colour"] = np.nan
        rows["tracklet"] = NO_TRACKLET
        rows[self.index_of(found["frame"])] = found
        present, has_pose = rows["tracklet"] != NO_TRACKLET, rows["heat"].max(axis=1) > 0
        present[self.bridge(rows["points"], present, WINDOW.body_gap_s)] = True
        has_pose[self.bridge(rows["points"][:, ARM_LANDMARKS], has_pose, WINDOW.body_gap_s)] = True
        faces, heads["box"] = face_centre(rows["points"]), np.nan
        if len(keyframes):
            keyframes = keyframes[keyframes["frame"].argsort(kind="stable")]
            at = self.index_of(keyframes["frame"])
            nearest = nearest_in(self.clock[at], self.clock)
            heads = keyframes[nearest]
            heads["centre"] += faces - faces[at[nearest]]
            heads["box"] += np.tile(faces - faces[at[nearest]], 2)
        occluded, confidence = np.zeros_like(present), _by_tracklet(rows, identities.confidence, 1.0)
        return WindowPerson(number, rows, present, self._widths(rows), has_pose & present, occluded, heads, confidence)

    def _widths(self, rows: Array) -> Array:
        widths = face_width(rows["points"])
        return np.where(np.isnan(widths), np.nan, self.smoothed(widths, WINDOW.width_smoothing_s))

    def _bridge_occlusions(self, person: WindowPerson) -> None:
        points = person.rows["points"].copy()
        gaps = self.bridge(points, person.present, WINDOW.occlusion_s)
        before, after, _, _ = self.neighbours(person.present)
        faces, behind = face_centre(points[gaps]), np.zeros(len(gaps), bool)
        for other in self.people:
            # Someone who comes just as this one goes has not passed in front: the scene has changed.
            passes = other.present[before[gaps]] & other.present[after[gaps]] & ~other.occluded[gaps]
            behind |= passes & (depth_in_box(faces, other.heads["box"][gaps]) > 0)
        if behind.any():
            gaps = gaps[behind]
            person.rows["points"][gaps], person.present[gaps], person.occluded[gaps] = points[gaps], True, True
            person.widths = self._widths(person.rows)


def _by_tracklet(table: Array, values: Mapping[int, float], otherwise: float) -> Array:
    """For each row, its tracklet's value."""
    tracklets, which = np.unique(table["tracklet"], return_inverse=True)
    return np.array([values.get(tracklet, otherwise) for tracklet in tracklets.tolist()], type(otherwise))[which]
