"""Sharing recordings out: among this machine's cores, or among the workers of a Dask scheduler."""

from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait

from loky import BrokenProcessPool

from handspan.corpus.work import Status, Task, process
from handspan.model.errors import HandspanError
from handspan.model.spelling import option
from handspan.runs.worker import new_worker

TRIES = 2  # for a recording whose worker dies


def on_this_machine(tasks: Sequence[Task], workers: int) -> Iterator[Status]:
    """Each worker is a pool of its own, so that one that dies takes only its own recording with it."""
    waiting = [(task, 1) for task in reversed(tasks)]
    pools = [new_worker() for _ in range(min(workers, len(tasks)))]
    running: dict[Future[Status], tuple[int, Task, int]] = {}
    try:
        while waiting or running:
            for place in set(range(len(pools))) - {place for place, _, _ in running.values()}:
                if waiting:
                    task, attempt = waiting.pop()
                    running[pools[place].submit(process, task)] = place, task, attempt
            for future in wait(running, 0.5, FIRST_COMPLETED).done:
                place, task, attempt = running.pop(future)
                try:
                    yield future.result()
                except BrokenProcessPool:
                    pools[place] = new_worker()
                    if attempt < TRIES:
                        waiting.append((task, attempt + 1))
                    else:
                        yield task.failed(
                            f"its worker died twice, perhaps for lack of memory. Try fewer {option('workers')}."
                        )
    finally:
        for pool in pools:
            pool.shutdown(wait=True, kill_workers=True)  # each has saved all but its last second


def on_a_cluster(tasks: Sequence[Task], address: str) -> Iterator[Status]:
    """The scheduler gives the task of a worker that dies to another, which resumes the run."""
    try:
        import distributed
    except ImportError:
        raise HandspanError(
            f"{option('scheduler')} needs Dask. Install Handspan with its extra: handspan[cluster]."
        ) from None
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HandspanError(f"{address}: no Dask scheduler answers there ({error}). Check the address.") from None
    with client:
        futures = {client.submit(process, task, pure=False, priority=-place): task for place, task in enumerate(tasks)}
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                yield future.result()
            except Exception as error:  # whatever the cluster did to it
                yield futures[future].failed(f"the cluster lost it: {error!r}")
