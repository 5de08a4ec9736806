"""Tiers as annotation tools want them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from handspan.model.spans import Span
from handspan.model.tracks import Part, names

LAST_MS = 2**32 - 1  # that ELAN can hold
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass
class Tier:
    """Its `kind` is one that a measure declares. `person` is a name, and `hand` is `left_hand` or `right_hand`."""

    name: str
    kind: str
    spans: list[Span]
    vocabulary: Sequence[str] = ()
    person: str | None = None
    hand: str | None = None
    parent: str | None = None


def as_xml_text(text: str) -> str:
    return _NOT_XML.sub("\N{REPLACEMENT CHARACTER}", text)


def in_ms(spans: Iterable[Span], shift_s: float, first_ms: int, last_ms: int) -> list[Span]:
    """In whole milliseconds. No span is empty or overlaps another after rounding, which ELAN does not check."""
    rounded = []
    for start, end, label in spans:
        start, end = max(round(1000 * (start + shift_s)), first_ms), min(round(1000 * (end + shift_s)), last_ms)
        if start < end:
            rounded.append(Span(start, end, label))
            first_ms = end
    return rounded


def side_by_side(first: Sequence[Span], second: Sequence[Span], *more_edges: float) -> Iterator[tuple[Span, str]]:
    """Time cut wherever either tier changes: each piece with the first tier's label, and the second's."""
    edges = np.unique([*more_edges, *(edge for span in (*first, *second) for edge in span[:2])])

    def labels(spans: Sequence[Span]) -> list[str]:
        found = np.full(max(len(edges) - 1, 0), "", object)
        places = edges.searchsorted(np.array([span[:2] for span in spans]).reshape(-1, 2)).tolist()
        for (start, stop), span in zip(places, spans, strict=True):
            found[start:stop] = span.label
        return found.tolist()

    for (start, end), one, other in zip(pairwise(edges.tolist()), labels(first), labels(second), strict=True):
        yield Span(start, end, one), other


def changes(before: Sequence[Span], after: Sequence[Span]) -> list[Span]:
    """Where `after` has another label than `before`, or none."""
    changed: list[Span] = []
    for piece, earlier in side_by_side(after, before):
        if piece.label != earlier:
            goes_on = changed and changed[-1].end == piece.start and changed[-1].label == piece.label
            changed.append(piece._replace(start=changed.pop().start) if goes_on else piece)
    return changed


def hand_tier(
    person: str, hand: Part, kind: str, spans: list[Span], vocabulary: Sequence[str], parent: str | None = None
) -> Tier:
    """Named like `Ada left gestures`."""
    part = names(Part)[hand]
    return Tier(f"{person} {part.removesuffix('_hand')} {kind}", kind, spans, vocabulary, person, part, parent)
