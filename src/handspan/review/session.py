"""The two ways to review: at leisure, and with a tracker that waits for answers."""

import threading
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path

from handspan.evaluation import audit
from handspan.model.errors import HandspanError
from handspan.review.app import build_app
from handspan.review.options import ReviewOptions
from handspan.review.server import serving
from handspan.review.service import ReviewService
from handspan.runs.open_run import OpenRun

TRACKING_SHARE = 4  # times as long as solving took, before the next stop; solving covers the whole run so far


def review(runs: Mapping[str, OpenRun], page: ReviewOptions, models: Path | None) -> None:
    """Serve the page until Ctrl-C."""
    for run in runs.values() if page.audit else ():
        audit.next_frame(run)
    service = ReviewService(runs, page.audit)
    service.learning = None if page.audit or page.no_learning else {"working": False, "message": "", "changed": []}
    service.study.look_for_videos()
    problems = list(filter(None, map(service.study.problem, service.study.places)))
    if len(problems) == len(runs):  # better reported here than as an empty page
        raise HandspanError(problems[0])
    with serving(build_app(service), page.port, not page.no_browser), suppress(KeyboardInterrupt):
        for problem in problems:
            warnings.warn(problem, stacklevel=2)
        service.state()  # while the browser starts
        from handspan.review.learning import learning_meanwhile  # here, so that the first question does not wait

        with learning_meanwhile(service, models) if service.learning else nullcontext():
            while True:
                threading.Event().wait(0.5)  # an endless wait cannot be interrupted on Windows


@contextmanager
def asking(browser: bool = True) -> Iterator[Callable[[Path], None]]:
    """Gives a pause for a tracker, which opens the page at the first question and returns when none is open."""
    services: list[ReviewService] = []
    due, opened = 0.0, cache(OpenRun)

    def pause(path: Path) -> None:
        nonlocal due
        started = time.monotonic()
        run = opened(path)
        if started < due and run.file.facts()["reached"] < run.facts["frames"][1]:
            return
        service = services[0] if services else ReviewService({path.stem: run}, asking=True)
        with service.changed:
            run.catch_up()
            solving_s, service.waiting = time.monotonic() - started, True
            if service.queue() and not services:
                services.append(service)
                stack.enter_context(serving(build_app(service), browser=browser))
            while service.queue():
                service.changed.wait(0.5)
            service.waiting = False
        due = time.monotonic() + TRACKING_SHARE * solving_s

    with ExitStack() as stack:
        yield pause
