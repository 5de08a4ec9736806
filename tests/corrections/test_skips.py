"""A skipped question stays aside until it is asked for again, and is no correction."""

from dataclasses import replace
from pathlib import Path

import pytest

import handspan
from handspan.measures.reviewing.analysis import ReviewAnalysis
from handspan.model.answers import Anchor
from handspan.model.tracks import Part
from handspan.model.uncertain import Link, Sighting
from handspan.run import internals
from handspan.store.fields import LINK, SIGHTING
from tests.helpers import lose_hand, part, solve_again, tamper


@pytest.fixture
def asked(talk):
    """The conversation, with questions of every sort."""

    def faults(rows):
        for person in (1, 2):
            lose_hand(person, Part.LEFT_HAND, 40, 80)(rows)
        lose_hand(1, Part.LEFT_HAND, 120, 140)(rows)

    run = tamper("talk.handspan", faults)
    table = run.table()
    faces = (part(table, "1", "face").loc[frame] for frame in (10, 170))
    early, late = (Anchor("face", int(face.name), float(face.x), float(face.y), 60) for face in faces)
    sightings = [Sighting(Anchor("face", 20, x, 50, 30), 10, 30, 0.5) for x in (40, 100)]
    link = Link(late, early, 150, 179, 30, 0.7, True)
    internals(run).file.set_facts(links=[LINK.dump(link)], sightings=[*map(SIGHTING.dump, sightings)])
    return handspan.open("talk.handspan")


def skip(run, question):
    internals(run).add_answers(lambda maker: [maker.skip(question)])


def skipped(run):
    return ReviewAnalysis.of(internals(run).corrected).skipped_questions()


def first_of(run, person):
    return next(question for question in run.questions() if (question.person, question.start_frame) == (person, 40))


def test_each_skip_hides_its_own_question_and_can_be_undone(asked):
    questions = asked.questions()
    assert {"someone", "same_person", "where"} <= {question.reason for question in questions}
    for count, question in enumerate(questions, 1):
        skip(asked, question)
        assert (skipped(asked), asked.questions()) == (questions[:count], questions[count:])
    asked.undo()
    assert handspan.open("talk.handspan").questions() == questions[-1:]
    internals(asked).add_answers(lambda maker: [maker.unskip()])
    assert asked.questions() == questions
    skip(asked, questions[1])
    assert skipped(asked) == [questions[1]]
    asked.undo(2)
    assert asked.questions() == questions[-1:]


def test_a_skip_is_counted_and_exported_as_no_answer(asked):
    tracks, count = asked.table(), len(asked.questions())
    before = asked.export("before.TextGrid")[0].read_bytes()
    skip(asked, first_of(asked, "1"))
    assert asked.table().equals(tracks)
    assert asked.export("after.TextGrid")[0].read_bytes() == before
    assert asked.table("answers").empty
    table = asked.table("questions")
    assert table.skipped.tolist() == [False] * (count - 1) + [True]
    assert table.iloc[-1][["person", "start_frame"]].tolist() == ["1", 40]
    assert "0 in 0 steps" in asked.info()
    assert f"{count - 1} open, 1 skipped" in asked.info()
    handspan.report("talk.handspan", "report.html")
    assert f"given: 0. Questions open: {count - 1}. Questions skipped: 1." in Path("report.html").read_text("utf-8")


def test_a_skip_outlasts_new_numbers_and_a_slightly_different_span(asked):
    def as_if_tracked_again(rows):
        lose_hand(1, Part.LEFT_HAND, 36, 83)(rows)
        rows["person"] = 3 - rows["person"]

    skip(asked, first_of(asked, "1"))
    (question,) = skipped(solve_again(tamper("talk.handspan", as_if_tracked_again)))
    assert (question.person, question.start_frame, question.end_frame) == ("2", 36, 82)


def test_a_skip_follows_its_person_through_a_split_and_a_name(asked):
    skip(asked, first_of(asked, "2"))
    asked.split(2, 60)
    asked.name(3, "Cy")
    assert {(question.person, question.start_frame) for question in skipped(asked)} == {("2", 40), ("Cy", 60)}


def test_skipping_a_moment_leaves_a_long_doubt_around_it_open(asked):
    question = first_of(asked, "1")
    skip(asked, replace(question, frame=41, start_frame=41, end_frame=42))
    assert question in asked.questions()
