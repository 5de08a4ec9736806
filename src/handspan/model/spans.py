"""Labelled spans of time. A tier is a list of them, in order and without overlaps."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Span(NamedTuple):
    start: float
    end: float
    label: str = ""


def over(tier: Sequence[Span], start: float, end: float) -> slice:
    """The spans that share some time with `start` to `end`."""
    return slice(bisect_right(tier, start, key=lambda s: s.end), bisect_left(tier, end, key=lambda s: s.start))


def shared_s(tier: Sequence[Span], start: float, end: float) -> float:
    return sum(min(span.end, end) - max(span.start, start) for span in tier[over(tier, start, end)])


def paint(tier: list[Span], new: Span, slack: float = 0.0) -> None:
    """Lay a span over a tier, in place; one with no label only clears. Leftovers no longer than `slack` go."""
    place = over(tier, new.start, new.end)
    under = tier[place]
    before = [span._replace(end=new.start) for span in under[:1] if new.start - span.start > slack]
    after = [span._replace(start=new.end) for span in under[-1:] if span.end - new.end > slack]
    tier[place] = before + [new] * bool(new.label) + after


def union(spans: Iterable[Span], label: str) -> list[Span]:
    joined: list[Span] = []
    for start, end, _ in sorted(spans):
        if joined and start <= joined[-1].end:
            joined[-1] = Span(joined[-1].start, max(end, joined[-1].end), label)
        else:
            joined.append(Span(start, end, label))
    return joined
