"""What the page reads and does: several runs behind one queue of questions."""

import math
import threading
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from handspan.corrections.questions import Question
from handspan.corrections.tracks import overlap
from handspan.evaluation import audit
from handspan.evaluation.audit import Marks
from handspan.measures.gaze.analysis import gaze_of
from handspan.measures.reviewing.analysis import ReviewAnalysis
from handspan.model.errors import HandspanError
from handspan.model.tracks import Origin, Part, State, names
from handspan.review.answering import answers_for
from handspan.review.requests import Frame
from handspan.review.timeline import hand_lanes, tier_lanes
from handspan.runs.open_run import OpenRun
from handspan.runs.people import people_of
from handspan.store.journal import Journal, StaleError

SHOWN_QUESTIONS, AWAKE_RUNS = 30, 3
MOST_FRAMES = 600  # of rows in one request
Json = dict[str, Any]


class ReviewService:
    def __init__(self, runs: Mapping[str, OpenRun], auditing: bool = False) -> None:
        self._names, self.runs, self._auditing = list(runs), list(runs.values()), auditing
        self.waiting = False  # a tracker is waiting for the queue to empty
        self.changed = threading.Condition()  # also the lock on the runs, which are not made for two threads
        self._skipped: set[tuple[object, ...]] = set()
        self._overviews: dict[int, tuple[Json, list[Question]]] = {}
        self._awake: list[OpenRun] = []

    def using(self, place: int) -> OpenRun:
        """Only the runs used last stay in memory, so that a whole study fits."""
        run = self.runs[place]
        self._awake = [*(other for other in self._awake if other is not run), run]
        for other in self._awake[:-AWAKE_RUNS]:
            other.release()
        self._awake = self._awake[-AWAKE_RUNS:]
        return run

    def queue(self) -> list[tuple[int, Question]]:
        asked = [(place, question) for place in range(len(self.runs)) for question in self._overview(place)[1]]
        asked.sort(key=lambda entry: entry[1].rank)
        if self.waiting and self.runs[0].settings.traits.asks_first:
            asked[:0] = [(0, question) for question in self.runs[0].corrected.asker.opening_questions()]
        return [entry for entry in asked if _key(*entry) not in self._skipped] if self._skipped else asked

    def state(self) -> Json:
        with self.changed:
            queue = [] if self._auditing else self.queue()
            return {
                "auditing": self._auditing,
                "waiting": self.waiting,
                "runs": [{"name": name} | self._overview(place)[0] for place, name in enumerate(self._names)],
                "queue": [asdict(question) | {"run": place} for place, question in queue[:SHOWN_QUESTIONS]],
                "open": len(queue),
                "skipped": len(self._skipped),
            }

    def refresh(self) -> Json:
        """Ask skipped questions again, and take in what has been tracked since."""
        with self.changed:
            self._skipped.clear()
            for run in self.runs:
                run.catch_up()
            return self.state()

    def times(self, run: int) -> bytes:
        with self.changed:
            return self.runs[run].file.clock("times").tobytes()

    def people(self, run: int) -> list[Json]:
        with self.changed:
            corrected = self._seen(run).corrected
            roster = corrected.tracks.roster
            return [
                {"id": person, "name": roster.name_of(person), "ignored": person in roster.ignored, **counts}
                for person, counts in people_of(corrected).items()
            ]

    def rows(self, run: int, start: Frame, stop: Frame) -> list[Json]:
        frames = range(start, stop)
        with self.changed:
            tracks = self._seen(run).corrected.tracks
            rows = tracks.kept_rows(frames[:MOST_FRAMES])
            words = {"part": names(Part), "state": names(State), "source": names(Origin)}
            columns = {name: [choices[code] for code in rows[name].tolist()] for name, choices in words.items()}
            columns |= {name: rows[name].tolist() for name in ("frame", "person")}
            columns["name"] = [tracks.roster.name_of(person) for person in rows["person"].tolist()]
            for name in ("centre", "axes", "angle", "wrist", "confidence"):
                values = rows[name].astype(float).round(2).tolist()
                columns[name] = [None if math.isnan(v[0] if isinstance(v, list) else v) else v for v in values]
            return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]

    def gaze(self, run: int, start: Frame, stop: Frame) -> dict[int, Json]:
        frames = range(start, stop)
        with self.changed:
            corrected = self._seen(run).corrected
            marks = gaze_of(corrected).marks(overlap(frames[:MOST_FRAMES], corrected.tracks.frames))
            return {frame: mark._asdict() for frame, mark in marks.items()}

    def timeline(self, run: int, start: Frame, stop: Frame, columns: int) -> Json:
        frames = range(start, stop)
        with self.changed:
            found = self._seen(run)
            tracks = found.corrected.tracks
            questions = [q for q in _questions_of(found) if overlap(range(q.start_frame, q.end_frame + 1), frames)]
            columns = int(np.clip(columns, 1, 4000))
            return {
                "lanes": hand_lanes(tracks, frames, columns),
                "tiers": tier_lanes(found.corrected, frames, columns),
                "questions": [asdict(question) | {"run": run} for question in questions[:500]],
            }

    def answer(self, run: int, revision: str, answer: Json) -> Json:
        with self.changed:
            *_, edit = self._unchanged(run, revision).add_answers(partial(answers_for, answer))
            self.changed.notify_all()
            return self.state() | {"changed": len(edit.frames), "person": edit.person}

    def move(self, redo: bool, run: int, revision: str) -> Json:
        with self.changed:
            found = self._unchanged(run, revision)
            history = found.corrected.history
            (found.redo if redo else found.undo)()
            return self.state() | {"frame": (history.undone if redo else history.standing)[-1].answers[0].frame}

    def skip(self, run: int, question: Question, revision: str = "") -> Json:
        with self.changed:
            self._skipped.add(_key(run, question))
            self.changed.notify_all()
            return self.state()

    def audit(self, run: int) -> Json:
        with self.changed:
            found = audit.result(self.runs[run])
            done = len(self.runs[run].corrected.journal.audits())
            frame = audit.next_frame(self.runs[run])
            gaze = None if frame is None else audit.gaze_point(self.runs[run], frame)
            return {"frame": frame, "gaze": gaze, "done": done, "result": found and found._asdict()}

    def add_audit(self, run: int, frame: Frame, people: list[Marks], gaze: str | None = None) -> Json:
        with self.changed:
            if not self._auditing:
                raise HandspanError("An audit must be blind. Start it with `handspan review --audit`.")
            audit.record(self.runs[run], frame, people, gaze)
            return self.audit(run)

    def _seen(self, run: int) -> OpenRun:
        if self._auditing:
            raise HandspanError("The tracks are not shown during an audit.")
        return self.using(run)

    def _overview(self, place: int) -> tuple[Json, list[Question]]:
        known = self._overviews.get(place)
        if known is None or known[0]["revision"] != Journal(self.runs[place].file).revision():
            run = self.using(place)
            known = self._overviews[place] = self._describe(run), [] if self._auditing else _questions_of(run)
        return known

    def _unchanged(self, run: int, revision: str) -> OpenRun:
        if self._seen(run).corrected.revision != revision:
            raise StaleError("The run was changed in another tab or by tracking, so this was not saved. Look again.")
        return self.runs[run]

    def _describe(self, run: OpenRun) -> Json:
        corrected = run.corrected
        return {
            "gaze": "gaze" in run.facts,
            "start": corrected.tracks.frames.start,
            "stop": corrected.tracks.frames.stop,
            "total": run.facts["frames"][1],
            "stills": run.settings.stills,
            "revision": corrected.revision,
            "error": None if self._auditing else corrected.asker.expected_error(),
            "steps": len(corrected.history.standing),
            "undone": len(corrected.history.undone),
            "unfit": sum(edit.unfit is not None for edit in corrected.tracks.edits),
        }


def _key(run: int, question: Question) -> tuple[object, ...]:
    return run, question.person, question.part, question.reason, question.start_frame


def _questions_of(run: OpenRun) -> list[Question]:
    return ReviewAnalysis.of(run.corrected).open_questions()
