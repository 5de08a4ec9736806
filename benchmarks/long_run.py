"""Every command and page action on runs of ten seconds, six minutes and one hour."""

import json
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import handspan
from benchmarks.browser import launch_chromium
from benchmarks.material import FPS, head_worn_pair, repeated
from benchmarks.speed import HANDSPAN, Cost, measure
from handspan.model.evidence import Chunk, Evidence
from handspan.run import internals
from handspan.runs.solving import solve_run

TRIES = 25
# Milliseconds from an input event to the next image being drawn, as the page's own clock has it.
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


@cache
def long_run(work: Path, seconds: int) -> Path:
    """The 1080p pair over and over. Its evidence is copied rather than tracked anew, and then solved as usual.

    Beside it is simulated gaze at 200 Hz, as Pupil Cloud writes it.
    """
    short = handspan.track(head_worn_pair(work.parent / "pair.mp4", repeats=2), work / "pair.handspan")
    length = min(len(short.frames), seconds * FPS)
    repeats = -(-seconds * FPS // length)
    video = repeated(work / f"{seconds}.mp4", work.parent / "pair.mp4", repeats)
    run = handspan.track(video, work / f"{seconds}.handspan", end=length / FPS)
    ranges = [range(*row) for row in internals(run).file.query("SELECT start, stop FROM chunks")]
    pieces = [internals(run).file.evidence(frames) for frames in ranges]
    tracks = 1 + max(int(table["tracklet"].max(initial=0)) for piece in pieces for table in piece[1:])
    for turn in range(1, repeats):
        shift = turn * length
        moved = [Evidence(*(_shifted(table, shift, turn * tracks) for table in piece)) for piece in pieces]
        internals(run).file.add_chunks(
            [
                Chunk(range(r.start + shift, r.stop + shift), e, {}, Evidence.empty())
                for r, e in zip(ranges, moved, strict=True)
            ]
        )
    internals(run).file.set_facts(frames=[0, repeats * length])
    solve_run(internals(run).file)
    _write_gaze(run.path.with_suffix(".gaze"), handspan.open(run.path))
    return run.path


def _write_gaze(folder: Path, run: handspan.Run) -> None:
    """Looks of a third of a second at any part of anyone, with noise."""
    chance, tracks = np.random.default_rng(0), run.table()
    times = np.arange(0, run.times[run.frames[-1]], 0.005)
    rows = tracks.frame.searchsorted((times[::64] * FPS).astype(int)) + chance.integers(0, 8, len(times[::64]))
    points = tracks[["x", "y"]].fillna(99).to_numpy()[rows.clip(max=len(tracks) - 1)].repeat(64, axis=0)[: len(times)]
    x, y = (points + chance.normal(0, 3, points.shape)).round(3).T
    ids = {"section id": "f" * 36, "recording id": "b" * 36}
    gaze = {"timestamp [ns]": 1_750_000_000 * 10**9 + (times * 1e9).astype(int), "gaze x [px]": x, "gaze y [px]": y}
    more = {"worn": 1.0, "fixation id": "", "blink id": "", "azimuth [deg]": x / 17, "elevation [deg]": y / 17}
    folder.mkdir()
    pd.DataFrame(ids | gaze | more).to_csv(folder / "gaze.csv", index=False)
    stamps = {"timestamp [ns]": 1_750_000_000 * 10**9 + (run.times * 1e9).astype(int)}
    pd.DataFrame(ids | stamps).to_csv(folder / "world_timestamps.csv", index=False)
    lens = {
        "camera_matrix": [[914, 0, 960], [0, 914, 540], [0, 0, 1]],
        "dist_coefs": [[-0.13, 0.11, 0, 0, 0, 0.17, 0.05, 0.03]],
    }
    (folder / "scene_camera.json").write_text(json.dumps(lens))


def _with_gaze(run: Path) -> Path:
    if "gaze" not in internals(handspan.open(run)).facts:
        handspan.open(run).gaze(run.with_suffix(".gaze"))
    return run


def every_command(work: Path, peer: Path | None) -> Iterator[str]:
    out = work / "out"
    (answers := work / "answers.csv").write_text("frame,person,part,state,x,y\n100,1,left_hand,hidden,,\n")
    tables = ("tracks", "gaze", "fixations", "gaze_summary", "gaze_margins", "gestures", "phases")
    formats = {"elan": "eaf", "textgrid": "TextGrid", "cvat": "xml", "coco": "json", "deeplabcut": "csv"}
    commands = {
        "`gaze`: read and store": "gaze {run} {gaze}",
        **{f"`{name}`": f"{name} {{run}}" for name in ("info", "questions", "people")},
        "`answer`": f"answer {{run}} {answers}",
        **{f"`export` {name}, CSV": f"export {{run}} --what {name} -o {out}.csv --force" for name in tables},
        "`export` landmarks, Parquet": f"export {{run}} --what landmarks -o {out}.parquet --force",
        **{
            f"`export` as {name}": f"export {{run}} --format {name} -o {out}.{end} --force"
            for name, end in formats.items()
        },
        "`import`": f"import {{run}} {out}.eaf",
        "`agree` of that file and the run": f"agree {{run}} {out}.eaf",
        "`pair`, by events": f"pair {{run}} {{run}} -o {out} --partner-a 1 --partner-b 2 --event 1 1 --force",
        "`report`": f"report {{run}} -o {out}.html --force",
        "Python: add gaze, and its table": "r = handspan.open('{run}'); r.gaze('{gaze}'); r.table('gaze')",
        "Python: tracks table": "handspan.open('{run}').table()",
        "Python: HTML summary": "handspan.open('{run}')._repr_html_()",
        "Python: `plot`, drawn": "handspan.open('{run}').plot()._repr_png_()",
        "Python: `show`, drawn": "handspan.open('{run}').show(200)._repr_png_()",
        "Python: `to_xarray`": "handspan.open('{run}').to_xarray()",
    }
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    for seconds in (10, 360, 3600):
        run = long_run(work, seconds)
        for name, template in commands.items():
            text = template.format(run=run, gaze=run.with_suffix(".gaze"))
            command = (
                [sys.executable, "-c", f"import handspan; {text}"] if "Python" in name else [*HANDSPAN, *text.split()]
            )
            costs[name].append(measure(*command))
    yield "| Seconds (peak MB) | 10 s | 6 minutes | 1 hour | Hour over 6 minutes: time | memory |"
    yield "|---|---|---|---|---|---|"
    for name, (_, short, long) in costs.items():
        cells = " | ".join(f"{cost.seconds:.2f} ({cost.megabytes:.0f})" for cost in costs[name])
        yield f"| {name} | {cells} | {long.seconds / short.seconds:.1f} | {long.megabytes / short.megabytes:.2f} |"


def _shifted(table: np.ndarray, frames: int, tracks: int) -> np.ndarray:
    table = table.copy()
    for name, step in (("frame", frames), ("frames", frames), ("tracklet", tracks)):
        if name in table.dtype.names:
            table[name] += step
    return table


def the_page(work: Path, peer: Path | None) -> Iterator[str]:
    for seconds in (10, 3600):
        yield from _page_on(_with_gaze(long_run(work, seconds)), seconds)


def _page_on(run: Path, seconds_of_video: int) -> Iterator[str]:
    yield f"| The page, on {seconds_of_video} s | Median | 95th percentile |"
    yield "|---|---|---|"
    opened = handspan.open(run)  # questions about people take other keys than are timed here
    if of_people := [asked for asked in opened.questions() if asked.part is None]:
        internals(opened).add_answers(
            lambda maker: (
                maker.skip(each) if each.person else maker.nobody(each.start_frame, each.end_frame, each.x, each.y)
                for each in of_people
            )
        )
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
                yield from _page_actions(page, seconds_of_video * FPS)
            finally:
                server.kill()


def _page_actions(page: Any, frames: int) -> Iterator[str]:
    chance, sides = random.Random(0), cycle((-1, 1))

    def click() -> None:
        """At random near the person, where mostly no stored hand explains it, so that images must be read."""
        box, view = page.locator("#stage").bounding_box(), json.loads(page.get_attribute("#stage", "data-view"))
        # To either side in turn, since the page takes two quick clicks in one place for a double click.
        x, y = next(sides) * (10 + 90 * view["scale"] * chance.random()), 100 * view["scale"] * chance.uniform(-1, 1)
        page.mouse.click(box["x"] + box["width"] / 2 + x, box["y"] + box["height"] / 2 + y)

    def jump() -> None:
        page.fill("#frame", str(chance.randrange(2 * TRIES, frames - 2 * TRIES)))
        page.press("#frame", "Enter")

    page.evaluate(STOPWATCH)
    for name, action, thinking_ms in (
        ("From a confirmation to the next question", lambda: page.keyboard.press("Enter"), 700),
        ("The same, from a click that is followed on the pictures, after half a second of thought", click, 500),
        ("The same, after two seconds of thought", click, 2000),
        ("Stepping forward", lambda: page.keyboard.press("ArrowRight"), 150),
        ("Stepping back", lambda: page.keyboard.press("ArrowLeft"), 150),
        ("Jumping to any frame", jump, 150),
    ):
        if frames < 1000 and thinking_ms >= 500:  # so short a run has too few questions
            continue
        if name.startswith("Stepping"):
            page.keyboard.press("b")
            jump()
        page.wait_for_timeout(1500)
        page.evaluate("laps.length = 0")
        for count in range(1, TRIES + 1):
            action()
            give_up = time.monotonic() + 30
            while page.evaluate("laps.length") < count:
                assert time.monotonic() < give_up, f"{name}: the picture did not change"
                page.wait_for_timeout(20)
            page.wait_for_timeout(thinking_ms)
        median, high = np.percentile(page.evaluate("laps"), [50, 95])
        yield f"| {name} | {median:.0f} ms | {high:.0f} ms |"
