"""The report's drawings, as numbers for its template to place."""

from collections.abc import Iterable

import numpy as np

from handspan.model.geometry import Array, runs_of
from handspan.model.spans import Span

COLUMNS = 900
CELL, REACH, TOP, BOTTOM = 0.125, 2.0, -1.5, 2.25  # of the heat map, in shoulder widths
TICKS_S = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1200, 3600, 7200, 36000)


def lane(spans: Iterable[Span], start_s: float, end_s: float) -> dict[str, str]:
    """An SVG path for each label. A column goes to the label that has most of it, however long the run."""
    edges, by_label = np.linspace(start_s, end_s, COLUMNS + 1), dict[str, list[Span]]()
    for span in spans:
        by_label.setdefault(span.label, []).append(span)
    covered = []
    for own in by_label.values():
        times = np.array([span[:2] for span in own])
        so_far = np.cumsum(np.column_stack([np.zeros(len(own)), times[:, 1] - times[:, 0]]).ravel())
        covered.append(np.diff(np.interp(edges, times.ravel(), so_far)))
    winners = np.argmax([np.diff(edges) - np.sum(covered, axis=0), *covered], axis=0)
    starts, stops = runs_of(winners)
    return {
        label: "".join(f"M{a} 0h{b - a}v1H{a}z" for a, b in zip(starts, stops, strict=True) if winners[a] == code)
        for code, label in enumerate(by_label, 1)
    }


def ticks(start_s: float, end_s: float) -> list[tuple[float, str]]:
    """Places in per cent, with their times."""
    step = next((step for step in TICKS_S if (end_s - start_s) / step <= 10), end_s - start_s)
    times = np.arange(np.ceil(start_s / step) * step, end_s, step).tolist()
    return [(100 * (time - start_s) / (end_s - start_s), clock_time(time)) for time in times]


def clock_time(seconds: float) -> str:
    return "{}{}:{:02d}".format("-" * (seconds < 0), *divmod(round(abs(seconds)), 60))


def heat_map(places: Array) -> list[tuple[float, float, float]]:
    """The left, top and strength of each cell that the hands were in."""
    across, down = np.arange(-REACH, REACH + CELL / 2, CELL), np.arange(TOP, BOTTOM + CELL / 2, CELL)
    x, y = places.clip((-REACH, TOP), (REACH, BOTTOM)).T
    counts = np.histogram2d(x, y, (across, down))[0]
    strength = np.sqrt(counts / max(counts.max(), 1))
    return [(across[i], down[j], round(strength[i, j], 2)) for i, j in zip(*np.nonzero(strength > 0.04), strict=True)]
