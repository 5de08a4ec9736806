"""Running the pipeline's stages on threads."""

import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handspan.tracking.observe.stages import run_stages


@given(st.integers(0, 30), st.integers(1, 3), st.integers(1, 5))
def test_stages_keep_order_and_capacity(count, threads, capacity):
    seen, done = [[], [], []], []

    def stage(place):
        def take(item):
            seen[place].append(item)
            assert len(seen[0]) - len(done) <= capacity + 1
            return item

        return take

    for item in run_stages(range(count), [stage(place) for place in range(3)], threads, capacity):
        done.append(item)
    assert seen == [done] * 3 == [list(range(count))] * 3


def test_a_failing_stage_raises_and_leaves_no_thread():
    before = threading.active_count()
    with pytest.raises(ZeroDivisionError):
        list(run_stages(range(20), [abs, lambda item: 1 / (item - 7), abs], 2, 4))
    assert threading.active_count() <= before
