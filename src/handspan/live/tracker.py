"""The live tracker: it takes images one at a time, and reports everyone in each at once."""

from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from handspan.live.people import Person, Steadier
from handspan.model.errors import HandspanError
from handspan.model.geometry import Array
from handspan.model.keywords import accepts
from handspan.model.options import pick
from handspan.model.settings import LIVE_OPTIONS, Job, Settings
from handspan.model.tracks import TRACK
from handspan.networks import weights
from handspan.networks.registry import Networks
from handspan.networks.runtime import shared_runtime
from handspan.tracking.observe.live import live_observer
from handspan.tracking.observe.shots import SHOTS
from handspan.tracking.solve.causal import RecentSolver, advance
from handspan.video.image import Image
from handspan.video.source import MAX_SIDE

SMALLEST_SIDE = 16


class SteadyClock:
    """Rises by each step of another clock, or by the usual step where that one stops, goes back or leaps."""

    def __init__(self, longest_s: float = SHOTS.longest_step_s) -> None:
        self.now, self.step_s, self._longest_s = 0.0, 1 / 30, longest_s
        self._last_given: float | None = None

    def tick(self, time_s: float) -> float:
        if self._last_given is not None:
            if 1e-4 < time_s - self._last_given < self._longest_s:
                self.step_s = time_s - self._last_given
            self.now += self.step_s
        self._last_given = time_s
        return self.now


class LiveTracker:
    """What `Tracker` and `handspan live` both run. `rows` are the latest tracks, before smoothing."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.settings = settings = pick(Settings, options)
        runtime = shared_runtime(weights.locate(pick(Job, options).models, settings.finder), settings.precision)
        self._observer = live_observer(Networks(runtime), self.settings)
        self._solver, self._steadier, self._clock = RecentSolver(settings), Steadier(settings.mirrored), SteadyClock()
        self._background = ThreadPoolExecutor(1)
        self._solving: Future[Array] | None = None
        self._solved = self.rows = np.zeros(0, TRACK)
        self._frame = -1

    @property
    def step_s(self) -> float:
        """The time between the last two images, in seconds."""
        return self._clock.step_s

    def see(self, given: Image) -> list[Person]:
        """As `Tracker.update`, for an image that is still in the decoder's own form."""
        self._frame += 1
        image = Image(self._frame, self._clock.tick(given.time_s), given.planes)
        seen = self._observer.observe(image)
        if self._solving:
            self._solved, self._solving = self._solving.result(), None
        if seen.evidence and seen.is_urgent:
            self._solved = self._solver.solve(seen.evidence, image.time_s)
        elif seen.evidence:  # can be solved in the wait for the next image
            self._solving = self._background.submit(self._solver.solve, seen.evidence, image.time_s)
        self.rows = self._solved
        if self._observer.propagates:
            self.rows = advance(self._solved, seen.bodies, seen.hands, seen.read, image.size, self.settings.mirrored)
        return self._steadier.steady(self.rows, self._frame, given.time_s, self._clock.step_s, image.size, seen.cut)


class Tracker:
    """Tracks people live. Give `update` each image in turn; what it says of one depends on no later image.

    Making a tracker loads its networks, and downloads them if need be.

    Example:
        >>> import av
        >>> tracker = handspan.Tracker(people=1)
        >>> for frame in av.open("demo.mp4").decode(video=0):
        ...     people = tracker.update(frame.to_ndarray(format="rgb24"), frame.time)
    """

    @accepts(LIVE_OPTIONS)
    def __init__(self, method: str = Settings.method, **options: Any) -> None:
        """Its options are those of `handspan.track`.

        Args:
            method: `neural`, `skin` or `psm`
        """
        self._live = LiveTracker({"method": method, **options})

    def update(self, image: Array, time_s: float) -> list[Person]:
        """Everyone in an image, and for a few seconds those who have left it.

        `image` is RGB, as uint8 of shape (height, width, 3). `time_s` is when it was taken, in seconds on any clock.
        Positions in the result are pixels of that image.

        Example:
            >>> import numpy as np
            >>> people = handspan.Tracker().update(np.zeros((360, 640, 3), np.uint8), 0.0)
        """
        image = np.asarray(image)
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3:
            raise HandspanError(
                f"The picture is {image.dtype} of shape {image.shape}. Give RGB: uint8 of shape (height, width, 3)."
            )
        if not SMALLEST_SIDE <= min(image.shape[:2]) <= max(image.shape) <= MAX_SIDE:
            raise HandspanError(
                f"The picture's shape is {image.shape}. Give {SMALLEST_SIDE} to {MAX_SIDE} pixels a side."
            )
        return self._live.see(Image.from_rgb(0, time_s, image))
