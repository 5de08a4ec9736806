"""One seat's rows: the followed hand where there is one, and between those what the arm and the neighbours say."""

from typing import NamedTuple

import numpy as np

from handspan.model.geometry import Array, depth_inside, length, mean_nearby
from handspan.model.shapes import A_THIRD, rows_of_hands, set_arm_end, share_inside
from handspan.model.skeleton import ELBOWS, WRISTS, arm_ends, face_centre
from handspan.model.tracks import NO_TRACK, Origin, Part, State, blank_rows
from handspan.solve.calibration import probability
from handspan.solve.window import Person, Window

OVERLAP = 0.7  # face widths between two centres
SKIN_OF_A_HAND = 0.5  # the usual share
SAME_WRIST = 1.2  # face widths
CORRECTION_S = 0.25  # how long the hand network's correction of an arm's end is trusted
BRIDGED_S = 0.4  # a hand with no arm to go by, lost for less than this, was there all along


class Seat(NamedTuple):
    """One side of one owner, on every frame of the window."""

    side: int
    rows: Array
    scores: Array  # the hand network's, where a followed hand is seated
    margins: Array  # and how much more its next best seat would have cost
    visibility: Array  # the probability that an arm's end with no followed hand shows one


def fill_seat(window: Window, person: int, side: int, seated: Array, margins: Array) -> Seat:
    """A seat with rows wherever one of the `seated` hand rows falls."""
    hands, places = window.hands[seated], window.hand_places[seated]
    seat = Seat(
        side, blank_rows(window.frames, person, Part(Part.LEFT_HAND + side)), *np.zeros((3, len(window.frames)))
    )
    seat.rows[places] = rows_of_hands(seat.rows[places], hands, window.sizes[places])
    seat.scores[places], seat.margins[places] = hands["score"], margins[seated]
    return seat


def complete_from_arm(window: Window, person: Person, seat: Seat, others: Array) -> None:
    """Fill in the frames on which the body is in view and the hand network has no hand.

    `others` marks the window's hand rows that belong to someone else.
    """
    side, rows, body, widths = seat.side, seat.rows, person.rows["points"].astype(float), person.widths
    rows["elbow"] = body[:, ELBOWS[side]]
    followed = (rows["track"] != NO_TRACK) & person.present
    # Two opinions of a wrist beat one, where they roughly agree.
    agree = followed & (length(rows["wrist"] - body[:, WRISTS[side]]) < SAME_WRIST * widths)
    rows["wrist"][agree] = (rows["wrist"][agree] + body[agree, WRISTS[side]]) / 2
    gaps = np.flatnonzero((rows["track"] == NO_TRACK) & person.present)
    if not len(gaps):
        return
    arm = window.without_spikes(np.stack([arm_ends(body)[:, side], body[:, WRISTS[side]]], axis=1))
    errors = np.nan_to_num(np.stack([rows["centre"], rows["wrist"]], axis=1) - arm)
    before, after, since, until = window.neighbours(followed)
    trust = np.exp(-np.stack([since, until]) / CORRECTION_S)[..., None, None]
    centres, wrists = (arm + (trust * errors[[before, after]]).sum(axis=0) / np.maximum(trust.sum(axis=0), 1)).swapaxes(
        0, 1
    )

    guessed = rows[gaps]
    set_arm_end(guessed, centres[gaps], wrists[gaps], widths[gaps])
    inside = share_inside(guessed, window.sizes[gaps])
    unfollowed_s = np.minimum(since, until)
    skin = _skin_at_arm(window, person, side, followed, unfollowed_s, others)
    signs = {
        "skin": skin,
        "skin_of_late": skin * np.exp(-unfollowed_s),
        "elbow_heat": person.rows["heat"][:, ELBOWS[side]],
        "edge": np.clip(0.3 - depth_inside(centres, window.sizes) / widths, 0, 1.5),
    }
    signs = {name: values[gaps] for name, values in signs.items()}
    visible = seat.visibility[gaps] = probability("arm_end_is_visible", guessed, signs) * (inside >= A_THIRD)
    unseen = np.where(inside < 0.75, State.OUTSIDE, State.HIDDEN)
    guessed["state"] = np.where(visible > 0.5, State.VISIBLE, unseen)
    guessed["source"] = np.where(person.rows["detected"][gaps], Origin.DETECTED, Origin.TRACKED)
    rows[gaps] = guessed


def _skin_at_arm(
    window: Window, person: Person, side: int, followed: Array, unfollowed_s: Array, others: Array
) -> Array:
    """How much skin an arm's end shows. Over the other hand or the face it says nothing, so nearby frames decide."""
    body, places = person.rows["points"], window.hand_places
    ends = arm_ends(body)[:, side]
    covering = length(ends[places] - window.hand_centres) < OVERLAP * person.widths[places]
    skin = np.where(length(ends - face_centre(body)) < OVERLAP * person.widths, np.nan, person.rows["skin"][:, side])
    skin[places[covering]] = np.nan
    # An arm whose own hand is not to be seen is drawn to the nearest hand, whoever's it is.
    borrowed = places[covering & others]
    unseen = (unfollowed_s > 1.5) | (person.rows["shown"][:, WRISTS[side]] < -1)
    skin[borrowed[(person.rows["detected"] & unseen)[borrowed]]] = 0
    skin[followed & person.rows["detected"]] = SKIN_OF_A_HAND
    return np.nan_to_num(mean_nearby(np.sqrt(skin), window.clock / 0.07), nan=0.5)


def complete_without_arm(window: Window, rows: Array) -> Array:
    """Bridge short losses of a hand whose body is not in view. Returns the frames on which it has a place."""
    known = ~np.isnan(rows["centre"][:, 0])
    before = window.neighbours(known)[0]
    points = np.stack([rows["centre"], rows["wrist"]], axis=1)
    gaps = window.bridge(points, known, BRIDGED_S)
    rows["centre"], rows["wrist"] = points[:, 0], points[:, 1]
    for name in ("axes", "angle", "state"):
        rows[name][gaps] = rows[name][before[gaps]]
    known[gaps] = True
    rows["state"][~known] = State.OUTSIDE
    return known
