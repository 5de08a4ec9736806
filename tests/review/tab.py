"""The review page as a test uses it. Each act follows a pause for thought, and waits until the page has settled."""

import json

import pytest

from tests.pages import OPENED

expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright").expect
expect.set_options(timeout=30_000)

THOUGHT_MS = 6000
SETTLED = """async () => {
    const { session } = await import("/session.js");
    const { isPlaying } = await import("/playback.js");
    const { wantedWindow } = await import("/timeline.js");
    const isSettled = () => {
        const { shot, current } = session;
        if (document.querySelector("#ending[open]") || isPlaying()) return true;
        if (document.querySelector("#status.saving")) return false;
        if (shot?.run !== session.run || shot.frame !== session.frame) return false;
        if (session.state.auditing || current.problem) return true;
        const [drawn, wanted] = [timeline.dataset, wantedWindow()];
        return [shot.revision, drawn.revision].every((revision) => revision === current.revision)
            && drawn.brief === String(session.mode === session.modes.questions)
            && Number(drawn.start) === wanted.start && Number(drawn.stop) === wanted.stop;
    };
    for (let tries = 0, calm = 0; calm < 2; calm = isSettled() ? calm + 1 : 0) {
        if (++tries > 3000) throw new Error("The page did not settle");
        await new Promise(requestAnimationFrame);
    }
}"""
DRAWN = """async () => {
    const { rings, labels } = (await import("/session.js")).session.stage.drawn;
    const about = ({ x, y, width, height }, { row, isStressed }) => ({ x, y, width, height, isStressed, ...row });
    return { rings: rings.map((ring) => about(ring, ring)), labels: labels.map((label) => about(label, label.ring)) };
}"""


class Tab:
    def __init__(self, page, service=None):
        self.page, self.service = page, service
        self.title, self.panel, self.saved, self.warning, self.stage = map(
            page.locator, ("#panel h2", "#panel", "#saved", "#warning", "#stage")
        )
        self.settle()

    def settle(self):
        self.page.evaluate(SETTLED)

    def think(self, ms=THOUGHT_MS):
        self.page.evaluate(f"think({ms})")

    def press(self, *keys, after_ms=THOUGHT_MS):
        for key in keys:
            self.think(after_ms)
            self.page.keyboard.press(key)
            self.settle()

    def click(self, place, slip=(0, 0), after_ms=THOUGHT_MS):
        """A locator, or a point on the screen."""
        self.think(after_ms)
        if hasattr(place, "click"):
            place.click()
        else:
            self.page.mouse.move(*place)
            self.page.mouse.down()
            self.page.mouse.move(place[0] + slip[0], place[1] + slip[1], steps=2)
            self.page.mouse.up()
        self.settle()

    def drag(self, start, end):
        self.click(start, (end[0] - start[0], end[1] - start[1]))

    def type(self, field, text):
        (self.page.locator(field) if isinstance(field, str) else field).fill(str(text))
        self.press("Enter")

    def browse(self, frame):
        self.press("b", "Escape")
        self.type("#frame", frame)
        assert self.frame == frame

    def reload(self):
        self.page.reload()
        self.page.evaluate(OPENED)
        self.settle()

    @property
    def frame(self):
        return int(self.stage.get_attribute("data-frame"))

    def on_screen(self, x, y, canvas="#stage"):
        view, box = json.loads(self.page.get_attribute(canvas, "data-view")), self.page.locator(canvas).bounding_box()
        return (
            box["x"] + box["width"] / 2 + (x + 0.5 - view["x"]) * view["scale"],
            box["y"] + box["height"] / 2 + (y + 0.5 - view["y"]) * view["scale"],
        )

    def drawn(self, what):
        """The `rings` or `labels` on the stage, each with its row and its box on the screen."""
        box = self.stage.bounding_box()
        return [
            each | {"x": each["x"] + box["x"], "y": each["y"] + box["y"]} for each in self.page.evaluate(DRAWN)[what]
        ]

    def middle(self, person, part, of="rings"):
        (found,) = (each for each in self.drawn(of) if (each.get("person"), each.get("part")) == (person, part))
        return found["x"], found["y"]

    def strip(self, kind, person="", part=""):
        return self.page.locator(f".strip[data-kind={kind}][data-person='{person}'][data-part='{part}']")

    def on_strip(self, strip, frame):
        """Where a frame begins."""
        strip.scroll_into_view_if_needed()
        box, (start, stop) = strip.bounding_box(), self.window
        return box["x"] + box["width"] * (frame - start) / (stop - start), box["y"] + box["height"] / 2

    @property
    def window(self):
        return [int(self.page.get_attribute("#timeline", f"data-{edge}")) for edge in ("start", "stop")]
