"""One person's hands: a linear correction to the shipped layer's logits, fitted to examples.

A hand's cells compete with each other and with "unseen". The fit is convex, and starts from no correction.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from handspan.learning.parameters import HAND_MODEL
from handspan.learning.surroundings import CELL_CENTRES, Surroundings, to_cells, to_pixels
from handspan.model.geometry import Array, length
from handspan.model.lessons import PLACES, READING
from handspan.networks.patches import CELLS, Patches

RIVALS, ROUNDS, STEPS = 8, 2, 80  # each round adds the cells that are likeliest by then; the rest hardly matter
_GAPS = length(CELL_CENTRES[:, None] - CELL_CENTRES)
_ADJOINING = (_GAPS < 1.5).astype(np.float32)


class Example(NamedTuple):
    view: Surroundings
    patches: Patches
    side: int
    centre: Array | None  # in pixels; None if the hand is unseen
    weight: float


def _usual_places() -> Array:
    """For each cell, a constant and smooth bumps, scaled to their variances."""
    spread = HAND_MODEL.place_spread
    peaks = np.stack(np.meshgrid(*[np.arange(0, CELLS + 1, spread)] * 2), axis=-1).reshape(-1, 2)
    bumps = np.exp(-((length(CELL_CENTRES[:, None] - peaks) / spread) ** 2))
    bumps *= HAND_MODEL.place_variance**0.5 / np.linalg.norm(bumps, axis=1, keepdims=True)
    return np.column_stack([bumps, np.full(len(bumps), HAND_MODEL.unseen_variance**0.5)]).astype(np.float32)


class HandModel:
    def __init__(self, examples: Sequence[Example]) -> None:
        self._places = _usual_places()
        self._mean = np.mean(
            [each.patches.features[each.view.shown].mean(axis=0, dtype=np.float32) for each in examples], axis=0
        )
        self._weights = np.zeros((2, len(self._mean) + self._places.shape[1]), np.float32)
        wanted = np.array([_wanted(each) for each in examples])
        cells = np.zeros((len(examples), 0), int)
        for _ in range(ROUNDS):
            ranks = np.array([self._logits(each.view, each.patches)[each.side] for each in examples])
            ranks += 1000 * wanted * (wanted > 0.05)
            np.put_along_axis(ranks, cells, -np.inf, axis=1)
            cells = np.hstack([cells, np.argsort(-ranks, axis=1, kind="stable")[:, :RIVALS]])
            self._fit(examples, cells, np.take_along_axis(wanted, cells, axis=1))

    def read(self, view: Surroundings, patches: Patches) -> Array:
        """One row of `READING`."""
        reading = np.zeros((), READING)
        reading["frame"], reading["face"], reading["width"] = view.frame, view.face, view.width
        chances = np.exp(self._logits(view, patches).astype(float))
        reading["unseen"] = unseen = 1 / (1 + chances.sum(axis=1))
        for side, left in enumerate(chances * unseen[:, None]):
            points = CELL_CENTRES[:, None] + patches.offsets[side]
            for place in range(PLACES):
                votes = left * _ADJOINING[(_ADJOINING @ left + left).argmax()]
                centre, wrist = to_pixels(view.crop, np.tensordot(votes, points, 1) / max(votes.sum(), 1e-300))
                reading["centres"][side, place], reading["wrists"][side, place] = centre, wrist
                reading["chances"][side, place], left = votes.sum(), left - votes
        return reading

    def _design(self, patches: Patches, cells: Array | slice) -> Array:
        looks = patches.features[cells] - self._mean
        return np.hstack([looks / np.linalg.norm(looks, axis=1, keepdims=True), self._places[cells]])

    def _logits(self, view: Surroundings, patches: Patches) -> Array:
        return _of_layer(view, patches) + self._weights @ self._design(patches, slice(None)).T

    def _fit(self, examples: Sequence[Example], cells: Array, wanted: Array) -> None:
        """By Nesterov's method. Each side's weights are its own plus those that both share."""
        pairs = list(zip(examples, cells, strict=True))
        design = np.array([self._design(each.patches, own) for each, own in pairs])
        start = np.array([_of_layer(each.view, each.patches)[each.side, own] for each, own in pairs])
        sides, shares = np.array([each.side for each in examples]), np.array([[each.weight] for each in examples])
        wanted = wanted / np.maximum(wanted.sum(axis=1, keepdims=True), 1e-9)
        flat, is_look = design.reshape(-1, design.shape[2]), np.arange(design.shape[2]) < len(self._mean)
        of_side = (np.repeat(sides, cells.shape[1]) == np.arange(2)[:, None]).astype(np.float32)

        def outputs(weights: Array) -> Array:
            return ((weights @ flat.T) * of_side).sum(axis=0).reshape(cells.shape)

        def pulled_by(errors: Array) -> Array:
            """The weights that some errors call for, given the variances."""
            pull = (of_side * (shares * errors).astype(np.float32).ravel()) @ flat
            of_looks = HAND_MODEL.side_variance * pull + HAND_MODEL.both_variance * pull.sum(axis=0)
            return np.where(is_look, of_looks, pull)

        def chances_at(weights: Array) -> Array:
            odds = np.exp(start + outputs(weights).astype(float))
            return odds / (1 + odds.sum(axis=1, keepdims=True))

        # No example bends the loss by more than a quarter, which bounds a safe step.
        steepest = np.ones_like(self._weights)
        for _ in range(8):
            steepest = pulled_by(outputs(steepest / np.linalg.norm(steepest)) * 2 / cells.shape[1])
        rate = 1 / (1 + float(np.linalg.norm(steepest)) / 4)
        momentum, ahead = (1 - rate**0.5) / (1 + rate**0.5), self._weights
        for _ in range(STEPS):
            last, self._weights = self._weights, ahead + rate * (pulled_by(wanted - chances_at(ahead)) - ahead)
            ahead = self._weights + momentum * (self._weights - last)


def _of_layer(view: Surroundings, patches: Patches) -> Array:
    return np.where(view.shown, HAND_MODEL.layer_weight * patches.logits, np.float32(-100))


def _wanted(example: Example) -> Array:
    """How much of the hand each cell has. One beyond the crop is unseen in it."""
    if example.centre is None:
        return np.zeros(len(CELL_CENTRES))
    gaps = np.where(example.view.shown, length(CELL_CENTRES - to_cells(example.view.crop, example.centre)), np.inf)
    return np.exp(-((gaps / HAND_MODEL.click_spread) ** 2) / 2) * (gaps.min() < 1.5)
