"""Weighing what was learned from answers against the tracker, hand by hand and frame by frame.

The candidates are the tracker's place, "unseen", and the likeliest places of the nearest reading. A fitted model gives
each its chance of being right. The likeliest is taken, and its chance is the row's confidence.
"""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.geometry import Array, depth_inside, length, same_frame
from handspan.model.lessons import BELOW_FACE, SIDE
from handspan.model.shapes import set_arm_end
from handspan.model.tracks import NO_TRACKLET, Doubt, Origin, Part, State
from handspan.tracking.solve import calibration


class LearnedParameters(NamedTuple):
    """How far a reading speaks for other frames and places. Distances are in face widths."""

    same_face: Annotated[float, "distance within which a reading's face is a tracked one"] = 0.5
    reach_s: Annotated[float, "time from a reading beyond which it says nothing"] = 0.6
    memory_s: Annotated[float, "time constant with which the readings around a frame count less"] = 0.7
    neighbours: Annotated[int, "most readings each way that count"] = 4
    same_place: Annotated[float, "distance at which two places on one frame are about one"] = 0.45
    same_hand: Annotated[float, "the same between two readings"] = 0.9
    least_chance: Annotated[float, "chance that no reading can take from a candidate"] = 0.01


LEARNED = LearnedParameters()
MODEL = "candidate_is_right"
TRACKED, UNSEEN = 0, 1  # the first two candidates


class Candidates(NamedTuple):
    """For one person's hands near readings. Arrays are by frame, side and candidate."""

    rows: Array  # where the hands are in the tracks, by frame and side
    widths: Array  # of the face, by frame
    centres: Array
    wrists: Array
    usable: Array
    features: dict[str, Array]

    def chances(self) -> Array:
        """They leave room for none being right."""
        weights = calibration.weights_for(MODEL, self.features)
        odds = np.exp(weights["bias"] + sum(weights[name] * values for name, values in self.features.items()))
        return odds * self.usable / (1 + (odds * self.usable).sum(axis=-1, keepdims=True))


def with_readings(rows: Array, readings: Array, frames: Array, times: Array) -> Array:
    """A block of tracks in the light of its readings. `frames` are its rows of the evidence's table."""
    result = rows.copy()
    for found in candidates_in(rows, readings, frames, times):
        chances, was = found.chances(), rows[found.rows]
        best, was_visible = chances.argmax(axis=-1), was["state"] == State.VISIBLE
        centres, wrists = (_of(best, points) for points in (found.centres, found.wrists))
        hands, widths = was.copy(), np.broadcast_to(found.widths[:, None], best.shape)
        moved, gone = best > UNSEEN, (best == UNSEEN) & was_visible
        placed = hands[moved]
        set_arm_end(placed, centres[moved], wrists[moved], widths[moved])
        placed["state"], placed["tip"], placed["tracklet"] = State.VISIBLE, np.nan, NO_TRACKLET
        hands[moved] = placed
        sizes = frames["size"][frames["frame"].searchsorted(hands["frame"][gone]).clip(max=len(frames) - 1)]
        hands["state"][gone] = np.where(depth_inside(hands["centre"][gone], sizes) < 0, State.OUTSIDE, State.HIDDEN)
        hands["tip"][gone], hands["tracklet"][gone] = np.nan, NO_TRACKLET
        # Where left and right change places, each keeps the other's landmarks.
        taken = moved & ((moved | gone) & was_visible)[:, ::-1]
        taken &= length(centres - was["centre"][:, ::-1]) < LEARNED.same_place * widths
        for name in ("centre", "axes", "angle", "wrist", "tip", "tracklet"):
            hands[name][taken] = was[name][:, ::-1][taken]
        hands["source"][moved | gone], hands["confidence"] = Origin.LEARNED, chances.max(axis=-1)
        hands["doubt"][moved | gone] = np.where(gone, Doubt.VISIBLE, Doubt.WHERE)[moved | gone]
        is_open = found.usable.any(axis=-1)
        result[found.rows[is_open]] = hands[is_open]
    return result


def candidates_in(rows: Array, readings: Array, frames: Array, times: Array) -> Iterator[Candidates]:
    faces = rows[:: len(Part)]
    read, among = same_frame(readings["frame"], faces["frame"])
    gaps = length(readings["face"][read] - faces["centre"][among]) / readings["width"][read]
    order = np.flatnonzero(gaps < LEARNED.same_face)
    order = order[gaps[order].argsort(kind="stable")]
    order = order[np.unique(read[order], return_index=True)[1]]
    readings, among = readings[read[order]], among[order]
    # Nothing carries over a cut, or from one still to the next.
    shots = frames["frame"][frames["cut"]].searchsorted(faces["frame"], "right")
    clock = np.nan_to_num(times[faces["frame"]], nan=100.0 * faces["frame"]) + 100 * shots
    for person in np.unique(faces["person"][among]):
        own, at = (
            np.flatnonzero((faces["person"] == person) & (faces["axes"][:, 1] > 0)),
            faces["person"][among] == person,
        )
        yield _candidates(rows, own, readings[at], among[at], clock)


def _candidates(rows: Array, own: Array, readings: Array, read_at: Array, clock: Array) -> Candidates:
    """`own` and `read_at` index the faces among the rows: one person's, and those of their readings."""
    people = rows.reshape(-1, len(Part))
    around = clock[read_at].searchsorted(clock[own])[:, None] + np.arange(-LEARNED.neighbours, LEARNED.neighbours)
    waits = np.abs(clock[read_at][around.clip(0, len(readings) - 1)] - clock[own, None])
    waits[(around < 0) | (around >= len(readings))] = np.inf
    reached = waits.min(axis=1) <= LEARNED.reach_s
    own, around, waits = own[reached], around[reached].clip(0, len(readings) - 1), waits[reached]
    # The readings just before and after, the nearer first, and how far the frame is on its way to the other.
    pair = LEARNED.neighbours - 1 + waits[:, LEARNED.neighbours - 1 : LEARNED.neighbours + 1].argsort(1, kind="stable")
    (near, far), (wait, longer) = (np.take_along_axis(values, pair, 1).T for values in (around, waits))
    onward = np.where(longer < 2 * LEARNED.reach_s, wait / np.maximum(wait + longer, 1e-9), 0)[:, None, None]

    # From here on, places are in face widths from the face.
    hands, face, widths = people[own, Part.LEFT_HAND :], people["centre"][own, 0], 2 * people["axes"][own, 0, 1]
    scale = widths[:, None, None, None]
    peaks = (readings["centres"] - readings["face"][:, None, None])[around] / scale[..., None]
    chances = readings["chances"][around]

    def of(column: int, values: Array) -> Array:
        return values[np.arange(len(own)), pair[:, column]]

    tracked = (hands["centre"] - face[:, None])[:, :, None] / scale
    steps = of(1, peaks)[:, :, None] - of(0, peaks)[:, :, :, None]
    pulls = of(1, chances)[:, :, None] * _alike(steps, 1.5 * LEARNED.same_hand)
    shifts = (pulls[..., None] * steps).sum(axis=3) / (pulls.sum(axis=3) + 5 * LEARNED.least_chance)[..., None]
    places = np.concatenate([tracked, np.nan * tracked, of(0, peaks) + onward[..., None] * shifts], axis=2)

    def support(column: int, reading: Array, then: Array, spread: float) -> Array:
        """The chance that a reading gives to each candidate, where that was on its frame."""
        was = people[read_at[reading]]
        before = (was["centre"][:, Part.LEFT_HAND :] - was["centre"][:, :1])[:, :, None] / scale
        before = np.where((length(before - tracked) < 2 * LEARNED.same_hand)[..., None], before, tracked)
        then = np.concatenate([before, np.nan * before, then], axis=2)
        found = (
            of(column, chances)[:, :, None] * _alike(of(column, peaks)[:, :, None] - then[:, :, :, None], spread)
        ).sum(3)
        found[:, :, UNSEEN] = readings["unseen"][reading]
        return np.log(found + LEARNED.least_chance)

    read = (1 - onward) * support(0, near, of(0, peaks), LEARNED.same_place)
    read += onward * support(1, far, of(0, peaks) + shifts, LEARNED.same_place)
    nearby = (
        chances[:, :, :, None] * _alike(peaks[:, :, :, None] - places[:, None, :, :, None], LEARNED.same_hand)
    ).sum(4)
    nearby[..., UNSEEN] = readings["unseen"][around]
    memory = np.exp(-waits / LEARNED.memory_s)[..., None, None]
    centres = face[:, None, None] + places * scale
    wrists = centres.copy()
    wrists[:, :, UNSEEN + 1 :] += (readings["wrists"] - readings["centres"])[near]

    visible, kind = (hands["state"] == State.VISIBLE)[..., None], np.arange(places.shape[2])
    is_trackers = kind == np.where(visible, TRACKED, UNSEEN)
    confidence = hands["confidence"].clip(0.001, 0.999)[..., None]
    claims = confidence * visible * _alike(places[:, ::-1] - tracked, LEARNED.same_place)
    features = {
        "read": read,
        "stale_read": read * (wait / LEARNED.reach_s)[:, None, None],
        "read_nearby": np.log((nearby * memory).sum(axis=1) / memory.sum(axis=1) + LEARNED.least_chance),
        "unseen": kind == UNSEEN,
        "tracked": is_trackers,
        "tracked_unseen": is_trackers & ~visible,
        "tracker_confidence": is_trackers * np.log(confidence / (1 - confidence)),
        "followed": is_trackers & (hands["tracklet"] != NO_TRACKLET)[..., None],
        "near_answer": is_trackers * _near_answers(people[:, Part.LEFT_HAND :], own, clock)[..., None],
        "near_arm": (kind > UNSEEN) * _alike(places - tracked, LEARNED.same_hand),
        "other_hand": (kind > UNSEEN) * claims[:, ::-1],
        "other_person": np.log1p(-0.99 * _claimed_by_others(people, own, centres, widths)),
    }
    usable = ~(visible & (length(places - tracked) < LEARNED.same_place))
    usable[:, :, TRACKED], usable[:, :, UNSEEN] = visible[..., 0], True
    usable[:, :, UNSEEN + 1 :] &= of(0, chances) > LEARNED.least_chance / 10
    is_beyond = visible & (np.abs(tracked - (0, BELOW_FACE)).max(axis=-1) > SIDE / 2)
    usable &= ~is_beyond & (hands["source"] != Origin.ANSWER)[..., None]
    index = own[:, None] * len(Part) + (Part.LEFT_HAND, Part.RIGHT_HAND)
    return Candidates(index, widths, centres, wrists, usable, features)


def _near_answers(hands: Array, own: Array, clock: Array) -> Array:
    """By frame and side, 1 on an answer's frame and fading from there."""
    found = np.zeros((len(own), 2))
    for side in range(2):
        answered = (hands["source"][:, side] == Origin.ANSWER) & np.isin(
            hands["person"][:, side], hands["person"][own[:1]]
        )
        waits = np.abs(clock[own, None] - clock[answered]).min(axis=1, initial=np.inf)
        found[:, side] = np.exp(-waits / LEARNED.memory_s)
    return found


def _claimed_by_others(people: Array, own: Array, centres: Array, widths: Array) -> Array:
    """For each candidate, the confidence that it is another person's hand."""
    index, others = same_frame(people["frame"][own, 0], people["frame"][:, 0])
    index, hands = index[others != own[index]], people[others[others != own[index]], Part.LEFT_HAND :]
    offsets = (centres[index][..., None, :] - hands["centre"][:, None, None]) / widths[index, None, None, None, None]
    claims = (hands["confidence"] * (hands["state"] == State.VISIBLE))[:, None, None] * _alike(
        offsets, LEARNED.same_place
    )
    found = np.zeros(centres.shape[:-1])
    np.maximum.at(found, index, claims.max(axis=-1))
    return found


def _alike(offsets: Array, spread: float) -> Array:
    """1 for no offset, a third at `spread`, and 0 for an unknown one."""
    return np.nan_to_num(np.exp(-((length(offsets) / spread) ** 4)))


def _of(chosen: Array, points: Array) -> Array:
    return np.take_along_axis(points, chosen[..., None, None], 2)[:, :, 0]
