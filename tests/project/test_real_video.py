"""A gate on real footage. Runs differ by a few hands between processors, so each limit leaves room for that."""

import pytest

from benchmarks.accuracy import tracked
from benchmarks.material import clips, truth_of

MOST_WRONG = {"talking": 52, "signing": 16, "actions": 139, "scenes": 112, "tabletop": 75, "stills": 25}


@pytest.mark.parametrize("name", MOST_WRONG)
def test_wrong_hands(shared, models, tmp_path, name):
    scores = [tracked(clip, tmp_path).score(truth_of(clip)) for clip in clips(name)]
    hands = sum(score.hands for score in scores)
    assert hands > 200
    assert sum(score.wrong for score in scores) <= MOST_WRONG[name]
    if name in ("talking", "signing"):
        assert sum(score.extra_people for score in scores) < hands / 100
