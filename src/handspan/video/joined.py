"""Several video files as one, with one frame count and one clock."""

from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from handspan.video.file import VideoFile
from handspan.video.picture import Picture


class JoinedVideo:
    def __init__(self, folder: Path, files: Sequence[VideoFile], offsets_s: Sequence[float]) -> None:
        self.path, self.size, self.files = folder, files[0].size, files
        firsts = np.cumsum([0, *(len(file.times) for file in files[:-1])]).tolist()
        self.reels = [
            file.reels[0]._replace(first_frame=first, offset_s=offset_s)
            for file, first, offset_s in zip(files, firsts, offsets_s, strict=True)
        ]
        self.times = np.concatenate([file.times + offset for file, offset in zip(files, offsets_s, strict=True)])
        self.warnings = [warning for file in files for warning in file.warnings]

    def pictures(self, start: int = 0, stop: int | None = None, rough: bool = False) -> Generator[Picture]:
        stop = len(self.times) if stop is None else stop
        for file, reel in zip(self.files, self.reels, strict=True):
            first, last = max(start - reel.first_frame, 0), min(stop - reel.first_frame, len(file.times))
            if first < last:
                with closing(file.pictures(first, last, rough)) as pictures:
                    for picture in pictures:
                        picture.frame += reel.first_frame
                        picture.time_s += reel.offset_s
                        yield picture

    def cheap_start(self, frame: int) -> int:
        place = sum(reel.first_frame <= frame for reel in self.reels) - 1
        first = self.reels[place].first_frame
        return first + self.files[place].cheap_start(frame - first)
