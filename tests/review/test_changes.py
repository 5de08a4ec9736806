"""What changes under the page: the tracks, the files and the server."""

import os
import shutil
import uuid
from pathlib import Path

import numpy as np
import pytest

import handspan
from handspan.demo.scene import Moment
from handspan.model.tracks import Origin, Part, State
from handspan.run import internals
from tests.corrections.test_propagation import Mitten
from tests.helpers import cli, lose_hand, part, swap_hands, tamper
from tests.review.tab import Tab, expect

LEARNING = {"working": False, "message": "Learned <b>nothing</b> yet", "changed": []}


def solve_anew(tab, change):
    """Change the tracks with no step by anyone, as a tracker or learning does."""
    with tab.service.changed:
        file = internals(tamper("talk.handspan", change)).file
        with file.writing() as database:
            database.execute("DELETE FROM edits")
        file.set_facts(attempt=uuid.uuid4().hex)


def exchange_people(rows):
    rows["person"] = 3 - rows["person"]


def shift_hands(rows):
    rows["centre"][rows["part"] >= Part.LEFT_HAND] += 40


def test_an_answer_is_refused_only_if_it_would_land_on_something_else(run, review):
    def hands(person):
        return [part(run.table(), person, side).loc[10, ["x", "y"]].tolist() for side in ("left_hand", "right_hand")]

    tab = review()
    tab.browse(10)
    shown = hands("1")[0]
    solve_anew(tab, shift_hands)
    tab.press("l", "Enter")
    assert hands("1")[0] == pytest.approx(shown, abs=0.1)

    shown = hands("2")
    solve_anew(tab, swap_hands(2, 0, 180))  # what the user is about to ask for
    tab.press("p", "s")
    assert np.allclose(hands("2"), shown[::-1], atol=0.1)
    tab.press("z", "z")
    solve_anew(tab, exchange_people)
    tab.press("h")
    expect(tab.warning).to_contain_text("no longer person 1")
    assert run.table("answers").empty


def test_a_tab_neither_overrules_nor_undoes_what_it_has_not_seen(run, review):
    tab = review()
    tab.browse(10)
    tab.press("r", "h")
    run.answer(frame=10, person="1", part="left_hand", x=400, y=300)
    tab.press("l", "o")
    expect(tab.warning).to_contain_text("Another answer has just changed person 1's left hand")
    run.undo()
    tab.press("z")
    expect(tab.warning).to_contain_text("Not undone")
    run.name(2, "Ben")
    tab.press("l", "o")
    assert run.table("answers").kind.tolist() == ["part", "name", "part"]


def test_learning_is_noticed_and_leaves_the_question_alone(lost, review):
    tab = review()
    expect(tab.page.locator("#learning")).to_be_hidden()
    tab.service.learning = LEARNING
    tab.reload()
    expect(tab.page.locator("#learned")).to_have_text(LEARNING["message"])
    title, frame = tab.title.inner_text(), tab.frame

    def learn(rows):
        found = (rows["person"] == 1) & (rows["part"] == Part.RIGHT_HAND) & np.isin(rows["frame"], range(100, 140))
        rows["state"][found], rows["confidence"][found], rows["source"][found] = State.VISIBLE, 1, Origin.LEARNED
        lose_hand(2, Part.LEFT_HAND, 0, 90)(rows)

    solve_anew(tab, learn)
    changed = {"run": 0, "person": "1", "part": "right_hand", "start_frame": 100, "end_frame": 139}
    tab.service.learning = LEARNING | {"changed": [changed]}
    expect(tab.strip("states", 1, "right_hand").locator(".learned")).to_have_count(1)
    assert (tab.title.inner_text(), tab.frame) == (title, frame)
    tab.press("Enter")
    assert lost.table("answers")[["frame", "person", "state"]].values.tolist() == [[frame, "1", "hidden"]]
    tab.click(tab.page.get_by_text("1 stretch changed"))
    tab.click(tab.page.get_by_role("button", name="100 to 139"))
    expect(tab.title).to_have_text("Person 1, right hand")
    expect(tab.stage).to_have_attribute("data-frame", "100")


def test_a_moved_video_is_named_and_an_answer_that_was_saved_says_so(doubtful, review):
    tab = review()
    away = Path("../away.mp4")
    Path("talk.mp4").rename(away)
    with pytest.warns(UserWarning, match="has moved"):
        tab.click(tab.on_screen(560, 200))
    expect(tab.saved).to_contain_text("Saved: person 2's")
    expect(tab.title).to_have_text("No question can be shown")
    away.rename("talk.mp4")
    tab.click(tab.panel.get_by_role("button", name="Look again"))
    expect(tab.title).to_contain_text("hand")
    Path("talk.mp4").rename(away)
    blank = tab.page.locator("#blank")
    tab.reload()
    expect(blank).to_contain_text("its video, talk.mp4, has moved")
    tab.press("b", "l", "h")
    assert len(doubtful.table("answers")) == 1
    away.rename("renamed.mp4")
    tab.click(blank.get_by_role("button"))
    expect(blank).to_be_hidden()
    tab.press("q")
    expect(tab.title).to_contain_text("hand")


def test_a_missing_video_or_run_holds_up_no_other(doubtful, serve, visit):
    Path("other").mkdir()
    for name in ("a", "b"):
        shutil.copy("talk.handspan", f"other/{name}.handspan")
    lacking = internals(handspan.open("other/a.handspan"))
    lacking.file.set_facts(location=lacking.facts["location"] | {"absolute": "/nowhere/talk.mp4"})
    refused = cli("review", "other/a.handspan", "--no-browser")
    assert (refused.returncode, "has moved" in refused.stderr) == (2, True)

    tab = Tab(visit(serve("review", "other", "talk.handspan", "--no-browser")[1]))
    expect(tab.page.locator("#notice")).to_have_text("a cannot be shown")
    expect(tab.page.locator("#runs")).to_have_value("1")
    Path("other/b.handspan").rename("other/moved")
    tab.press("s")
    expect(tab.warning).to_contain_text("Not saved. b.handspan has been moved or renamed")
    expect(tab.page.locator("#runs")).to_have_value("2")
    tab.press("s")
    expect(tab.saved).to_contain_text("Saved in talk")


def test_an_old_tab_on_a_restarted_port_shows_and_saves_nothing(run, review):
    shutil.copy("talk.handspan", "second.handspan")
    old = review()
    old.browse(10)
    old.press("l")
    review("second.handspan")
    old.press("h")
    expect(old.page.locator("#ending")).to_contain_text("from an earlier review")
    assert run.table("answers").empty
    assert handspan.open("second.handspan").table("answers").empty
    old.reload()
    expect(old.page.locator("#runs")).to_have_text("second")
    assert old.page.get_attribute("body", "data-mode") == "questions"


def test_track_ask_waits_for_each_question_and_ends_calmly(tmp_path, models, serve, visit):
    Mitten(lambda t: Moment(), 2).film(tmp_path / "empty.mp4")
    path, no_browser = tmp_path / "empty.handspan", os.environ | {"BROWSER": "true"}
    process, address = serve("track", tmp_path / "empty.mp4", "-o", path, "--ask", env=no_browser)
    tab = Tab(visit(address))
    expect(tab.page.locator("#notice")).to_have_text("Tracking waits for you at frame 32 of 60")
    assert internals(handspan.open(path)).facts["reached"] == 32
    tab.press("Enter")
    expect(tab.warning).to_have_text("Then click their face.")
    tab.press("n")
    expect(tab.panel).to_contain_text("32 to 59", timeout=60_000)
    assert process.poll() is None
    tab.press("n")
    assert process.wait(60) == 0
    expect(tab.page.locator("#ending")).to_contain_text("Tracking has ended")
    expect(tab.saved).to_contain_text("Saved: no one is missed")
    expect(tab.warning).to_have_text("")
    assert handspan.open(path).table("answers").kind.tolist() == ["nobody"] * 2
