"""What gaze has at stake in a question is kept from answer to answer, and must never go stale."""

from pathlib import Path

import handspan
from handspan.demo.scene import Scene
from handspan.demo.walkthrough import conversation
from handspan.model.tracks import Part
from handspan.tracking.solve import solver
from tests.helpers import tamper
from tests.scripted import scripted_run


def test_the_gaze_at_stake_in_each_question_is_what_a_run_opened_anew_gives(talk, monkeypatch):
    def doubt(rows):
        rows["confidence"][(rows["part"] >= Part.LEFT_HAND) & (rows["frame"] % 30 < 25)] = 0.5

    monkeypatch.setattr(solver, "BLOCK_FRAMES", 50)
    Path("talk.handspan").unlink()
    scripted_run(Path("talk.handspan"), Scene(conversation, seconds=6), video=Path("talk.mp4"))
    run = tamper("talk.handspan", doubt)
    run.gaze("talk.gaze.csv")
    stakes = {round(sum(question.gaze_s for question in run.questions()), 3)}
    for answer in (
        lambda: run.answer(110, 2, "face", x=860, y=180),
        lambda: run.answer_fixation(3, "background"),
        lambda: run.split(2, 115),
        lambda: run.ignore(1),
    ):
        answer()
        assert run.questions() == handspan.open(run.path).questions()
        stakes.add(round(sum(question.gaze_s for question in run.questions()), 3))
    assert len(stakes) > 2
