import contextlib
import gzip
import os
import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import handspan
from benchmarks.kills import kill_at_random
from handspan.demo.figure import Look
from handspan.demo.scene import Moment
from handspan.eyetrackers.neon import NEON
from tests.gaze import vendors
from tests.helpers import COMMAND, cli
from tests.tracking.scripts import LEFT_UP, alone, person, share_wrong

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 40))


def test_kills_lose_no_answer_and_spoil_no_file(talk, models):
    outcome = kill_at_random(Path("talk.mp4"), Path("kills"), 6)
    assert outcome == {
        "kills": 6,
        "answers lost": 0,
        "runs unreadable": 0,
        "outputs half written": 0,
        "tracks changed": 0,
    }


def test_processes_that_answer_at_once_lose_nothing_that_they_acknowledged(talk):
    processes = {}
    for frame in range(10, 170, 30):
        Path(f"{frame}.csv").write_text(f"frame,person,part,state,x,y\n{frame},1,left_hand,hidden,,\n")
        command = [*COMMAND, "answer", "talk.handspan", f"{frame}.csv"]
        processes[frame] = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    said = {frame: process.communicate()[1] for frame, process in processes.items()}
    saved = {frame for frame, process in processes.items() if process.returncode == 0}
    assert set(handspan.open("talk.handspan").table("answers").frame) == saved != set()
    assert all("changed elsewhere" in said[frame] for frame in said.keys() - saved)


@pytest.mark.parametrize(
    "command",
    [
        "export talk.handspan -o kept.eaf",
        "export talk.handspan --format coco -o kept.json",
        "report talk.handspan -o kept.html",
    ],
)
def test_a_full_disk_leaves_the_earlier_file(looked, command, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # or Python would cache half a module
    path = Path(command.split()[-1])
    path.write_text("earlier")
    before = set(Path().iterdir())
    done = cli(*command.split(), "--force", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)))
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "disk is full" in done.stderr
    assert (path.read_text(), set(Path().iterdir())) == ("earlier", before)


def test_4k(film):
    assert share_wrong(film(lambda t: alone(LEFT_UP, face=(1900, 420), width=260), 0.4, (3840, 2160))) == 0


def test_ten_people(film):
    shirts = np.random.default_rng(0).integers(30, 230, (10, 3)).tolist()
    looks = [
        Look((228 - 11 * n, 178 - 10 * n, 146 - 9 * n), (40, 30, 20), tuple(shirt)) for n, shirt in enumerate(shirts)
    ]
    figures = {
        str(n): person(LEFT_UP, look=look, face=(200 + 380 * (n % 5), 80 + 540 * (n // 5)), width=52)
        for n, look in enumerate(looks)
    }
    run = film(lambda t: Moment(figures), 1.5, (1920, 1080))
    assert len(set(run.table().person)) == 10
    assert share_wrong(run) < 0.05
    assert run.table("gestures").empty


def damaged(data, random):
    """Cut short, or with a few bytes changed, repeated or left out."""
    data = bytearray(data)
    for _ in range(random.integers(1, 4)):
        start = int(len(data) * random.random() ** 2)
        stop = start + int(random.choice([1, 1, 4, 30, len(data)]))
        data[start:stop] = [b"", random.bytes(stop - start)[:8], data[start:stop] * 2, b"9" * 25, b"-", b"nan", b"[]"][
            random.integers(7)
        ]
    return bytes(data)


def fuzz(files, read, rounds):
    """Damage gives a result or a plain refusal, and never a traceback or a warning."""
    random, refused = np.random.default_rng(0), 0
    for path in files:
        whole = path.read_bytes()
        for _ in range(rounds):
            inside = path.suffix == ".gz" and random.random() < 0.8
            path.write_bytes(
                gzip.compress(damaged(gzip.decompress(whole), random)) if inside else damaged(whole, random)
            )
            try:
                read()
            except handspan.HandspanError:
                refused += 1
        path.write_bytes(whole)
    assert refused > 0


def neon(folder, video, gaze):
    return vendors.neon(folder, [(video, 0)], gaze)


@pytest.mark.parametrize(
    "write",
    [
        neon,
        vendors.cloud,
        vendors.core,
        vendors.player_export,
        vendors.glasses_3,
        vendors.glasses_2,
        vendors.pro_lab,
        vendors.begaze,
        vendors.old_begaze,
    ],
)
def test_fuzzed_recordings(talk, monkeypatch, write):
    monkeypatch.setattr("handspan.eyetrackers.neon.NEON", NEON._replace(size=(960, 540)))
    run, path = (
        handspan.open("talk.handspan"),
        write(Path("rec"), Path("talk.mp4"), pd.read_csv("talk.gaze.csv").to_numpy()[180:230]),
    )
    files = [file for file in sorted(path.rglob("*")) if file.is_file() and file.suffix != ".mp4"] or [path]
    run.gaze(path)
    fuzz(files, lambda: (run.gaze(path), run.table("gaze_summary"), run.summary()), ROUNDS // len(files))


def test_fuzzed_elan_files(looked):
    looked.export("talk.eaf")

    def read():
        with contextlib.suppress(handspan.HandspanError):
            looked.export("more.eaf", into="talk.eaf", force=True)
        with contextlib.suppress(handspan.HandspanError):
            handspan.agree("talk.eaf", "whole.eaf")
        looked.import_elan("talk.eaf")

    shutil.copy("talk.eaf", "whole.eaf")
    fuzz([Path("talk.eaf")], read, 2 * ROUNDS)
