"""The 2016 method's maps learn: a pose that a person has confirmed once is not asked about again."""

import numpy as np

from handspan.corrections.tracks import CorrectedTracks
from handspan.model.geometry import Array, length
from handspan.model.pose_maps import CELLS, EXTENT, SMOOTHING
from handspan.model.skeleton import SHOULDER_TO_SHOULDER
from handspan.model.tracks import TRACK, Doubt, Part

# How far one more point raises the maps, in face widths: the spread of their smoothing.
LEARNED_RADIUS = SMOOTHING * 2 * EXTENT / CELLS * SHOULDER_TO_SHOULDER
LEARNED = 0.9


def with_pose_learned(changes: Array, tracks: CorrectedTracks, frame: int, person: int, part: Part) -> Array:
    """An answer's `changes`, and the doubt lifted from all rows in the run that are in the same unusual pose."""
    here = tracks.at(frame)
    doubted, poses = _doubted_poses(here[here["person"] == person], part)
    pieces = [np.zeros(0, TRACK)]
    for block in tracks.blocks if len(doubted) else []:
        rows, others = _doubted_poses(tracks.block(block), part)
        pieces.append(rows[length(others - poses[0]) < LEARNED_RADIUS])
    learned = np.concatenate(pieces)
    keys = ["frame", "person", "part"]
    rows = np.concatenate([changes, learned[~np.isin(learned[keys], changes[keys])]])
    lifted = np.isin(rows[keys], learned[keys])
    rows["confidence"][lifted], rows["doubt"][lifted] = np.maximum(rows["confidence"][lifted], LEARNED), Doubt.WHERE
    return rows


def _doubted_poses(rows: Array, part: Part) -> tuple[Array, Array]:
    """With each its wrist, in face widths from the face, from which this method also places the shoulders."""
    places = np.flatnonzero((rows["part"] == part) & (rows["doubt"] == Doubt.POSE))
    hands, faces = rows[places], rows[places - part]
    return hands, (hands["wrist"] - faces["centre"]) / (2 * faces["axes"][:, 1:])
