"""The working half of a measure. A subclass adds a method for each of its tables, and overrides what it needs."""

from collections.abc import Callable, Iterable
from pkgutil import resolve_name
from typing import ClassVar, NamedTuple, Self

from handspan.corrections.corrected_run import CorrectedRun
from handspan.corrections.making import AnswerMaker
from handspan.corrections.questions import Question
from handspan.files.words import as_word
from handspan.measures.declaration import Measure
from handspan.model.answers import Answer
from handspan.model.errors import HandspanError
from handspan.model.geometry import Array
from handspan.model.parameters import Records
from handspan.model.tiers import Tier


class Annotation(NamedTuple):
    """A span that a coder changed on one of a measure's tiers. With no label, it was deleted."""

    kind: str  # of the tier
    person: str | None  # whose tier it is, by their name when it was exported
    hand: str | None
    start_s: float
    end_s: float
    label: str
    now_called: Callable[[str], str]  # from a name of that time to the same person today

    def one_of(self, choices: Iterable[str]) -> str:
        """The label as one of some words, however it was typed."""
        if (word := as_word(self.label)) not in (choices := list(choices)):
            raise HandspanError(f"{self.label!r} is unknown. Use one of: {', '.join(filter(None, choices))}.")
        return word


class Analysis:
    """One measure on one run. It lasts while answers are added, and is made anew after an undo or new tracks.

    The review page can call any method `answer_NAME`, which gives an answer or several; its types check the request.
    """

    parameters: ClassVar[Records] = {}

    def __init__(self, run: CorrectedRun) -> None:
        self.run, self.maker = run, AnswerMaker(run)

    @staticmethod
    def why_not(run: CorrectedRun) -> str | None:
        """A message, if the run lacks what this measure needs."""
        return None

    @classmethod
    def of(cls, run: CorrectedRun) -> Self:
        if reason := cls.why_not(run):
            raise HandspanError(reason)
        return run.kept(cls)

    @classmethod
    def if_any(cls, run: CorrectedRun) -> Self | None:
        return None if cls.why_not(run) else cls.of(run)

    def tiers(self) -> Iterable[Tier]:
        """With spans in seconds on the video's clock."""
        return ()

    def tiers_for_timeline(self, edges_s: Array) -> Iterable[Tier]:
        """For a timeline whose columns have these edges. Override it where `tiers` is too slow for every answer."""
        return self.tiers()

    def from_annotation(self, annotation: Annotation) -> Answer:
        """Needed only by a measure with an editable kind of tier."""
        raise NotImplementedError

    def why_idle(self, answer: Answer, person: int | None) -> str | None:
        """Why an answer of one of this measure's kinds, about a span of time, changes nothing."""
        return None

    def weighed(self, questions: list[Question]) -> list[Question]:
        """The open questions, in a better order if this measure knows what is at stake in them."""
        return questions

    def summary_lines(self) -> list[str]:
        """A paragraph for the run's summary."""
        return []


def analysis_class(measure: Measure) -> type[Analysis]:
    return resolve_name(measure.analysis)


def analyses_of(run: CorrectedRun, measures: Iterable[Measure]) -> list[Analysis]:
    """Of those measures that the run can give."""
    return [analysis for measure in measures if (analysis := analysis_class(measure).if_any(run))]
