"""A run, as users and the other interfaces read and correct it."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from handspan.answers.questions import Question
from handspan.engine import summary
from handspan.engine.answering import Phrasebook, author_of
from handspan.engine.ledger import Ledger
from handspan.engine.locating import find_video, likely_places
from handspan.engine.progress import Progress, silently
from handspan.files.writing import atomic
from handspan.model.answers import Answer, Edit
from handspan.model.errors import HandspanError, explaining_os_errors
from handspan.model.geometry import Array
from handspan.model.settings import Settings
from handspan.model.tracks import TRACK
from handspan.store.runfile import RunFile

# Heavy libraries are imported where they are used: most commands need only one of them.
if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from handspan.scoring.score import Score
    from handspan.video.cache import PictureCache
    from handspan.video.source import Source

StrPath = str | os.PathLike[str]
Person = str | int
TABLES = ("tracks", "landmarks", "questions", "answers")


class Run:
    def __init__(self, path: Path, video: Path | None = None, author: str | None = None) -> None:
        self.path, self._video, self._author = path.absolute(), video and video.absolute(), author
        self.file = RunFile(path)
        self.facts = self.file.facts()
        if not self.facts:
            raise HandspanError(f"{path}: tracking stopped before it had begun. Repeat the track command.")
        self.settings = Settings(**self.facts["settings"])
        self.video_name: str = self.facts["location"]["name"]
        self._ledger: Ledger | None = None
        self._pictures: PictureCache | None = None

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
    def times(self) -> Array:
        """The time of every frame of the video, in seconds."""
        return self.ledger.times

    @property
    def ledger(self) -> Ledger:
        """The tracks and answers, read again if another process has changed them."""
        if self._ledger is None:
            self.catch_up()
        if self._ledger is None or self._ledger.revision != self._ledger.journal.revision():
            self._ledger = Ledger(self.file, self._pictures_if_any)
            self.facts = self._ledger.facts
        return self._ledger

    def catch_up(self) -> None:
        """Take in whatever a tracker has added to an unfinished run."""
        if not self.finished:
            from handspan.engine.solving import solve_run

            solve_run(self.file)

    def table(self, what: str = "tracks") -> "pd.DataFrame":
        import pyarrow as pa

        from handspan.export.columns import plain

        return pa.concat_tables(map(plain, self._pieces(what))).to_pandas()

    def export(self, path: StrPath, what: str = "tracks", *, force: bool = False) -> None:
        """Write a table as .csv or .parquet."""
        from handspan.export.table_files import writer_for

        write = writer_for(Path(path))
        with atomic(Path(path), force, self._inputs()) as scratch:
            write(scratch, self._pieces(what))

    def render(
        self, path: StrPath, *, show: str | None = None, force: bool = False, progress: Progress = silently
    ) -> None:
        """Write the tracked frames as .mp4, with overlays, the video's sound and its timing."""
        from handspan.export.render import render
        from handspan.observe.published.painting import Painter

        if Path(path).suffix.lower() != ".mp4":
            raise HandspanError(f"{path}: overlays are written as MP4. End the name in .mp4.")
        if show not in (None, "mask", "support"):
            raise HandspanError(f"--show {show} is unknown. Choose from: mask, support.")
        paint = Painter(self.settings, show) if show else None
        source, sheet = self.source(), self.ledger.sheet
        with atomic(Path(path), force, [*self._inputs(), source.path]) as scratch:
            render(
                scratch,
                source,
                sheet.frames,
                self.blocks(),
                sheet.roster.name_of,
                paint,
                lambda done: progress("Rendering", done, len(sheet.frames)),
            )

    def score(self, truth: StrPath) -> "Score":
        """Compare the tracks with a table of labels."""
        from handspan.scoring.labels import read_labels
        from handspan.scoring.score import Score, judge

        labels = read_labels(Path(truth), len(self.times))
        return Score.of(judge(labels, self.rows_on(labels), self.settings.stills))

    def questions(self, limit: int | None = None) -> list[Question]:
        """The open questions, most useful first."""
        if limit is not None and limit < 0:
            raise HandspanError(f"--limit is {limit}. Give 0 or more.")
        return self.ledger.asker.questions()[:limit]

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
        self.say(lambda book: [book.part(frame, person, part, state, x, y, point)])

    def answer_file(self, path: StrPath) -> int:
        """Apply a table of answers as one step, or none of it. Returns their number."""
        return len(self.say(lambda book: book.from_file(Path(path))))

    def swap(self, frame: int, person: Person) -> None:
        """Say that a person's left and right hands are the wrong way round."""
        self.say(lambda book: [book.swap(frame, person)])

    def name(self, person: Person, name: str) -> None:
        self.say(lambda book: [book.about("name", person, name)])

    def ignore(self, person: Person, ignored: bool = True) -> None:
        """Leave someone out of every table and question, or take them back in."""
        self.say(lambda book: [book.about("ignore" if ignored else "keep", person)])

    def merge(self, person: Person, other: Person) -> None:
        """Say that `other` is `person`."""
        self.say(lambda book: [book.pair("merge", person, other)])

    def split(self, person: Person, frame: int, until: int | None = None) -> None:
        """Say that a person is someone else from `frame` on, to the end or to the frame `until`."""
        self.say(lambda book: [book.split(person, frame, until)])

    def undo(self, count: int = 1) -> None:
        """Take back the last steps. One call or one file of answers is a step."""
        self._move("undo", count, len(self.ledger.history.standing))

    def redo(self, count: int = 1) -> None:
        self._move("redo", count, len(self.ledger.history.undone))

    def say(self, answers: Callable[[Phrasebook], Iterable[Answer]]) -> list[Edit]:
        """Apply answers as one step. They are on disk when this returns."""
        ledger, author = self.ledger, self.author
        return ledger.add(answers(Phrasebook(ledger)), author)

    @property
    def author(self) -> str:
        return author_of(self._author)

    def summary(self) -> str:
        """Who was found, how much of the time their parts were visible, and anything amiss."""
        return "\n".join(summary.describe(self.ledger))

    def info(self) -> str:
        from handspan.engine.audit import audit_lines

        return "\n".join([*summary.settings_lines(self.ledger), *audit_lines(self), "", self.summary()])

    def source(self) -> "Source":
        from handspan.video.opening import reopen_source

        with explaining_os_errors(self._video or self.path):
            path = find_video(self.facts["location"], self.facts["fingerprint"], self.path, self._video)
            return reopen_source(path, self.settings.fps, self.facts["timed"], self.file.clock)

    def copy(self, path: Path) -> "Run":
        """A copy to try things on, which knows where the video is."""
        self.file.copy_to(path)
        copy = Run(path, self._video, self._author)
        copy._pictures = self._pictures_if_any()
        return copy

    def pictures(self) -> "PictureCache":
        from handspan.video.cache import PictureCache

        self._pictures = self._pictures or PictureCache(self.source())
        return self._pictures

    def blocks(self) -> Iterator[tuple[range, Array]]:
        """The tracks with all answers applied, a range of frames at a time."""
        sheet = self.ledger.sheet
        if not self.finished:
            total = self.facts["frames"][1] - self.frames.start
            warnings.warn(
                f"{self.path.name} is unfinished: it holds {len(sheet.frames)} of {total} frames.", stacklevel=2
            )
        return ((block, sheet.that_matter(sheet.block(block))) for block in sheet.blocks)

    def rows_on(self, frames: Iterable[int]) -> Array:
        wanted = list(frames)
        return np.concatenate(
            [np.zeros(0, TRACK), *(rows[np.isin(rows["frame"], wanted)] for _, rows in self.blocks())]
        )

    def _move(self, action: str, count: int, possible: int) -> None:
        if not 0 < count <= possible:
            raise HandspanError(f"{self.path.name}: cannot {action} {count} steps; there are {possible} to {action}.")
        self.ledger.journal.move(self.ledger.revision, action, self.author, count)

    def _pictures_if_any(self) -> "PictureCache | None":
        try:
            return self.pictures()
        except HandspanError as error:
            warnings.warn(
                f"{error} Without it, an answer that no stored hand explains holds for its own frame only.",
                stacklevel=2,
            )
            return None

    def _pieces(self, what: str) -> Iterator["pa.Table"]:
        """A table in one or more pieces."""
        from handspan.export import tables

        if what not in TABLES:
            raise HandspanError(f"There is no table named {what}. Choose from: {', '.join(TABLES)}.")
        ledger = self.ledger
        name_of = ledger.sheet.roster.name_of
        if what == "questions":
            yield tables.questions_table(self.questions())
        elif what == "answers":
            yield tables.answers_table(ledger.outcomes(), name_of)
        else:
            for block, rows in chain([(range(0), np.zeros(0, TRACK))], self.blocks()):
                if what == "tracks":
                    yield tables.tracks_table(rows, ledger.times, name_of)
                else:
                    yield tables.landmarks_table(rows, self.file.evidence(block), ledger.times, name_of, self.settings)

    def _inputs(self) -> list[Path]:
        return [self.path, *filter(Path.is_file, likely_places(self.facts["location"], self.path))]
