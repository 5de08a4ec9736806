"""A run's gaze samples, labelled with their targets on the tracks, as they stand after every answer."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from handspan.corrections.corrected_run import CorrectedRun
from handspan.corrections.tracks import ByBlock
from handspan.measures.gaze.fixations import fixations_of
from handspan.measures.gaze.looks import Looks, interval_at
from handspan.measures.gaze.outlines import limbs, of_sightings
from handspan.measures.gaze.parameters import GESTURE_FIXATIONS
from handspan.measures.gaze.samples import Samples
from handspan.measures.gaze.targets import label, label_outlines, unlabelled
from handspan.model.answers import Answer
from handspan.model.gaze import NO_PART, NOBODY, ON_A_PERSON, GazeMark, Target
from handspan.model.geometry import Array
from handspan.model.spans import Span
from handspan.model.tracks import WEARER, NameOf, State, names
from handspan.model.uncertain import Sighting


class LabelledGaze:
    """Labels are `LABEL` rows, one a sample. A block's are kept until an answer changes its tracks."""

    def __init__(self, run: CorrectedRun) -> None:
        gaze = run.file.gaze()
        assert gaze is not None
        self.run, self._tracks, self.gaze = run, run.tracks, gaze
        self.samples = Samples(gaze, run.times, run.tracks.frames, run.decoded["frame"], run.size)
        self.untracked: list[Sighting] = []  # people who were detected but have no track, as last labelled
        self._kept = self._no_labels()

    def _no_labels(self) -> ByBlock[Array]:
        return ByBlock(self._tracks, lambda block, rows: self._label(block, rows, [1])[0])

    @property
    def _by_block(self) -> ByBlock[Array]:
        if (untracked := [each for each in self.run.asker.open_sightings() if each.tracks]) != self.untracked:
            self.untracked, self._kept = untracked, self._no_labels()
        return self._kept

    @cached_property
    def fixated(self) -> tuple[Array, Array]:
        """Where each fixation starts and stops among the samples."""
        return fixations_of(self.gaze, self.samples, self.run.decoded)

    def labels(self, frames: range) -> Array:
        """The labels of the samples that `samples.of_frames` gives."""
        wanted, labels = self.samples.of_frames(frames), [unlabelled(0, Target.MISSING)]
        for block in self._tracks.blocks_over(frames):
            first = self.samples.of_frames(block).start
            labels.append(self._by_block[block][max(wanted.start - first, 0) : max(wanted.stop - first, 0)])
        return self._with_answers(np.concatenate(labels), wanted.start)

    def fixation_at(self, places: Array) -> Array:
        return interval_at(self.fixated, places)

    def fixations_between(self, start_s: float, end_s: float) -> slice:
        """The places of the fixations that have a sample between two times on the video's clock."""
        own, (starts, stops) = self.samples.between(start_s, end_s), self.fixated
        return slice(int(stops.searchsorted(own.start, "right")), int(starts.searchsorted(own.stop)))

    def at(self, times: Array) -> tuple[Array, Array]:
        """For some rising times, the place of the sample that stands for each (-1 if none does), and its label."""
        places, labels = self.samples.at(times), unlabelled(len(times), Target.MISSING)
        if (known := places >= 0).any():
            first, last = self.samples.nearest_frames[places[known][[0, -1]]].tolist()
            around = range(first, last + 1)
            labels[known] = self.labels(around)[places[known] - self.samples.of_frames(around).start]
        return places, labels

    def marks(self, frames: range, name_of: NameOf | None = None) -> dict[int, GazeMark]:
        """What to draw on those of some frames that have valid gaze."""
        places, labels = self.at(self.run.times[frames.start : frames.stop])
        name_of, marks = name_of or self._tracks.roster.name_of, {}
        for at, fixation in zip(
            *(
                column[labels["target"] != Target.MISSING].tolist()
                for column in (np.arange(len(frames)), self.fixation_at(places))
            ),
            strict=True,
        ):
            person, (x, y) = int(labels["person"][at]), self.samples.points[places[at]].tolist()
            marks[frames[at]] = GazeMark(
                (x, y),
                None if person == NOBODY else name_of(person),
                names(Target)[labels["target"][at]],
                fixation + 1 or None,
                bool(labels["answered"][at]),
            )
        return marks

    def samples_of(self, answer: Answer) -> slice:
        """The samples that an answer was about, even if the gaze has been shifted since."""
        return self.samples.between(*np.add(answer.span or (0, 0), self.gaze.shift_s - answer.shift_s))

    def looks(self) -> Looks:
        return self._tracks.until_changed(self._looks)

    def _looks(self) -> Looks:
        return Looks(self.samples, self.labels(self._tracks.frames), self.fixated)

    def labels_by_margin(self, block: range, factors: Sequence[float]) -> list[Array]:
        """The labels of a block's samples, for each of some multiples of the margin."""
        first = self.samples.of_frames(block).start
        return [self._with_answers(labels, first) for labels in self._label(block, self._tracks.block(block), factors)]

    def on_own_hand(self, hand: int, span: Span) -> dict[str, Any]:
        """As `Looks.on_hand`. The wearer's hands are often missed, so a look at the background may have been at one."""
        found, own = self.looks().on_hand(WEARER, hand, span), self.samples.between(span.start, span.end)
        if found.get("fixated") is not False:
            return found
        frames = self.samples.nearest_frames[own]
        rows = self._tracks.rows(range(int(frames[0]), int(frames[-1]) + 1))
        seen = rows["frame"][(rows["person"] == WEARER) & (rows["part"] == hand) & (rows["state"] == State.VISIBLE)]
        unexplained = (self.looks().labels["target"][own] == Target.BACKGROUND) & ~np.isin(frames, seen)
        return {} if self.samples.seconds[own][unexplained].sum() >= GESTURE_FIXATIONS.shortest_s else found

    def _label(self, block: range, rows: Array, factors: Sequence[float]) -> list[Array]:
        samples, own, (margin, unit) = self.samples, self.samples.of_frames(block), self.gaze.margin_in_use
        valid, rows = samples.valid[own], self._tracks.that_matter(rows)
        points, frames = samples.points[own][valid], samples.nearest_frames[own][valid]
        heads, margins, found = self.run.heads, [factor * margin for factor in factors], []
        outlines = np.concatenate([limbs(rows, heads), of_sightings(self.untracked, heads, block)])
        outlines = outlines[np.isfinite(outlines["ends"]).all(axis=(1, 2)) & (outlines["radius"] > 0)]
        by_margin = dict(zip(margins, label(points, frames, rows, self.gaze.lens, margins, unit), strict=True))
        label_outlines(by_margin, points, frames, outlines, self.gaze.lens, unit)
        for each in margins:
            found.append(unlabelled(len(valid), Target.MISSING))
            found[-1][valid] = by_margin[each]
        return found

    def _with_answers(self, labels: Array, first: int) -> Array:
        """Lay answers over the labels of the samples from `first` on. A blink stays missing whatever is said."""
        for own, said in self._tracks.until_changed(self._corrections):
            start, stop = max(own.start, first), min(own.stop, first + len(labels))
            if start < stop:
                labels[start - first : stop - first][self.samples.valid[start:stop]] = said
        return labels

    def _corrections(self) -> list[tuple[slice, Array]]:
        return [self._correction(*said) for said in self.run.about_spans("gaze")]

    def _correction(self, answer: Answer, person: int | None) -> tuple[slice, Array]:
        target = Target[str(answer.text).upper()]
        if person in self._tracks.roster.ignored:
            person, target = None, Target.BACKGROUND
        said = unlabelled(1, target)
        said["person"], said["answered"] = NOBODY if person is None else person, True
        said["nearest"], said["nearest_person"] = target if target in ON_A_PERSON else NO_PART, said["person"]
        return self.samples_of(answer), said
