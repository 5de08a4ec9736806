"""Native code can connect without Python knowing, so these tests watch the system calls."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import COMMAND, need, refusal


def internet_calls(command, log):
    need(shutil.which("strace"), "strace")
    # OpenVINO holds its usage report back where CI is set, which would hide the very thing looked for.
    as_a_user = {name: value for name, value in os.environ.items() if name != "CI"}
    watch = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=%network", f"--output={log}"]
    subprocess.run([*watch, *command], check=True, env=as_a_user, capture_output=True)
    return [line for line in log.read_text().splitlines() if "AF_INET" in line]


def test_no_process_opens_an_internet_socket(tmp_path, models):
    log = tmp_path / "calls.txt"
    assert internet_calls([sys.executable, "-c", "import socket; socket.socket().close()"], log)
    assert internet_calls([*COMMAND, "demo", str(tmp_path / "demo")], log) == []
    assert (tmp_path / "demo" / "overlay.mp4").stat().st_size > 100_000


def test_the_usage_reporter_is_never_loaded():
    code = "import sys, handspan.runs.tracking; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "openvino" in loaded.split()
    assert "telemetry" not in loaded


def test_a_playlist_cannot_make_it_connect(talk, models):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/part.ts"
        Path("list.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{address}\n#EXT-X-ENDLIST\n")
        assert "not a video" in refusal("track", "list.m3u8", timeout=60)
        assert "no such file" in refusal("track", address, timeout=60)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
