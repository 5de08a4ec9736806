"""The body network, and the crops that it wants."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from handspan.model.geometry import Array, Crop, transform
from handspan.model.skeleton import BODY_NAMES, FACE
from handspan.networks.detectors import Detection
from handspan.networks.runtime import Runtime, Spec
from handspan.video.picture import Picture

BODY = Spec("pose_landmark_full", 256, (0, 1, 3))
COUNT = len(BODY_NAMES)
HIPS_MARK, ABOVE_HEAD_MARK = 33, 34  # two extra landmarks that frame the next crop
HEAT_STRIDE, HEAT_CELLS = 4, 64
_AROUND = np.arange(-3, 4)
_EACH = np.arange(COUNT)[:, None, None]
# In face widths.
FACE_TO_HIPS, CROP_SIDE = 4.2, 13.4


class Body(NamedTuple):
    points: Array  # (25, 2)
    shown: Array  # logit that each landmark is not covered
    heat: Array  # peak of each landmark's heat map, 0 to 1
    score: float
    marks: Array  # (2, 2): the middle of the hips, and a point above the head

    @property
    def crop(self) -> Crop:
        """Where to look for this body next."""
        return _crop_of_marks(self.marks)

    @property
    def quality(self) -> float:
        """The network's own score is high on almost anything; its heat maps are sharp only on people."""
        return self.score * float(0.6 * self.heat[11:17].mean() + 0.4 * self.heat[FACE].mean())


def read_body(runtime: Runtime, picture: Picture, crop: Crop, hidden: Sequence[Array] = ()) -> Body:
    """The body in the middle of a crop. The convex shapes in `hidden` are painted out, so as not to distract."""
    matrix = crop.to_picture(BODY.pixels)
    pixels = picture.crop(crop, BODY.pixels, extend=True)
    for shape in hidden:
        corners = transform(cv2.invertAffineTransform(matrix), shape)
        cv2.fillConvexPoly(pixels, corners.round().astype(np.int32), (110, 110, 110))
    output, score, heat_maps = runtime.run(BODY, pixels)
    landmarks = output.reshape(-1, 5).astype(float)
    points, heat = _refine(landmarks[:COUNT, :2], heat_maps)
    marks = transform(matrix, landmarks[[HIPS_MARK, ABOVE_HEAD_MARK], :2])
    return Body(transform(matrix, points), landmarks[:COUNT, 3], heat, float(score[0]), marks)


def _refine(points: Array, heat_maps: Array) -> tuple[Array, Array]:
    """Move each landmark to the middle of the heat around it, which takes a third off the error."""
    cells = (points // HEAT_STRIDE).astype(int)[:, :, None] + _AROUND
    inside = (cells >= 0) & (cells < HEAT_CELLS)
    cells *= inside
    logits = heat_maps[cells[:, 1, :, None], cells[:, 0, None, :], _EACH]
    heat = (0.5 + 0.5 * np.tanh(logits / 2, dtype=float)) * (inside[:, 1, :, None] & inside[:, 0, None, :])
    margins = np.stack([heat.sum(axis=1), heat.sum(axis=2)], axis=1)
    refined = HEAT_STRIDE * (margins * cells).sum(axis=2) / (margins.sum(axis=2) + 1e-9)
    peaks = heat.max(axis=(1, 2))
    return np.where(peaks[:, None] > 0.5, refined, points), peaks


def _crop_of_marks(marks: Array) -> Crop:
    return Crop.facing(marks[0], marks[1] - marks[0], 2.5 * max(math.dist(marks[0], marks[1]), 4.0))


def crop_of_person(person: Detection) -> Crop:
    return _crop_of_marks(person.points[:2])


def crop_under_face(centre: Array, width: float) -> Crop:
    return Crop(float(centre[0]), float(centre[1]) + FACE_TO_HIPS * width, CROP_SIDE * width)
