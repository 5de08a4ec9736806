"""A run, as users read and correct it."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from handspan.corrections.questions import Question
from handspan.model.errors import HandspanError
from handspan.model.geometry import Array
from handspan.model.keywords import accepts
from handspan.model.progress import Progress, silently
from handspan.model.settings import GAZE_OPTIONS, GazeOptions, Settings
from handspan.model.spelling import option
from handspan.runs.locating import named_runs
from handspan.runs.open_run import OpenRun

# Each method imports what it needs, so that none waits for another's libraries.
if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr
    from matplotlib.figure import Figure

    from handspan.evaluation.score import Score

StrPath = str | os.PathLike[str]
Person = str | int  # a number or a name


class Run:
    """The tracks of one recording, with every answer given so far. Get one from `track` or `open`.

    Times are seconds on the video's clock, frames count from 0, and positions are pixels from the top left. A person
    is given by number or by name. Every answer is on disk when its call returns, and can be undone.

    Example:
        >>> run = handspan.open("demo.handspan")
        >>> run.table("gestures")
    """

    def __init__(self, opened: OpenRun) -> None:
        if not isinstance(opened, OpenRun):
            raise HandspanError("A run is not made directly. Call `handspan.open(path)` or `handspan.track(video)`.")
        self._opened = opened

    def __repr__(self) -> str:
        return f"<Run {self.path.name}: {len(self.frames)} frames of {self.video_name}>"

    def _repr_html_(self) -> str:
        from handspan.viz.summary import as_html

        return as_html(self._opened)

    @property
    def path(self) -> Path:
        """The run file.

        Example:
            >>> run.path.name
        """
        return self._opened.path

    @property
    def video_name(self) -> str:
        """The name of the video that was tracked, or of its folder.

        Example:
            >>> run.video_name
        """
        return self._opened.video_name

    @property
    def settings(self) -> Settings:
        """The options that it was tracked with, as attributes. `start` and `end` are seconds.

        Example:
            >>> run.settings.method
        """
        return self._opened.settings

    @property
    def parameters(self) -> "pd.DataFrame":
        """Every threshold behind the results: its `stage`, `topic`, `name`, `value` and `meaning`, with its unit.

        Those of observing and solving are stored in the run, unless an earlier release tracked it. Those of answers
        and measures are this release's, since their results are worked out when asked for.

        Example:
            >>> run.parameters.query("stage == 'gestures'")
        """
        from handspan.viz.parameters import parameters_of

        return parameters_of(self._opened.corrected)

    @property
    def frames(self) -> range:
        """The numbers of the frames tracked so far.

        Example:
            >>> len(run.frames)
        """
        return self._opened.frames

    @property
    def times(self) -> Array:
        """The time of every frame of the video, in seconds. NaN for stills.

        Example:
            >>> run.times[120]
        """
        return np.broadcast_to(times := self._opened.times, times.shape)  # a view that cannot be written to

    @property
    def finished(self) -> bool:
        """Whether tracking has reached the end. If not, `track` goes on from where it stopped.

        Example:
            >>> run.finished
        """
        return self._opened.finished

    @property
    def people(self) -> "pd.DataFrame":
        """A row for each person: their `frames` in view, and the share of those on which each part is visible.

        Shares are 0 to 1. Ignored people are listed too, and marked.

        Example:
            >>> run.people
        """
        from handspan.tables.columns import data_frame, table_of
        from handspan.viz.summary import PEOPLE, people_rows

        return data_frame([table_of(PEOPLE, people_rows(self._opened.corrected))])

    @property
    def tables(self) -> list[str]:
        """The names that `table` takes for this run. Those of gaze need gaze, and those of gestures need video.

        Example:
            >>> run.tables
        """
        from handspan.measures.tables import table_names

        return table_names(self._opened.corrected)

    @accepts()
    def table(self, what: str = "tracks") -> "pd.DataFrame":
        """One of `tables`. Columns that end in `_s` are seconds; the manual's reference gives every other unit.

        Example:
            >>> run.table("fixations")
        """
        from handspan.measures.tables import pieces
        from handspan.tables.columns import data_frame

        return data_frame(pieces(self._opened, what))

    @accepts()
    def to_xarray(self, what: str = "tracks") -> "xr.Dataset":
        """`position` in pixels and `confidence` from 0 to 1, over time in seconds, as `movement` lays them out.

        What is not visible is NaN.

        Args:
            what: `tracks` gives ten keypoints that follow every answer: face, torso, and each elbow, wrist, hand and
                fingertip. `landmarks` gives the networks' 67 points, each with its torso's or hand's confidence

        Example:
            >>> run.to_xarray().position.sel(keypoints="left_hand", individuals="1")
        """
        from handspan.formats.dataset import to_dataset

        return to_dataset(self._opened, what)

    @accepts()
    def plot(self, what: str = "timeline") -> "Figure":
        """A Matplotlib figure, to show in a notebook or to save with its `savefig`.

        Args:
            what: `timeline` of each hand and of gaze, in seconds; `speed` of each hand, in shoulder widths a second;
                `gesture_space`, where the hands are during gestures, in shoulder widths; or `gaze`, the share of
                valid gaze on each target

        Example:
            >>> run.plot("gesture_space").savefig("space.pdf")
        """
        from handspan.viz.plots.choosing import plot

        return plot(self._opened, what)

    @accepts()
    def show(self, frame: int) -> "Figure":
        """A Matplotlib figure of one frame with its tracks and gaze drawn on it. Its axes are in pixels.

        Example:
            >>> run.show(120)
        """
        from handspan.viz.plots.frame import show

        return show(self._opened, frame)

    @accepts()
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
        """Write a table with its data dictionary, or the run in another program's format. Gives the files written.

        Args:
            path: a .csv or .parquet file for a table
            what: one of `tables`; by default `tracks`
            format: another program's, such as `elan` or `coco`; .eaf and .TextGrid files need none
            into: write a copy of this ELAN file, with the run's tiers added
            other_media: accept an ELAN file that is linked to other media on the same clock
            force: replace the file if it exists

        Example:
            >>> run.export("dwells.csv", "dwells")
        """
        from handspan.formats.exporting import export
        from handspan.formats.interface import Destination

        return export(self._opened, Destination(Path(path), force, _path_or_none(into), other_media), what, format)

    @accepts()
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
        """Write the tracked frames as a video with overlays, and with the original's times.

        Args:
            path: an .mp4 file
            show: `mask` or `support` lights up the skin mask or the support map of a published method
            mask_faces: paint out every face, and leave out names
            sound: by default kept, unless faces are masked
            models: a folder filled by `handspan models`
            force: replace the file if it exists
            progress: called with the task's name, the frames done and their total

        Example:
            >>> run.render("checked.mp4")
        """
        from handspan.viz.rendering import render_run

        with_sound = not mask_faces if sound is None else sound
        render_run(self._opened, Path(path), show, mask_faces, with_sound, _path_or_none(models), force, progress)

    @accepts(GAZE_OPTIONS)
    def gaze(self, file: StrPath | None = None, **options: Any) -> None:
        """Add gaze, or place the run's gaze anew. Each option replaces its earlier value.

        Args:
            file: a table of gaze, or an eye tracker's folder

        Example:
            >>> run.gaze("demo.gaze.csv", offset=(5, -3))
        """
        self._opened.add_gaze(_path_or_none(file), GazeOptions(**options))

    @accepts()
    def score(self, truth: StrPath) -> "Score":
        """Count the hands that are right and wrong by a table of labels, whose tolerances are in pixels.

        Example:
            >>> print(run.score("demo.truth.csv"))
        """
        from handspan.evaluation.labels import read_labels
        from handspan.evaluation.score import Score, judge

        labels = read_labels(Path(truth), len(self._opened.times))
        return Score.of(judge(labels, self._opened.rows_on(labels), self.settings.stills))

    def summary(self) -> str:
        """Who was found, the share of their time in view that each part was visible, and anything amiss.

        Example:
            >>> print(run.summary())
        """
        from handspan.viz.summary import describe

        return "\n".join(describe(self._opened.corrected))

    def info(self) -> str:
        """The summary, after the run's video, settings, networks, progress and audit.

        Example:
            >>> print(run.info())
        """
        from handspan.viz.summary import info

        return info(self._opened)

    @accepts()
    def questions(self, limit: int | None = None) -> list[Question]:
        """The open questions, most useful first. Their attributes are the columns of the table `questions`.

        Example:
            >>> [question.frame for question in run.questions(5)]
        """
        from handspan.measures.reviewing.analysis import ReviewAnalysis

        if limit is not None and limit < 0:
            raise HandspanError(f"{option('limit')} is {limit}. Give 0 or more.")
        return ReviewAnalysis.of(self._opened.corrected).open_questions()[:limit]

    @accepts()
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
        """Say where a part is on one frame, or that it cannot be seen. The frames around it are mended too.

        Args:
            frame: counted from 0
            person: whose part it is; by default the likeliest owner, or someone new
            part: `face`, `torso`, `left_hand` or `right_hand`
            state: `visible`, `hidden` or `outside`; `visible` without a place confirms the part as it is
            x: pixels from the left
            y: pixels from the top
            point: what the place marks: `centre`, or a hand's `wrist`

        Example:
            >>> run.answer(frame=120, person="1", part="left_hand", x=412, y=301.5)
        """
        self._opened.add_answers(lambda maker: [maker.part(frame, person, part, state, x, y, point)])

    @accepts()
    def answer_file(self, path: StrPath) -> int:
        """Apply a table of answers as one step, or none of it. Gives their number.

        Its columns are those of `answer`, with `x` and `y` in pixels.

        Example:
            >>> run.table().query("frame == 9 and part == 'face'").to_csv("answers.csv")
            >>> run.answer_file("answers.csv")
        """
        return len(self._opened.add_answers(lambda maker: maker.from_file(Path(path))))

    @accepts()
    def swap(self, frame: int, person: Person) -> None:
        """Say that a person's left and right hands are the wrong way round on a frame, and as far as that lasts.

        Example:
            >>> run.swap(120, "1")
        """
        self._opened.add_answers(lambda maker: maker.swap(frame, person))

    @accepts()
    def learn(
        self,
        study: StrPath | Iterable[StrPath] = (),
        *,
        models: StrPath | None = None,
        progress: Progress = silently,
    ) -> int:
        """Carry what the answers show about these people's hands to the whole recording.

        Gives the number of rows of `tracks` that this has changed. Their `source` is `learned`. Answers outrank them,
        and they go when an answer that they were learned from is undone.

        Args:
            study: other runs, or folders of them, whose answers about people of the same name help too
            models: a folder filled by `handspan models`
            progress: called with the task's name, the frames done and their total

        Example:
            >>> run.answer(120, "1", "left_hand")
            >>> run.learn()
        """
        from handspan.learning.changes import changed_hands
        from handspan.learning.learner import Learner

        paths = named_runs(map(Path, [study] if isinstance(study, str | os.PathLike) else study)).values()
        others = [OpenRun(path) for path in paths if path.resolve() != self.path.resolve()]
        Learner(others, _path_or_none(models)).learn(self._opened, progress)
        return changed_hands(self._opened.corrected)

    @accepts()
    def answer_nobody(self, question: Question) -> None:
        """Say to a `someone` question that nobody is there. If somebody is, `answer` where their face is.

        Example:
            >>> for question in run.questions():
            ...     if question.reason == "someone":
            ...         run.answer_nobody(question)
        """
        if question.reason != "someone":
            raise HandspanError(f"This question's reason is {question.reason}. Give one whose reason is someone.")
        place = question.start_frame, question.end_frame, question.x, question.y
        self._opened.add_answers(lambda maker: [maker.nobody(*place)])

    @accepts()
    def answer_fixation(self, fixation: int, target: str, person: Person | None = None) -> None:
        """Say what a fixation is on. `fixation` is its number in the table `fixations`.

        Example:
            >>> run.answer_fixation(2, "face", person="1")
        """
        from handspan.measures.gaze.analysis import GazeAnalysis

        self._opened.add_answers(lambda maker: [GazeAnalysis.of(maker.run).answer_fixation(fixation, person, target)])

    @accepts()
    def answer_gesture(self, person: Person, hand: str, start_s: float, end_s: float, made: bool = True) -> None:
        """Say that a hand makes one gesture between two times in seconds; or, with `made=False`, none.

        Example:
            >>> run.answer_gesture("1", "left_hand", 0.4, 3.4)
        """
        from handspan.measures.gestures.analysis import GestureAnalysis

        said = person, hand, start_s, end_s, made
        self._opened.add_answers(lambda maker: [GestureAnalysis.of(maker.run).answer_gesture(*said)])

    @accepts()
    def import_elan(self, path: StrPath, *, other_media: bool = False) -> int:
        """Take what was changed in the exported tiers of an ELAN file as one step of answers. Gives their number.

        Args:
            path: exported from this run, then edited
            other_media: accept a file that is linked to other media on the same clock

        Example:
            >>> run.import_elan("demo.eaf")
        """
        from handspan.formats.elan.importing import import_elan

        return import_elan(self._opened, Path(path), other_media)

    @accepts()
    def name(self, person: Person, name: str) -> None:
        """Call a person by a name in every table, tier and picture.

        Example:
            >>> run.name(1, "Ada")
        """
        self._opened.add_answers(lambda maker: [maker.about("name", person, name)])

    @accepts()
    def ignore(self, person: Person, ignored: bool = True) -> None:
        """Leave someone out of every table and question, or take them back in.

        Example:
            >>> run.ignore(2)
        """
        self._opened.add_answers(lambda maker: [maker.about("ignore" if ignored else "keep", person)])

    @accepts()
    def merge(self, person: Person, other: Person) -> None:
        """Say that `other` is `person`. It is refused if both faces are seen together and apart.

        Example:
            >>> run.split(1, 120)
            >>> run.merge(1, 3)
        """
        self._opened.add_answers(lambda maker: [maker.pair("merge", person, other)])

    @accepts()
    def split(self, person: Person, frame: int, until: int | None = None) -> None:
        """Say that a person is someone else from `frame` on: to the end, or to the frame `until`.

        Example:
            >>> run.split(1, 120)
        """
        self._opened.add_answers(lambda maker: [maker.split(person, frame, until)])

    @accepts()
    def undo(self, count: int = 1) -> None:
        """Take back the last steps. One call or one file of answers is a step.

        Example:
            >>> run.name(1, "Ada")
            >>> run.undo()
        """
        self._opened.undo(count)

    @accepts()
    def redo(self, count: int = 1) -> None:
        """Apply undone steps again.

        Example:
            >>> run.name(1, "Ada")
            >>> run.undo()
            >>> run.redo()
        """
        self._opened.redo(count)


def internals(run: Run) -> OpenRun:
    """For the library's own commands, tests and benchmarks. Nothing that it gives is promised to stay."""
    return run._opened


def _path_or_none(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path)
