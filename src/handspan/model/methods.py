"""The traits of each tracking method that code outside the tracker needs. `tracking.observe.methods` has the rest."""

from typing import NamedTuple


class Method(NamedTuple):
    description: str  # for a methods paragraph
    finder: str  # its default
    is_published: bool  # follows hands as blobs of skin colour, knows a body only by its face, and takes `--paper`
    asks_first: bool = False  # begins by asking where each hand is


METHODS = {
    "neural": Method("MediaPipe 0.10.21's networks with optical flow between detections", "people", False),
    "skin": Method("the skin-colour method of De Beugher et al. (2016)", "faces", True, asks_first=True),
    "psm": Method("the support-map method of Ding et al. (2010)", "faces", True),
}
