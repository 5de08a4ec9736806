"""Gaze as a measure: its tables, tiers and answers, and what is at stake for it in each question."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from handspan.corrections.corrected_run import CorrectedRun
from handspan.corrections.questions import Question
from handspan.files.words import as_word
from handspan.measures.analysis import Analysis, Annotation
from handspan.measures.gaze.labelling import LabelledGaze
from handspan.measures.gaze.parameters import RECORDS, TARGETS
from handspan.measures.gaze.tiers import gaze_tiers, target_lane
from handspan.measures.gaze.totals import by_margin, summary
from handspan.model.answers import Answer
from handspan.model.errors import HandspanError
from handspan.model.gaze import ON_A_PERSON, Loss, Target
from handspan.model.geometry import Array, Columns
from handspan.model.parameters import Records
from handspan.model.spelling import either
from handspan.model.tiers import Tier
from handspan.model.tracks import names
from handspan.tables.rows import Rows, Words


class GazeAnalysis(Analysis):
    parameters: ClassVar[Records] = RECORDS

    def __init__(self, run: CorrectedRun) -> None:
        super().__init__(run)
        self.labelled = LabelledGaze(run)
        self._weighed: dict[Question, tuple[list[int], Question]] = {}  # each with the versions of its blocks
        self._said: object = None

    @staticmethod
    def why_not(run: CorrectedRun) -> str | None:
        remedy = either("`handspan gaze RUN FILE`", "`run.gaze(file)`")
        return None if "gaze" in run.facts else f"{run.file.path.name} has no gaze. Add it with {remedy}."

    def gaze(self, frames: range) -> Rows:
        samples, labels = self.labelled.samples, self.labelled.labels(frames)
        own = samples.of_frames(frames)
        fixation = self.labelled.fixation_at(np.arange(own.start, own.stop))
        return with_words({name: labels[name] for name in labels.dtype.names or ()}) | {
            "time_s": samples.on_video(samples.clock[own]),
            "frame": np.where(samples.framed[own], samples.nearest_frames[own], np.nan),
            "x": samples.points[own, 0],
            "y": samples.points[own, 1],
            "missing_because": Words(samples.losses[own], names(Loss)[1:]),
            "fixation": np.where(fixation >= 0, fixation + 1, np.nan),
        }

    def fixations(self) -> Rows:
        return with_words(self.labelled.looks().fixations)

    def dwells(self) -> Rows:
        return with_words(self.labelled.looks().dwells)

    def gaze_summary(self) -> Rows:
        return self._with_blinks(summary(self.labelled))

    def gaze_transitions(self) -> Rows:
        return with_words(self.labelled.looks().transitions())

    def gaze_margins(self) -> Rows:
        return self._with_blinks(by_margin(self.labelled))

    def tiers(self) -> Iterator[Tier]:
        return gaze_tiers(self.labelled)

    def tiers_for_timeline(self, edges_s: Array) -> list[Tier]:
        return [target_lane(self.labelled, edges_s)]

    def answer_gaze(self, start_s: float, end_s: float, person: str | int | None, target: str) -> Answer:
        """Say what gaze was on between two times."""
        if target not in names(Target):
            raise HandspanError(f"The target {target!r} is unknown. Use one of: {', '.join(names(Target))}.")
        if Target[target.upper()] in ON_A_PERSON and person is None:
            raise HandspanError(f"Say whose {target} the gaze is on.")
        owner = person if Target[target.upper()] in (*ON_A_PERSON, Target.AMBIGUOUS) else None
        return self.maker.about_span("gaze", start_s, end_s, owner, text=target, shift_s=self.labelled.gaze.shift_s)

    def answer_fixation(self, fixation: int, person: str | int | None, target: str) -> Answer:
        samples, (starts, stops) = self.labelled.samples, self.labelled.fixated
        if fixation not in range(1, len(starts) + 1):
            raise HandspanError(f"There is no fixation {fixation}. They are numbered from 1 to {len(starts)}.")
        start_s, end_s = samples.on_video(np.array(samples.edges(starts[int(fixation) - 1], stops[int(fixation) - 1])))
        return self.answer_gaze(float(start_s), float(end_s), person, target)

    def from_annotation(self, annotation: Annotation) -> Answer:
        _, _, _, start_s, end_s, label, now_called = annotation
        for part in names(Target)[: len(ON_A_PERSON)]:
            if as_word(label).endswith(f"_{part}"):
                return self.answer_gaze(start_s, end_s, now_called(label[: -len(part) - 1].strip()), part)
        target = annotation.one_of([*names(Target)[len(ON_A_PERSON) :], ""])
        return self.answer_gaze(start_s, end_s, None, target or "background")

    def why_idle(self, answer: Answer, person: int | None) -> str | None:
        has_gaze = self.labelled.samples.valid[self.labelled.samples_of(answer)].any()
        return None if has_gaze else "there is no valid gaze in that time"

    def weighed(self, questions: list[Question]) -> list[Question]:
        """Set each `gaze_s` to the gaze time whose target an answer could change, and put those with any first."""
        tracks, known = self.run.tracks, self._weighed
        # An answer changes few blocks, so most questions weigh what they did. These can change labels anywhere:
        said = [*self.run.about_spans("gaze")], [*self.run.asker.open_sightings()], dict(tracks.roster.names)
        if said != self._said:
            self._said, known = said, {}
        starts, versions = [block.start for block in tracks.blocks], list(tracks.versions.values())
        self._weighed, stale = {}, defaultdict(list)
        for asked in questions:
            blocks = bisect_right(starts, asked.start_frame) - 1, bisect_right(starts, asked.end_frame)
            if (found := known.get(asked)) and found[0] == versions[slice(*blocks)]:
                self._weighed[asked] = found
            else:
                stale[blocks].append(asked)
        for (first, stop), own in stale.items():
            frames = range(starts[first], tracks.blocks[stop - 1].stop)
            for asked, weighed in zip(own, self._with_stakes(own, frames), strict=True):
                self._weighed[asked] = versions[first:stop], weighed
        return sorted((self._weighed[asked][1] for asked in questions), key=lambda asked: asked.rank)

    def summary_lines(self) -> list[str]:
        gaze, samples = self.labelled.gaze, self.labelled.samples
        margin, unit = gaze.margin_in_use
        valid = samples.seconds[samples.valid].sum() / (samples.total_s or 1)
        lens = "unknown" if gaze.lens is None else "calibrated" if gaze.lens.measured else "nominal"
        fixations = "its own" if len(gaze.fixations) else "detected"
        settings = [f"margin {margin:g} {unit}", f"lens {lens}", f"{fixations} fixations"]
        settings += [f"shifted {gaze.shift_s:g} s"] * bool(gaze.shift_s)
        settings += ["offset {:g}, {:g} px".format(*gaze.offset)] * any(gaze.offset)
        found = f"{len(samples.clock)} samples at {1 / samples.step:.0f} Hz, valid {valid:.0%} of the time"
        return [f"Gaze from {gaze.tracker}: {found}; {', '.join(settings)}.", *gaze.remarks]

    def _with_stakes(self, questions: list[Question], frames: range) -> list[Question]:
        samples, tracks = self.labelled.samples, self.run.tracks
        labels, own = self.labelled.labels(frames), samples.of_frames(frames)
        open_s = samples.seconds[own] * ((labels["target"] != Target.MISSING) & ~labels["answered"])
        # A misplaced hand may really be anywhere near its person, but gaze on the face stays there whatever is said.
        near = labels["distance_faces"] < TARGETS.at_stake_reach
        near &= ~np.isin(labels["target"], (Target.FACE, Target.HEAD))
        people, nearest, targets = (
            np.ascontiguousarray(labels[name]) for name in ("person", "nearest_person", "target")
        )
        edges = np.array([(asked.start_frame, asked.end_frame + 1) for asked in questions], np.int32).reshape(-1, 2)
        spans, weighed = samples.nearest_frames[own].searchsorted(edges).tolist(), []
        untracked = {each.anchor[1:4]: place for place, each in enumerate(self.labelled.untracked)}
        for asked, (start, stop) in zip(questions, spans, strict=True):
            if (where := (asked.frame, asked.x, asked.y)) in untracked:
                touched = labels["sighting"][start:stop] == untracked[where]
            elif asked.person is None:
                touched = targets[start:stop] == Target.BACKGROUND
            elif asked.part is None:
                touched = people[start:stop] == tracks.roster.number_of(asked.person)
            else:
                touched = near[start:stop] & (nearest[start:stop] == tracks.roster.number_of(asked.person))
            weighed.append(replace(asked, gaze_s=float(open_s[start:stop] @ touched)))
        return weighed

    def _with_blinks(self, columns: Columns) -> Rows:
        blinks = "included" if self.labelled.gaze.includes_blinks else "excluded"
        return with_words(columns) | {"blinks": [blinks] * len(columns["target"])}


def gaze_of(run: CorrectedRun) -> LabelledGaze:
    """The run's labelled gaze. A run without gaze is an error."""
    return GazeAnalysis.of(run).labelled


def gaze_if_any(run: CorrectedRun) -> LabelledGaze | None:
    return None if GazeAnalysis.why_not(run) else gaze_of(run)


def with_words(columns: Columns) -> dict[str, Any]:
    """Targets by their names, and `answered` as the column `source`."""
    targets = {"target", "from_target", "to_target", "nearest", "runner_up"} & set(columns)
    worded: dict[str, Any] = {name: Words(columns[name], names(Target)) for name in targets}
    if "answered" in columns:
        worded["source"] = Words(columns["answered"].astype(int), ["detected", "answer"])
    return columns | worded
