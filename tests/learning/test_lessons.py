"""What learning does to a run. The video is drawn, and most tests stand in for the network with its colours."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import handspan
from handspan.learning.learner import Learner
from handspan.model.lessons import READING
from handspan.model.tracks import Origin, Part
from handspan.run import internals
from handspan.store.journal import StaleError
from handspan.tracking.solve.learned import with_readings
from tests.helpers import cli, lose_hand, part, refusal, solve_again, tamper
from tests.learning.conftest import click, losing_the_left_hand, wrong


def left_hand(run):
    return part(run.table(), run.people.person[0], "left_hand")


def test_an_answer_mends_what_spreading_cannot_reach(gloves, colours):
    click(gloves, 30)
    spread = wrong(gloves)
    changed = gloves.learn()
    assert spread >= 80
    assert wrong(gloves) <= spread // 3
    assert changed == (gloves.table().source == "learned").sum() >= 54
    assert "1 answered hand has changed" in gloves.summary()
    assert handspan.open(gloves.path).table().equals(gloves.table())


def test_only_doubtful_frames_are_read_and_not_all_of_those(gloves, colours):
    click(gloves, 30)
    gloves.learn()
    doubtful = [frame for frame in colours.frames if 70 <= frame < 110 or 130 <= frame < 170]
    assert len(colours.frames) == len(set(colours.frames)) < 60
    assert len(doubtful) > len(colours.frames) / 2


def test_without_an_answer_about_a_hand_nothing_is_read_or_changed(gloves, colours):
    gloves.name("1", "Ada")
    before = gloves.path.read_bytes()
    assert gloves.learn() == 0
    assert (colours.frames, gloves.path.read_bytes()) == ([], before)
    assert "no answer about a hand" in cli("learn", gloves.path).stdout


def test_a_lesson_goes_and_comes_with_its_answers(gloves, colours):
    untouched = gloves.table()
    click(gloves, 30)
    gloves.learn()
    first = gloves.table()
    click(gloves, 150)
    gloves.learn()
    second = gloves.table()
    gloves.answer_gesture("1", "right_hand", 1, 2)
    gloves.undo()
    assert gloves.table().equals(second)
    gloves.undo()
    assert gloves.table().equals(first)
    gloves.undo()
    assert gloves.table().equals(untouched)
    gloves.redo(2)
    assert gloves.table().equals(second)


def test_the_result_does_not_depend_on_earlier_lessons_or_on_threads(gloves, colours):
    other = handspan.open(shutil.copy(gloves.path, "other.handspan"))
    for frame in (30, 90):
        click(gloves, frame)
        gloves.learn()
        click(other, frame)
    Learner([], threads=1).learn(internals(other))
    assert gloves.table().equals(other.table())


def test_an_answer_outranks_what_is_learned_before_and_after_it(gloves, colours):
    click(gloves, 30)
    gloves.learn()
    assert set(left_hand(gloves).source[[90, 150]]) == {"learned"}
    gloves.answer(90, "1", "left_hand", "hidden")
    gloves.answer(150, "1", "left_hand", x=100, y=400)
    for _ in range(2):
        hand = left_hand(gloves)
        assert hand.loc[90, ["state", "source", "confidence"]].tolist() == ["hidden", "answer", 1]
        assert hand.loc[150, ["x", "y", "source"]].tolist() == [100, 400, "answer"]
        gloves.learn()


def test_an_answer_about_a_learned_hand_keeps_what_was_seen(gloves, colours):
    click(gloves, 30)
    gloves.learn()
    seen = gloves.table().set_index(["frame", "part"])[["x", "y"]]
    gloves.answer(90, "1", "left_hand")
    gloves.swap(150, "1")
    with internals(gloves).file.writing() as database:
        database.execute("DELETE FROM lessons")
    now = solve_again(gloves).table().set_index(["frame", "part"])[["x", "y"]]
    assert now.loc[90, "left_hand"].tolist() == pytest.approx(seen.loc[90, "left_hand"].tolist())
    assert now.loc[150, "right_hand"].tolist() == pytest.approx(seen.loc[150, "left_hand"].tolist())
    assert now.loc[150, "left_hand"].tolist() == pytest.approx(seen.loc[150, "right_hand"].tolist())


def test_a_lesson_is_refused_if_its_answer_was_undone_meanwhile(gloves, colours):
    click(gloves, 30)
    lesson = Learner([]).lesson_for(internals(gloves))
    gloves.undo()
    with pytest.raises(StaleError, match="undone"):
        internals(gloves).corrected.learn(lesson)


def test_where_it_overrules_the_tracker_there_is_a_question(gloves, colours):
    click(gloves, 30)
    gloves.learn()
    doubts = [each for each in internals(gloves).corrected.asker.doubts() if each.part == "left_hand"]
    learned = left_hand(gloves).query("source == 'learned'").index
    assert all(any(each.start_frame <= frame <= each.end_frame for each in doubts) for frame in learned)
    assert len(learned) > 60


def test_answers_about_a_name_teach_other_recordings_of_that_name_only(gloves, colours):
    namesake, stranger = (losing_the_left_hand(Path(f"{name}.handspan").absolute()) for name in ("b", "c"))
    for run, name in ((gloves, "Ada"), (namesake, "ada"), (stranger, "Ben")):
        run.name("1", name)
    for frame in (30, 90, 150):
        click(gloves, frame, "Ada")
    before = wrong(namesake)
    assert namesake.learn() == stranger.learn(".") == 0
    assert namesake.learn(".") > 0
    assert wrong(namesake) <= before // 2
    gloves.undo(3)
    assert namesake.learn([gloves.path]) == 0
    assert wrong(namesake) == before


def test_without_the_network_the_run_stays_as_it_is_and_the_message_says_why(gloves, tmp_path):
    click(gloves, 30)
    before = gloves.path.read_bytes()
    assert "dinov2-small.safetensors is missing" in refusal("learn", gloves.path, "--models", tmp_path)
    assert gloves.path.read_bytes() == before


def test_the_real_network_learns_and_its_lesson_outlasts_tracking_again(gloves, models, learning_network):
    click(gloves, 30)
    spread = wrong(gloves)
    assert "Learning from 1 answered hand" in cli("learn", gloves.path).stdout
    assert wrong(gloves) <= spread // 3
    handspan.track("gloves.mp4", again=True, start=0.5, end=3.5)
    again = tamper(gloves.path, lose_hand(1, Part.LEFT_HAND, 80, 100))
    assert (left_hand(again).source.loc[80:99] == "learned").sum() > 15


def test_in_a_mirrored_video_the_network_s_sides_are_turned_round(gloves, learning_network):
    run = losing_the_left_hand(Path("mirrored.handspan").absolute(), mirrored=True)
    right = part(run.table(), "1", "right_hand")
    run.answer(90, "1", "right_hand")
    run.learn()
    hand = left_hand(run).query("source == 'learned'")
    assert len(hand) > 100
    assert (hand.x < 300).all()
    assert (right.x > 300).all()


def test_any_readings_leave_answers_and_bodies_alone_and_give_sound_rows(gloves):
    click(gloves, 30)
    run = internals(gloves).corrected
    rows = run.answered.rows(run.answered.frames)
    faces, fixed = rows[:: len(Part)], (rows["source"] == Origin.ANSWER) | (rows["part"] < Part.LEFT_HAND)

    @given(st.sets(st.integers(0, 179), max_size=40), st.integers(0, 2**31))
    def check(frames, seed):
        random, readings = np.random.default_rng(seed), np.zeros(len(frames), READING)
        readings["frame"] = sorted(frames)
        readings["face"], readings["width"] = faces["centre"][readings["frame"]], 66
        shares = random.dirichlet([0.2] * (1 + readings["chances"].shape[2]), (len(frames), 2))
        readings["unseen"], readings["chances"] = shares[..., 0], shares[..., 1:]
        readings["wrists"] = readings["centres"] = random.uniform(0, 480, readings["centres"].shape)
        found = with_readings(rows, readings, run.decoded, run.times)
        assert found[fixed].tobytes() == rows[fixed].tobytes()
        assert ((found["confidence"] >= 0) & (found["confidence"] <= 1)).all()
        assert not np.isnan(found["centre"][found["state"] == 0]).any()
        is_changed = (found["state"] != rows["state"]) | (found["centre"] != rows["centre"]).any(axis=1)
        assert (found["source"][is_changed] == Origin.LEARNED).all()

    check()
