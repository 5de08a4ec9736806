"""Finding moments on a clock: an array of rising times in seconds. A place is an index into it."""

import math

import numpy as np
from numpy.typing import ArrayLike

from handspan.model.geometry import Array

# A time that was written down has been rounded, and must still name the frame or sample that it was taken from.
MICROSECOND_ROUNDING_S = 5e-7  # as in our tables
MILLISECOND_ROUNDING_S = 6e-4  # as in ELAN: half a millisecond, and a little for the arithmetic
ARITHMETIC_ROUNDING_S = 1e-6  # a sum of times, such as a shifted one, may land just beside the time that it means
# A gesture's edges lie exactly on ticks of its motion, and keep those ticks even if cut to whole milliseconds.
GESTURE_EDGE_ROUNDING_S = 1e-3
SLIVER_S = 2 * GESTURE_EDGE_ROUNDING_S  # an interval no longer than this is only the rounding of its two edges
USUAL_FRAME_S = 0.04


def usual_step(clock: Array, otherwise_s: float = USUAL_FRAME_S) -> float:
    """The median step in seconds, which gaps do not affect; `otherwise_s` for a clock too short to have one."""
    return float(np.median(np.diff(clock))) if len(clock) > 1 else otherwise_s


def nearest_in(clock: Array, times: Array, within: float = math.inf, *, later_on_tie: bool = False) -> Array:
    """For each time, the place of the nearest on the clock, or -1 if none is `within` so many seconds.

    Of two that are equally near it is the earlier, unless `later_on_tie`.
    """
    if not len(clock):
        return np.full(np.shape(times), -1)
    after = clock.searchsorted(times).clip(max=len(clock) - 1)
    before = np.maximum(after - 1, 0)
    earlier, later = clock[before], clock[after]
    # Distances and midpoints round differently, and results at near ties depend on which is compared.
    is_earlier = times - earlier < later - times if later_on_tie else times <= (earlier + later) / 2
    nearest = np.where(is_earlier, before, after)
    return nearest if within == math.inf else np.where(is_near(clock, nearest, times, within), nearest, -1)


def is_near(clock: Array, places: Array, times: Array, within: float) -> Array:
    """Whether each time is `within` so many seconds of its place on the clock."""
    return np.abs(clock[places] - times) <= within


def first_from(clock: Array, times: ArrayLike, rounding_s: float = 0.0) -> Array:
    """For each time, the place of the first on the clock that is not before it, but for rounding; or its length."""
    return clock.searchsorted(np.subtract(times, rounding_s))


def first_after(clock: Array, times: ArrayLike, rounding_s: float) -> Array:
    """For each time, the place of the first on the clock that is at least `rounding_s` after it; or its length."""
    return clock.searchsorted(np.add(times, rounding_s))


def between(clock: Array, start_s: float, end_s: float, rounding_s: float) -> slice:
    """The places from one time to another, both included: `first_from` the start, up to `first_after` the end."""
    return slice(*clock.searchsorted([start_s - rounding_s, end_s + rounding_s]).tolist())
