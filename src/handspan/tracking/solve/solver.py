"""Solving a block of frames. It depends only on evidence nearby and on who is who, so any block can be done alone."""

import numpy as np

from handspan.model.evidence import Evidence
from handspan.model.geometry import Array
from handspan.model.settings import Settings
from handspan.model.skeleton import LEFT, RIGHT
from handspan.model.tracks import TRACK, WEARER, Part, State, blank_rows
from handspan.tracking.solve.blobs import blob_hands
from handspan.tracking.solve.confidence import judge_hand
from handspan.tracking.solve.hands import Seat, complete_from_arm, complete_from_peaks, complete_without_arm, fill_seat
from handspan.tracking.solve.heads import face_and_torso, is_away
from handspan.tracking.solve.identity import Cast
from handspan.tracking.solve.ownership import UNSEATED, Seating, seat_hands
from handspan.tracking.solve.window import Person, Window

BLOCK_FRAMES = 1024
MARGIN_FRAMES = 128  # of evidence on each side of a block


def blocks(frames: range) -> list[range]:
    return [range(start, min(start + BLOCK_FRAMES, frames.stop)) for start in frames[::BLOCK_FRAMES]]


def needed_for(block: range) -> range:
    return range(block.start - MARGIN_FRAMES, block.stop + MARGIN_FRAMES)


def solve(block: range, evidence: Evidence, times: Array, cast: Cast, settings: Settings) -> Array:
    """The tracks of a block, from the evidence `needed_for` it."""
    if not len(evidence.frames):
        return np.zeros(0, TRACK)
    window = Window(evidence, times, cast)
    seating = seat_hands(window)
    tables = []
    for owner, person in enumerate(window.people):
        if person.number > 0:
            away = is_away(window, person)
            hands = (
                _hands(window, seating, owner, person, away)
                if settings.method == "neural"
                else blob_hands(window, person, settings)
            )
            tables += [*(rows[person.present] for rows in hands), *face_and_torso(window, person, away)]
    tables += _bodiless(window, seating, len(window.people), np.full(len(window.frames), WEARER))
    strangers = len(window.people) + 1
    if (theirs := np.flatnonzero(seating.owners == strangers)).size:
        theirs = theirs[window.hand_places[theirs].argsort()]
        hands_x = np.interp(np.arange(len(window.frames)), window.hand_places[theirs], window.hand_centres[theirs, 0])
        owners = cast.absent_nearest(window.frames, settings.stills, hands_x, window.sizes[:, 0])
        for person in window.people:
            owners[person.present & (owners == person.number)] = -1
        tables += _bodiless(window, seating, strangers, owners)
    rows = np.concatenate([np.zeros(0, TRACK), *tables])
    rows = rows[(rows["frame"] >= block.start) & (rows["frame"] < block.stop)]
    if settings.mirrored:
        rows["part"] = np.array([Part.FACE, Part.TORSO, Part.RIGHT_HAND, Part.LEFT_HAND])[rows["part"]]
    return rows[np.lexsort((rows["part"], rows["person"], rows["frame"]))]


def _seated(window: Window, seating: Seating, owner: int, person: int) -> list[Seat]:
    return [
        fill_seat(window, person, side, (seating.owners == owner) & (seating.sides == side), seating.margins)
        for side in (LEFT, RIGHT)
    ]


def _hands(window: Window, seating: Seating, owner: int, person: Person, away: Array) -> list[Array]:
    hands = _seated(window, seating, owner, person.number)
    for side in (LEFT, RIGHT):
        complete_from_arm(window, person, hands[side], (seating.owners != owner) & (seating.owners != UNSEATED), away)
    for side in (LEFT, RIGHT):
        judge_hand(window, person, hands[side], hands[1 - side])
    return [seat.rows for seat in hands]


def _bodiless(window: Window, seating: Seating, owner: int, people: Array) -> list[Array]:
    """Rows for an owner of whom only hands are in view. `people` says who that is on each frame; -1 is nobody."""
    if not (seating.owners == owner).any():
        return []
    seats = _seated(window, seating, owner, WEARER)
    for seat in seats:
        complete_from_peaks(window, seat, people >= 0)
    hands = [seat.rows for seat in seats]
    in_view = (complete_without_arm(window, hands[LEFT]) | complete_without_arm(window, hands[RIGHT])) & (people >= 0)
    unseen = [blank_rows(window.frames, WEARER, part) for part in (Part.FACE, Part.TORSO)]
    for rows in unseen:
        rows["state"], rows["confidence"] = State.OUTSIDE, np.where(people == WEARER, 1.0, 0.5)
    for rows in hands + unseen:
        rows["person"] = people
    for side in (LEFT, RIGHT):
        judge_hand(window, None, seats[side], seats[1 - side])
    return [rows[in_view] for rows in hands + unseen]
