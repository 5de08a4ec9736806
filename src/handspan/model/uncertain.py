"""The solver's doubts about people as a whole. Doubts about single rows are in their confidence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from handspan.model.answers import Anchor
from handspan.model.geometry import Array


class Link(NamedTuple):
    """A figure that may or may not be the same person as another."""

    anchor: Anchor
    other: Anchor
    first: int  # the figure's frames
    last: int
    frame_count: int
    same: float  # the chance that they are one
    joined: bool  # as the solver decided


class Sighting(NamedTuple):
    """Something too unclear to be counted as a person."""

    anchor: Anchor
    first: int
    last: int
    chance: float
    tracks: Sequence[int] = ()  # those of the person detector's heads

    def path(self, heads: Array, frames: Array) -> tuple[Array, Array, Array]:
        """The head's centre and width and the person's box on some frames, from the evidence's table `heads`."""
        own = heads[np.isin(heads["tracklet"], self.tracks)]
        own = own[own["frame"].argsort()]
        columns = np.column_stack([own["centre"], own["width"], own["box"]])
        path = np.column_stack([np.interp(frames, own["frame"], column) for column in columns.T])
        return path[:, :2], path[:, 2], path[:, 3:]
