"""Two recordings on one clock, from moments that both hold."""

from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from handspan.model.geometry import Array

RATE = 500  # values of loudness a second
WINDOWS, LONGEST_WINDOW_S = 24, 12.0
CANDIDATES, LEAST_PEAK = 3, 5.0  # of each window; and in standard deviations of its correlation
MOST_DRIFT, AGREEING_S = 1e-3, 0.012
DRIFT_NEEDS_S = 20.0  # between the first and last moments


class Sync(NamedTuple):
    """A moment at t on A's clock is at t + offset_s + t * drift_ppm / 1e6 on B's."""

    method: str
    offset_s: float
    drift_ppm: float | None  # unknown from moments close together
    residual_ms: float | None  # root mean square; unknown where the line has no moment to spare
    moments: int

    def to_b(self, times: Array) -> Array:
        return times * (1 + (self.drift_ppm or 0) / 1e6) + self.offset_s

    def to_a(self, times: Array) -> Array:
        return (times - self.offset_s) / (1 + (self.drift_ppm or 0) / 1e6)

    def __str__(self) -> str:
        drift = "unknown" if self.drift_ppm is None else f"{self.drift_ppm:.1f} ppm"
        residual = "unknown" if self.residual_ms is None else f"{self.residual_ms:.1f} ms"
        basis = f"{self.moments} moments of {self.method}"
        return f"offset {self.offset_s:.4f} s, drift {drift}, residual {residual} ({basis})"


def from_moments(method: str, on_a: Array, on_b: Array) -> Sync:
    terms = 2 if np.ptp(on_a) >= DRIFT_NEEDS_S else 1
    line = np.polynomial.polynomial.polyfit(on_a, on_b - on_a, terms - 1)
    errors = np.polynomial.polynomial.polyval(on_a, line) - (on_b - on_a)
    residual = 1000 * float(np.sqrt(np.mean(errors**2))) if len(on_a) > terms else None
    return Sync(method, float(line[0]), float(line[1] * 1e6) if terms > 1 else None, residual, len(on_a))


def from_loudness(a: Array, b: Array, starts_s: tuple[float, float]) -> Sync | None:
    """Windows of A are each sought in all of B, and the line that most agree on wins. None if there is no such line."""
    width = int(min(LONGEST_WINDOW_S * RATE, max(min(len(a), len(b)) // 6, RATE)))
    if min(len(a), len(b)) < 2 * width:
        return None
    a, b = _changes(a), _changes(b)
    size = 1 << (len(b) + width).bit_length()
    spectrum, power = np.fft.rfft(b, size), np.concatenate([[0], np.cumsum(b.astype(float) ** 2)])
    spread = np.sqrt(power[width:] - power[:-width] + 0.1 * width * power[-1] / len(b) + 1e-20)
    found = []
    for window, (first, stop) in enumerate(_stretches(len(a), width)):
        # Around the loudest change, which for claps is the clap.
        start = int(np.clip(first + np.abs(a[first:stop]).argmax() - width // 2, first, stop - width))
        piece = a[start : start + width]
        if not piece.any():
            continue
        middle = start + np.average(np.arange(width), weights=piece.astype(float) ** 4)
        match = np.fft.irfft(spectrum * np.fft.rfft(piece, size).conj(), size)[: len(spread)] / spread
        likeness, unusual = match / np.linalg.norm(piece), match / (match.std() + 1e-20)
        for _ in range(CANDIDATES):
            place = int(unusual.argmax())
            if unusual[place] > LEAST_PEAK:
                found.append((window, middle / RATE, (place - start) / RATE, likeness[place]))
            unusual[max(place - RATE // 20, 0) : place + RATE // 20] = 0
    agreeing = _consensus(np.array(found).reshape(-1, 4))
    if agreeing is None:
        return None
    _, times, lags, _ = agreeing.T
    return from_moments("sound", times + starts_s[0], times + lags + starts_s[1])


def _changes(loudness: Array) -> Array:
    """Loudness less its running mean: what is left is the same at both microphones, whoever is nearer."""
    return (loudness - np.convolve(loudness, np.full(25, 1 / 25), "same")).astype(np.float32)


def _stretches(count: int, width: int) -> list[tuple[int, int]]:
    edges = np.linspace(0, count, min(count // width, WINDOWS) + 1).astype(int).tolist()
    return list(pairwise(edges))


def _consensus(found: Array) -> Array | None:
    _, times, lags, likeness = found.T
    lines = []
    for one, other in combinations(range(len(found)), 2):
        apart_s, change_s = times[other] - times[one], lags[other] - lags[one]
        if found[one, 0] != found[other, 0] and abs(change_s) <= MOST_DRIFT * apart_s + 2 / RATE:
            slope = np.clip(change_s / apart_s, -MOST_DRIFT, MOST_DRIFT)
            lines.append(np.abs(lags - lags[one] - slope * (times - times[one])) < AGREEING_S)
    if not lines:
        return None
    best = max(lines, key=lambda agree: likeness[agree].sum())
    rivals = [likeness[agree].sum() for agree in lines if not (agree & best).any()]
    # Two moments agree by chance too often, unless both are as clear as claps. A rhythm fits in many places.
    is_clear = best.sum() >= 4 or likeness[best].min() > 0.5 or (best.sum() == 3 and not rivals)
    return found[best] if is_clear and likeness[best].sum() > 1.3 * max(rivals, default=0) else None
