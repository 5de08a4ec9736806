"""Is everyone found, and nobody else? On drawn video with exact truth."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

import handspan
from handspan.demo.figure import Figure, draw_arms, draw_body
from handspan.demo.looks import simulated_gaze, write_gaze
from handspan.demo.scene import Moment, Scene, glide
from handspan.demo.walkthrough import ADA, BEN
from handspan.model.geometry import box_area
from handspan.networks.detr import Detr
from handspan.run import internals
from handspan.tracking.observe.people import schedule
from handspan.video.opening import open_source
from tests.helpers import encode, part
from tests.runs.test_resuming import stop_after, stored
from tests.tracking.scripts import CLEO, LEFT_UP, RIGHT_UP, alone, people_in, person
from tests.tracking.test_hands import filtered, waving


def test_the_back_of_a_head_is_a_hidden_face_and_has_no_hands_on_it(film, tmp_path):
    def script(t):
        away = person((0.3, 3.0), (-0.3, 3.0), BEN, (680, 110), behind_back=(True, True), away=True)
        return Moment({"1": person(face=(280, 105)), "2": away})

    run = film(script, 1.2)
    table = run.table()
    back = part(table, "2", "face")
    assert (len(back), set(back.state), set(back.facing)) == (36, {"hidden"}, {"away"})
    assert np.hypot(back.x - 680, back.y - 102).max() < 25
    assert set(part(table, "1", "face").state) == {"visible"}
    hands = table.query("person == '2' and part.str.endswith('hand')")
    assert "visible" not in set(hands.state)
    assert not (hands.x.between(635, 725) & hands.y.between(190, 380)).any()
    write_gaze(tmp_path / "gaze.csv", simulated_gaze(Scene(script, 1.2), [(0, "2", "face")]))
    run.gaze(tmp_path / "gaze.csv")
    assert run.table("dwells")[["person", "target"]].values.tolist() == [["2", "head"]]


def test_a_head_of_twenty_pixels_counts(film):
    run = film(
        lambda t: Moment({"1": person(face=(300, 200)), "2": person(look=BEN, face=(1000, 300), width=16)}),
        0.5,
        (1280, 720),
    )
    far = part(run.table(), "2", "face")
    assert len(far) == 15
    assert np.hypot(far.x - 1000, far.y - 300).max() < 10


def test_a_child_on_a_lap_is_someone_else(film):
    run = film(
        lambda t: Moment(
            {"1": person(width=90), "2": person(look=CLEO, face=(510, 265), width=91 * 0.6)},
        ),
        1,
        scene_type=InOrder,
    )
    faces = run.table().query("part == 'face'").groupby("person").y.agg(["size", "median"])
    assert faces["size"].tolist() == [30, 30]
    assert sorted(faces["median"]) == pytest.approx([105, 265], abs=20)


class InOrder(Scene):
    """Figures are drawn as they are listed, whatever their size."""

    def image(self, time_s):
        rgb = Scene(lambda t: Moment(), 1, self.size).image(0)
        for figure in self.script(time_s).figures.values():
            draw_body(rgb, figure)
            draw_arms(rgb, figure)
        return cv2.GaussianBlur(rgb, (3, 3), 0.7)


def test_a_face_at_a_neighbours_shoulder_keeps_its_tracklet(film):
    def script(t):
        return Moment(
            {"1": person(), "2": person(look=BEN, face=glide(t, (0, (800, 112)), (1.2, (575, 112))), width=74)}
        )

    face = part(film(script, 2.5).table(), "1", "face")
    assert len(face) == 75
    assert np.hypot(face.x - 480, face.y - 105).max() < 25


def test_someone_who_crosses_and_stays_is_one_person(film):
    def script(t):
        place = glide(t, (0.2, (100, 112)), (2, (580, 112)))
        return Moment({"1": person(), "2": person(look=BEN, face=place, width=74)})

    run = film(script, 3.2)
    table = run.table()
    assert people_in(run) == ["1", "2"]
    assert [part(table, name, "face").x[95] for name in "12"] == pytest.approx([580, 480], abs=25)
    assert len(part(table, "2", "face")) == 96  # also while covered


def joining(t):
    return Moment(
        {"1": person(face=(250, 105))} | ({"2": person(look=BEN, face=(760, 330), width=24)} if t > 0.32 else {})
    )


def test_a_small_newcomer_is_found_from_their_first_frame(film):
    assert list(part(film(joining, 2).table(), "2", "face").index) == list(range(10, 60))


def test_someone_found_late_is_followed_back_across_chunks_also_when_resumed(film, monkeypatch):
    late = schedule.SURVEY_SCHEDULE._replace(newcomer_area=math.inf, longest_s=3.0)
    monkeypatch.setattr(schedule, "SURVEY_SCHEDULE", late)
    run = film(joining, 3.6)
    assert internals(run).corrected.heads["frame"][internals(run).corrected.heads["surveyed"]].tolist()[1] > 64
    table = run.table()
    assert list(part(table, "2", "face").index) == list(range(10, 108))
    assert part(table, "2", "left_hand").state.loc[12:].eq("visible").all()
    video, pieces = run.path.with_suffix(".mp4"), run.path.with_name("pieces.handspan")
    for frames in (32, 64, 96):
        with pytest.raises(KeyboardInterrupt):
            handspan.track(video, pieces, progress=stop_after(frames))
    handspan.track(video, pieces)
    assert stored(pieces) == stored(run.path)


def test_the_detector_is_seldom_called_for_a_lone_speaker(film):
    heads = internals(film(waving, 5)).corrected.heads
    assert 1 <= heads["surveyed"].sum() <= 2


def test_when_only_a_group_needs_the_detector_it_looks_only_at_them(film, monkeypatch):
    def script(t):
        return Moment(
            {"1": person(face=(400, 300), width=30), "2": person(look=BEN, face=(440 + 3 * t, 305), width=30)}
        )

    regions, detect = [], Detr.detect
    monkeypatch.setattr(Detr, "detect", lambda *given: regions.append(given[2]) or detect(*given))
    run = film(script, 4, (1280, 720))
    assert run.table().query("part == 'face'").groupby("person").size().tolist() == [120, 120]
    assert len(regions) > 2
    assert box_area(regions[-1]) < 0.3 * 1280 * 720


def test_the_wearers_arms_are_nobody(film):
    def with_own_arms(rgb, t):
        draw_arms(rgb, Figure(BEN, (480, 330), 170, ((0.9, 0.4 + 0.1 * t), (-0.9, 0.3))))
        return rgb

    run = film(
        lambda t: Moment(camera=(18 * math.sin(2 * t), 14 * math.sin(3 * t))), 1.5, scene_type=filtered(with_own_arms)
    )
    assert people_in(run) == ["wearer"]


@pytest.mark.parametrize("clip", ["groups/meeting-table", "headworn/card-game"])
def test_nothing_moves_in_a_frozen_image(shared, models, tmp_path, clip):
    (image,) = open_source(shared / f"data/{clip}.mp4").images(100, 101)
    video = encode(tmp_path / "frozen.mp4", [image.rgb()] * 75, np.arange(75) / 25, options={"crf": "16"})
    run = handspan.track(video, tmp_path / "frozen.handspan")
    hands = run.table().query("part.str.endswith('hand') and state == 'visible'")
    assert len(hands) > 150
    assert hands.groupby(["person", "part"]).x.agg(np.ptp).max() < 5
    assert run.table("gestures").empty


def test_colour_alone_does_not_make_a_hand_surely_absent(film):
    class Mittens(Figure):
        def hand(self, side):
            hand = super().hand(side)
            return hand[0] + (hand - hand[0]) * 0.4

    def script(t):
        right = glide(t, (0.2, RIGHT_UP), (0.9, (-0.6, 2.6)), (1.6, RIGHT_UP))
        return Moment({"1": Mittens(replace(ADA, gloves=(40, 70, 210)), (480, 105), 66, (LEFT_UP, right))})

    hands = film(script, 2).table().query("part.str.endswith('hand')")
    assert len(hands) == 120
    # For a few frames the detector and the hand network may both miss a mitten, and then colour is not alone.
    assert ((hands.state == "visible") | (hands.confidence <= 0.7)).mean() > 0.9


@pytest.mark.parametrize("name", ["signing/bsl-1", "talking/desk-1"])
def test_a_gaze_marker_drawn_on_a_hand_does_not_hide_it(shared, models, tmp_path, name):
    clip = shared / f"data/{name}.mp4"
    plain = handspan.track(clip, tmp_path / "plain.handspan", end=4).table()
    hand, radius = part(plain, "1", "right_hand"), round(part(plain, "1", "face").semi_minor.median())

    def marked(image):
        at, rgb = hand.loc[image.frame, ["x", "y"]].astype(int).tolist(), image.rgb()
        rgb = cv2.addWeighted(cv2.circle(rgb.copy(), at, radius, (0, 180, 64), cv2.FILLED), 0.4, rgb, 0.6, 0)
        return cv2.circle(rgb, at, radius, (255, 255, 0), radius // 5)

    video = encode(tmp_path / "marked.mp4", list(map(marked, open_source(clip).images(0, len(hand)))), hand.time_s)
    found = part(handspan.track(video, tmp_path / "marked.handspan").table(), "1", "right_hand")
    is_right = (found.state == "visible") & (np.hypot(found.x - hand.x, found.y - hand.y) < 1.5 * radius)
    assert is_right[hand.state == "visible"].mean() > 0.85


@pytest.mark.parametrize(("method", "finder"), [("neural", "faces"), ("skin", "people")])
def test_any_method_works_with_either_finder(film, method, finder):
    run = film(lambda t: alone(LEFT_UP, RIGHT_UP), 0.7, method=method, finder=finder)
    assert run.score(run.truth).wrong == 0
    assert ("detr_resnet_50" in run.info()) == (finder == "people")
