"""Where a hand may be in the light of a lesson, and what speaks for each place.

The candidates are the tracker's place, "unseen", and the likeliest places of the nearest reading. Arrays are by frame,
side and candidate. Places are offsets from the face, in its widths, so that they move with the person and the camera.
"""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.geometry import Array, length, same_frame
from handspan.model.lessons import BELOW_FACE, SIDE
from handspan.model.tracks import HANDS, NO_TRACKLET, Origin, Part, State


class ReadingParameters(NamedTuple):
    """How far a reading speaks for other frames and places. Distances are in face widths."""

    settled: Annotated[float, "A followed hand with this much confidence is left as it is, 0 to 1"] = 0.97
    answered_s: Annotated[float, "So is any hand this near to an answer about it, if the answer has reached it"] = 0.2
    answered_confidence: Annotated[float, "The confidence that shows that, 0 to 1"] = 0.85
    same_face: Annotated[float, "The distance within which a reading's face is a tracked one"] = 0.5
    reach_s: Annotated[float, "The time from a reading beyond which it says nothing"] = 0.6
    memory_s: Annotated[float, "The time constant with which readings and answers count for less"] = 0.7
    neighbours: Annotated[int, "The most readings each way that bear on one"] = 4
    same_place: Annotated[float, "The distance at which two places on one frame are about one"] = 0.5
    same_hand: Annotated[float, "The same for places on different frames"] = 0.9
    longest_step: Annotated[float, "About how far a hand is interpolated from one reading to the next"] = 1.35
    least_chance: Annotated[float, "The chance that no reading can take from a candidate"] = 0.01


CANDIDATES = ReadingParameters()
TRACKED, UNSEEN, FIRST_READ = range(3)
_APART_S = 100.0  # put between two shots or stills, so that nothing carries over


class Candidates(NamedTuple):
    """For one person's hands, on the frames near their readings."""

    rows: Array  # where the hands are among the tracks' rows, by frame and side
    widths: Array  # of the face, by frame
    sizes: Array  # of the image, by frame
    centres: Array  # in pixels
    wrists: Array
    usable: Array
    features: dict[str, Array]


class _Block(NamedTuple):
    """Each has an item for each person on each frame."""

    people: Array  # rows of tracks, by part
    clock: Array
    sizes: Array


def candidates_in(rows: Array, readings: Array, frames: Array, times: Array) -> Iterator[Candidates]:
    people = rows.reshape(-1, len(Part))
    faces = people[:, Part.FACE]
    shots = frames["frame"][frames["cut"]].searchsorted(faces["frame"], "right")
    clock = np.nan_to_num(times[faces["frame"]], nan=_APART_S * faces["frame"]) + _APART_S * shots
    block = _Block(people, clock, frames["size"][frames["frame"].searchsorted(faces["frame"]) % len(frames)])
    readings, read_at = _with_faces(readings, faces)
    for person in np.unique(faces["person"][read_at]):
        is_own = (faces["person"] == person) & (faces["axes"][:, 1] > 0)
        yield _ReadHands(
            block, np.flatnonzero(is_own), readings[is_own[read_at]], read_at[is_own[read_at]]
        ).candidates()


def _with_faces(readings: Array, faces: Array) -> tuple[Array, Array]:
    """The readings whose face is tracked, and which of the `faces` each is."""
    read, among = same_frame(readings["frame"], faces["frame"])
    gaps = length(readings["face"][read] - faces["centre"][among]) / readings["width"][read]
    near = np.flatnonzero(gaps < CANDIDATES.same_face)
    near = near[gaps[near].argsort(kind="stable")]
    near = near[np.unique(read[near], return_index=True)[1]]
    return readings[read[near]], among[near]


class _ReadHands:
    def __init__(self, block: _Block, own: Array, readings: Array, read_at: Array) -> None:
        """`own` and `read_at` index the block: where this person has a face, and where that was read."""
        self._block, self._everywhere = block, own
        self._read_s, self._then = block.clock[read_at], block.people[read_at, Part.LEFT_HAND :]
        self._tracked_then = _from_face(block.people[read_at])
        self._peaks = (readings["centres"] - readings["face"][:, None, None]) / readings["width"][:, None, None, None]
        self._readings = _allowing_for_edges(readings, self._peaks, self._tracked_then, self._then)
        # The readings just before and after each frame, the nearer first.
        pairs = (self._read_s.searchsorted(block.clock[own])[:, None] + (-1, 0)).clip(0, len(readings) - 1)
        waits = np.abs(self._read_s[pairs] - block.clock[own, None])
        pairs, waits = np.take_along_axis(pairs, waits.argsort(axis=1, kind="stable"), 1), np.sort(waits)
        reached = waits[:, 0] <= CANDIDATES.reach_s
        self._own, (self._near, self._far), (wait, longer) = own[reached], pairs[reached].T, waits[reached].T
        goes_on = (self._near != self._far) & (longer < 2 * CANDIDATES.reach_s)
        self._onward = (goes_on * wait / np.maximum(wait + longer, 1e-9))[:, None, None]
        self._stale = (wait / CANDIDATES.reach_s)[:, None, None]
        self._people = block.people[self._own]
        self._hands, self._tracked = self._people[:, Part.LEFT_HAND :], _from_face(self._people)
        self._visible = (self._hands["state"] == State.VISIBLE)[..., None]

    def candidates(self) -> Candidates:
        near, tracked, visible, hands = self._near, self._tracked, self._visible, self._hands
        shifts = self._shifts()
        places = self._with_tracked(tracked, self._peaks[near] + self._onward[..., None] * shifts)
        faces, sizes = self._people[:, Part.FACE], self._block.sizes[self._own]
        widths = 2 * faces["axes"][:, 1]
        centres = faces["centre"][:, None, None] + places * widths[:, None, None, None]
        wrists = centres.copy()
        wrists[:, :, FIRST_READ:] += (self._readings["wrists"] - self._readings["centres"])[near]

        kinds, followed = np.arange(places.shape[2]), visible & (hands["tracklet"] != NO_TRACKLET)[..., None]
        is_trackers, is_read = kinds == np.where(visible, TRACKED, UNSEEN), kinds >= FIRST_READ
        confidence = hands["confidence"].clip(0.001, 0.999)[..., None]
        read = (1 - self._onward) * self._support(near, self._peaks[near])
        read += self._onward * self._support(self._far, self._peaks[near] + shifts)
        on_other_hand = (confidence * visible)[:, ::-1] * _alike(places - tracked[:, ::-1], CANDIDATES.same_place)
        from_answer_s = self._from_answers()
        features = {
            "read": read,
            "stale_read": read * self._stale,
            "read_nearby": self._support_nearby(),
            "unseen": kinds == UNSEEN,
            "tracked": is_trackers,
            "tracked_unseen": is_trackers & ~visible,
            "followed": is_trackers & followed,
            "tracker_confidence": is_trackers * np.log(confidence / (1 - confidence)),
            "tracker_record": is_trackers * np.take_along_axis(self._readings["record"][near], visible * 1, 2),
            "tracker_moved_on": is_trackers * self._moved_on(),
            "near_answer": is_trackers * np.exp(-from_answer_s / CANDIDATES.memory_s),
            "near_arm": is_read * _alike(places - tracked, CANDIDATES.same_hand),
            "other_hand": is_read * on_other_hand,
            "other_person": np.log1p((CANDIDATES.least_chance - 1) * self._claimed_by_others(centres, widths)),
        }
        usable = ~(visible & (length(places - tracked) < CANDIDATES.same_place))
        usable[:, :, TRACKED], usable[:, :, UNSEEN] = visible[..., 0], True
        usable[:, :, FIRST_READ:] &= self._readings["chances"][near] > CANDIDATES.least_chance / 10
        is_beyond = visible & (np.abs(tracked - (0, BELOW_FACE)).max(axis=-1) > SIDE / 2)
        is_settled = (hands["source"] == Origin.ANSWER)[..., None] | (followed & (confidence >= CANDIDATES.settled))
        is_settled |= (from_answer_s < CANDIDATES.answered_s) & (confidence >= CANDIDATES.answered_confidence)
        rows = self._own[:, None] * len(Part) + HANDS
        return Candidates(rows, widths, sizes, centres, wrists, usable & ~is_beyond & ~is_settled, features)

    @staticmethod
    def _with_tracked(tracked: Array, read: Array) -> Array:
        return np.concatenate([tracked, np.nan * tracked, read], axis=2)

    def _shifts(self) -> Array:
        """How each of the nearer reading's places has moved by the other reading. With no match, it stays."""
        pairs, among = np.unique(self._near * len(self._peaks) + self._far, return_inverse=True)
        near, far = np.divmod(pairs, len(self._peaks))
        steps = self._peaks[far][:, :, None] - self._peaks[near][:, :, :, None]
        pulls = self._readings["chances"][far][:, :, None] * _alike(steps, CANDIDATES.longest_step)
        return ((pulls[..., None] * steps).sum(3) / (pulls.sum(3) + 5 * CANDIDATES.least_chance)[..., None])[among]

    def _chance_at(self, reading: Array, places: Array, spread: float) -> Array:
        """That which some readings give to each candidate."""
        likeness = _alike(self._peaks[reading][:, :, None] - places[:, :, :, None], spread)
        chances = (self._readings["chances"][reading][:, :, None] * likeness).sum(axis=3)
        chances[:, :, UNSEEN] = self._readings["unseen"][reading]
        return chances

    def _support(self, reading: Array, read: Array) -> Array:
        """The log of a reading's chance for each candidate, where that was on the reading's frame."""
        then = self._tracked_then[reading]
        then = np.where((length(then - self._tracked) < 2 * CANDIDATES.same_hand)[..., None], then, self._tracked)
        return _log(self._chance_at(reading, self._with_tracked(then, read), CANDIDATES.same_place))

    def _support_nearby(self) -> Array:
        """The same, averaged over the readings around the nearer one."""
        count, own = len(self._peaks), self._with_tracked(self._tracked_then, self._peaks)
        total, weight = np.zeros(own.shape[:-1]), np.zeros((count, 1, 1))
        for step in range(-CANDIDATES.neighbours, CANDIDATES.neighbours + 1):
            others = np.arange(count) + step
            wait = np.abs(self._read_s[others % count] - self._read_s)
            share = ((others >= 0) & (others < count)) * np.exp(-wait / CANDIDATES.memory_s)
            total += share[:, None, None] * self._chance_at(others % count, own, CANDIDATES.same_place)
            weight += share[:, None, None]
        return _log(total / weight)[self._near]

    def _moved_on(self) -> Array:
        """The nearer reading's agreement with the tracker on its own frame, if the tracker says otherwise by now."""
        was_visible = (self._then["state"] == State.VISIBLE)[..., None]
        chances = self._chance_at(np.arange(len(self._peaks)), self._tracked_then[:, :, [0, 0]], CANDIDATES.same_place)
        agreed = np.where(was_visible, chances[..., :UNSEEN], chances[..., UNSEEN:])[self._near]
        stayed = np.where(
            self._visible, _alike(self._tracked_then[self._near] - self._tracked, CANDIDATES.same_hand), 1
        )
        return agreed * (1 - stayed * (self._visible == was_visible[self._near]))

    def _from_answers(self) -> Array:
        """Seconds from the nearest answer about the same hand."""
        people, clock = self._block.people, self._block.clock
        answered = (
            clock[self._everywhere][people["source"][self._everywhere, hand] == Origin.ANSWER] for hand in HANDS
        )
        waits = [np.abs(clock[self._own, None] - times).min(axis=1, initial=np.inf) for times in answered]
        return np.stack(waits, axis=1)[..., None]

    def _claimed_by_others(self, centres: Array, widths: Array) -> Array:
        """The confidence that a candidate is another person's hand."""
        people = self._block.people
        index, others = same_frame(self._people["frame"][:, 0], people["frame"][:, 0])
        is_other = others != self._own[index]
        index, hands = index[is_other], people[others[is_other], Part.LEFT_HAND :]
        found = np.zeros(centres.shape[:-1])
        for hand in hands.T:
            gaps = (centres[index] - hand["centre"][:, None, None]) / widths[index, None, None, None]
            sure = (hand["confidence"] * (hand["state"] == State.VISIBLE))[:, None, None]
            np.maximum.at(found, index, sure * _alike(gaps, CANDIDATES.same_place))
        return found


def _allowing_for_edges(readings: Array, peaks: Array, tracked: Array, hands: Array) -> Array:
    """A reading sees fingers at the image's edge, but not how much of the hand is beyond it, which the arm tells."""
    readings, is_outside = readings.copy(), (hands["state"] == State.OUTSIDE)[..., None]
    beyond = readings["chances"] * is_outside * _alike(peaks - tracked, CANDIDATES.same_hand)
    readings["chances"] -= beyond
    readings["unseen"] += beyond.sum(axis=-1)
    return readings


def _from_face(people: Array) -> Array:
    """The tracker's places of the hands, each as one candidate."""
    faces = people[:, Part.FACE, None]
    return ((people["centre"][:, Part.LEFT_HAND :] - faces["centre"]) / (2 * faces["axes"][..., 1:]))[:, :, None]


def _alike(offsets: Array, spread: float) -> Array:
    """1 for no offset, a third at `spread`, and 0 for an unknown one."""
    squares = np.fmin((offsets[..., 0] ** 2 + offsets[..., 1] ** 2) / spread**2, 8)
    return np.exp(-squares * squares)


def _log(chances: Array) -> Array:
    return np.log(chances + CANDIDATES.least_chance)
