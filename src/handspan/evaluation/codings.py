"""Comparing two codings, either of which may be a run."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from handspan.evaluation import agreement
from handspan.evaluation.declaration import AGREEMENT
from handspan.formats.elan import media
from handspan.formats.elan.reading import Eaf
from handspan.formats.pieces import pieces_of
from handspan.measures.gestures.units import GESTURE
from handspan.measures.tiers import tiers_of
from handspan.model.errors import HandspanError
from handspan.model.spans import Span, union
from handspan.model.spelling import either
from handspan.model.tiers import Tier
from handspan.runs.open_run import OpenRun
from handspan.store.database import is_run_file
from handspan.tables.columns import data_frame, table_of
from handspan.tables.files import write_table

if TYPE_CHECKING:
    import pandas as pd

UNLABELLED = "(empty)"
MOST_LABELS = 200


class Coding(NamedTuple):
    """In seconds on the video's clock."""

    tiers: dict[str, list[Span]]
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Agreement:
    """How far two codings agree. Printing it gives the main figures, and a sentence to quote.

    Example:
        >>> print(handspan.agree("demo.eaf", "demo.handspan"))
    """

    records: list[dict[str, Any]]

    def table(self) -> "pd.DataFrame":
        """All figures, with a row for each tier and label. `boundary_ms` is in milliseconds; the rest have no unit.

        Example:
            >>> handspan.agree("demo.eaf", "demo.handspan").table()[["tier", "label", "frame_kappa"]]
        """
        return data_frame([table_of(AGREEMENT, self.records)])

    def __str__(self) -> str:
        titles = {"events_a": "in A", "events_b": "in B", "frame_kappa": "frame-wise kappa", "event_f1": "event F1"}
        titles |= {"boundary_ms": "boundary error, ms", "modified_kappa": "modified kappa", "maximum_kappa": "maximum"}
        lines = []
        for tier, group in groupby(self.records, lambda record: record["tier"]):
            records = list(group)
            width = max(5, *(len(record["label"][:30]) for record in records))
            lines += [tier, "  " + "  ".join([f"{'label':<{width}}", *titles.values()])]
            for record in records:
                cells = (_cell(record.get(name, np.nan), name).rjust(len(title)) for name, title in titles.items())
                lines.append("  " + "  ".join([f"{' '.join(record['label'][:30].split()):<{width}}", *cells]))
            lines += [agreement.advice(records), ""]
        return "\n".join(lines).rstrip()


def write_agreement(found: Agreement, path: Path, force: bool, inputs: list[Path]) -> None:
    # Labels come from a user's file, and a spreadsheet would run one that looks like a formula.
    safe = [
        {k: f"'{v}" if isinstance(v, str) and v[:1] in tuple("=+-@") else v for k, v in r.items()}
        for r in found.records
    ]
    write_table(path, AGREEMENT, [table_of(AGREEMENT, safe)], force, inputs)


def agree_on(paths: tuple[Path, Path], pairs: Sequence[Sequence[str]], labels: Mapping[str, str]) -> Agreement:
    opened = [OpenRun(path) if is_run_file(path) else Eaf(path) for path in paths]
    a, b = _coding(opened[0], opened[1]), _coding(opened[1], opened[0])
    if isinstance(opened[0], Eaf) and isinstance(opened[1], Eaf):
        first, second = ({medium.places[0].stem.casefold() for medium in eaf.media} for eaf in (opened[0], opened[1]))
        if first and second and not first & second:
            warnings.warn(f"{paths[0]} and {paths[1]} annotate other media. Comparing them all the same.", stacklevel=2)
    # A run is compared only where it was tracked.
    tracked = [coding for coding, each in zip((a, b), opened, strict=True) if isinstance(each, OpenRun)]
    start_s = max(coding.start_s for coding in tracked) if tracked else max(a.start_s, b.start_s)
    end_s = min(coding.end_s for coding in tracked) if tracked else max(a.end_s, b.end_s)
    records = []
    for names in pairs or [(name, name) for name in a.tiers if name in b.tiers and name != "answers"]:
        spans = []
        for path, coding, name in zip(paths, (a, b), names, strict=True):
            if name not in coding.tiers:
                raise HandspanError(f"{path}: it has no tier {name!r}. Its tiers are: {_listed(coding)}.")
            renamed = (
                Span(max(s, start_s), min(e, end_s), labels.get(label, label or UNLABELLED))
                for s, e, label in coding.tiers[name]
            )
            spans.append([span for span in renamed if span.label and span.start < span.end])
        tier = " / ".join(dict.fromkeys(names))
        if len({span.label for span in spans[0] + spans[1]}) > MOST_LABELS:
            warnings.warn(
                f"Tier {tier!r} has over {MOST_LABELS} labels, so it is free text and was left out.", stacklevel=2
            )
        else:
            records += [{"tier": tier} | record for record in agreement.agreement(spans[0], spans[1], start_s, end_s)]
    if not records:
        raise HandspanError(
            f"No annotated tier is in both. {paths[0]} has: {_listed(a)}. {paths[1]} has: {_listed(b)}. "
            f"Pair them with {either('--tiers NAME_A NAME_B', 'tiers=[(name_a, name_b)]')}."
        )
    return Agreement(records)


def _coding(source: OpenRun | Eaf, other: OpenRun | Eaf) -> Coding:
    if isinstance(source, OpenRun):
        tiers, edges, frames = tiers_of(source.corrected), source.corrected.frame_edges, source.frames
        if isinstance(other, Eaf) and (found := media.medium_of(source, other)):
            frames = next(
                (piece.frames for piece in pieces_of(source, other.path) if piece.media_file == found[0]), frames
            )
        start_s = max(edges[frames[0], 0], 0 if isinstance(other, OpenRun) else _zero_of(other, source))
        return Coding(
            {tier.name: tier.spans for tier in [*tiers, *_joined_gestures(tiers)]}, start_s, edges[frames[-1], 1]
        )
    if isinstance(other, OpenRun) and source.media and not media.medium_of(other, source):
        warnings.warn(f"{media.other_media(other, source)} Comparing them all the same.", stacklevel=2)
    zero_s = _zero_of(source, other)
    timed = {
        name: [Span(start / 1000 + zero_s, end / 1000 + zero_s, label) for start, end, label in spans]
        for name, spans in source.tiers.items()
    }
    return Coding(timed, zero_s, max((span.end for spans in timed.values() for span in spans), default=zero_s))


def _zero_of(eaf: Eaf, other: OpenRun | Eaf) -> float:
    """Annotation time 0, on the video's clock."""
    found = media.medium_of(other, eaf) if isinstance(other, OpenRun) else None
    return media.origin_of(eaf, found) / 1000 + (found[0].offset_s if found else 0)


def _listed(coding: Coding) -> str:
    return ", ".join(list(coding.tiers)[:20]) + ", ..." * (len(coding.tiers) > 20)


def _cell(value: float, name: str) -> str:
    return "" if np.isnan(value) else f"{value:.0f}" if name.startswith(("events", "boundary")) else f"{value:.2f}"


def _joined_gestures(tiers: list[Tier]) -> Iterator[Tier]:
    """For comparing with coders who do not tell hands apart: each person's gestures, and everyone's."""
    of_gestures = [tier for tier in tiers if tier.kind == "gestures"]
    for person in [*dict.fromkeys(tier.person for tier in of_gestures), None]:
        units = (unit for tier in of_gestures if person in (tier.person, None) for unit in tier.spans)
        yield Tier(f"{person or ''} gestures".strip(), "gestures", union(units, GESTURE))
