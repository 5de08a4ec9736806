"""Choosing and editing parts, gaze and people in Browse."""

import random

import cv2
import numpy as np
import pytest

from tests.helpers import part, read_number
from tests.review.tab import expect

SIDES = (("x", "width"), ("y", "height"))


def number_on_screen(tab):
    (left, top), (right, bottom) = tab.on_screen(0, 0), tab.on_screen(127, 95)
    shot = tab.page.screenshot(clip={"x": left, "y": top, "width": right - left, "height": bottom - top})
    return read_number(cv2.imdecode(np.frombuffer(shot, np.uint8), cv2.IMREAD_COLOR_RGB))


def test_clicks_and_drags_choose_and_pan_and_save_nothing(run, review):
    tab = review()
    tab.browse(10)
    tab.click(tab.middle(1, "face"))
    expect(tab.title).to_have_text("Person 1, face")
    tab.click(tab.middle(2, "torso"))
    expect(tab.title).to_have_text("Person 2, torso")
    tab.page.mouse.dblclick(*tab.middle(2, "left_hand"))
    tab.press("+", "+", "+")
    x, y = tab.middle(2, "torso")
    tab.drag((x, y), (x + 10, y - 40))
    assert tab.middle(2, "torso")[1] == pytest.approx(y - 40, abs=1)
    tab.click(tab.on_screen(480, 270))
    expect(tab.title).to_have_text("Nothing chosen")
    assert run.table("answers").empty


def test_a_part_is_moved_by_one_armed_click_or_a_drag_with_shift(run, review):
    tab = review()
    tab.browse(10)
    face = part(run.table(), "2", "face").loc[10, ["x", "y"]].tolist()
    tab.press("l", "m")
    expect(tab.title).to_have_text("Click the middle of person 1's left hand")
    tab.click(tab.middle(2, "face"), slip=(4, 4))
    tab.click(tab.on_screen(480, 270))
    (answer,) = run.table("answers").itertuples()
    assert (answer.person, answer.part, [answer.x, answer.y]) == ("1", "left_hand", pytest.approx(face, abs=2))
    reach, lane = tab.page.locator("#reach"), tab.strip("states", 1, "left_hand")
    first, last = (int(reach.get_attribute(f"data-{edge}")) for edge in ("first", "last"))
    expect(tab.saved).to_contain_text(f"{first} to {last}")
    assert reach.bounding_box()["x"] == pytest.approx(tab.on_strip(lane, first)[0], abs=2)

    tab.press("z", "Escape")
    tab.page.keyboard.down("Shift")
    tab.drag(tab.on_screen(*face), tab.on_screen(face[0] + 30, face[1] + 20))
    tab.page.keyboard.up("Shift")
    assert part(run.table(), "2", "face").loc[10, ["x", "y"]].tolist() == pytest.approx(np.add(face, (30, 20)), abs=2)


def test_the_frame_shown_is_the_frame_edited(numbered, review):
    tab = review(numbered.path)
    tab.press("b", "v")
    for frame in random.Random(0).sample(range(2, 58), 3):
        tab.type("#frame", frame)
        tab.press("ArrowLeft")
        assert number_on_screen(tab) == tab.frame == frame - 1

    # The next image is held up, so the click lands while an earlier one is still on screen.
    tab.type("#frame", 0)
    held = []
    tab.page.route("**/pictures/59?*", held.append)
    tab.press("a")
    tab.page.keyboard.press("End")
    tab.page.mouse.click(*tab.on_screen(90, 60))
    expect(tab.saved).to_contain_text("on frame 0")
    assert numbered.table("answers").loc[0, ["frame", "x", "y"]].tolist() == pytest.approx([0, 90, 60], abs=0.5)


def test_edits_made_while_another_is_saving_are_saved_in_turn(run, review):
    tab = review()
    tab.browse(10)
    held = []
    tab.page.route("**/answer", held.append, times=1)
    for key in "lhro":
        tab.page.keyboard.press(key)
    expect(tab.page.locator("#status")).to_have_class("saving")
    while not held:
        tab.page.wait_for_timeout(10)
    held[0].continue_()
    expect(tab.saved).to_contain_text("person 1's right hand is outside")
    assert run.table("answers")[["part", "state"]].values.tolist() == [
        ["left_hand", "hidden"],
        ["right_hand", "outside"],
    ]


def test_a_fixation_goes_to_the_ring_or_label_that_is_clicked(looked, review):
    def target():
        return looked.table("gaze").query("frame == 95")[["person", "target"]].fillna("").values[0].tolist()

    tab = review()
    tab.browse(95)
    (torso,) = (ring for ring in tab.drawn("rings") if (ring["person"], ring["part"]) == (1, "torso"))
    tab.press("g")
    tab.click(tab.on_screen(480, 20))
    expect(tab.warning).to_contain_text("No part is there")
    assert looked.table("answers").empty
    tab.click((torso["x"], torso["y"] + 0.45 * torso["height"]))
    assert target() == ["1", "torso"]
    expect(tab.title).to_have_text("Fixation: person 1's torso")
    tab.press("g")
    tab.click(tab.middle(2, "left_hand", of="labels"), slip=(5, 0))
    assert target() == ["2", "left_hand"]
    tab.press("v", "g")
    tab.click(tab.middle(1, "face"))
    assert target() == ["1", "face"]
    tab.press("g", "y")
    tab.click(tab.middle(2, "torso"))
    expect(tab.saved).to_contain_text("the gaze is on person 2's arm or leg")
    tab.press("g", "n")
    assert target() == ["", "background"]
    assert set(looked.table("answers").kind) == {"gaze"}


def test_the_panel_tells_a_sample_s_target_from_its_fixation_s(looked, review):
    tab = review()
    revision = tab.service.state()["runs"][0]["revision"]
    tab.service.answer(0, revision, {"kind": "gaze", "start_s": 0.95, "end_s": 1.05, "person": 2, "target": "torso"})
    tab.reload()
    tab.browse(30)
    expect(tab.panel).to_contain_text("On this frame: person 2's torso")
    expect(tab.panel.get_by_text("Its fixation")).to_contain_text("person 1's face")
    gaze = tab.strip("gaze")
    expect(gaze).to_contain_text("2 left hand")
    tab.drag(tab.on_strip(gaze, 15), tab.on_strip(gaze, 45.3))
    tab.press("g", "x")
    expect(tab.saved).to_have_text("Saved: the gaze is ambiguous from 0:00.500 to 0:01.500.")


def test_no_label_covers_a_face(looked, review):
    looked.answer(frame=30, person="1", part="left_hand", x=300, y=190)
    tab = review()
    for frame in (30, 95):
        tab.browse(frame)
        labels, faces = tab.drawn("labels"), [ring for ring in tab.drawn("rings") if ring["part"] == "face"]
        assert len(labels) == 7
        for label in labels:
            for face in faces:
                assert any(abs(label[at] - face[at]) > (label[size] + face[size]) / 2 for at, size in SIDES)


def test_names_stay_text_and_a_refused_one_does_not_stay(run, review):
    name = '<img src=x onerror="throw 1">'
    tab = review()
    tab.press("b")
    tab.type(tab.page.get_by_label("Name of person 1"), name)
    expect(tab.saved).to_have_text(f"Saved: person 1 is called {name}.")
    tab.press("Escape", "l")
    expect(tab.title).to_have_text(f"{name}, left hand")
    assert tab.page.locator("main img").count() == 0
    assert name in set(run.table().person)
    second = tab.page.get_by_label("Name of person 2")
    tab.type(second, name)
    expect(tab.warning).to_contain_text("Not saved. The name")
    expect(second).to_have_value("2")


def test_a_merge_takes_a_button_and_a_refused_one_does_not_stay(run, review):
    run.split(2, 120)
    run.ignore(2)
    tab = review()
    tab.browse(0)
    card = tab.page.locator(".person").nth(2)
    expect(card.locator("canvas[data-frame]")).to_be_visible()
    tab.click(card.get_by_role("button", name="Go to where person 3"))
    assert tab.frame == 120
    who, merge = card.get_by_label("Who person 3 really is"), card.get_by_role("button", name="Merge")
    who.focus()
    tab.press("ArrowDown")
    expect(who).to_have_value("1")
    assert len(run.table("answers")) == 2
    tab.click(merge)
    expect(tab.warning).to_contain_text("they are two people")
    expect(who).to_have_value("")
    who.select_option("2")
    with pytest.warns(UserWarning, match="was ignored"):
        tab.click(merge)
    expect(tab.saved).to_have_text("Saved: person 3 is merged into person 2, and ignored, as one of them was.")
    expect(tab.page.locator(".person")).to_have_count(2)
