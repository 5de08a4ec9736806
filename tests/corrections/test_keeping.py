"""Answers are never lost, reach every export, and stay with the person they were about."""

import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd
import pytest

import handspan
from handspan import HandspanError
from handspan.demo.scene import Moment
from handspan.demo.walkthrough import ADA, BEN
from handspan.model.tracks import Part
from handspan.run import internals
from tests.helpers import cli, lose_hand, part, refusal, swap_hands, tamper
from tests.tracking.scripts import LEFT_UP, person

HEADER = "frame,person,part,state,x,y\n"


def test_a_correction_and_its_author_and_time_reach_the_exports(talk):
    Path("answers.csv").write_text(HEADER + "40,1,left_hand,visible,390.5,250\n90,2,right_hand,outside,,\n")
    assert cli("answer", "talk.handspan", "answers.csv", "--author", "Zoë, coder 2").returncode == 0
    run = handspan.open("talk.handspan")
    for name, read in (("out.csv", pd.read_csv), ("out.parquet", pd.read_parquet)):
        run.export(name, "tracks")
        answered = read(name).query("source == 'answer'")
        assert answered[["frame", "state"]].values.tolist() == [[40, "visible"], [90, "outside"]]
        assert answered.iloc[0][["time_s", "x", "y"]].tolist() == [1.333333, 390.5, 250]
        run.export(name, "answers", force=True)
        first = read(name).iloc[0]
        assert first[["author", "frame", "time_s", "x"]].tolist() == ["Zoë, coder 2", 40, 1.333333, 390.5]
        assert datetime.now(UTC) - datetime.fromisoformat(first.given_at) < timedelta(hours=1)
    assert "Undone: part on frame 40, 90" in cli("undo", "talk.handspan").stdout
    assert run.table("answers").empty
    assert "there are 0 to undo" in refusal("undo", "talk.handspan")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("50,1,left_hand,visible,2000,100", "not in the picture"),
        ("999,1,left_hand,visible,200,100", "Frame 999 is not among"),
        ("-1,1,left_hand,hidden,,", "Frame -1 is not among"),
        ("50,1,left_foot,visible,200,100", "left_foot"),
        ("50,7,left_hand,hidden,,", "no person 7"),
        ("50,,left_hand,hidden,,", "Say which person"),
        ("50,1,left_hand,visible,200,", "y is missing"),
        ("50,1,left_hand,,,", "neither a state nor"),
        ("#REF!,1,left_hand,hidden,,", "Give a plain number"),
        ("50.5,1,left_hand,hidden,,", "whole number"),
    ],
)
def test_a_file_with_a_bad_row_changes_nothing(talk, row, cause):
    Path("answers.csv").write_text(f"{HEADER}40,1,left_hand,hidden,,\n{row}\n")
    before, run = Path("talk.handspan").read_bytes(), handspan.open("talk.handspan")
    with pytest.raises(HandspanError, match=f"row 3: .*{cause}"):
        run.answer_file("answers.csv")
    assert Path("talk.handspan").read_bytes() == before
    assert "answer" not in set(run.table().source)


@pytest.mark.parametrize("seed", range(4))
def test_any_history_gives_what_solving_everything_again_gives(talk, seed, tracked_talk):
    chance, run = random.Random(seed), handspan.open("talk.handspan")
    untouched = run.table()
    for _ in range(14):
        frame, who = chance.randrange(180), chance.choice([1, 2, "wearer", None])
        name, place = (
            chance.choice(["face", "torso", "left_hand", "right_hand"]),
            (chance.uniform(0, 959), chance.uniform(0, 539)),
        )
        action = chance.choice(["place"] * 4 + ["hide", "swap", "split", "undo", "redo", "merge"])
        try:
            if action == "place":
                run.answer(frame, who, name, x=place[0], y=place[1])
                assert (run.table().query(f"frame == {frame} and source == 'answer'").x - place[0]).abs().min() < 0.01
            elif action == "hide":
                run.answer(frame, who, name, "hidden")
            elif action in ("undo", "redo"):
                getattr(run, action)()
            elif action == "merge":
                run.merge(2, 3)
            elif action == "swap":
                run.swap(frame, 1)
            else:
                run.split(2, frame)
        except HandspanError:
            pass  # a random answer may well be one to refuse
    table = run.table()
    assert set(table.groupby(["frame", "person"]).size()) == {4}
    assert table.confidence.between(0, 1).all()
    assert not table.query("state == 'visible'").x.isna().any()
    assert handspan.open("talk.handspan").table().equals(table)
    assert run.questions() == handspan.open("talk.handspan").questions()
    assert handspan.track("talk.mp4", again=True).table().equals(table)
    run.table("landmarks")
    run.undo(len(internals(run).corrected.history.standing))
    assert run.table().equals(untouched)


def test_answers_follow_the_person_when_numbers_change_and_are_reported_when_they_cannot(film):
    def script(t):
        return Moment({"far": person(look=BEN, face=(250, 130), width=42), "near": person(LEFT_UP, face=(620, 105))})

    run = film(script, 1.2)
    run.name("2", "Ada")
    run.answer(frame=10, person="ada", part="left_hand", state="hidden")
    run.answer(frame=12, person="1", part="right_hand", state="hidden")
    video = internals(run).facts["location"]["absolute"]

    run = handspan.track(video, run.path, again=True, people=1)
    answered = run.table().query("source == 'answer'")
    assert answered[["frame", "person", "part"]].values.tolist() == [[10, "Ada", "left_hand"]]
    assert "frame 12 (step 3) no longer fits" in run.summary()
    assert run.table("answers").unfit.notna().tolist() == [False, False, True]
    assert (handspan.track(video, run.path, again=True, dense=True).table().source == "answer").sum() == 2


def test_a_run_with_answers_is_not_given_to_another_video(talk):
    handspan.open("talk.handspan").name(1, "Ada")
    Path("other.mp4").write_bytes(Path("talk.mp4").read_bytes() + b"\0")
    assert "answers about another video" in refusal("track", "other.mp4", "-o", "talk.handspan", "--again")


def test_answers_given_while_tracking_runs_are_there_at_the_end(talk, models):
    def answer_early(task, done, total):
        if task == "Tracking" and done == 64:
            handspan.open("live.handspan").answer(frame=10, person="2", part="left_hand", state="hidden")

    run = handspan.track("talk.mp4", "live.handspan", progress=answer_early)
    assert part(run.table(), "2", "left_hand").loc[10, ["state", "source"]].tolist() == ["hidden", "answer"]


def test_people_are_split_merged_named_and_ignored(talk):
    original = handspan.open("talk.handspan").table()
    assert "two people" in refusal("people", "talk.handspan", "--merge", 1, 2)
    assert cli("people", "talk.handspan", "--split", 2, 90, "--name", 3, 'Ben "B", Jr').returncode == 0
    run = handspan.open("talk.handspan")
    run.export("named.csv")
    assert pd.read_csv("named.csv").groupby("person").frame.min().to_dict() == {"1": 0, "2": 0, 'Ben "B", Jr': 90}
    assert "1 (ignored)" in cli("people", "talk.handspan", "--merge", 2, 3, "--ignore", 1).stdout
    assert set(run.table().person) == set(run.table("landmarks").person) == {'Ben "B", Jr'}
    run.ignore(1, False)
    run.name(2, "2")
    assert run.table().equals(original)


@pytest.mark.parametrize("name", ["=1+1", "@SUM(A1)", "2", "Wearer", "two\nlines", " "])
def test_names_that_would_mislead_are_refused(talk, name):
    with pytest.raises(HandspanError):
        handspan.open("talk.handspan").name(1, name)


def test_a_close_call_on_identity_is_asked_and_settled(stage):
    twin = replace(ADA, shirt=(150, 50, 80))

    def script(t):
        return Moment({} if 1 <= t < 3.4 else {"1": person(look=ADA if t < 1 else twin)})

    run = stage(script, 4.4)
    (question,) = (asked for asked in run.questions() if asked.reason == "same_person")
    for same, people in ((True, 1), (False, 2)):
        internals(run).add_answers(lambda maker, same=same: [maker.same_person(question, same)])
        assert run.table().person.nunique() == people
        assert "same_person" not in {asked.reason for asked in run.questions()}
        run.undo()


def test_three_answers_of_many_leave_the_rest_flagged(talk):
    def spoil(rows):
        rows["confidence"] = 0.99
        for start in range(0, 160, 20):
            lose_hand(1 + start // 20 % 2, Part.RIGHT_HAND, start, start + 5 + start // 20)(rows)

    run = tamper("talk.handspan", spoil)
    printed = cli("questions", "talk.handspan", "--limit", 3).stdout.splitlines()
    assert printed[0] == "frame,person,part,start_frame,end_frame,reason,gain,x,y,skipped"
    assert [line.split(",")[3] for line in printed[1:]] == ["140", "120", "100"]
    for question in run.questions(3):
        run.answer(question.frame, question.person, question.part, "hidden")
    assert set(handspan.open("talk.handspan").table("questions").start_frame) >= {0, 20, 40, 60, 80}


def test_score_with_answers_beats_random_order_and_leaves_the_run_alone(talk):
    tamper("talk.handspan", swap_hands(2, 20, 40))
    before = Path("talk.handspan").read_bytes()
    lines = cli("score", "talk.handspan", "--truth", "talk.truth.csv", "--answers", 1).stdout.splitlines()
    assert lines[1].split() == ["answers", "ranked", "random", "lowest", "score"]
    (at_first, _, _), (ranked, by_chance, _) = ([int(cell) for cell in line.split()[1::2]] for line in lines[2:4])
    assert ranked == at_first - 40 < by_chance
    assert Path("talk.handspan").read_bytes() == before


@pytest.mark.parametrize("part_of_it", [{"end": 1.0}, {"start": 4.0}])
def test_what_was_said_of_people_survives_tracking_only_a_part(talk, part_of_it, models):
    run = handspan.open("talk.handspan")
    run.name(1, "Ada")
    run.ignore(2)
    internals(run).add_answers(lambda maker: [maker.about_hand("state", 1, "left_hand", 0.5, 5, state="outside")])
    for options in (part_of_it, {"start": 0.5, "end": 4.5}, {}):
        run = handspan.track("talk.mp4", again=True, **options)
        assert set(run.table().person) == {"Ada"}
        assert run.table("answers").unfit.isna().all()


@pytest.mark.parametrize(("name", "typed"), [("Zoë", "ZOE\u0308"), ("Zoe\u0308", "zoë"), ("#2", "#2")])
def test_names_in_an_answers_file(talk, name, typed):
    run = handspan.open("talk.handspan")
    run.name(2, name)
    rows = ["person,frame,part,state,x,y", "# checked on Monday, twice", f"{typed},40,left_hand,hidden"]
    Path("answers.csv").write_text("\n".join(rows), "utf-8")
    assert run.answer_file("answers.csv") == 1
    assert run.table().query("source == 'answer'").person.nunique() == 1


def test_a_name_in_an_old_encoding_is_right_or_the_encoding_is_blamed(talk):
    handspan.open("talk.handspan").name(2, "Jürgen")
    Path("answers.csv").write_text("frame,person,part,state,x,y\n40,Jürgen,left_hand,hidden,,\n", "cp1252")
    done = cli("answer", "talk.handspan", "answers.csv")
    assert "Answers saved: 1" in done.stdout or "encoding: it is not UTF-8" in done.stderr
