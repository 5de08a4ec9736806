"""The role of the face detector."""

from typing import Annotated, ClassVar, NamedTuple, Protocol

from handspan.model.geometry import Array, Crop
from handspan.networks.network import Network
from handspan.video.image import Image


class Detection(NamedTuple):
    """A square box, with the detector's key points."""

    score: float  # 0 to 1
    centre: Array
    side: float
    points: Array


class FaceThresholds(NamedTuple):
    """What the face detector's scores mean."""

    faint: Annotated[float, "Least score of a face where one is expected, or where nobody else can be found"]
    likely: Annotated[float, "Least score of a face in a full search for new people"]
    routine: Annotated[float, "Least score of a face in a routine, partial search for new people"]
    masked: Annotated[float, "Least score of a face that is masked though nobody is tracked there"]
    sure: Annotated[float, "Score above which a face confirms that a body is a person"]
    beyond_doubt: Annotated[float, "Score above which a face counts even on someone else's trunk or hands"]


class FaceDetector(Network, Protocol):
    thresholds: ClassVar[FaceThresholds]
    box_side: ClassVar[float]  # of its detections, in face widths

    def detect(self, image: Image, crop: Crop, threshold: float) -> list[Detection]:
        """The faces in a crop, best first. Their points are right eye, left eye, nose, mouth, right ear, left ear."""
