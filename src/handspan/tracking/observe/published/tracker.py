"""The base of the two published trackers: their state, their result, and the maps of usual poses."""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from handspan.model.constants import Constants
from handspan.model.geometry import Array
from handspan.model.pose_maps import cell_of, fitted_maps
from handspan.model.skeleton import SHOULDER_TO_SHOULDER, USUAL_SHOULDER
from handspan.tracking.observe.published.colour_models import SkinModel
from handspan.tracking.observe.published.kalman import Kalman
from handspan.tracking.observe.published.view import Ellipse, View

Point = tuple[float, float]
NOWHERE = (math.nan, math.nan)
SHOULDERS = np.array([USUAL_SHOULDER, (-USUAL_SHOULDER[0], USUAL_SHOULDER[1])])


class HandEstimate(NamedTuple):
    """One hand on one frame, in the view's face widths."""

    ellipse: Ellipse
    measured: bool  # rather than predicted
    surprise: float = 0.0  # the distance from the prediction
    tip: Point = NOWHERE
    joint: Point = NOWHERE
    asks: bool = False  # the 2016 paper's condition


class ColourTracker(ABC):
    """Follows both hands of one person from view to view."""

    def __init__(self, constants: Constants, paper: bool, state: Any = None) -> None:
        self.constants, self.paper = constants, paper
        colour, filters, missed, angles, frames = state or (None, [None, None], [0, 0], [0.0, 0.0], 0)
        self.frames: int = frames
        self.missed: list[int] = list(missed)
        self.angles: list[float] = list(angles)
        self.colour = SkinModel(constants.r, paper, colour)
        self.filters: list[Kalman | None] = [fields and Kalman(*fields) for fields in filters]

    def state(self) -> Any:
        return (
            self.colour.state(),
            [kalman and kalman.state() for kalman in self.filters],
            list(self.missed),
            list(self.angles),
            self.frames,
        )

    @abstractmethod
    def place(self, side: int, centre: Array) -> None:
        """Put a hand where a person says it is."""

    @abstractmethod
    def step(self, view: View) -> list[HandEstimate | None]:
        """The left and right hand; None for one that is lost."""


def joint_chances(points: Array) -> Array:
    """The maps' values for points (n, 2), by side, joint (wrist, elbow) and point."""
    x, y = cell_of((points - SHOULDERS[:, None]) / SHOULDER_TO_SHOULDER)
    return fitted_maps()[[[0], [1]], :, y, x].swapaxes(1, 2)
