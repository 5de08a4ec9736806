"""Finding moments on a clock: an array of rising times in seconds."""

import math

import numpy as np
from numpy.typing import ArrayLike

from handspan.model.geometry import Array

# A time that was written down has been rounded, and must still name the frame or sample that it was taken from.
MICROSECOND_ROUNDING_S = 5e-7  # as in our tables
MILLISECOND_ROUNDING_S = 6e-4  # as in ELAN: half a millisecond, and a little for the arithmetic
USUAL_FRAME_S = 0.04


def usual_step(clock: Array, otherwise_s: float = USUAL_FRAME_S) -> float:
    return float(np.median(np.diff(clock))) if len(clock) > 1 else otherwise_s


def nearest_in(clock: Array, times: Array, within: float = math.inf) -> Array:
    """For each time, the place of the nearest on the clock (the earlier of two), or -1 if none is `within` reach."""
    if not len(clock):
        return np.full(np.shape(times), -1)
    after = clock.searchsorted(times).clip(max=len(clock) - 1)
    before = np.maximum(after - 1, 0)
    nearest = np.where(times <= (clock[before] + clock[after]) / 2, before, after)
    return nearest if within == math.inf else np.where(np.abs(clock[nearest] - times) <= within, nearest, -1)


def first_from(clock: Array, times: ArrayLike, rounding_s: float) -> Array:
    """For each time, the place of the first on the clock that is not before it, but for rounding."""
    return clock.searchsorted(np.subtract(times, rounding_s))


def between(clock: Array, start_s: float, end_s: float, rounding_s: float) -> slice:
    """The places from one time to another, both included."""
    return slice(*clock.searchsorted([start_s - rounding_s, end_s + rounding_s]).tolist())
