import gc
import subprocess
import sys
import threading
from concurrent.futures import wait
from dataclasses import fields

import numpy as np
import pytest

import handspan
from handspan.demo.scene import Moment, Scene, glide
from handspan.demo.walkthrough import BEN, LEFT_REST, conversation
from handspan.live.people import BodyPart
from handspan.model.skeleton import LEFT, RIGHT
from handspan.networks.detr import Detr
from handspan.tracking.observe.people import background
from tests.helpers import ROOT
from tests.tracking.scripts import CLEO, LEFT_UP, RIGHT_UP, alone, person


@pytest.fixture
def follow(models):
    def follow(script, seconds, change=lambda rgb, t: (rgb, t), **options):
        scene, tracker = Scene(script, seconds), handspan.Tracker(**options)
        return [
            (t, {each.id: each.parts for each in tracker.update(*change(scene.image(t), t))})
            for t in scene.times.tolist()
        ]

    return follow


def errors(seen, script, flip=False):
    """In face widths; infinite for a hand that is not reported as visible."""
    found = []
    for t, people in seen:
        for name, figure in script(t).in_view().items():
            for side, part in ((LEFT, "left_hand"), (RIGHT, "right_hand")):
                hand = people.get(name, {}).get(part)
                seen_at = (
                    (959 - hand.x if flip else hand.x, hand.y) if hand and hand.state == "visible" else (np.inf, 0)
                )
                found.append(np.hypot(*(figure.hand_centre(side) - seen_at)) / figure.width)
    return np.array(found)


def test_sides_and_people_are_kept_through_crossings_without_lag(follow, talk):
    seen = follow(conversation, 7)
    assert (errors(seen, conversation) < 0.5).mean() > 0.99
    assert np.median(errors(seen, conversation)) < 0.08
    assert {name for _, people in seen for name in people} == {"1", "2"}
    assert [field.name for field in fields(BodyPart)] == list(handspan.open("talk.handspan").table())


def over_the_face(t):
    return alone(glide(t, (0.3, LEFT_UP), (1, (0.2, 0.7)), (1.5, (0.2, 0.7)), (2.2, LEFT_UP)), RIGHT_UP)


@pytest.mark.parametrize("method", ["neural", "skin", "psm"])
def test_every_method_has_its_hands_again_after_one_covers_the_face(follow, method):
    seen = follow(over_the_face, 2.8, method=method)
    assert (errors(seen[5:9] + seen[-8:], over_the_face) < 0.6).all()
    assert {name for _, people in seen for name in people} == {"1"}


def test_a_mirrored_image_gives_the_same_sides(follow):
    seen = follow(over_the_face, 1, lambda rgb, t: (rgb[:, ::-1], t), mirrored=True)
    assert (errors(seen, over_the_face, flip=True) < 0.5).all()


def test_a_lost_hand_coasts_then_eases_to_rest_and_never_jumps(follow):
    def script(t):
        hidden = 1 <= t < 1.3 or t >= 2
        return alone((0.2, 3.0) if hidden else LEFT_UP, behind_back=(hidden, False))

    seen = follow(script, 5)
    path = {round(30 * t): people["1"]["left_hand"] for t, people in seen}
    assert all(hand.x > 300 and hand.y > 100 for hand in path.values())
    assert [path[frame].state for frame in (25, 55, 90, 149)] == ["visible", "visible", "hidden", "hidden"]
    unseen = [frame for frame in range(1, 150) if path[frame].state != "visible"]
    assert max(abs(path[frame].place - path[frame - 1].place) for frame in unseen) < 20
    assert abs(path[149].place - complex(480 + 66 * LEFT_REST[0], 105 + 66 * LEFT_REST[1])) < 40


def test_a_still_hand_is_steady(follow):
    def noisy(rgb, t):
        return (rgb + np.random.default_rng(round(30 * t)).normal(0, 4, (*rgb.shape[:2], 1))).clip(0, 255).astype(
            np.uint8
        ), t

    places = np.array(
        [people["1"]["left_hand"].place for _, people in follow(lambda t: alone(LEFT_UP), 1.5, noisy)[15:]]
    )
    assert np.abs(np.diff(places)).max() < 1


def test_numbers_stay_with_people_who_leave_and_return(follow):
    def script(t):
        others = {} if 1 < t < 1.5 or 3.5 < t < 4 else {"2": person(look=CLEO if 1 < t < 4 else BEN, face=(700, 105))}
        return Moment({"1": person(face=(260, 105))} | others)

    seen = follow(script, 6.5)
    visible = [
        {name for name, parts in seen[frame][1].items() if parts["face"].state == "visible"}
        for frame in (15, 40, 100, 190)
    ]
    assert visible == [{"1", "2"}, {"1"}, {"1", "3"}, {"1", "2"}]
    assert seen[40][1]["2"]["face"].x > 600  # gone, but not to zero


def test_a_newcomer_is_found_within_two_seconds_by_a_detector_that_works_aside(follow, monkeypatch):
    threads, detect = [], Detr.detect
    monkeypatch.setattr(Detr, "detect", lambda *given: (threads.append(threading.current_thread()), detect(*given))[1])
    monkeypatch.setattr(background, "wait", lambda futures, timeout: wait(futures))  # however busy the machine is

    def script(t):
        back = person(look=BEN, face=(760, 200), width=40, behind_back=(True, True), away=True)
        return Moment({"1": person(face=(260, 105))} | ({"2": back} if t > 1.1 else {}))

    seen = follow(script, 3.3)
    assert next(t for t, people in seen if "2" in people) < 3.1
    assert abs(seen[-1][1]["2"]["face"].place - complex(760, 196)) < 20
    assert threading.main_thread() not in threads[1:]


def test_a_clock_that_jumps_and_a_change_of_size_do_not_stop_it(follow):
    def change(rgb, t):
        frame = round(30 * t)
        return rgb[:501, :801] if frame >= 40 else rgb, {10: np.nan, 11: 0.2, 12: 0.2, 13: 1e9}.get(
            frame, t - 50 * (frame > 20)
        )

    assert (errors(follow(over_the_face, 2.5, change), over_the_face) < 0.5).mean() > 0.97


def test_nothing_piles_up(models):
    tracker, counts = handspan.Tracker(), []
    images = [Scene(over_the_face, 3).image(t) for t in np.arange(0, 2.4, 0.08)] + [
        np.zeros((540, 960, 3), np.uint8)
    ] * 2
    for frame in range(20 * len(images)):
        tracker.update(images[frame % len(images)], frame / 30)
        if frame % (5 * len(images)) == 100:
            gc.collect()
            counts.append(sys.getallocatedblocks())
    assert counts[-1] - counts[1] < 1000


def test_a_wrong_image_is_explained(models):
    with pytest.raises(handspan.HandspanError, match="Give RGB"):
        handspan.Tracker().update(np.zeros((90, 160)), 0)


def test_the_example_consumer(talk, models):
    said = subprocess.check_output([sys.executable, ROOT / "docs/examples/consumer.py", "talk.mp4"], text=True)
    assert "person 2 raised the left_hand" in said
    assert "person 2 raised the right_hand" not in said
