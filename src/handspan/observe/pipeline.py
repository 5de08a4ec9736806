"""Decoding, bodies and hands as three stages that run side by side.

Each stage works through fixed chunks in order and depends on earlier stages only. So the result does not depend on
thread timing, and the three states after a chunk are all that resuming needs.
"""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import Any, TypeVar

import cv2

from handspan.model.evidence import Chunk, Evidence
from handspan.model.settings import Settings
from handspan.networks.runtime import Runtime
from handspan.observe.bodies import Bodies, BodyFinder
from handspan.observe.hands import HandFinder
from handspan.observe.pace import DENSE, USUAL
from handspan.observe.shots import ShotFinder, Stretch
from handspan.video.source import Source

State = dict[str, Any]
Item = TypeVar("Item")
CHUNK_FRAMES = 32
CHUNK_PIXELS = 50_000_000  # at most, so that large pictures make shorter chunks rather than more memory
WAITING_PIXELS = 100_000_000  # between two stages


def observe(
    source: Source, frames: range, settings: Settings, runtime: Runtime, threads: int, state: State | None = None
) -> Generator[Chunk]:
    """Evidence for `frames`, going on from the `state` that came with the chunk before them."""
    state = state or {}
    pace = DENSE if settings.dense else USUAL
    pixels = source.size[0] * source.size[1]
    chunk_frames = min(max(CHUNK_PIXELS // pixels, 4), CHUNK_FRAMES)
    depth = min(max(WAITING_PIXELS // (pixels * chunk_frames) - 1, 1), 4)

    def find_bodies(
        chunks: Iterator[tuple[range, list[Stretch], State]],
    ) -> Generator[tuple[range, list[Bodies], State]]:
        finder = BodyFinder(runtime, pace, state.get("bodies"))
        for chunk, stretches, reached in chunks:
            found = [finder.find(stretch) for stretch in stretches]
            yield chunk, found, {**reached, "bodies": finder.state()}

    with ExitStack() as stack:
        # OpenCV's own threads only get in the way on patches this small.
        stack.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(1)
        decoded = stack.enter_context(closing(_decode(source, frames, chunk_frames, settings.stills, state)))
        decoded = stack.enter_context(closing(_ahead(decoded, depth))) if threads > 1 else decoded
        bodies = (
            stack.enter_context(closing(_ahead(find_bodies(decoded), depth))) if threads > 2 else find_bodies(decoded)
        )
        finder = HandFinder(runtime, pace, state.get("hands"))
        for chunk, found, reached in bodies:
            evidence = Evidence.join([finder.observe(each) for each in found])
            yield Chunk(chunk, evidence, {**reached, "hands": finder.state()})


def _decode(
    source: Source, frames: range, chunk_frames: int, stills: bool, state: State
) -> Generator[tuple[range, list[Stretch], State]]:
    with closing(source.pictures(frames.start - bool(state), frames.stop)) as pictures:
        waiting, previous = next(pictures, None), None
        if waiting is not None and waiting.frame < frames.start:
            waiting, previous = next(pictures, None), waiting
        shots = ShotFinder(stills, previous, **state.get("shots", {}))
        for start in frames[::chunk_frames]:
            chunk, batch = range(start, min(start + chunk_frames, frames.stop)), []
            while waiting is not None and waiting.frame in chunk:
                batch.append(waiting)
                waiting = next(pictures, None)
            yield chunk, shots.divide(batch), {"shots": {"change": shots.change}}


def _ahead(items: Iterator[Item], depth: int) -> Generator[Item]:
    """Make up to `depth` items ahead of their use, on another thread."""
    worker = ThreadPoolExecutor(1)
    try:
        coming = deque(worker.submit(next, items, None) for _ in range(depth))
        while (item := coming.popleft().result()) is not None:
            coming.append(worker.submit(next, items, None))
            yield item
    finally:
        worker.shutdown(cancel_futures=True)
