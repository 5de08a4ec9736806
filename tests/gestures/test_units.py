import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import handspan
from handspan.demo.scene import Moment, Scene, glide
from handspan.demo.walkthrough import LEFT_REST
from handspan.measures.gestures.features import HandGestures, spells
from handspan.measures.gestures.motion import POSE, motions_of, times_in_view
from handspan.measures.gestures.units import units_of
from handspan.model.evidence import FRAME
from handspan.model.spans import Span, paint
from handspan.run import internals
from tests.helpers import lose_hand, tamper
from tests.tracking.scripts import LEFT_UP, RIGHT_UP, alone, person

LAP, CHEST, CHIN, OUT = (0.3, 1.2), (0.3, 0.4), (0.1, -0.3), (1.3, 0.1)


def hand_of(keys, seconds, fps=30, width=100, shoulders=1):
    """A hand that glides between places given in shoulder widths, with a tracker's jitter."""
    times = np.arange(round(seconds * fps)) / fps
    poses, frames = np.zeros(len(times), POSE), np.zeros(len(times), FRAME)
    poses["frame"] = frames["frame"] = np.arange(len(times))
    frames["camera"], poses["sizes"] = np.eye(2, 3), np.multiply(width, (shoulders, 1.5, 0.5))
    places = np.array([glide(t, *keys) for t in times]) + np.random.default_rng(0).normal(0, 0.008, (len(times), 2))
    poses["hands"] = width * places[:, None]
    motion = next(motions_of(poses, times, frames))
    return HandGestures(motion, next(times_in_view(poses, times)), units_of(motion), [], [])


def edges(hand):
    return [edge for unit in hand.units for edge in unit[:2]]


POINTING = [(1, LAP), (1.5, CHEST), (1.6, CHEST), (1.9, OUT), (2.7, OUT), (3.3, LAP)]


@pytest.mark.parametrize(("fps", "width"), [(15, 100), (25, 40), (30, 400), (60, 100)])
def test_frame_rate_and_distance_do_not_matter(fps, width):
    hand = hand_of(POINTING, 5, fps, width)
    assert edges(hand) == pytest.approx([1, 3.3], abs=0.12)
    assert [phase.label for phase in hand.phases] == ["preparation", "stroke", "hold", "retraction"]
    assert hand.motion.speeds.max() == pytest.approx(4, rel=0.12)


def test_someone_seen_from_the_side_does_not_gesture_larger():
    assert hand_of(POINTING, 5, shoulders=0.65).motion.speeds.max() < 1.06 * hand_of(POINTING, 5).motion.speeds.max()


def test_a_person_s_own_rest_places_are_learned():
    visits = [(t + dt, place) for t in range(0, 20, 4) for dt, place in ((0, CHIN), (2, CHIN), (2.5, OUT), (3.3, OUT))]
    hand = hand_of([*visits, (20, CHIN), (22, CHIN), (23, LAP)], 26)
    assert edges(hand) == pytest.approx([2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 23], abs=0.15)


def test_long_still_and_restless_spells():
    shaking = [(12 + step / 3, OUT if step % 2 else CHEST) for step in range(1, 40)]
    found = list(spells([hand_of([(12, LAP), *shaking, (26, LAP)], 30)]))
    assert [(round(start), round(end), label) for start, end, label in found] == [
        (0, 12, "still"),
        (12, 26, "restless"),
    ]


class Shaken(Scene):
    """A camera that shakes, rolls and zooms, with sensor noise."""

    def image(self, time_s):
        roll, zoom = 4 * math.sin(7 * time_s), 1.05 + 0.25 * math.sin(2.1 * time_s)
        view = cv2.getRotationMatrix2D((480, 270), roll, zoom)
        view[:, 2] += 25 * np.sin(np.array([9.0, 13.0]) * time_s)
        return noisy(cv2.warpAffine(super().image(time_s), view, self.size, borderMode=cv2.BORDER_REFLECT), time_s)


class Noisy(Scene):
    def image(self, time_s):
        return noisy(super().image(time_s), time_s)


def noisy(rgb, time_s):
    return cv2.add(rgb, np.random.default_rng(round(1000 * time_s)).integers(0, 14, rgb.shape, np.uint8))


@pytest.mark.parametrize("hands", [(), (LEFT_UP, RIGHT_UP)])
def test_a_still_person_under_a_shaking_zooming_camera_makes_no_gesture(film, hands):
    run = film(lambda t: alone(*hands, face=(480, 130), width=54), 4, scene_type=Shaken)
    assert run.table("gestures").empty
    own = run.table("gesture_summary").query("person == '1'")
    assert (own.observed_s > 3.5).all()
    assert (own.rate_per_min == 0).all()


def test_a_quick_beat_begins_within_a_frame(film):
    def script(t):
        lift = 0.9 * max(1 - abs(t - 1.7) / 0.2, 0)
        return alone(left=(LEFT_REST[0] + lift / 2, LEFT_REST[1] - lift))

    (beat,) = film(script, 3, scene_type=Noisy).table("gestures").itertuples()
    assert (beat.start_s, beat.end_s) == pytest.approx((1.5, 1.9), abs=1 / 30 + 1e-3)
    assert (beat.hand, beat.two_handed, beat.truncated) == ("left_hand", False, False)


def test_walking_is_no_gesture_and_touching_the_face_is_marked(stage):
    def script(t):
        left = glide(t, (1.6, LEFT_REST), (2.2, (0.3, 1.3)), (2.8, (0.3, 1.3)), (3.4, LEFT_REST))
        return Moment({"1": replace(person(left), face=glide(t, (0, (250, 105)), (1.3, (600, 105))))})

    (touch,) = stage(script, 4).table("gestures").itertuples()
    assert touch.start_s == pytest.approx(1.6, abs=0.15)
    assert (touch.touches_face, touch.touches_hand) == (True, False)


def test_the_measures_of_a_drawn_wave(looked):
    wave = looked.table("gestures").query("person == '2' and hand == 'left_hand'").iloc[0]
    assert (wave.start_s, wave.end_s) == pytest.approx((2.4, 5.4), abs=0.18)
    assert (wave.zone, wave.sector, wave.submovements) == ("periphery", "upper_left", 5)
    assert wave.fixated
    assert wave.first_fixation_s == pytest.approx(3.4, abs=0.05)
    phases = looked.table("phases").query("gesture == @wave.gesture")
    assert list(phases.phase) == ["preparation", "stroke", "retraction"]
    assert phases.duration_s.sum() == pytest.approx(wave.duration_s)
    assert not looked.table("gestures").query("person == '1' and hand == 'right_hand'").fixated.item()


def test_a_hidden_hand_yields_no_movement(talk):
    run = tamper("talk.handspan", lose_hand(2, 2, 100, 130))
    own = run.table("gestures").query("person == '2' and hand == 'left_hand'")
    assert own.truncated.tolist() == [True, True]
    assert own.end_s.iloc[0] <= 100 / 30 < 130 / 30 <= own.start_s.iloc[1] + 1e-3
    assert own["size"].max() < 2.5  # its guessed place, far away, counts for nothing
    assert own.fixated.isna().all()
    total = run.table("gesture_summary").query("person == '2' and hand == 'left_hand'").iloc[0]
    assert total.observed_s == pytest.approx(4.95, abs=0.06)
    assert total.rate_per_min == pytest.approx(2 * 60 / total.in_view_s, abs=0.01)


@pytest.mark.parametrize(("state", "in_view_s"), [("hidden", 5.97), ("outside", 3.97)])
def test_hiding_a_resting_hand_does_not_raise_its_share(talk, state, in_view_s):
    run = handspan.open("talk.handspan")
    internals(run).add_answers(lambda maker: [maker.about_hand("state", 2, "left_hand", 0, 2, state=state)])
    internals(run).add_answers(lambda maker: [maker.about_hand("state", 2, "right_hand", 0, 6, state=state)])
    left, right, either = run.table("gesture_summary").query("person == '2'").itertuples()
    assert (left.observed_s, left.in_view_s, either.in_view_s) == pytest.approx((3.97, in_view_s, in_view_s), abs=0.03)
    assert left.share_gesturing == pytest.approx(left.gesture_s / in_view_s, abs=0.01)
    expected = 0 if state == "hidden" else np.nan
    assert [right.rate_per_min, right.share_gesturing] == pytest.approx([expected] * 2, nan_ok=True)
    assert run.table("gestures").query("person == '2'").two_handed.isna().tolist() == [state == "outside"]


def test_the_wearer_s_rate_is_empty_and_not_zero(talk):
    run = handspan.open("talk.handspan")
    run.answer(20, "wearer", "right_hand", x=900, y=500)
    own = run.table("gesture_summary").query("person == 'wearer'")
    assert len(own) == 3
    assert own[["rate_per_min", "gesture_count"]].isna().all(axis=None)


def test_corrected_edges_survive_renaming_and_tracking_again(talk, models):
    run = handspan.open("talk.handspan")
    run.answer_gesture(2, "left_hand", 2, 6, made=False)
    run.answer_gesture(2, "left_hand", 3.0, 4.5)
    run.name(2, "Ben")
    run = handspan.track("talk.mp4", again=True)
    (own,) = run.table("gestures").query("person == 'Ben' and hand == 'left_hand'").itertuples()
    assert (own.start_s, own.end_s, own.source) == (3.0, 4.5, "answer")


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(1, 12), st.sampled_from(["", "a", "b"])), max_size=12))
def test_painting_spans_is_like_painting_cells(strokes):
    tier, cells = [], [""] * 42
    for start, length, label in strokes:
        paint(tier, Span(start, start + length, label))
        cells[start : start + length] = [label] * length
    assert [(cell, s.label) for s in tier for cell in range(s.start, s.end)] == [
        pair for pair in enumerate(cells) if pair[1]
    ]
