"""Ding, Wang, Chaillou and Pan 2010: mean shift on a possibility support map with a channel for each part."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.constants import Constants
from handspan.model.geometry import Array
from handspan.tracking.observe.published.candidates import HandCandidates, closed
from handspan.tracking.observe.published.colour_models import SKIN_MODEL
from handspan.tracking.observe.published.kalman import KALMAN, Kalman
from handspan.tracking.observe.published.tracker import ColourTracker, HandEstimate
from handspan.tracking.observe.published.view import HEAD, PIXELS_A_FACE, Ellipse, View, ellipse_of


class SupportTrackerParameters(NamedTuple):
    """What the support-map method's paper leaves open, and what is added to it without `paper`."""

    first_axes: Annotated[tuple[float, float], "Semi-axes of a new hand's ellipse, in face widths"] = (0.5, 0.35)
    axes_range: Annotated[tuple[float, float], "Limits on an ellipse's semi-axes, in face widths"] = (0.3, 0.6)
    paper_axes_range: Annotated[tuple[float, float], "As `axes_range`, with `paper`"] = (0.1, 3.0)
    faintest_skin: Annotated[int, "Chance of skin up to which a pixel is left out for speed, of 255"] = 25
    faintest_support: Annotated[float, "Support up to which a pixel is left out for speed, 0 to 1"] = 0.01
    least_support: Annotated[float, "Least support inside an ellipse that keeps a hand, in square face widths"] = 0.04
    head_weight: Annotated[float, "Factor on a hand's support within the head and neck"] = 0.05
    first_reach: Annotated[float, "Reach of the first mean shift, in radii of the ellipse"] = 2
    shifts: Annotated[int, "Most steps of mean shift"] = 8
    settled: Annotated[float, "Step at which mean shift stops, in face widths"] = 0.03
    search_every: Annotated[int, "Frames between searches for lost or strayed hands"] = 3
    paper_likely: Annotated[int, "Chance above which a pixel is skin in those searches with `paper`, of 255"] = 40
    strayed: Annotated[
        float, "Distance from the hand found by a search at which an ellipse is moved, in face widths"
    ] = 0.6


SUPPORT_TRACKER = SupportTrackerParameters()


def support(points: Array, chances: Array, ellipses: list[Ellipse], constants: Constants) -> Array:
    """The map's channels at some points: colour times position (equations 11 and 14), reduced inside other parts."""
    squared = np.array([ellipse.distances(points) for ellipse in ellipses])
    inside = squared <= 1
    position = np.where(squared <= constants.t**2, 1 / np.maximum(squared, 1), 0)
    return chances * np.where(inside.any(axis=0) & ~inside, position / constants.rho, position)


class SupportTracker(ColourTracker):
    def place(self, side: int, centre: Array) -> None:
        self.filters[side] = Kalman([*centre, *SUPPORT_TRACKER.first_axes])

    def step(self, view: View) -> list[HandEstimate | None]:
        chances = self.colour.chances(view)
        self.frames += 1
        if self.frames % SUPPORT_TRACKER.search_every == 1:
            # While hands are not yet followed, the paper's model counts them as background and rates all skin low.
            likely = SUPPORT_TRACKER.paper_likely if self.paper else SKIN_MODEL.likely
            self._search(view, closed((chances > likely).view(np.uint8), self.constants))
        lit = chances > SUPPORT_TRACKER.faintest_skin
        points, weights = view.layout.points[lit], chances[lit] / 255
        predicted = {side: self._predict(side, kalman) for side, kalman in enumerate(self.filters) if kalman}
        channels = support(points, weights, [*predicted.values(), HEAD], self.constants)
        if not self.paper:
            # The face is known from its detector, so a hand gets little support from it or from the neck.
            channels = channels * np.where(view.layout.head_and_neck[lit], SUPPORT_TRACKER.head_weight, 1)
        hands: list[HandEstimate | None] = [None, None]
        for (side, prior), channel in zip(predicted.items(), channels, strict=False):
            hands[side] = self._correct(side, prior, self.locate(prior, points, channel))
        self.colour.learn(view, chances, [HEAD, *(hand.ellipse for hand in hands if hand)])
        return hands

    def locate(self, ellipse: Ellipse, points: Array, channel: Array) -> Ellipse | None:
        """Mean shift inside the ellipse, then size and angle from the moments in a circle (equations 15 to 19)."""
        near = channel > SUPPORT_TRACKER.faintest_support
        points, channel = points[near], channel[near]
        if not self.paper:
            # A quick hand may have left the predicted ellipse altogether, so the first shift looks further.
            weights = channel * (ellipse.distances(points) <= SUPPORT_TRACKER.first_reach**2)
            if weights.any():
                x, y = weights @ points / weights.sum()
                ellipse = ellipse._replace(x=x, y=y)
        for _ in range(SUPPORT_TRACKER.shifts):
            weights = channel * (ellipse.distances(points) <= 1)
            if weights.sum() < SUPPORT_TRACKER.least_support * PIXELS_A_FACE**2:
                return None
            x, y = (weights @ points / weights.sum()).tolist()
            moved, ellipse = math.hypot(x - ellipse.x, y - ellipse.y), ellipse._replace(x=x, y=y)
            if moved < SUPPORT_TRACKER.settled:
                break
        offsets = points - (ellipse.x, ellipse.y)
        weights = channel * (offsets[:, 0] ** 2 + offsets[:, 1] ** 2 <= (self.constants.window * ellipse.a) ** 2)
        (xx, xy), (_, yy) = ((offsets.T * weights) @ offsets / max(weights.sum(), 1e-9)).tolist()
        return ellipse_of(ellipse.x, ellipse.y, xx, xy, yy)

    def _predict(self, side: int, kalman: Kalman) -> Ellipse:
        x, y, a, b = kalman.predict(1.0 if self.paper else KALMAN.damping).tolist()
        # Left to itself, an ellipse grows up a bare arm, or shrinks onto a knuckle.
        low, high = SUPPORT_TRACKER.paper_axes_range if self.paper else SUPPORT_TRACKER.axes_range
        return Ellipse(x, y, min(max(a, low), high), min(max(b, low), high), self.angles[side])

    def _correct(self, side: int, prior: Ellipse, found: Ellipse | None) -> HandEstimate | None:
        kalman = self.filters[side]
        if kalman is None or found is None:
            self.filters[side] = None
            return None
        kalman.correct(found[:4])
        self.angles[side] = found.angle
        return HandEstimate(found, True, math.hypot(found.x - prior.x, found.y - prior.y))

    def _search(self, view: View, mask: Array) -> None:
        """Start and recover hands, which the paper does not describe, as the 2016 method finds them.

        Unless `paper` is set, this also takes back an ellipse that has slid up an arm or onto the other hand.
        """
        if self.paper and all(self.filters):
            return
        candidates = HandCandidates.beside_the_face(mask, view)
        expected = [kalman.position[:2] if kalman else None for kalman in self.filters]
        for side, place in enumerate(candidates.choose(expected, view.bottom, self.constants)):
            prior = expected[side]
            if prior is not None and self.paper:
                continue
            if place is None:
                self.filters[side] = None
            elif prior is None or math.dist(prior, candidates.centres[place]) > SUPPORT_TRACKER.strayed:
                self.place(side, candidates.centres[place])
