import http.client
import json
import signal
import sys
import webbrowser
from pathlib import Path
from queue import Queue
from urllib.parse import urlsplit

import numpy as np
import pytest
from starlette.applications import Starlette

import handspan
from handspan.model.media import MediaFile
from handspan.review.app import build_app
from handspan.review.server import serving
from handspan.review.service import ReviewService
from handspan.run import internals
from handspan.video.sound import SOUND_RATE, read_sound
from tests.helpers import as_in_a_terminal, encode, numbered_image

HIDE = {"kind": "part", "frame": 40, "person": "1", "part": "left_hand", "state": "hidden"}


class Client:
    def __init__(self, address):
        self.url = urlsplit(address)
        self.headers = {}
        self.welcome = self.send("GET", f"/?{self.url.query}")
        self.headers = {
            "Cookie": self.welcome.getheader("set-cookie").split(";")[0],
            "Origin": f"http://{self.url.netloc}",
        }

    def send(self, method, path, body=None, **changes):
        headers = {name: value for name, value in (self.headers | changes).items() if value}
        connection = http.client.HTTPConnection(self.url.hostname, self.url.port, timeout=30)
        connection.request(method, path, body if body is None or isinstance(body, str) else json.dumps(body), headers)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def answer(self, answer, **changes):
        revision = json.loads(self.send("GET", "/api/state").body)["runs"][0]["revision"]
        return self.send("POST", "/api/runs/0/answer", {"revision": revision, "answer": answer}, **changes)


def test_only_the_page_itself_gets_in(talk, serve):
    _, address = serve("review", "talk.handspan", "--no-browser")
    client = Client(address)
    assert client.url.hostname == "127.0.0.1"
    assert "HttpOnly" in client.welcome.getheader("set-cookie")
    assert "default-src 'self'" in client.send("GET", "/").getheader("content-security-policy")
    for path in ("/", "/main.js", "/api/state", "/api/runs/0/pictures/0"):
        assert client.send("GET", path).status == 200
        for changes in (
            {"Cookie": None},
            {"Cookie": client.headers["Cookie"][:-1]},
            {"Host": "rebound.example"},
            {"Origin": "null"},
        ):
            assert client.send("GET", path, **changes).status == 403
    assert client.send("GET", "/?token=guess", Cookie=None).status == 403
    for origin in (None, "http://127.0.0.1:1", "https://other.example"):
        assert client.answer(HIDE, Origin=origin).status == 403
    assert client.send("GET", "/../service.py").status == 404
    assert handspan.open("talk.handspan").table("answers").empty


def test_bad_requests_are_refused_and_change_nothing(talk, serve):
    client = Client(serve("review", "talk.handspan", "--no-browser")[1])
    assert client.answer(HIDE | {"frame": 9999}).status == 422
    assert client.answer(HIDE | {"state": "visible", "x": float("nan"), "y": 3}).status == 422
    for malformed in ({"kind": "dance"}, {}, [], HIDE | {"stat": "outside"}, HIDE | {"part": None}, {"kind": "swap"}):
        assert client.answer(malformed).status == 400
    assert client.send("GET", "/api/runs/0/rows?start=0&stop=1e99").status == 400
    assert client.answer({"kind": "nobody", "frame": 3, "until": "later"}).status in (400, 422)
    assert client.send("POST", "/api/runs/0/answer", "{").status == 400
    assert client.send("POST", "/api/runs/0/answer", " " * 120_000).status == 413
    assert client.send("GET", "/api/runs/5/people").status == 400
    assert client.send("GET", "/api/runs/0/pictures/180").status == 422
    assert handspan.open("talk.handspan").table("answers").empty


@pytest.mark.parametrize("fault", [KeyError, TypeError, ValueError])
def test_our_own_fault_is_not_called_a_malformed_request(talk, monkeypatch, fault):
    def fail(*_):
        raise fault("a slip of ours")

    monkeypatch.setattr("handspan.corrections.making.anchor_of", fail)
    service = ReviewService({"talk": internals(handspan.open("talk.handspan"))})
    with serving(build_app(service), browser=False) as address:
        client = Client(address)
        failed, malformed = client.answer(HIDE), client.answer(HIDE | {"frame": "forty"})
    assert (failed.status, malformed.status) == (500, 400)
    assert b"a fault in Handspan" in failed.body
    assert b"frame" in malformed.body


def test_killing_the_server_loses_no_acknowledged_answer(talk, serve):
    for frame in (40, 100):
        process, address = serve("review", "talk.handspan", "--no-browser")
        assert Client(address).answer(HIDE | {"frame": frame}).status == 200
        process.kill()
        process.wait()
    assert handspan.open("talk.handspan").table("answers").frame.tolist() == [40, 100]


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs POSIX signals")
def test_ctrl_c_stops_the_server_quietly(talk, serve):
    process, address = serve("review", "talk.handspan", "--no-browser", preexec_fn=as_in_a_terminal)
    Client(address)
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 0
    assert "Traceback" not in process.stderr.read()


def test_an_audit_is_given_no_tracks(talk, serve):
    client = Client(serve("review", "talk.handspan", "--audit", "--no-browser")[1])
    assert json.loads(client.send("GET", "/api/state").body)["queue"] == []
    for path in ("rows?start=0&stop=9", "timeline?start=0&stop=9&columns=9", "people"):
        assert client.send("GET", f"/api/runs/0/{path}").status == 422


@pytest.mark.parametrize("name", ["beep.mp4", "beep.mkv"])
def test_sound_is_on_the_pictures_clock(tmp_path, name):
    seconds = np.arange(3 * SOUND_RATE) / SOUND_RATE
    beep = np.sin(seconds * 4000) * (np.abs(seconds - 2.05) < 0.05)
    path = encode(tmp_path / name, [numbered_image(0)] * 90, np.arange(90) / 30, sound=beep)
    samples = read_sound([MediaFile(path)], 1.5, 2)
    assert len(samples) == 2 * SOUND_RATE
    assert 1.5 + np.argmax(np.abs(samples) > 0.3) / SOUND_RATE == pytest.approx(2.0, abs=0.025)


@pytest.mark.skipif(sys.platform != "linux", reason="Snap is Linux's")
def test_the_browser_is_sent_to_a_private_file_that_a_snap_can_read(tmp_path, monkeypatch):
    asked = Queue()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(webbrowser, "open", asked.put)
    with serving(Starlette()) as address:
        door = Path(asked.get(timeout=10).removeprefix("file://"))
        assert address in door.read_text()
        assert (door.parent.parent, door.parent.name[0], door.parent.stat().st_mode & 0o077) == (tmp_path, "h", 0)
    assert not list(tmp_path.iterdir())
