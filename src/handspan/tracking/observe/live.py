"""Putting together the observer for live use, from a method and a finder."""

from handspan.model.settings import Settings
from handspan.networks.registry import Networks
from handspan.tracking.observe.faces_finder import FacesFinder
from handspan.tracking.observe.methods import LiveObserver, method_for
from handspan.tracking.observe.pace import LIVE
from handspan.tracking.observe.people.background import BackgroundFinder


def live_observer(networks: Networks, settings: Settings) -> LiveObserver:
    """Its networks are loaded now and prepared for this thread, so that no image has to wait for one."""
    method = method_for(settings)
    for network in (networks.face, *method.landmark_networks(networks)):
        network.load(warm_up=True)
    reader, searcher = method.body_reader(networks), method.searcher(networks)
    if settings.finder == "faces":
        return method.live_observer(networks, FacesFinder(reader, searcher, LIVE))
    networks.people.load(warm_up=True)
    return method.live_observer(networks, BackgroundFinder(networks.people, reader, searcher))
