"""The published methods as the pipeline sees them. The settings say which of the two trackers follows the hands."""

from collections.abc import Callable, Iterator

from handspan.model.geometry import Array
from handspan.model.settings import Settings
from handspan.model.tracks import HANDS, Part
from handspan.networks.body import BodyReader
from handspan.networks.network import Network
from handspan.networks.registry import Networks
from handspan.tracking.observe.bodies import BodyFinder, SavedState
from handspan.tracking.observe.methods import HandFinder, LiveObservation, LiveObserver, TrackingMethod
from handspan.tracking.observe.pace import Pace
from handspan.tracking.observe.published.face_reader import FaceReader
from handspan.tracking.observe.published.finder import ColourFinder, check_colour, track_from_click
from handspan.tracking.observe.search import Searcher
from handspan.tracking.observe.shots import ShotFinder
from handspan.video.image import Image
from handspan.video.source import Source


class ColourObserver:
    """The published methods never look ahead, so live use only gives them one image at a time."""

    propagates = False

    def __init__(self, settings: Settings, bodies: BodyFinder) -> None:
        self._shots, self._bodies, self._hands = ShotFinder(stills=False), bodies, ColourFinder(settings, {})

    def observe(self, image: Image) -> LiveObservation:
        (step,) = self._shots.divide([image])
        return LiveObservation({}, {}, set(), self._hands.observe(self._bodies.find(step)), cut=not step.continues)


class PublishedMethod(TrackingMethod):
    def landmark_networks(self, networks: Networks) -> list[Network]:
        return []

    def body_reader(self, networks: Networks) -> BodyReader:
        return FaceReader(networks.face)

    def searcher(self, networks: Networks) -> Searcher:
        return Searcher(networks.face)

    def hand_finder(self, networks: Networks, pace: Pace, state: SavedState) -> HandFinder:
        return ColourFinder(self.settings, state)

    def live_observer(self, networks: Networks, bodies: BodyFinder) -> LiveObserver:
        return ColourObserver(self.settings, bodies)

    def check_video(self, source: Source, frames: range) -> None:
        check_colour(source, frames, self.settings.method)

    def follow_click(
        self, image_at: Callable[[int], Image | None], part: Part, point: Array, size: float, faces: Array
    ) -> Iterator[tuple[Array, float]]:
        if not (self.settings.paper and part in HANDS):
            return super().follow_click(image_at, part, point, size, faces)
        # As published, a method goes on from each answer, and never back.
        is_forward = faces["frame"][-1] > faces["frame"][0]
        return track_from_click(
            self.settings, image_at, faces if is_forward else faces[:0], part - Part.LEFT_HAND, point
        )


METHOD = PublishedMethod
