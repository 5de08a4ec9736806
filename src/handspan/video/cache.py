"""Images in any order, for stepping through a video by hand. Any thread may ask for them."""

import threading
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor

from handspan.video.image import Image
from handspan.video.source import Source

KEPT_PIXELS = 450_000_000
KEPT_BEHIND = 200
READ_ON = 48  # frames; reading on through this many is quicker than seeking
KEPT_READERS = 4


class _Reader:
    """A decoder that waits where it stopped, since starting one means decoding from a keyframe."""

    def __init__(self, source: Source, start: int) -> None:
        self.images, self.next, self.lock = source.images(start), start, threading.Lock()


class ImageCache:
    """Keeps the images just before each one asked for too, so that stepping back seldom decodes."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._capacity = min(max(KEPT_PIXELS // (source.size[0] * source.size[1]), 4), 1500)
        self._behind = min(self._capacity * 3 // 8, KEPT_BEHIND)
        self._kept: OrderedDict[int, Image] = OrderedDict()
        self._readers: list[_Reader] = []  # the one used last comes last
        self._lock = threading.Lock()  # on those two, and never held while decoding
        self._wanted = range(0)  # by the latest call of `prepare`

    def prepare(self, frames: range) -> None:
        """Decode some frames that will soon be wanted, until a later call takes over.

        Those before the middle one's keyframe need a decoder of their own, so they get a thread of their own.
        """
        self._wanted = frames = frames[max(len(frames) - self._capacity, 0) // 2 :][: self._capacity]
        missing = [frame for frame in frames if self._touch(frame) is None]
        if not missing:
            return
        keyframe = self.source.cheap_start(frames[len(frames) // 2])

        def fill(is_before: bool) -> None:
            for frame in missing:
                if (frame < keyframe) == is_before and self._wanted is frames:
                    self._get(frame, behind=0)

        with ThreadPoolExecutor(2) as threads:
            list(threads.map(fill, (False, True)))

    def get(self, frame: int) -> Image | None:
        """None for a frame that cannot be decoded."""
        return self._get(frame, self._behind) if 0 <= frame < len(self.source.times) else None

    def _get(self, frame: int, behind: int) -> Image | None:
        while (image := self._touch(frame)) is None:
            reader = self._reader_for(frame, behind)
            with reader.lock:
                if reader.next > frame:  # another thread took it past, and has probably kept the image
                    continue
                if (image := self._read_one(reader)) is None or image.frame > frame:
                    return None
                if image.frame == frame:
                    return image
        return image

    def _touch(self, frame: int) -> Image | None:
        with self._lock:
            if frame in self._kept:
                self._kept.move_to_end(frame)
            return self._kept.get(frame)

    def _reader_for(self, frame: int, behind: int) -> _Reader:
        start = self.source.cheap_start(frame)
        with self._lock:
            near = [reader for reader in self._readers if min(start, frame - READ_ON) <= reader.next <= frame]
            reader = max(near, key=lambda each: each.next) if near else _Reader(self.source, max(start, frame - behind))
            self._readers = [*(other for other in self._readers if other is not reader), reader][-KEPT_READERS:]
            return reader

    def _read_one(self, reader: _Reader) -> Image | None:
        try:
            image = next(reader.images, None)
        except BaseException:
            reader.next = len(self.source.times)  # so that the next call starts another, and meets the error too
            raise
        reader.next = image.frame + 1 if image else len(self.source.times)
        if image:
            with self._lock:
                self._kept[image.frame] = image
                self._kept.move_to_end(image.frame)
                if len(self._kept) > self._capacity:
                    self._kept.popitem(last=False)
        return image
