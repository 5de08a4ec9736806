"""Several video files as one, with one frame count and one clock."""

from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from handspan.video.file import VideoFile
from handspan.video.image import Image


class JoinedVideo:
    def __init__(self, folder: Path, files: Sequence[VideoFile], offsets_s: Sequence[float]) -> None:
        self.path, self.size, self.files = folder, files[0].size, files
        firsts = np.cumsum([0, *(len(file.times) for file in files[:-1])]).tolist()
        self.media_files = [
            file.media_files[0]._replace(first_frame=first, offset_s=offset_s)
            for file, first, offset_s in zip(files, firsts, offsets_s, strict=True)
        ]
        self.times = np.concatenate([file.times + offset for file, offset in zip(files, offsets_s, strict=True)])
        self.warnings = [warning for file in files for warning in file.warnings]

    def images(self, start: int = 0, stop: int | None = None, rough: bool = False) -> Generator[Image]:
        stop = len(self.times) if stop is None else stop
        for file, media_file in zip(self.files, self.media_files, strict=True):
            first, last = max(start - media_file.first_frame, 0), min(stop - media_file.first_frame, len(file.times))
            if first < last:
                with closing(file.images(first, last, rough)) as images:
                    for image in images:
                        image.frame += media_file.first_frame
                        image.time_s += media_file.offset_s
                        yield image

    def cheap_start(self, frame: int) -> int:
        place = sum(media_file.first_frame <= frame for media_file in self.media_files) - 1
        first = self.media_files[place].first_frame
        return first + self.files[place].cheap_start(frame - first)
