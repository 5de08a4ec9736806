"""Pictures in any order, for stepping through a video by hand."""

import threading
from collections import OrderedDict
from collections.abc import Generator

from handspan.video.picture import Picture
from handspan.video.source import Source

KEPT_PIXELS = 200_000_000
READ_ON = 48  # frames; reading on through this many is quicker than seeking


class PictureCache:
    """Keeps the pictures just before each one asked for too, so that stepping back seldom decodes."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._capacity = min(max(KEPT_PIXELS // (source.size[0] * source.size[1]), 4), 400)
        self._kept: OrderedDict[int, Picture] = OrderedDict()
        self._reader: Generator[Picture] | None = None
        self._next = 0  # the frame that the reader is at
        self._lock = threading.Lock()

    def get(self, frame: int) -> Picture | None:
        """None for a frame that cannot be decoded."""
        with self._lock:
            if frame not in self._kept:
                self._read_to(frame)
            if frame in self._kept:
                self._kept.move_to_end(frame)
            return self._kept.get(frame)

    def _read_to(self, frame: int) -> None:
        if self._reader is None or not self._next <= frame < self._next + READ_ON:
            self._next = max(self.source.cheap_start(frame), frame - self._capacity // 3)
            self._reader = self.source.pictures(self._next)
        for picture in self._reader:
            self._kept[picture.frame], self._next = picture, picture.frame + 1
            if len(self._kept) > self._capacity:
                self._kept.popitem(last=False)
            if picture.frame >= frame:
                return
