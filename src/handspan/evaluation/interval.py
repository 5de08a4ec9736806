"""A 95% interval for a share, from frames whose hands may well be right or wrong together.

It is an empirical likelihood interval with the frame as its unit, which also allows for frames that the sample lacks:
wholly wrong ones for the lower bound, and wholly right ones for the upper. A variance taken from the sample cannot do
that, since a sample with few errors says nothing of how they cluster.
"""

import math

import numpy as np

from handspan.model.geometry import Array

# The log likelihood ratio that rules a share out. With no error seen, it gives the exact one-sided 95% bound.
EVIDENCE = math.log(20)
_TILTS = np.sin(np.linspace(0, np.pi / 2, 25)[1:]) ** 2  # tried for the likelihood's multiplier, finest at the ends
_HALVINGS = 16


def interval(right: Array, hands: Array) -> tuple[float, float]:
    """From the hands that are right, and all hands, on each frame. A hand more that is right lowers neither bound."""
    return _lower_bound(right, hands), 1 - _lower_bound(hands - right, hands)


def rules_out(share: float, right: Array, hands: Array) -> Array:
    """Whether the true share must be greater. Frames are on the last axis, so many samples can be given at once."""
    usual = (hands**2).sum(axis=-1, keepdims=True) / hands.sum(axis=-1, keepdims=True)  # on a random hand's frame
    ratios = 1 + _TILTS * ((right / share - hands) / usual)[..., None]
    return np.log(np.maximum(ratios, 1e-300)).sum(axis=-2).max(axis=-1) > EVIDENCE


def _lower_bound(right: Array, hands: Array) -> float:
    low, high = 0.0, 1.0
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if rules_out(middle, right, hands) else (low, middle)
    return low
