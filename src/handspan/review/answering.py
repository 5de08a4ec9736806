"""From what the page says to answers."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from handspan.corrections.making import AnswerMaker
from handspan.measures.analysis import analysis_class
from handspan.measures.registry import MEASURES
from handspan.measures.reviewing.analysis import ReviewAnalysis
from handspan.model.answers import Answer
from handspan.model.errors import HandspanError
from handspan.review.requests import Frame, Json, MalformedError, Pixels, bound
from handspan.review.spans import SpanAnswerMaker


def answers_for(said: Json, maker: AnswerMaker) -> Iterable[Answer]:
    fields = dict(said)
    made = bound(_function_for(str(fields.pop("kind", None)), maker), fields)()
    if isinstance(made, Iterator):
        return made
    answers = made if isinstance(made, list) else [made]
    if not answers:
        raise MalformedError("the answer says nothing")
    if answers[-1].span:
        person = maker.number_of(fields["person"]) if answers[-1].who and "person" in fields else None
        if reason := ReviewAnalysis.of(maker.run).why_idle(answers[-1], person):
            raise HandspanError(f"It would change nothing, since {reason}.")
    return answers


def _someone_at_mark(maker: AnswerMaker, frame: Frame, x: Pixels, y: Pixels) -> Iterator[Answer]:
    """The mark is on their head, which may be beyond the picture where no click could be."""
    width, height = maker.run.size
    nearest = min(max(x, 0), width), min(max(y, 0), height)
    yield replace(maker.part(frame, None, "face", "visible", *nearest), who=None, x=x, y=y)
    if nearest != (x, y):
        yield maker.part(frame, maker.run.tracks.edits[-1].person, "face", "outside")


def _function_for(kind: str, maker: AnswerMaker) -> Callable[..., Any]:
    of_spans = SpanAnswerMaker(maker)
    functions: dict[str, Callable[..., Any]] = {
        "part": maker.part,
        "swap": maker.swap,
        "split": maker.split,
        "someone": partial(_someone_at_mark, maker),
        "nobody": maker.nobody,
        "same_person": maker.same_person,
        "skip": maker.skip,
        "unskip": maker.unskip,
        "merge": partial(maker.pair, "merge"),
        **{kind: partial(maker.about, kind) for kind in ("name", "ignore", "keep")},
        "gesture": of_spans.gesture,
        "phase": of_spans.phase,
    }
    if kind in functions:
        return functions[kind]
    for analysis in map(analysis_class, MEASURES.values()):
        if hasattr(analysis, f"answer_{kind}"):
            return getattr(analysis.of(maker.run), f"answer_{kind}")
    raise MalformedError(f"there is no answer of the kind {kind!r}")
