"""The default method: the body and hand networks, with optical flow between their readings."""

from handspan.networks.body import BodyReader
from handspan.networks.network import Network
from handspan.networks.registry import Networks
from handspan.tracking.observe.bodies import BodyFinder, SavedState
from handspan.tracking.observe.causal import NeuralObserver
from handspan.tracking.observe.hands import NeuralHandFinder
from handspan.tracking.observe.methods import HandFinder, LiveObserver, TrackingMethod
from handspan.tracking.observe.pace import Pace
from handspan.tracking.observe.search import Searcher


class NeuralMethod(TrackingMethod):
    def landmark_networks(self, networks: Networks) -> list[Network]:
        return [networks.body, networks.hand]

    def body_reader(self, networks: Networks) -> BodyReader:
        return networks.body

    def searcher(self, networks: Networks) -> Searcher:
        return Searcher(networks.face, networks.body, networks.hand)

    def hand_finder(self, networks: Networks, pace: Pace, state: SavedState) -> HandFinder:
        return NeuralHandFinder(networks, pace, state)

    def live_observer(self, networks: Networks, bodies: BodyFinder) -> LiveObserver:
        return NeuralObserver(networks, bodies)


METHOD = NeuralMethod
