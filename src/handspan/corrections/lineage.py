"""Whom an answer is about now, after the answers that came later."""

from collections.abc import Iterator
from typing import NamedTuple

from handspan.corrections.tracks import CorrectedTracks, overlap
from handspan.model.answers import Edit


class Stretch(NamedTuple):
    """Some frames of a person, or of one of their parts."""

    frames: range
    person: int
    part: str | None


def stretches_now(tracks: CorrectedTracks, place: int, frames: range, person: int, part: str | None) -> list[Stretch]:
    """What has become of some frames of a person, as the answer at `place` among the tracks' own knew them."""
    stretches = [Stretch(frames, person, part)]
    for edit in tracks.edits[place + 1 :]:
        if edit.moved_to is not None:
            stretches = [piece for stretch in stretches for piece in _moved(stretch, edit)]
    return stretches


def owner_now(tracks: CorrectedTracks, place: int, frame: int, person: int) -> int:
    return stretches_now(tracks, place, range(frame, frame + 1), person, None)[0].person


def _moved(stretch: Stretch, edit: Edit) -> Iterator[Stretch]:
    frames, taken = stretch.frames, overlap(stretch.frames, edit.frames)
    if stretch.person != edit.person or not taken or edit.moved_to is None:
        yield stretch
        return
    before, after = range(frames.start, taken.start), range(taken.stop, frames.stop)
    for own, person in ((before, stretch.person), (taken, edit.moved_to), (after, stretch.person)):
        if own:
            yield Stretch(own, person, stretch.part)
