"""A folder of images as a video."""

import re
from collections.abc import Generator
from pathlib import Path

import cv2
import numpy as np

from handspan.model.errors import HandspanError
from handspan.model.media import MediaFile
from handspan.video.image import Image
from handspan.video.source import check_size

SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}


def image_files(folder: Path) -> list[Path]:
    """The folder's images in natural order: 2 before 10, whatever the letter case."""

    def order(path: Path) -> tuple[list[int | str], str]:
        pieces = re.split(r"([0-9]+)", path.stem.casefold())
        return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)], path.name

    files = (path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES and not path.name.startswith("."))
    return sorted(files, key=order)


class ImageFolder:
    """Without a frame rate the images have no times."""

    def __init__(self, path: Path, fps: float | None) -> None:
        self.path = path
        self.warnings: list[str] = []
        self.media_files: list[MediaFile] = []
        self._files = image_files(path)
        self.times = np.arange(len(self._files)) / (fps or np.nan)
        first = next(self.images(), None)
        if first is None:
            kinds = ", ".join(sorted(SUFFIXES))
            raise HandspanError(f"{path}: this folder holds no readable pictures ({kinds}). Name a video file instead.")
        self.size = first.size

    def cheap_start(self, frame: int) -> int:
        return frame

    def images(self, start: int = 0, stop: int | None = None, rough: bool = False) -> Generator[Image]:
        for frame, file in enumerate(self._files[start:stop], start):
            data = np.fromfile(file, np.uint8)
            rgb = cv2.imdecode(data, cv2.IMREAD_COLOR_RGB) if len(data) else None
            if rgb is not None:
                check_size(file, (rgb.shape[1], rgb.shape[0]))
                yield Image.from_rgb(frame, float(self.times[frame]), rgb)
