"""People who were detected but not believed in, and people who were tracked twice."""

from pathlib import Path

import numpy as np
import pytest

import handspan
from handspan.corrections import corrected_run
from handspan.demo.scene import Scene
from handspan.demo.walkthrough import conversation
from handspan.run import internals
from tests.helpers import cli, part, tamper
from tests.scripted import faults, scripted_run


@pytest.fixture
def doubted(talk):
    """A second of the conversation with its gaze, in which the solver does not believe in Ben."""
    path = Path("talk.handspan")
    path.unlink()
    scene = Scene(conversation, seconds=6)
    run = scripted_run(path, scene, faults.faint_person("2"), video=Path("talk.mp4"), start=2.4, end=3.4)
    run.gaze("talk.gaze.csv")
    return run


def looked_at(run):
    return set(run.table("gaze").query("3 < time_s < 3.35")[["person", "target"]].fillna("").itertuples(False, None))


def test_gaze_on_someone_untracked_is_ambiguous_and_asked_about_first(doubted):
    first = doubted.questions()[0]
    assert (first.reason, first.gaze_s) == ("someone", pytest.approx(0.5, abs=0.1))
    assert (first.x, first.y) == pytest.approx(conversation(first.frame / 30).in_view()["2"].face, abs=20)
    assert looked_at(doubted) == {("", "ambiguous")}
    assert cli("questions", "talk.handspan").stdout.splitlines()[0].endswith("gaze_s,x,y,skipped")


def test_a_click_on_them_brings_their_whole_path(doubted):
    first = doubted.questions()[0]
    Path("talk.mp4").unlink()  # the path is stored, so no image is needed
    doubted.answer(first.frame, part="face", x=first.x, y=first.y)
    ((name, target),) = looked_at(doubted)
    assert (len(part(doubted.table(), name, "face")), target) == (30, "face")
    assert all(question.x is None for question in doubted.questions())
    doubted.undo()
    assert looked_at(doubted) == {("", "ambiguous")}


def test_nobody_at_one_place_says_nothing_of_another(doubted):
    first = doubted.questions()[0]
    internals(doubted).add_answers(lambda maker: [maker.nobody(first.start_frame, first.end_frame, 20, 20)])
    assert doubted.questions()[0] == first
    doubted.answer_nobody(first)
    assert looked_at(handspan.open("talk.handspan")) == {("", "background")}


def test_the_page_marks_the_place(doubted, serve, visit):
    expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright").expect
    first, page = doubted.questions()[0], visit(serve("review", "talk.handspan", "--no-browser")[1])
    assert page.inner_text("#panel h2") == "Is there someone at the mark?"
    assert [float(value) for value in page.get_attribute("#stage", "data-mark").split(",")] == [first.x, first.y]
    page.evaluate("think(1000)")
    page.keyboard.press("n")
    expect(page.locator("#panel h2")).not_to_have_text("Is there someone at the mark?")
    assert looked_at(doubted) == {("", "background")}


def test_a_duplicate_is_merged_into_the_original_that_it_overlaps(talk):
    def onto_the_first(rows):
        first, second = (np.flatnonzero(rows["person"] == person) for person in (1, 2))
        rows["centre"][second] = rows["centre"][first] + 4

    run = tamper("talk.handspan", onto_the_first)
    run.merge(1, 2)
    assert run.table().person.tolist() == ["1"] * 4 * 180


@pytest.mark.parametrize(("returns_s", "people", "asked"), [(1.2, 2, 0), (3.0, 3, 1)])
def test_a_path_that_ends_short_of_a_track_joins_it_or_asks_by_how_long_it_takes(
    talk, monkeypatch, returns_s, people, asked
):
    monkeypatch.setattr(corrected_run, "longest_click_path", lambda size: 15)
    unseen = [
        faults.missing_body("2", 0, returns_s),
        *(faults.missing_hand("2", side, 0, returns_s) for side in (0, 1)),
    ]
    Path("talk.handspan").unlink()
    run = scripted_run(
        Path("talk.handspan"), Scene(conversation, seconds=6), *unseen, video=Path("talk.mp4"), finder="faces"
    )
    x, y = conversation(0.5).in_view()["2"].face
    run.answer(15, part="face", x=x, y=y)
    assert run.table().person.nunique() == people
    assert [question.reason for question in run.questions()].count("same_person") == asked
