"""The tracker for images as they come."""

import os
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from handspan.live.people import Person, Steadier
from handspan.model.errors import HandspanError
from handspan.model.geometry import Array
from handspan.model.settings import Settings
from handspan.model.tracks import TRACK
from handspan.networks import body, detectors, hand, weights
from handspan.networks.runtime import shared_runtime
from handspan.tracking.observe.causal import ColourObserver, NeuralObserver
from handspan.tracking.observe.shots import LONGEST_STEP_S
from handspan.tracking.solve.causal import RecentSolver, advance
from handspan.video.image import Image
from handspan.video.source import MAX_SIDE

SMALLEST_SIDE = 16


class SteadyClock:
    """Rises by each step of another clock, or by the usual step where that one stops, goes back or leaps."""

    def __init__(self, longest_s: float = LONGEST_STEP_S) -> None:
        self.now, self.step_s, self._longest_s = 0.0, 1 / 30, longest_s
        self._told: float | None = None

    def tick(self, time_s: float) -> float:
        if self._told is not None:
            if 1e-4 < time_s - self._told < self._longest_s:
                self.step_s = time_s - self._told
            self.now += self.step_s
        self._told = time_s
        return self.now


class Tracker:
    """Give it each image in turn. What it says of one depends on no later image."""

    def __init__(
        self,
        method: str = "neural",
        *,
        finder: str | None = None,
        mirrored: bool = False,
        people: int | None = None,
        precision: str = "auto",
        paper: bool = False,
        set: Mapping[str, float] | None = None,
        models: str | os.PathLike[str] | None = None,
    ) -> None:
        self.settings = Settings(
            method,
            mirrored=mirrored,
            people=people,
            precision=precision,
            paper=paper,
            set=dict(set or {}),
            finder=finder or "",
        )
        runtime = shared_runtime(weights.locate(Path(models) if models else None, self.settings.finder), precision)
        neural = body.BODY, hand.QUICK, hand.CAREFUL, hand.RECROP, detectors.PEOPLE.spec, detectors.PALMS.spec
        for spec in (detectors.FACES.spec, *(neural if method == "neural" else ())):
            runtime.run(spec, np.zeros(3, np.uint8))  # now, so that no image has to wait for it
        self._observer = (NeuralObserver if method == "neural" else ColourObserver)(runtime, self.settings)
        self._solver, self._steadier, self._clock = RecentSolver(self.settings), Steadier(mirrored), SteadyClock()
        self._aside = ThreadPoolExecutor(1)
        self._solving: Future[Array] | None = None
        self._solved = self.rows = np.zeros(0, TRACK)
        self._frame = -1

    @property
    def step_s(self) -> float:
        """Between the last two images."""
        return self._clock.step_s

    def update(self, image: Array, time_s: float) -> list[Person]:
        """Everyone in an RGB image of shape (height, width, 3), and for a few seconds those who have left it."""
        image = np.asarray(image)
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3:
            raise HandspanError(
                f"The picture is {image.dtype} of shape {image.shape}. Give RGB: uint8 of shape (height, width, 3)."
            )
        if not SMALLEST_SIDE <= min(image.shape[:2]) <= max(image.shape) <= MAX_SIDE:
            raise HandspanError(
                f"The picture's shape is {image.shape}. Give {SMALLEST_SIDE} to {MAX_SIDE} pixels a side."
            )
        return self.see(Image.from_rgb(0, time_s, image))

    def see(self, given: Image) -> list[Person]:
        """As `update`, for an image that is still in the decoder's own form."""
        self._frame += 1
        image = Image(self._frame, self._clock.tick(given.time_s), given.planes)
        seen, is_neural = self._observer.observe(image), self.settings.method == "neural"
        if self._solving:
            self._solved, self._solving = self._solving.result(), None
        if seen.evidence and seen.is_news:
            self._solved = self._solver.solve(seen.evidence, image.time_s)
        elif seen.evidence:  # can be solved in the wait for the next image
            self._solving = self._aside.submit(self._solver.solve, seen.evidence, image.time_s)
        self.rows = self._solved
        if is_neural:
            self.rows = advance(self._solved, seen.bodies, seen.hands, seen.read, image.size, self.settings.mirrored)
        return self._steadier.steady(self.rows, self._frame, given.time_s, self._clock.step_s, image.size, seen.cut)
