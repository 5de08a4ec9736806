"""Decoding, bodies and hands as three stages that run side by side.

Each stage works through fixed chunks in order and depends on earlier stages only. So the result does not depend on
thread timing, and the three states after a chunk are all that resuming needs.
"""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

import cv2

from handspan.model.evidence import Chunk, Evidence
from handspan.model.geometry import Size
from handspan.model.settings import Settings
from handspan.networks import body, hand
from handspan.networks.detr import Detr
from handspan.networks.runtime import Runtime
from handspan.tracking.observe.bodies import Bodies, BodyFinder
from handspan.tracking.observe.hands import HandFinder
from handspan.tracking.observe.pace import DENSE, USUAL
from handspan.tracking.observe.people.finder import PeopleFinder
from handspan.tracking.observe.published.finder import ColourFinder
from handspan.tracking.observe.shots import ShotFinder, Stretch
from handspan.tracking.observe.stages import Stage, run_stages
from handspan.video.image import Image
from handspan.video.source import Source

State = dict[str, Any]
CHUNK_FRAMES = 32
CHUNK_PIXELS = 50_000_000  # at most, so that large images make shorter chunks rather than more memory
PIXELS_UNDER_WAY = 150_000_000
LATE_TRACKS = 1 << 30  # hands in the past of those found late are numbered from here


def load_networks_ahead(runtime: Runtime, settings: Settings) -> None:
    """Use the cores that are idle until the stages have work. Any error comes up again when the network is needed."""
    loader = ThreadPoolExecutor(2)
    if settings.finder == "people":
        loader.submit(Detr(runtime).load)
    for spec in (body.BODY, hand.RECROP, hand.QUICK, hand.CAREFUL) * (settings.method == "neural"):
        loader.submit(runtime.load, spec)
    loader.shutdown(wait=False)


def chunk_length(size: Size) -> int:
    return min(max(CHUNK_PIXELS // (size[0] * size[1]), 4), CHUNK_FRAMES)


def observe(
    source: Source, frames: range, settings: Settings, runtime: Runtime, threads: int, state: State | None = None
) -> Generator[Chunk]:
    """Evidence for `frames`, going on from the `state` that came with the chunk before them."""
    state = state or {}
    pace = DENSE if settings.dense else USUAL
    pixels = source.size[0] * source.size[1]
    length = chunk_length(source.size)
    chunks = [range(start, min(start + length, frames.stop)) for start in frames[::length]]
    by_colour = settings.method != "neural"
    bodies = (
        PeopleFinder(runtime, Detr(runtime), pace, by_colour, state.get("bodies"))
        if settings.finder == "people"
        else BodyFinder(runtime, pace, by_colour, state.get("bodies"))
    )

    def hand_finder(state: State | None) -> ColourFinder | HandFinder:
        return ColourFinder(settings, state) if by_colour else HandFinder(runtime, pace, state)

    hands, late_track = hand_finder(state.get("hands")), state.get("late_track", LATE_TRACKS)

    def recall(frame: int, oldest: int) -> Stretch | None:
        """Decoded anew, since keeping images for the rare newcomer would take gigabytes."""
        start = max(frame - length, oldest)
        stretches = ShotFinder(stills=False).divide(source.images(start, frame + 1, rough=True))
        if not stretches or stretches[-1].images[-1].frame != frame:
            return None
        return replace(stretches[-1], continues=oldest < start == stretches[-1].images[0].frame)

    def past_of(stretch: Stretch) -> Iterator[Evidence]:
        nonlocal late_track
        for earlier in bodies.earlier(stretch, recall) if isinstance(bodies, PeopleFinder) else ():
            finder = hand_finder({"next_track": late_track, "live": [], "peaks": []})
            yield finder.observe(earlier)
            late_track = finder.state().get("next_track", late_track)

    def find_bodies(item: tuple[range, list[Stretch], State]) -> tuple[range, list[Bodies], State, Evidence]:
        chunk, stretches, reached = item
        found, late = [], list[Evidence]()
        for stretch in stretches:
            found.append(bodies.find(stretch))
            late += past_of(stretch)
        return chunk, found, {**reached, "bodies": bodies.state(), "late_track": late_track}, Evidence.join(late)

    def find_hands(item: tuple[range, list[Bodies], State, Evidence]) -> Chunk:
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
    def __init__(self, images: Iterator[Image], start: int, stills: bool, state: State) -> None:
        self._images = images
        self._waiting, previous = next(images, None), None
        if self._waiting is not None and self._waiting.frame < start:
            previous = None if self._waiting.is_filler else self._waiting
            self._waiting = next(images, None)
        self._shots = ShotFinder(stills, previous, **state.get("shots", {}))

    def __call__(self, chunk: range) -> tuple[range, list[Stretch], State]:
        return chunk, self._shots.divide(self._take(chunk)), {"shots": {"change": self._shots.change}}

    def _take(self, chunk: range) -> Iterator[Image]:
        while self._waiting is not None and self._waiting.frame in chunk:
            if not self._waiting.is_filler:
                yield self._waiting
            self._waiting = next(self._images, None)
