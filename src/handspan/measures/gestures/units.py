"""Where a hand rests, and its units from rest to rest. Lengths are in shoulder widths, and speeds in those a second."""

import numpy as np

from handspan.measures.gestures.motion import Motion
from handspan.measures.gestures.parameters import MOTION, RESTS, UNITS
from handspan.model.geometry import Array, length, runs_of
from handspan.model.spans import Span

GESTURE = "gesture"


def units_of(motion: Motion) -> list[Span]:
    """The movements between rests that are large and fast enough, against both torso and background."""
    if not len(motion.times):
        return []
    resting = np.zeros(len(motion.times), bool)
    for start, stop in zip(*_rests(motion), strict=True):
        resting[start:stop] = True
    starts, stops = runs_of(2 * motion.segment + resting)
    units = []
    for start, stop in zip(starts[~resting[starts]].tolist(), stops[~resting[starts]].tolist(), strict=True):
        if motion.activity[start:stop].max() < UNITS.slowest_peak:
            continue
        size = min(length(np.ptp(path[start:stop], axis=0)) for path in (motion.places, motion.scene))
        if size >= UNITS.smallest:
            first, last = _edge(motion, start, stop - 1), _edge(motion, stop - 1, start)
            units += [Span(float(motion.times[first]), float(motion.times[last]), GESTURE)] * (first < last)
    return units


def is_at_edge(motion: Motion, places: Array) -> Array:
    """Whether each of some ticks is the first or last of its segment."""
    last = len(motion.segment) - 1
    return (
        (places == 0) | (places == last) | (motion.segment[places - 1] != motion.segment[np.minimum(places + 1, last)])
    )


def _rests(motion: Motion) -> tuple[Array, Array]:
    """The ticks at which rests start and stop: pauses where this hand is known to rest. Other pauses are holds."""
    still = motion.activity < RESTS.still_speed
    starts, stops = runs_of(2 * motion.segment + still)
    seconds = (stops - starts) / MOTION.rate_hz
    is_cut_short = is_at_edge(motion, starts) | is_at_edge(motion, stops - 1)
    shortest = np.where(is_cut_short, RESTS.shortest_at_edge_s, RESTS.shortest_s)
    kept = still[starts] & (seconds >= shortest)
    starts, stops, seconds = starts[kept], stops[kept], seconds[kept]
    places = motion.places[(starts + stops) // 2]
    rests = (seconds >= RESTS.longest_hold_s) | (places[:, 1] > RESTS.hanging_depth)
    # Hands rest as low as they go, and wherever they often stay.
    rests |= places[:, 1] > np.percentile(motion.places[:, 1], RESTS.lowest_percentile) - RESTS.same_place
    unclaimed_s = seconds * (seconds >= RESTS.shortest_habit_pause_s)
    candidates = places[np.argsort(-seconds)[: RESTS.habit_candidate_count]]
    near = length(candidates[:, None] - places) < RESTS.same_place
    habit_s = max(RESTS.habit_s, RESTS.habit_share * seconds.sum())
    while len(candidates) and (stays := near @ unclaimed_s).max() >= habit_s:
        rests |= near[stays.argmax()]
        unclaimed_s = unclaimed_s * ~near[stays.argmax()]
    return starts[rests], stops[rests]


def _edge(motion: Motion, outer: int, inner: int) -> int:
    """Smoothing blurs a quick start, so the tick `outer` is moved in to where the unsmoothed hand leaves its rest."""
    if is_at_edge(motion, np.array(outer)):
        return outer
    places = np.arange(outer, inner, 1 if inner > outer else -1)
    distances = length(motion.raw[places] - motion.raw[outer])
    away = distances > max(UNITS.edge_distance, UNITS.end_share * distances.max(initial=0) * (inner < outer))
    return int(places[max(int(away.argmax()) - 1, 0)]) if away.any() else outer
