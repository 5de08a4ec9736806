"""From an answer to its edit of the tracks."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from handspan.corrections.anchors import best_owner, person_at
from handspan.corrections.click_paths import FollowClick
from handspan.corrections.continuing import FacePath
from handspan.corrections.identities import merge_edit, seen_together, split_edit
from handspan.corrections.lineage import owner_now
from handspan.corrections.neighbourhood import Neighbourhood
from handspan.corrections.parameters import PROPAGATION
from handspan.corrections.poses import with_pose_learned
from handspan.corrections.propagation import Propagator
from handspan.corrections.tracks import CorrectedTracks, overlap
from handspan.model.answers import Anchor, Answer, Edit
from handspan.model.evidence import Evidence
from handspan.model.geometry import Array
from handspan.model.tracks import NO_TRACKLET, Doubt, Origin, Part, State


class Setting(NamedTuple):
    """What one answer is applied to, and with."""

    tracks: CorrectedTracks
    shown: CorrectedTracks  # the same with what was learned
    evidence: Callable[[range], Evidence]
    times: Array
    follow: FollowClick
    is_early: bool  # see `Step.is_early`


def edit_for(answer: Answer, setting: Setting) -> Edit:
    """What an answer does to the tracks as they stand, which are not changed here."""
    tracks = setting.tracks
    if answer.kind == "nobody":
        return Edit(range(answer.frame, (answer.until or answer.frame) + 1))
    person, other = (anchor and person_at(tracks, anchor) for anchor in (answer.who, answer.other))
    if not answer.is_correction:  # never unfit: if its person is gone, so is its question
        return Edit(person=person, other=other)
    for anchor, found in ((answer.who, person), (answer.other, other)):
        if anchor is not None and found is None:
            return Edit(unfit=f"its person is not tracked at ({anchor.x:.0f}, {anchor.y:.0f}) on frame {anchor.frame}")
    if answer.kind in ("part", "swap"):
        return _propagated(answer, person, setting)
    if answer.kind == "state" and person is not None:
        return _with_state(answer, person, setting.shown)  # a coder vouches for the places that they saw
    if answer.span is not None:  # changes no tracks: gaze and gestures look these answers up
        return Edit(person=person)
    assert person is not None
    if answer.kind == "split":
        return split_edit(answer, person, tracks, setting.is_early)
    if answer.kind == "merge" and other is not None and other != person:
        return merge_edit(person, other, tracks, setting.is_early)
    if answer.kind == "apart" and other == person:
        return Edit(unfit="the two are now tracked as one person")
    return Edit(person=person, other=other)


def _propagated(answer: Answer, person: int | None, setting: Setting) -> Edit:
    """The edit of a click, a change of state or a swap on one frame, carried to the frames around it."""
    tracks, _, evidence, times, follow, is_early = setting
    reach, around, lookalikes = PROPAGATION.furthest_frames, None, list[Anchor]()
    frames = overlap(range(answer.frame - reach, answer.frame + reach + 1), tracks.frames)
    if answer.frame in frames:
        around = Neighbourhood(frames, answer.frame, tracks.rows(frames), evidence(frames), times)
    if around is None or not around.sizes[around.at].any():
        return Edit(unfit=f"frame {answer.frame} is not among those tracked")
    part, click = Part[(answer.part or "face").upper()], np.array([answer.x, answer.y], float)
    if person is None:
        person = best_owner(tracks.at(answer.frame), part, click, tuple(around.sizes[around.at]))
    person = tracks.roster.next_person if person is None else person
    if not is_early:
        if part == Part.FACE and answer.state == "visible" and not around.has_face(person)[around.at]:
            person, follow, lookalikes = _continued(around, person, answer, setting)
        around.only_stated = ~np.isin(np.arange(frames.start, frames.stop), _clicked_frames(tracks, person, frames))
    propagator = Propagator(around, person)
    if answer.kind == "swap":
        propagator.swap()
    elif answer.state == "visible":
        propagator.place(part, click, answer.point, follow)
    else:
        propagator.hide(part, State[str(answer.state).upper()])
    rows = around.changes()
    own = around.here[(around.here["person"] == person) & (around.here["part"] == part)]
    if len(own) and own["doubt"][0] == Doubt.POSE and propagator.confirmed:
        rows = with_pose_learned(rows, tracks, answer.frame, person, part)
    return Edit(
        range(int(rows["frame"].min(initial=answer.frame)), int(rows["frame"].max(initial=answer.frame)) + 1),
        rows,
        person,
        handovers=() if is_early else propagator.handovers,
        lookalikes=lookalikes,
    )


def _continued(
    around: Neighbourhood, person: int, answer: Answer, setting: Setting
) -> tuple[int, FollowClick, list[Anchor]]:
    """For a face that was not tracked: whose it is, its path, and the tracks that may be the same person's too."""
    path, lookalikes = FacePath(around, person, np.array([answer.x, answer.y], float), setting.follow), []
    if answer.who is None and path.owner is not None:
        person = path.owner
    is_new = person == setting.tracks.roster.next_person
    for is_doubtful, _, met, anchor in path.meetings:
        is_asked = met != person and (is_new or seen_together(setting.tracks, person, met) is None)
        lookalikes += [anchor] * is_asked
        if is_asked or met == person or not is_doubtful:
            path.stop_at(met)  # beyond there it would double that track, and the two could never be merged
    return person, path.follow, lookalikes


def _clicked_frames(tracks: CorrectedTracks, person: int, among: range) -> list[int]:
    return [
        answer.frame
        for place, (answer, edit) in enumerate(zip(tracks.answers, tracks.edits, strict=True))
        if answer.kind in ("part", "swap") and answer.frame in among and edit.person is not None
        if owner_now(tracks, place, answer.frame, edit.person) == person
    ]


def _with_state(answer: Answer, person: int, tracks: CorrectedTracks) -> Edit:
    """The edit of a hand's state over a span of time, as a coder gives it in ELAN."""
    frames, state = range(answer.frame, (answer.until or 0) + 1), State[str(answer.state).upper()]
    rows = tracks.rows(frames)
    rows = rows[(rows["person"] == person) & (rows["part"] == Part[str(answer.part).upper()])]
    if not len(rows):
        return Edit(person=person, unfit="its person is on no frame of that time")
    if state == State.VISIBLE:  # a visible hand needs a position, and only the tracker's guess can give one
        placed = rows[~np.isnan(rows["centre"][:, 0])]
        if len(placed) < len(rows) and (placed["state"] == state).all():
            return Edit(person=person, unfit="the hand has no place then. Click it on the review page")
        rows = placed
    else:
        rows["confidence"], rows["tracklet"] = 1, NO_TRACKLET
    rows["state"], rows["source"] = state, Origin.ANSWER
    return Edit(frames, rows, person)
