"""Which video file an annotation file is about."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from handspan.formats.elan.reading import LAST_MS, Eaf, Medium
from handspan.model.errors import HandspanError
from handspan.model.media import MediaFile
from handspan.model.tiers import Tier, in_ms
from handspan.runs.locating import media_files_of

if TYPE_CHECKING:
    from handspan.runs.open_run import Run


class Piece(NamedTuple):
    """The part of a run that is in one video file."""

    media_file: MediaFile
    frames: range
    path: Path  # to write it to

    def tiers(self, tiers: list[Tier], edges: np.ndarray, origin_ms: int = 0) -> list[Tier]:
        """In milliseconds of that file's own clock."""
        first_ms, last_ms = (
            round(1000 * (edges[f, e] - self.media_file.offset_s))
            for f, e in ((self.frames[0], 0), (self.frames[-1], 1))
        )
        limits = max(first_ms, origin_ms, 0), min(last_ms, LAST_MS)
        return [replace(tier, spans=in_ms(tier.spans, -self.media_file.offset_s, *limits)) for tier in tiers]


def pieces_of(run: "Run", path: Path) -> list[Piece]:
    """ELAN plays files side by side and not in turn, so each part of a recording gets a file of its own."""
    media_files, frames = media_files_of(run.facts), run.frames
    stops = [*(media_file.first_frame for media_file in media_files[1:]), len(run.times)]
    parts = [
        (number, media_file, range(max(media_file.first_frame, frames.start), min(stop, frames.stop)))
        for number, (media_file, stop) in enumerate(zip(media_files, stops, strict=True), 1)
    ]
    pieces = [
        Piece(media_file, own, path.with_stem(f"{path.stem}-part{number}")) for number, media_file, own in parts if own
    ]
    if not pieces:
        raise HandspanError(f"{run.path.name}: no frame has been tracked yet. Repeat the track command.")
    return [pieces[0]._replace(path=path), *pieces[1:]]


def medium_of(run: "Run", eaf: Eaf) -> tuple[MediaFile, Medium] | None:
    """Which of the run's video files an ELAN file is about, by content or else by name."""
    from handspan.video.opening import fingerprint

    media_files = media_files_of(run.facts)
    for medium in sorted(eaf.media, key=lambda medium: not medium.is_video):
        present = [place for place in medium.places if os.access(place, os.R_OK) and place.is_file()]
        if len(media_files) == 1 and any(fingerprint(place) == run.facts["fingerprint"] for place in present):
            return media_files[0], medium
        stems = {place.stem.casefold() for place in medium.places[:2]}
        named = [media_file for media_file in media_files if media_file.path.stem.casefold() in stems]
        # Glasses 2 gives every part one name, and only its folder tells them apart.
        named.sort(key=lambda media_file: not medium.places[-1].as_posix().endswith(media_file.path.as_posix()))
        # All of a tracker's videos have one name, so a linked file of that name and other content is another's.
        if named and not (len(media_files) == 1 and any(place.name == run.video_name for place in present)):
            return named[0], medium
    return None


def other_media(run: "Run", eaf: Eaf) -> str:
    listed = ", ".join(medium.name for medium in eaf.media[:4])
    return f"{eaf.path}: it annotates other media ({listed}), not this run's {run.video_name}."


def origin_of(eaf: Eaf, found: tuple[MediaFile, Medium] | None = None) -> int:
    videos = sorted(eaf.media, key=lambda medium: not medium.is_video)
    return found[1].origin_ms if found else videos[0].origin_ms if videos else 0


def checked_medium(run: "Run", eaf: Eaf, any_media: bool) -> tuple[MediaFile, Medium] | None:
    found = medium_of(run, eaf)
    if found is None and eaf.media and not any_media:
        raise HandspanError(f"{other_media(run, eaf)} If both have the same clock, give --other-media.")
    return found
