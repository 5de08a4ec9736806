"""`handspan live`: the newest image, through the tracker, to every output."""

import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from handspan.live.avatar import Avatar
from handspan.live.options import Outputs
from handspan.live.outputs import Datagrams, JsonLines, Result, osc_messages, vmc_messages
from handspan.live.recording import Recorder
from handspan.live.sources import open_images
from handspan.live.tracker import LiveTracker
from handspan.model.errors import HandspanError
from handspan.video.image import Image

RECENT_FRAMES = 300


@dataclass
class Meter:
    """Rate and latency of late. Latency runs from an image's arrival to its result having been sent."""

    frames: int = 0
    skipped: int = 0
    recent: deque[tuple[float, float]] = field(default_factory=lambda: deque(maxlen=RECENT_FRAMES))

    def figures(self) -> dict[str, float]:
        times, latencies = np.array(list(self.recent) or [(0, 0)]).T
        median, high = (1000 * np.percentile(latencies, [50, 95])).tolist()
        return {"rate": (len(times) - 1) / (float(np.ptp(times)) or 1), "latency_ms": median, "latency_95_ms": high}

    def __str__(self) -> str:
        text = "{rate:.1f} frames a second, latency {latency_ms:.0f} ms (95% under {latency_95_ms:.0f})"
        return f"{text.format(**self.figures())}, {self.frames} tracked, {self.skipped} skipped"


class Newest:
    """Reads a source on a thread of its own, and keeps only the last image that has not been taken."""

    def __init__(self, images: Iterator[Image], stop: threading.Event, also: Callable[[Image], None]) -> None:
        self._stop, self._changed, self._begun = stop, threading.Condition(), threading.Event()
        self._latest: tuple[Image, float, float] | None = None
        self._ended, self._error = False, list[Exception]()
        self._thread = threading.Thread(target=self._read, args=(images, also), daemon=True)
        self._thread.start()

    def __iter__(self) -> Iterator[tuple[Image, float, float]]:
        """Images with their arrival on the steady clock and on the Unix one."""
        while True:
            with self._changed:
                while not (self._latest or self._ended):
                    self._changed.wait(0.2)  # an endless wait cannot be interrupted on Windows
                latest, self._latest = self._latest, None
            if self._error:
                raise self._error[0]
            if latest is None:
                return
            yield latest
            self._begun.set()

    def close(self) -> None:
        self._stop.set()
        self._begun.set()
        self._thread.join(5)

    def _read(self, images: Iterator[Image], also: Callable[[Image], None]) -> None:
        try:
            for image in images:
                with self._changed:
                    self._latest = image, time.monotonic(), time.time()
                    self._changed.notify()
                also(image)
                self._begun.wait()
        except Exception as error:  # raised again where the images are taken
            self._error.append(error)
        with self._changed:
            self._ended = True
            self._changed.notify()


def run_live(source: str | None, make_tracker: Callable[[], LiveTracker], outputs: Outputs) -> Recorder | None:
    """Until the source ends or Ctrl-C. Gives the recording, if one was made."""
    if outputs.vmc_head and not outputs.vmc:
        raise HandspanError("--vmc-head adds to --vmc. Give that too, with its HOST:PORT.")
    stop, meter, sinks, recorder, lines = threading.Event(), Meter(), list[Callable[[Result], None]](), None, None
    images = open_images(source, stop)
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        if outputs.osc:
            osc = stack.enter_context(closing(Datagrams("--osc", outputs.osc)))
            sinks.append(lambda result: osc.send(osc_messages(result), result.captured))
        if outputs.vmc:
            vmc = stack.enter_context(closing(Datagrams("--vmc", outputs.vmc)))
            sinks.append(lambda result: vmc.send(vmc_messages(result, outputs.vmc_head)))
        if outputs.json:
            sinks.append((lines := stack.enter_context(closing(JsonLines()))).send)
        if outputs.record:
            recorder = stack.enter_context(
                closing(Recorder(outputs.record, outputs.force, [Path(source or "")] * bool(source)))
            )
        tracker = make_tracker()
        stack.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(1)  # its own threads only get in the way on patches this small
        if outputs.serve:
            from handspan.live.viewing import showing

            sinks.append(
                stack.enter_context(showing(tracker.settings, meter.figures, outputs.port, not outputs.no_browser))
            )
        avatar = Avatar(tracker.settings.mirrored) if outputs.vmc or outputs.serve else None
        newest = stack.enter_context(closing(Newest(images, stop, recorder.add if recorder else lambda _: None)))
        show = _status_line()
        for image, arrived, captured in newest:
            people = tracker.see(image)
            result = Result(
                image, captured, people, tracker.rows, avatar.pose(people, tracker.step_s) if avatar else None
            )
            for send in sinks:
                send(result)
            meter.recent.append((arrived, time.monotonic() - arrived))
            meter.frames += 1
            meter.skipped = image.frame + 1 - meter.frames
            if meter.frames == 1 and not sinks and not recorder:
                print("Tracking, with no output. Add --serve to watch, or --osc, --vmc or --json.", file=sys.stderr)
            show(meter)
            if lines and lines.broken and len(sinks) == 1 and not recorder:
                break
    print("\r" * sys.stderr.isatty() + f"{meter}.", file=sys.stderr)
    return recorder


def _status_line() -> Callable[[Meter], None]:
    """Rewritten twice a second in a terminal; in a log, a line now and then."""
    in_terminal, shown_at = sys.stderr.isatty(), time.monotonic()

    def show(meter: Meter) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at > (0.5 if in_terminal else 10):
            shown_at = time.monotonic()
            print(f"\r{meter}  " if in_terminal else f"{meter}\n", end="", file=sys.stderr, flush=True)

    return show
