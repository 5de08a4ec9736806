"""Candidate phases of a unit, from its speed alone."""

from itertools import pairwise

import numpy as np

from handspan.measures.gestures.motion import Motion
from handspan.measures.gestures.parameters import MOTION, PHASING, RESTS
from handspan.measures.gestures.units import is_at_edge
from handspan.model.geometry import Array, runs_of
from handspan.model.spans import Span

PREPARATION, STROKE, HOLD, RETRACTION = PHASES = ("preparation", "stroke", "hold", "retraction")


def submovements(speeds: Array) -> list[int]:
    """The tick at which each submovement begins: the slowest one between two clear peaks of speed."""
    rising = np.diff(speeds, prepend=0, append=0) > 0
    peaks = np.flatnonzero(rising[:-1] & ~rising[1:] & (speeds > RESTS.still_speed)).tolist()
    starts, last = [0] * bool(peaks), peaks[0] if peaks else 0
    for peak in peaks[1:]:
        valley = last + int(speeds[last:peak].argmin())
        is_deep = speeds[valley] < PHASING.valley_share * min(speeds[last], speeds[peak])
        if is_deep and peak - last >= PHASING.peaks_apart_s * MOTION.rate_hz:
            starts.append(valley)
            last = peak
        elif speeds[peak] > speeds[last]:
            last = peak
    return starts


def phases_of(motion: Motion, unit: Span) -> list[Span]:
    """Leaving rest is preparation and coming back retraction, where there is a stroke or a hold between them."""
    own = motion.between(unit.start, unit.end)
    times, speeds = motion.times[own], motion.speeds[own]
    if len(times) < 2:
        return []
    still = motion.activity[own] < RESTS.still_speed
    for start, stop in zip(*runs_of(still), strict=True):
        still[start:stop] &= stop - start >= PHASING.shortest_hold_s * MOTION.rate_hz
    pieces: list[tuple[int, int, str]] = []
    for start, stop in zip(*runs_of(2 * motion.segment[own] + still), strict=True):
        edges = [0] if still[start] else submovements(speeds[start:stop]) or [0]
        kind = HOLD if still[start] else STROKE
        pieces += [(start + first, start + after, kind) for first, after in pairwise([*edges, stop - start])]
    cut_start, cut_end = is_at_edge(motion, np.array([own.start, own.stop - 1]))
    if len(pieces) > 1 and pieces[-1][2] == STROKE and not cut_end:
        pieces[-1] = (*pieces[-1][:2], RETRACTION)
    if len(pieces) > 1 and pieces[0][2] == STROKE and pieces[1][2] != RETRACTION and not cut_start:
        pieces[0] = (*pieces[0][:2], PREPARATION)
    phases: list[Span] = []
    for start, stop, kind in pieces:
        goes_on = stop < len(times) and motion.segment[own][stop] == motion.segment[own][start]
        began = unit.start if start == 0 and times[0] - unit.start < PHASING.edge_snap_s else float(times[start])
        ended = float(times[stop - (not goes_on)])
        ended = unit.end if stop == len(times) and unit.end - ended < PHASING.edge_snap_s else ended
        if phases and phases[-1].label == kind and phases[-1].end == began:
            began = phases.pop().start
        phases += [Span(began, ended, kind)] * (began < ended)
    return phases
