"""Comparing what two people look like."""

import numpy as np

from handspan.model.geometry import Array

# Hair, face, torso, upper arms. Clothes tell people apart best.
REGION_WEIGHTS = np.array([0.2, 0.1, 0.45, 0.25])
SKIN_SPREAD = np.array([0.6, 0.09, 0.09])  # standard deviations of log brightness and the two hue axes
UNKNOWN = 0.3  # the difference where two looks have no region in common
_UNKNOWN_WEIGHT = 0.01  # so that any region in common outweighs it


def skin_likeness(colours: Array, skin: Array) -> Array:
    """1 where colours (..., 3) are this skin's, falling to 0; light may differ much more than hue."""
    return np.exp(-0.5 * (((colours - skin) / SKIN_SPREAD) ** 2).sum(axis=-1))


def difference(look: Array, others: Array) -> Array:
    """Hellinger distance, 0 to 1, between sums of colour histograms of shape (..., region, colour)."""
    totals = look.sum(axis=-1, dtype=float) * others.sum(axis=-1, dtype=float)
    shared = np.sqrt(look.astype(float) * others).sum(axis=-1) / np.sqrt(totals + 1e-12)
    weights = REGION_WEIGHTS * (totals > 0)
    distances = np.sqrt(np.maximum(1 - shared, 0))
    return ((weights * distances).sum(axis=-1) + _UNKNOWN_WEIGHT * UNKNOWN) / (weights.sum(axis=-1) + _UNKNOWN_WEIGHT)
