"""Sides, owners and visibility, on drawn video with exact truth."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from handspan.demo.figure import Figure, draw_arms, draw_body
from handspan.demo.scene import Moment, Scene, glide
from handspan.demo.walkthrough import ADA, BEN, LEFT_REST, RIGHT_REST
from tests.helpers import part
from tests.tracking.scripts import CLEO, LEFT_UP, RIGHT_UP, alone, people_in, person, share_wrong


def waving(t, **options):
    return alone(right=glide(t, (0.2, RIGHT_REST), (0.9, RIGHT_UP), (1.4, (-2.3, 1.6)), (1.9, RIGHT_UP)), **options)


def filtered(change):
    class Filtered(Scene):
        def image(self, time_s):
            return np.ascontiguousarray(change(super().image(time_s), time_s))

    return Filtered


@pytest.mark.parametrize("precision", ["auto", "f32"])
def test_a_raised_right_hand_is_right(film, precision):
    run = film(waving, 2, precision=precision)
    table = run.table()
    assert share_wrong(run) == 0
    assert part(table, "1", "right_hand").y[50] < 250 < part(table, "1", "left_hand").y[50]
    assert set(part(table, "1", "face").facing) == {"front"}


def test_a_mirrored_copy_has_the_same_sides(film):
    plain = film(waving, 2)
    mirrored = film(waving, 2, scene_type=filtered(lambda rgb, _: rgb[:, ::-1]), mirrored=True)
    for what, key in (("tracks", "part"), ("landmarks", "name")):
        both = plain.table(what).merge(mirrored.table(what), on=["frame", "person", key])
        both = both[both[key].str.contains("hand$|shoulder|hand_wrist")]
        assert len(both) >= 120
        assert np.hypot(both.x_x - (959 - both.x_y), both.y_x - both.y_y).max() < 30
    assert "a mirrored picture" in mirrored.info()


def test_a_turning_hand_keeps_its_side(film):
    class Turning(Figure):
        def hand(self, side):
            hand = super().hand(side)
            axis = (hand[9] - hand[0]) / np.linalg.norm(hand[9] - hand[0])
            along = np.outer((hand - hand[0]) @ axis, axis)
            return hand[0] + along + (hand - hand[0] - along) * (self.turn if side else 1)

    def script(t):
        figure = Turning(ADA, (480, 105), 66, (LEFT_REST, (-2.0, 1.8)))
        object.__setattr__(figure, "turn", math.cos(t * math.pi / 3))
        return Moment({"1": figure})

    class Unmoved(Moment):
        def in_view(self):
            return self.figures

    assert share_wrong(film(lambda t: Unmoved(script(t).figures), 3)) == 0


def test_a_hand_that_slides_out_keeps_its_side_and_ends_outside(film):
    run = film(lambda t: replace(alone(left=(2.9, 2.2)), camera=glide(t, (0.3, (0, 0)), (2.5, (-340, 0)))), 3)
    left = part(run.table(), "1", "left_hand")
    assert share_wrong(run) < 0.02
    assert (left.state[0], left.state[89]) == ("visible", "outside")


@pytest.mark.parametrize("first", [0, 1])
def test_the_order_in_which_hands_enter_makes_no_difference(film, first):
    def script(t):
        starts = (0.3, 1.3) if first else (1.3, 0.3)
        left, right = (
            glide(t, (s, (x * 1.4, 4.4)), (s + 0.6, (x * 1.5, 1.9))) for s, x in zip(starts, (1, -1), strict=True)
        )
        return alone(left, right, face=(480, 130), width=115)

    run = film(script, 2.5)
    score = run.score(run.truth)
    assert score.missed == score.misplaced == 0
    assert score.invented <= 2 * 4  # a bare wrist at the edge passes for the hand a few frames early


@pytest.mark.parametrize("ending", ["cross", "bounce"])
def test_hands_that_meet_keep_their_sides(film, ending):
    def script(t):
        far = -0.9 if ending == "cross" else 1.4
        left = glide(t, (0.2, LEFT_UP), (0.9, (0.42, 2.3)), (1.9, (0.42, 2.3)), (2.6, (far, 2.4)))
        right = glide(t, (0.2, RIGHT_UP), (0.9, (-0.42, 2.2)), (1.9, (-0.42, 2.2)), (2.6, (-far, 1.7)))
        return alone(left, right)

    assert share_wrong(film(script, 3.2)) < 0.05


def test_a_hand_on_the_chin_leaves_both_tracked(film):
    run = film(lambda t: alone(right=glide(t, (0, RIGHT_UP), (0.6, (-0.3, 1.3)))), 2.6)
    face = part(run.table(), "1", "face")
    assert share_wrong(run) == 0
    assert set(face.state) == {"visible"}
    assert np.hypot(face.x - 480, face.y - 105).max() < 15


def test_a_hand_under_a_table_is_hidden(film):
    def script(t):
        right = glide(t, (0.3, RIGHT_UP), (0.8, RIGHT_REST), (3.8, RIGHT_REST), (4.3, RIGHT_UP))
        return replace(alone(LEFT_UP, right), table_top=345)

    run = film(script, 4.6)
    assert set(part(run.table(), "1", "right_hand").state.loc[30:108]) == {"hidden"}
    assert run.score(run.truth).wrong <= 2 * 7  # going and coming, the change is placed within a quarter of a second
    assert not run.table("landmarks").query("30 < frame < 108").name.str.contains("right_hand").any()


def test_the_left_hand_does_not_take_the_name_of_a_right_one_behind_the_back(film):
    def script(t):
        left = glide(t, (0.5, LEFT_UP), (1.5, (-0.2, 2.4)))
        return alone(left, (-0.25, 3.4), behind_back=(False, True))

    assert share_wrong(film(script, 2.5)) < 0.03


@pytest.mark.parametrize("hand_pixels", [100, 50, 25])
def test_far_people_are_found(film, hand_pixels):
    run = film(lambda t: waving(t, face=(1050, 330), width=hand_pixels / 1.12), 1.2, size=(1600, 1200))
    assert share_wrong(run) < 0.05


def test_a_hand_without_fingers_to_see_keeps_its_place(film):
    class Pointing(Figure):
        def hand(self, side):
            hand = super().hand(side)
            return hand[0] + (hand - hand[0]) * 0.4 if side else hand

    assert share_wrong(film(lambda t: Moment({"1": Pointing(ADA, (480, 105), 66, (LEFT_REST, RIGHT_UP))}), 1)) == 0


def test_gloved_hands_are_followed(film):
    assert share_wrong(film(lambda t: waving(t, look=replace(ADA, gloves=(50, 90, 220))), 2)) < 0.05


@pytest.mark.parametrize("look", [BEN, CLEO], ids=["brown", "dark"])
def test_skin_tone_makes_no_difference(film, look):
    assert share_wrong(film(lambda t: waving(t, look=look), 2)) == 0


@pytest.mark.parametrize(
    "change",
    [lambda rgb, _: rgb // 6, lambda rgb, _: cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)],
    ids=["dark", "grey"],
)
def test_dark_and_grey_video(film, change):
    assert share_wrong(film(waving, 2, scene_type=filtered(change))) < 0.02


def test_two_people_shake_hands(film):
    def script(t):
        ada = person(
            left=glide(t, (0.2, LEFT_REST), (1, (2.2, 3.0)), (2, (2.2, 3.0)), (2.8, LEFT_REST)), face=(300, 105)
        )
        right = glide(t, (0.2, RIGHT_REST), (1, (-2.2, 3.1)), (2, (-2.2, 3.1)), (2.8, RIGHT_REST))
        return Moment({"1": ada, "2": person(right=right, look=BEN, face=(660, 105))})

    run = film(script, 3.2)
    assert people_in(run) == ["1", "2"]
    assert share_wrong(run) < 0.04


def test_the_wearers_hand_is_never_the_partners(film):
    def with_own_hand(rgb, t):
        # An arm from below the image, three times as near as the partner.
        rise = glide(t, (0.4, (0, 420)), (1.0, (0, 0)))[1]
        own = Figure(BEN, (930, 290 + rise), 190, ((0, 9), (-1.35, 1.2)), behind_back=(True, False))
        draw_arms(rgb, own)
        return rgb

    def script(t):
        return replace(waving(t, face=(330, 105)), camera=(18 * math.sin(2 * t), 14 * math.sin(3 * t)))

    run = film(script, 2.5, scene_type=filtered(with_own_hand))
    table = run.table()
    own = table[(table.person == "wearer") & (table.state == "visible")]
    assert people_in(run) == ["1", "wearer"]
    assert run.score(run.truth).wrong == 0
    assert set(range(35, 75)) <= set(own.frame)
    assert own.x.min() > 550


def test_a_still_hand_stays_still_and_a_quick_beat_starts_on_time(film):
    def script(t):
        return alone(right=glide(t, (1.5, (-2.0, 1.7)), (1.62, (-2.2, 2.1)), (1.74, (-2.0, 1.7))))

    noise = np.random.default_rng(0)
    noisy = filtered(lambda rgb, _: (rgb + noise.normal(0, 4, (*rgb.shape[:2], 1))).clip(0, 255).astype(np.uint8))
    hand = part(film(script, 2.5, scene_type=noisy).table(), "1", "right_hand")[["x", "y"]].to_numpy()
    drawn = np.array([script(frame / 30).figures["1"].hand_centre(1) for frame in range(75)])
    moved, truly = (np.hypot(*(path - np.median(path[:40], axis=0)).T) / 66 for path in (hand, drawn))
    assert moved[:44].max() < 0.06
    assert abs(np.argmax(moved > 0.1) - np.argmax(truly > 0.1)) <= 1
    assert moved.max() == pytest.approx(truly.max(), rel=0.15)


def test_default_follows_dense_under_a_shaking_camera(film):
    def script(t):
        return replace(waving(t), camera=(25 * math.sin(9 * t), 12 * math.sin(13 * t)))

    default, dense = (film(script, 2, dense=dense).table().query("part != 'torso'") for dense in (False, True))
    assert set(dense.source) == {"detected"}
    assert (default.source == "tracked").mean() > 0.5
    assert np.hypot(default.x - dense.x, default.y - dense.y).quantile(0.99) < 0.15 * 66


def test_a_portrait_on_the_wall_does_not_borrow_the_speakers_hand(film):
    def with_portrait(rgb, _):
        portrait = rgb.copy()
        draw_body(portrait, person(look=BEN, face=(300, 130), width=85))
        rgb[30:270, 190:410] = portrait[30:270, 190:410]
        return rgb

    run = film(lambda t: alone(right=(-2.3, 4.0), face=(620, 105)), 2, scene_type=filtered(with_portrait))
    assert len(people_in(run)) == 2
    assert share_wrong(run) == 0
