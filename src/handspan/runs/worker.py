"""A process to work on runs in, which ends with the one that started it."""

import gc
import os
import signal
import threading
import time
from contextlib import suppress

import psutil
from loky import ProcessPoolExecutor


def new_worker() -> ProcessPoolExecutor:
    # Unlike the standard pool, loky's does not run the caller's script again in each worker.
    return ProcessPoolExecutor(1, initializer=_begin_worker, initargs=(os.getpid(),), env={"OPENBLAS_NUM_THREADS": "1"})


def _begin_worker(parent: int) -> None:
    """Ctrl-C is for the main process to act on, and a worker does not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(50_000)

    def watch() -> None:
        # Windows gives an orphan no new parent, so the parent itself must be asked.
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
