"""From what the page says to answers."""

from collections.abc import Callable
from functools import partial
from typing import Any

from handspan.corrections.making import AnswerMaker
from handspan.measures.analysis import analysis_class
from handspan.measures.registry import MEASURES
from handspan.model.answers import Answer
from handspan.review.requests import MalformedError, bound


def answers_for(said: dict[str, Any], maker: AnswerMaker) -> list[Answer]:
    fields = dict(said)
    made = bound(_function_for(str(fields.pop("kind", None)), maker), fields)()
    return made if isinstance(made, list) else [made]


def _function_for(kind: str, maker: AnswerMaker) -> Callable[..., Any]:
    about_tracks: dict[str, Callable[..., Answer]] = {
        "part": maker.part,
        "swap": maker.swap,
        "split": maker.split,
        "nobody": maker.nobody,
        "same_person": maker.same_person,
        "merge": partial(maker.pair, "merge"),
        **{kind: partial(maker.about, kind) for kind in ("name", "ignore", "keep")},
    }
    if kind in about_tracks:
        return about_tracks[kind]
    for analysis in map(analysis_class, MEASURES.values()):
        if hasattr(analysis, f"answer_{kind}"):
            return getattr(analysis.of(maker.run), f"answer_{kind}")
    raise MalformedError(f"there is no answer of the kind {kind!r}")
