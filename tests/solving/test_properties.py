"""What holds for any mix of faults."""

from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from handspan.demo.walkthrough import conversation
from handspan.model.skeleton import LEFT, RIGHT
from handspan.tracking.solve import solver
from tests.scripted import faults
from tests.tracking.scripts import people_in

SECONDS = 3
who, side, time_s = st.sampled_from("12"), st.sampled_from([LEFT, RIGHT]), st.floats(0.1, SECONDS - 0.1)
hand_faults = st.one_of(
    st.builds(faults.broken_hand, who, side, time_s),
    st.builds(faults.missing_hand, who, side, time_s),
    st.builds(faults.wrong_handedness, who, side, time_s),
)
any_faults = st.one_of(
    hand_faults,
    st.builds(faults.cut, time_s),
    st.builds(faults.exchanged_arms, who, time_s),
    st.builds(faults.missing_body, who, time_s, time_s),
    st.builds(faults.exchanged_hands, st.tuples(st.just("1"), side), st.tuples(st.just("2"), side), time_s),
)
few = settings(max_examples=12)


@few
@given(st.lists(hand_faults, max_size=4), st.integers(0, 99))
def test_good_arms_make_up_for_any_faults_of_the_hand_network(solve, spoilt, seed):
    run = solve(conversation, SECONDS, *spoilt, seed=seed)
    assert people_in(run) == ["1", "2"]
    assert run.score(run.truth).wrong == 0


@few
@given(st.lists(any_faults, max_size=5), st.sampled_from(["people", "faces"]))
def test_tracks_are_well_formed(solve, spoilt, finder):
    table = solve(conversation, SECONDS, *spoilt, finder=finder).table()
    assert table.part.tolist() == ["face", "torso", "left_hand", "right_hand"] * (len(table) // 4)
    assert not table.duplicated(["frame", "person", "part"]).any()
    assert table.confidence.between(0, 1).all()
    assert table.query("state == 'visible'")[["x", "y"]].notna().all(axis=None)


@settings(max_examples=4)
@given(st.lists(any_faults, min_size=2, max_size=4), st.integers(20, 70))
def test_the_size_of_blocks_leaves_no_seams(solve, spoilt, block_frames):
    whole = solve(conversation, 2 * SECONDS, *spoilt).table()
    with patch.object(solver, "BLOCK_FRAMES", block_frames):
        pieces = solve(conversation, 2 * SECONDS, *spoilt).table()
    assert pieces[["frame", "person", "part", "state"]].equals(whole[["frame", "person", "part", "state"]])
    assert np.hypot(pieces.x - whole.x, pieces.y - whole.y).max() < 0.1
