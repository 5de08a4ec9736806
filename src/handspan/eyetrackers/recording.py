"""What every reader gives, and what they share."""

import json
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy as np

from handspan.files.reading import MAX_BYTES, TableFile, TextColumns
from handspan.model.errors import HandspanError, explaining_os_errors
from handspan.model.gaze import SAMPLE, SPAN, Lens, Loss
from handspan.model.geometry import Array, Size
from handspan.video.source import MAX_SIDE

PIXELS, SHARES, SHARES_UPWARD = POSITION_UNITS = ("px", "normalised", "normalised-up")
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, EOFError, OverflowError, RecursionError)


class SceneVideo(NamedTuple):
    """One file of scene video, which may be absent, and when it was filmed on the tracker's clock."""

    video: Path
    stamps: Array | None = None  # of its frames
    zero: float = 0.0  # without stamps: when the video's own clock read 0


@dataclass
class Recording:
    path: Path
    tracker: str
    scenes: list[SceneVideo]  # none for an exported table, which is on the video's clock
    samples: Array
    unit: str = PIXELS
    size: Size | None = None  # of the image that pixels and lens refer to
    lens: Lens | None = None
    from_zero: bool = False  # its times are written on the video's clock, so none can be negative
    fixations: Array = field(default_factory=lambda: np.zeros(0, SPAN))
    blinks: Array = field(default_factory=lambda: np.zeros(0, SPAN))
    events: list[tuple[str, float]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def positions_in(table: TextColumns, x: str, y: str) -> Array:
    return np.stack([table.numbers(name, most=MAX_SIDE) for name in (x, y)], axis=1)


def samples_of(times: Array, points: Array, valid: Array | bool = True) -> Array:
    """Trackers write 0, 0 where they have lost the eyes."""
    samples = np.zeros(len(times), SAMPLE)
    with np.errstate(over="ignore", invalid="ignore"):
        samples["time"], samples["point"] = times, points.reshape(-1, 2)
        x, y = np.abs(samples["point"]).T
        placed = (np.maximum(x, y) > 0) & (np.maximum(x, y) < 1e6)
    samples["point"][~placed] = np.nan
    samples["loss"] = np.where(placed & valid, Loss.NONE, Loss.LOST)
    return samples


def events_in(path: Path, time: str, name: str) -> list[tuple[str, float]]:
    if not path.exists() or not path.stat().st_size:
        return []
    table = TableFile(path, [time, name]).read()
    return list(zip(table.cells[name].tolist(), table.numbers(time).tolist(), strict=True))


def cut_short(name: str, held: int, listed: int) -> list[str]:
    """A note, if a file holds fewer records than its companion lists. A recorder that stops may leave one or two."""
    note = f"{name} is cut short: it holds {held} of {listed} records. Copy it again if you can."
    return [note] * (held < listed - min(2, listed // 100))


def spans_of(starts: Array, ends: Array) -> Array:
    spans = np.zeros(len(starts), SPAN)
    spans["start"], spans["end"] = starts, ends
    return np.unique(spans[starts < ends])


@contextmanager
def reading(path: Path, expected: str) -> Iterator[Path]:
    """Name the file, whatever is wrong with it."""
    if not path.is_file():
        raise HandspanError(f"{path}: missing. It should hold {expected}. Copy the whole recording again.")
    try:
        with explaining_os_errors(path), np.errstate(over="ignore", invalid="ignore"):
            if path.stat().st_size > MAX_BYTES:
                raise HandspanError(f"{path}: larger than {MAX_BYTES // 10**9} GB, the limit for {expected}.")
            yield path
    except (*_DAMAGE, struct.error, zlib.error, SyntaxError, TokenError) as error:
        raise HandspanError(
            f"{path}: damaged, or of an unknown kind ({str(error)[:80]}). It should hold {expected}. Copy it again."
        ) from error


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
