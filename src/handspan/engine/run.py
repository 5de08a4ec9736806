"""A run, as users and the other interfaces read it."""

import os
import warnings
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from handspan.engine import summary
from handspan.engine.locating import find_video, likely_places
from handspan.engine.progress import Progress, silently
from handspan.files.writing import atomic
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
    from handspan.video.source import Source

StrPath = str | os.PathLike[str]
TABLES = ("tracks", "landmarks")


def open(path: StrPath) -> "Run":
    """Open a run file. Its video is needed only for rendering."""
    return Run(Path(path))


class Run:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.file = RunFile(path)
        self.facts = self.file.facts()
        if not self.facts:
            raise HandspanError(f"{path}: tracking stopped before it had begun. Repeat the track command.")
        self.settings = Settings(**self.facts["settings"])
        self.frames = range(self.facts["frames"][0], self.facts["reached"])
        self.video_name: str = self.facts["location"]["name"]

    def __repr__(self) -> str:
        return f"<Run {self.path.name}: {len(self.frames)} frames of {self.video_name}>"

    @property
    def finished(self) -> bool:
        return "people" in self.facts

    @cached_property
    def times(self) -> Array:
        """The time of every frame of the video, in seconds."""
        return self.file.times()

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
        self, path: StrPath, *, video: StrPath | None = None, force: bool = False, progress: Progress = silently
    ) -> None:
        """Write the tracked frames as .mp4, with overlays, the video's sound and its timing."""
        from handspan.export.render import render

        if Path(path).suffix.lower() != ".mp4":
            raise HandspanError(f"{path}: overlays are written as MP4. End the name in .mp4.")
        source = self.source(video)
        with atomic(Path(path), force, [*self._inputs(), source.path]) as scratch:
            render(
                scratch, source, self.frames, self.blocks(), lambda done: progress("Rendering", done, len(self.frames))
            )

    def score(self, truth: StrPath) -> "Score":
        """Compare the tracks with a table of labels."""
        from handspan.scoring.labels import read_labels
        from handspan.scoring.score import Score, judge

        labels = read_labels(Path(truth), len(self.times))
        labelled = [rows[np.isin(rows["frame"], list(labels))] for _, rows in self.blocks()]
        return Score.of(judge(labels, np.concatenate([np.zeros(0, TRACK), *labelled]), self.settings.stills))

    def summary(self) -> str:
        """Who was found, how much of the time their parts were visible, and any damage met."""
        people = self.facts["people"] if self.finished else summary.count_people(rows for _, rows in self._solve())
        return "\n".join(summary.people_lines(people, len(self.frames)) + self.facts["warnings"])

    def info(self) -> str:
        return "\n".join([*summary.settings_lines(self.facts, self.settings, self.times), "", self.summary()])

    def source(self, video: StrPath | None = None) -> "Source":
        from handspan.video.opening import open_source

        named = None if video is None else Path(video)
        with explaining_os_errors(named or self.path):
            path = find_video(self.facts["location"], self.facts["fingerprint"], self.path, named)
            return open_source(path, self.settings.fps, self.settings.stills)

    def blocks(self) -> Iterator[tuple[range, Array]]:
        """The tracks, a range of frames at a time."""
        if self.finished:
            return self.file.blocks()
        total = self.facts["frames"][1] - self.frames.start
        warnings.warn(f"{self.path.name} is unfinished: it holds {len(self.frames)} of {total} frames.", stacklevel=2)
        return self._solve()

    def finish(self, progress: Progress) -> None:
        """Solve a run whose evidence is complete, and store its tracks."""

        def stored() -> Iterator[Array]:
            for block, rows in self._solve():
                self.file.put_blocks([(block, rows)])
                progress("Solving", block.stop - self.frames.start, len(self.frames))
                yield rows

        damage = summary.damage_warnings(self.file.whole_table("frames")["frame"], self.frames, self.times)
        self.file.set_facts(people=summary.count_people(stored()), warnings=self.facts["warnings"] + damage)

    def _solve(self) -> Iterator[tuple[range, Array]]:
        from handspan.solve.identity import identify
        from handspan.solve.solver import blocks, needed_for, solve

        cast = identify(self.file.whole_table("sightings"), self.times, self.settings)
        for block in blocks(self.frames):
            yield block, solve(block, self.file.evidence(needed_for(block)), self.times, cast, self.settings)

    def _pieces(self, what: str) -> Iterator["pa.Table"]:
        """A table in pieces, the first of them empty so that there is always one."""
        from handspan.export.tables import landmarks_table, tracks_table

        if what not in TABLES:
            raise HandspanError(f"There is no table named {what}. Choose from: {', '.join(TABLES)}.")
        for block, rows in chain([(range(0), np.zeros(0, TRACK))], self.blocks()):
            if what == "tracks":
                yield tracks_table(rows, self.times)
            else:
                yield landmarks_table(rows, self.file.evidence(block), self.times, self.settings.mirrored)

    def _inputs(self) -> list[Path]:
        return [self.path, *filter(Path.is_file, likely_places(self.facts["location"], self.path))]
