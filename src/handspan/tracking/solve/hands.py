"""One seat's rows: the followed hand where there is one, and between those what the arm and the neighbours say."""

from typing import NamedTuple

import numpy as np

from handspan.model.evidence import PEAK
from handspan.model.geometry import Array, depth_inside, length, mean_nearby, sum_nearby
from handspan.model.shapes import A_THIRD, rows_of_hands, set_arm_end, share_inside
from handspan.model.skeleton import ELBOWS, HIPS, SHOULDERS, WRISTS, arm_ends, distance_from_trunk, face_centre, middle
from handspan.model.tracks import NO_TRACKLET, Origin, Part, State, blank_rows
from handspan.tracking.solve.calibration import probability
from handspan.tracking.solve.window import Person, Window

OVERLAP = 0.7  # face widths between two centres
SKIN_OF_A_HAND = 0.5  # the usual share
UNKNOWN_SKIN = 0.5  # the root of a share that speaks neither way
SAME_WRIST = 1.2  # face widths
CORRECTION_S = 0.25  # how long the hand network's correction of an arm's end is trusted
SURE_PEAK, PEAK_S = 0.35, 4.0  # a score of the person detector's, and how long its word on a hand at rest lasts
BRIDGED_S = 0.4  # a hand with no arm to go by, lost for less than this, was there all along


class Seat(NamedTuple):
    """One side of one owner, on every frame of the window."""

    side: int
    rows: Array
    scores: Array  # the hand network's, where a followed hand is seated
    margins: Array  # and how much more its next best seat would have cost
    visibility: Array  # the probability that an arm's end with no followed hand shows one
    peaks: Array  # the person detector's hand, where one is seated; all zero elsewhere
    by_colour: Array  # where colour decides the state, or speaks against it


def fill_seat(window: Window, person: int, side: int, seated: Array, margins: Array) -> Seat:
    """A seat with rows wherever one of the `seated` hand rows falls."""
    blank = blank_rows(window.frames, person, Part(Part.LEFT_HAND + side))
    scores, seat_margins, visibility = np.zeros((3, len(blank)))
    seat = Seat(side, blank, scores, seat_margins, visibility, np.zeros(len(blank), PEAK), np.zeros(len(blank), bool))
    seat.margins[window.hand_places[seated]], seat.peaks[window.hand_places[seated]] = (
        margins[seated],
        window.hand_peaks[seated],
    )
    hands, places = window.hands[seated & ~window.rough], window.hand_places[seated & ~window.rough]
    seat.rows[places] = rows_of_hands(seat.rows[places], hands, window.sizes[places])
    seat.scores[places] = hands["score"]
    return seat


def complete_from_peaks(window: Window, seat: Seat, armless: Array) -> None:
    """On frames with no arm to go by, the person detector's hand stands alone."""
    places = np.flatnonzero(armless & (seat.rows["tracklet"] == NO_TRACKLET) & (seat.peaks["score"] > 0))
    rows, peaks = seat.rows[places], seat.peaks[places]
    set_arm_end(rows, peaks["centre"], peaks["centre"], peaks["size"])
    rows["wrist"], rows["source"] = np.nan, np.where(peaks["detected"], Origin.DETECTED, Origin.TRACKED)
    rows["state"] = np.where(share_inside(rows, window.sizes[places]) >= A_THIRD, State.VISIBLE, State.OUTSIDE)
    seat.rows[places], seat.visibility[places] = rows, peaks["score"]


def complete_from_arm(window: Window, person: Person, seat: Seat, others: Array, away: Array) -> None:
    """Fill in the frames on which the body is in view and the hand network has no hand.

    `others` marks the window's hand rows that belong to someone else.
    """
    side, rows, body, widths = seat.side, seat.rows, person.rows["points"].astype(float), person.widths
    complete_from_peaks(window, seat, person.present & ~person.read)
    _complete_unread(window, person, rows)
    rows["elbow"][person.read] = body[person.read, ELBOWS[side]]
    followed = (rows["tracklet"] != NO_TRACKLET) & person.read
    # Two opinions of a wrist beat one, where they roughly agree.
    agree = followed & (length(rows["wrist"] - body[:, WRISTS[side]]) < SAME_WRIST * widths)
    rows["wrist"][agree] = (rows["wrist"][agree] + body[agree, WRISTS[side]]) / 2
    gaps = np.flatnonzero((rows["tracklet"] == NO_TRACKLET) & person.read)
    if not len(gaps):
        return
    arm = window.without_spikes(np.stack([arm_ends(body)[:, side], body[:, WRISTS[side]]], axis=1))
    errors = np.nan_to_num(np.stack([rows["centre"], rows["wrist"]], axis=1) - arm)
    heat = person.rows["heat"][:, WRISTS[side]]
    peaked = person.read & ~followed & (seat.peaks["score"] > SURE_PEAK)
    # The detector's hands are coarse, so they mend only the centre, where the body network is less sure.
    peaked &= (length(seat.peaks["centre"] - arm[:, 0]) < SAME_WRIST * widths) & (heat < seat.peaks["score"])
    errors[peaked, 0] = (seat.peaks["centre"] - arm[:, 0])[peaked]
    before, after, since, until = window.neighbours(followed | peaked)
    trust = np.exp(-np.stack([since, until]) / CORRECTION_S)[..., None, None]
    centres, wrists = (arm + (trust * errors[[before, after]]).sum(axis=0) / np.maximum(trust.sum(axis=0), 1)).swapaxes(
        0, 1
    )

    guessed = rows[gaps]
    set_arm_end(guessed, centres[gaps], wrists[gaps], widths[gaps])
    inside = share_inside(guessed, window.sizes[gaps])
    unfollowed_s = np.minimum(*window.neighbours(followed)[2:])
    skin, noticed = _look_of_arm_end(window, person, side, followed, unfollowed_s, others)
    on_body = (centres - middle(body, SHOULDERS)) / widths[:, None]
    steady = np.stack([mean_nearby(values + 100, window.clock / 0.15) for values in on_body.clip(-99).T], axis=1)
    steps = np.nan_to_num(length(np.diff(steady, axis=0, prepend=steady[:1])))
    signs = {
        "skin": skin,
        "skin_of_late": skin * np.exp(-unfollowed_s),
        "elbow_heat": person.rows["heat"][:, ELBOWS[side]],
        "edge": np.clip(0.3 - depth_inside(centres, window.sizes) / widths, 0, 1.5),
        "wrist_heat": heat,
        "unnoticed": 1 - noticed,
        **_peak_signs(window, person, seat, steps),
    }
    signs = {name: values[gaps] for name, values in signs.items()}
    colourless = signs | {
        "skin": np.full(len(gaps), UNKNOWN_SKIN),
        "skin_of_late": UNKNOWN_SKIN * np.exp(-unfollowed_s[gaps]),
    }
    by_shape = probability("arm_end_is_visible", guessed, colourless) * (inside >= A_THIRD)
    with_colour = probability("arm_end_is_visible", guessed, signs) * (inside >= A_THIRD)
    # Lack of skin cannot overrule a hand that the detector saw, or that was followed just before and after.
    is_vouched = (signs["peak"] > SURE_PEAK / 3) | (np.add(*window.neighbours(followed)[2:])[gaps] < 2 * BRIDGED_S)
    visible = seat.visibility[gaps] = np.maximum(with_colour, by_shape * is_vouched)
    seat.by_colour[gaps] = ((with_colour > 0.5) != (by_shape > 0.5)) | (
        (visible > 0.5) & (skin[gaps] < UNKNOWN_SKIN / 2)
    )
    # The body network gives someone seen from behind hands on their back, which are really in front of them.
    behind = away[gaps] & (distance_from_trunk(body[gaps], centres[gaps], arms=False) < widths[gaps])
    visible[behind] = seat.visibility[gaps[behind]] = 0
    guessed["centre"][behind] = guessed["axes"][behind] = guessed["angle"][behind] = np.nan
    unseen = np.where(inside < 0.75, State.OUTSIDE, State.HIDDEN)
    guessed["state"] = np.where(visible > 0.5, State.VISIBLE, unseen)
    guessed["source"] = np.where(person.rows["detected"][gaps], Origin.DETECTED, Origin.TRACKED)
    rows[gaps] = guessed


def _complete_unread(window: Window, person: Person, rows: Array) -> None:
    """With neither arm nor hand to be seen, a hand is hidden, or outside if the place of the hips is."""
    unread = person.present & ~person.read
    if unread.any():
        bridged = rows.copy()
        is_placed = complete_without_arm(window, bridged)
        rows[unread & is_placed] = bridged[unread & is_placed]
        beyond = depth_inside(middle(person.rows["points"], HIPS), window.sizes) < -person.widths
        rows["state"][unread & ~is_placed & beyond] = State.OUTSIDE


def _peak_signs(window: Window, person: Person, seat: Seat, steps: Array) -> dict[str, Array]:
    """What the person detector said of this arm's end. It holds for as long as the hand stays where it was."""
    surveyed = person.heads["surveyed"] & (person.heads["frame"] == window.frames) & person.read
    surveyed &= len(window.peaks) > 0  # live, surveys come too late to say anything of hands
    way = window.clock / PEAK_S + np.cumsum(steps) / OVERLAP
    score = seat.peaks["score"].astype(float)
    found, looked = sum_nearby(np.stack([surveyed * score, surveyed * 1.0], axis=1), way).T
    looked = np.maximum(looked, 1e-9)
    return {
        "peak": np.maximum(found / np.maximum(looked, 1), score),
        "no_peak": np.minimum(looked, 1) * (1 - found / looked / SURE_PEAK).clip(0) * (score == 0),
    }


def _look_of_arm_end(
    window: Window, person: Person, side: int, followed: Array, unfollowed_s: Array, others: Array
) -> tuple[Array, Array]:
    """How much skin an arm's end shows, and the hand network's score there, which is higher on a hand that it cannot
    follow than on a sleeve. Over the other hand or the face they say nothing, so nearby frames decide.
    """
    body, places = person.rows["points"], window.hand_places
    ends = arm_ends(body)[:, side]
    covering = length(ends[places] - window.hand_centres) < OVERLAP * person.widths[places]
    is_clear = ~(length(ends - face_centre(body)) < OVERLAP * person.widths)
    is_clear[places[covering]] = False
    skin, probes = (np.where(is_clear, person.rows[name][:, side], np.nan) for name in ("skin", "probe"))
    # An arm whose own hand is not to be seen is drawn to the nearest hand, whoever's it is.
    borrowed = places[covering & others]
    unseen = (unfollowed_s > 1.5) | (person.rows["shown"][:, WRISTS[side]] < -1)
    skin[borrowed[(person.rows["detected"] & unseen)[borrowed]]] = 0
    skin[followed & person.rows["detected"]] = SKIN_OF_A_HAND
    noticed = np.nan_to_num(mean_nearby(np.sqrt(probes), window.clock))
    return np.nan_to_num(mean_nearby(np.sqrt(skin), window.clock / 0.07), nan=UNKNOWN_SKIN), noticed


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
