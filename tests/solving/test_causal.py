"""The live solver, given every fifth image's evidence in turn."""

import numpy as np
import pytest

from handspan.demo.scene import Moment, Scene
from handspan.demo.walkthrough import BEN, conversation
from handspan.model.settings import Settings
from handspan.model.skeleton import LEFT, RIGHT
from handspan.model.tracks import HANDS, Origin, Part, State
from handspan.tracking.solve.causal import RecentSolver, advance
from tests.scripted import faults, scripted_chunks
from tests.solving.scripts import crossing_hands, raised
from tests.tracking.scripts import CLEO, person

SIZE = (960, 540)


def solved_live(script, seconds, *spoilt, **options):
    """Times, each with its evidence and its rows."""
    scene, solver = Scene(script, seconds), RecentSolver(Settings(**options))
    chunks = scripted_chunks(scene, *spoilt, peaks=False, chunk_frames=1)
    for time_s, chunk in list(zip(scene.times.tolist(), chunks, strict=True))[::5]:
        yield time_s, chunk.evidence, solver.solve(chunk.evidence, time_s)


def numbers_at(script, times, **options):
    """Who is there, from left to right."""
    faces = {
        round(t, 3): rows[rows["part"] == Part.FACE] for t, _, rows in solved_live(script, times[-1] + 0.1, **options)
    }
    return [faces[t]["person"][faces[t]["centre"][:, 0].argsort()].tolist() for t in times]


@pytest.mark.parametrize(
    ("script", "spoilt"),
    [(conversation, []), (crossing_hands, [faults.broken_hand("1", LEFT, 1.2), faults.wrong_handedness("1", RIGHT)])],
)
def test_every_hand_is_right_at_once_and_stays_so_as_old_images_are_forgotten(script, spoilt):
    for time_s, _, rows in solved_live(script, 7, *spoilt):
        figures = script(time_s).in_view().values()
        hands = rows[np.isin(rows["part"], HANDS)]
        truth = np.array([figure.hand_centre(side) for figure in figures for side in (LEFT, RIGHT)])
        assert hands["centre"] == pytest.approx(truth, abs=2)


def comings_and_goings(t):
    ada, ben, cleo = person(face=(700, 105)), person(look=BEN, face=(250, 105)), person(look=CLEO, face=(250, 105))
    if t < 2:
        return Moment({"ada": ada} | ({"ben": ben} if t >= 1 else {}))
    return Moment({} if t < 6 else {"cleo": cleo, "ada": ada})


@pytest.mark.parametrize(("limit", "last"), [(None, [3, 1]), (1, [1])])
def test_numbers_never_change_and_are_known_again_after_the_window_has_passed(limit, last):
    second = [2, 1] if limit is None else [1]
    assert numbers_at(comings_and_goings, [0, 1, 4, 6], people=limit) == [[1], second, [], last]


@pytest.mark.parametrize("mirrored", [False, True])
def test_advancing_moves_each_part_with_its_tracklet_and_a_lost_hand_with_its_arm(mirrored):
    *_, (_, evidence, rows) = solved_live(raised, 0.5, mirrored=mirrored)
    (body,), (kept, _), shift = evidence.bodies, evidence.hands, np.array([40, 10])
    bodies, hands = ({int(row["tracklet"]): row["points"] + shift} for row in (body, kept))
    moved = advance(rows, bodies, hands, {("hand", int(kept["tracklet"]))}, SIZE, mirrored)
    followed, lost = HANDS[::-1] if mirrored else HANDS
    assert moved["centre"][[0, 1, followed]] == pytest.approx(rows["centre"][[0, 1, followed]] + shift, abs=0.01)
    assert moved["centre"][lost] == pytest.approx(rows["centre"][lost] + shift, abs=20)
    assert moved["source"][[followed, lost]].tolist() == [Origin.DETECTED, Origin.TRACKED]
    assert moved["confidence"][lost] < rows["confidence"][lost]
    assert set(advance(rows, {}, {}, set(), SIZE, mirrored)["state"]) == {State.HIDDEN}
