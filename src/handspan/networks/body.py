"""The body network, and the crops that it wants."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from handspan.model.geometry import Array, Crop, length, transform
from handspan.model.skeleton import BODY_NAMES, FACE, LEFT, OTHER_SIDE, RIGHT, arm_landmarks, face_centre, face_width
from handspan.networks.detectors import Detection
from handspan.networks.runtime import Runtime, Spec
from handspan.video.image import Image

BODY = Spec("pose_landmark_full", 256, (0, 1, 3))
COUNT = len(BODY_NAMES)
HIPS_MARK, ABOVE_HEAD_MARK = 33, 34  # two extra landmarks that frame the next crop
LEGS, NO_LEGS = slice(25, 29), np.full((4, 2), np.nan)
HEAT_STRIDE, HEAT_CELLS = 4, 64
_AROUND = np.arange(-3, 4)
_SQUARED_DISTANCES = (np.mgrid[-HEAT_CELLS:HEAT_CELLS, -HEAT_CELLS:HEAT_CELLS] ** 2).sum(axis=0).astype(np.float32)
_DISTANCES = np.sqrt(_SQUARED_DISTANCES)
# In logits: for each cell from the network's own place, for each squared cell within a hand, and the least to heed.
DRIFT_COST, SCATTER_COST, FAINT = 0.03, 0.03, -1.5
ONE_HAND = 16  # pixels of the crop
_EACH = np.arange(COUNT)[:, None, None]
# In face widths.
FACE_TO_HIPS, CROP_SIDE = 4.2, 13.4


class Body(NamedTuple):
    points: Array  # (25, 2)
    shown: Array  # logit that each landmark is not covered
    heat: Array  # peak of each landmark's heat map, 0 to 1
    score: float
    marks: Array  # (2, 2): the middle of the hips, and a point above the head
    width: float  # of the face
    legs: Array = NO_LEGS  # (4, 2): the knees and then the ankles, from the face; NaN where unseen

    @classmethod
    def of_lists(cls, fields: Sequence[Any]) -> "Body":
        points, shown, heat, score, marks, width, legs = fields
        return cls(np.array(points), np.array(shown), np.array(heat), score, np.array(marks), width, np.array(legs))

    @property
    def is_read(self) -> bool:
        """Rather than a stand-in."""
        return self.score > 0

    @property
    def crop(self) -> Crop:
        """Where to look for this body next."""
        return _crop_of_marks(self.marks)

    def turned_round(self) -> "Body":
        """The same with left and right exchanged."""
        return self._replace(points=self.points[OTHER_SIDE], shown=self.shown[OTHER_SIDE], heat=self.heat[OTHER_SIDE])

    @property
    def quality(self) -> float:
        """The network's own score is high on almost anything; its heat maps are sharp only on people."""
        return self.score * float(0.6 * self.heat[11:17].mean() + 0.4 * self.heat[FACE].mean())


def read_body(runtime: Runtime, image: Image, crop: Crop, hidden: Sequence[Array] = ()) -> Body:
    """The body in the middle of a crop. The convex shapes in `hidden` are painted out, so as not to distract."""
    matrix = crop.to_image(BODY.pixels)
    pixels = image.crop(crop, BODY.pixels, extend=True)
    for shape in hidden:
        corners = transform(cv2.invertAffineTransform(matrix), shape)
        cv2.fillConvexPoly(pixels, corners.round().astype(np.int32), (110, 110, 110))
    output, score, heat_maps = runtime.run(BODY, pixels)
    landmarks = output.reshape(-1, 5).astype(float)
    points, heat = _refine(landmarks[:COUNT, :2], heat_maps)
    marks = transform(matrix, landmarks[[HIPS_MARK, ABOVE_HEAD_MARK], :2])
    points = transform(matrix, points)
    legs = np.where(landmarks[LEGS, 3:4] > 0, transform(matrix, landmarks[LEGS, :2]) - face_centre(points), np.nan)
    return Body(points, landmarks[:COUNT, 3], heat, float(score[0]), marks, float(face_width(points)), legs)


def _gather_hand(points: Array, heat_maps: Array) -> Array:
    """A hand's four landmarks, moved to where their heat maps agree best.

    The network's own coordinates fall between two likely places when it wavers; its heat maps do not.
    """
    x, y = (points.sum(axis=0) / (4 * HEAT_STRIDE)).clip(0, HEAT_CELLS - 1).astype(int)
    logits = (heat_maps[0] + heat_maps[1] + heat_maps[2] + heat_maps[3]) / 4
    y, x = divmod(int((logits - DRIFT_COST * _around(_DISTANCES, x, y)).argmax()), HEAT_CELLS)
    if logits[y, x] < FAINT:
        return points
    cells = (heat_maps - SCATTER_COST * _around(_SQUARED_DISTANCES, x, y)).reshape(4, -1).argmax(axis=1)
    return HEAT_STRIDE * np.stack([cells % HEAT_CELLS, cells // HEAT_CELLS], axis=1)


def _around(table: Array, x: int, y: int) -> Array:
    return table[HEAT_CELLS - y : 2 * HEAT_CELLS - y, HEAT_CELLS - x : 2 * HEAT_CELLS - x]


def _refine(points: Array, heat_maps: Array) -> tuple[Array, Array]:
    """Move each landmark to the middle of the heat around it, which takes a third off the error."""
    hands = [arm_landmarks(side) for side in (LEFT, RIGHT)]
    gathered = np.array([_gather_hand(points[hand], heat_maps.transpose(2, 0, 1)[hand]) for hand in hands])
    centres = gathered.mean(axis=1)
    moves = length(centres - points[hands, :].mean(axis=1))
    points = points.copy()
    for side, hand in enumerate(hands):
        # The heat map of a hidden hand peaks on the other one.
        if moves[side] < max(moves[1 - side], ONE_HAND) or math.dist(*centres) > ONE_HAND:
            points[hand] = gathered[side]
    cells = (points // HEAT_STRIDE).astype(int)[:, :, None] + _AROUND
    inside = (cells >= 0) & (cells < HEAT_CELLS)
    cells *= inside
    logits = heat_maps[cells[:, 1, :, None], cells[:, 0, None, :], _EACH]
    heat = (0.5 + 0.5 * np.tanh(logits / 2, dtype=float)) * (inside[:, 1, :, None] & inside[:, 0, None, :])
    margins = np.stack([heat.sum(axis=1), heat.sum(axis=2)], axis=1)
    refined = HEAT_STRIDE * (margins * cells).sum(axis=2) / (margins.sum(axis=2) + 1e-9)
    peaks = heat.max(axis=(1, 2))
    return np.where(peaks[:, None] > 0.2, refined, points), peaks


def _crop_of_marks(marks: Array) -> Crop:
    return Crop.facing(marks[0], marks[1] - marks[0], 2.5 * max(math.dist(marks[0], marks[1]), 4.0))


def crop_of_person(person: Detection) -> Crop:
    return _crop_of_marks(person.points[:2])


def crop_under_face(centre: Array, width: float) -> Crop:
    return Crop(float(centre[0]), float(centre[1]) + FACE_TO_HIPS * width, CROP_SIDE * width)
