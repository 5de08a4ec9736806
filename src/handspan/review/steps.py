"""A run's latest step as the page reports it, and the question that undoing it brings back."""

from typing import NamedTuple

from handspan.corrections.corrected_run import CorrectedRun
from handspan.corrections.questions import Question
from handspan.model.answers import Answer, Step
from handspan.model.tracks import HANDS, Part
from handspan.review.wording import in_words

REASONS = {"nobody": "someone", "merge": "same_person", "apart": "same_person", "split": "same_person"}


class StepReport(NamedTuple):
    number: int
    kind: str
    words: str
    frame: int
    person: int | None
    part: str | None
    reach: tuple[int, int] | None  # the first and last frame that it changed


def latest_step(run: CorrectedRun) -> StepReport | None:
    if not run.history.standing:
        return None
    step = run.history.standing[-1]
    place = _telling_place(step)
    answer, edit = run.tracks.answers[place], run.tracks.edits[place]
    words = in_words(answer, edit, run.tracks.roster)
    if len(step.answers) > 2 or step.answers[0].part != step.answers[-1].part:  # some edits take two answers
        words += f", and {len(step.answers) - 1} more given with it"
    reach = (edit.frames[0], edit.frames[-1]) if edit.frames else None
    if answer.span and answer.until is not None:
        reach = answer.frame, answer.until
    return StepReport(step.number, answer.kind, words, answer.frame, edit.person, answer.part, reach)


def question_behind(run: CorrectedRun, step: StepReport, questions: list[Question]) -> Question | None:
    """What the step that has just been undone answered. For a hand there is always one, about that very hand."""
    undone = run.history.undone[-1]
    answer = undone.answers[_telling_place(undone)]
    name = None if step.person is None else run.tracks.roster.name_of(step.person)
    fitting = (asked for asked in questions if asked.start_frame <= step.frame <= asked.end_frame)
    found = [asked for asked in fitting if _is_answered_by(asked, answer, name)]
    if found:
        return min(found, key=lambda asked: (asked.frame != step.frame, abs((asked.x or 0) - (answer.x or 0))))
    if answer.kind == "part" and answer.who and Part[str(answer.part).upper()] in HANDS:
        return Question(step.frame, name, answer.part, step.frame, step.frame, "where", 0.0)
    return None


def _telling_place(step: Step) -> int:
    """Of the answer that stands for a step, from the end. A span is moved by clearing it first."""
    return -1 if step.answers[-1].span else -len(step.answers)


def _is_answered_by(asked: Question, answer: Answer, name: str | None) -> bool:
    if asked.part:
        is_of_part = answer.kind == "swap" or (answer.kind in ("part", "skip") and answer.part == asked.part)
        return is_of_part and asked.person == name
    is_someone_new = answer.kind == "part" and answer.who is None
    reason = answer.text if answer.kind == "skip" else "someone" if is_someone_new else REASONS.get(answer.kind)
    return asked.reason == reason and (reason == "someone" or name in (asked.person, asked.other_person))
