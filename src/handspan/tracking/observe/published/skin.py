"""De Beugher, Brône and Goedemé 2016: the ends of skin blobs, checked against motion and against usual poses."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.geometry import Array, length
from handspan.tracking.observe.published.candidates import BLOB_HANDS, HandCandidates, closed
from handspan.tracking.observe.published.colour_models import SKIN_MODEL, skin_rule
from handspan.tracking.observe.published.kalman import KALMAN, Kalman
from handspan.tracking.observe.published.tracker import ColourTracker, HandEstimate
from handspan.tracking.observe.published.view import Ellipse, View, blobs_of


class SkinTrackerParameters(NamedTuple):
    """What the skin method does with a hand that it does not find."""

    coasting: Annotated[int, "Frames for which its place is predicted before it is called hidden, without `paper`"] = 2
    unseen_breadth: Annotated[float, "Minor semi-axis of its ellipse meanwhile, in face widths"] = 0.33


SKIN_TRACKER = SkinTrackerParameters()
UNSEEN = Ellipse(0, 0, BLOB_HANDS.half_hand, SKIN_TRACKER.unseen_breadth, math.pi / 2)


class SkinTracker(ColourTracker):
    def place(self, side: int, centre: Array) -> None:
        self.filters[side], self.missed[side] = Kalman(centre), 0

    def mask(self, view: View) -> Array:
        """Call it once for each view, in order: the colour model learns from it."""
        if self.paper:
            return closed(skin_rule(view.rgb), self.constants)
        chances = self.colour.chances(view)
        self.colour.learn(view, chances, [])
        return closed((chances > SKIN_MODEL.likely).view(np.uint8), self.constants)

    def step(self, view: View) -> list[HandEstimate | None]:
        mask = self.mask(view)
        if self.paper:
            blobs = [blob for blob in blobs_of(mask, view.layout) if not blob.holds_face]
            return self._as_published(HandCandidates(blobs, mask, view), view.bottom)
        return self._together(HandCandidates.beside_the_face(mask, view), view.bottom)

    def _as_published(self, candidates: HandCandidates, bottom: float) -> list[HandEstimate | None]:
        """Each hand takes the tip nearest to its prediction. Where the paper would stop and ask, it starts anew."""
        constants, hands = self.constants, []
        chances = candidates.chances.max(axis=1)
        for side, kalman in enumerate(self.filters):
            if kalman is None or self.missed[side] > constants.pred_max:
                hands.append(self._start(side, candidates, bottom, asks=kalman is not None))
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
                    candidates.estimate(place, float(distances[place]), asks=chances[side, place] < constants.p_th)
                )
        return hands

    def _start(self, side: int, candidates: HandCandidates, bottom: float, asks: bool) -> HandEstimate | None:
        place = candidates.choose([None, None], bottom, self.constants)[side]
        if place is None:
            return None
        self.place(side, candidates.tips[place])
        return candidates.estimate(place, self.constants.d_max, asks)

    def _coast(self, side: int, kalman: Kalman) -> HandEstimate | None:
        self.missed[side] += 1
        x, y = kalman.position.tolist()
        lost = self.missed[side] > (self.constants.pred_max if self.paper else SKIN_TRACKER.coasting)
        return None if lost else HandEstimate(UNSEEN._replace(x=x, y=y), False)

    def _together(self, candidates: HandCandidates, bottom: float) -> list[HandEstimate | None]:
        """Both hands are assigned at once, by a cost that also knows anatomy."""
        constants = self.constants
        expected = [
            kalman.predict(KALMAN.damping) if kalman and missed <= constants.pred_max else None
            for kalman, missed in zip(self.filters, self.missed, strict=True)
        ]
        hands: list[HandEstimate | None] = []
        for side, place in enumerate(candidates.choose(expected, bottom, constants)):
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
                candidates.estimate(place, distance, asks=candidates.chances[side, :, place].max() < constants.p_th)
            )
        return hands
