"""What a split or a merge does, so that no name is lost by it and no one who is ignored comes back."""

import numpy as np

from handspan.corrections.parameters import ANCHORS
from handspan.corrections.tracks import CorrectedTracks
from handspan.model.answers import Answer, Edit
from handspan.model.geometry import length
from handspan.model.tracks import Part, State


def split_edit(answer: Answer, person: int, tracks: CorrectedTracks, is_early: bool) -> Edit:
    """The name stays with what is left of the person. If they are ignored, so is the part that is split off."""
    frames = range(answer.frame, tracks.frames.stop if answer.until is None else answer.until + 1)
    if not is_early and not _is_seen_beyond(tracks, person, frames):
        return Edit(unfit="its person is on no other frames, so all of them would be split off")
    ignores = not is_early and person in tracks.roster.ignored
    return Edit(frames, person=person, moved_to=tracks.roster.next_person, ignores=ignores)


def merge_edit(person: int, other: int, tracks: CorrectedTracks, is_early: bool) -> Edit:
    """The two have the name of whichever had one, and are ignored if either was."""
    roster = tracks.roster
    if (frame := seen_together(tracks, person, other)) is not None:
        return Edit(unfit=f"both faces are visible, and apart, on frame {frame}, so they are two people")
    if not is_early and person in roster.names and other in roster.names:
        remedy = f"Take one away first, for example by giving person {other} the name {other}"
        return Edit(unfit=f"both have a name, and one would be lost. {remedy}")
    ignores = not is_early and (person in roster.ignored) != (other in roster.ignored)
    return Edit(tracks.frames, person=other, moved_to=person, ignores=ignores)


def seen_together(tracks: CorrectedTracks, person: int, other: int) -> int | None:
    """A frame on which both faces are visible and apart, if enough such frames show that they are two people."""
    for block in tracks.blocks:
        rows = tracks.block(block)
        faces = rows[(rows["part"] == Part.FACE) & (rows["state"] == State.VISIBLE)]
        faces = faces[(faces["person"] == person) | (faces["person"] == other)]
        # Two faces in one place are a duplicate and its original.
        apart = length(np.diff(faces["centre"], axis=0)) > 2 * np.maximum(faces["axes"][1:, 1], faces["axes"][:-1, 1])
        both = faces["frame"][1:][(np.diff(faces["frame"]) == 0) & apart]
        if len(both) >= min(ANCHORS.two_people_frames, len(tracks.frames)):
            return int(both[0])
    return None


def _is_seen_beyond(tracks: CorrectedTracks, person: int, frames: range) -> bool:
    blocks = (tracks.block(block) for block in tracks.blocks if block[0] not in frames or block[-1] not in frames)
    seen = (rows["frame"][rows["person"] == person] for rows in blocks)
    return any(((own < frames.start) | (own >= frames.stop)).any() for own in seen)
