"""Dividing a run among its video files, for formats that annotate one file each."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from handspan.model.geometry import Array
from handspan.model.media import MediaFile, media_files_of
from handspan.model.tiers import LAST_MS, Tier, in_ms
from handspan.runs.open_run import OpenRun


class Piece(NamedTuple):
    """The part of a run that is in one video file."""

    media_file: MediaFile
    frames: range
    path: Path  # to write it to

    def tiers(self, tiers: list[Tier], edges: Array, origin_ms: int = 0) -> list[Tier]:
        """In milliseconds of that file's own clock."""
        first_ms, last_ms = (
            round(1000 * (edges[f, e] - self.media_file.offset_s))
            for f, e in ((self.frames[0], 0), (self.frames[-1], 1))
        )
        limits = max(first_ms, origin_ms, 0), min(last_ms, LAST_MS)
        return [replace(tier, spans=in_ms(tier.spans, -self.media_file.offset_s, *limits)) for tier in tiers]


def pieces_of(run: OpenRun, path: Path) -> list[Piece]:
    """ELAN and Praat play files side by side and not in turn, so each part of a recording gets a file of its own."""
    run.require_frames()
    files, frames = media_files_of(run.facts), run.frames
    stops = [*(file.first_frame for file in files[1:]), len(run.times)]
    parts = [
        (number, file, range(max(file.first_frame, frames.start), min(stop, frames.stop)))
        for number, (file, stop) in enumerate(zip(files, stops, strict=True), 1)
    ]
    pieces = [Piece(file, own, path.with_stem(f"{path.stem}-part{number}")) for number, file, own in parts if own]
    return [pieces[0]._replace(path=path), *pieces[1:]]
