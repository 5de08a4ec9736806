"""Running a chain of stages on a fixed number of threads."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any

Stage = Callable[[Any], Any]


def run_stages(items: Iterable[Any], stages: Sequence[Stage], threads: int, capacity: int) -> Generator[Any]:
    """Pass each item through all stages. Every stage takes items in order and one at a time, so it may keep state.

    A thread for each stage would leave cores idle: with more threads than cores, the system often suspends the one
    that holds the interpreter's lock. At most `capacity` items are under way at once.
    """
    queues: list[deque[Any]] = [deque(items), *(deque() for _ in stages[1:])]
    finished: SimpleQueue[Future[Any]] = SimpleQueue()
    changed = threading.Condition()
    busy: set[int] = set()
    total, under_way, stopped = len(queues[0]), 0, False

    def choose() -> int | None:
        """The stage that most evens out the queues, which keeps the most stages ready."""
        backlog = [min(len(queues[0]), capacity - under_way), *map(len, queues[1:]), 0]
        ready = [stage for stage in reversed(range(len(stages))) if backlog[stage] and stage not in busy]
        return max(ready, key=lambda stage: min(backlog[stage], 2) - backlog[stage + 1], default=None)

    def work() -> None:
        nonlocal under_way
        while True:
            with changed:
                while (stage := choose()) is None and not stopped:
                    changed.wait()
                if stopped or stage is None:
                    return
                item = queues[stage].popleft()
                busy.add(stage)
                under_way += stage == 0
            item = stages[stage](item)
            with changed:
                busy.remove(stage)
                if stage + 1 < len(stages):
                    queues[stage + 1].append(item)
                else:
                    result: Future[Any] = Future()
                    result.set_result(item)
                    finished.put(result)
                changed.notify_all()

    with ThreadPoolExecutor(threads) as pool:
        try:
            for _ in range(threads):
                pool.submit(work).add_done_callback(finished.put)  # a worker ends early only by failing
            for _ in range(total):
                item = finished.get().result()
                with changed:
                    under_way -= 1
                    changed.notify_all()
                yield item
        finally:
            with changed:
                stopped = True
                changed.notify_all()
