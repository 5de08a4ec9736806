"""A gate on real footage. Runs differ by a few hands between processors, so each limit leaves room for that."""

from collections import Counter

import pytest

import handspan
from benchmarks.accuracy import tracked
from benchmarks.material import DATA, clips, truth_of
from benchmarks.people import bare_heads, score_heads
from fitting.trials import trials_of
from handspan.evaluation.score import Score
from handspan.evaluation.simulation import simulate
from handspan.run import internals
from tests.helpers import part
from tests.tracking.scripts import people_in

MOST_WRONG = {"talking": 50, "signing": 16, "actions": 139, "scenes": 112, "tabletop": 52, "stills": 32}
MOST_WRONG_HEADS = {"headworn": (9, 5), "groups": (26, 11)}  # wrong, and turned
# On one worker, so that a clip in several sets is tracked once.
pytestmark = pytest.mark.xdist_group("real video")


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("real")


@pytest.mark.parametrize("name", MOST_WRONG)
def test_wrong_hands(shared, models, work, name):
    scores = [tracked(clip, work).score(truth_of(clip)) for clip in clips(name)]
    hands = sum(score.hands for score in scores)
    assert hands > 200
    assert sum(score.wrong for score in scores) <= MOST_WRONG[name]
    if name in ("talking", "signing"):
        assert sum(score.extra_people for score in scores) < hands / 100


@pytest.mark.parametrize("name", MOST_WRONG_HEADS)
def test_wrong_and_bare_heads(shared, models, work, name):
    scores = sum((score_heads(clip, work) for clip in clips(name)), Counter())
    assert scores["heads"] > 100
    assert scores["wrong"] <= MOST_WRONG_HEADS[name][0]
    assert scores["turned"] <= MOST_WRONG_HEADS[name][1]
    masks = sum((bare_heads(clip, work, every=6) for clip in clips(name)), Counter())
    assert masks["heads"] > 20
    assert masks["bare heads"] <= 1


def test_a_neighbours_hands_are_not_the_wearers(shared, models, work):
    """They rest in the lower left corner throughout."""
    table = tracked(DATA / "scenes/card-game.mp4", work).table()
    in_corner = table.query("part.str.endswith('hand') and state == 'visible' and x < 130 and y > 240")
    assert len(in_corner) > 200
    assert (in_corner.person == "wearer").mean() < 0.1


def test_a_face_above_the_picture_is_outside(shared, models, work):
    """A black bar lies between this image and the video's edge."""
    run = tracked(DATA / "talking/no-face.mp4", work)
    assert people_in(run) == ["1"]
    assert set(part(run.table(), "1", "face").state) == {"outside"}
    assert set(part(run.table(), "1", "torso").state) == {"visible"}


def test_the_wearers_long_arms_are_nobody(shared, models, tmp_path):
    """The camera looks down on them, so they reach the top of the image. Nobody else is there after 2 s."""
    table = handspan.track(DATA / "unlabelled/wearer-bricks.mp4", tmp_path / "run.handspan", start=3).table()
    assert (table.query("state == 'visible'").person == "wearer").mean() > 0.95
    assert table.query("state == 'visible'").frame.nunique() > 100


def test_someone_followed_back_does_not_end_on_a_bystander(shared, models, tmp_path):
    """A man stands up at 18 s, and gets a second track. Before that he sits still."""
    table = handspan.track(DATA / "unlabelled/wearer-walking.mp4", tmp_path / "run.handspan", end=21).table()
    assert table.query("part == 'face' and frame < 450 and x < 300").groupby("frame").size().max() == 1


def test_someones_own_hand_is_not_a_second_person(shared, models, tmp_path):
    run = handspan.track(shared / "samples/tobii_g3/person_in_view", tmp_path / "run.handspan")
    assert set(people_in(run)) - {"wearer"} == {"1"}


@pytest.mark.parametrize(("method", "most_wrong"), [("skin", 185), ("psm", 205)])
def test_published_methods(shared, models, work, method, most_wrong):
    assert (
        sum(tracked(clip, work, method=method).score(truth_of(clip)).wrong for clip in clips("talking")) <= most_wrong
    )


def test_answers_on_actions(shared, models, work):
    curve = simulate([(internals(tracked(clip, work)), truth_of(clip)) for clip in clips("actions")], 18, "ranked")
    assert curve[-1].wrong < 0.5 * curve[0].wrong
    assert curve[-1].f_measure > 0.93


def test_learning_on_the_podium(shared, models, learning_network, work):
    clip = DATA / "talking/podium.mp4"
    (trial,) = trials_of(clip.stem, "podium", internals(tracked(clip, work)), truth_of(clip), [0])
    spread, learned = (Score.of(trial.verdicts(learned)).wrong for learned in (False, True))
    assert spread > 15
    assert learned <= 0.7 * spread
