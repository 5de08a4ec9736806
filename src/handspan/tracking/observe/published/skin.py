"""De Beugher, Brône and Goedemé 2016: the ends of skin blobs, checked against motion and against usual poses."""

import math

import numpy as np

from handspan.model.geometry import Array, length
from handspan.tracking.observe.published.candidates import HALF_HAND, Candidates, closed
from handspan.tracking.observe.published.colour_models import skin_rule
from handspan.tracking.observe.published.kalman import Kalman
from handspan.tracking.observe.published.tracker import DAMPING, Found, Tracker
from handspan.tracking.observe.published.view import Ellipse, View, blobs_of

UNSEEN = Ellipse(0, 0, HALF_HAND, 0.33, math.pi / 2)
COASTING = 2  # frames; without --paper, a hand that is not found is soon called hidden


class SkinTracker(Tracker):
    def place(self, side: int, centre: Array) -> None:
        self.filters[side], self.missed[side] = Kalman(centre), 0

    def mask(self, view: View) -> Array:
        """Call it once for each view, in order: the colour model learns from it."""
        if self.paper:
            return closed(skin_rule(view.rgb), self.constants)
        chances = self.colour.chances(view)
        self.colour.learn(view, chances, [])
        return closed((chances > 127).view(np.uint8), self.constants)

    def step(self, view: View) -> list[Found | None]:
        mask = self.mask(view)
        if self.paper:
            blobs = [blob for blob in blobs_of(mask, view.layout) if not blob.holds_face]
            return self._as_published(Candidates(blobs, mask, view), view.foot)
        return self._together(Candidates.beside_the_face(mask, view), view.foot)

    def _as_published(self, candidates: Candidates, foot: float) -> list[Found | None]:
        """Each hand takes the tip nearest to its prediction. Where the paper would stop and ask, it starts anew."""
        constants, hands = self.constants, []
        chances = candidates.chances.max(axis=1)
        for side, kalman in enumerate(self.filters):
            if kalman is None or self.missed[side] > constants.pred_max:
                hands.append(self._start(side, candidates, foot, asks=kalman is not None))
                continue
            distances = length(candidates.tips - kalman.predict())
            usable = np.where(chances[side] >= constants.p_th, distances, np.inf)
            place = (
                int((usable if usable.min(initial=np.inf) <= constants.d_max else distances).argmin())
                if len(distances)
                else None
            )
            if place is None or distances[place] > constants.d_max:
                hands.append(self._coast(side, kalman))
            else:
                kalman.correct(candidates.tips[place])
                self.missed[side] = 0
                hands.append(
                    candidates.found(place, float(distances[place]), asks=chances[side, place] < constants.p_th)
                )
        return hands

    def _start(self, side: int, candidates: Candidates, foot: float, asks: bool) -> Found | None:
        place = candidates.choose([None, None], foot, self.constants)[side]
        if place is None:
            return None
        self.place(side, candidates.tips[place])
        return candidates.found(place, self.constants.d_max, asks)

    def _coast(self, side: int, kalman: Kalman) -> Found | None:
        self.missed[side] += 1
        x, y = kalman.position.tolist()
        lost = self.missed[side] > (self.constants.pred_max if self.paper else COASTING)
        return None if lost else Found(UNSEEN._replace(x=x, y=y), False)

    def _together(self, candidates: Candidates, foot: float) -> list[Found | None]:
        constants = self.constants
        expected = [
            kalman.predict(DAMPING) if kalman and missed <= constants.pred_max else None
            for kalman, missed in zip(self.filters, self.missed, strict=True)
        ]
        hands: list[Found | None] = []
        for side, place in enumerate(candidates.choose(expected, foot, constants)):
            kalman, guess = self.filters[side], expected[side]
            if place is None:
                hands.append(self._coast(side, kalman) if kalman else None)
                continue
            distance = constants.d_max if guess is None else math.dist(guess, candidates.centres[place])
            if kalman is None or distance >= constants.d_max:
                self.place(side, candidates.centres[place])
            else:
                kalman.correct(candidates.centres[place])
                self.missed[side] = 0
            hands.append(
                candidates.found(place, distance, asks=candidates.chances[side, :, place].max() < constants.p_th)
            )
        return hands
