"""What differs between tracking methods, as one interface. `model.methods` has the traits that other code needs."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from handspan.model.evidence import Evidence
from handspan.model.geometry import Array
from handspan.model.registry import Registry
from handspan.model.settings import Settings
from handspan.model.tracks import Part
from handspan.networks.body import BodyReader
from handspan.networks.network import Network
from handspan.networks.registry import Networks
from handspan.tracking.observe.bodies import BodyFinder, SavedState, SegmentBodies
from handspan.tracking.observe.clicks import follow_click
from handspan.tracking.observe.pace import Pace
from handspan.tracking.observe.search import Searcher
from handspan.video.image import Image
from handspan.video.source import Source


class HandFinder(Protocol):
    """The pipeline's third stage. It is given every segment in order."""

    def observe(self, bodies: SegmentBodies) -> Evidence:
        """All the evidence of a segment, the bodies' included."""

    def state(self) -> SavedState:
        """If hands have tracklets of their own, it has the number of the next under `next_id`."""


class LiveObservation(NamedTuple):
    """What is known of the newest image."""

    bodies: dict[int, Array]  # landmarks, by tracklet
    hands: dict[int, Array]
    read: set[tuple[str, int]]  # the bodies and hands that a network read on this image
    evidence: Evidence | None  # of this image, if there is enough to solve
    cut: bool
    is_urgent: bool = True  # the evidence must be solved before this image is reported


class LiveObserver(Protocol):
    """Observes one image at a time, with no look ahead."""

    propagates: bool  # it gives evidence of some images only, and landmarks to move the solved rows to on all

    def observe(self, image: Image) -> LiveObservation: ...


class TrackingMethod(Protocol):
    """A method's class is called with the run's settings."""

    settings: Settings

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def landmark_networks(self, networks: Networks) -> list[Network]:
        """Those that it uses besides the face and person detectors, to be loaded ahead."""

    def body_reader(self, networks: Networks) -> BodyReader: ...

    def searcher(self, networks: Networks) -> Searcher: ...

    def hand_finder(self, networks: Networks, pace: Pace, state: SavedState) -> HandFinder:
        """`state` is an earlier finder's, or has only `next_id`, or is empty."""

    def live_observer(self, networks: Networks, bodies: BodyFinder) -> LiveObserver: ...

    def check_video(self, source: Source, frames: range) -> None:
        """Raise `HandspanError` if the method cannot work on these frames. By default it can."""
        return None

    def follow_click(
        self, image_at: Callable[[int], Image | None], part: Part, point: Array, size: float, faces: Array
    ) -> Iterator[tuple[Array, float]]:
        """As `tracking.clicks.follow_answer`. By default it matches templates."""
        frame, *frames = faces["frame"].tolist()
        return follow_click(image_at, frame, point, size, frames)


_METHODS = Registry[Callable[[Settings], TrackingMethod]](
    "METHOD",
    {
        "neural": "handspan.tracking.observe.neural",
        "skin": "handspan.tracking.observe.published.method",
        "psm": "handspan.tracking.observe.published.method",
    },
)


def method_for(settings: Settings) -> TrackingMethod:
    return _METHODS[settings.method](settings)
