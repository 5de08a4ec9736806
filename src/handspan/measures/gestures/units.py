"""Where a hand rests, and its units from rest to rest. Lengths are in shoulder widths, and speeds in those a second."""

import numpy as np

from handspan.measures.gestures.motion import RATE, Motion
from handspan.model.geometry import Array, length, runs_of
from handspan.model.spans import Span

GESTURE = "gesture"
STILL = 0.45  # about 0.15 m/s
PAUSE_S, PAUSE_AT_EDGE_S = 0.3, 0.1  # the shortest stillness that can be a rest; less shows where observation ends
SAME_PLACE = 0.3
LONGEST_HOLD_S = 3.0  # a hand that stays longer is resting, wherever that is
HANGING = 1.35  # below the shoulders
HABIT_S, HABIT_SHARE = 5.0, 0.15  # of all stillness, in one place
SMALLEST, SLOWEST_PEAK = 0.18, 0.6
# A unit's edges are this far from where the hand lay. A large one ends in a wobble, so within this share of its reach.
STIRRING, SETTLING = 0.03, 0.05


def units_of(motion: Motion) -> list[Span]:
    if not len(motion.times):
        return []
    resting = np.zeros(len(motion.times), bool)
    for start, stop in zip(*_rests(motion), strict=True):
        resting[start:stop] = True
    starts, stops = runs_of(2 * motion.stretch + resting)
    units = []
    for start, stop in zip(starts[~resting[starts]].tolist(), stops[~resting[starts]].tolist(), strict=True):
        if motion.activity[start:stop].max() < SLOWEST_PEAK:
            continue
        if min(length(np.ptp(path[start:stop], axis=0)) for path in (motion.places, motion.scene)) >= SMALLEST:
            first, last = _edge(motion, start, stop - 1), _edge(motion, stop - 1, start)
            units += [Span(float(motion.times[first]), float(motion.times[last]), GESTURE)] * (first < last)
    return units


def is_at_edge(motion: Motion, places: Array) -> Array:
    """Whether observation begins or ends at some places."""
    last = len(motion.stretch) - 1
    return (
        (places == 0) | (places == last) | (motion.stretch[places - 1] != motion.stretch[np.minimum(places + 1, last)])
    )


def _rests(motion: Motion) -> tuple[Array, Array]:
    """Pauses in the places where this hand is known to rest. The other pauses are holds."""
    still = motion.activity < STILL
    starts, stops = runs_of(2 * motion.stretch + still)
    seconds = (stops - starts) / RATE
    shortest = np.where(is_at_edge(motion, starts) | is_at_edge(motion, stops - 1), PAUSE_AT_EDGE_S, PAUSE_S)
    kept = still[starts] & (seconds >= shortest)
    starts, stops, seconds = starts[kept], stops[kept], seconds[kept]
    places = motion.places[(starts + stops) // 2]
    rests = (seconds >= LONGEST_HOLD_S) | (places[:, 1] > HANGING)
    # Hands rest as low as they go, and wherever they often stay.
    rests |= places[:, 1] > np.percentile(motion.places[:, 1], 95) - SAME_PLACE
    left = seconds * (seconds >= 2 * PAUSE_S)
    homes = places[np.argsort(-seconds)[:200]]
    near = length(homes[:, None] - places) < SAME_PLACE
    while len(homes) and (stays := near @ left).max() >= max(HABIT_S, HABIT_SHARE * seconds.sum()):
        rests |= near[stays.argmax()]
        left = left * ~near[stays.argmax()]
    return starts[rests], stops[rests]


def _edge(motion: Motion, outer: int, inner: int) -> int:
    """Smoothing spreads a quick start, so an edge is moved in to where the unsmoothed hand leaves its place."""
    if is_at_edge(motion, np.array(outer)):
        return outer
    places = np.arange(outer, inner, 1 if inner > outer else -1)
    distances = length(motion.raw[places] - motion.raw[outer])
    away = distances > max(STIRRING, SETTLING * distances.max(initial=0) * (inner < outer))
    return int(places[max(int(away.argmax()) - 1, 0)]) if away.any() else outer
