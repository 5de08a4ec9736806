"""The two ways to review: at leisure, and with a tracker that waits for answers."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from handspan.engine import audit
from handspan.engine.run import Run
from handspan.review.app import build_app
from handspan.review.desk import Desk
from handspan.review.server import serving

TRACKING_SHARE = 4  # times as long as solving took, before the next stop; solving covers the whole run so far


def review(runs: Mapping[str, Run], auditing: bool = False, port: int = 0, browser: bool = True) -> None:
    """Serve the page until Ctrl-C."""
    for run in runs.values():
        run.source()  # a missing video is better reported here than as a blank page
        if auditing:
            audit.next_frame(run)
    desk = Desk(runs, auditing)
    with serving(build_app(desk), port, browser), suppress(KeyboardInterrupt):
        desk.state()  # while the browser starts
        while True:
            threading.Event().wait(0.5)  # an endless wait cannot be interrupted on Windows


@contextmanager
def asking(browser: bool = True) -> Iterator[Callable[[Path], None]]:
    """Gives a pause for a tracker, which opens the page at the first question and returns when none is open."""
    desks: list[Desk] = []
    due, opened = 0.0, cache(Run)

    def pause(path: Path) -> None:
        nonlocal due
        started = time.monotonic()
        run = opened(path)
        if started < due and run.file.facts()["reached"] < run.facts["frames"][1]:
            return
        desk = desks[0] if desks else Desk({path.stem: run})
        with desk.changed:
            run.catch_up()
            solving_s, desk.waiting = time.monotonic() - started, True
            if desk.queue() and not desks:
                desks.append(desk)
                stack.enter_context(serving(build_app(desk), browser=browser))
            while desk.queue():
                desk.changed.wait(0.5)
            desk.waiting = False
        due = time.monotonic() + TRACKING_SHARE * solving_s

    with ExitStack() as stack:
        yield pause
