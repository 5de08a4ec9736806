"""The solver's doubts about people as a whole. Doubts about single rows are in their confidence."""

from typing import NamedTuple

from handspan.model.answers import Anchor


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
