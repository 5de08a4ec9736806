"""Keeping the images of a live session."""

import sys
import threading
from itertools import chain
from pathlib import Path
from queue import Queue

import av

from handspan.files.writing import check_output
from handspan.model.errors import HandspanError, explaining_os_errors
from handspan.video.image import Image
from handspan.video.writing import write_video

WAITING_IMAGES = 90


class Recorder:
    """Writes straight to the file, in pieces that play even if the process is killed."""

    def __init__(self, path: Path, force: bool, inputs: list[Path]) -> None:
        if path.suffix.lower() != ".mp4":
            raise HandspanError(f"{path}: recordings are written as MP4. End the name in .mp4.")
        with explaining_os_errors(path):
            path.absolute().parent.stat()
            check_output(path, force, inputs)
        self.path, self.count, self.dropped, self.error = path, 0, 0, ""
        self._waiting: Queue[Image | None] = Queue()
        self._thread = threading.Thread(target=self._write)
        self._thread.start()

    def add(self, image: Image) -> None:
        if self._waiting.qsize() < WAITING_IMAGES and not self.error:
            self._waiting.put(image)
            self.count += 1
        else:
            self.dropped += 1

    def close(self) -> None:
        self._waiting.put(None)
        self._thread.join()

    def _write(self) -> None:
        images = iter(self._waiting.get, None)
        if (first := next(images, None)) is None:
            return
        try:
            timed = ((image.time_s - first.time_s, image.rgb()) for image in chain([first], images))
            write_video(self.path, timed, first.size, 30, live=True)
        except (av.FFmpegError, OSError) as error:
            self.error = f"{self.path}: recording stopped ({error.strerror}). What was written before is intact."
            print(f"handspan: {self.error}", file=sys.stderr)
