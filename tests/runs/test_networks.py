"""Fetching the networks, doing without them, and runs that other networks began."""

import gzip
import http.server
import os
import shutil
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

import handspan
from handspan.networks import detr, weights
from handspan.run import internals
from tests.helpers import cli, refusal
from tests.runs.test_resuming import stop_after


@pytest.fixture
def hub(tmp_path, small_networks, monkeypatch):
    """A machine with the small networks alone, and a hub that serves its `content`, or refuses if it has none."""

    class Hub(http.server.BaseHTTPRequestHandler):
        content, agents = None, []

        def do_HEAD(self):
            self.agents.append(self.headers["User-Agent"])
            self.send_response(200 if self.content else 403)
            for name, value in {
                "ETag": "e" * 40,
                "X-Repo-Commit": "c" * 40,
                "Content-Length": len(self.content or ""),
            }.items():
                self.send_header(name, str(value))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(self.content or b"")

    cache = tmp_path / "cache" / "handspan"
    shutil.copytree(small_networks, cache / "models", ignore=shutil.ignore_patterns(detr.WEIGHTS.name))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(weights, "cache_folder", lambda: cache)
        monkeypatch.delenv("HANDSPAN_MODELS", raising=False)
        monkeypatch.chdir(tmp_path)
        yield Hub
        server.shutdown()


def test_without_the_hub_tracking_stops_and_the_demo_says_what_it_does(hub, capsys):
    from handspan.cli import commands

    commands.demo(Path("demo"), None, False)
    assert "the demo used --finder faces" in capsys.readouterr().out
    with pytest.raises(handspan.HandspanError, match=r"`handspan models DIR`.*models='DIR'.*finder='faces'"):
        handspan.track("demo/demo.mp4")
    assert not Path("demo.handspan").exists()
    with pytest.raises(handspan.HandspanError, match="would leave heads bare"):
        handspan.open("demo/demo.handspan").render("masked.mp4", mask_faces=True)


def test_the_detector_is_checked_and_the_hub_is_told_nothing_of_the_machine(hub):
    hub.content = b"other weights"
    with pytest.raises(handspan.HandspanError, match="wrong checksum"):
        weights.fetch()
    assert not list(weights.cache_folder().rglob(detr.WEIGHTS.name))
    assert hub.agents
    assert all(len(agent.split(";")) == 3 for agent in hub.agents)  # the caller, the client and Python


def test_a_folder_filled_by_an_earlier_release_is_explained(talk, models):
    shutil.copytree(models, "nets", ignore=shutil.ignore_patterns(detr.WEIGHTS.name))
    said = refusal("track", "talk.mp4", "--again", env=os.environ | {"HANDSPAN_MODELS": "nets"})
    assert "`handspan models nets`" in said
    assert "--finder faces" in said


def test_a_run_is_never_resumed_with_other_networks(talk, models):
    with pytest.raises(KeyboardInterrupt):
        handspan.track("talk.mp4", "part.handspan", progress=stop_after(32))
    run = handspan.open("part.handspan")
    internals(run).file.set_facts(models=internals(run).facts["models"] | {"head_layer": "0" * 64})
    assert "other networks (head_layer)" in refusal("track", "talk.mp4", "-o", "part.handspan")


def as_format_2(path):
    run = handspan.open(path)
    internals(run).file.set_facts(
        settings={name: value for name, value in internals(run).facts["settings"].items() if name != "finder"}
    )
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            "ALTER TABLE chunks DROP heads; ALTER TABLE chunks DROP peaks; ALTER TABLE steps DROP format;"
            "DROP TABLE anchors; DROP TABLE lessons; DROP TABLE checksums; DROP TABLE reserve; PRAGMA user_version = 2"
        )


@pytest.mark.parametrize("finished", [True, False])
def test_an_earlier_releases_run_is_tracked_anew_with_its_answers(talk, finished, models):
    run = handspan.track("talk.mp4", finder="faces", end=1, again=True)
    run.name(2, "Ben")
    if not finished:
        internals(run).file.set_facts(frames=[0, 60], state={"bodies": "of the old tracker"})
    as_format_2("talk.handspan")
    before = Path("talk.handspan").read_bytes()
    assert "--again` would find more people" in cli("info", "talk.handspan").stdout
    done = cli("track", "talk.mp4", "--end", 1)
    assert done.returncode == 0
    assert ("is tracked anew" in done.stderr, Path("talk.handspan").read_bytes() == before) == (not finished, finished)
    run = handspan.track("talk.mp4", end=1, again=finished)
    assert (run.settings.finder, set(run.table().person)) == ("people", {"1", "Ben"})
    assert "would find more" not in run.info()


@pytest.mark.parametrize("number", [1, 2])
def test_a_released_format_keeps_its_tracks_when_it_is_migrated(tmp_path, number):
    path = tmp_path / "old.handspan"
    path.write_bytes(gzip.decompress(Path(__file__).with_name(f"format-{number}.handspan.gz").read_bytes()))
    before = [handspan.open(path).table(name) for name in ("tracks", "landmarks", "answers")]
    internals(handspan.open(path)).file.set_facts()
    assert internals(handspan.open(path)).file.query("PRAGMA user_version") == [(3,)]
    assert all(
        table.equals(handspan.open(path).table(name))
        for table, name in zip(before, ("tracks", "landmarks", "answers"), strict=True)
    )
