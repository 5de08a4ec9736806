"""Labelled clips with every tenth labelled frame answered and learned from. The other frames are left to score."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pandas as pd

import handspan
from benchmarks.accuracy import tracked
from benchmarks.material import DATA, clips, truth_of
from fitting.altered import altered, degraded, in_dark_gloves
from fitting.heads.folds import left_out
from handspan.evaluation.labels import Labels, read_labels
from handspan.evaluation.score import Verdict, judge
from handspan.learning.learner import Learner
from handspan.model.errors import HandspanError
from handspan.model.tracks import Part, State, names
from handspan.run import internals
from handspan.runs.open_run import OpenRun

EVERY = 10
# Which labelled frame is the first answered. The hard clips have few labels, so are tried several times.
FIRSTS, FIRSTS_IF_HARD = (0,), (0, 3, 5, 8)
HARD = ("scenes", "podium")
ALTERED_SIGNING = 3  # every so many clips


class Trial(NamedTuple):
    clip: str  # with the clips that are made from it, which are left out together
    kind: str  # its set, `podium` or `altered`
    first: int
    run: OpenRun
    scored: Labels

    def verdicts(self, learned: bool) -> list[Verdict]:
        tracks = self.run.corrected.tracks if learned else self.run.corrected.answered
        rows = tracks.rows(tracks.frames)
        return [verdict for verdict in judge(self.scored, rows, False) if verdict.label]


def real_trials(work: Path) -> Iterator[Trial]:
    for name in ("scenes", "talking", "signing", "actions"):
        for clip in clips(name):
            kind = "podium" if clip.stem == "podium" else name
            firsts = FIRSTS_IF_HARD if kind in HARD else FIRSTS
            yield from trials_of(clip.stem, kind, internals(tracked(clip, work)), truth_of(clip), firsts)


def altered_trials(work: Path) -> Iterator[Trial]:
    """The tracker fails in few real clips, too few to learn from when to believe it."""
    sources = [*clips("talking"), *clips("signing")[::ALTERED_SIGNING], DATA / "scenes" / "debate.avi"]
    for seed, clip in enumerate(sources):
        with_hands = (alter(clip, tracked(clip, work), work, seed) for alter in (altered, in_dark_gloves))
        for path in (*with_hands, degraded(clip, work, seed)):
            unspoilt = pd.read_csv(truth_of(path)).query("point == 'centre'")
            if (unspoilt.part == "face").all():
                continue
            unspoilt.to_csv(truth_of(path), index=False)
            with left_out(clip.stem):
                run = internals(handspan.track(path, path.with_suffix(".handspan")))
            yield from trials_of(clip.stem, "altered", run, truth_of(path), (2,))


def answer_from_labels(run: OpenRun, labels: Labels, frames: Iterable[int]) -> None:
    """Every labelled hand on those frames, one step each."""
    for frame in frames:
        verdicts = judge(labels, run.rows_on(labels), False)
        people = {each.name: int(each.row["person"]) for each in verdicts if each.row is not None} | {
            "wearer": "wearer"
        }
        for _, name, part, label, *_ in (each for each in verdicts if each.frame == frame and each.label):
            said = frame, people.get(name), names(Part)[part], names(State)[label.state], *label.position, label.point
            with suppress(HandspanError):  # a label outside the image, say
                run.add_answers(lambda maker, said=said: [maker.part(*said)])


def trials_of(clip: str, kind: str, run: OpenRun, truth: Path, firsts: Iterable[int]) -> Iterator[Trial]:
    labels = read_labels(truth, len(run.times))
    for first in firsts:
        if answered := list(labels)[first::EVERY]:
            copy = run.copy(run.path.with_suffix(f".trial-{first}"))
            answer_from_labels(copy, labels, answered)
            with left_out(clip):
                Learner([]).learn(copy)
            copy.release()
            yield Trial(clip, kind, first, copy, {frame: labels[frame] for frame in labels if frame not in answered})
