"""Decoding, bodies and hands as three stages that run side by side.

Each stage works through fixed chunks in order and depends on earlier stages only. So the result does not depend on
thread timing, and the three states after a chunk are all that resuming needs.
"""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace

import cv2

from handspan.model.evidence import Chunk, Evidence
from handspan.model.geometry import Size
from handspan.model.settings import Settings
from handspan.networks.registry import Networks
from handspan.networks.runtime import Runtime
from handspan.tracking.observe.bodies import BodyFinder, SavedState, SegmentBodies
from handspan.tracking.observe.faces_finder import FacesFinder
from handspan.tracking.observe.methods import method_for
from handspan.tracking.observe.pace import DENSE, USUAL
from handspan.tracking.observe.people.finder import PeopleFinder
from handspan.tracking.observe.shots import Segment, ShotFinder
from handspan.tracking.observe.stages import Stage, run_stages
from handspan.video.image import Image
from handspan.video.source import Source

CHUNK_FRAMES = 32
CHUNK_PIXELS = 50_000_000  # at most, so that large images make shorter chunks rather than more memory
PIXELS_UNDER_WAY = 150_000_000
LATE_IDS = 1 << 30  # the hand tracklets in the past of people who were found late are numbered from here


def load_networks_ahead(runtime: Runtime, settings: Settings) -> None:
    """Use the cores that are idle until the stages have work. Any error comes up again when the network is needed."""
    networks, loader = Networks(runtime), ThreadPoolExecutor(2)
    if settings.finder == "people":
        loader.submit(networks.people.load)
    for network in method_for(settings).landmark_networks(networks):
        loader.submit(network.load)
    loader.shutdown(wait=False)


def check_video(source: Source, frames: range, settings: Settings) -> None:
    """Raise `HandspanError` if the run's method cannot work on these frames."""
    method_for(settings).check_video(source, frames)


def chunk_length(size: Size) -> int:
    return min(max(CHUNK_PIXELS // (size[0] * size[1]), 4), CHUNK_FRAMES)


def observe(
    source: Source, frames: range, settings: Settings, runtime: Runtime, threads: int, state: SavedState | None = None
) -> Generator[Chunk]:
    """Evidence for `frames`, going on from the `state` that came with the chunk before them."""
    state = state or {}
    pace = DENSE if settings.dense else USUAL
    pixels = source.size[0] * source.size[1]
    length = chunk_length(source.size)
    chunks = [range(start, min(start + length, frames.stop)) for start in frames[::length]]
    method, networks = method_for(settings), Networks(runtime)
    reader = method.body_reader(networks)
    bodies: BodyFinder = (
        PeopleFinder(networks.people, networks.face, reader, pace, state.get("bodies"))
        if settings.finder == "people"
        else FacesFinder(reader, method.searcher(networks), pace, state.get("bodies"))
    )
    hands, late_id = method.hand_finder(networks, pace, state.get("hands", {})), state.get("late_id", LATE_IDS)

    def recall(frame: int, oldest: int) -> Segment | None:
        """Decoded anew, since keeping images for the rare newcomer would take gigabytes."""
        start = max(frame - length, oldest)
        segments = ShotFinder(stills=False).divide(source.images(start, frame + 1, rough=True))
        if not segments or segments[-1].images[-1].frame != frame:
            return None
        return replace(segments[-1], continues=oldest < start == segments[-1].images[0].frame)

    def past_of(segment: Segment) -> Iterator[Evidence]:
        nonlocal late_id
        for earlier in bodies.earlier(segment, recall):
            finder = method.hand_finder(networks, pace, {"next_id": late_id})
            yield finder.observe(earlier)
            late_id = finder.state().get("next_id", late_id)

    def find_bodies(
        item: tuple[range, list[Segment], SavedState],
    ) -> tuple[range, list[SegmentBodies], SavedState, Evidence]:
        chunk, segments, reached = item
        found, late = [], list[Evidence]()
        for segment in segments:
            found.append(bodies.find(segment))
            late += past_of(segment)
        return chunk, found, {**reached, "bodies": bodies.state(), "late_id": late_id}, Evidence.join(late)

    def find_hands(item: tuple[range, list[SegmentBodies], SavedState, Evidence]) -> Chunk:
        chunk, found, reached, late = item
        evidence = Evidence.join([hands.observe(each) for each in found])
        return Chunk(chunk, evidence, {**reached, "hands": hands.state()}, late)

    with ExitStack() as stack:
        # OpenCV's own threads only get in the way on patches this small.
        stack.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(1)
        images = stack.enter_context(closing(source.images(frames.start - bool(state), frames.stop, rough=True)))
        stages: list[Stage] = [_Decoder(images, frames.start, settings.stills, state), find_bodies, find_hands]
        capacity = min(max(PIXELS_UNDER_WAY // (pixels * length), 3), 8)
        yield from run_stages(chunks, stages, min(threads, len(stages)), capacity)


class _Decoder:
    """The first stage. When resuming, `images` begin one before `start`, to measure the camera's motion from."""

    def __init__(self, images: Iterator[Image], start: int, stills: bool, state: SavedState) -> None:
        self._images = images
        self._waiting, previous = next(images, None), None
        if self._waiting is not None and self._waiting.frame < start:
            previous = None if self._waiting.is_filler else self._waiting
            self._waiting = next(images, None)
        self._shots = ShotFinder(stills, previous, **state.get("shots", {}))

    def __call__(self, chunk: range) -> tuple[range, list[Segment], SavedState]:
        return chunk, self._shots.divide(self._take(chunk)), {"shots": {"change": self._shots.change}}

    def _take(self, chunk: range) -> Iterator[Image]:
        while self._waiting is not None and self._waiting.frame in chunk:
            if not self._waiting.is_filler:
                yield self._waiting
            self._waiting = next(self._images, None)
