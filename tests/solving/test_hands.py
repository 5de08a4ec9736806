"""Whose each hand is, which side, and whether it can be seen."""

from dataclasses import replace

import numpy as np
import pytest

from handspan.demo.scene import Moment, glide
from handspan.demo.walkthrough import ADA, BEN, RIGHT_REST, conversation
from handspan.model.skeleton import LEFT, RIGHT
from tests.helpers import part
from tests.scripted import WEARER_NAME, faults, wearer
from tests.solving.scripts import crossing_hands, raised, states
from tests.tracking.scripts import LEFT_UP, RIGHT_UP, alone, people_in, person, share_wrong


@pytest.mark.parametrize("options", [{}, {"peaks": False}, {"finder": "faces"}])
def test_faultless_evidence_gives_the_truth_and_no_questions(solve, options):
    run = solve(conversation, 7, **options)
    assert share_wrong(run) == 0
    assert run.questions() == []


@pytest.mark.parametrize(("mirrored", "raised_hand"), [(False, "left_hand"), (True, "right_hand")])
def test_a_hand_raised_on_the_image_s_right(solve, mirrored, raised_hand):
    hands = solve(lambda t: alone(left=LEFT_UP), 0.5, mirrored=mirrored).table().query("part.str.endswith('hand')")
    assert set(hands.query("y < 300 and x > 480").part) == {raised_hand}
    assert len(hands.query("y > 300 and x < 480 and part != @raised_hand")) == 15


def test_the_arm_outweighs_the_hand_network_on_the_side(solve):
    assert share_wrong(solve(raised, 1, *(faults.wrong_handedness("1", side) for side in (LEFT, RIGHT)))) == 0


def test_the_rest_of_a_tracklet_outweighs_a_moment_of_exchanged_arms(solve):
    run = solve(raised, 3, faults.exchanged_arms("1", 1.3, 1.5))
    assert share_wrong(run) == 0


@pytest.mark.parametrize(
    "spoilt",
    [
        [],
        [faults.broken_hand("1", side, 1.15) for side in (LEFT, RIGHT)],
        [faults.missing_hand("1", RIGHT, 0.9, 1.4)],
        [faults.exchanged_hands(("1", LEFT), ("1", RIGHT), 1.0)],
    ],
    ids=["followed", "broken", "one lost", "exchanged"],
)
def test_hands_that_cross_keep_their_sides(solve, spoilt):
    run = solve(crossing_hands, 3, *spoilt)
    assert share_wrong(run) == 0
    assert part(run.table(), "1", "left_hand").x[89] < 480 < part(run.table(), "1", "right_hand").x[89]


def test_a_tracklet_that_slips_to_a_neighbour_s_hand_changes_owner(solve):
    assert share_wrong(solve(conversation, 8, faults.exchanged_hands(("1", LEFT), ("2", RIGHT), 5.9))) == 0


@pytest.mark.parametrize("peaks", [True, False])
def test_the_arm_places_a_hand_that_is_not_followed_with_less_confidence(solve, peaks):
    run = solve(conversation, 4, faults.missing_hand("1", LEFT, 1, 3), peaks=peaks)
    hand = part(run.table(), "1", "left_hand")
    assert share_wrong(run) == 0
    assert hand.confidence.loc[40:80].max() < hand.confidence.loc[:20].min()


@pytest.mark.parametrize(
    ("script", "state"),
    [
        (lambda t: replace(alone(LEFT_UP, glide(t, (0.3, RIGHT_UP), (0.9, RIGHT_REST))), table_top=345), "hidden"),
        (lambda t: alone(LEFT_UP, (-0.3, 3.4), behind_back=(False, t > 0.6)), "hidden"),
        (lambda t: alone(LEFT_UP, glide(t, (0.3, RIGHT_UP), (0.9, (-3.8, 2))), face=(200, 105)), "outside"),
    ],
    ids=["under a table", "behind the back", "beyond the edge"],
)
def test_a_hand_out_of_sight_is_hidden_in_the_image_and_outside_beyond_it(solve, script, state):
    run = solve(script, 3)
    assert states(run, "1", "right_hand", 0, 8) == states(run, "1", "left_hand", 0, 89) == {"visible"}
    assert states(run, "1", "right_hand", 36, 89) == {state}


def test_lack_of_skin_neither_overrules_the_detector_nor_makes_a_hand_surely_hidden(solve):
    def gloved(t):
        return alone(LEFT_UP, RIGHT_UP, look=replace(ADA, gloves=(30, 60, 160)))

    def unnoticed(observation):
        observation.subjects["1"].body.rows["probe"] = 0.05

    seen, unseen = (solve(gloved, 1, faults.missing_hand("1", LEFT), unnoticed, peaks=each) for each in (True, False))
    assert states(seen, "1", "left_hand", 0, 29) == {"visible"}
    assert states(unseen, "1", "left_hand", 0, 29) == {"hidden"}
    assert part(unseen.table(), "1", "left_hand").confidence.max() <= 0.7


def test_hands_from_below_a_moving_camera_are_the_wearer_s(solve):
    def script(t):
        sway = (20 * np.sin(2 * t), 12 * np.sin(3 * t))
        own = wearer(np.add((300, 500), sway), np.add((660, 500), sway))
        return Moment({"1": person(look=BEN, width=50), WEARER_NAME: own}, camera=sway)

    run = solve(script, 2)
    table = run.table()
    assert people_in(run) == ["1", "wearer"]
    assert part(table, "wearer", "left_hand").x.max() < 480 < part(table, "wearer", "right_hand").x.min()
    assert states(run, "wearer", "left_hand", 0, 59) == states(run, "wearer", "right_hand", 0, 59) == {"visible"}
    assert states(run, "wearer", "face", 0, 59) == {"outside"}
    assert (part(table, "1", "left_hand").x - part(table, "1", "face").x).between(50, 100).all()


def test_a_hand_that_reaches_in_is_that_of_whoever_left_on_that_side(solve):
    def script(t):
        ben = person(right=(-3.3, 1.8), look=BEN, face=glide(t, (0.5, (760, 105)), (1.2, (1060, 105))))
        return Moment({"1": person(face=(220, 105)), "2": ben})

    run = solve(script, 3)
    assert people_in(run) == ["1", "2"]
    assert states(run, "2", "face", 60, 89) == {"outside"}
    hand = part(run.table(), "2", "right_hand").loc[89]
    assert [hand.x, hand.y] == pytest.approx(script(3).figures["2"].hand_centre(RIGHT), abs=3)
