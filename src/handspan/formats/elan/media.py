"""Which video file an annotation file is about."""

import os

from handspan.formats.elan.reading import Eaf, Medium
from handspan.model.errors import HandspanError
from handspan.model.media import MediaFile, media_files_of
from handspan.model.spelling import option
from handspan.runs.open_run import OpenRun


def medium_of(run: OpenRun, eaf: Eaf) -> tuple[MediaFile, Medium] | None:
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


def other_media(run: OpenRun, eaf: Eaf) -> str:
    listed = ", ".join(medium.name for medium in eaf.media[:4])
    return f"{eaf.path}: it annotates other media ({listed}), not this run's {run.video_name}."


def origin_of(eaf: Eaf, found: tuple[MediaFile, Medium] | None = None) -> int:
    videos = sorted(eaf.media, key=lambda medium: not medium.is_video)
    return found[1].origin_ms if found else videos[0].origin_ms if videos else 0


def checked_medium(run: OpenRun, eaf: Eaf, any_media: bool) -> tuple[MediaFile, Medium] | None:
    found = medium_of(run, eaf)
    if found is None and eaf.media and not any_media:
        raise HandspanError(f"{other_media(run, eaf)} If both have the same clock, give {option('other_media', True)}.")
    return found
