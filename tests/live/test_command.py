"""There is no camera to test with: a file and a stream on loopback stand in, and a mock for the camera's driver."""

import json
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from pythonosc.osc_bundle import OscBundle
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import handspan
from handspan.demo.figure import SHOULDER
from handspan.demo.scene import Scene, glide
from handspan.live import sources
from handspan.live.session import Newest, Outputs, run_live
from handspan.run import internals
from handspan.video.opening import open_source
from tests.helpers import COMMAND, ROOT, as_in_a_terminal, cli, encode, refusal
from tests.tracking.scripts import LEFT_UP, RIGHT_UP, alone


def reaching(t):
    return alone(glide(t, (0.6, LEFT_UP), (1.4, (2.9, 0.4))), glide(t, (0.6, RIGHT_UP), (1.4, (-0.4, 2.7))))


@pytest.fixture
def clip(tmp_path, models, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Scene(reaching, 2.5).film(Path("clip.mp4"))
    return "clip.mp4"


@pytest.fixture
def receiver():
    """An address, and a list that fills with the bundles sent to it."""
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(0.1)
        bundles, done = [], threading.Event()

        def listen():
            while not done.is_set():
                try:
                    bundles.append([(message.address, message.params) for message in OscBundle(listener.recv(65536))])
                except TimeoutError:
                    continue

        thread = threading.Thread(target=listen)
        thread.start()
        yield f"127.0.0.1:{listener.getsockname()[1]}", bundles
        done.set()
        thread.join()


def test_osc_and_json_say_the_same(clip, receiver):
    address, bundles = receiver
    began, done = time.time(), cli("live", clip, "--osc", address, "--json")
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert f"{len(records)} tracked, {75 - len(records)} skipped" in done.stderr
    assert [bundle[0][1][0] for bundle in bundles] == [record["frame"] for record in records]
    (_, frame), (_, (captured,)), *parts = bundles[-1]
    assert frame == pytest.approx([74, 74 / 30, 960, 540, 1])
    assert began < captured < time.time()
    hand = records[-1]["people"][0]["parts"]["left_hand"]
    values = [hand[name] for name in ("x", "y", "semi_major", "semi_minor", "angle_deg", "state", "confidence")]
    assert parts[2] == ("/handspan/part", pytest.approx(["1", "left_hand", *values, 74 / 30], abs=1e-3))


def turned(quaternion, vector):
    axis, w = np.array(quaternion[:3]), quaternion[3]
    return vector + 2 * np.cross(axis, np.cross(axis, vector) + w * np.array(vector))


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_hands_can_be_rebuilt_from_the_vmc_bones(clip, receiver, mirrored):
    address, bundles = receiver
    if mirrored:
        images = [image.rgb()[:, ::-1] for image in open_source(Path(clip)).images()]
        clip = encode(Path("selfie.mp4"), images, np.arange(75) / 30)
    assert cli("live", clip, "--vmc", address, *["--mirrored", "--vmc-head"] * mirrored).stdout == ""
    assert [address for address, _ in bundles[-1][:3]] == ["/VMC/Ext/OK", "/VMC/Ext/T", "/VMC/Ext/Root/Pos"]
    bones = {
        name: (values[:3], values[3:]) for address, (name, *values) in bundles[-1] if address == "/VMC/Ext/Bone/Pos"
    }
    assert ("Head" in bones) == ("Neck" in bones) == mirrored
    assert np.allclose([np.linalg.norm(turn) for _, turn in bones.values()], 1, atol=1e-5)

    def place(*chain):
        point = np.zeros(3)
        for offset, turn in (bones[name] for name in reversed(("Spine", "Chest", *chain))):
            point = offset + turned(turn, point)
        return point

    arms = [[side + bone for bone in ("Shoulder", "UpperArm", "LowerArm", "Hand")] for side in ("Left", "Right")]
    shoulders = [place(*arm[:2]) for arm in arms]
    for arm, (x, y) in zip(arms, reaching(3).figures["1"].wrists, strict=True):
        wrist = (place(*arm) - np.mean(shoulders, axis=0)) / np.linalg.norm(np.subtract(*shoulders))
        # Unity's x is to the avatar's right and its y is up.
        assert wrist[:2] == pytest.approx(np.array([-x, SHOULDER[1] - y]) / (2 * SHOULDER[0]), abs=0.15)
        assert wrist[2] > 0


def test_an_absent_receiver_and_a_reader_that_never_reads_stall_nothing(clip):
    with socket.socket(type=socket.SOCK_DGRAM) as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
    command = [*COMMAND, "live", clip, "--osc", address, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, pipesize=4096, text=True) as process:
        assert process.wait(60) == 0
        assert sum(map(int, re.search(r"(\d+) tracked, (\d+) skipped", process.stderr.read()).groups())) == 75


def test_only_the_newest_picture_is_taken():
    all_read = threading.Event()

    def images():
        yield from range(10)
        all_read.set()

    taken = []
    for image, _, _ in Newest(images(), threading.Event(), lambda _: None):
        taken.append(image)
        if len(taken) == 2:
            all_read.wait(10)
    assert taken[0] == 0
    assert taken[-1] == 9
    assert len(taken) <= 3


def test_a_stream_that_drops_reconnects_and_ctrl_c_leaves_a_recording(clip):
    scene = Scene(reaching, 1.5)
    images = [scene.image(t) for t in scene.times]
    parts = [
        encode(Path(f"{n}.ts"), [rgb[:h, :w] for rgb in images], scene.times, options={"tune": "zerolatency"})
        for n, (w, h) in enumerate([(960, 540), (800, 480)])
    ]
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        command = [*COMMAND, "live", f"tcp://127.0.0.1:{server.getsockname()[1]}", "--json", "--record", "live.mp4"]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "preexec_fn": as_in_a_terminal}
        with subprocess.Popen(command, **options) as process:
            try:
                for part in parts:
                    with server.accept()[0] as connection:
                        for piece in np.array_split(np.fromfile(part, np.uint8), 45):
                            connection.sendall(piece.tobytes())
                            time.sleep(1 / 30)
                records = [json.loads(process.stdout.readline())]
                while records[-1]["width"] == 960 or records[-1]["frame"] < 70:
                    records.append(json.loads(process.stdout.readline()))
                process.send_signal(signal.SIGINT)
                said = process.communicate(timeout=60)[1]
            finally:
                process.kill()
    assert (process.returncode, said.count("connected again")) == (0, 1)
    assert (np.diff([record["time_s"] for record in records]) > 0).all()
    assert [person["id"] for person in records[-1]["people"]] == ["1"]
    run = handspan.open("live.handspan")
    assert run.finished
    assert len(run.frames) == len(list(internals(run).source().images())) > 70
    assert set(run.table().person) == {"1"}


def test_no_camera_or_a_busy_one_gets_the_list(monkeypatch):
    found = [SimpleNamespace(index=0, name="Built-in"), SimpleNamespace(index=2, name="Desk camera")]
    monkeypatch.setattr(sources, "enumerate_cameras", lambda backend: found)
    reads = {0: iter([(False, None)]), 2: iter([(True, np.full((48, 64, 3), (200, 0, 0), np.uint8))])}

    def driver(number, backend):
        return SimpleNamespace(set=lambda *_: True, read=lambda: next(reads[number]), release=lambda: None)

    monkeypatch.setattr(cv2, "VideoCapture", driver)
    assert next(sources.open_images("desk", threading.Event())).rgb()[0, 0].argmax() == 2
    for source, cause in ((None, "another program may be using it"), ("7", "no such camera")):
        with pytest.raises(handspan.HandspanError, match=f"{cause}.*Cameras found: 0: Built-in; 2: Desk camera"):
            next(sources.open_images(source, threading.Event()))
    found.clear()
    with pytest.raises(handspan.HandspanError, match="No camera was found"):
        sources.open_images(None, threading.Event())


def test_bad_choices_are_explained(clip):
    assert "Give HOST:PORT" in refusal("live", clip, "--osc", "127.0.0.1:port")
    assert "is an input" in refusal("live", clip, "--record", clip, "--force")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        said = refusal("live", f"http://me:secret@127.0.0.1:{closed.getsockname()[1]}/video")
    assert "no video came" in said
    assert "secret" not in said


def test_the_page_and_its_socket(tmp_path, models, serve, browser):
    Scene(lambda t: reaching(abs(t % 4 - 2)), 20, size=(960, 540), fps=10).film(tmp_path / "long.mp4")
    process, address = serve("live", tmp_path / "long.mp4", "--serve", "--no-browser", "--method", "psm")
    socket_address = address.replace("http", "ws").replace("/?", "/ws?")
    for attempt, origin in ((socket_address.split("?")[0], None), (socket_address, "http://127.0.0.1:1")):
        with pytest.raises(InvalidStatus, match="403"), connect(attempt, origin=origin, proxy=None):
            pass
    with connect(socket_address, proxy=None) as client:
        assert json.loads(client.recv(30))["avatar"]["LeftUpperArm"][0] < 0
    page, problems = browser.new_page(), []
    page.on("pageerror", lambda error: problems.append(error.message))
    page.goto(address)
    page.wait_for_selector("#camera[data-frame]")
    assert page.locator("figure:visible figcaption").all_inner_texts() == ["Camera", "Support map", "Avatar"]
    heights = []
    while not heights or np.ptp(heights) < 0.1:
        assert process.poll() is None
        heights.append(json.loads(page.get_attribute("#avatar", "data-hands"))[0][1])
    shot = cv2.imdecode(np.frombuffer(page.locator("#camera").screenshot(), np.uint8), cv2.IMREAD_COLOR_RGB)
    assert (np.abs(shot - np.array([176, 52, 62])).max(axis=2) < 30).sum() > 1000  # the shirt
    process.terminate()
    page.wait_for_selector("text=Tracking has stopped")
    assert (process.wait(30), problems) == (0, [])
    assert "ERROR" not in process.stderr.read()
    page.close()


def test_the_example_receiver(clip):
    with subprocess.Popen(
        [sys.executable, ROOT / "docs/examples/osc_receiver.py", "0"], stdout=subprocess.PIPE, text=True
    ) as example:
        try:
            cli("live", clip, "--osc", f"127.0.0.1:{example.stdout.readline().split()[-1]}")
        finally:
            example.kill()
        assert "person 1, left_hand at" in example.stdout.readline()


def test_a_camera_is_opened_on_the_main_thread_by_a_driver_that_is_there(monkeypatch):
    opened = []

    def driver(number, backend):
        opened.append((threading.current_thread(), backend))
        return SimpleNamespace(set=lambda *_: True, read=lambda: (False, None), release=lambda: None)

    monkeypatch.setattr(sources, "supported_backends", (cv2.CAP_MSMF, cv2.CAP_DSHOW))  # as on Windows
    monkeypatch.setattr(cv2.videoio_registry, "hasBackend", lambda backend: backend == cv2.CAP_DSHOW)
    monkeypatch.setattr(sources, "enumerate_cameras", lambda backend: [SimpleNamespace(index=0, name="Built-in")])
    monkeypatch.setattr(cv2, "VideoCapture", driver)
    with pytest.raises(handspan.HandspanError, match="gives no picture"):
        run_live("0", lambda: SimpleNamespace(settings=None), Outputs())
    assert opened == [(threading.main_thread(), cv2.CAP_DSHOW)]
