"""Refusing a table that holds the gaze of several people or trials, which sorting by time would mix."""

from pathlib import Path

import numpy as np

from handspan.model.errors import HandspanError
from handspan.model.geometry import Array, length, runs_of
from handspan.model.spelling import option

SHORTEST_SERIES = 10  # samples; rows that are merely out of order rise for fewer
ZIGZAG = 5  # times as far between the rows of one time as from one time to the next


def check_one_series(samples: Array, path: Path) -> None:
    """`samples` are in the order of the file's rows."""
    if (np.diff(samples["time"]) > 0).all():
        return
    samples = samples[~np.isnan(samples["point"][:, 0])]
    # Rows that were simply pasted twice mix nothing.
    samples = samples[np.sort(np.unique(samples.view(f"V{samples.itemsize}"), return_index=True)[1])]
    if len(samples) < 2 * SHORTEST_SERIES:
        return
    times, order = samples["time"], np.argsort(samples["time"], kind="stable")
    series = np.cumsum(np.diff(times, prepend=times[0]) < 0)
    starts, stops = runs_of(series)
    # Samples of a long series that has gone back far, over time that an earlier one had covered.
    reached = np.maximum.accumulate(times)
    is_late = (reached - times > SHORTEST_SERIES * np.median(np.abs(np.diff(times)))) & (
        (stops - starts)[series] >= SHORTEST_SERIES
    )
    is_mixed = np.zeros(len(times), bool)
    is_mixed[order[1:]] = np.diff(series[order]) != 0
    if (is_late & is_mixed).sum() >= max(SHORTEST_SERIES / 2, is_late.sum() / 10):
        first = int(np.flatnonzero(is_late)[0])
        raise HandspanError(
            f"{path}: its times go back from {reached[first]:.6g} to {times[first]:.6g} s and run again, so it holds "
            f"several participants or trials. {_remedy()}"
        )
    shared = np.diff(times[order]) == 0
    if shared.mean() > 0.25 and _alternates(samples["point"][order], shared):
        raise HandspanError(
            f"{path}: it gives several positions for each time, so it holds several participants or eyes. {_remedy()}"
        )


def _alternates(points: Array, shared: Array) -> bool:
    """Rounded times repeat as well, but their rows follow one path. `shared` says which rows have the next's time."""
    starts, stops = runs_of(np.concatenate([[0], np.cumsum(~shared)]))
    means = np.add.reduceat(points, starts) / (stops - starts)[:, None]
    within, between = length(np.diff(points, axis=0))[shared], length(np.diff(means, axis=0))
    return len(between) > 0 and bool(np.median(within) > ZIGZAG * np.median(between))


def _remedy() -> str:
    return f"Save each in a file of its own, or add a column participant and choose one with {option('recording')}."
