"""One answer repairs its span. Faults are drawn, or put into the solved tracks; answers come from the drawn truth."""

import math
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest

import handspan
from handspan.demo.scene import Moment, Scene, glide
from handspan.demo.walkthrough import RIGHT_REST
from handspan.model.tracks import Part
from handspan.run import internals
from handspan.tracking.solve import solver
from tests.helpers import lose_hand, part, solve_again, swap_hands, tamper
from tests.tracking.scripts import LEFT_UP, RIGHT_UP, alone

PLACE = ["frame", "person", "part", "state", "x", "y"]


def truth(person, name, frame):
    labels = pd.read_csv("talk.truth.csv", dtype={"person": str})
    return part(labels, person, name).loc[frame, ["x", "y"]].to_dict()


def test_a_swap_is_queued_first_fixed_by_one_answer_and_undone(talk, monkeypatch, models):
    monkeypatch.setattr(solver, "BLOCK_FRAMES", 50)
    right = handspan.track("talk.mp4", again=True).table()
    run = tamper("talk.handspan", swap_hands(2, 20, 140))
    wrong = run.table()
    question = run.questions(limit=1)[0]
    assert (question.person, question.reason, question.start_frame, question.end_frame) == ("2", "swapped", 20, 139)

    run.swap(question.frame, question.person)
    assert run.table()[PLACE].equals(right[PLACE])
    assert not [asked for asked in run.questions() if asked.reason == "swapped" and asked.person == "2"]
    handspan.open("talk.handspan").undo()
    assert run.table().equals(wrong)
    handspan.open("talk.handspan").redo()
    assert run.table()[PLACE].equals(right[PLACE])


def test_a_click_on_the_other_hand_swaps_the_span(talk):
    before = handspan.open("talk.handspan").score("talk.truth.csv").wrong
    run = tamper("talk.handspan", swap_hands(2, 20, 140))
    run.answer(frame=70, person="2", part="left_hand", **truth("2", "left_hand", 70))
    assert run.score("talk.truth.csv").wrong == before


def test_a_click_assigns_a_hand_that_the_network_followed(talk):
    right = handspan.open("talk.handspan").table()
    run = tamper("talk.handspan", lose_hand(2, Part.LEFT_HAND, 80, 140))
    click = truth("2", "left_hand", 110)
    run.answer(frame=110, part="left_hand", **click)
    hand, expected = (part(table, "2", "left_hand") for table in (run.table(), right))
    assert hand.loc[110, ["x", "y", "source", "confidence"]].tolist() == pytest.approx([*click.values(), "answer", 1])
    assert set(hand.state) == {"visible"}
    assert np.hypot(hand.x - expected.x, hand.y - expected.y).max() < 5
    assert (run.table().source == "answer").sum() == 1


def test_a_hand_is_taken_from_the_wrong_owner(talk):
    def give_away(rows):
        span = (rows["frame"] >= 80) & (rows["frame"] < 120) & (rows["part"] == Part.LEFT_HAND)
        stolen = rows[span & (rows["person"] == 2)]
        stolen["person"] = 1
        rows[span & (rows["person"] == 1)] = stolen
        lose_hand(2, Part.LEFT_HAND, 80, 120)(rows)

    run = tamper("talk.handspan", give_away)
    run.answer(frame=100, person=2, part="left_hand", **truth("2", "left_hand", 100))
    assert set(part(run.table(), "2", "left_hand").state) == {"visible"}
    assert set(part(run.table(), "1", "left_hand").state.loc[80:119]) == {"hidden"}
    assert (run.questions()[0].person, run.questions()[0].part) == ("1", "left_hand")


class Mitten(Scene):
    """A chequered ball on its own path: nothing for a network to find, but plain to an eye."""

    @staticmethod
    def place(time_s):
        return np.array([260 + 70 * math.sin(2.1 * time_s), 300 + 60 * math.cos(1.3 * time_s)])

    def image(self, time_s):
        rgb, centre = super().image(time_s), self.place(time_s).round().astype(int).tolist()
        for turn, colour in enumerate([(30, 30, 40), (90, 200, 90)] * 2):
            cv2.ellipse(rgb, centre, (26, 26), 25 * time_s, 90 * turn, 90 * turn + 90, colour, cv2.FILLED, cv2.LINE_AA)
        return rgb


def test_one_click_runs_on_both_ways_where_the_networks_see_nothing(stage):
    run = stage(lambda t: alone(LEFT_UP, (-0.25, 3.4), behind_back=(False, True)), 10, scene_type=Mitten)
    x, y = Mitten.place(4)
    run.answer(frame=120, person="1", part="right_hand", x=x, y=y)
    table = run.table()
    hand = part(table, "1", "right_hand")
    assert set(hand.state) == {"visible"}
    assert np.hypot(*(hand[["x", "y"]].to_numpy() - [Mitten.place(t) for t in hand.time_s]).T).max() < 66 / 3

    # What the images said is stored with the answer, so solving again needs no video.
    Path(internals(run).facts["location"]["absolute"]).unlink()
    assert solve_again(run).table().equals(table)


def test_without_the_video_an_answer_still_holds_and_says_what_it_lacks(talk):
    Path("talk.mp4").unlink()
    run = handspan.open("talk.handspan")
    with pytest.warns(UserWarning, match="its own frame only"):
        run.answer(frame=50, person="1", part="left_hand", x=100, y=480)
    assert part(run.table(), "1", "left_hand").loc[50, ["x", "y"]].tolist() == [100, 480]


def test_a_hidden_span_is_at_most_one_question_and_a_hidden_answer_spreads(stage):
    def script(t):
        right = glide(t, (0.3, RIGHT_UP), (0.8, RIGHT_REST), (3.8, RIGHT_REST), (4.3, RIGHT_UP))
        return replace(alone(LEFT_UP, right), table_top=345)

    def invent(rows):
        rows["state"][(rows["part"] == Part.RIGHT_HAND)] = 0

    run = stage(script, 4.6)
    assert len([q for q in run.questions() if q.start_frame < 100 and q.end_frame > 40]) <= 1
    run = tamper(run.path, invent)
    run.answer(frame=70, person="1", part="right_hand", state="hidden")
    states = part(run.table(), "1", "right_hand").state
    assert set(states.loc[30:108]) == {"hidden"}
    assert states[0] == states[137] == "visible"


def test_a_later_answer_never_overrules_an_earlier_one_on_another_frame(talk):
    run = handspan.open("talk.handspan")
    run.answer(frame=20, person="2", part="left_hand", state="hidden")
    run.answer(frame=30, person="2", part="left_hand", x=760, y=420, point="wrist")
    run.swap(40, "2")
    hand = part(run.table(), "2", "left_hand")
    assert hand.loc[20, ["state", "source"]].tolist() == ["hidden", "answer"]
    assert hand.loc[30, ["wrist_x", "wrist_y", "state"]].tolist() == [760, 420, "visible"]


def test_confirming_removes_the_question_and_moves_nothing(talk):
    def doubt(rows):
        rows["confidence"][(rows["person"] == 2) & (rows["part"] == Part.LEFT_HAND) & (rows["frame"] < 60)] = 0.5

    run = tamper("talk.handspan", doubt)
    before, question = run.table(), run.questions()[0]
    run.answer(question.frame, question.person, question.part)
    assert run.table()[PLACE].equals(before[PLACE])
    assert not [q for q in run.questions() if q.person == "2" and q.start_frame < 60]


def test_a_missed_person_is_asked_about_and_added_by_their_face(stage):
    run = stage(lambda t: Moment(), 1.5, scene_type=Mitten)
    (question,) = run.questions()
    assert (question.reason, question.person, question.part) == ("someone", None, None)
    x, y = Mitten.place(question.frame / 30)
    run.answer(question.frame, part="face", x=x, y=y)
    table = run.table()
    assert len(table) == 45 * 4
    assert part(table, "1", "face").loc[44, ["x", "y"]].tolist() == pytest.approx(Mitten.place(44 / 30), abs=6)
    assert {asked.part for asked in run.questions()} >= {"left_hand", "right_hand"}


def test_a_click_on_the_rim_of_a_followed_hand_keeps_its_track(talk):
    run = handspan.open("talk.handspan")
    before = part(run.table(), "2", "left_hand")
    run.answer(
        70, "2", "left_hand", x=before.x[70] + 0.45 * 2 * part(run.table(), "2", "face").semi_minor[70], y=before.y[70]
    )
    after = part(run.table(), "2", "left_hand")
    assert after.tip_x.notna().equals(before.tip_x.notna())
    assert np.hypot(after.x - before.x, after.y - before.y).drop(range(30, 110)).max() < 3


def test_a_hand_that_passes_behind_the_other_is_hidden_only_for_a_moment(stage):
    run = stage(lambda time_s: alone(left=(0.45, 2.6), right=(-0.45, 2.6)), 2)
    run.answer(30, "1", "left_hand", "hidden")
    hand = part(run.table(), "1", "left_hand")
    assert 30 in hand.query("state == 'hidden'").index
    assert (hand.state == "hidden").sum() <= 7
