"""What looking at the images found. It names no people and no sides: solving decides those.

Positions and lengths are in pixels of the upright image, unless a comment says otherwise.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from handspan.model.clock import nearest_in
from handspan.model.geometry import Array, length
from handspan.model.skeleton import BODY_NAMES, HAND_NAMES, hand_centre, hand_length

SAME_HAND = 0.17  # between two sets of landmarks, in hand lengths

# One for each image that could be decoded.
FRAME = np.dtype(
    [
        ("frame", "<i4"),
        ("size", "<u2", 2),
        ("camera", "<f4", (2, 3)),  # maps the background of the previous image onto this one
        ("cut", "?"),  # unrelated to the previous image
    ]
)
# One for each frame of a body's tracklet: a body followed without a break.
BODY = np.dtype(
    [
        ("frame", "<i4"),
        ("tracklet", "<i4"),
        ("detected", "?"),  # by the network, rather than carried by optical flow
        ("points", "<f4", (len(BODY_NAMES), 2)),
        ("shown", "<f2", len(BODY_NAMES)),  # the network's logit that a landmark is not covered
        ("heat", "<f2", len(BODY_NAMES)),  # the peak of its heat map there, 0 to 1
        ("probe", "<f2", 2),  # the hand network's score at each arm's end
        ("skin", "<f2", 2),  # the share of skin colour there
        ("colour", "<f2", 3),  # of the face: log brightness and two hue axes
    ]
)
# One for each frame of a hand's tracklet.
HAND = np.dtype(
    [
        ("frame", "<i4"),
        ("tracklet", "<i4"),
        ("detected", "?"),
        ("points", "<f4", (len(HAND_NAMES), 2)),
        ("score", "<f2"),
        ("right", "<f2"),  # the hand network's chance that it is a right hand
        ("colour", "<f2", 3),
        ("slip", "<f2"),  # how far the network corrected the carried position, in hand lengths
    ]
)
# One for each frame on which a published method has a hand. Lengths are in face widths, from the face.
BLOB = np.dtype(
    [
        ("frame", "<i4"),
        ("tracklet", "<i4"),  # of the body
        ("side", "i1"),
        ("centre", "<f4", 2),
        ("axes", "<f4", 2),
        ("angle", "<f4"),
        ("measured", "?"),  # rather than predicted
        ("surprise", "<f4"),  # the distance from the prediction
        ("tip", "<f4", 2),
        ("joint", "<f4", 2),
        ("asks", "?"),  # the 2016 paper's condition
    ]
)
# One for each keyframe of a body's tracklet, if the person detector is used. A survey is a run of that detector, and
# the scores are those of the latest.
HEAD = np.dtype(
    [
        ("frame", "<i4"),
        ("tracklet", "<i4"),
        ("surveyed", "?"),  # the person detector looked at this very image
        ("centre", "<f4", 2),
        ("width", "<f4"),
        ("score", "<f2"),  # 0 if the person was found, but no head
        ("back", "<f2"),  # the chance that the head is seen from behind
        ("profile", "<f2"),
        ("rightward", "<f2"),
        ("box", "<f4", 4),  # of the whole person: left, top, right, bottom
        ("box_score", "<f2"),  # 0 if it is guessed from the head
        ("face", "<f2"),  # the face detector's score, or NaN if it was not asked
        ("body", "<f2"),  # the quality of the body network's reading; 0 if the landmarks are a placeholder
        ("legs", "<f4", (4, 2)),  # the knees and then the ankles, from the face; NaN where unseen
    ]
)
# One for each frame of a hand that the person detector saw, whether or not the hand network could read it.
PEAK = np.dtype(
    [
        ("frame", "<i4"),
        ("tracklet", "<i4"),
        ("detected", "?"),
        ("centre", "<f4", 2),
        ("size", "<f4"),
        ("score", "<f2"),
        ("wearer", "<f2"),  # the chance that it is the camera wearer's
        ("right", "<f2"),
    ]
)
REGIONS, COLOURS = 4, 100
# One for each segment of a body's tracklet: what identity is decided from.
SIGHTING = np.dtype(
    [
        ("tracklet", "<i4"),
        ("frames", "<i4", 2),  # first and last
        ("faces", "<f4", (2, 2)),  # the face's centre on those two
        ("face_width", "<f4"),
        ("quality", "<f4"),  # how clearly the body network saw a person, 0 to 1
        ("confirmed", "?"),  # a second network saw the face or a hand
        ("look", "<f2", (REGIONS, COLOURS)),  # colour histograms; a region out of the image is all zero
    ]
)


class Evidence(NamedTuple):
    """A table of each of the layouts above."""

    frames: Array
    bodies: Array
    hands: Array
    blobs: Array
    heads: Array
    peaks: Array
    sightings: Array

    @classmethod
    def empty(cls) -> Evidence:
        return cls(*(np.zeros(0, kind) for kind in (FRAME, BODY, HAND, BLOB, HEAD, PEAK, SIGHTING)))

    @classmethod
    def join(cls, pieces: Sequence[Evidence]) -> Evidence:
        return cls(*(np.concatenate(tables) for tables in zip(cls.empty(), *pieces, strict=True)))

    def between(self, start: int, stop: int) -> Evidence:
        """The rows of frames `start` to `stop`; sightings are kept whole."""
        return Evidence._make(
            [*(table[(table["frame"] >= start) & (table["frame"] < stop)] for table in self[:-1]), self.sightings]
        )

    def with_late(self, late: Evidence) -> Evidence:
        """Add what was found of these frames afterwards, except hands that were followed already."""
        same_frame = late.hands["frame"][:, None] == self.hands["frame"]
        gaps = length(hand_centre(late.hands["points"])[:, None] - hand_centre(self.hands["points"]))
        is_known = (same_frame & (gaps < SAME_HAND * hand_length(self.hands["points"]))).any(axis=1)
        return Evidence.join([self, late._replace(frames=late.frames[:0], hands=late.hands[~is_known])])


class Chunk(NamedTuple):
    """A few frames' evidence: the unit in which tracking is saved and resumed."""

    frames: range
    evidence: Evidence
    state: dict[str, Any]  # the tracker's, to go on from
    late: Evidence  # of earlier frames: the past of people who were found in these


def heads_at(heads: Array, tracks: Array, frames: Array) -> Array:
    """For some frames of some tracklets, the nearest keyframe. A tracklet that has none gets another's."""
    keys = (heads["tracklet"].astype(np.int64) << 32) + heads["frame"]
    order = keys.argsort()
    return heads[order[nearest_in(keys[order] * 1.0, ((tracks.astype(np.int64) << 32) + frames) * 1.0)]]


def rows_behind(tracks: Array, found: Array) -> Array:
    """The rows of a table of evidence that some rows of tracks were made from."""
    keys, wanted = ((table["frame"].astype(np.int64) << 32) + table["tracklet"] for table in (found, tracks))
    order = keys.argsort()
    return found[order[keys[order].searchsorted(wanted)]]
