"""Killing `track`, `answer` and `export` at random moments."""

import random
import sqlite3
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import handspan
from benchmarks.material import DATA
from benchmarks.speed import HANDSPAN

FAULTS = ("answers lost", "runs unreadable", "outputs half written", "tracks changed")


def kill_at_random(video: Path, folder: Path, kills: int) -> dict[str, int]:
    folder.mkdir()
    run, answers, table = folder / "run.handspan", folder / "answers.csv", folder / "tracks.csv"
    commands = [
        ["track", video, "-o", run, "--again"],
        ["answer", run, answers],
        ["export", run, "-o", table, "--force"],
    ]
    chance, found, acknowledged = random.Random(0), Counter(dict.fromkeys(("kills", *FAULTS), 0)), set()
    usual_s: dict[int, float] = {}
    expected = handspan.track(video, folder / "undisturbed.handspan").table().query("part == 'face'")
    for turn in range(20 * kills):
        kind, frame = found["kills"] % 3 if turn >= 3 else turn, turn % expected.frame.max()
        answers.write_text(f"frame,person,part,state,x,y\n{frame},1,left_hand,hidden,,\n")
        began = time.perf_counter()
        with subprocess.Popen([*HANDSPAN, *commands[kind]], stdout=subprocess.DEVNULL) as process:
            try:
                # The first half of a short command is only starting up.
                process.wait(chance.uniform(0.4, 1.1) * usual_s[kind] if kind in usual_s else None)
            except subprocess.TimeoutExpired:
                process.kill()
                found["kills"] += 1
        usual_s.setdefault(kind, time.perf_counter() - began)
        acknowledged |= {frame} if kind == 1 and process.returncode == 0 else set()
        try:
            handspan.open(run).info()
            with closing(sqlite3.connect(run)) as database:
                found["runs unreadable"] += database.execute("PRAGMA integrity_check").fetchone() != ("ok",)
            opened = handspan.track(video, run)
        except handspan.HandspanError:
            found["runs unreadable"] += 1
            break
        found["answers lost"] += len(acknowledged - set(opened.table("answers").frame))
        found["tracks changed"] += not opened.table().query("part == 'face'").equals(expected)
        found["outputs half written"] += table.exists() and table.read_text().count("\n") != 1 + 4 * len(expected)
        if found["kills"] == kills:
            break
    return dict(found)


def kills(work: Path, peer: Path | None) -> Iterator[str]:
    found = kill_at_random(DATA / "talking" / "presenter.mp4", work / "kills", 50)
    yield from ("| " + " | ".join(map(str, row)) + " |" for row in (found, ["---"] * len(found), found.values()))
