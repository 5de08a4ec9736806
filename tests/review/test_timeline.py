"""Spans, the ruler, playback and the page's layout."""

import numpy as np
import pytest

from tests.review.tab import expect
from tests.review.test_browsing import number_on_screen

LEFT = "person == '2' and hand == 'left_hand'"


def edges(run, table="gestures"):
    return run.table(table).query(LEFT)[["start_s", "end_s"]].round(3).values.tolist()


def test_of_gestures_that_touch_only_the_marked_one_is_edited(run, review):
    run.answer_gesture(2, "left_hand", 0, 6, made=False)
    for start_s in (2, 3, 4):
        run.answer_gesture(2, "left_hand", start_s, start_s + 1)
    tab = review()
    tab.browse(100)
    strip = tab.strip("gestures", 2, "left_hand")
    expect(strip.locator(".span")).to_have_count(3)
    tab.click(tab.middle(2, "left_hand"))
    tab.press("d")
    expect(tab.warning).to_contain_text("Choose a gesture")
    tab.press("[", "Escape")
    assert edges(run) == [[2, 3], [3, 4], [4, 5]]

    tab.click(tab.on_strip(strip, 100))
    expect(tab.page.get_by_label("Start of the span")).to_have_value("0:03.000")
    expect(tab.panel).to_contain_text("1.000 s, frames 90 to 119")
    tab.type("#frame", 80)
    tab.press("[")
    expect(tab.warning).to_contain_text("would run into another gesture")
    expect(tab.page.get_by_label("Start of the span")).to_have_value("0:03.000")
    tab.type("#frame", 105)
    tab.press("[")
    assert edges(run) == [[2, 3], [3.5, 4], [4, 5]]
    tab.press("d", "d")
    assert edges(run) == [[2, 3], [4, 5]]


def test_gestures_and_phases_are_drawn_out_dragged_and_typed(run, review):
    run.answer_gesture(2, "left_hand", 0, 6, made=False)
    tab = review()
    tab.browse(0)
    gestures, phases = (tab.strip(kind, 2, "left_hand") for kind in ("gestures", "phases"))
    tab.drag(tab.on_strip(gestures, 75), tab.on_strip(gestures, 150))
    assert edges(run) == []
    tab.press("u")
    assert edges(run) == [[2.5, 5]]
    tab.drag(tab.on_strip(gestures, 75), tab.on_strip(gestures, 60))
    tab.type(tab.page.get_by_label("End of the span"), "5,5")
    assert edges(run) == [[2, 5.5]]
    expect(tab.saved).to_have_text("Saved: person 2's left hand makes a gesture from 0:02.000 to 0:05.500.")

    tab.drag(tab.on_strip(phases, 105), tab.on_strip(phases, 120))
    tab.press("3")
    expect(tab.page.locator("#span-title")).to_have_text("Phase: hold")
    tab.press("4")
    assert run.table("phases").query(f"{LEFT} and abs(start_s - 3.5) < 0.01").phase.item() == "retraction"
    tab.drag(tab.on_strip(phases, 10), tab.on_strip(phases, 30))
    tab.press("2")
    expect(tab.warning).to_contain_text("no gesture in that time")


def test_a_gesture_for_an_untracked_wearer_is_refused(run, review):
    tab = review()
    tab.browse(50)
    tab.press("w", "u")
    expect(tab.warning).to_contain_text("Not saved. Gestures are measured against the torso")
    assert (tab.saved.inner_text(), len(run.table("answers"))) == ("", 0)


def test_fixations_and_phases_are_stepped_through(looked, review):
    tab = review()
    tab.browse(0)
    start = tab.page.get_by_label("Start of the span")
    fixations = looked.table("fixations")
    for key, place in ((".", 0), (".", 1), (".", 2), (",", 1)):
        tab.press(key)
        expect(start).to_have_value(f"0:{fixations.start_s[place]:06.3f}")
    expect(tab.title).to_have_text("Fixation: person 1's face")
    tab.press("ArrowDown")
    expect(tab.page.locator("#span-title")).to_have_text("Gesture")
    tab.press("ArrowDown")
    expect(tab.page.locator("#span-title")).to_contain_text("Phase: ")
    assert looked.table("answers").empty


def test_the_ruler_the_typed_time_and_the_waveform_follow_real_times(numbered, review):
    tab = review(numbered.path)
    tab.browse(0)
    sound = tab.strip("sound")
    ticks = tab.page.locator("#ruler span")
    assert ticks.all_inner_texts()[:3] == ["0:00.0", "0:00.5", "0:01.0"]
    for label, frame in (("0:01.0", 25), ("0:02.0", 40), ("0:03.0", 52.5)):
        assert ticks.get_by_text(label).bounding_box()["x"] == pytest.approx(tab.on_strip(sound, frame)[0], abs=1.5)
    for typed, frame in (("2", 40), ("0:01,04", 26), ("00:00:03.530", 59)):
        tab.type("#time", typed)
        assert tab.frame == frame
    tab.type("#time", "soon")
    expect(tab.warning).to_contain_text("Type a time")
    expect(tab.page.locator("#time")).to_have_value("0:03.520")
    row = tab.page.evaluate("[...waveform.getContext('2d').getImageData(0, 4, waveform.width, 1).data]")
    loud = np.array(row[3::4]) > 0
    assert loud.argmax() / len(loud) == pytest.approx(40 / 60, abs=0.02)


def test_playback_has_sound_loops_slowly_and_pauses_on_an_exact_frame(numbered, review):
    tab = review(numbered.path)
    tab.browse(40)
    tab.press("v", "<")
    sound = tab.strip("sound")
    tab.drag(tab.on_strip(sound, 42), tab.on_strip(sound, 45))
    tab.page.evaluate("""() => {
        [window.frames_, window.rates] = [[], []];
        new MutationObserver(() => frames_.at(-1) != stage.dataset.frame && frames_.push(Number(stage.dataset.frame)))
            .observe(stage, { attributes: true });
        const { start } = AudioBufferSourceNode.prototype;
        AudioBufferSourceNode.prototype.start = function (...times) {
            rates.push([this.playbackRate.value, Math.max(...this.buffer.getChannelData(0))]);
            start.apply(this, times);
        };
    }""")
    tab.press("Shift+Space")
    while tab.page.evaluate("rates.length") < 2:
        tab.page.wait_for_timeout(50)
    tab.press("Space", after_ms=0)
    assert number_on_screen(tab) == tab.frame == int(tab.page.input_value("#frame"))
    assert set(tab.page.evaluate("frames_.slice(1)")) <= {42, 43, 44}
    assert tab.page.evaluate("rates[0]") == [0.5, pytest.approx(1, abs=0.3)]


def test_the_page_fits_a_small_screen_and_a_reload_keeps_the_place(looked, review):
    name = "Wilhelmina van der Westhuizen-Oyelaran"
    looked.name(1, name)
    tab = review()
    page, timeline = tab.page, tab.page.locator("#timeline")
    for button in page.locator("header button, #transport button, #panel .choices button").all():
        expect(button).to_be_in_viewport(ratio=1)
    tab.browse(95)
    assert timeline.evaluate("(box) => box.scrollHeight - box.clientHeight") == 0
    assert tab.stage.bounding_box()["height"] > 300
    assert page.get_by_text(f"{name} right").evaluate("(box) => box.scrollWidth <= box.clientWidth")
    assert page.evaluate("[document.body.scrollWidth, document.body.scrollHeight]") == [1366, 650]

    height, divider = timeline.bounding_box()["height"], page.locator("#divider").bounding_box()
    tab.click((300, divider["y"] + 4), slip=(0, 60))
    assert timeline.bounding_box()["height"] == pytest.approx(height - 60, abs=5)
    tab.click(page.locator("#timeline-in"))
    tab.press("l", ".", "+", "<")
    expect(page.locator("#span-title")).to_have_text("Gesture")

    def place():
        texts = [page.input_value(field) for field in ("#frame", "#speed", "[aria-label='Start of the span']")]
        return texts, tab.window, timeline.bounding_box(), tab.stage.get_attribute("data-view"), tab.title.inner_text()

    tab.settle()
    before = place()
    tab.reload()
    assert place() == before
    tab.press("?")
    expect(page.locator("#help")).to_contain_text("Swap left and right")
    expect(page.locator("#help")).to_be_in_viewport(ratio=1)
