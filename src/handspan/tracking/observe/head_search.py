"""Searching a video for every head, whoever it is, so that none is left unmasked."""

import os
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from handspan.model.geometry import Array
from handspan.model.progress import Progress
from handspan.networks.registry import Networks
from handspan.networks.runtime import shared_runtime
from handspan.tracking.observe.people.every_head import every_head
from handspan.tracking.observe.pipeline import chunk_length
from handspan.tracking.observe.search import Searcher
from handspan.tracking.observe.shots import ShotFinder
from handspan.video.source import Source


def heads_in(source: Source, frames: range, stills: bool, folder: Path, progress: Progress) -> Array:
    """Rows of frame, x, y and width, for every head in some frames. `folder` holds the networks."""
    found = [np.zeros((0, 4))]
    networks, threads = Networks(shared_runtime(folder, "auto")), os.cpu_count() or 1
    search, shots = partial(every_head, networks.people, Searcher(networks.face)), ShotFinder(stills)
    under_way: deque[Future[Array]] = deque()
    with (
        ThreadPoolExecutor(threads) as pool,
        closing(source.images(frames.start, frames.stop)) as images,
    ):
        while chunk := list(islice(images, chunk_length(source.size))):
            for segment in shots.divide(chunk):
                under_way.append(pool.submit(search, segment))
            while len(under_way) > threads:
                found.append(under_way.popleft().result())
            progress("Finding heads", chunk[-1].frame + 1 - frames.start, len(frames))
        return np.concatenate([*found, *(future.result() for future in under_way)])
