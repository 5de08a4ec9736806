"""The page, end to end in real Chromium."""

import json
import os
import random
import re
import shutil

import cv2
import numpy as np
import pandas as pd
import pytest

import handspan
from handspan.demo.scene import Moment
from handspan.model.tracks import Part
from handspan.run import internals
from tests.corrections.test_propagation import Mitten
from tests.helpers import encode, lose_hand, numbered_image, part, read_number, swap_hands, tamper

expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright").expect


@pytest.fixture
def review(serve, visit):
    return lambda *arguments: visit(serve("review", *arguments, "--no-browser")[1])


def on_screen(page, x, y):
    view, box = json.loads(page.get_attribute("#stage", "data-view")), page.locator("#stage").bounding_box()
    return (
        box["x"] + box["width"] / 2 + (x + 0.5 - view["x"]) * view["scale"],
        box["y"] + box["height"] / 2 + (y + 0.5 - view["y"]) * view["scale"],
    )


def shown_frame(page):
    return int(page.get_attribute("#stage", "data-frame"))


def go_to(page, frame):
    page.fill("#frame", str(frame))
    page.press("#frame", "Enter")
    expect(page.locator("#stage")).to_have_attribute("data-frame", str(frame))


def saving(page):
    return page.expect_response(re.compile("/(answer|undo|redo|audit)$"))


def number_on_screen(page):
    (left, top), (right, bottom) = on_screen(page, 0, 0), on_screen(page, 127, 95)
    shot = page.screenshot(clip={"x": left, "y": top, "width": right - left, "height": bottom - top})
    return read_number(cv2.imdecode(np.frombuffer(shot, np.uint8), cv2.IMREAD_COLOR_RGB))


def test_a_fixation_s_target_and_a_gesture_s_edges_are_corrected(looked, review):
    page = review("talk.handspan")
    page.keyboard.press("b")
    go_to(page, 95)
    expect(page.locator("#panel")).to_contain_text("2 face")
    page.keyboard.press("g")
    with saving(page):
        page.mouse.click(*on_screen(page, *part(looked.table(), "1", "face").loc[95, ["x", "y"]]))
    expect(page.locator("#panel")).to_contain_text("1 face")
    assert looked.table("gaze").query("frame == 95")[["person", "source"]].values[0].tolist() == ["1", "answer"]

    def wave():
        return looked.table("gestures").query("person == '2' and hand == 'left_hand'")

    page.mouse.click(*on_screen(page, *part(looked.table(), "2", "left_hand").loc[95, ["x", "y"]]))
    with saving(page):
        page.keyboard.press("[")
    assert wave().start_s.item() == pytest.approx(95 / 30, abs=1e-4)
    box = page.locator("#timeline").bounding_box()
    lane = [(box["x"] + 130 + (box["width"] - 144) * (frame + 0.5) / 180, box["y"] + 24 * 3 + 3) for frame in (95, 60)]
    for _ in range(100):  # until the timeline has the new edge
        page.mouse.move(*lane[0])
        if page.evaluate("timeline.style.cursor"):
            break
        page.wait_for_timeout(50)
    page.mouse.down()
    page.mouse.move(*lane[1], steps=3)
    with saving(page):
        page.mouse.up()
    assert wave().start_s.item() == pytest.approx(2)
    expect(page.locator("#stage")).to_have_attribute("data-shown", f"0 60 {internals(looked).corrected.revision}")
    with saving(page):
        page.keyboard.press("d")
    assert wave().empty


def test_the_audit_asks_about_gaze_without_showing_its_label(looked, review):
    page = review("talk.handspan", "--audit")
    assert page.evaluate("fetch('/api/runs/0/gaze?start=0&stop=9').then((reply) => reply.status)") == 422
    page.keyboard.press("Enter")
    expect(page.locator("#panel h2")).to_have_text("What is the gaze on?")
    frame = shown_frame(page)
    with saving(page):
        page.keyboard.press("l")
    assert internals(looked).corrected.journal.gaze_audits() == {frame: "left_hand"}


@pytest.fixture
def numbered(tmp_path, models):
    times = 1.5 + np.concatenate([np.arange(30) / 30, 1 + np.arange(30) / 15])
    beep = np.sin(np.arange(5 * 48000) / 12)
    video = encode(tmp_path / "numbered.ts", [numbered_image(number) for number in range(60)], times, sound=beep)
    return handspan.track(video, tmp_path / "numbered.handspan")


def test_the_frame_shown_is_the_frame_edited(numbered, review):
    page = review(numbered.path)
    page.keyboard.press("b")
    for frame in random.Random(0).sample(range(2, 58), 5):
        go_to(page, frame)
        page.keyboard.press("ArrowLeft")
        expect(page.locator("#stage")).to_have_attribute("data-frame", str(frame - 1))
        assert number_on_screen(page) == frame - 1

    # The next image is held up, so the click lands while an earlier one is still on screen.
    go_to(page, 0)
    held = []
    page.route("**/pictures/59?*", held.append)
    page.keyboard.press("a")
    page.keyboard.press("End")
    with saving(page):
        page.mouse.click(*on_screen(page, 90, 60))
    assert len(held) == 1
    assert numbered.table("answers").loc[0, ["frame", "x", "y"]].tolist() == pytest.approx([0, 90, 60], abs=0.5)


def test_playback_has_sound_and_pauses_on_an_exact_frame(numbered, review):
    page = review(numbered.path)
    page.keyboard.press("b")
    go_to(page, 0)
    with page.expect_response(re.compile("/sound")) as sound:
        page.keyboard.press("Space")
    assert np.abs(np.frombuffer(sound.value.body(), np.float32)).max() > 0.5
    expect(page.locator("#stage")).to_have_attribute("data-frame", re.compile(r"^\d\d$"))
    page.keyboard.press("Space")
    page.wait_for_timeout(300)
    assert number_on_screen(page) == shown_frame(page) == int(page.input_value("#frame"))


def test_the_queue_of_two_runs_is_worked_by_one_key_or_click_each(talk, review):
    shutil.copy("talk.handspan", "second.handspan")
    right = handspan.open("talk.handspan").score("talk.truth.csv").wrong
    tamper("talk.handspan", lose_hand(1, Part.RIGHT_HAND, 100, 140))
    tamper("second.handspan", swap_hands(2, 0, 130))
    page = review("talk.handspan", "second.handspan")
    expect(page.locator("#panel h2")).to_contain_text("Is this person 2's")
    error = float(page.text_content("#error").rstrip("%"))

    page.keyboard.press("s")
    expect(page.locator("#panel h2")).to_contain_text("person 1's right hand")
    assert handspan.open("second.handspan").score("talk.truth.csv").wrong == right
    labels = pd.read_csv("talk.truth.csv", dtype={"person": str})
    with saving(page):
        page.mouse.click(*on_screen(page, *part(labels, "1", "right_hand").loc[shown_frame(page), ["x", "y"]]))
    expect(page.locator("#toast")).to_have_text("Saved, for 40 frames")
    assert handspan.open("talk.handspan").score("talk.truth.csv").wrong == right
    assert float(page.text_content("#error").rstrip("%")) < error

    page.wait_for_timeout(500)
    page.keyboard.press("z")
    expect(page.locator("#toast")).to_have_text("Undone")
    assert handspan.open("talk.handspan").table("answers").empty
    page.keyboard.press("?")
    expect(page.locator("#help")).to_contain_text("Swap left and right")


def test_dragging_a_zoomed_part_and_a_stale_tab(talk, serve, visit):
    address = serve("review", "talk.handspan", "--no-browser")[1]
    stale, page = visit(address), visit(address)
    for tab in (stale, page):
        tab.keyboard.press("b")
        go_to(tab, 10)
    run = handspan.open("talk.handspan")
    face = part(run.table(), "2", "face").loc[10]
    page.mouse.move(*on_screen(page, face.x, face.y))
    page.mouse.wheel(0, -300)
    page.wait_for_timeout(200)
    page.mouse.down()
    page.mouse.move(*on_screen(page, face.x + 20, face.y + 10), steps=4)
    with saving(page):
        page.mouse.up()
    assert part(run.table(), "2", "face").loc[10, ["x", "y"]].tolist() == pytest.approx(
        [face.x + 20, face.y + 10], abs=1
    )

    stale.keyboard.press("f")
    stale.keyboard.press("h")
    expect(stale.locator("#toast")).to_contain_text("not saved")
    assert len(run.table("answers")) == 1


def test_names_stay_text(talk, review):
    name = '<img src=x onerror="throw 1">'
    page = review("talk.handspan")
    page.keyboard.press("b")
    with saving(page):
        page.get_by_label("Name of person 1").fill(name)
        page.keyboard.press("Enter")
    expect(page.get_by_label(f"Name of {name}")).to_be_visible()
    page.keyboard.press("l")
    expect(page.locator("#panel h2")).to_have_text(f"{name}, left hand")
    assert page.locator("#panel img").count() == 0
    assert name in set(handspan.open("talk.handspan").table().person)


def test_an_audit_is_labelled_by_clicks(talk, review):
    page, labels = review("talk.handspan", "--audit"), pd.read_csv("talk.truth.csv")
    for done in range(1, 4):
        for row in labels[labels.frame == shown_frame(page)].itertuples():
            page.mouse.click(*on_screen(page, row.x, row.y))
        page.keyboard.press("Enter")
        expect(page.locator("#panel h3")).to_contain_text(f"{done} frame")
    assert re.search(
        r"audit +100.0% of hands right .* 12 hands on 3 random frames", handspan.open("talk.handspan").info()
    )


def test_track_ask_waits_for_each_question(tmp_path, models, serve, visit):
    Mitten(lambda t: Moment(), 2).film(tmp_path / "empty.mp4")
    no_browser = os.environ | {"BROWSER": "true"}
    process, address = serve(
        "track", tmp_path / "empty.mp4", "-o", tmp_path / "empty.handspan", "--ask", env=no_browser
    )
    page = visit(address)
    expect(page.locator("#notice")).to_have_text("Tracking waits for you at frame 32 of 60")
    assert internals(handspan.open(tmp_path / "empty.handspan")).facts["reached"] == 32
    page.keyboard.press("n")
    expect(page.locator("#panel")).to_contain_text("from 32 to 59", timeout=20_000)
    assert process.poll() is None
    with saving(page):
        page.keyboard.press("n")
    assert process.wait(30) == 0
    assert handspan.open(tmp_path / "empty.handspan").table("answers").kind.tolist() == ["nobody"] * 2
