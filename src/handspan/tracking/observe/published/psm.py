"""Ding, Wang, Chaillou and Pan 2010: mean shift on a possibility support map with a channel for each part."""

import math

import numpy as np

from handspan.model.constants import Constants
from handspan.model.geometry import Array
from handspan.tracking.observe.published.candidates import Candidates, closed
from handspan.tracking.observe.published.kalman import Kalman
from handspan.tracking.observe.published.tracker import DAMPING, Found, Tracker
from handspan.tracking.observe.published.view import HEAD, PIXELS_A_FACE, Ellipse, View, ellipse_of

USUAL_AXES = (0.5, 0.35)
FAINTEST = 25  # of 255; fainter pixels are left out, for speed
LEAST_SUPPORT = 0.04  # square face widths
SHIFTS, SETTLED = 8, 0.03
SEARCH_EVERY = 3  # frames
STRAYED = 0.6  # face widths


def support(points: Array, chances: Array, ellipses: list[Ellipse], constants: Constants) -> Array:
    """The map's channels at some points: colour times position (equations 11 and 14), reduced inside other parts."""
    squared = np.array([ellipse.distances(points) for ellipse in ellipses])
    inside = squared <= 1
    position = np.where(squared <= constants.t**2, 1 / np.maximum(squared, 1), 0)
    return chances * np.where(inside.any(axis=0) & ~inside, position / constants.rho, position)


class SupportTracker(Tracker):
    def place(self, side: int, centre: Array) -> None:
        self.filters[side] = Kalman([*centre, *USUAL_AXES])

    def step(self, view: View) -> list[Found | None]:
        chances = self.colour.chances(view)
        self.frames += 1
        if self.frames % SEARCH_EVERY == 1:
            # While hands are not yet followed, the paper's model counts them as background and rates all skin low.
            self._search(view, closed((chances > (40 if self.paper else 127)).view(np.uint8), self.constants))
        lit = chances > FAINTEST
        points, weights = view.layout.points[lit], chances[lit] / 255
        predicted = {side: self._predict(side, kalman) for side, kalman in enumerate(self.filters) if kalman}
        channels = support(points, weights, [*predicted.values(), HEAD], self.constants)
        if not self.paper:
            # The face is known from its detector, so a hand must not feed on it, or on the neck.
            channels = channels * np.where(view.layout.head_and_neck[lit], 0.05, 1)
        hands: list[Found | None] = [None, None]
        for (side, guess), channel in zip(predicted.items(), channels, strict=False):
            hands[side] = self._settle(side, guess, self.locate(guess, points, channel))
        self.colour.learn(view, chances, [HEAD, *(hand.ellipse for hand in hands if hand)])
        return hands

    def locate(self, ellipse: Ellipse, points: Array, channel: Array) -> Ellipse | None:
        """Mean shift inside the ellipse, then size and angle from the moments in a circle (equations 15 to 19)."""
        near = channel > 0.01
        points, channel = points[near], channel[near]
        if not self.paper:
            # A quick hand may have left the predicted ellipse altogether, so the first shift looks further.
            weights = channel * (ellipse.distances(points) <= 4)
            if weights.any():
                x, y = weights @ points / weights.sum()
                ellipse = ellipse._replace(x=x, y=y)
        for _ in range(SHIFTS):
            weights = channel * (ellipse.distances(points) <= 1)
            if weights.sum() < LEAST_SUPPORT * PIXELS_A_FACE**2:
                return None
            x, y = (weights @ points / weights.sum()).tolist()
            moved, ellipse = math.hypot(x - ellipse.x, y - ellipse.y), ellipse._replace(x=x, y=y)
            if moved < SETTLED:
                break
        offsets = points - (ellipse.x, ellipse.y)
        weights = channel * (offsets[:, 0] ** 2 + offsets[:, 1] ** 2 <= (self.constants.window * ellipse.a) ** 2)
        (xx, xy), (_, yy) = ((offsets.T * weights) @ offsets / max(weights.sum(), 1e-9)).tolist()
        return ellipse_of(ellipse.x, ellipse.y, xx, xy, yy)

    def _predict(self, side: int, kalman: Kalman) -> Ellipse:
        x, y, a, b = kalman.predict(1.0 if self.paper else DAMPING).tolist()
        # Left to itself, an ellipse grows up a bare arm, or shrinks onto a knuckle.
        low, high = (0.1, 3.0) if self.paper else (0.3, 0.6)
        return Ellipse(x, y, min(max(a, low), high), min(max(b, low), high), self.angles[side])

    def _settle(self, side: int, guess: Ellipse, found: Ellipse | None) -> Found | None:
        kalman = self.filters[side]
        if kalman is None or found is None:
            self.filters[side] = None
            return None
        kalman.correct(found[:4])
        self.angles[side] = found.angle
        return Found(found, True, math.hypot(found.x - guess.x, found.y - guess.y))

    def _search(self, view: View, mask: Array) -> None:
        """Start and recover hands, which the paper does not describe, as the 2016 method finds them.

        Unless `paper` is set, this also takes back an ellipse that has slid up an arm or onto the other hand.
        """
        if self.paper and all(self.filters):
            return
        candidates = Candidates.beside_the_face(mask, view)
        expected = [kalman.position[:2] if kalman else None for kalman in self.filters]
        for side, place in enumerate(candidates.choose(expected, view.foot, self.constants)):
            guess = expected[side]
            if guess is not None and self.paper:
                continue
            if place is None:
                self.filters[side] = None
            elif guess is None or math.dist(guess, candidates.centres[place]) > STRAYED:
                self.place(side, candidates.centres[place])
