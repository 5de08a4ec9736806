"""What the page reads and does: several runs behind one queue of questions."""

import secrets
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict
from itertools import chain, count

from handspan.corrections.corrected_run import CorrectedRun
from handspan.corrections.making import AnswerMaker
from handspan.corrections.questions import Question
from handspan.corrections.tracks import overlap
from handspan.evaluation import audit
from handspan.evaluation.audit import Marks
from handspan.measures.reviewing.analysis import ReviewAnalysis
from handspan.model.answers import Answer
from handspan.model.errors import HandspanError
from handspan.model.spans import Span
from handspan.review import overlays
from handspan.review.answering import answers_for
from handspan.review.requests import Frame, Json, Seconds
from handspan.review.seen import Seen, as_meant
from handspan.review.spans import Lane, span_beyond
from handspan.review.steps import StepReport, latest_step, question_behind
from handspan.review.study import Overview, Study
from handspan.review.timeline import hand_lanes, tier_lanes
from handspan.runs.open_run import OpenRun
from handspan.store.journal import StaleError

SHOWN_QUESTIONS, MARKED_QUESTIONS, QUESTIONS_AHEAD = 30, 500, 10
MOST_FRAMES, MOST_COLUMNS = 600, 4000  # of rows and of a timeline, in one request


class ReviewService:
    def __init__(self, runs: Mapping[str, OpenRun], auditing: bool = False, asking: bool = False) -> None:
        """`asking`: a tracker serves the page, which ends when tracking does."""
        self.changed = threading.Condition()  # also the lock on the runs, which are not made for two threads
        self.study = Study(runs, self.changed, blind=auditing)
        self.runs, self._auditing, self._asking = self.study.runs, auditing, asking
        self.launch = secrets.token_hex(8)  # tells the tabs of this server from those of an earlier one on its port
        self.waiting = False  # a tracker is waiting for the queue to empty
        self.learning: Json | None = None  # `working`, `message` and `changed`, while answers are learned from
        self._serials = count()

    def queue(self) -> list[tuple[int, Question]]:
        return self._queue(self.study.overviews())

    def state(self) -> Json:
        with self.changed:
            study, overviews = self.study, self.study.overviews()
            queue = self._queue(overviews)
            undo, redo = study.to_undo_and_redo(overviews)
            return {
                "launch": self.launch,
                "serial": next(self._serials),  # replies can overtake each other
                "auditing": self._auditing,
                "asking": self._asking,
                "waiting": self.waiting,
                "runs": [
                    {"name": name, "problem": study.problem(place)} | overviews[place].facts
                    for place, name in enumerate(study.names)
                ],
                "queue": [_question(*entry) for entry in queue[:SHOWN_QUESTIONS]],
                "open": len(queue),
                "skipped": sum(overview.skipped for overview in overviews),
                "undo": None if undo is None else _step(undo, overviews[undo].latest),
                "redo": None if redo is None else {"run": redo, "number": _to_redo(overviews[redo])},
                "outlook": _outlook(overviews, queue),
                "learning": self.learning,
            }

    def refresh(self) -> Json:
        """Look for missing videos, and take in what has been tracked since. A tracker that asks does that itself."""
        with self.changed:
            self.study.look_for_videos(only_missing=True)
            for run in () if self._asking else self.runs:
                with suppress(HandspanError):  # the state tells of a run that cannot be read
                    run.catch_up()
            return self.state()

    def times(self, run: int) -> bytes:
        with self.changed:
            return self.runs[run].file.clock("times").tobytes()

    def people(self, run: int) -> list[Json]:
        with self.changed:
            return overlays.people_in(self._tracked(run))

    def rows(self, run: int, start: Frame, stop: Frame) -> list[Json]:
        with self.changed:
            return overlays.rows_on(self._tracked(run), range(start, stop)[:MOST_FRAMES])

    def gaze(self, run: int, start: Frame, stop: Frame) -> dict[int, Json]:
        with self.changed:
            return overlays.gaze_on(self._tracked(run), range(start, stop)[:MOST_FRAMES])

    def timeline(self, run: int, start: Frame, stop: Frame, columns: int, brief: bool = False) -> Json:
        frames, columns = range(start, stop), min(max(columns, 1), MOST_COLUMNS)
        with self.changed:
            corrected, questions = self._tracked(run), self.study.overview(run).questions
            shown = [asked for asked in questions if overlap(range(asked.start_frame, asked.end_frame + 1), frames)]
            return {
                "lanes": hand_lanes(corrected.tracks, frames, columns),
                "tiers": tier_lanes(corrected, frames, columns, brief),
                "questions": [_question(run, asked) for asked in shown[:MARKED_QUESTIONS]],
            }

    def next_span(self, run: int, lane: Lane, time_s: Seconds, onward: bool, here: bool) -> Span | None:
        with self.changed:
            return span_beyond(self._tracked(run), lane, time_s, onward, here)

    def answer(self, run: int, revision: str, answer: Json, seen: Seen | None = None) -> Json:
        """`revision` is the latest that the page has heard of, and `seen` what it showed of those concerned."""

        def checked(maker: AnswerMaker) -> Iterable[Answer]:
            first, *rest = as_meant(maker.run, answer, seen, is_behind=maker.run.revision != revision)
            # Each is made once the one before has had its effect. A refusal before any has spares reading the run anew.
            return chain(answers_for(first, maker), (made for said in rest for made in answers_for(said, maker)))

        with self.changed:
            self._tracked(run)
            self.study.notice_moved_video(run)
            try:
                self.runs[run].add_answers(checked)
            except StaleError:  # perhaps only because another process wrote while the click was being followed
                self.runs[run].add_answers(checked)
            step = _latest(self._tracked(run))
            self.study.note_step(run, step.number)
            return self._after(run, step)

    def undo(self, run: int, number: int) -> Json:
        """`number` is the step that the page takes for the latest."""
        with self.changed:
            step = latest_step(self._tracked(run))
            if step is None or step.number != number:
                raise StaleError("Answers have been given or undone elsewhere since. Look again.")
            self.runs[run].undo()
            asked = question_behind(self._tracked(run), step, self.study.overview(run).questions)
            return self._after(run, step) | {"question": asked and _question(run, asked)}

    def redo(self, run: int, number: int) -> Json:
        with self.changed:
            if [step.number for step in self._tracked(run).history.undone[-1:]] != [number]:
                raise StaleError("Answers have been given or undone elsewhere since. Look again.")
            self.runs[run].redo()
            return self._after(run, _latest(self._tracked(run)))

    def audit(self, run: int) -> Json:
        with self.changed:
            opened = self.runs[run]
            found, frame = audit.result(opened), audit.next_frame(opened)
            return {
                "frame": frame,
                "gaze": None if frame is None else audit.gaze_point(opened, frame),
                "done": len(opened.corrected.journal.audits()),
                "result": found and found.lines(),
            }

    def add_audit(self, run: int, frame: Frame, people: list[Marks], gaze: str | None = None) -> Json:
        with self.changed:
            audit.record(self._audited(run), frame, people, gaze)
            return self.audit(run)

    def undo_audit(self, run: int, done: int) -> Json:
        """`done` is how many frames the page takes to be labelled."""
        with self.changed:
            if len(self._audited(run).corrected.journal.audits()) != done:
                raise StaleError("Frames have been labelled or withdrawn in another tab since. Look again.")
            _, people, _ = audit.undo(self.runs[run])
            return self.audit(run) | {"people": people}

    def _queue(self, overviews: list[Overview]) -> list[tuple[int, Question]]:
        """A run whose pictures cannot be shown asks nothing."""
        places = [place for place in self.study.places if not self.study.problem(place)]
        asked = [(place, question) for place in places for question in overviews[place].questions]
        asked.sort(key=lambda entry: entry[1].rank)
        if self.waiting and places and self.runs[0].settings.traits.asks_first:
            corrected = self.runs[0].corrected
            opening = ReviewAnalysis.of(corrected).without_skipped(corrected.asker.opening_questions())
            asked[:0] = [(0, question) for question in opening]
        return asked

    def _after(self, run: int, step: StepReport) -> Json:
        """With the overlays of the frames that the page shows next, which spares it asking."""
        self.changed.notify_all()
        state = self.state()
        places = {(run, step.frame), *((asked["run"], asked["frame"]) for asked in state["queue"][:1])}
        ahead = [{"run": place} | overlays.overlay_of(self._tracked(place), frame) for place, frame in places]
        return state | {"step": _step(run, step), "overlays": ahead}

    def _tracked(self, run: int) -> CorrectedRun:
        if self._auditing:
            raise HandspanError("The tracks are not shown during an audit.")
        if not self.runs[run].path.exists():
            self.study.overview(run)
            raise HandspanError(self.study.problem(run))
        return self.study.using(run).corrected

    def _audited(self, run: int) -> OpenRun:
        if not self._auditing:
            raise HandspanError("An audit must be blind. Start it with `handspan review --audit`.")
        return self.runs[run]


def _question(run: int, question: Question) -> Json:
    return asdict(question) | {"run": run}


def _latest(run: CorrectedRun) -> StepReport:
    step = latest_step(run)
    if step is None:
        raise StaleError("The answer was undone elsewhere as soon as it was given.")
    return step


def _step(run: int, step: StepReport | None) -> Json | None:
    return step._asdict() | {"run": run} if step else None


def _to_redo(overview: Overview) -> int | None:
    return overview.undone[0] if overview.undone else None


def _outlook(overviews: list[Overview], queue: list[tuple[int, Question]]) -> Json:
    """Errors are counted in wrong hand-frames."""
    errors_left = sum(overview.errors_left for overview in overviews)
    return {
        "answers": sum(overview.answers for overview in overviews),
        "errors_left": errors_left,
        "next_ten": min(sum(question.gain for _, question in queue[:QUESTIONS_AHEAD]), errors_left),
    }
