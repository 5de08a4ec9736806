"""Who is a person, who is who, and what is said of their heads."""

from dataclasses import replace

import numpy as np
import pytest

from handspan.demo.scene import Moment
from handspan.demo.walkthrough import ADA, BEN, conversation
from handspan.model.evidence import HEAD, SIGHTING
from handspan.tracking.solve.existence import chance_of_someone
from handspan.tracking.solve.identity import IDENTITY
from tests.helpers import part
from tests.scripted import faults
from tests.solving.scripts import passing, states, who_is_there
from tests.tracking.scripts import CLEO, alone, people_in, person, share_wrong


@pytest.mark.parametrize("finder", ["people", "faces"])
def test_someone_who_returns_elsewhere_keeps_their_number_and_a_newcomer_gets_the_next(solve, finder):
    def script(t):
        if t < 1:
            return Moment({"ada": person(face=(250, 105)), "ben": person(look=BEN, face=(700, 105))})
        return Moment({} if t < 4 else {"cleo": person(look=CLEO, face=(250, 105)), "ada": person(face=(700, 105))})

    run = solve(script, 5, finder=finder)
    assert [who_is_there(run, frame) for frame in (0, 60, 149)] == [["1", "2"], [], ["3", "1"]]


def test_cuts_between_two_people_in_the_same_place(solve):
    run = solve(lambda t: alone(look=BEN if 1 <= t < 2 else ADA), 3, faults.cut(1), faults.cut(2))
    assert [who_is_there(run, frame) for frame in (29, 30, 59, 60)] == [["1"], ["2"], ["2"], ["1"]]


def test_people_dressed_alike_are_told_apart_across_a_break_by_where_they_were(solve):
    def script(t):
        """The light changes, so that by looks alone each would be taken for the other."""
        looks = [ADA, replace(ADA, shirt=(170, 60, 66))][:: 1 if t < 1.2 else -1]
        return Moment({"1": person(look=looks[0], face=(250, 105)), "2": person(look=looks[1], face=(700, 105))})

    run = solve(script, 3, faults.missing_body("1", 1, 1.4), faults.missing_body("2", 1.1, 1.3))
    assert [who_is_there(run, frame) for frame in (0, 35, 89)] == [["1", "2"]] * 3
    assert share_wrong(run) == 0


def test_someone_passed_in_front_is_hidden_meanwhile_and_the_same_afterwards(solve):
    run = solve(passing, 4)
    assert [who_is_there(run, frame) for frame in (0, 119)] == [["1", "2"], ["2", "1"]]
    assert states(run, "2", "face", 52, 68) == {"hidden"}
    assert states(run, "2", "face", 0, 40) == states(run, "2", "face", 80, 119) == {"visible"}
    for name in ("left_hand", "right_hand"):
        assert part(run.table(), "1", name).y.min() > 400  # his hang low, and hers are raised


def test_a_close_call_on_identity_is_a_question_and_lowers_confidence(solve):
    changed = replace(ADA, shirt=(176, 96, 100))
    run = solve(lambda t: Moment() if 2 <= t < 4.5 else alone(look=ADA if t < 2 else changed), 5.5)
    assert [question.reason for question in run.questions() if question.start_frame == 135][:1] == ["same_person"]
    faces = run.table().query("part == 'face'").set_index("frame")
    assert faces.confidence[150] < faces.confidence[30] - 0.01


def test_a_limit_keeps_the_most_prominent_and_gives_them_nobody_else_s_hands(solve):
    def script(t):
        return Moment({"far": person(look=BEN, face=(330, 130), width=50), "1": person(face=(560, 105))})

    run = solve(script, 1, people=1)
    assert people_in(run) == ["1"]
    assert run.table().x.min() > 440


def test_stills_number_their_own_people_by_size(solve):
    def script(t):
        sizes = (50, 66) if t == 0 else (66, 50)
        return Moment({"a": person(face=(250, 105), width=sizes[0]), "b": person(face=(700, 105), width=sizes[1])})

    run = solve(script, 2 / 30, faults.cut(1 / 30), stills=True)
    assert [who_is_there(run, frame) for frame in (0, 1)] == [["2", "1"], ["1", "2"]]


def test_a_faint_person_is_asked_about_and_not_counted(solve):
    run = solve(conversation, 1, faults.faint_person("2"))
    assert people_in(run) == ["1"]
    assert [question.reason for question in run.questions()] == ["someone"]


@pytest.mark.parametrize("witness", [None, "box_score", "face", "body"])
def test_a_head_counts_only_if_another_network_confirms_it(witness):
    """A ball passes for a head."""
    heads = np.zeros(6, HEAD)
    heads["surveyed"], heads["score"], heads["body"] = True, 0.95, 0.5
    heads["centre"], heads["width"], heads["box"] = (300, 200), 50, (250, 170, 350, 400)
    if witness:
        heads[witness] = 0.9
    chance = chance_of_someone(np.zeros(1, SIGHTING), heads)
    assert (chance > 0.5) == bool(witness)
    assert chance > IDENTITY.worth_asking


def test_a_turned_back_hides_the_face(solve):
    run = solve(lambda t: alone(away=t >= 3), 6)
    face = part(run.table(), "1", "face")
    assert people_in(run) == ["1"]
    assert set(face.loc[:60, ["state", "facing"]].itertuples(False, None)) == {("visible", "front")}
    assert set(face.loc[120:, ["state", "facing"]].itertuples(False, None)) == {("hidden", "away")}


def test_a_face_squeezed_in_under_the_top_edge_is_outside(solve):
    def headless(observation):
        heads = observation.subjects["1"].heads
        heads["score"] = heads["face"] = 0

    run = solve(lambda t: alone(face=(480, 30)), 1, headless)
    assert (states(run, "1", "face", 0, 29), states(run, "1", "torso", 0, 29)) == ({"outside"}, {"visible"})
    assert states(solve(lambda t: alone(face=(480, 30)), 1), "1", "face", 0, 29) == {"visible"}
