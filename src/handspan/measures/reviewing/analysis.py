"""A run's questions and answers, as its measures see them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from handspan.corrections.corrected_run import Outcome
from handspan.corrections.lineage import spans_now
from handspan.corrections.questions import Question
from handspan.corrections.skips import Skips
from handspan.measures.analysis import Analysis, analyses_of, analysis_class
from handspan.measures.registry import MEASURES
from handspan.model.answers import Answer
from handspan.model.spans import Span
from handspan.model.tiers import Tier, hand_tier
from handspan.model.tracks import HANDS, Doubt, Part, names
from handspan.runs.people import people_who_matter
from handspan.tables.rows import Rows


class Tally(NamedTuple):
    """How far the review of a run has come. A skip is not an answer."""

    answers: int
    steps: int
    open: int  # questions
    skipped: int


class ReviewAnalysis(Analysis):
    def open_questions(self) -> list[Question]:
        """Most useful first, without those that were skipped."""
        return self.without_skipped(self._all_questions())

    def skipped_questions(self) -> list[Question]:
        skips = Skips(self.run)
        return [question for question in self._all_questions() if question in skips]

    def without_skipped(self, questions: list[Question]) -> list[Question]:
        skips = Skips(self.run)
        return [question for question in questions if question not in skips]

    def tally(self) -> Tally:
        outcomes, questions = self.run.outcomes(), self.run.asker.questions()
        steps, still_open = {step.number for step, _, _ in outcomes}, len(self.without_skipped(questions))
        return Tally(len(outcomes), len(steps), still_open, len(questions) - still_open)

    def outcomes(self) -> Iterator[Outcome]:
        """As the run's own, but also unfit where the measure that looks an answer up finds that it changes nothing."""
        for place, outcome in self.run.placed_outcomes():
            is_looked_up = outcome.answer.span and not outcome.edit.unfit
            pieces = spans_now(self.run.tracks, place, self.run.times) if is_looked_up else ()
            idle = [self.why_idle(*piece) for piece in pieces]
            yield outcome._replace(edit=replace(outcome.edit, unfit=idle[0])) if idle and all(idle) else outcome

    def questions(self) -> Rows:
        kinds = ((False, self.open_questions()), (True, self.skipped_questions()))
        return [vars(question) | {"skipped": skipped} for skipped, questions in kinds for question in questions]

    def answers(self) -> Rows:
        records = []
        for step, answer, edit in self.outcomes():
            person = None if edit.person is None else self.run.tracks.roster.public_name_of(edit.person)
            record = vars(answer) | dict(zip(("start_s", "end_s"), answer.span or (), strict=False))
            record |= {"step": step.number, "author": step.author, "given_at": step.given_at}
            if answer.kind == "name" and answer.text != person:
                record["text"] = None  # a name that has been replaced may be the real one behind a code
            records.append(record | {"person": person, "unfit": edit.unfit})
        return records

    def tiers(self) -> Iterator[Tier]:
        edges, doubts = self.run.frame_edges, defaultdict(list)
        for asked in sorted(self.run.asker.doubts(), key=lambda asked: asked.start_frame):
            span = Span(edges[asked.start_frame, 0], edges[asked.end_frame, 1], asked.reason)
            doubts[asked.person, asked.part].append(span)
        for name in map(self.run.tracks.roster.name_of, people_who_matter(self.run)):
            for hand in HANDS:
                yield hand_tier(name, hand, "doubtful", doubts[name, names(Part)[hand]], names(Doubt))
        said = self._said_by_frame()
        spans = [Span(edges[frame, 0], edges[frame, 1], "; ".join(said[frame])) for frame in sorted(said)]
        yield Tier("answers", "answers", spans)

    def _all_questions(self) -> list[Question]:
        return self.run.tracks.until_changed(self._weighed_by_all)

    def _weighed_by_all(self) -> list[Question]:
        questions = self.run.asker.questions()
        for analysis in analyses_of(self.run, MEASURES.values()):
            questions = analysis.weighed(questions)
        return questions

    def why_idle(self, answer: Answer, person: int | None) -> str | None:
        for name, measure in MEASURES.items():
            if any(kind.name == answer.kind for kind in measure.answer_kinds):
                analysis = analysis_class(measure).if_any(self.run)
                return analysis.why_idle(answer, person) if analysis else f"the run has no {name}"
        return None

    def _said_by_frame(self) -> dict[int, list[str]]:
        said, roster = defaultdict(list), self.run.tracks.roster
        for step, answer, edit in self.outcomes():
            if (
                not edit.unfit
                and edit.person not in roster.ignored
                and (answer.kind in ("part", "swap") or answer.span)
            ):
                kind = None if answer.kind == "part" else answer.kind
                name = None if edit.person is None else roster.name_of(edit.person)
                place = None if answer.x is None else f"at {answer.x:.1f}, {answer.y:.1f}"
                words = filter(None, (kind, name, answer.part, answer.state, answer.text, place))
                said[answer.frame].append(f"{' '.join(words)} ({step.author}, {step.given_at})")
        return said
