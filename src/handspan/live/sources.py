"""Images as they come: from a camera, a stream, or a file played in real time."""

import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import av
import cv2
from cv2_enumerate_cameras import enumerate_cameras, supported_backends

from handspan.live.tracker import SteadyClock
from handspan.model.errors import HandspanError, explaining_os_errors
from handspan.model.geometry import Array
from handspan.video.file import VideoFile
from handspan.video.image import Image
from handspan.video.source import check_size

WANTED_SIZE = (1280, 720)
TIMEOUT_S, RETRY_S = 3.0, 0.5
Frames = Iterator[tuple[float, Array]]  # times and RGB, from one connection


def cameras() -> dict[int, str]:
    return dict(sorted((camera.index, camera.name) for camera in enumerate_cameras(_backend())))


def camera_list() -> str:
    found = "; ".join(f"{number}: {name}" for number, name in cameras().items())
    return f"Cameras found: {found}." if found else "No camera was found."


def open_images(source: str | None, stop: threading.Event) -> Iterator[Image]:
    """Each image at the moment that it arrives, until `stop` is set or a file ends."""
    if source and "://" in source:
        shown = re.sub(r"(?<=://)[^/]*@|\?.*", "", source)  # without any password
        return _reconnecting(
            lambda: _stream(source), stop, f"{shown}: no video came. Check that the stream is running."
        )
    if source and not source.isdecimal() and not source.startswith("/dev/video") and Path(source).exists():
        with explaining_os_errors(Path(source)):
            if Path(source).is_dir():
                raise HandspanError(f"{source}: this is a folder. Name a video file, a camera or a stream.")
            return _played(VideoFile(Path(source)), stop)
    wanted, found = (source or "").casefold().removeprefix("/dev/video"), cameras()
    numbers = [
        n for n, name in found.items() if (str(n) == wanted if wanted.isdecimal() else wanted in name.casefold())
    ]
    if not numbers:
        cause = f"{source}: no such camera or file. " if source else ""
        raise HandspanError(f"{cause}{camera_list()} A video file or a stream's address can stand in for one.")
    busy = (
        f"Camera {numbers[0]} gives no picture: another program may be using it, or it needs permission and a new try."
    )
    # Opened here, on the caller's thread: macOS asks for permission only on the main one.
    opened = [cv2.VideoCapture(numbers[0], _backend())]

    def connect() -> Frames:
        return _camera(opened.pop() if opened else cv2.VideoCapture(numbers[0], _backend()))

    return _reconnecting(connect, stop, f"{busy} {camera_list()}")


def _backend() -> int:
    """One that can list cameras, and that this OpenCV has: the wheel for Windows has DirectShow, but no MSMF."""
    usable = (
        each for each in supported_backends if each != cv2.CAP_GSTREAMER and cv2.videoio_registry.hasBackend(each)
    )
    return int(next(usable, cv2.CAP_ANY))


def _played(file: VideoFile, stop: threading.Event) -> Iterator[Image]:
    zero = None
    with closing(file.images()) as images:
        for image in images:
            zero = zero or time.monotonic() - image.time_s
            if stop.wait(max(zero + image.time_s - time.monotonic(), 0)):
                return
            yield image
            if image.frame == 0:  # the first image takes a search, and the clock starts after it
                zero = time.monotonic() - image.time_s


def _reconnecting(connect: Callable[[], Frames], stop: threading.Event, never: str) -> Iterator[Image]:
    """A source that never worked is an error. One that drops is tried again for as long as it takes."""
    clock, count, dropped_at = SteadyClock(), 0, None
    while not stop.is_set():
        try:
            for time_s, rgb in connect():
                if dropped_at is not None:
                    clock.now += time.monotonic() - dropped_at
                    dropped_at = None
                    print("handspan: connected again.", file=sys.stderr)
                check_size(Path("The source"), (rgb.shape[1], rgb.shape[0]))
                yield Image.from_rgb(count, clock.tick(time_s), rgb)
                count += 1
                if stop.is_set():
                    return
        except av.FFmpegError, OSError, IndexError:
            pass
        if not count:
            raise HandspanError(never)
        if dropped_at is None:
            dropped_at = time.monotonic()
            print("handspan: the source dropped. Trying again.", file=sys.stderr)
        stop.wait(RETRY_S)


def _stream(address: str) -> Frames:
    options = {"flags": "low_delay", "probesize": "500000", "analyzeduration": "200000"}
    with av.open(address, options=options, timeout=TIMEOUT_S) as container:
        stream = container.streams.video[0]
        # Motion JPEG has no times, and FFmpeg makes some up at 25 a second.
        is_timed = container.format.name not in ("mpjpeg", "mjpeg", "h264", "hevc")
        for packet in container.demux(stream):
            try:
                frames = stream.decode(packet)
            except av.InvalidDataError:
                continue
            for frame in frames:
                time_s = frame.time if is_timed and frame.time is not None else time.monotonic()
                yield time_s, frame.to_ndarray(format="rgb24")


def _camera(capture: cv2.VideoCapture) -> Frames:
    try:
        # Uncompressed, most webcams cannot send this size at their full rate.
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, WANTED_SIZE[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, WANTED_SIZE[1])
        while (read := capture.read())[0]:
            yield time.monotonic(), cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB)
    finally:
        capture.release()
