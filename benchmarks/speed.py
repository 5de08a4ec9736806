"""Whole processes, timed from outside. Nothing else should be running."""

import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import handspan
from benchmarks.material import DATA, FPS, SHARED, clips, head_worn_pair, joined_talks, repeated
from handspan.model.tracks import WEARER
from handspan.run import internals

HANDSPAN = [sys.executable, "-m", "handspan"]
ROUNDS = 3
STOPWATCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(*command: str | Path) -> Cost:
    """By way of a small process, since a child's peak memory begins at that of its parent."""
    seconds, kilobytes = map(float, subprocess.check_output([sys.executable, "-c", STOPWATCH, *command]).split())
    return Cost(seconds, kilobytes / (1e6 if sys.platform == "darwin" else 1e3))


def to_table(video: Path, work: Path, *options: str) -> Cost:
    """Both commands that take a user from a video to the tracks table."""
    run = work / "timed.handspan"
    run.unlink(missing_ok=True)
    tracking = measure(*HANDSPAN, "track", video, "-o", run, *options)
    export = measure(*HANDSPAN, "export", run, "--what", "tracks", "-o", work / "timed.csv", "--force")
    return Cost(tracking.seconds + export.seconds, max(tracking.megabytes, export.megabytes))


def beside_the_peer(work: Path, peer: Path | None) -> Iterator[str]:
    variants = {
        "Handspan": [],
        "Handspan `--precision f32`": ["--precision", "f32"],
        "`--finder faces`": ["--finder", "faces"],
        "`--method skin`": ["--method", "skin"],
    }
    yield from _race("720p", joined_talks(work.parent / "talks.mp4"), variants, work, peer)


def small_images(work: Path, peer: Path | None) -> Iterator[str]:
    video = joined_talks(work.parent / "small-talks.mp4", (320, 240))
    yield from _race("320x240", video, {"`--method psm`": ["--method", "psm"]}, work, peer)


def _race(size: str, video: Path, variants: dict[str, list[str]], work: Path, peer: Path | None) -> Iterator[str]:
    for options in variants.values():
        to_table(video, work, "--end", "3", *options)  # the first use on a machine compiles the networks
    times: dict[str, list[float]] = {name: [] for name in ["Holistic"] * bool(peer) + list(variants)}
    for _ in range(ROUNDS):
        if peer:
            times["Holistic"].append(measure(peer, SHARED / "holistic.py", work / "peer", video).seconds)
        for name, options in variants.items():
            times[name].append(to_table(video, work, *options).seconds)
    yield f"| Three talks, 2,019 frames at {size} | Seconds, median (range) | Times faster |"
    yield "|---|---|---|"
    for name, seconds in times.items():
        median = statistics.median(seconds)
        ratio = f"{statistics.median(times['Holistic']) / median:.1f}" if peer else ""
        yield f"| {name} | {median:.2f} ({min(seconds):.2f} to {max(seconds):.2f}) | {ratio} |"


def head_worn(work: Path, peer: Path | None) -> Iterator[str]:
    short = head_worn_pair(work.parent / "pair.mp4", repeats=2)
    yield "| Two people at 1080p | Times real time | Peak memory, MB | Run file, MB an hour | People |"
    yield "|---|---|---|---|---|"
    for video in (short, repeated(work / "long.mp4", short, 10)):
        cost, run = to_table(video, work), handspan.open(work / "timed.handspan")
        seconds = len(run.frames) / FPS
        size = run.path.stat().st_size / 1e6 * 3600 / seconds
        people = sum(person != WEARER for person, _ in internals(run).facts["people"])
        yield f"| {seconds:.0f} s | {seconds / cost.seconds:.1f} | {cost.megabytes:.0f} | {size:.0f} | {people} |"


def six_people(work: Path, peer: Path | None) -> Iterator[str]:
    video = repeated(work / "six.mp4", DATA / "groups" / "family-porch.mp4", 3)
    yield "| Six people at 720p | Times real time | Peak memory, MB |"
    yield "|---|---|---|"
    for finder in ("people", "faces"):
        cost, times = to_table(video, work, "--finder", finder), handspan.open(work / "timed.handspan").times
        yield f"| `--finder {finder}` | {(times[-1] - times[0]) / cost.seconds:.1f} | {cost.megabytes:.0f} |"


def batches(work: Path, peer: Path | None) -> Iterator[str]:
    """`batch` also writes every table; the single `track` writes none."""
    talks = joined_talks(work.parent / "talks.mp4")
    copies = [work / f"talks{number}.mp4" for number in range(8)]
    for number, copy in enumerate(copies):  # with padding, or a batch would track only one of them
        copy.write_bytes(talks.read_bytes() + bytes(8 + number))
    studies = {
        "8 recordings of 67 s": copies,
        "1 of 269 s and 2 of 67 s": [repeated(work / "long.mp4", talks, 4), *copies[:2]],
        "34 clips of 1 to 46 s": [*clips("actions"), *clips("signing")],
    }
    yield "| Frames a second | `track`, one after another | `batch` | Seconds to repeat the batch |"
    yield "|---|---|---|---|"
    for name, videos in studies.items():
        shutil.rmtree(work / "study", ignore_errors=True)
        single = sum(
            measure(*HANDSPAN, "track", video, "-o", work / "one.handspan", "--again").seconds for video in videos
        )
        together = measure(*HANDSPAN, "batch", *videos, "-o", work / "study").seconds
        again = measure(*HANDSPAN, "batch", *videos, "-o", work / "study").seconds
        frames = sum(len(handspan.open(run).frames) for run in (work / "study").rglob("*.handspan"))
        rates = " | ".join(f"{frames / seconds:.0f}" for seconds in (single, together))
        yield f"| {name} | {rates} | {again:.1f} |"


def starting(work: Path, peer: Path | None) -> Iterator[str]:
    video = head_worn_pair(work.parent / "pair.mp4", repeats=2)
    commands: dict[str, list[str | Path]] = {
        "`handspan --help`": ["--help"],
        "`track` of the first frame, to the end of the process": [
            "track",
            video,
            "-o",
            work / "one.handspan",
            "--again",
            "--end",
            "0.01",
        ],
    }
    yield "| Start | Seconds, median of 5 |"
    yield "|---|---|"
    for name, command in commands.items():
        yield f"| {name} | {statistics.median(measure(*HANDSPAN, *command).seconds for _ in range(5)):.2f} |"
