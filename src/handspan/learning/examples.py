"""Which hands a person's model is fitted to, and how much each counts."""

from collections.abc import Iterator, Mapping

import numpy as np

from handspan.learning.hand_model import Example, HandModel
from handspan.learning.parameters import HAND_MODEL, PLAN
from handspan.learning.showings import view_of
from handspan.learning.surroundings import Surroundings
from handspan.model.geometry import Array, length
from handspan.networks.patches import Patches

Described = Mapping[Surroundings, Patches]


def examples_in(rows: Array, known: Described, weight: float = 1.0) -> Iterator[Example]:
    """The answered and the sure hands among some rows of `SHOWING`."""
    for row in rows:
        if (view := view_of(row)) in known:
            of_sure = np.where(row["visible"], HAND_MODEL.sure_weight, HAND_MODEL.unseen_weight)
            shares = weight * np.where(row["answered"], 1, row["sure"] * of_sure)
            for side in np.flatnonzero(shares).tolist():
                centre = row["centres"][side] if row["visible"][side] else None
                yield Example(view, known[view], side, centre, float(shares[side]))


def agreed_in(rows: Array, known: Described, first: HandModel) -> Iterator[Example]:
    """The tracker and the model err in different ways, so a place that both give is likely to be right."""
    for row in rows:
        if (view := view_of(row)) in known:
            reading = first.read(view, known[view])
            centres, is_likely = reading["centres"][:, 0], reading["chances"][:, 0] > HAND_MODEL.agreed_chance
            is_there = row["visible"] & (length(row["centres"] - centres) < PLAN.tolerance * view.width)
            for side in np.flatnonzero(is_likely & is_there & ~row["answered"] & ~row["sure"]).tolist():
                yield Example(view, known[view], side, centres[side], HAND_MODEL.agreed_weight)
