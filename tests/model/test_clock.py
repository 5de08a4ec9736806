import math
import statistics
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from handspan.model.clock import (
    GESTURE_EDGE_ROUNDING_S,
    MICROSECOND_ROUNDING_S,
    MILLISECOND_ROUNDING_S,
    between,
    first_after,
    first_from,
    nearest_in,
    usual_step,
)

# Eighths of a second are exact in floating point, and clocks on quarters make ties common.
clocks = st.sets(st.integers(0, 20), max_size=12).map(lambda quarters: np.array(sorted(quarters)) / 4)
moments = st.integers(-8, 48).map(lambda eighths: eighths / 8)
some_moments = st.lists(moments, max_size=20).map(np.array)
roundings = st.sampled_from([0, 1 / 16, 3 / 16])


@given(clocks, some_moments, st.sampled_from([0, 1 / 8, 1, math.inf]), st.booleans())
def test_the_nearest_is_the_one_that_trying_every_place_finds(clock, times, within, later_on_tie):
    def nearest(time):
        near = [place for place in range(len(clock)) if abs(clock[place] - time) <= within]
        return min(near[::-1] if later_on_tie else near, key=lambda place: abs(clock[place] - time), default=-1)

    assert nearest_in(clock, times, within, later_on_tie=later_on_tie).tolist() == list(map(nearest, times))


@given(clocks, some_moments, roundings)
def test_the_first_from_or_after_a_time_comes_after_all_earlier_places(clock, times, rounding_s):
    assert first_from(clock, times, rounding_s).tolist() == [sum(clock < time - rounding_s) for time in times]
    assert first_after(clock, times, rounding_s).tolist() == [sum(clock < time + rounding_s) for time in times]


@given(clocks, moments, moments)
def test_between_includes_both_ends(clock, start_s, end_s):
    found = clock[between(clock, start_s, end_s, MICROSECOND_ROUNDING_S)]
    assert found.tolist() == [time for time in clock if start_s <= time <= end_s]


@given(clocks)
def test_the_usual_step_is_the_median_if_there_is_one(clock):
    steps = [later - earlier for earlier, later in pairwise(clock)]
    assert usual_step(clock, 7.0) == (statistics.median(steps) if steps else 7.0)


@pytest.mark.parametrize(("digits", "rounding_s"), [(6, MICROSECOND_ROUNDING_S), (3, MILLISECOND_ROUNDING_S)])
@pytest.mark.parametrize("rate", [24000 / 1001, 25, 30000 / 1001, 60, 240])
def test_a_rounded_time_still_names_its_frame(rate, digits, rounding_s):
    clock = np.arange(5000) / rate
    assert first_from(clock, clock.round(digits), rounding_s).tolist() == list(range(len(clock)))


@given(st.integers(0, 599), st.integers(0, 599))
def test_a_gesture_keeps_its_ticks_when_its_edges_are_cut_to_milliseconds(one, other):
    ticks, (first, last) = 0.0123 + np.arange(600) / 60, sorted((one, other))
    start_s, end_s = np.floor(1000 * ticks[[first, last]]) / 1000
    assert between(ticks, start_s, end_s, GESTURE_EDGE_ROUNDING_S) == slice(first, last + 1)
