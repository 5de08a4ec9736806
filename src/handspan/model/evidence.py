"""What looking at the pictures found. It names no people and no sides: solving decides those."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from handspan.model.geometry import Array
from handspan.model.skeleton import BODY_NAMES, HAND_NAMES

# One for each picture that could be decoded.
FRAME = np.dtype(
    [
        ("frame", "<i4"),
        ("size", "<u2", 2),
        ("camera", "<f4", (2, 3)),  # maps the background of the previous picture onto this one
        ("cut", "?"),  # unrelated to the previous picture
    ]
)
# One for each frame of a track: a body followed without a break.
BODY = np.dtype(
    [
        ("frame", "<i4"),
        ("track", "<i4"),
        ("detected", "?"),  # by the network, rather than carried on the picture
        ("points", "<f4", (len(BODY_NAMES), 2)),
        ("shown", "<f2", len(BODY_NAMES)),  # the network's logit that a landmark is not covered
        ("heat", "<f2", len(BODY_NAMES)),  # the peak of its heat map there, 0 to 1
        ("probe", "<f2", 2),  # the hand network's score at each arm's end
        ("skin", "<f2", 2),  # the share of skin colour there
        ("colour", "<f2", 3),  # of the face: log brightness and two hue axes
    ]
)
HAND = np.dtype(
    [
        ("frame", "<i4"),
        ("track", "<i4"),
        ("detected", "?"),
        ("points", "<f4", (len(HAND_NAMES), 2)),
        ("score", "<f2"),
        ("right", "<f2"),
        ("colour", "<f2", 3),
        ("slip", "<f2"),  # how far the network corrected the carried position, in hand lengths
    ]
)
# One for each frame on which a published method has a hand. Lengths are in face widths, from the face.
BLOB = np.dtype(
    [
        ("frame", "<i4"),
        ("track", "<i4"),  # of the body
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
REGIONS, COLOURS = 4, 100
# One for each stretch of a body's track: what identity is decided from.
SIGHTING = np.dtype(
    [
        ("track", "<i4"),
        ("frames", "<i4", 2),  # first and last
        ("faces", "<f4", (2, 2)),  # the face's centre on those two
        ("face_width", "<f4"),
        ("quality", "<f4"),  # how clearly the body network saw a person, 0 to 1
        ("confirmed", "?"),  # a second network saw the face or a hand
        ("look", "<f2", (REGIONS, COLOURS)),  # colour histograms; a region out of the picture is all zero
    ]
)


class Evidence(NamedTuple):
    frames: Array
    bodies: Array
    hands: Array
    blobs: Array
    sightings: Array

    @classmethod
    def empty(cls) -> "Evidence":
        return cls(*(np.zeros(0, kind) for kind in (FRAME, BODY, HAND, BLOB, SIGHTING)))

    @classmethod
    def join(cls, pieces: Sequence["Evidence"]) -> "Evidence":
        return cls(*(np.concatenate(tables) for tables in zip(cls.empty(), *pieces, strict=True)))

    def between(self, start: int, stop: int) -> "Evidence":
        """The rows of frames `start` to `stop`; sightings are kept whole."""
        return Evidence._make(
            [*(table[(table["frame"] >= start) & (table["frame"] < stop)] for table in self[:-1]), self.sightings]
        )


class Chunk(NamedTuple):
    frames: range
    evidence: Evidence
    state: dict[str, Any]  # the tracker's, to go on from


def rows_behind(tracks: Array, found: Array) -> Array:
    """The rows of a table of evidence that some rows of tracks were made from."""
    keys, wanted = ((table["frame"].astype(np.int64) << 32) + table["track"] for table in (found, tracks))
    order = keys.argsort()
    return found[order[keys[order].searchsorted(wanted)]]
