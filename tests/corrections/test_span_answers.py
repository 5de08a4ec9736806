"""What was said about a span of time stays with its movement or person through later splits, merges and swaps."""

import random

import pytest

import handspan
from handspan.model.tracks import Part
from handspan.run import internals
from tests.helpers import as_given_early, lose_hand, part, solve_again, swap_hands, tamper

WAVE = 2.46, 5.24  # of Ben's left hand; his right one sets off at 4.5 s


@pytest.fixture
def run(talk):
    return handspan.open("talk.handspan")


def spans(run, what="gestures", of="person != '1'"):
    rows = run.table(what).query(of).round(1)
    return sorted(rows[["person", "hand", "start_s", "end_s"]].itertuples(False, None))


def say(run, kind, hand, start_s, end_s, **fields):
    internals(run).add_answers(lambda maker: [maker.about_hand(kind, 2, hand, start_s, end_s, **fields)])


def swap(run, how):
    """Exchange Ben's hands, outright or by a click on the other one."""
    if how == "said":
        run.swap(110, 2)
    else:
        x, y = part(run.table(), "2", "left_hand").loc[110, ["x", "y"]]
        run.answer(110, 2, "right_hand", x=x, y=y)


@pytest.mark.parametrize("frame", [30, 100, 130])
def test_a_removed_gesture_stays_away_after_a_split_and_a_merge(run, frame):
    run.answer_gesture(2, "left_hand", *WAVE, made=False)
    before = spans(run)
    run.split(2, frame)
    assert spans(run) == [("3", "right_hand", 4.5, 6.0)]
    run.merge(2, 3)
    assert spans(run) == before == [("2", "right_hand", 4.5, 6.0)]


def test_an_added_gesture_is_cut_by_a_split_and_whole_again_after_a_merge(run):
    run.answer_gesture(2, "right_hand", 0.5, 2.0)
    run.split(2, 30, until=44)
    early = "person != '1' and start_s < 2"
    pieces = [("2", 0.5, 1.0), ("2", 1.5, 2.0), ("3", 1.0, 1.5)]
    assert spans(run, of=early) == [(person, "right_hand", *times) for person, *times in pieces]
    run.merge(3, 2)
    assert spans(run, of=early) == [("3", "right_hand", 0.5, 2.0)]


@pytest.mark.parametrize("how", ["said", "clicked"])
def test_every_kind_of_answer_follows_a_swap_and_its_undo(looked, how):
    def said(run):
        gaze = run.table("gaze").query("source == 'answer'")
        hidden = run.table().query("person == '2' and state == 'outside'")
        holds = spans(run, "phases", "person == '2' and start_s == 1")
        return spans(run), holds, set(gaze.target), set(hidden.part), len(hidden)

    def expected(waving, other):
        return sorted([("2", other, 0.5, 2.0), ("2", other, 4.5, 6.0)]), [("2", other, 1.0, 1.5)], {waving}, {other}, 15

    looked.answer_gesture(2, "left_hand", *WAVE, made=False)
    looked.answer_gesture(2, "right_hand", 0.5, 2.0)
    say(looked, "phase", "right_hand", 1.0, 1.5, text="hold")
    say(looked, "state", "right_hand", 2.5, 3.0, state="outside")
    looked.answer_fixation(2, "left_hand", 2)
    assert said(looked) == expected("left_hand", "right_hand")
    swap(looked, how)
    for run in (looked, handspan.open(looked.path), solve_again(looked)):
        assert said(run) == expected("right_hand", "left_hand")
        assert run.table("answers").unfit.isna().all()
    looked.undo()
    assert said(looked) == expected("left_hand", "right_hand")


def test_mending_a_short_swap_leaves_a_gesture_whole(talk):
    run = tamper("talk.handspan", swap_hands(2, 100, 115))
    run.answer_gesture(2, "left_hand", 2.0, 5.5)
    run.swap(110, 2)
    assert spans(run) == [("2", "left_hand", 2.0, 5.5), ("2", "right_hand", 4.5, 6.0)]


def test_a_removed_gesture_stays_away_when_only_its_start_is_swapped(talk):
    run = tamper("talk.handspan", swap_hands(2, 0, 105))
    run.answer_gesture(2, "right_hand", 2.4, 6.0, made=False)
    run.swap(50, 2)
    assert spans(run) == [("2", "left_hand", 3.5, 5.2)]


def test_a_gesture_goes_with_a_hand_that_is_taken_from_the_wrong_owner(talk):
    def give_away(rows):
        span = (rows["frame"] >= 10) & (rows["frame"] < 60) & (rows["part"] == Part.LEFT_HAND)
        stolen = rows[span & (rows["person"] == 1)]
        stolen["person"] = 2
        rows[span & (rows["person"] == 2)] = stolen
        lose_hand(1, Part.LEFT_HAND, 10, 60)(rows)

    run = tamper("talk.handspan", give_away)
    run.answer_gesture(2, "left_hand", 0.7, 1.5)
    x, y = part(run.table(), "2", "left_hand").loc[30, ["x", "y"]]
    run.answer(30, 1, "left_hand", x=x, y=y)
    assert spans(run, of="start_s == 0.7") == [("1", "left_hand", 0.7, 1.5)]


def test_gaze_said_to_be_on_someone_changes_owner_at_a_split(looked):
    start_s, end_s = looked.table("fixations").loc[1, ["start_s", "end_s"]]
    frame = round(15 * (start_s + end_s))
    looked.answer_fixation(2, "torso", 2)
    looked.split(2, frame)
    said = looked.table("gaze").query("source == 'answer'")
    assert said.person.tolist() == ["2" if time_s < frame / 30 else "3" for time_s in said.time_s]
    assert set(said.person) == {"2", "3"}


def test_a_swap_from_an_earlier_format_still_moves_no_answer(run):
    run.answer_gesture(2, "right_hand", 0.5, 2.0)
    run.swap(110, 2)
    assert spans(as_given_early(run), of="start_s == 0.5") == [("2", "right_hand", 0.5, 2.0)]


@pytest.mark.parametrize("seed", range(4))
def test_a_removal_covers_the_same_movement_after_any_history(run, seed):
    chance = random.Random(seed)
    waving = part(run.table(), "2", "left_hand").loc[74:157, ["x", "y"]].reset_index()
    run.answer_gesture(2, "left_hand", *WAVE, made=False)
    for _ in range(10):
        table, frame = run.table().query("part == 'face' and x > 480"), chance.randrange(10, 120)
        ben, action = table.person[table.frame == frame].item(), chance.choice(["split", "swap", "merge"])
        if action == "swap":
            run.swap(frame, ben)
        elif action == "split" and ben in set(table.person[table.frame < frame]):
            run.split(ben, frame)
        elif others := sorted(set(table.person) - {ben}):
            run.merge(ben, chance.choice(others))
        now = run.table().merge(waving)[["frame", "person", "part"]]
        removed = {
            (frame, str(person), answer.part)
            for answer, person in internals(run).corrected.about_spans("gesture")
            for frame in range(answer.frame, answer.until + 1)
        }
        assert len(now) == len(waving)
        assert set(now.itertuples(False, None)) <= removed
