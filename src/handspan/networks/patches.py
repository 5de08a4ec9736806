"""The role of the network that describes a person's surroundings patch by patch, for learning from answers."""

from typing import NamedTuple, Protocol

from handspan.model.geometry import Array, Crop
from handspan.networks.network import Network
from handspan.video.image import Image

CELLS = 18  # along each side of a crop


class Patches(NamedTuple):
    """Of a crop's cells, row by row. The hands are those of the person whose face is at the usual place in it."""

    features: Array  # (cell, width)
    logits: Array  # (hand, cell) that the hand is in this cell, against 0 for its being unseen
    offsets: Array  # (hand, cell, centre or wrist, 2) from the cell's middle, in cells


class PatchNetwork(Network, Protocol):
    def describe(self, image: Image, crop: Crop, shown: Array) -> Patches:
        """Cells that are not `shown` cost nothing, and their values mean nothing."""
