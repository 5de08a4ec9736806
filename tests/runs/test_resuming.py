import gzip
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest
from filelock import FileLock

import handspan
from handspan.run import internals
from tests.helpers import COMMAND, as_in_a_terminal, cli, encode, refusal


def stop_after(frames):
    def progress(task, done, total):
        if done >= frames:
            raise KeyboardInterrupt

    return progress


def stored(path):
    with closing(sqlite3.connect(path)) as database:
        return [database.execute(f"SELECT * FROM {table}").fetchall() for table in ("chunks", "blocks")]


def test_resuming_after_every_chunk_gives_the_identical_run(talk, tracked_talk):
    for threads, frames in zip([1, 2, 3, 1, 2, 3], range(32, 181, 29), strict=True):
        with pytest.raises(KeyboardInterrupt):
            handspan.track("talk.mp4", "pieces.handspan", threads=threads, progress=stop_after(frames))
        assert not handspan.open("pieces.handspan").finished
    handspan.track("talk.mp4", "pieces.handspan")
    assert stored("pieces.handspan") == stored("talk.handspan")


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs POSIX signals")
@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_a_killed_tracker_resumes_to_the_identical_run(talk, how, tracked_talk):
    command = ["track", "talk.mp4", "-o", "killed.handspan"]
    with subprocess.Popen(
        [*COMMAND, *command, "--threads", "1"], stderr=subprocess.PIPE, text=True, preexec_fn=as_in_a_terminal
    ) as process:
        reached = 0
        while not reached and process.poll() is None:
            time.sleep(0.005)
            with suppress(handspan.HandspanError):
                reached = len(handspan.open("killed.handspan").frames)
        process.send_signal(getattr(signal, how))
        message = process.communicate()[1]
    assert "unfinished" in cli("info", "killed.handspan").stdout
    assert message == ("handspan: stopped. Repeat the command to go on.\n" if how == "SIGINT" else "")
    assert cli(*command).returncode == 0
    assert stored("killed.handspan") == stored("talk.handspan")
    assert [path.name for path in talk.glob("*killed*")] == ["killed.handspan"]


def test_an_unfinished_run_gives_what_it_has_and_says_so(talk, models):
    with pytest.raises(KeyboardInterrupt):
        handspan.track("talk.mp4", "part.handspan", progress=stop_after(64))
    with pytest.warns(UserWarning, match="holds 64 of 180 frames"):
        assert handspan.open("part.handspan").table().frame.max() == 63


def test_a_finished_run_is_left_alone(talk, models):
    before = Path("talk.handspan").read_bytes()
    assert cli("track", "talk.mp4").returncode == 0
    assert "dense was False, now True" in refusal("track", "talk.mp4", "--dense")
    Path("other.mp4").write_bytes(Path("talk.mp4").read_bytes() + b"\0")
    assert "another video" in refusal("track", "other.mp4", "-o", "talk.handspan")
    assert "no frame lies" in refusal("track", "talk.mp4", "--again", "--start", "99")
    assert Path("talk.handspan").read_bytes() == before


def test_again_tracks_anew_and_a_range_renumbers_nothing(talk, models):
    table = handspan.track("talk.mp4", again=True, start=1.0, end=2.0).table()
    assert (table.frame.min(), table.frame.max(), table.time_s.min()) == (30, 59, 1.0)


def test_one_tracker_at_a_time(talk):
    with FileLock("talk.handspan.lock"):
        assert "another process" in refusal("track", "talk.mp4", "--again")


def test_a_run_opens_alone_and_finds_a_video_that_moved_with_it(talk, tmp_path, monkeypatch):
    expected = handspan.open("talk.handspan").table()
    monkeypatch.chdir(tmp_path)
    moved = talk.rename(tmp_path / "étude #2 100%")
    shutil.copy(moved / "talk.handspan", "alone.handspan")
    assert handspan.open("alone.handspan").table().equals(expected)
    assert "--video" in refusal("render", "alone.handspan", "-o", "out.mp4")
    assert "not the video" in refusal("render", "alone.handspan", "-o", "out.mp4", "--video", moved / "talk.truth.csv")
    assert internals(handspan.open(moved / "talk.handspan")).source().path == moved / "talk.mp4"
    (moved / "talk.mp4").rename(moved / "renamed.mp4")
    assert internals(handspan.open(moved / "talk.handspan")).source().path == moved / "renamed.mp4"


def test_a_later_format_is_refused(talk):
    with closing(sqlite3.connect("talk.handspan")) as database:
        database.execute("PRAGMA user_version = 999")
    assert "later Handspan" in refusal("info", "talk.handspan")


def test_a_format_1_run_opens_whole(tmp_path):
    """Made from the first second of the demo, by the first release. Never make this file again."""
    path = tmp_path / "old.handspan"
    path.write_bytes(gzip.decompress(Path(__file__).with_name("format-1.handspan.gz").read_bytes()))
    run = handspan.open(path)
    tracks = run.table()
    assert len(tracks) == 30 * 2 * 4
    assert set(tracks.person) == {"Ada", "2"}
    assert tracks.query("source == 'answer'")[["frame", "part", "x", "y"]].values.tolist() == [
        [10, "left_hand", 120, 300]
    ]
    assert len(run.table("landmarks").query("frame == 0 and person == '2'")) == 25 + 2 * 21
    assert run.table("answers")[["kind", "author"]].values.tolist() == [["name", "demo"], ["part", "demo"]]
    assert "1 random frame," in run.info()
    run.redo()
    assert set(run.table().person) == {"Ada"}


def test_a_format_2_run_opens_whole(tmp_path):
    """Made from the demo's seconds 2.5 to 4 and its gaze, by release 0.2.0. Never make this file again."""
    path = tmp_path / "old.handspan"
    path.write_bytes(gzip.decompress(Path(__file__).with_name("format-2.handspan.gz").read_bytes()))
    run = handspan.open(path)
    assert len(run.table()) == 45 * 2 * 4
    assert run.table("dwells")[["person", "target"]].values.tolist() == [
        ["1", "torso"],
        ["Ben", "face"],
        ["Ben", "left_hand"],
    ]
    assert run.table("gestures").query("source == 'answer'")[["start_s", "end_s"]].values.tolist() == [[2.7, 3.5]]
    assert "margin 0.3 faces" in run.info()
    assert "face 1 of 1" in run.info()


def test_a_camcorder_s_file_counts_from_its_start_but_a_run_keeps_its_clock(looked, models):
    images = [image.rgb() for image in internals(looked).source().images(0, 30)]
    encode(Path("talk.MTS"), images, 600 + looked.times[:30])
    run = handspan.track("talk.MTS", "new.handspan", gaze="talk.gaze.csv")
    assert run.times == pytest.approx(looked.times[:30], abs=1e-4)
    assert set(run.table("gaze").query("time_s < 0.9").target) == {"face"}
    with internals(run).file.writing() as database:  # as an earlier release left it
        database.execute("DELETE FROM facts WHERE name = 'playback'")
    assert handspan.track("talk.MTS", "new.handspan", again=True).times[0] == pytest.approx(600, abs=2)


def test_a_run_is_never_resumed_with_other_parameters(tracked_talk):
    run = handspan.open("talk.handspan")
    stored = internals(run).facts["observing_parameters"]
    assert len(run.parameters.query("stage == 'observing'")) == sum(map(len, stored.values())) > 100
    internals(run).file.set_facts(solved=0, observing_parameters=stored | {"pace": {}})
    with pytest.raises(handspan.HandspanError, match=r"other parameters \(pace\)\. Give again=True"):
        handspan.track("talk.mp4")
