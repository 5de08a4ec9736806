"""The role of the body network: it reads the landmarks of one upper body.

A body is asked for by a crop that is centred on the hips, has the head toward its top, and is about `CROP_SIDE` face
widths wide. A network that wants another framing derives it from that.
"""

import math
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, NamedTuple, Protocol

import numpy as np

from handspan.model.geometry import Array, Crop
from handspan.model.skeleton import FACE, OTHER_SIDE
from handspan.networks.network import Network
from handspan.video.image import Image

FACE_TO_HIPS, CROP_SIDE = 4.2, 13.4  # face widths
CROP_PER_AXIS = 2.5  # a crop's side, in lengths of the body's axis
SHOULDERS_TO_WRISTS = slice(11, 17)
NO_LEGS = np.full((4, 2), np.nan)


class QualityParameters(NamedTuple):
    """How a reading's quality follows from the confidence in its landmarks."""

    arms_weight: Annotated[float, "Weight of the shoulders, elbows and wrists"] = 0.6
    face_weight: Annotated[float, "Weight of the face's landmarks"] = 0.4


QUALITY = QualityParameters()


class BodyReading(NamedTuple):
    points: Array  # (25, 2), as in `skeleton.BODY_NAMES`
    shown: Array  # logit that each landmark is not covered
    heat: Array  # confidence in each landmark, 0 to 1, such as the peak of its heat map
    score: float  # that the crop holds a body, 0 to 1; 0 marks a stand-in that no network has seen
    axis: Array  # (2, 2): the middle of the hips, and a point above the head. It frames the next crop
    width: float  # of the face
    legs: Array = NO_LEGS  # (4, 2): the knees and then the ankles, from the face; NaN where unseen

    @classmethod
    def of_lists(cls, fields: Sequence[Any]) -> BodyReading:
        """From the form that it has in the tracker's saved state."""
        points, shown, heat, score, axis, width, legs = fields
        return cls(np.array(points), np.array(shown), np.array(heat), score, np.array(axis), width, np.array(legs))

    @property
    def is_read(self) -> bool:
        """Rather than a stand-in."""
        return self.score > 0

    @property
    def crop(self) -> Crop:
        """Where to look for this body next."""
        return crop_of_axis(self.axis)

    @property
    def quality(self) -> float:
        """0 to 1. A network's own score can be high on almost anything, but its landmarks are sure only on people."""
        arms, face = self.heat[SHOULDERS_TO_WRISTS].mean(), self.heat[FACE].mean()
        return self.score * float(QUALITY.arms_weight * arms + QUALITY.face_weight * face)

    def turned_round(self) -> BodyReading:
        """The same with left and right exchanged."""
        return self._replace(points=self.points[OTHER_SIDE], shown=self.shown[OTHER_SIDE], heat=self.heat[OTHER_SIDE])


class BodyProposal(NamedTuple):
    """A body that was detected with no face or box to go by."""

    score: float
    centre: Array  # of a square by which repeated detections are recognised
    side: float
    head: Array  # where its face should be
    crop: Crop  # in which to read it


class BodyThresholds(NamedTuple):
    """What the quality of a body's reading, and the confidence in its landmarks, mean. All run from 0 to 1."""

    hopeless: Annotated[float, "Quality below which a body under a known head is not read again in its own crop"]
    readable: Annotated[float, "Least quality of one reading of a body that is followed"]
    keep: Annotated[float, "Running mean of quality below which the faces finder ends a tracklet"]
    without_head: Annotated[float, "Least quality of a reading that no detected head supports"]
    good: Annotated[float, "Quality above which no further crop is tried"]
    clear: Annotated[float, "Quality above which a detected hand on the trunk or an elbow is dismissed"]
    with_hand: Annotated[float, "Least quality of a body that a hand can confirm as a person"]
    start_at_sure_face: Annotated[float, "Least quality that starts a tracklet under a sure face"]
    start_at_faint_face: Annotated[float, "Least quality that starts a tracklet under a doubtful face"]
    start_elsewhere: Annotated[float, "Least quality that starts a tracklet with no face"]
    prominent: Annotated[float, "Running mean of quality above which a central body makes guessing needless"]
    prominent_confirmed: Annotated[float, "As `prominent`, for a body that the face detector has confirmed"]
    tries_if_detected: Annotated[tuple[float, ...], "Least quality of each successive reading of a detected newcomer"]
    tries_if_guessed: Annotated[tuple[float, ...], "Least quality of each successive reading at a guessed place"]
    retry_margin: Annotated[float, "Quality that a newcomer's later, better framed reading may lack and still win"]
    head_retry_margin: Annotated[float, "As `retry_margin`, for a body under a known head"]
    clear_wrist: Annotated[float, "Confidence in a wrist above which it is clear where that hand is"]
    clear_face: Annotated[float, "Least mean confidence in the face's landmarks for taking its colour as skin"]


# For a quality on the scale of MediaPipe's heat maps, to which the published methods' reader also maps its scores.
HEAT_MAP_THRESHOLDS = BodyThresholds(
    hopeless=0.12,
    readable=0.36,
    keep=0.44,
    without_head=0.48,
    good=0.6,
    clear=0.65,
    with_hand=0.55,
    start_at_sure_face=0.48,
    start_at_faint_face=0.52,
    start_elsewhere=0.56,
    prominent=0.7,
    prominent_confirmed=0.55,
    tries_if_detected=(0.25, 0.25),
    tries_if_guessed=(0.12, 0.3, 0.3),
    retry_margin=0.1,
    head_retry_margin=0.05,
    clear_wrist=0.6,
    clear_face=0.62,
)


class BodyReader(Protocol):
    """All that is needed to follow a body. The published methods have one that uses no body network."""

    thresholds: ClassVar[BodyThresholds]

    def read(self, image: Image, crop: Crop, hidden: Sequence[Array]) -> BodyReading:
        """The body in the middle of a crop. The convex polygons in `hidden` are other people's heads, to ignore."""


class BodyNetwork(Network, BodyReader, Protocol):
    def detect(self, image: Image, crop: Crop) -> list[BodyProposal]:
        """The bodies in a large crop, best first, for the faces finder. By default none, which leaves it faces."""
        return []


def crop_of_axis(axis: Array) -> Crop:
    return Crop.facing(axis[0], axis[1] - axis[0], CROP_PER_AXIS * max(math.dist(axis[0], axis[1]), 4.0))


def crop_under_face(centre: Array, width: float) -> Crop:
    """For an upright body."""
    return Crop(float(centre[0]), float(centre[1]) + FACE_TO_HIPS * width, CROP_SIDE * width)
