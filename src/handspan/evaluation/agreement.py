"""How far two codings of one tier agree."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from handspan.model.geometry import Array
from handspan.model.spans import Span
from handspan.model.tiers import side_by_side

LINKED = 0.6  # the least overlap, as a share of the longer of two annotations
ALL = "(all)"


class Kappa(NamedTuple):
    raw: float
    kappa: float
    maximum: float


def kappa_of(table: Array, with_unmatched: bool = False) -> Kappa:
    """Cohen's; or Holle and Rein's, whose last row and column are "no match" and have no cell in common."""
    if not (total := table.sum()):
        return Kappa(np.nan, np.nan, np.nan)
    rows, columns = table.sum(axis=1), table.sum(axis=0)
    expected, smaller = np.outer(rows, columns) / total, np.minimum(rows, columns)
    if with_unmatched:
        expected = np.ones(table.shape)
        expected[-1, -1] = 0
        for _ in range(20):  # iterative proportional fitting
            expected *= (rows / np.maximum(expected.sum(axis=1), 1e-300))[:, None]
            expected *= columns / np.maximum(expected.sum(axis=0), 1e-300)
    raw, chance = np.trace(table) / total, np.trace(expected) / total
    if chance > 1 - 1e-9:
        return Kappa(raw, np.nan, np.nan)
    kappa = (raw - chance) / (1 - chance)
    return Kappa(raw, max(kappa, 0) if with_unmatched else kappa, (smaller.sum() / total - chance) / (1 - chance))


def link(a: Sequence[Span], b: Sequence[Span], least: float = LINKED) -> list[tuple[int, int]]:
    """Pairs of places, one to one, largest overlap first. Both tiers are in order of their starts."""
    overlaps = []
    starts, reach = [span.start for span in b], list(accumulate((span.end for span in b), max))
    for one, span in enumerate(a):
        for other in range(bisect_left(reach, span.start), bisect_left(starts, span.end)):
            shared = min(span.end, b[other].end) - max(span.start, b[other].start)
            share = shared / max(span.end - span.start, b[other].end - b[other].start)
            overlaps += [(-share, one, other)] * bool(share > 0 and share >= least - 1e-9)
    links: dict[int, int] = {}
    taken = set()
    for _, one, other in sorted(overlaps):
        if one not in links and other not in taken:
            links[one] = other
            taken.add(other)
    return sorted(links.items())


def agreement(a: Sequence[Span], b: Sequence[Span], start_s: float, end_s: float) -> list[dict[str, Any]]:
    """A record for each label, and one for all together where there are several. Spans are in seconds."""
    labels = sorted({span.label for span in (*a, *b)})
    code = {label: place for place, label in enumerate([*labels, ""])}
    seconds, events = np.zeros((2, len(code), len(code)))
    for piece, in_b in side_by_side(a, b, start_s, end_s):
        seconds[code[piece.label], code[in_b]] += piece.end - piece.start
    for one, other in link(a, b):
        events[code[a[one].label], code[b[other].label]] += 1
    for side, spans in ((events, a), (events.T, b)):
        counts = np.bincount([code[span.label] for span in spans], minlength=len(labels))
        side[:-1, -1] = counts - side[:-1, :-1].sum(axis=1)
    # Holle and Rein count annotations, so a linked pair counts twice: once for each coder.
    annotations = events.copy()
    annotations[:-1, :-1] *= 2
    records, all_errors = [], []
    for place, label in enumerate(labels):
        own_a, own_b = ([span for span in spans if span.label == label] for spans in (a, b))
        # Any overlap counts here: leaving out the pairs that fit badly would flatter the boundaries.
        errors = [abs(error) for i, j in link(own_a, own_b, 0) for error in np.subtract(own_a[i][:2], own_b[j][:2])]
        all_errors += errors
        sizes = len(own_a), len(own_b)
        record = _record(label, sizes, events[place, place], _against_the_rest(seconds, place), errors)
        everything, of_linked = (kappa_of(_against_the_rest(t, place)) for t in (annotations, annotations[:-1, :-1]))
        share_linked = 1 - (events[place, -1] + events[-1, place]) / sum(sizes)
        records.append(record | _modified(share_linked, everything, of_linked, len(labels)))
    if len(labels) > 1:
        record = _record(ALL, (len(a), len(b)), np.trace(events), seconds, all_errors)
        linked = annotations[:-1, :-1]
        kappas = kappa_of(annotations, with_unmatched=True), kappa_of(linked)
        records.append(record | _modified(linked.sum() / annotations.sum(), *kappas, len(labels)))
    return records


def _against_the_rest(table: Array, place: int) -> Array:
    """The 2x2 table of one label."""
    own = np.arange(len(table)) == place
    two = np.array([own, ~own], float)
    return two @ table @ two.T


def _record(label: str, counts: tuple[int, int], matched: float, seconds: Array, errors: list[float]) -> dict[str, Any]:
    return {
        "label": label,
        "events_a": counts[0],
        "events_b": counts[1],
        "frame_kappa": kappa_of(seconds).kappa,
        "event_f1": 2 * matched / sum(counts),
        "boundary_ms": 1000 * np.median(errors) if errors else np.nan,
    }


def _modified(share_linked: float, everything: Kappa, of_linked: Kappa, label_count: int) -> dict[str, float]:
    """With one label this kappa is 0 however good the coding, so it is left empty."""
    record = {"share_linked": share_linked, "raw": everything.raw, "raw_linked": of_linked.raw}
    if label_count > 1:
        record |= {"modified_kappa": everything.kappa, "maximum_kappa": everything.maximum}
        record |= {"kappa_linked": of_linked.kappa, "maximum_kappa_linked": of_linked.maximum}
    return record


def advice(records: list[dict[str, Any]]) -> str:
    """A sentence on what to report for one tier, and one to quote."""
    last = records[-1]
    edges = "" if np.isnan(last["boundary_ms"]) else f", and the median boundary error {last['boundary_ms']:.0f} ms"
    if len(records) == 1:
        return (
            "With one label, report frame-wise kappa, event F1 and boundary error; the modified kappa would be 0 "
            f'however good the coding. "Frame-wise kappa was {last["frame_kappa"]:.2f}, event F1 at {LINKED:.0%} '
            f'overlap {last["event_f1"]:.2f}{edges}."'
        )
    return (
        "With several labels, report the modified kappa with its maximum and the share linked, and each label's "
        f'figures, since a common label can hide a poor one. "At {LINKED:.0%} overlap, {last["share_linked"]:.0%} of '
        f"annotations were linked; Holle and Rein's modified kappa was {last['modified_kappa']:.2f} "
        f'(maximum {last["maximum_kappa"]:.2f}){edges}."'
    )
