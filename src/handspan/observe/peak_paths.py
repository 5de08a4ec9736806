"""The hands that the person detector sees, carried on the picture from one survey to the next."""

import numpy as np

from handspan.model.evidence import PEAK
from handspan.model.geometry import Array, cheapest_pairs, length
from handspan.networks.people import HandPeak
from handspan.observe.flow import between, carry
from handspan.observe.shots import Stretch

LINKED_S = 0.7  # between two surveys whose hands are joined up
CARRIED_S = 0.2  # each way, from a survey whose hand is not seen in the next
SAME_HAND = 1.0  # sizes between a carried hand and a detected one
_GRID = np.array([(x, y) for x in (-0.2, 0, 0.2) for y in (-0.2, 0, 0.2)])
Tracked = dict[int, HandPeak]  # by track


def follow_peaks(
    stretch: Stretch, peaks: dict[int, list[HandPeak]], live: Tracked, next_track: int
) -> tuple[Array, Tracked, int]:
    """Rows for a stretch, given the `live` hands of its first picture; those of its last; and the next free track."""
    pieces, before, tracked = [np.zeros(0, PEAK)], 0, live
    times = np.array(stretch.times)

    def offsets(peak: HandPeak, start: int, end: int) -> Array:
        return carry(stretch, start, end, peak.centre + _GRID * peak.size, peak.size)

    def add(track: int, peak: HandPeak, first: int, step: int, centres: Array, later: HandPeak | None = None) -> None:
        rows = np.zeros(len(centres), PEAK)
        rows["frame"], rows["track"] = stretch.pictures[0].frame + first + step * np.arange(len(rows)), track
        rows["centre"] = centres
        for name in ("size", "score", "wearer", "right"):
            rows[name] = np.linspace(getattr(peak, name), getattr(later or peak, name), len(rows))
        rows["detected"][-1] = later is not None
        pieces.append(rows[step != 0 :])

    def trail_off(track: int, peak: HandPeak, start: int, toward: int) -> None:
        step = 1 if toward > start else -1
        near = [index for index in range(start, toward + step, step) if abs(times[index] - times[start]) <= CARRIED_S]
        add(track, peak, start, step, peak.centre + offsets(peak, start, near[-1]))

    for index, found in sorted(peaks.items()):
        trails, pairs = {}, {}
        if tracked and found and times[index] - times[before] < LINKED_S:
            trails = {track: offsets(peak, before, index) for track, peak in tracked.items()}
            ends = np.array([peak.centre + trails[track][-1] for track, peak in tracked.items()])
            gaps = length(ends[:, None] - [peak.centre for peak in found]) / [peak.size for peak in found]
            pairs = {new: list(tracked)[old] for old, new in cheapest_pairs(gaps, SAME_HAND)}
        halfway, now = (before + index) // 2, {}
        for track in tracked.keys() - pairs.values():
            trail_off(track, tracked[track], before, halfway)
        for place, peak in enumerate(found):
            if (track := pairs.get(place, next_track)) in tracked:
                centres = between(tracked[track].centre[None], peak.centre[None], trails[track])[:, 0]
                add(track, tracked[track], before, 1, centres, peak)
            else:
                next_track += 1
                add(track, peak, index, 0, peak.centre[None], peak)
                trail_off(track, peak, index, min(halfway + 1, index) if tracked else before)
            now[track] = peak
        before, tracked = index, now
    for track, peak in tracked.items():
        trail_off(track, peak, before, stretch.last)
    return np.concatenate(pieces), tracked if before == stretch.last else {}, next_track
