"""What every source of images offers."""

import hashlib
from collections.abc import Generator
from pathlib import Path
from typing import Protocol

from handspan.model.errors import HandspanError
from handspan.model.geometry import Array, Size
from handspan.model.media import MediaFile
from handspan.video.image import Image

MAX_SIDE = 16384
SAMPLE_BYTES = 1 << 18


class Source(Protocol):
    path: Path
    size: Size  # of the first image, upright
    times: Array  # seconds, one for each frame
    warnings: list[str]
    media_files: list[MediaFile]  # none for a folder of images

    def images(self, start: int = 0, stop: int | None = None, rough: bool = False) -> Generator[Image]:
        """Frames `start` to `stop` in order, leaving out those that cannot be decoded.

        `rough` allows a shortcut in decoding that an eye might notice and a network does not.
        """

    def cheap_start(self, frame: int) -> int:
        """The first frame that reading `frame` decodes anyway."""


def check_size(path: Path, size: Size) -> None:
    if max(size) > MAX_SIDE:
        raise HandspanError(f"{path}: the picture is {size[0]}x{size[1]}. Scale it to at most {MAX_SIDE} a side.")


def sample_digest(path: Path) -> bytes:
    """Tells files apart by length, start, middle and end, without reading hours of video."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for offset in (0, size // 2, max(0, size - SAMPLE_BYTES)):
            file.seek(offset)
            digest.update(file.read(SAMPLE_BYTES))
    return digest.digest()
