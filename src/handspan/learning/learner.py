"""From the answers in a study's runs to a lesson for each."""

import hashlib
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import numpy as np

from handspan.corrections.corrected_run import CorrectedRun
from handspan.learning.describing import described
from handspan.learning.examples import Described, agreed_in, examples_in
from handspan.learning.hand_model import HandModel
from handspan.learning.parameters import HAND_MODEL, PLAN
from handspan.learning.plan import Plan, evenly, plans_for
from handspan.learning.record import record_of
from handspan.learning.showings import showings, view_of
from handspan.learning.surroundings import Surroundings
from handspan.learning.teaching import Teaching, teaching_of
from handspan.model.geometry import Array
from handspan.model.lessons import READING, Lesson
from handspan.model.progress import Progress, silently
from handspan.networks.patches import Patches, PatchNetwork
from handspan.runs.locating import MissingVideoError
from handspan.runs.open_run import OpenRun
from handspan.store.journal import Journal

# Descriptions held in memory, at a quarter of a megabyte each.
READ_AHEAD = 400  # from the pass that gathers examples, so that a short video is decoded only once
KEPT_EXAMPLES = 600  # of answers, which the next lesson and other recordings need again
MOST_THREADS = 4  # each has a copy of the network
Borrowed = dict[int, list[tuple[OpenRun, Array]]]  # by person, the answered rows of their namesakes


class Learner:
    """In a study, people of one name are one person. A lesson depends on the answers and the videos alone."""

    def __init__(self, study: Sequence[OpenRun], models: Path | None = None, threads: int | None = None) -> None:
        self._study, self._models = study, models
        self._pool = ThreadPoolExecutor(min(threads or os.process_cpu_count() or 1, MOST_THREADS))
        self._teachings: dict[OpenRun, tuple[str, Teaching]] = {}  # each with the revision that it is of
        self._answered: dict[tuple[str, Surroundings], Patches] = {}  # by the video's fingerprint

    def learn(self, run: OpenRun, progress: Progress = silently) -> None:
        run.warn_if_unfinished()
        if lesson := self.lesson_for(run, progress=progress):
            run.corrected.learn(lesson)

    def lesson_for(self, run: OpenRun, only_if_new: bool = False, progress: Progress = silently) -> Lesson | None:
        """None if there is nothing to learn and nothing to forget; or, if asked, nothing new."""
        corrected = run.corrected
        own = self._teaching(run, corrected)
        borrowed = self._borrowed(run, own)
        lent = [rows for person in sorted(borrowed) for _, rows in borrowed[person]]
        digest = hashlib.sha256(b"".join(rows.tobytes() for rows in (own.answered, *lent))).hexdigest()
        answers = sum(int(rows["answered"].sum()) for rows in (own.answered, *lent))
        earlier = corrected.lesson
        if not (answers or (earlier and earlier.answers)) or (only_if_new and earlier and earlier.taught_by == digest):
            return None
        people = sorted({*own.answered["person"].tolist(), *borrowed})
        readings = self._readings(run, corrected, people, borrowed, progress) if people else np.zeros(0, READING)
        return Lesson(own.steps[-1], digest, answers, readings)

    def _readings(
        self, run: OpenRun, corrected: CorrectedRun, people: list[int], borrowed: Borrowed, progress: Progress
    ) -> Array:
        self._network(run, progress)  # for the progress of its download
        everyone = showings(corrected, corrected.tracks.blocks)
        plans = plans_for(corrected, {person: everyone[everyone["person"] == person] for person in people})
        to_read = dict(sorted((view_of(row), person) for person, plan in plans.items() for row in plan.to_read))
        examples = np.concatenate([plan.examples for plan in plans.values()])
        total = len(to_read.keys() | map(view_of, examples))
        known = self._described(run, examples, [*to_read][:READ_AHEAD], lambda done: progress("Learning", done, total))
        models = {person: self._model(plan, known, borrowed.get(person, [])) for person, plan in plans.items()}
        records = {
            person: record_of(plan.examples, *(rows for _, rows in borrowed.get(person, [])))
            for person, plan in plans.items()
        }
        later = self._describe(run, to_read.keys() - known.keys())
        readings = {}
        for done, (view, patches) in enumerate(chain(known.items(), later)):
            if view in to_read and (model := models[to_read[view]]):
                readings[view] = model.read(view, patches)
                readings[view]["record"] = records[to_read[view]]
            progress("Learning", max(done + 1, len(known)), total)
        return np.array([readings[view] for view in sorted(readings)], READING)

    def _model(self, plan: Plan, known: Described, lent: list[tuple[OpenRun, Array]]) -> HandModel | None:
        examples = [*examples_in(plan.examples, known)]
        for other, rows in lent:
            try:
                examples += examples_in(rows, self._described(other, rows), HAND_MODEL.borrowed_weight)
            except MissingVideoError as error:
                warnings.warn(f"{error} Meanwhile its answers teach no other recording.", stacklevel=2)
        if not examples:
            return None
        agreed = [*agreed_in(plan.examples, known, HandModel(examples))]
        return HandModel(examples + agreed)

    def _described(
        self, run: OpenRun, rows: Array, more: Sequence[Surroundings] = (), report: Callable[[int], None] | None = None
    ) -> Described:
        video, views = run.facts["fingerprint"], {*map(view_of, rows), *more}
        known = {view: self._answered[video, view] for view in views if (video, view) in self._answered}
        if missing := views - known.keys():
            for view, patches in self._describe(run, missing):
                known[view] = patches
                if report:
                    report(len(known))
        for view in map(view_of, rows[rows["answered"].any(axis=1)]):
            if view in known:
                self._answered[video, view] = self._answered.pop((video, view), known[view])
        self._answered = dict([*self._answered.items()][-KEPT_EXAMPLES:])
        return known

    def _borrowed(self, run: OpenRun, own: Teaching) -> Borrowed:
        """In an order that does not depend on how the runs were listed."""
        others = sorted(
            (other for other in self._study if other is not run), key=lambda other: other.facts["fingerprint"]
        )
        teachings = [(other, self._teaching(other)) for other in others] if own.names else []
        borrowed: Borrowed = {}
        for name, person in own.names.items():
            lenders = [(other, rows) for other, teaching in teachings if len(rows := teaching.about(name))]
            if lenders:
                share = max(PLAN.most_borrowed // len(lenders), 1)
                borrowed[person] = [(other, evenly(rows, share)) for other, rows in lenders]
        return borrowed

    def _teaching(self, run: OpenRun, corrected: CorrectedRun | None = None) -> Teaching:
        """Without `corrected`, the run is let go of again, so that a whole study fits in memory."""
        revision = corrected.revision if corrected else Journal(run.file).revision()
        if self._teachings.get(run, ("",))[0] != revision:
            self._teachings[run] = revision, teaching_of(corrected or run.corrected)
            if corrected is None:
                run.release()
        return self._teachings[run][1]

    def _network(self, run: OpenRun, progress: Progress = silently) -> PatchNetwork:
        from handspan.networks.registry import Networks
        from handspan.networks.runtime import shared_runtime
        from handspan.networks.weights import locate_roles

        folder = locate_roles(["patches"], self._models, progress)
        return Networks(shared_runtime(folder, run.settings.precision)).patches

    def _describe(self, run: OpenRun, views: Iterable[Surroundings]) -> Iterator[tuple[Surroundings, Patches]]:
        sides = slice(None, None, -1 if run.settings.mirrored else 1)  # the network knows of no mirror
        for view, patches in described(run.source(), views, self._network(run), self._pool):
            yield view, patches._replace(logits=patches.logits[sides], offsets=patches.offsets[sides])
