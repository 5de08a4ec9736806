"""A run as the library itself works with it. Users get `handspan.Run`, which wraps one."""

import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from handspan.corrections.authors import author_of
from handspan.corrections.corrected_run import CorrectedRun
from handspan.corrections.making import AnswerMaker
from handspan.model.answers import Answer, Edit
from handspan.model.errors import HandspanError, explaining_os_errors
from handspan.model.geometry import Array
from handspan.model.media import paths_of
from handspan.model.settings import GazeOptions
from handspan.model.spelling import track_again
from handspan.model.tracks import TRACK
from handspan.runs.locating import find_video, last_place, likely_places
from handspan.store.fields import settings_of
from handspan.store.runfile import RunFile

# Heavy libraries are imported where they are used: most commands need only one of them.
if TYPE_CHECKING:
    from handspan.video.cache import ImageCache
    from handspan.video.image import Image
    from handspan.video.source import Source


class OpenRun:
    """A run file with its video. `corrected` is always up to date, whatever other processes have written."""

    def __init__(self, file: Path | RunFile, video: Path | None = None, author: str | None = None) -> None:
        self.file = file if isinstance(file, RunFile) else RunFile(file)
        self.path, self.named_video, self._author = self.file.path.absolute(), video and video.absolute(), author
        self.file.verify()
        self.facts = self.file.facts()
        if "settings" not in self.facts:
            raise HandspanError(f"{self.file.path}: tracking stopped before it had begun. {track_again()}")
        self.settings = settings_of(self.facts)
        self.video_name: str = self.facts["location"]["name"]
        self._corrected: CorrectedRun | None = None
        self._images: ImageCache | None = None

    @property
    def frames(self) -> range:
        """Those tracked so far."""
        return range(self.facts["frames"][0], self.facts["reached"])

    @property
    def finished(self) -> bool:
        return bool(self.facts["solved"] == self.facts["frames"][1])

    @property
    def predates_finders(self) -> bool:
        """Whether it was tracked by a release that wrote formats 1 or 2."""
        return "finder" not in self.facts["settings"]

    @property
    def times(self) -> Array:
        return self.corrected.times

    @property
    def corrected(self) -> CorrectedRun:
        return self.refresh()

    def refresh(self) -> CorrectedRun:
        """The tracks and answers, read again if another process has changed them."""
        corrected = self._corrected
        if corrected is None:
            self.catch_up()
        if corrected is None or corrected.revision != corrected.journal.revision():
            corrected = self._corrected = CorrectedRun(self.file, self._images_if_any)
            self.facts, self.settings = corrected.facts, corrected.settings
        return corrected

    def release(self) -> None:
        """Let go of the tracks and images in memory. They are read again when needed."""
        self._corrected = self._images = None

    def catch_up(self) -> None:
        """Take in whatever a tracker has added to an unfinished run."""
        if not self.finished:
            from handspan.runs.solving import solve_run

            solve_run(self.file)

    def undo(self, count: int = 1) -> None:
        self._move("undo", count, len(self.corrected.history.standing))

    def redo(self, count: int = 1) -> None:
        self._move("redo", count, len(self.corrected.history.undone))

    def add_answers(self, answers: Callable[[AnswerMaker], Iterable[Answer]]) -> list[Edit]:
        """Apply answers as one step. They are on disk when this returns."""
        corrected, author = self.corrected, self.author
        return corrected.add(answers(AnswerMaker(corrected)), author)

    @property
    def author(self) -> str:
        return author_of(self._author)

    def source(self) -> Source:
        from handspan.video.opening import reopen_source

        with explaining_os_errors(self.named_video or self.path):
            return reopen_source(find_video(self.facts, self.path, self.named_video), self.facts, self.file.clock)

    def video_path(self) -> Path:
        """Where the video is, or else where it was."""
        with suppress(HandspanError, OSError):
            return find_video(self.facts, self.path, self.named_video).resolve()
        return last_place(self.facts["location"])

    def copy(self, path: Path) -> OpenRun:
        """A copy to try things on, which knows where the video is."""
        self.file.copy_to(path)
        copy = OpenRun(path, self.named_video, self._author)
        copy._images = self._images_if_any()
        return copy

    def images(self) -> ImageCache:
        from handspan.video.cache import ImageCache

        images = self._images = self._images or ImageCache(self.source())
        return images

    def image(self, frame: int) -> Image:
        found = self.images().get(frame) if 0 <= frame < len(self.images().source.times) else None
        if found is None:
            raise HandspanError(f"Frame {frame} of {self.video_name} has no picture.")
        return found

    def require_frames(self) -> None:
        if not self.corrected.tracks.frames:
            raise HandspanError(f"{self.path.name}: no frame has been tracked yet. {track_again()}")

    def warn_if_unfinished(self) -> None:
        held = len(self.corrected.tracks.frames)
        if not self.finished:
            total = self.facts["frames"][1] - self.frames.start
            warnings.warn(f"{self.path.name} is unfinished: it holds {held} of {total} frames.", stacklevel=2)

    def add_gaze(self, file: Path | None, options: GazeOptions) -> None:
        """From a file or an eye tracker's folder; or, with none, place the gaze that the run has anew."""
        from handspan.eyetrackers.folders import read_gaze
        from handspan.eyetrackers.placing import gaze_for
        from handspan.runs.footage import unpacked_for_now, video_of

        if file is None and options.describes_a_table:
            raise HandspanError("Columns and units describe a gaze file. Name that file too.")
        name = file or self.path
        with unpacked_for_now(name) as path:
            recording = None if file is None else read_gaze(path, options, self.video_path())
            self.file.set_gaze(gaze_for(recording, self.file.gaze(), video_of(self.file), options, name))
        self.refresh()

    def inputs(self) -> list[Path]:
        """What no output may replace: the run, its video, and the files that its gaze came with."""
        places = likely_places(self.facts["location"], self.path) + ([self.named_video] if self.named_video else [])
        videos = [path for place in places for path in paths_of(self.facts, place)]
        of_gaze = [Path(name).expanduser() for name in self.facts.get("gaze", {}).get("files", [])]
        folders = {video.parent for video in videos if video.is_file()}  # where those are if all has moved
        found = [*videos, *of_gaze, *(folder / file.name for folder in folders for file in of_gaze)]
        return [self.path, *filter(Path.is_file, found)]

    def rows_on(self, frames: Iterable[int]) -> Array:
        wanted = list(frames)
        self.warn_if_unfinished()
        found = (rows[np.isin(rows["frame"], wanted)] for _, rows in self.corrected.tracks.kept_blocks())
        return np.concatenate([np.zeros(0, TRACK), *found])

    def _move(self, action: str, count: int, possible: int) -> None:
        if not 0 < count <= possible:
            raise HandspanError(f"{self.path.name}: cannot {action} {count} steps; there are {possible} to {action}.")
        self.corrected.journal.move(self.corrected.revision, action, self.author, count)

    def _images_if_any(self) -> ImageCache | None:
        try:
            return self.images()
        except HandspanError as error:
            warnings.warn(
                f"{error} Without it, an answer that no stored hand explains holds for its own frame only.",
                stacklevel=2,
            )
            return None
