"""How far the answers about one person bear out the tracker's confidence."""

import numpy as np

from handspan.learning.parameters import HAND_MODEL
from handspan.model.geometry import Array


def record_of(*showings: Array) -> Array:
    """From rows of `SHOWING`, the likeliest shift of the confidence's logit, by side and by claim.

    A tracker that misses these hands need not misplace them, so "unseen" and "visible" are claims of their own.
    """
    checks = np.concatenate(showings)["check"]
    claimed, record = checks["claimed"].clip(0, 0.99), np.zeros((2, 2))
    for side, claim in np.ndindex(record.shape):
        weights = (
            (claimed > 0) * (checks["visible"] == claim) * np.where(np.arange(2) == side, 1, HAND_MODEL.other_side)
        )
        spread = (weights * claimed * (1 - claimed)).sum() + 1 / HAND_MODEL.record_variance
        record[side, claim] = (weights * (checks["right"] - claimed)).sum() / spread
    return record
