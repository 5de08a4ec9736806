"""A run's gaze on its tracks, as they stand after every answer."""

from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from handspan.corrections.questions import Question
from handspan.corrections.tracks import ByBlock
from handspan.measures.gaze.fixations import fixations_of
from handspan.measures.gaze.looks import GESTURE_FIXATION_S, Looks, codes_of, named, stretch_at
from handspan.measures.gaze.outlines import limbs, of_sightings
from handspan.measures.gaze.samples import Samples
from handspan.measures.gaze.targets import label, label_rest, shown_as, unlabelled
from handspan.model.answers import Answer
from handspan.model.gaze import NO_PART, NOBODY, ON_A_PERSON, Gaze, GazeMark, Target
from handspan.model.geometry import Array, Columns
from handspan.model.spans import Span
from handspan.model.tracks import WEARER, NameOf, State, names
from handspan.model.uncertain import Sighting

if TYPE_CHECKING:
    from handspan.corrections.corrected_run import CorrectedRun

MARGIN_FACTORS = (0, 0.25, 0.5, 1, 1.5, 2)
WITHIN_REACH = 1.5  # face widths from a person, where a misplaced hand of theirs may really be


class Looking:
    def __init__(self, corrected: "CorrectedRun", gaze: Gaze) -> None:
        self._corrected, self._tracks, self.gaze = corrected, corrected.tracks, gaze
        size = tuple(corrected.facts["size"])
        self.samples = Samples(gaze, corrected.times, corrected.tracks.frames, corrected.decoded["frame"], size)
        self._untracked: list[Sighting] = []
        self._kept = self._no_labels()
        self._looks: tuple[int, Looks] | None = None
        self._said: tuple[int, list[tuple[slice, Array]]] = 0, []

    def _no_labels(self) -> ByBlock[Array]:
        return ByBlock(self._tracks, lambda block, rows: self._label(block, rows, [1])[0])

    @property
    def _by_block(self) -> ByBlock[Array]:
        if (untracked := [each for each in self._corrected.asker.open_sightings() if each.tracks]) != self._untracked:
            self._untracked, self._kept = untracked, self._no_labels()
        return self._kept

    @property
    def _blinks(self) -> str:
        return "included" if self.gaze.includes_blinks else "excluded"

    @cached_property
    def fixated(self) -> tuple[Array, Array]:
        return fixations_of(self.gaze, self.samples, self._corrected.decoded)

    def labels(self, frames: range) -> Array:
        """Of the samples that `samples.of_frames` gives."""
        wanted, labels = self.samples.of_frames(frames), [unlabelled(0, Target.MISSING)]
        for block in self._tracks.blocks_over(frames):
            first = self.samples.of_frames(block).start
            labels.append(self._by_block[block][max(wanted.start - first, 0) : max(wanted.stop - first, 0)])
        return self._with_answers(np.concatenate(labels), wanted.start)

    def columns(self, frames: range) -> Columns:
        """Those of the table `gaze`."""
        samples, own, labels = self.samples, self.samples.of_frames(frames), self.labels(frames)
        fixation = self.fixation_at(np.arange(own.start, own.stop))
        return {
            "time_s": samples.on_video(samples.clock[own]),
            "frame": np.where(samples.framed[own], samples.nearest_frames[own], -1),
            "x": samples.points[own, 0],
            "y": samples.points[own, 1],
            **{name: labels[name] for name in ("person", "target", "distance_faces", "distance_deg", "runner_up")},
            **{name: labels[name] for name in ("runner_up_person", "nearest", "nearest_person", "answered")},
            "missing_because": samples.losses[own],
            "fixation": np.where(fixation >= 0, fixation + 1, -1),
        }

    def fixation_at(self, places: Array) -> Array:
        return stretch_at(self.fixated, places)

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
        places, labels = self.at(self._corrected.times[frames.start : frames.stop])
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
        return self.samples.between(*np.add(answer.span or (0, 0), self.gaze.shift_s - answer.shift_s))

    def looks(self) -> Looks:
        if self._looks is None or self._looks[0] != len(self._tracks.edits):
            self._looks = len(self._tracks.edits), Looks(self.samples, self.labels(self._tracks.frames), self.fixated)
        return self._looks[1]

    def on_own_hand(self, hand: int, span: Span) -> dict[str, Any]:
        """As `Looks.on_hand`. The wearer's hands are often missed, so a look at the background may have been at one."""
        found, own = self.looks().on_hand(WEARER, hand, span), self.samples.between(span.start, span.end)
        if found.get("fixated") is not False:
            return found
        frames = self.samples.nearest_frames[own]
        rows = self._tracks.rows(range(int(frames[0]), int(frames[-1]) + 1))
        seen = rows["frame"][(rows["person"] == WEARER) & (rows["part"] == hand) & (rows["state"] == State.VISIBLE)]
        unexplained = (self.looks().labels["target"][own] == Target.BACKGROUND) & ~np.isin(frames, seen)
        return {} if self.samples.seconds[own][unexplained].sum() >= GESTURE_FIXATION_S else found

    def summary(self) -> Columns:
        looks, samples = self.looks(), self.samples
        visible_s: Counter[int] = Counter()
        hit_s: Counter[int] = Counter()
        for block in self._tracks.blocks:
            rows, own = self._tracks.that_matter(self._tracks.block(block)), samples.of_frames(block)
            targets, is_shown = shown_as(rows)
            rows = rows[is_shown]
            codes, places = codes_of(rows["person"], targets[is_shown]), samples.nearest_frames[own] - block.start
            seconds = samples.seconds[own] * (looks.labels["target"][own] != Target.MISSING)
            for code in np.unique(codes).tolist():
                shown = np.bincount(rows["frame"][codes == code] - block.start, minlength=len(block))[places] > 0
                visible_s[code] += seconds[shown].sum()
                hit_s[code] += seconds[shown & (looks.codes[own] == code)].sum()
        summary = looks.summary(visible_s, hit_s)
        return summary | {"blinks": np.full(len(summary["target"]), self._blinks)}

    def by_margin(self) -> Columns:
        """The share of valid gaze on each target, had the margin been smaller or larger."""
        summary = self.summary()
        codes = codes_of(summary["person"], summary["target"])[summary["target"] != Target.MISSING]
        totals: list[Counter[int]] = [Counter(dict.fromkeys(codes.tolist(), 0)) for _ in MARGIN_FACTORS]
        for block in self._tracks.blocks:
            own = self.samples.of_frames(block)
            for total, labels in zip(
                totals, self._label(block, self._tracks.block(block), MARGIN_FACTORS), strict=True
            ):
                valid = self._with_answers(labels, own.start)["target"] != Target.MISSING
                found, which = np.unique(codes_of(labels["person"], labels["target"])[valid], return_inverse=True)
                total.update(
                    dict(zip(found.tolist(), np.bincount(which, self.samples.seconds[own][valid]), strict=True))
                )
        margin, unit = self.gaze.margin_in_use
        rows = [
            (factor * margin, code, seconds, seconds / (total.total() or np.nan))
            for factor, total in zip(MARGIN_FACTORS, totals, strict=True)
            for code, seconds in total.items()
        ]
        margins, codes, seconds, shares = np.array(rows, float).T
        units = np.full(len(rows), unit)
        return {
            "margin": margins,
            "unit": units,
            **named(codes.astype(int)),
            "gaze_s": seconds,
            "share_of_valid": shares,
            "blinks": np.full(len(rows), self._blinks),
        }

    def at_stake(self, questions: list[Question]) -> list[Question]:
        """Questions with the gaze time that their answers could give to another target; those with any come first."""
        labels, roster = self.labels(self._tracks.frames), self._tracks.roster
        open_s = self.samples.seconds * ((labels["target"] != Target.MISSING) & ~labels["answered"])
        # A look into the face stays one wherever a hand turns out to be.
        near = (labels["distance_faces"] < WITHIN_REACH) & ~np.isin(labels["target"], (Target.FACE, Target.HEAD))
        people, nearest, targets = (
            np.ascontiguousarray(labels[name]) for name in ("person", "nearest_person", "target")
        )
        edges = np.array([(asked.start_frame, asked.end_frame + 1) for asked in questions], np.int32).reshape(-1, 2)
        spans, weighed = self.samples.nearest_frames.searchsorted(edges).tolist(), []
        untracked = {each.anchor[1:4]: place for place, each in enumerate(self._untracked)}
        for asked, (start, stop) in zip(questions, spans, strict=True):
            if (where := (asked.frame, asked.x, asked.y)) in untracked:
                touched = labels["sighting"][start:stop] == untracked[where]
            elif asked.person is None:
                touched = targets[start:stop] == Target.BACKGROUND
            elif asked.part is None:
                touched = people[start:stop] == roster.number_of(asked.person)
            else:
                touched = near[start:stop] & (nearest[start:stop] == roster.number_of(asked.person))
            weighed.append(replace(asked, gaze_s=float(open_s[start:stop] @ touched)))
        return sorted(weighed, key=lambda asked: asked.rank)

    def _label(self, block: range, rows: Array, factors: tuple[float, ...] | list[float]) -> list[Array]:
        samples, own, (margin, unit) = self.samples, self.samples.of_frames(block), self.gaze.margin_in_use
        valid, rows = samples.valid[own], self._tracks.that_matter(rows)
        points, frames = samples.points[own][valid], samples.nearest_frames[own][valid]
        heads, margins, found = self._corrected.heads, [factor * margin for factor in factors], []
        outlines = np.concatenate([limbs(rows, heads), of_sightings(self._untracked, heads, block)])
        outlines = outlines[np.isfinite(outlines["ends"]).all(axis=(1, 2)) & (outlines["radius"] > 0)]
        by_margin = dict(zip(margins, label(points, frames, rows, self.gaze.lens, margins, unit), strict=True))
        label_rest(by_margin, points, frames, outlines, self.gaze.lens, unit)
        for each in margins:
            found.append(unlabelled(len(valid), Target.MISSING))
            found[-1][valid] = by_margin[each]
        return found

    def _with_answers(self, labels: Array, first: int) -> Array:
        """Lay answers over the labels of the samples from `first` on. A blink stays missing whatever is said."""
        for own, said in self._corrections():
            start, stop = max(own.start, first), min(own.stop, first + len(labels))
            if start < stop:
                labels[start - first : stop - first][self.samples.valid[start:stop]] = said
        return labels

    def _corrections(self) -> list[tuple[slice, Array]]:
        if self._said[0] != len(self._tracks.edits):
            self._said = (
                len(self._tracks.edits),
                [self._correction(*said) for said in self._corrected.about_spans("gaze")],
            )
        return self._said[1]

    def _correction(self, answer: Answer, person: int | None) -> tuple[slice, Array]:
        target = Target[str(answer.text).upper()]
        if person in self._tracks.roster.ignored:
            person, target = None, Target.BACKGROUND
        said = unlabelled(1, target)
        said["person"], said["answered"] = NOBODY if person is None else person, True
        said["nearest"], said["nearest_person"] = target if target in ON_A_PERSON else NO_PART, said["person"]
        return self.samples_of(answer), said
