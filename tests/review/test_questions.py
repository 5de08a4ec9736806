"""Answering questions, end to end in real Chromium."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import handspan
from handspan.demo.scene import Scene
from handspan.demo.walkthrough import conversation
from handspan.model.tracks import Part, State
from tests.helpers import lose_hand, part, swap_hands, tamper
from tests.review.tab import expect
from tests.scripted import faults, scripted_run


def answers(path="talk.handspan"):
    return handspan.open(path).table("answers")


def true_place(person, name, frame):
    return part(pd.read_csv("talk.truth.csv", dtype={"person": str}), person, name).loc[frame, ["x", "y"]].tolist()


def test_the_queue_of_two_runs_is_worked_by_one_key_or_click_each(run, review):
    shutil.copy("talk.handspan", "second.handspan")
    right = run.score("talk.truth.csv").wrong
    tamper("talk.handspan", lose_hand(1, Part.RIGHT_HAND, 100, 140))
    tamper("second.handspan", swap_hands(2, 0, 130))
    tab = review("talk.handspan", "second.handspan")
    expect(tab.title).to_contain_text("Is this person 2's")
    expect(tab.page.locator("#outlook")).to_have_text(
        re.compile(r"^0 answers given\. Errors probably left: about 1\d0, .* would mend about \d+0?\.$")
    )

    tab.press("s")
    expect(tab.saved).to_contain_text("Saved in second: person 2's left and right hands are swapped")
    expect(tab.title).to_have_text("Is person 1's right hand hidden?")
    assert handspan.open("second.handspan").score("talk.truth.csv").wrong == right
    assert [(ring["person"], ring["part"]) for ring in tab.drawn("rings") if ring["isStressed"]] == [(1, "right_hand")]

    tab.page.route("**/rows?*", lambda _: None)  # the reply brings the rows of the next question with it
    tab.click(tab.on_screen(*true_place("1", "right_hand", tab.frame)))
    expect(tab.saved).to_have_text(re.compile(r"is at \(\d+, \d+\) on frame \d+\. It reached 40 frames, 100 to 139\.$"))
    assert handspan.open("talk.handspan").score("talk.truth.csv").wrong == right
    expect(tab.page.locator("#outlook")).to_contain_text("2 answers given")
    status, stage = tab.saved.bounding_box(), tab.stage.bounding_box()
    assert status["y"] >= stage["y"] + stage["height"]


def test_a_click_that_slips_over_another_ring_places_the_hand_that_was_asked_about(lost, review):
    tab = review()
    frame = tab.frame
    tab.drag(tab.middle(1, "face"), tab.middle(1, "torso"))
    tab.click((5, 200))
    expect(tab.warning).to_contain_text("beside the picture")
    tab.page.evaluate("freeze(); think(1000); dispatchEvent(new Event('focus'))")
    tab.click(tab.middle(1, "torso"), after_ms=0)
    expect(tab.warning).to_contain_text("brought the window forward")
    assert answers().empty
    tab.click(tab.middle(1, "face"), slip=(5, 3))
    (answer,) = answers().itertuples()
    assert (answer.frame, answer.person, answer.part) == (frame, "1", "right_hand")
    assert [answer.x, answer.y] == pytest.approx(part(lost.table(), "1", "face").loc[frame, ["x", "y"]].tolist(), abs=2)


def test_a_double_press_answers_one_question(doubtful, review):
    tab = review()
    tab.page.evaluate("freeze()")
    for gap_ms in (120, 600):
        tab.press("s")
        title = tab.title.inner_text()
        tab.press("s", after_ms=gap_ms)
        expect(tab.warning).to_contain_text("second of a double press")
        assert (len(answers()), tab.title.inner_text()) == (1, title)
        tab.press("z")
    tab.press("s")
    tab.press("h", after_ms=50)
    expect(tab.warning).to_contain_text("before the new picture could be seen")
    tab.press("o", after_ms=300)
    assert answers().kind.tolist() == ["swap", "part"]
    tab.press("z", "z")
    hidden = tab.page.get_by_role("button", name="Hidden H")
    tab.click(hidden)
    tab.click(hidden, after_ms=400)
    assert len(answers()) == 1


def test_enter_means_yes_to_the_question_as_worded_for_the_frame_on_screen(lost, review):
    tab = review()
    asked = tab.frame
    expect(tab.title).to_have_text("Is person 1's right hand hidden?")
    tab.type("#frame", 90)
    expect(tab.title).to_have_text(re.compile("person 1's right hand in the bold ring"))
    tab.press("n")
    expect(tab.warning).to_contain_text("Then click the hand")
    tab.press("q")
    assert tab.frame == asked
    tab.type("#frame", 90)
    tab.press("Enter")
    expect(tab.title).to_have_text("Is person 1's right hand hidden?")
    asked = tab.frame
    tab.press("Enter")
    assert answers()[["frame", "state"]].values.tolist() == [[90, "visible"], [asked, "hidden"]]


def test_nothing_is_answered_during_playback_and_none_runs_on_under_the_next_question(doubtful, review):
    tab = review()
    asked, play = tab.frame, tab.page.locator("#play")
    tab.press("Shift+Space")
    expect(tab.stage).not_to_have_attribute("data-frame", str(asked))
    tab.press("Enter", after_ms=0)
    expect(play).to_have_text("Play")
    assert (tab.frame, len(answers())) == (asked, 0)
    tab.press("Shift+Space")
    tab.press("k", after_ms=300)
    expect(tab.saved).to_contain_text("is skipped")
    expect(play).to_have_text("Play")
    assert tab.frame == tab.service.queue()[0][1].frame


def test_the_inset_takes_clicks_on_the_frame_of_the_question(talk, review):
    def doubt(rows):
        chosen = (rows["person"] == 1) & (rows["part"] == Part.LEFT_HAND) & (rows["frame"] > 60) & (rows["frame"] < 120)
        rows["confidence"][chosen] = 0.3

    tamper("talk.handspan", doubt)
    tab = review()
    frame, inset = tab.frame, tab.page.locator("#inset")
    expect(inset).not_to_have_attribute("data-frame", str(frame))
    inset.hover()
    expect(inset).to_have_attribute("data-frame", str(frame))
    x, y = true_place("1", "left_hand", frame)
    tab.click(tab.on_screen(x + 6, y - 4, "#inset"))
    assert answers().loc[0, ["frame", "x", "y"]].tolist() == pytest.approx([frame, x + 6, y - 4], abs=1)


def test_undo_brings_back_the_very_question_and_says_what_it_undid(talk, review):
    tamper("talk.handspan", lose_hand(1, Part.RIGHT_HAND, 90, 150))
    tamper("talk.handspan", lose_hand(2, Part.LEFT_HAND, 100, 140))
    tab = review()
    tab.click(tab.page.get_by_role("button", name="Person 2, left hand"))
    tab.press("o")
    expect(tab.title).to_contain_text("person 1's right hand")
    tab = review()
    tab.press("z")
    expect(tab.saved).to_contain_text("Undone: “person 2's left hand is outside the picture")
    expect(tab.title).to_have_text("Is person 2's left hand hidden?")
    tab.press("Shift+Z")
    expect(tab.saved).to_contain_text("Redone: person 2's left hand")


def test_after_a_restart_undo_takes_the_latest_answer_of_any_run(run, review):
    shutil.copy("talk.handspan", "second.handspan")
    run.answer(frame=20, person="1", part="left_hand", state="hidden")
    handspan.open("second.handspan").name(2, "Ben")
    tab = review("talk.handspan", "second.handspan")
    tab.press("z")
    expect(tab.saved).to_have_text("Undone in second: “person 2 is called Ben”.")
    assert (len(answers()), len(answers("second.handspan"))) == (1, 0)
    tab.press("z", "Shift+Z")
    expect(tab.saved).to_contain_text("Redone in talk: person 1's left hand is hidden on frame 20")


def test_a_skip_is_remembered_and_can_be_undone(lost, review):
    tab = review()
    title, count = tab.title.inner_text(), len(lost.questions())
    tab.press(*"k" * count)
    tab = review()
    expect(tab.title).to_have_text("No questions left")
    tab.click(tab.page.get_by_role("button", name=f"Ask the {count} skipped again"))
    expect(tab.title).to_have_text(title)
    tab.press("k")
    expect(tab.title).not_to_have_text(title)
    tab.press("z")
    expect(tab.title).to_have_text(title)
    assert answers().empty


def test_enter_says_that_there_is_someone_at_the_mark(talk, review):
    Path("talk.handspan").unlink()
    run = scripted_run(
        Path("talk.handspan"), Scene(conversation, 6), faults.faint_person("2"), video=Path("talk.mp4"), end=1
    )
    tab = review()
    expect(tab.title).to_have_text("Is there someone at the mark?")
    tab.press("Enter")
    expect(tab.saved).to_contain_text("there is someone, now person 2")
    assert len(part(run.table(), "2", "face")) == 30
    tab.press("z")
    expect(tab.title).to_have_text("Is there someone at the mark?")

    revision = tab.service.state()["runs"][0]["revision"]
    tab.service.answer(0, revision, {"kind": "someone", "frame": 5, "x": -40.0, "y": 300.0})
    assert part(run.table(), "2", "face").loc[5, "state"] == State.OUTSIDE.name.lower()


def test_a_reload_keeps_the_question(doubtful, review):
    tab = review()
    tab.think()
    tab.strip("states", 1, "right_hand").locator(".question").first.dblclick()
    expect(tab.title).to_contain_text("person 1's right hand")
    tab.press("ArrowRight")
    title, frame = tab.title.inner_text(), tab.frame
    tab.reload()
    assert (tab.title.inner_text(), tab.frame) == (title, frame)
