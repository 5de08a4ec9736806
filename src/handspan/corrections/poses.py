"""An unusual pose that a person has confirmed once is not asked about again, as in De Beugher et al. 2016."""

import numpy as np

from handspan.corrections.parameters import PROPAGATION
from handspan.corrections.tracks import CorrectedTracks
from handspan.model.geometry import Array, length
from handspan.model.pose_maps import CELLS, EXTENT, SMOOTHING
from handspan.model.skeleton import SHOULDER_TO_SHOULDER
from handspan.model.tracks import TRACK, Doubt, Part

# How far one more example would raise that method's maps of likely poses, in face widths: their smoothing's sigma.
LEARNED_RADIUS = SMOOTHING * 2 * EXTENT / CELLS * SHOULDER_TO_SHOULDER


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
    rows["confidence"][lifted] = np.maximum(rows["confidence"][lifted], PROPAGATION.learned_pose_confidence)
    rows["doubt"][lifted] = Doubt.WHERE
    return rows


def _doubted_poses(rows: Array, part: Part) -> tuple[Array, Array]:
    """The rows of hands in unusual poses, and each wrist's offset (n, 2) from its face in face widths."""
    places = np.flatnonzero((rows["part"] == part) & (rows["doubt"] == Doubt.POSE))
    hands, faces = rows[places], rows[places - part]
    return hands, (hands["wrist"] - faces["centre"]) / (2 * faces["axes"][:, 1:])
