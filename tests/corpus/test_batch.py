import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import distributed
import pandas as pd
import psutil
import pytest

import handspan
from benchmarks.material import repeated
from handspan.run import internals
from tests.gaze import vendors
from tests.helpers import COMMAND, cli, refusal


@pytest.fixture
def study(talk):
    for name in ("data/étude 1", "data/b", "more/data/b"):
        Path(name).mkdir(parents=True)
    shutil.copy("talk.mp4", "data/étude 1/talk.mp4")
    shutil.copy("talk.gaze.csv", "data/étude 1")
    Path("data/b/broken.MP4").write_bytes(Path("talk.mp4").read_bytes()[:5000])
    Path("data/b/._talk.mp4").write_bytes(b"left by a Mac")
    for folder, times in (("data/b", 1), ("more/data/b", 2)):
        repeated(Path(folder) / "talk.mp4", Path("talk.mp4"), times)
    vendors.glasses_3(Path("data/tobii"), Path("talk.mp4"), pd.read_csv("talk.gaze.csv").to_numpy())
    Path("data/b/loop").symlink_to("..")


def stamps(folder):
    return {
        path: path.stat().st_mtime_ns for path in Path(folder).rglob("*") if path.suffix in (".handspan", ".parquet")
    }


def test_a_study(study, serve, visit, models):
    command = ["batch", "data", "more/data", "-o", "out", "--end", "3.5"]
    done = cli(*command)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (
        2,
        "handspan: out/status.csv: 1 of 5 recordings failed; this file says why.",
    )
    status = pd.read_csv("out/status.csv").set_index("recording")
    good = ["data/b/talk", "data/b/talk (2)", "data/tobii", "data/étude 1/talk"]
    assert status.status.to_dict() == {"data/b/broken": "failed"} | dict.fromkeys(good, "done")
    assert "truncated or damaged" in status.problem["data/b/broken"]
    tracks = pd.read_parquet("out/tracks")
    assert tracks.groupby("recording", observed=True).size().to_dict() == dict.fromkeys(good, 105 * 8)
    alone = handspan.track("talk.mp4", "alone.handspan", end=3.5).table()
    assert tracks.query("recording == 'data/tobii'").drop(columns="recording").reset_index(drop=True).equals(alone)
    assert set(pd.read_csv("out/gestures.csv").recording) == set(good)
    assert (
        set(pd.read_csv("out/gaze_summary.csv").recording)
        == set(pd.read_parquet("out/gaze").recording)
        == set(good[2:])
    )

    before = stamps("out")
    handspan.open("out/runs/data/tobii.handspan").name(1, 'Ada, "A"')
    Path("data/b/broken.MP4").unlink()
    assert cli(*command).stdout.count("unchanged") == 3
    assert {"tobii" in str(path) for path, stamp in stamps("out").items() if before[path] != stamp} == {True}
    assert 'Ada, "A"' in set(pd.read_csv("out/gestures.csv").person)

    # Moved, and given in another order, each recording still finds its own run.
    Path("more").rename("a")
    attempts = {path: internals(handspan.open(path)).facts["attempt"] for path in Path("out").rglob("*.handspan")}
    assert cli("batch", "a/data", "data", "-o", "out", "--end", "3.5").returncode == 0
    assert {
        path: internals(handspan.open(path)).facts["attempt"] for path in Path("out").rglob("*.handspan")
    } == attempts
    assert "other settings" in cli("batch", "data", "-o", "out").stdout

    page = visit(serve("review", "out", "--no-browser")[1])
    assert sorted(page.locator("#runs option").all_inner_texts()) == good
    assert page.inner_text("#open") == str(len(pd.read_csv("out/questions.csv")))


def test_a_script_needs_no_main_guard_and_nobody_s_tables_are_replaced(talk, models):
    Path("out").mkdir()
    Path("out/gestures.csv").write_text("mine")
    assert "gestures.csv: the file exists" in refusal("batch", "talk.mp4", "-o", "out")
    Path("script.py").write_text("import handspan\nprint(handspan.batch('talk.mp4', 'new', end=0.2).table().status[0])")
    assert subprocess.check_output([sys.executable, "script.py"], text=True) == "done\n"


def wait_until_under_way(path):
    while True:
        try:
            if 0 < len((run := handspan.open(path)).frames) < internals(run).facts["frames"][1] - 200:
                return
            assert not run.finished
        except handspan.HandspanError:
            pass
        time.sleep(0.02)


def holder_of_a_run(processes):
    return next(
        each for each in processes if any(file.path.endswith("long.handspan.lock") for file in each.open_files())
    )


@pytest.mark.parametrize("where", ["here", "cluster"])
def test_a_worker_killed_in_mid_recording_changes_nothing(talk, where, request, models):
    Path("data").mkdir()
    repeated(Path("data/long.mp4"), Path("talk.mp4"), 5)
    options = []
    if where == "cluster":
        addresses = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
        cluster = distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, **addresses
        )
        request.addfinalizer(cluster.close)
        options = ["--scheduler", cluster.scheduler_address]
    with subprocess.Popen([*COMMAND, "batch", "data", "-o", "out", *options], stdout=subprocess.DEVNULL) as process:
        wait_until_under_way("out/runs/data/long.handspan")
        os.kill(holder_of_a_run(psutil.Process().children(recursive=True)).pid, signal.SIGKILL)
        assert process.wait(120) == 0
    expected = handspan.track("data/long.mp4", "undisturbed.handspan").table()
    assert pd.read_parquet("out/tracks").drop(columns="recording").equals(expected)
    assert {path.suffix for path in Path("out").rglob("*") if path.is_file()} == {
        ".csv",
        ".handspan",
        ".json",
        ".parquet",
    }
