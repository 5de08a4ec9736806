"""A run's tracks and answers as they stand at one revision, and the way to the next."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from handspan.corrections.anchors import spares_for, with_surest_anchors
from handspan.corrections.applying import edit_for
from handspan.corrections.authors import without_login
from handspan.corrections.questions import Asker, Question
from handspan.corrections.tracks import CorrectedTracks, overlap
from handspan.model.answers import CLICK_PATH, Answer, Edit, Step
from handspan.model.errors import HandspanError
from handspan.model.geometry import Array, Size
from handspan.model.spans import shared_s
from handspan.model.tracks import Part
from handspan.model.uncertain import Sighting
from handspan.store.fields import LINK, SIGHTING, settings_of
from handspan.store.journal import History, Journal, Outcome
from handspan.store.runfile import RunFile

if TYPE_CHECKING:
    from handspan.measures.gaze.analysis import Looking
    from handspan.measures.gestures.analysis import Gesturing
    from handspan.video.cache import ImageCache

# How far a click is followed each way, so that no answer keeps a person waiting. Beyond, a question is asked again.
CLICK_PATH_PIXELS, SHORTEST_CLICK_PATH, LONGEST_CLICK_PATH = 160_000_000, 30, 600
SIGHTING_TRUST = 0.9
OTHER_GAZE = "it is about gaze that has been replaced since"


def longest_click_path(size: Size) -> int:
    return min(max(CLICK_PATH_PIXELS // (size[0] * size[1]), SHORTEST_CLICK_PATH), LONGEST_CLICK_PATH)


class CorrectedRun:
    def __init__(self, file: RunFile, images: Callable[[], "ImageCache | None"]) -> None:
        self.file, self.journal, self._images = file, Journal(file), images
        self.revision = self.journal.revision()
        self.facts, self.times = file.facts(), file.clock("times")
        self.settings = settings_of(self.facts)
        self.history = History(*map(without_login, self.journal.history()))
        self.tracks = self._as_solved()
        self._questions: list[Question] | None = None
        self._replay()

    @cached_property
    def asker(self) -> Asker:
        links, sightings = [*map(LINK.load, self.facts["links"])], [*map(SIGHTING.load, self.facts["sightings"])]
        return Asker(self.tracks, self.times, self.settings.stills, links, sightings)

    @cached_property
    def decoded(self) -> Array:
        """The evidence's row for each frame that has an image."""
        return self.file.whole_table("frames", self.tracks.frames.stop)

    @cached_property
    def heads(self) -> Array:
        return self.file.whole_table("heads", self.tracks.frames.stop)

    @cached_property
    def looking(self) -> "Looking | None":
        if (gaze := self.file.gaze()) is None:
            return None
        from handspan.measures.gaze.analysis import Looking

        return Looking(self, gaze)

    @cached_property
    def gesturing(self) -> "Gesturing":
        from handspan.measures.gestures.analysis import Gesturing

        return Gesturing(self)

    def require_gaze(self) -> "Looking":
        if self.looking is None:
            raise HandspanError(f"{self.file.path.name} has no gaze. Add it with `handspan gaze RUN FILE`.")
        return self.looking

    def questions(self) -> list[Question]:
        if self._questions is None:
            self._questions = self.asker.questions()
            if self.looking:
                self._questions = self.looking.at_stake(self._questions)
        return self._questions

    def about_spans(self, *kinds: str) -> Iterator[tuple[Answer, int | None]]:
        """Answers of some kinds that still fit, each with its person as later merges and splits have it."""
        answers = list(zip(self.tracks.answers, self.tracks.edits, strict=True))
        moves = [(place, edit) for place, (_, edit) in enumerate(answers) if edit.moved_to is not None]
        for place, (answer, edit) in enumerate(answers):
            if answer.kind in kinds and not edit.unfit:
                person = edit.person
                for later, move in moves:
                    if later > place and move.person == person and answer.frame in move.frames:
                        person = move.moved_to
                yield answer, person

    def outcomes(self) -> Iterator[tuple[Step, Answer, Edit]]:
        """Each standing answer with what it does, or with why it does nothing."""
        answers = [(step, answer) for step in self.history.standing for answer in step.answers]
        owners = {id(answer): person for answer, person in self.about_spans("gaze", "phase")}
        for (step, answer), applied, edit in zip(answers, self.tracks.answers, self.tracks.edits, strict=True):
            idle = self._why_idle(answer, owners[id(applied)]) if id(applied) in owners else None
            yield step, answer, replace(edit, unfit=idle) if idle else edit

    def keep_spare_anchors(self, frames: range) -> None:
        """Before some frames are tracked again, note where in those the people of each answer are."""
        tracks, frames, spares = self._as_solved(), overlap(frames, self.tracks.frames), self.journal.spares()
        keys = [(step.number, place) for step in self.history.standing for place in range(len(step.answers))]
        for key, answer, edit in zip(keys, self.tracks.answers, self.tracks.edits, strict=True):
            if found := spares_for(tracks, answer, frames, tuple(self.facts["size"]), spares.get(key, {})):
                spares[key] = found
            tracks.add(answer, edit)
        self.journal.keep_spares(spares)

    def add(self, answers: Iterable[Answer], author: str, keep_unfit: bool = False) -> list[Edit]:
        """Apply answers as one step, each made only once those before it have had their effect.

        After an error nothing is stored, and this ledger is of no more use.
        """
        revision, self.revision = self.revision, ""
        given, outcomes = [], []
        for answer in answers:
            given.append(answer)
            outcomes.append(self._apply(answer, np.zeros(0, CLICK_PATH)))
            if (reason := outcomes[-1][0].unfit) and not keep_unfit:
                raise HandspanError(f"{self.file.path.name}: this answer cannot be applied: {reason}.")
        step, self.revision = self.journal.add(revision, author, given, outcomes)
        self.history.standing.append(step)
        self.history.undone.clear()
        return [edit for edit, _ in outcomes]

    def _as_solved(self) -> CorrectedTracks:
        file, solved = self.file, self.facts["solved"]
        last_person = max((person for person, _ in self.facts["people"]), default=0)
        return CorrectedTracks(file.block_ranges(solved), lambda block: file.block(solved, block), last_person + 1)

    def _why_idle(self, answer: Answer, person: int | None) -> str | None:
        """Gaze and phases look their answers up, so only they can tell that one changes nothing."""
        start_s, end_s = answer.span or (0, 0)
        if answer.kind == "gaze":
            is_idle = self.looking is None or not self.looking.samples.valid[self.looking.samples_of(answer)].any()
            return "there is no valid gaze in that time" if is_idle else None
        hands = self.gesturing.hands().get(-1 if person is None else person)
        units = hands[answer.part == "right_hand"].units if hands else []
        return "there is no gesture in that time" if answer.text and not shared_s(units, start_s, end_s) else None

    def _replay(self) -> None:
        """Lay the standing answers over the tracks, working out anew those whose tracks have been solved again."""
        stored, spares, fresh = self.journal.edits(), self.journal.spares(), dict[int, list[Outcome]]()
        is_of_this_gaze = self.journal.of_this_gaze("steps")
        for step in self.history.standing:
            for place, answer in enumerate(step.answers):
                answer = with_surest_anchors(self.tracks, answer, spares.get((step.number, place), {}))
                if step.number in stored:
                    self.tracks.add(answer, stored[step.number][place])
                else:
                    outcome = self._apply(answer, self.journal.click_path(step.number, place))
                    fresh.setdefault(step.number, []).append(outcome)
                if answer.kind == "gaze" and not is_of_this_gaze(step.number):  # not stored: that gaze may come back
                    self.tracks.edits[-1] = replace(self.tracks.edits[-1], unfit=OTHER_GAZE)
        if fresh:
            self.journal.keep(self.revision, fresh)

    def _sighting_at(self, frame: int, point: Array) -> Sighting | None:
        for sighting in self.asker.open_sightings():
            if sighting.tracks and sighting.first <= frame <= sighting.last:
                centres, widths, _ = sighting.path(self.heads, np.array([frame]))
                if math.dist(centres[0], point) < 0.6 * widths[0]:
                    return sighting
        return None

    def _apply(self, answer: Answer, known: Array) -> Outcome:
        followed = []

        def follow(point: Array, size: float, faces: Array) -> Iterator[tuple[Array, float]]:
            if answer.part == "face" and (sighting := self._sighting_at(answer.frame, point)):
                # The tracker has followed this head already, but did not believe in it.
                later = faces["frame"][(faces["frame"] >= sighting.first) & (faces["frame"] <= sighting.last)]
                centres = sighting.path(self.heads, later)[0]
                yield from ((centre + point - centres[0], SIGHTING_TRUST) for centre in centres[1:])
                return
            faces = faces[: 1 + longest_click_path(self.facts["size"])]
            frames = faces["frame"][1:].tolist()
            if len(known):
                by_frame = {int(row["frame"]): row for row in known}
                for frame in frames:
                    if frame not in by_frame:
                        return
                    yield by_frame[frame]["point"], float(by_frame[frame]["trust"])
            elif frames and (images := self._images()):
                from handspan.tracking.clicks import follow_answer

                found = follow_answer(self.settings, images, Part[str(answer.part).upper()], point, size, faces)
                for frame, (position, trust) in zip(frames, found, strict=False):
                    # Rounded as it will be stored, so that applying the answer again gives the same rows.
                    followed.append(row := np.array((frame, position, trust), CLICK_PATH))
                    yield row["point"], float(row["trust"])

        edit = edit_for(answer, self.tracks, self.file.evidence, self.times, follow)
        self.tracks.add(answer, edit)
        self._questions = None
        return edit, np.array(followed, CLICK_PATH)
