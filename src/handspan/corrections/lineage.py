"""Whom and which hand an answer is about now, after the splits, merges and swaps that came later.

An answer's `place` is its index among the answers of the tracks.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from handspan.corrections.tracks import CorrectedTracks, overlap
from handspan.model.answers import Answer, Edit
from handspan.model.geometry import Array


class Stretch(NamedTuple):
    """Some frames of a person, or of one of their parts."""

    frames: range
    person: int
    part: str | None


def spans_now(tracks: CorrectedTracks, place: int, times: Array) -> Iterator[tuple[Answer, int | None]]:
    """An answer about a span of time as it would be given now, with its person. A split can cut it into several."""
    answer, person = tracks.answers[place], tracks.edits[place].person
    if person is None or answer.span is None:
        yield answer, person
        return
    frames = range(answer.frame, max(answer.frame, answer.until or 0) + 1)
    field = "text" if answer.kind == "gaze" else "part"  # that may name a hand
    is_whole = bool(answer.text)  # one gesture, phase or look; without a text, it clears whatever is there
    for own, owner, part in stretches_now(tracks, place, Stretch(frames, person, getattr(answer, field)), is_whole):
        start_s = answer.span[0] if own.start == frames.start else float(times[own.start])
        end_s = answer.span[1] if own.stop == frames.stop else float(times[own.stop])
        said = replace(answer, frame=own.start, until=own[-1], span=(start_s, end_s))
        yield replace(said, text=part) if field == "text" else replace(said, part=part), owner


def stretches_now(tracks: CorrectedTracks, place: int, stretch: Stretch, is_whole: bool = False) -> list[Stretch]:
    """What has become of a stretch. One that `is_whole` belongs to one hand, so it goes where most of it goes."""
    stretches = [stretch]
    for edit in (edit for later, edit in tracks.moves if later > place):
        stretches = _rejoined([piece for each in stretches for piece in _after(edit, each, is_whole)])
    return stretches


def owner_now(tracks: CorrectedTracks, place: int, frame: int, person: int) -> int:
    return stretches_now(tracks, place, Stretch(range(frame, frame + 1), person, None))[0].person


def _after(edit: Edit, stretch: Stretch, is_whole: bool) -> list[Stretch]:
    frames = stretch.frames
    if edit.moved_to is not None and stretch.person == edit.person and (taken := overlap(frames, edit.frames)):
        return [*_without(stretch, taken), Stretch(taken, edit.moved_to, stretch.part)]
    for handover in edit.handovers:
        if (handover.person, handover.part) == stretch[1:] and (taken := overlap(frames, handover.frames)):
            moved = Stretch(frames, handover.to_person, handover.to_part)
            is_most = 2 * len(taken) > len(frames)
            if is_whole:
                return [moved if is_most else stretch]
            # A swap ends where the hands meet, just short of a gesture's end. Those last frames must not come back.
            return [*_without(stretch, taken), moved if is_most else moved._replace(frames=taken)]
    return [stretch]


def _without(stretch: Stretch, taken: range) -> list[Stretch]:
    sides = range(stretch.frames.start, taken.start), range(taken.stop, stretch.frames.stop)
    return [stretch._replace(frames=frames) for frames in sides if frames]


def _rejoined(stretches: list[Stretch]) -> list[Stretch]:
    """So that a gesture which a split cut in two is one again after a merge."""
    joined: list[Stretch] = []
    for stretch in sorted(stretches, key=lambda each: (each.person, each.part or "", each.frames.start)):
        if joined and joined[-1][1:] == stretch[1:] and stretch.frames.start <= (last := joined[-1].frames).stop:
            joined[-1] = stretch._replace(frames=range(last.start, max(last.stop, stretch.frames.stop)))
        else:
            joined.append(stretch)
    return joined
