"""Comparing two codings, either of which may be a run."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from handspan.evaluation import agreement
from handspan.formats.elan import media
from handspan.formats.elan.reading import Eaf
from handspan.measures.tiers import frame_edges, joined_gestures, tiers_of
from handspan.model.errors import HandspanError
from handspan.model.spans import Span
from handspan.runs.open_run import Run
from handspan.store.database import is_run_file
from handspan.tables.columns import from_records, plain

UNLABELLED = "(empty)"
MOST_LABELS = 200


class Coding(NamedTuple):
    """In seconds on the video's clock."""

    tiers: dict[str, list[Span]]
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Agreement:
    records: list[dict[str, Any]]

    def arrow(self) -> pa.Table:
        # Labels come from a user's file, and a spreadsheet would run one that looks like a formula.
        safe = [
            {k: f"'{v}" if isinstance(v, str) and v[:1] in tuple("=+-@") else v for k, v in r.items()}
            for r in self.records
        ]
        return from_records(safe, agreement.COLUMNS)

    def table(self) -> Any:
        """A pandas DataFrame."""
        return plain(from_records(self.records, agreement.COLUMNS)).to_pandas()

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


def agree_on(paths: tuple[Path, Path], pairs: Sequence[Sequence[str]], labels: Mapping[str, str]) -> Agreement:
    opened = [Run(path) if is_run_file(path) else Eaf(path) for path in paths]
    a, b = _coding(opened[0], opened[1]), _coding(opened[1], opened[0])
    if isinstance(opened[0], Eaf) and isinstance(opened[1], Eaf):
        first, second = ({medium.places[0].stem.casefold() for medium in eaf.media} for eaf in (opened[0], opened[1]))
        if first and second and not first & second:
            warnings.warn(f"{paths[0]} and {paths[1]} annotate other media. Comparing them all the same.", stacklevel=2)
    # A run is compared only where it was tracked.
    tracked = [coding for coding, each in zip((a, b), opened, strict=True) if isinstance(each, Run)]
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
            "Pair them with --tiers NAME_A NAME_B."
        )
    return Agreement(records)


def _coding(source: Run | Eaf, other: Run | Eaf) -> Coding:
    if isinstance(source, Run):
        tiers, edges, frames = tiers_of(source), frame_edges(source), source.frames
        if isinstance(other, Eaf) and (found := media.medium_of(source, other)):
            frames = next(
                (piece.frames for piece in media.pieces_of(source, other.path) if piece.media_file == found[0]), frames
            )
        start_s = max(edges[frames[0], 0], 0 if isinstance(other, Run) else _zero_of(other, source))
        return Coding(
            {tier.name: tier.spans for tier in [*tiers, *joined_gestures(tiers)]}, start_s, edges[frames[-1], 1]
        )
    if isinstance(other, Run) and source.media and not media.medium_of(other, source):
        warnings.warn(f"{media.other_media(other, source)} Comparing them all the same.", stacklevel=2)
    zero_s = _zero_of(source, other)
    timed = {
        name: [Span(start / 1000 + zero_s, end / 1000 + zero_s, label) for start, end, label in spans]
        for name, spans in source.tiers.items()
    }
    return Coding(timed, zero_s, max((span.end for spans in timed.values() for span in spans), default=zero_s))


def _zero_of(eaf: Eaf, other: Run | Eaf) -> float:
    """Annotation time 0, on the video's clock."""
    found = media.medium_of(other, eaf) if isinstance(other, Run) else None
    return media.origin_of(eaf, found) / 1000 + (found[0].offset_s if found else 0)


def _listed(coding: Coding) -> str:
    return ", ".join(list(coding.tiers)[:20]) + ", ..." * (len(coding.tiers) > 20)


def _cell(value: float, name: str) -> str:
    return "" if np.isnan(value) else f"{value:.0f}" if name.startswith(("events", "boundary")) else f"{value:.2f}"
