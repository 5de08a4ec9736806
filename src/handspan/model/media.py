"""The files of a video, and how each is played."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from handspan.model.geometry import Array

RESTART_S = 0.5  # timestamps that go back further than this have begun again
PARTS_FACT = "reels"  # the stored name for a recording's parts: each one's path, first frame, offset and if it is timed


class Playback(NamedTuple):
    """The defaults are how runs of formats 1 and 2 read every file."""

    stream: int = 0  # among its video streams
    origin_s: float = 0.0  # the timestamp that players show as 0
    restarts: bool = False  # its timestamps begin again midway, as in files joined end to end


class MediaFile(NamedTuple):
    """One file of a video."""

    path: Path
    first_frame: int = 0
    offset_s: float = 0.0  # added to its own times
    playback: Playback = Playback()


def media_file_of(moments: Array, media_files: Sequence[MediaFile], times: Array) -> Array:
    """Which file each moment belongs to, given the times of all frames. A gap is shared between its neighbours."""
    firsts = np.array([media_file.first_frame for media_file in media_files[1:]], int)
    return ((times[firsts - 1] + times[firsts]) / 2).searchsorted(moments)


def media_files_of(facts: Mapping[str, Any]) -> list[MediaFile]:
    """A run's video files. Those of a recording in parts are named from its folder."""
    stored = facts.get(PARTS_FACT, [(facts["location"]["name"], 0, 0.0, None)])
    return [MediaFile(Path(name), first_frame, offset_s) for name, first_frame, offset_s, _ in stored]


def paths_of(facts: Mapping[str, Any], video: Path) -> list[Path]:
    """Where a run's video files are, if its video or the folder of its parts is at `video`."""
    return [video / file.path for file in media_files_of(facts)] if PARTS_FACT in facts else [video]
