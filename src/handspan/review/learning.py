"""Learning from the answers while the page is in use. The work is done in another process, of low priority."""

import os
import threading
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import psutil
from loky import BrokenProcessPool, ProcessPoolExecutor
from loky.process_executor import ShutdownExecutorError

from handspan.learning.changes import Change, changes_in, learned_in_words
from handspan.learning.learner import Learner
from handspan.learning.teaching import teaching_steps
from handspan.measures.reviewing.analysis import ReviewAnalysis
from handspan.model.errors import HandspanError
from handspan.model.lessons import Lesson
from handspan.model.naming import as_key
from handspan.model.spelling import spell_as_flags, spells_flags
from handspan.networks.weights import NoLearningError
from handspan.review.service import ReviewService
from handspan.runs.open_run import OpenRun
from handspan.runs.worker import new_worker
from handspan.store.journal import StaleError
from handspan.store.runfile import RunFile

LOOK_EVERY_S = 1.0
GIVE_WAY_S = 0.02  # between two blocks, since locks are not fair
MOST_CHANGES = 200  # that the page is told of
Runs = tuple[tuple[Path, Path | None], ...]  # each run's file, and its video if that was named


@contextmanager
def learning_meanwhile(service: ReviewService, models: Path | None) -> Iterator[None]:
    background = _Background(service, models)
    thread = threading.Thread(target=background.work, daemon=True)
    thread.start()
    try:
        yield
    finally:
        background.stop()
        thread.join()


class _Background:
    """Only looking at a run changes nothing, so it waits for a first step."""

    def __init__(self, service: ReviewService, models: Path | None) -> None:
        self._service, self._study, self._models = service, service.study, models
        self._stopped, self._starting = threading.Event(), threading.Lock()
        self._worker: ProcessPoolExecutor | None = None
        self._latest = self._latest_steps()
        self._teaching: dict[int, list[int]] = {}  # by run, the steps that bore on learning when it last changed
        self._reported = -1, 0  # the run and the step of the lesson that the page tells of
        self._due: dict[int, None] = {}  # runs, in turn

    def work(self) -> None:
        while not self._stopped.wait(0 if self._due else LOOK_EVERY_S):
            try:
                self._notice_steps()
                for place in [*self._due][:1]:
                    del self._due[place]
                    self._learn(place)
            except ShutdownExecutorError, CancelledError:  # by `stop`
                return
            except StaleError:  # an undo, which the next look notices
                self._report(working=False)
            except (HandspanError, BrokenProcessPool) as error:
                if not self._stopped.is_set():
                    reason = (
                        error if isinstance(error, HandspanError) else "Its process ended, perhaps for lack of memory."
                    )
                    self._report(working=False, message=f"Nothing is learned from your answers. {reason}", changed=[])
                if isinstance(error, NoLearningError | BrokenProcessPool):
                    return

    def stop(self) -> None:
        with self._starting:
            self._stopped.set()
            if self._worker:
                self._worker.shutdown(kill_workers=True)

    def _latest_steps(self) -> list[int | None]:
        with self._service.changed:
            return [overview.latest and overview.latest.number for overview in self._study.overviews()]

    def _notice_steps(self) -> None:
        before, self._latest = self._latest, self._latest_steps()
        for place in (place for place in self._study.places if before[place] != self._latest[place]):
            with self._service.changed:
                run, overviews = self._study.using(place), self._study.overviews()
                steps = teaching_steps(run.corrected)
                if self._reported[0] == place and self._reported[1] not in steps:
                    self._report(message="", changed=[])
            if steps != self._teaching.get(place) and run.finished:
                names = [{*map(as_key, overview.facts["names"].values())} for overview in overviews]
                self._due |= dict.fromkeys([place, *(other for other, own in enumerate(names) if own & names[place])])
            self._teaching[place] = steps

    def _learn(self, place: int) -> None:
        runs = tuple((run.path, run.named_video) for run in self._study.runs)
        with self._starting:
            if self._stopped.is_set():
                return
            self._worker = self._worker or new_worker()
            future = self._worker.submit(_lesson_for, place, runs, self._models, spells_flags())
        self._report(working=True)
        if lesson := future.result():
            self._take_up(place, lesson)
        self._report(working=False)

    def _take_up(self, place: int, lesson: Lesson) -> None:
        """Block by block, so that no answer waits for more than one. It is stored last, which the page then notices."""
        changes: list[Change] = []
        with self._service.changed:
            run = self._study.using(place).corrected
        try:
            for block in run.tracks.blocks:
                if self._stopped.wait(GIVE_WAY_S):
                    return
                with self._service.changed:
                    run.tracks.teach(block, lesson.readings)
                    for derived in [*run.tracks.derived]:
                        derived.renew(block)
                    ReviewAnalysis.of(run).open_questions()
                    changes += changes_in(run, run.tracks.block(block))
            with self._service.changed:
                run = self._study.using(place).corrected
                run.learn(lesson)
                self._reported = place, lesson.step
                longest = sorted(changes, key=lambda change: -change.frames)[:MOST_CHANGES]
                words = learned_in_words(run, sum(change.frames for change in changes))
                name = f"{self._study.names[place]}: " * (len(self._study.runs) > 1)
                self._report(
                    message=name + words if words else "", changed=[each._asdict() | {"run": place} for each in longest]
                )
        except HandspanError:
            with self._service.changed:
                self._study.runs[place].release()  # its tracks must be those of its file
            raise

    def _report(self, **news: object) -> None:
        with self._service.changed:
            self._service.learning = (self._service.learning or {}) | news


def _lesson_for(place: int, runs: Runs, models: Path | None, as_flags: bool) -> Lesson | None:
    """This runs in the worker."""
    spell_as_flags(as_flags)
    study, learner = _learner(runs, models)
    try:
        with warnings.catch_warnings(action="ignore"):  # the page itself tells of missing videos
            return learner.lesson_for(study[place], only_if_new=True)
    finally:
        study[place].release()


@cache
def _learner(runs: Runs, models: Path | None) -> tuple[list[OpenRun], Learner]:
    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
    # The page has verified the files, and doing it again would keep an answer from being written meanwhile.
    study = [OpenRun(RunFile(path, verified=True), video) for path, video in runs]
    return study, Learner(study, models, threads=max((os.process_cpu_count() or 1) - 1, 1))
