"""Videos in several files."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from handspan.model.geometry import Array


class Reel(NamedTuple):
    """One file of a video."""

    path: Path
    first_frame: int = 0
    offset_s: float = 0.0  # added to its own times


def reel_of(moments: Array, reels: Sequence[Reel], times: Array) -> Array:
    """Which file each moment belongs to, given the times of all frames. A gap is shared between its neighbours."""
    firsts = np.array([reel.first_frame for reel in reels[1:]], int)
    return ((times[firsts - 1] + times[firsts]) / 2).searchsorted(moments)
