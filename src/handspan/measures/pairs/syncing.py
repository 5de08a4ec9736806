"""Two recordings on one clock, from moments that both hold."""

from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from handspan.measures.pairs.parameters import CLOCK_FIT, CONSENSUS, SOUND
from handspan.model.geometry import Array

RATE = SOUND.rate_hz  # at which callers must measure loudness


class Sync(NamedTuple):
    """How two clocks relate: a moment at t seconds on A's is at t + offset_s + t * drift_ppm / 1e6 on B's.

    Attributes:
        method: `sound` or `events`
        offset_s: B's time in seconds when A's is 0
        drift_ppm: how much faster B's clock runs, in parts per million; None if the moments are too close together
        residual_ms: the root mean square error of the moments, in milliseconds; None if there are too few to tell
        moments: how many shared moments it was fitted to

    Example:
        >>> handspan.pair(run, run, partner_a=1, partner_b=2, event=[(1.0, 1.0)]).sync.offset_s
    """

    method: str
    offset_s: float
    drift_ppm: float | None
    residual_ms: float | None
    moments: int

    def to_b(self, times: Array) -> Array:
        """From seconds on A's clock to seconds on B's.

        Example:
            >>> handspan.pair(run, run, partner_a=1, partner_b=2, event=[(1.0, 1.0)]).sync.to_b(run.times)
        """
        return times * (1 + (self.drift_ppm or 0) / 1e6) + self.offset_s

    def to_a(self, times: Array) -> Array:
        """From seconds on B's clock to seconds on A's.

        Example:
            >>> handspan.pair(run, run, partner_a=1, partner_b=2, event=[(1.0, 1.0)]).sync.to_a(run.times)
        """
        return (times - self.offset_s) / (1 + (self.drift_ppm or 0) / 1e6)

    def __str__(self) -> str:
        drift = "unknown" if self.drift_ppm is None else f"{self.drift_ppm:.1f} ppm"
        residual = "unknown" if self.residual_ms is None else f"{self.residual_ms:.1f} ms"
        basis = f"{self.moments} moments of {self.method}"
        return f"offset {self.offset_s:.4f} s, drift {drift}, residual {residual} ({basis})"


def from_moments(method: str, on_a: Array, on_b: Array) -> Sync:
    """The least-squares line through the same moments on both clocks, in seconds."""
    terms = 2 if np.ptp(on_a) >= CLOCK_FIT.drift_needs_s else 1
    line = np.polynomial.polynomial.polyfit(on_a, on_b - on_a, terms - 1)
    errors = np.polynomial.polynomial.polyval(on_a, line) - (on_b - on_a)
    residual = 1000 * float(np.sqrt(np.mean(errors**2))) if len(on_a) > terms else None
    return Sync(method, float(line[0]), float(line[1] * 1e6) if terms > 1 else None, residual, len(on_a))


def from_loudness(a: Array, b: Array, starts_s: tuple[float, float]) -> Sync | None:
    """Seek windows of A in all of B, and fit the offset and drift that most agree on. None if they do not agree.

    `a` and `b` hold `RATE` values of loudness a second, and begin at `starts_s` on their own clocks.
    """
    shorter = min(len(a), len(b))
    width = int(np.clip(shorter * SOUND.window_share, SOUND.shortest_window_s * RATE, SOUND.longest_window_s * RATE))
    if shorter < 2 * width:
        return None
    a, b = _changes(a), _changes(b)
    size = 1 << (len(b) + width).bit_length()
    spectrum, power = np.fft.rfft(b, size), np.concatenate([[0], np.cumsum(b.astype(float) ** 2)])
    norms = np.sqrt(power[width:] - power[:-width] + SOUND.silence_share * width * power[-1] / len(b) + 1e-20)
    found, apart = [], round(SOUND.candidates_apart_s * RATE)
    for window, (first, stop) in enumerate(_intervals(len(a), width)):
        # Around the loudest change, which for claps is the clap.
        start = int(np.clip(first + np.abs(a[first:stop]).argmax() - width // 2, first, stop - width))
        piece = a[start : start + width]
        if not piece.any():
            continue
        # The match is dated by the window's sharpest changes, since those decide it.
        middle = start + np.average(np.arange(width), weights=piece.astype(float) ** 4)
        match = np.fft.irfft(spectrum * np.fft.rfft(piece, size).conj(), size)[: len(norms)] / norms
        correlation, z_scores = match / np.linalg.norm(piece), match / (match.std() + 1e-20)
        for _ in range(SOUND.candidate_count):
            place = int(z_scores.argmax())
            if z_scores[place] > SOUND.least_peak:
                found.append((window, middle / RATE, (place - start) / RATE, correlation[place]))
            z_scores[max(place - apart, 0) : place + apart] = 0
    agreeing = _consensus(np.array(found).reshape(-1, 4))
    if agreeing is None:
        return None
    _, times, lags, _ = agreeing.T
    return from_moments("sound", times + starts_s[0], times + lags + starts_s[1])


def _changes(loudness: Array) -> Array:
    """Loudness less its running mean: what is left is the same at both microphones, whoever is nearer."""
    count = round(SOUND.baseline_s * RATE)
    return (loudness - np.convolve(loudness, np.full(count, 1 / count), "same")).astype(np.float32)


def _intervals(count: int, width: int) -> list[tuple[int, int]]:
    """Equal parts of `count` values, each long enough to hold a window of `width`."""
    edges = np.linspace(0, count, min(count // width, SOUND.window_count) + 1).astype(int).tolist()
    return list(pairwise(edges))


def _consensus(found: Array) -> Array | None:
    """The matches that lie on the best line through any two, or None if that line is in doubt.

    A match is a row: its window's number, its time in A and its lag in B in seconds, and its correlation.
    """
    _, times, lags, correlation = found.T
    lines = []
    for one, other in combinations(range(len(found)), 2):
        apart_s, change_s = times[other] - times[one], lags[other] - lags[one]
        if found[one, 0] != found[other, 0] and abs(change_s) <= CONSENSUS.most_drift * apart_s + 2 / RATE:
            slope = np.clip(change_s / apart_s, -CONSENSUS.most_drift, CONSENSUS.most_drift)
            lines.append(np.abs(lags - lags[one] - slope * (times - times[one])) < CONSENSUS.agreeing_s)
    if not lines:
        return None
    best = max(lines, key=lambda agree: correlation[agree].sum())
    rivals = [correlation[agree].sum() for agree in lines if not (agree & best).any()]
    # Two moments agree by chance too often, unless both are as clear as claps. A rhythm fits in many places.
    needed = CONSENSUS.enough_matches - (not rivals)
    is_clear = best.sum() >= needed or correlation[best].min() > CONSENSUS.clear_correlation
    is_ahead = correlation[best].sum() > CONSENSUS.lead_factor * max(rivals, default=0)
    return found[best] if is_clear and is_ahead else None
