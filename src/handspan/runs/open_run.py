"""A run, as users and the other interfaces read and correct it."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from handspan.corrections.authors import author_of
from handspan.corrections.corrected_run import CorrectedRun
from handspan.corrections.making import AnswerMaker
from handspan.corrections.questions import Question
from handspan.model.answers import Answer, Edit
from handspan.model.errors import HandspanError, explaining_os_errors
from handspan.model.geometry import Array
from handspan.model.progress import Progress, silently
from handspan.model.settings import GazeOptions
from handspan.model.tracks import TRACK
from handspan.runs.locating import find_video, last_place, likely_places
from handspan.store.fields import settings_of
from handspan.store.runfile import RunFile
from handspan.viz import summary

# Heavy libraries are imported where they are used: most commands need only one of them.
if TYPE_CHECKING:
    import pandas as pd

    from handspan.evaluation.score import Score
    from handspan.video.cache import ImageCache
    from handspan.video.source import Source

StrPath = str | os.PathLike[str]
Person = str | int


class Run:
    def __init__(self, file: Path | RunFile, video: Path | None = None, author: str | None = None) -> None:
        self.file = file if isinstance(file, RunFile) else RunFile(file)
        self.path, self._video, self._author = self.file.path.absolute(), video and video.absolute(), author
        self.file.verify()
        self.facts = self.file.facts()
        if "settings" not in self.facts:
            raise HandspanError(f"{self.file.path}: tracking stopped before it had begun. Repeat the track command.")
        self.settings = settings_of(self.facts)
        self.video_name: str = self.facts["location"]["name"]
        self._corrected: CorrectedRun | None = None
        self._images: ImageCache | None = None

    def __repr__(self) -> str:
        return f"<Run {self.path.name}: {len(self.frames)} frames of {self.video_name}>"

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
        """The time of every frame of the video, in seconds."""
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
            self.facts = corrected.facts
        return corrected

    def rest(self) -> None:
        """Let go of the tracks and images in memory. They are read again when needed."""
        self._corrected = self._images = None

    def catch_up(self) -> None:
        """Take in whatever a tracker has added to an unfinished run."""
        if not self.finished:
            from handspan.runs.solving import solve_run

            solve_run(self.file)

    def table(self, what: str = "tracks") -> "pd.DataFrame":
        import pyarrow as pa

        from handspan.measures.tables import pieces
        from handspan.tables.columns import plain

        return pa.concat_tables(map(plain, pieces(self, what))).to_pandas()

    def export(
        self,
        path: StrPath,
        what: str | None = None,
        *,
        format: str | None = None,
        into: StrPath | None = None,
        other_media: bool = False,
        force: bool = False,
    ) -> list[Path]:
        """Write a table as .csv or .parquet, or the run in another program's format. Returns the files written."""
        path = Path(path)
        format = format or {".eaf": "elan", ".textgrid": "textgrid"}.get(path.suffix.lower())
        if format or into:
            from handspan.formats.registry import export_as

            if what:
                raise HandspanError("--what names a table, and --format another program's file. Give only one.")
            return export_as(self, path, format or "elan", None if into is None else Path(into), other_media, force)
        from handspan.measures.tables import pieces
        from handspan.tables.files import write_table

        write_table(path, pieces(self, what or "tracks"), force, self.inputs())
        return [path]

    def render(
        self,
        path: StrPath,
        *,
        show: str | None = None,
        mask_faces: bool = False,
        sound: bool | None = None,
        models: StrPath | None = None,
        force: bool = False,
        progress: Progress = silently,
    ) -> None:
        """Write the tracked frames as .mp4, with overlays and the video's timing. Masked faces get no sound unasked."""
        from handspan.viz.rendering import render_run

        with_sound = not mask_faces if sound is None else sound
        render_run(self, Path(path), show, mask_faces, with_sound, Path(models) if models else None, force, progress)

    def gaze(self, file: StrPath | None = None, **options: Any) -> None:
        """Add gaze from a file or an eye tracker's folder, or place it anew. Keywords are the command's options."""
        from handspan.eyetrackers.folders import read_gaze
        from handspan.eyetrackers.placing import Video, gaze_for
        from handspan.runs.footage import unpacked_for_now

        chosen = GazeOptions(**options)
        if file is None and chosen.describes_a_table:
            raise HandspanError("Columns and units describe a gaze file. Name that file too.")
        name = self.path if file is None else Path(file)
        with unpacked_for_now(name) as path:
            recording = None if file is None else read_gaze(path, chosen, self.video_path())
            self.file.set_gaze(gaze_for(recording, self.file.gaze(), Video.of_run(self.file), chosen, name))
        self.refresh()

    def score(self, truth: StrPath) -> "Score":
        """Compare the tracks with a table of labels."""
        from handspan.evaluation.labels import read_labels
        from handspan.evaluation.score import Score, judge

        labels = read_labels(Path(truth), len(self.times))
        return Score.of(judge(labels, self.rows_on(labels), self.settings.stills))

    def questions(self, limit: int | None = None) -> list[Question]:
        """The open questions, most useful first."""
        if limit is not None and limit < 0:
            raise HandspanError(f"--limit is {limit}. Give 0 or more.")
        return self.corrected.questions()[:limit]

    def answer(
        self,
        frame: int,
        person: Person | None = None,
        part: str = "",
        state: str = "visible",
        x: float | None = None,
        y: float | None = None,
        point: str = "centre",
    ) -> None:
        """Say where a part is, or that it is hidden or outside. `visible` without x and y confirms it as it is."""
        self.say(lambda maker: [maker.part(frame, person, part, state, x, y, point)])

    def answer_file(self, path: StrPath) -> int:
        """Apply a table of answers as one step, or none of it. Returns their number."""
        return len(self.say(lambda maker: maker.from_file(Path(path))))

    def swap(self, frame: int, person: Person) -> None:
        """Say that a person's left and right hands are the wrong way round."""
        self.say(lambda maker: [maker.swap(frame, person)])

    def answer_nobody(self, question: Question) -> None:
        """Say to a `someone` question that nobody is there. If somebody is, `answer` where their face is."""
        if question.reason != "someone":
            raise HandspanError(f"This question's reason is {question.reason}. Give one whose reason is someone.")
        self.say(lambda maker: [maker.nobody(question.start_frame, question.end_frame, question.x, question.y)])

    def answer_fixation(self, fixation: int, target: str, person: Person | None = None) -> None:
        """Say what a fixation, by its number in the table, is on."""
        self.say(lambda maker: [maker.fixation(fixation, person, target)])

    def answer_gesture(self, person: Person, hand: str, start_s: float, end_s: float, made: bool = True) -> None:
        """Say that a hand makes one gesture from `start_s` to `end_s`, or that it makes none then."""
        self.say(lambda maker: [maker.gesture(person, hand, start_s, end_s, made)])

    def import_elan(self, path: StrPath, *, other_media: bool = False) -> int:
        """Take what was changed in the exported tiers of an ELAN file as one step of answers. Returns their number."""
        from handspan.formats.elan.importing import import_elan

        return import_elan(self, Path(path), other_media)

    def name(self, person: Person, name: str) -> None:
        self.say(lambda maker: [maker.about("name", person, name)])

    def ignore(self, person: Person, ignored: bool = True) -> None:
        """Leave someone out of every table and question, or take them back in."""
        self.say(lambda maker: [maker.about("ignore" if ignored else "keep", person)])

    def merge(self, person: Person, other: Person) -> None:
        """Say that `other` is `person`."""
        self.say(lambda maker: [maker.pair("merge", person, other)])

    def split(self, person: Person, frame: int, until: int | None = None) -> None:
        """Say that a person is someone else from `frame` on, to the end or to the frame `until`."""
        self.say(lambda maker: [maker.split(person, frame, until)])

    def undo(self, count: int = 1) -> None:
        """Take back the last steps. One call or one file of answers is a step."""
        self._move("undo", count, len(self.corrected.history.standing))

    def redo(self, count: int = 1) -> None:
        self._move("redo", count, len(self.corrected.history.undone))

    def say(self, answers: Callable[[AnswerMaker], Iterable[Answer]]) -> list[Edit]:
        """Apply answers as one step. They are on disk when this returns."""
        corrected, author = self.corrected, self.author
        return corrected.add(answers(AnswerMaker(corrected)), author)

    @property
    def author(self) -> str:
        return author_of(self._author)

    def summary(self) -> str:
        """Who was found, how much of the time their parts were visible, and anything amiss."""
        return "\n".join(summary.describe(self.corrected))

    def info(self) -> str:
        from handspan.evaluation.audit import audit_lines

        return "\n".join([*summary.settings_lines(self.corrected), *audit_lines(self), "", self.summary()])

    def source(self) -> "Source":
        from handspan.video.opening import reopen_source

        with explaining_os_errors(self._video or self.path):
            return reopen_source(find_video(self.facts, self.path, self._video), self.facts, self.file.clock)

    def video_path(self) -> Path:
        """Where the video is, or else where it was."""
        with suppress(HandspanError, OSError):
            return find_video(self.facts, self.path, self._video).resolve()
        return last_place(self.facts["location"])

    def copy(self, path: Path) -> "Run":
        """A copy to try things on, which knows where the video is."""
        self.file.copy_to(path)
        copy = Run(path, self._video, self._author)
        copy._images = self._images_if_any()
        return copy

    def images(self) -> "ImageCache":
        from handspan.video.cache import ImageCache

        images = self._images = self._images or ImageCache(self.source())
        return images

    def blocks(self) -> Iterator[tuple[range, Array]]:
        """The tracks with all answers applied, a range of frames at a time."""
        tracks = self.corrected.tracks
        return ((block, tracks.that_matter(tracks.block(block))) for block in tracks.blocks)

    def warn_if_unfinished(self) -> None:
        held = len(self.corrected.tracks.frames)
        if not self.finished:
            total = self.facts["frames"][1] - self.frames.start
            warnings.warn(f"{self.path.name} is unfinished: it holds {held} of {total} frames.", stacklevel=2)

    def inputs(self) -> list[Path]:
        """What no output may replace: the run, its video, and the files that its gaze came with."""
        places = likely_places(self.facts["location"], self.path) + ([self._video] if self._video else [])
        videos = [place / media_file[0] for place in places for media_file in self.facts.get("reels", [[""]])]
        of_gaze = [Path(name).expanduser() for name in self.facts.get("gaze", {}).get("files", [])]
        folders = {video.parent for video in videos if video.is_file()}  # where those are if all has moved
        found = [*videos, *of_gaze, *(folder / file.name for folder in folders for file in of_gaze)]
        return [self.path, *filter(Path.is_file, found)]

    def rows_on(self, frames: Iterable[int]) -> Array:
        wanted = list(frames)
        self.warn_if_unfinished()
        return np.concatenate(
            [np.zeros(0, TRACK), *(rows[np.isin(rows["frame"], wanted)] for _, rows in self.blocks())]
        )

    def _move(self, action: str, count: int, possible: int) -> None:
        if not 0 < count <= possible:
            raise HandspanError(f"{self.path.name}: cannot {action} {count} steps; there are {possible} to {action}.")
        self.corrected.journal.move(self.corrected.revision, action, self.author, count)

    def _images_if_any(self) -> "ImageCache | None":
        try:
            return self.images()
        except HandspanError as error:
            warnings.warn(
                f"{error} Without it, an answer that no stored hand explains holds for its own frame only.",
                stacklevel=2,
            )
            return None


OpenRun = Run
