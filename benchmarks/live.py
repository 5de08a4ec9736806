"""The causal tracker and `handspan live`."""

import socket
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from pythonosc.osc_bundle import OscBundle

import handspan
from benchmarks.accuracy import PUBLISHED_BEST
from benchmarks.material import DATA, FPS, clips, joined_talks, reference_scorer, repeated
from benchmarks.speed import HANDSPAN
from fitting.heads.folds import left_out
from handspan.video.opening import open_source


def follow(video: Path, method: str = "neural") -> tuple[list[dict[str, object]], np.ndarray]:
    """The rows of tracks, and the milliseconds of each update."""
    tracker, rows, seconds = handspan.Tracker(method), [], []
    for image in open_source(video).images():
        rgb, started = image.rgb(), time.perf_counter()
        people = tracker.update(rgb, image.time_s)
        seconds.append(time.perf_counter() - started)
        rows += [vars(part) for person in people for part in person.parts.values()]
    return rows, 1000 * np.array(seconds)


def update_beside_the_peer(work: Path, peer: Path | None) -> Iterator[str]:
    yield "| Milliseconds a frame, 720p | Holistic's mean | Median | 95th percentile | Shares of Holistic's |"
    yield "|---|---|---|---|---|"
    others = [DATA / "talking" / f"{name}.mp4" for name in ("interview-1", "no-face", "podium", "stage")]
    for name, videos in (
        ("Three talks", [joined_talks(work.parent / "talks.mp4")]),
        ("The other four of `talking`", others),
    ):
        ours = [follow(video)[1] for video in videos]
        script = Path(__file__).with_name("peer_update.py")
        means = [
            float(subprocess.run([peer, script, video], capture_output=True).stdout) if peer else np.nan
            for video in videos
        ]
        theirs = np.average(means, weights=list(map(len, ours)))
        median, high = np.percentile(np.concatenate(ours), [50, 95])
        yield f"| {name} | {theirs:.1f} | {median:.1f} | {high:.1f} | {median / theirs:.2f}, {high / theirs:.2f} |"


def causal_wrong_hands(work: Path, peer: Path | None) -> Iterator[str]:
    scorer = reference_scorer()
    yield "| Wrong hands | Holistic's best | `neural` | `skin` | `psm` |"
    yield "|---|---|---|---|---|"
    for name in ("talking", "signing", "actions", "scenes"):
        wrong = []
        for method in ("neural", "skin", "psm"):
            (folder := work / f"causal-{name}-{method}").mkdir()
            for clip in clips(name):
                with left_out(clip.stem):
                    rows = follow(clip, method)[0]
                pd.DataFrame(rows or {"frame": []}).to_csv(folder / f"{clip.stem}.csv", index=False)
            wrong.append(sum(scorer["score_set"](DATA / name, folder).values(), Counter())["wrong"])
        yield f"| `{name}` | {PUBLISHED_BEST[name]} | {' | '.join(map(str, wrong))} |"


def _listen(video: Path) -> np.ndarray:
    """For each bundle that arrives: its frame, milliseconds since that frame was due, and the sender's MB."""
    rows, megabytes = [], 0.0
    with socket.socket(type=socket.SOCK_DGRAM) as listener, socket.socket(type=socket.SOCK_DGRAM) as for_bones:
        for each in (listener, for_bones):
            each.bind(("127.0.0.1", 0))
        listener.settimeout(3)
        osc, vmc = (f"127.0.0.1:{each.getsockname()[1]}" for each in (listener, for_bones))
        with psutil.Popen([*HANDSPAN, "live", video, "--osc", osc, "--vmc", vmc], stderr=subprocess.DEVNULL) as process:
            while True:
                try:
                    data, now = listener.recv(65536), time.time()
                except TimeoutError:
                    return np.array(rows)
                frame, captured, *_ = OscBundle(data)
                megabytes = process.memory_info().rss / 1e6 if len(rows) % 100 == 0 else megabytes
                rows.append((frame.params[0], 1000 * (now - captured.params[0]), megabytes))


def _lines(rows: np.ndarray, pieces: dict[str, range]) -> Iterator[str]:
    yield "| Frames | Sent | Median latency, ms | 95th percentile | MB at the end |"
    yield "|---|---|---|---|---|"
    for name, frames in pieces.items():
        own = rows[(rows[:, 0] >= frames.start) & (rows[:, 0] < frames.stop)]
        median, high = np.percentile(own[:, 1], [50, 95])
        yield f"| {name} | {len(own)} of {len(frames)} | {median:.1f} | {high:.1f} | {own[-1, 2]:.0f} |"


def latency(work: Path, peer: Path | None) -> Iterator[str]:
    video = joined_talks(work.parent / "talks.mp4")
    yield from _lines(_listen(video), {"Three talks": range(len(open_source(video).times))})


def half_an_hour(work: Path, peer: Path | None) -> Iterator[str]:
    rows = _listen(repeated(work / "half-an-hour.mp4", joined_talks(work.parent / "talks.mp4"), 27))
    yield from _lines(
        rows, {f"Minutes {m} to {m + 5}": range(60 * FPS * m, 60 * FPS * (m + 5)) for m in range(0, 30, 5)}
    )
