"""The role of the hand network: it frames a hand, and reads its 21 landmarks."""

from typing import Annotated, ClassVar, NamedTuple, Protocol

from handspan.model.geometry import Array, Crop
from handspan.networks.network import Network
from handspan.video.image import Image


class HandReading(NamedTuple):
    points: Array  # (21, 2), as in `skeleton.HAND_NAMES`
    score: float  # that the crop holds a hand: 0 to 1, but not a probability
    right: float  # above 0.5 for a right hand in an unmirrored image


class HandProposal(NamedTuple):
    """A hand that was detected with no body to go by."""

    score: float
    centre: Array  # of the palm
    side: float  # of a square around the palm
    crop: Crop  # in which to read it


class HandThresholds(NamedTuple):
    """What the hand network's scores mean."""

    faint: Annotated[float, "Score in a guessed crop above which the hand is read again in a crop of its own"]
    possible: Annotated[float, "Score above which an arm's end may hold a hand though it shows no skin, as in a glove"]
    found: Annotated[float, "Least score of a hand that is followed"]
    sure: Annotated[float, "Least score of a hand at a place that was only guessed"]
    confirms_body: Annotated[float, "Score above which a hand at an arm's end confirms that the body is a person"]
    beyond_doubt: Annotated[float, "Mean score of a tracklet below which it is read carefully once a segment"]


class HandNetwork(Network, Protocol):
    thresholds: ClassVar[HandThresholds]

    def read(self, image: Image, crop: Crop, careful: bool) -> HandReading:
        """The hand in a crop. A `careful` reading may take longer."""

    def crop_of_hand(self, points: Array) -> Crop:
        """Where to read a hand that has about these landmarks."""

    def crop_at_arm(self, image: Image, wrist: Array, little: Array, index: Array, face_width: float) -> Crop:
        """Where to read the hand whose wrist and outer knuckles the body network puts at these points."""

    def refine_crop(self, image: Image, rough: Crop) -> Crop:
        """Where to read a hand that is somewhere in a crop, pointing any way. By default, in that crop."""
        return rough

    def detect(self, image: Image, crop: Crop) -> list[HandProposal]:
        """The hands in a large crop, best first. By default none, so that hands are found by arms and surveys only."""
        return []
