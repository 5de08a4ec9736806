"""A run's tracks and answers as they stand at one revision, to which more answers can be added."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from handspan.corrections.anchors import spares_for, with_surest_anchors
from handspan.corrections.applying import Setting, edit_for
from handspan.corrections.authors import without_login
from handspan.corrections.click_paths import ClickFollower
from handspan.corrections.continuing import links_from
from handspan.corrections.lineage import owner_now, spans_now
from handspan.corrections.parameters import CLICK_PATHS
from handspan.corrections.questions import Asker
from handspan.corrections.taught import TaughtTracks
from handspan.corrections.tracks import CorrectedTracks, overlap
from handspan.model.answers import CLICK_PATH, Answer, Edit, Step
from handspan.model.clock import usual_step
from handspan.model.errors import HandspanError
from handspan.model.geometry import Array, Size
from handspan.model.lessons import Lesson
from handspan.model.media import media_files_of
from handspan.model.spelling import option
from handspan.store.fields import LINK, SIGHTING, settings_of
from handspan.store.journal import Applied, History, Journal, StaleError
from handspan.store.runfile import RunFile

if TYPE_CHECKING:
    from handspan.video.cache import ImageCache

OTHER_GAZE = "it is about gaze that has been replaced since"


def longest_click_path(size: Size) -> int:
    """How many frames a click is followed each way in images of this size. Beyond them, a question is asked again."""
    affordable = CLICK_PATHS.pixel_budget // (size[0] * size[1])
    return min(max(affordable, CLICK_PATHS.fewest_frames), CLICK_PATHS.most_frames)


class Outcome(NamedTuple):
    """A standing answer with what it does; or, in `edit.unfit`, with why it does nothing."""

    step: Step
    answer: Answer
    edit: Edit


class CorrectedRun:
    """Stays up to date with the answers added through it. After any other change to the run, make a new one."""

    def __init__(self, file: RunFile, images: Callable[[], ImageCache | None]) -> None:
        self.file, self.journal, self._images = file, Journal(file), images
        self.revision = self.journal.revision()
        self.facts, self.times = file.facts(), file.clock("times")
        self.settings = settings_of(self.facts)
        self.history = History(*map(without_login, self.journal.history()))
        self.lesson = self.journal.lesson(self.history.standing)
        self.answered = self._as_solved()  # without anything learned: what answers are applied to and learned from
        self.tracks = TaughtTracks(self.answered, self._weighed)
        self._take_up_lesson()
        self._links = [*map(LINK.load, self.facts["links"])]  # shared with the asker, and added to by answers
        self._kept: dict[object, Any] = {}
        self._replay()

    def kept[Kept](self, make: Callable[[CorrectedRun], Kept]) -> Kept:
        """What `make` gives for this run, made only once."""
        if make not in self._kept:
            self._kept[make] = make(self)
        return self._kept[make]

    @property
    def size(self) -> Size:
        return tuple(self.facts["size"])

    def require_frame(self, frame: int) -> None:
        if frame not in (frames := self.tracks.frames):
            raise HandspanError(f"Frame {frame} is not among those tracked, {frames.start} to {frames.stop - 1}.")

    def require_clock(self) -> None:
        if np.isnan(self.times[0]):
            raise HandspanError(
                f"{self.file.path.name} is of stills, which have no times to annotate. Track them with {option('fps')}."
            )

    @cached_property
    def frame_edges(self) -> Array:
        """When each frame begins and ends, (n, 2) in seconds. A gap between two video files belongs to no frame."""
        self.require_clock()
        usual_s = usual_step(self.times)
        ends = np.append(self.times[1:], self.times[-1] + usual_s)
        for last in (file.first_frame - 1 for file in media_files_of(self.facts)[1:]):
            ends[last] = min(ends[last], self.times[last] + usual_s)
        return np.stack([self.times, ends], axis=1)

    @cached_property
    def asker(self) -> Asker:
        sightings = [*map(SIGHTING.load, self.facts["sightings"])]
        return Asker(self.tracks, self.times, self.settings.stills, self._links, sightings)

    @cached_property
    def decoded(self) -> Array:
        """The evidence's row for each frame that has an image."""
        return self.file.whole_table("frames", self.tracks.frames.stop)

    @cached_property
    def heads(self) -> Array:
        """The evidence's rows from the person detector."""
        return self.file.whole_table("heads", self.tracks.frames.stop)

    def about_spans(self, *kinds: str) -> Iterator[tuple[Answer, int | None]]:
        """The answers about spans of time that apply, each with its person after later splits, merges and swaps."""
        for place, (answer, edit) in enumerate(zip(self.tracks.answers, self.tracks.edits, strict=True)):
            if answer.span and (answer.kind in kinds or not kinds) and not edit.unfit:
                yield from spans_now(self.tracks, place, self.times)

    def outcomes(self) -> list[Outcome]:
        """Of the standing answers, without skips."""
        return [outcome for _, outcome in self.placed_outcomes()]

    def placed_outcomes(self) -> Iterator[tuple[int, Outcome]]:
        """Each with its place among the tracks' answers. An edit's person is who that is now."""
        answers = [(step, answer) for step in self.history.standing for answer in step.answers]
        for place, ((step, answer), edit) in enumerate(zip(answers, self.tracks.edits, strict=True)):
            if edit.person is not None and (answer.span or answer.kind in ("part", "swap")):
                edit = replace(edit, person=owner_now(self.tracks, place, answer.frame, edit.person))
            if answer.is_correction:
                yield place, Outcome(step, answer, edit)

    def keep_spare_anchors(self, frames: range) -> None:
        """Before some frames are tracked again, note where in those the people of each answer are."""
        tracks, frames, spares = self._as_solved(), overlap(frames, self.tracks.frames), self.journal.spares()
        keys = [(step.number, place) for step in self.history.standing for place in range(len(step.answers))]
        for key, answer, edit in zip(keys, self.tracks.answers, self.tracks.edits, strict=True):
            if found := spares_for(tracks, answer, frames, self.size, spares.get(key, {})):
                spares[key] = found
            tracks.add(answer, edit)
        self.journal.keep_spares(spares)

    def add(self, answers: Iterable[Answer], author: str, keep_unfit: bool = False) -> list[Edit]:
        """Apply answers as one step, each made only once those before it have had their effect.

        After an error nothing is stored, and this object is of no more use.
        """
        revision, self.revision = self.revision, ""
        given, applied = [], []
        for answer in answers:
            given.append(answer)
            applied.append(self._apply(answer, np.zeros(0, CLICK_PATH)))
            if (reason := applied[-1][0].unfit) and not keep_unfit:
                raise HandspanError(f"{self.file.path.name}: this answer cannot be applied: {reason}.")
        step, self.revision = self.journal.add(revision, author, given, applied)
        self.history.standing.append(step)
        self.history.undone.clear()
        for answer, (edit, _) in zip(given, applied, strict=True):
            if answer.kind == "merge" and edit.ignores:
                warnings.warn(f"One of the two was ignored, so all of person {edit.moved_to} is now.", stacklevel=4)
        return [edit for edit, _ in applied]

    def learn(self, lesson: Lesson) -> None:
        """Store a lesson and take it up."""
        if lesson.step not in (step.number for step in self.history.standing):
            raise StaleError(f"{self.file.path.name}: an answer was undone while it was being learned from. Try again.")
        self.revision, self.lesson = self.journal.keep_lesson(self.revision, lesson), lesson
        self._take_up_lesson()

    def _take_up_lesson(self) -> None:
        if self.lesson:
            for block in self.tracks.blocks:
                self.tracks.teach(block, self.lesson.readings)

    def _weighed(self, rows: Array, readings: Array) -> Array:
        from handspan.tracking.solve.learned import with_readings  # most runs have none

        return with_readings(rows, readings, self.decoded, self.times)

    def solved(self, block: range) -> Array:
        """The tracker's own rows."""
        return self.file.block(self.facts["solved"], block)

    def _as_solved(self) -> CorrectedTracks:
        last_person = max((person for person, _ in self.facts["people"]), default=0)
        return CorrectedTracks(self.file.block_ranges(self.facts["solved"]), self.solved, last_person + 1)

    def _replay(self) -> None:
        """Lay the standing answers over the tracks, working out anew those whose tracks have been solved again."""
        stored, spares, fresh = self.journal.edits(), self.journal.spares(), dict[int, list[Applied]]()
        is_of_this_gaze = self.journal.of_this_gaze("steps")
        for step in self.history.standing:
            for place, answer in enumerate(step.answers):
                answer = with_surest_anchors(self.answered, answer, spares.get((step.number, place), {}))
                if step.number in stored:
                    self._lay(answer, stored[step.number][place])
                else:
                    outcome = self._apply(answer, self.journal.click_path(step.number, place), step.is_early)
                    fresh.setdefault(step.number, []).append(outcome)
                if answer.kind == "gaze" and not is_of_this_gaze(step.number):  # not stored: that gaze may come back
                    self.tracks.edits[-1] = replace(self.tracks.edits[-1], unfit=OTHER_GAZE)
        if fresh:
            self.journal.keep(self.revision, fresh)

    def _lay(self, answer: Answer, edit: Edit) -> None:
        self.answered.add(answer, edit)
        self.tracks.add(answer, edit)
        self._links += links_from(answer, edit)

    def _apply(self, answer: Answer, stored_path: Array, is_early: bool = False) -> Applied:
        follower = ClickFollower(
            answer,
            stored_path,
            self.settings,
            longest_click_path(self.size),
            self._images,
            sightings=lambda: self.asker.open_sightings(),
            heads=lambda: self.heads,
        )
        setting = Setting(self.answered, self.tracks, self.file.evidence, self.times, follower.follow, is_early)
        edit = edit_for(answer, setting)
        self._lay(answer, edit)
        return edit, follower.new_path
