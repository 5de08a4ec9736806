"""Which doubts are worth a question."""

import pytest

from handspan.model.tracks import Part
from handspan.run import internals
from handspan.tracking.solve import solver
from tests.conftest import TALK
from tests.helpers import lose_hand, tamper
from tests.scripted import scripted_run


def about_the_right_hand(questions):
    return [each for each in questions if (each.person, each.part) == ("1", "right_hand")]


@pytest.mark.parametrize("answered", [98, 101, 120])
def test_a_hand_is_not_asked_about_again_just_beside_an_answer(tmp_path, monkeypatch, answered):
    """Without the video a click mends only its own frame. A block ends at frame 100."""
    monkeypatch.setattr(solver, "BLOCK_FRAMES", 50)
    scripted_run(tmp_path / "talk.handspan", TALK)
    run = tamper(tmp_path / "talk.handspan", lose_hand(1, Part.RIGHT_HAND, answered - 4, answered + 5))
    assert about_the_right_hand(run.questions())
    with pytest.warns(UserWarning, match="has moved"):
        run.answer(answered, "1", "right_hand", x=300, y=100)
    assert about_the_right_hand(internals(run).corrected.asker.doubts())
    assert not about_the_right_hand(run.questions())


def test_a_moment_of_doubt_is_not_asked_about_but_stays_doubtful_in_elan(talk):
    run = tamper("talk.handspan", lose_hand(1, Part.RIGHT_HAND, 120, 122))
    assert not about_the_right_hand(run.questions())
    (doubt,) = about_the_right_hand(internals(run).corrected.asker.doubts())
    assert (doubt.start_frame, doubt.end_frame) == (120, 121)
    assert f">{doubt.reason}</ANNOTATION_VALUE>" in run.export("talk.eaf")[0].read_text()
    assert about_the_right_hand(tamper("talk.handspan", lose_hand(1, Part.RIGHT_HAND, 120, 130)).questions())
