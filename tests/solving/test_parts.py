"""The solver's small mechanisms, against slow and obvious versions."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from handspan.model.geometry import cheapest_pairs, same_frame, sum_nearby
from handspan.model.shapes import set_face
from handspan.model.skeleton import BODY_NAMES
from handspan.model.tracks import Facing, Part, blank_rows
from handspan.tracking.solve.assignment import match_slots


@given(arrays(float, (12, 2), elements=st.floats(0, 20)), arrays(float, 12, elements=st.floats(0, 2000)))
def test_sum_nearby(values, steps):
    positions = np.cumsum(steps)
    expected = np.exp(-np.abs(positions[:, None] - positions)) @ values
    assert sum_nearby(values, positions) == pytest.approx(expected, abs=1e-6)


@given(arrays(float, (3, 5), elements=st.floats(0, 10)))
def test_matching_slots_is_the_cheapest_without_sharing(costs):
    plans = [plan for plan in itertools.product(range(5), repeat=3) if all(plan.count(slot) < 2 for slot in range(4))]
    slots = match_slots(costs.tolist())
    assert tuple(slots) in plans
    assert costs[range(3), slots].sum() == pytest.approx(min(costs[range(3), plan].sum() for plan in plans))


@given(arrays(float, st.tuples(st.integers(0, 4), st.integers(0, 4)), elements=st.floats(-3, 3)))
def test_pairs_are_one_to_one_and_the_cheapest(costs):
    pairs = cheapest_pairs(costs, 1)
    assert len({row for row, _ in pairs}) == len({column for _, column in pairs}) == len(pairs)
    plans = itertools.permutations([*range(costs.shape[1]), *[None] * len(costs)], len(costs))
    best = min(sum(costs[row, column] - 1 for row, column in enumerate(plan) if column is not None) for plan in plans)
    assert sum(costs[pair] - 1 for pair in pairs) == pytest.approx(best, abs=1e-9)


@given(*[arrays(int, st.integers(0, 8), elements=st.integers(0, 4))] * 2)
def test_same_frame(frames, others):
    assert sorted(zip(*same_frame(frames, others), strict=True)) == list(
        zip(*np.nonzero(frames[:, None] == others), strict=True)
    )


@pytest.mark.parametrize(
    ("degrees", "facing"), [(0, "FRONT"), (15, "FRONT"), (60, "RIGHT"), (-90, "LEFT"), (180, "AWAY")]
)
def test_facing_follows_the_turn_of_the_head(degrees, facing):
    head = {
        "nose": (0, 0, 0.62),
        "left_eye": (0.2, -0.15, 0.45),
        "left_ear": (0.47, 0, 0),
        "left_mouth": (0.15, 0.3, 0.45),
    }
    head |= {name.replace("left", "right"): (-x, y, z) for name, (x, y, z) in head.items()}
    body = np.zeros((1, len(BODY_NAMES), 2))
    for name, (x, y, z) in head.items():
        body[0, BODY_NAMES.index(name)] = x * np.cos(np.radians(degrees)) + z * np.sin(np.radians(degrees)), y
    body[0, [11, 12]] = (1, 1.2), (-1, 1.2)
    rows = blank_rows(np.zeros(1), 1, Part.FACE)
    set_face(rows, 50 * body, np.array([50.0]))
    assert rows["facing"][0] == Facing[facing]
