"""Images in any order, for stepping through a video by hand."""

import threading
import time
from collections import OrderedDict
from collections.abc import Generator, Iterator

from handspan.video.image import Image
from handspan.video.source import Source

KEPT_PIXELS = 450_000_000
KEPT_BEHIND = 100
READ_ON = 48  # frames; reading on through this many is quicker than seeking


class ImageCache:
    """Keeps the images just before each one asked for too, so that stepping back seldom decodes."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._capacity = min(max(KEPT_PIXELS // (source.size[0] * source.size[1]), 4), 1500)
        self._kept: OrderedDict[int, Image] = OrderedDict()
        self._reader: Generator[Image] | None = None
        self._next = 0  # the frame that the reader is at
        self._lock = threading.Lock()
        self._ahead: tuple[range, Iterator[Image]] = range(0), iter(())  # frames still to prepare, and their reader

    def prepare(self, frames: range) -> None:
        """Decode some frames that will soon be wanted, giving way to other calls, until a later call takes over."""
        with self._lock:
            missing = [frame for frame in frames[: self._capacity] if self._touch(frame) is None]
            frames = range(missing[0], missing[-1] + 1) if missing else range(0)
            reader = self.source.images(frames.start, frames.stop)
            self._ahead = frames, reader
        while self._ahead[0] and self._ahead[1] is reader:
            with self._lock:
                self._prepare_next()
            time.sleep(1e-4)  # locks are not fair

    def get(self, frame: int) -> Image | None:
        """None for a frame that cannot be decoded."""
        with self._lock:
            while frame not in self._kept and frame in self._ahead[0]:
                self._prepare_next()
            if frame not in self._kept:
                self._read_to(frame)
            return self._touch(frame)

    def _touch(self, frame: int) -> Image | None:
        if frame in self._kept:
            self._kept.move_to_end(frame)
        return self._kept.get(frame)

    def _keep(self, image: Image) -> None:
        self._kept[image.frame] = image
        if len(self._kept) > self._capacity:
            self._kept.popitem(last=False)

    def _prepare_next(self) -> None:
        frames, reader = self._ahead
        image = next(reader, None) if frames else None
        self._ahead = range(image.frame + 1, frames.stop) if image else range(0), reader
        if image:
            self._keep(image)

    def _read_to(self, frame: int) -> None:
        if self._reader is None or not self._next <= frame < self._next + READ_ON:
            self._next = max(self.source.cheap_start(frame), frame - min(self._capacity // 8, KEPT_BEHIND))
            self._reader = self.source.images(self._next)
        for image in self._reader:
            self._keep(image)
            self._next = image.frame + 1
            if image.frame >= frame:
                return
