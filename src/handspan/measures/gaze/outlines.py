"""What gaze can rest on besides the four parts: arms and legs, and people who were detected but not tracked."""

from collections.abc import Sequence

import numpy as np

from handspan.measures.gaze.parameters import OUTLINES
from handspan.model.evidence import heads_at
from handspan.model.gaze import NOBODY
from handspan.model.geometry import Array, length
from handspan.model.shapes import face_widths, neck_of
from handspan.model.tracks import NO_TRACKLET, Part, State
from handspan.model.uncertain import Sighting

# A capsule: all points within `radius` of the line between two `ends`. Lengths are in pixels.
OUTLINE = np.dtype(
    [
        ("frame", "<i4"),
        ("person", "<i4"),
        ("sighting", "<i4"),  # its place among those given, or -1
        ("ends", "<f4", (2, 2)),
        ("radius", "<f4"),
        ("face_width", "<f4"),
    ]
)


def limbs(rows: Array, heads: Array) -> Array:
    """Outlines of arms and legs, from tracks with all four parts of each person and the evidence's table `heads`."""
    parts, widths = rows.reshape(-1, len(Part)), face_widths(rows)[:: len(Part)]
    face, torso = parts[:, Part.FACE], parts[:, Part.TORSO]
    neck, down, breadth = neck_of(torso, face)
    across = down[:, ::-1] * (1, -1) * (breadth / 2 / np.maximum(length(down), 1e-6))[:, None]
    arm, thigh = OUTLINES.arm_radius * widths, OUTLINES.thigh_radius * widths
    capsules = []
    for hand in (parts[:, Part.LEFT_HAND], parts[:, Part.RIGHT_HAND]):
        elbow, wrist = hand["elbow"], np.where((hand["state"] == State.HIDDEN)[:, None], np.nan, hand["wrist"])
        shoulder = neck + across * np.sign(((elbow - neck) * across).sum(axis=1, keepdims=True))
        # A hand with no body in view, such as the wearer's, still has a forearm.
        to_wrist = wrist - hand["centre"]
        backward = to_wrist * (OUTLINES.forearm_length * widths / np.maximum(length(to_wrist), 1))[:, None]
        capsules += [(shoulder, elbow, arm), (np.where(np.isnan(elbow), wrist + backward, elbow), wrist, arm)]
    if len(heads):
        own = heads_at(heads, face["tracklet"], face["frame"])
        origin = np.where(
            ((own["tracklet"] == face["tracklet"]) & (face["tracklet"] != NO_TRACKLET))[:, None], face["centre"], np.nan
        )
        knees, ankles = (own["legs"] + origin[:, None]).reshape(-1, 2, 2, 2).swapaxes(0, 1)
        for side, share in enumerate((OUTLINES.hip_share, -OUTLINES.hip_share)):
            hip = neck + down + share * across
            capsules += [(hip, knees[:, side], thigh), (knees[:, side], ankles[:, side], arm)]
        start, end, radius = _within(own["box"] + np.tile(origin - own["centre"], 2))
        capsules.append((start, end, np.where((own["body"] == 0) & (own["box_score"] > 0), radius, np.nan)))
    pieces = [_outlines(face["frame"], face["person"], -1, *capsule, widths) for capsule in capsules]
    return np.concatenate([piece[torso["state"] != State.HIDDEN] for piece in pieces])


def of_sightings(sightings: Sequence[Sighting], heads: Array, frames: range) -> Array:
    """Outlines of the head and the body's box of each person who was detected but not tracked."""
    pieces = [np.zeros(0, OUTLINE)]
    for place, sighting in enumerate(sightings):
        if shown := range(max(sighting.first, frames.start), min(sighting.last + 1, frames.stop)):
            centres, widths, boxes = sighting.path(heads, np.array(shown))
            for start, end, radius in ((centres, centres, OUTLINES.head_radius * widths), _within(boxes)):
                pieces.append(_outlines(np.array(shown), NOBODY, place, start, end, radius, widths))
    return np.concatenate(pieces)


def _within(boxes: Array) -> tuple[Array, Array, Array]:
    """The largest capsule in each box, as its two ends and its radius."""
    radius = (boxes[:, 2:] - boxes[:, :2]).min(axis=1, keepdims=True) / 2
    return boxes[:, :2] + radius, boxes[:, 2:] - radius, radius[:, 0]


def _outlines(
    frames: Array, people: Array | int, sighting: int, start: Array, end: Array, radius: Array, widths: Array
) -> Array:
    rows = np.zeros(len(frames), OUTLINE)
    rows["frame"], rows["person"], rows["sighting"] = frames, people, sighting
    rows["ends"], rows["radius"], rows["face_width"] = np.stack([start, end], axis=1), radius, widths
    return rows
