"""The two published methods, on drawn video with exact truth and against their formulas."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import handspan
from handspan.demo.scene import glide
from handspan.demo.walkthrough import ADA
from handspan.model.constants import Constants
from handspan.model.tracks import Doubt, Part
from handspan.networks.runtime import Runtime
from handspan.review.service import ReviewService
from handspan.run import internals
from handspan.tracking.observe.published.colour_models import skin_rule
from handspan.tracking.observe.published.kalman import Kalman
from handspan.tracking.observe.published.psm import support
from handspan.tracking.observe.published.tracker import joint_chances
from handspan.tracking.observe.published.view import Ellipse, blobs_of, layout_for
from handspan.video.opening import open_source
from tests.helpers import part, refusal, tamper
from tests.runs.test_resuming import stop_after, stored
from tests.tracking.scripts import CLEO, alone, share_wrong
from tests.tracking.test_hands import filtered

METHODS = ["skin", "psm"]
GREEN = replace(ADA, shirt=(50, 120, 90))  # a red shirt is skin to a fixed rule


def gesturing(t, look=GREEN):
    left = glide(t, (0.2, (2.0, 2.0)), (1.0, (2.4, 2.6)), (1.8, (2.0, 1.9)))
    return alone(left, glide(t, (0.4, (-2.3, 2.4)), (1.3, (-2.0, 1.8)), (2.0, (-2.4, 2.3))), look=look)


@pytest.mark.parametrize("paper", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_both_hands_are_found_with_no_clicks_and_no_hand_or_body_network(film, monkeypatch, method, paper):
    used, load = set(), Runtime.load
    monkeypatch.setattr(Runtime, "load", lambda self, spec: used.add(spec.name) or load(self, spec))
    run = film(gesturing, 2, method=method, paper=paper)
    assert share_wrong(run) < 0.05
    assert used == {"face_detection_full_range_sparse"}
    assert set(part(run.table(), "1", "face").facing) == {"front"}
    assert part(run.table(), "1", "left_hand").tip_x.notna().mean() > 0.9 or method == "psm"


def test_learning_from_the_face_finds_dark_skin_that_the_fixed_rule_loses(film):
    dark = replace(CLEO, skin=(76, 50, 38), shirt=GREEN.shirt)
    assert share_wrong(film(lambda t: gesturing(t, dark), 1, method="skin")) < 0.05
    assert share_wrong(film(lambda t: gesturing(t, dark), 1, method="skin", paper=True)) > 0.3


@pytest.mark.parametrize("method", METHODS)
def test_a_hand_that_leaves_is_recovered(film, method):
    def script(t):
        return alone(
            (2.0, 2.0), (-0.25, 3.4) if 0.7 < t < 1.7 else (-2.2, 2.2), look=GREEN, behind_back=(False, 0.7 < t < 1.7)
        )

    states = part(film(script, 2.5, method=method).table(), "1", "right_hand").state
    assert (states[15], states[74]) == ("visible", "visible")
    assert states[40] != "visible"


@pytest.mark.parametrize("method", METHODS)
def test_resuming_and_answers_work_as_for_the_default(film, tmp_path, method):
    run = film(gesturing, 2.5, method=method)
    video, again = internals(run).facts["location"]["absolute"], tmp_path / "again.handspan"
    with pytest.raises(KeyboardInterrupt):
        handspan.track(video, again, method=method, progress=stop_after(32))
    handspan.track(video, again, method=method)
    assert stored(again) == stored(run.path)
    run.answer(frame=30, person="1", part="left_hand", state="hidden")
    assert part(run.table(), "1", "left_hand").loc[30, ["state", "source"]].tolist() == ["hidden", "answer"]
    assert set(run.table("landmarks").name) == {"nose"} | {
        f"{s}_{p}" for s in ("left", "right") for p in ("eye", "ear", "shoulder")
    }


def test_as_published_an_answer_runs_forward_only(film):
    def lose(rows):
        chosen = rows["part"] == Part.LEFT_HAND
        rows["state"][chosen], rows["centre"][chosen], rows["confidence"][chosen] = 1, np.nan, 0.5

    run = tamper(film(gesturing, 2, method="skin", paper=True).path, lose)
    x, y = gesturing(1).figures["1"].hand_centre(0)
    run.answer(frame=30, person="1", part="left_hand", x=x, y=y)
    assert part(run.table(), "1", "left_hand").state.eq("visible").tolist() == [False] * 30 + [True] * 30


def test_a_confirmed_pose_is_not_asked_about_again(film):
    def doubt(rows):
        chosen = (rows["part"] == Part.LEFT_HAND) & (rows["frame"] // 10 % 3 == 1)
        rows["confidence"][:], rows["doubt"][:] = 0.99, Doubt.WHERE
        rows["confidence"][chosen], rows["doubt"][chosen] = 0.3, Doubt.POSE
        rows["wrist"][chosen] = (610, 240)
        rows["centre"][chosen & (rows["frame"] > 30)] += 200  # so that the answer itself cannot spread there

    run = tamper(film(lambda t: gesturing(0), 2, method="skin").path, doubt)
    first, _ = run.questions()
    assert first.reason == "pose"
    run.answer(first.frame, first.person, first.part)
    assert run.questions() == []


def test_under_ask_the_first_frame_is_set_by_the_user(film):
    service = ReviewService({"run": internals(film(gesturing, 1, method="skin"))})
    service.waiting = True
    assert [(asked.frame, asked.part) for _, asked in service.queue()[:2]] == [(0, "left_hand"), (0, "right_hand")]


@pytest.mark.parametrize(("show", "lit"), [("mask", [0, 1, 2]), ("support", [0])])
def test_render_lights_the_skin_mask_and_the_support_map(film, tmp_path, show, lit):
    film(gesturing, 0.4, method="psm").render(tmp_path / "shown.mp4", show=show)
    rgb = next(open_source(tmp_path / "shown.mp4").images(6)).rgb()
    x, y = gesturing(0.2).figures["1"].hand_centre(0).round().astype(int)
    assert np.flatnonzero(rgb[y - 12 : y + 12, x - 12 : x + 12].mean(axis=(0, 1)) > 130).tolist() == lit
    assert rgb[500, 100].max() < 70


def test_greyscale_and_bad_constants_are_refused(film, tmp_path):
    grey = filtered(lambda rgb, _: np.repeat(rgb[..., 1:2], 3, axis=2))
    with pytest.raises(handspan.HandspanError, match=r"needs colour.*neural"):
        film(gesturing, 0.3, scene_type=grey, method="psm")
    for options, cause in {
        "--method psm --set q=1": "Choose from",
        "--method psm --set r=2": "from 0 to 1",
        "--method psm --set r": "not a name, = and a number",
        "--paper": "published methods",
    }.items():
        assert cause in refusal("track", tmp_path / "scene0.mp4", *options.split())


def test_the_skin_rule():
    colours = np.array(
        [[(224, 172, 140), (160, 108, 78), (60, 40, 30), (90, 160, 90), (128, 128, 128), (60, 80, 200)]], np.uint8
    )
    assert skin_rule(colours).tolist() == [[1, 1, 0, 0, 0, 0]]


def test_support_falls_with_squared_distance_and_is_reduced_inside_another_part():
    hand, other = Ellipse(0, 0, 2, 1, 0), Ellipse(4, 0, 1, 1, 0)
    points = np.array([(1.9, 0), (0, 2), (4, 0), (0, 17)])
    assert support(points, np.full(4, 0.5), [hand, other], Constants(rho=5))[0] == pytest.approx(
        [0.5, 0.5 / 4, 0.5 / 4 / 5, 0]
    )


@given(st.floats(0.8, 1.6), st.floats(0.3, 0.6), st.floats(-1.5, 1.5))
def test_an_ellipse_is_recovered_from_its_moments(a, b, angle):
    layout = layout_for(Constants())
    (blob,) = blobs_of(layout.mask(Ellipse(1, 3, a, b, angle)), layout)
    assert blob.ellipse[:4] == pytest.approx((1, 3, a, b), abs=0.08)
    assert abs(math.sin(blob.ellipse.angle - angle)) < 0.15


def test_the_filter_learns_a_steady_speed():
    kalman = Kalman([0, 0])
    for frame in range(1, 15):
        kalman.predict()
        kalman.correct(np.array([0.1, -0.2]) * frame)
    assert kalman.predict() == pytest.approx([1.5, -3], abs=0.01)


def test_the_maps_know_which_side_an_elbow_hangs_on():
    (left_at_left, left_at_right, above), (right_at_left, right_at_right, _) = joint_chances(
        np.array([(1.4, 3), (-1.4, 3), (1.4, -3)])
    )[:, 1]
    assert min(left_at_left, right_at_right) > 100
    assert max(left_at_right, right_at_left, above) < Constants().p_th
