"""The 2016 method's maps learn: a pose that a person has confirmed once is not asked about again."""

import numpy as np

from handspan.answers.sheet import Sheet
from handspan.model.geometry import Array, length
from handspan.model.pose_maps import CELLS, EXTENT, SMOOTHING
from handspan.model.skeleton import SHOULDER_TO_SHOULDER
from handspan.model.tracks import TRACK, Doubt, Part

# How far one more point raises the maps, in face widths: the spread of their smoothing.
LEARNED_RADIUS = SMOOTHING * 2 * EXTENT / CELLS * SHOULDER_TO_SHOULDER
LEARNED = 0.9


def rows_in_the_same_pose(sheet: Sheet, frame: int, person: int, part: Part) -> Array:
    """The rows, anywhere in the run, that are doubted only for the pose of this one; with that doubt lifted."""
    here = sheet.at(frame)
    doubted, poses = _doubted_poses(here[here["person"] == person], part)
    pieces = [np.zeros(0, TRACK)]
    for block in sheet.blocks if len(doubted) else []:
        rows, others = _doubted_poses(sheet.block(block), part)
        pieces.append(rows[length(others - poses[0]) < LEARNED_RADIUS])
    learned = np.concatenate(pieces)
    learned["confidence"], learned["doubt"] = np.maximum(learned["confidence"], LEARNED), Doubt.WHERE
    return learned


def _doubted_poses(rows: Array, part: Part) -> tuple[Array, Array]:
    """With each its joint, in face widths from the face, from which this method also places the shoulders."""
    places = np.flatnonzero((rows["part"] == part) & (rows["doubt"] == Doubt.POSE))
    hands, faces = rows[places], rows[places - part]
    joints = np.where(np.isnan(hands["elbow"]), hands["wrist"], hands["elbow"])
    return hands, (joints - faces["centre"]) / (2 * faces["axes"][:, 1:])
