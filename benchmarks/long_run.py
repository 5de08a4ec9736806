"""The page and the commands on a run of one hour."""

import json
import random
import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import handspan
from benchmarks.browser import launch_chromium
from benchmarks.material import FPS, head_worn_pair, repeated
from benchmarks.speed import HANDSPAN, measure
from handspan.engine.solving import solve_run
from handspan.model.evidence import Chunk, Evidence

HOUR_FRAMES = 3600 * FPS
TRIES = 25
# Milliseconds from an input event to the next picture being drawn, as the page's own clock has it.
STOPWATCH = """() => {
    const stage = document.getElementById("stage");
    let pressed = null, before = null;
    window.laps = [];
    for (const type of ["keydown", "pointerup"]) {
        addEventListener(type, () => { pressed = performance.now(); before = stage.dataset.shown; }, true);
    }
    new MutationObserver(() => {
        if (pressed === null || stage.dataset.shown === before) return;
        laps.push(performance.now() - pressed);
        pressed = null;
    }).observe(stage, {attributes: true});
}"""


def hour_long_run(work: Path) -> Path:
    """The 1080p pair over and over. Its evidence is copied rather than tracked anew, and then solved as usual."""
    short = handspan.track(head_worn_pair(work.parent / "pair.mp4", repeats=2), work / "pair.handspan")
    length, repeats = len(short.frames), -(-HOUR_FRAMES // len(short.frames))
    video = repeated(work / "hour.mp4", work.parent / "pair.mp4", repeats)
    run = handspan.track(video, work / "hour.handspan", end=length / FPS)
    ranges = [range(*row) for row in run.file.query("SELECT start, stop FROM chunks")]
    pieces = [run.file.evidence(frames) for frames in ranges]
    tracks = 1 + max(int(table["track"].max(initial=0)) for piece in pieces for table in piece[1:])
    for turn in range(1, repeats):
        shift = turn * length
        moved = [Evidence(*(_shifted(table, shift, turn * tracks) for table in piece)) for piece in pieces]
        run.file.add_chunks(
            [Chunk(range(r.start + shift, r.stop + shift), e, {}) for r, e in zip(ranges, moved, strict=True)]
        )
    run.file.set_facts(frames=[0, repeats * length])
    solve_run(run.file)
    return run.path


def _shifted(table: np.ndarray, frames: int, tracks: int) -> np.ndarray:
    table = table.copy()
    for name, step in (("frame", frames), ("frames", frames), ("track", tracks)):
        if name in table.dtype.names:
            table[name] += step
    return table


def one_hour(work: Path, peer: Path | None) -> Iterator[str]:
    run = hour_long_run(work)
    yield "| One hour, two people, 1080p | Median | 95th percentile |"
    yield "|---|---|---|"
    command = [*HANDSPAN, "review", run, "--no-browser"]
    with launch_chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 860})
        started = time.perf_counter()
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                page.goto(re.findall(r"http://\S+", server.stderr.readline())[0])
                page.wait_for_selector("#stage[data-frame]")
                seconds = time.perf_counter() - started
                yield f"| From `handspan review` to the first question on screen | {seconds:.2f} s | |"
                yield from _page_actions(page)
            finally:
                server.kill()
    for name, arguments in {
        "`info`": ["info", run],
        "`questions`": ["questions", run],
        "`export` of tracks as CSV": ["export", run, "-o", work / "hour.csv"],
        "`export` of landmarks as Parquet": ["export", run, "--what", "landmarks", "-o", work / "hour.parquet"],
    }.items():
        yield f"| {name} | {measure(*HANDSPAN, *arguments).seconds:.2f} s | |"


def _page_actions(page: Any) -> Iterator[str]:
    chance = random.Random(0)

    def click() -> None:
        """At random near the person, where mostly no stored hand explains it, so that pictures must be read."""
        box, view = page.locator("#stage").bounding_box(), json.loads(page.get_attribute("#stage", "data-view"))
        x, y = (100 * view["scale"] * chance.uniform(-1, 1) for _ in range(2))
        page.mouse.click(box["x"] + box["width"] / 2 + x, box["y"] + box["height"] / 2 + y)

    def jump() -> None:
        page.fill("#frame", str(chance.randrange(1000, HOUR_FRAMES - 1000)))
        page.press("#frame", "Enter")

    page.evaluate(STOPWATCH)
    for name, action, thinking_ms in (
        ("From a confirmation to the next question", lambda: page.keyboard.press("Enter"), 700),
        ("The same, from a click that is followed on the pictures", click, 700),
        ("Stepping forward", lambda: page.keyboard.press("ArrowRight"), 150),
        ("Stepping back", lambda: page.keyboard.press("ArrowLeft"), 150),
        ("Jumping to any frame", jump, 150),
    ):
        if name.startswith("Stepping"):
            page.keyboard.press("b")
            jump()
        page.wait_for_timeout(1500)
        page.evaluate("laps.length = 0")
        for count in range(1, TRIES + 1):
            action()
            while page.evaluate("laps.length") < count:
                page.wait_for_timeout(20)
            page.wait_for_timeout(thinking_ms)
        median, high = np.percentile(page.evaluate("laps"), [50, 95])
        yield f"| {name} | {median:.0f} ms | {high:.0f} ms |"
