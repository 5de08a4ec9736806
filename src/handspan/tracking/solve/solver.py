"""Solving a block of frames. It depends only on evidence nearby and on who is who, so any block can be done alone."""

import numpy as np

from handspan.model.evidence import Evidence
from handspan.model.geometry import Array
from handspan.model.settings import Settings
from handspan.model.skeleton import LEFT, RIGHT
from handspan.model.tracks import TRACK, WEARER, Part, State, blank_rows
from handspan.tracking.solve.arm_ends import complete_from_arm
from handspan.tracking.solve.assignment import UNASSIGNED, Assignment, assign_hands
from handspan.tracking.solve.blobs import blob_hands
from handspan.tracking.solve.confidence import CONFIDENCE, judge_hand
from handspan.tracking.solve.hands import HandSlot, complete_from_peaks, complete_without_arm, fill_slot
from handspan.tracking.solve.heads import face_and_torso, is_away
from handspan.tracking.solve.identity import NOBODY, Identities
from handspan.tracking.solve.window import WINDOW, Window

BLOCK_FRAMES = 1024  # solved and stored at a time, so that memory does not grow with the video


def blocks(frames: range) -> list[range]:
    return [range(start, min(start + BLOCK_FRAMES, frames.stop)) for start in frames[::BLOCK_FRAMES]]


def needed_for(block: range) -> range:
    return range(block.start - WINDOW.margin_frames, block.stop + WINDOW.margin_frames)


def solve(block: range, evidence: Evidence, times: Array, identities: Identities, settings: Settings) -> Array:
    """A block's rows of `TRACK` by frame, person and part, from the evidence `needed_for` it and all frames' times."""
    if not len(evidence.frames):
        return np.zeros(0, TRACK)
    window = Window(evidence, times, identities)
    assignment = assign_hands(window)
    tables = []
    for owner, person in enumerate(window.people):
        if person.number > 0:
            away = is_away(window, person)
            hands = (
                blob_hands(window, person, settings)
                if settings.traits.is_published
                else _hands_on_arms(window, assignment, owner, away)
            )
            tables += [*(rows[person.present] for rows in hands), *face_and_torso(window, person, away)]
    wearer, stranger = len(window.people), len(window.people) + 1
    if (assignment.owners == wearer).any():
        tables += _bodiless(window, assignment, wearer, np.full(len(window.frames), WEARER))
    if (theirs := assignment.owners == stranger).any():
        tables += _bodiless(window, assignment, stranger, _name_stranger(window, theirs, identities, settings.stills))
    rows = np.concatenate([np.zeros(0, TRACK), *tables])
    rows = rows[(rows["frame"] >= block.start) & (rows["frame"] < block.stop)]
    if settings.mirrored:
        rows["part"] = np.array([Part.FACE, Part.TORSO, Part.RIGHT_HAND, Part.LEFT_HAND])[rows["part"]]
    return rows[np.lexsort((rows["part"], rows["person"], rows["frame"]))]


def _slots(window: Window, assignment: Assignment, owner: int, person: int) -> list[HandSlot]:
    return [
        fill_slot(window, person, side, (assignment.owners == owner) & (assignment.sides == side), assignment.margins)
        for side in (LEFT, RIGHT)
    ]


def _hands_on_arms(window: Window, assignment: Assignment, owner: int, away: Array) -> list[Array]:
    person = window.people[owner]
    slots = _slots(window, assignment, owner, person.number)
    others = (assignment.owners != owner) & (assignment.owners != UNASSIGNED)
    for slot in slots:
        complete_from_arm(window, person, slot, others, away)
    for side in (LEFT, RIGHT):
        judge_hand(window, person, slots[side], slots[1 - side])
    return [slot.rows for slot in slots]


def _name_stranger(window: Window, theirs: Array, identities: Identities, in_stills: bool) -> Array:
    """For each frame, the person who owns the hands marked `theirs`, or `NOBODY`. It is nobody who is in view."""
    index, x = window.hand_index[theirs], window.hand_centres[theirs, 0]
    order = index.argsort()
    hands_x = np.interp(np.arange(len(window.frames)), index[order], x[order])
    people = identities.owners_of_bodiless(window.frames, in_stills, hands_x, window.sizes[:, 0])
    for person in window.people:
        people[person.present & (people == person.number)] = NOBODY
    return people


def _bodiless(window: Window, assignment: Assignment, owner: int, people: Array) -> list[Array]:
    """Rows for an owner of whom only hands are in view. `people` says who that is on each frame."""
    slots, is_someone = _slots(window, assignment, owner, WEARER), people != NOBODY
    for slot in slots:
        complete_from_peaks(window, slot, is_someone)
    hands = [slot.rows for slot in slots]
    in_view = (complete_without_arm(window, hands[LEFT]) | complete_without_arm(window, hands[RIGHT])) & is_someone
    unseen = [blank_rows(window.frames, WEARER, part) for part in (Part.FACE, Part.TORSO)]
    for rows in unseen:
        rows["state"], rows["confidence"] = State.OUTSIDE, np.where(people == WEARER, 1.0, CONFIDENCE.bodiless_owner)
    for rows in hands + unseen:
        rows["person"] = people
    for side in (LEFT, RIGHT):
        judge_hand(window, None, slots[side], slots[1 - side])
    return [rows[in_view] for rows in hands + unseen]
