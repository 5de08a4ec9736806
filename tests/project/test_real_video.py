"""A gate on real footage. Runs differ by a few hands between processors, so each limit leaves room for that."""

import pytest

from benchmarks.accuracy import tracked
from benchmarks.material import clips, truth_of
from handspan.engine.simulation import simulate

MOST_WRONG = {"talking": 62, "signing": 16, "actions": 139, "scenes": 112, "tabletop": 75, "stills": 25}


@pytest.mark.parametrize("name", MOST_WRONG)
def test_wrong_hands(shared, models, tmp_path, name):
    scores = [tracked(clip, tmp_path).score(truth_of(clip)) for clip in clips(name)]
    hands = sum(score.hands for score in scores)
    assert hands > 200
    assert sum(score.wrong for score in scores) <= MOST_WRONG[name]
    if name in ("talking", "signing"):
        assert sum(score.extra_people for score in scores) < hands / 100


@pytest.mark.parametrize(("method", "most_wrong"), [("skin", 185), ("psm", 205)])
def test_published_methods(shared, models, tmp_path, method, most_wrong):
    assert (
        sum(tracked(clip, tmp_path, method=method).score(truth_of(clip)).wrong for clip in clips("talking"))
        <= most_wrong
    )


def test_answers_on_actions(shared, models, tmp_path):
    curve = simulate([(tracked(clip, tmp_path), truth_of(clip)) for clip in clips("actions")], 18, "ranked")
    assert curve[-1].wrong < 0.5 * curve[0].wrong
    assert curve[-1].f_measure > 0.95
