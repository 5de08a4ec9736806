"""Each person's face and torso: where they are, which way the head is turned, and whether the face can be seen."""

from functools import partial

import numpy as np

from handspan.model.geometry import Array, length, mean_nearby
from handspan.model.shapes import A_THIRD, facing_of, set_face, set_torso, share_inside
from handspan.model.skeleton import EARS, FACE, LEFT, NOSE, RIGHT, SHOULDERS, face_centre, middle
from handspan.model.tracks import NO_TRACKLET, Facing, Origin, Part, State, blank_rows
from handspan.tracking.solve.calibration import logit, probability
from handspan.tracking.solve.window import Person, Window

STEADY_S, TURNING_S = 0.3, 1.0  # how long what is known of a face lasts, and of a turned back
AWAY = 0.3  # the chance at which as many backs are taken for profiles as profiles for backs
REAL_FACE = 0.62  # the body network's mean heat on a face that is really there
FACE_FOUND, HEAD_FOUND = 0.3, 0.1  # the detectors' scores
JOSTLED = 2.0  # face widths
AT_TOP = 0.03  # of the image's height


def is_away(window: Window, person: Person) -> Array:
    """Whether the head is seen from behind, on each frame of the window."""
    by_landmarks = facing_of(person.rows["points"].astype(float), person.widths) == Facing.AWAY
    if not person.is_detected:
        return by_landmarks
    shoulders = person.rows["points"][:, SHOULDERS, 0]
    surveyed, steadied = (partial(pool, window, person, span_s=TURNING_S) for pool in (_surveyed, _steadied))
    signs = {
        "back": logit(surveyed(person.heads["back"])),
        "no_face": 1 - surveyed(person.heads["face"]),
        "turned_landmarks": steadied(by_landmarks & person.read),
        "turned_shoulders": steadied((shoulders[:, LEFT] < shoulders[:, RIGHT]) & person.read),
        "cold_face": 1 - steadied(person.rows["heat"][:, FACE].mean(axis=1)),
    }
    return probability("head_is_away", blank_rows(window.frames, person.number, Part.FACE), signs) > AWAY


def face_and_torso(window: Window, person: Person, away: Array) -> list[Array]:
    body, present = person.rows["points"].astype(float), person.present
    face, torso = (blank_rows(window.frames, person.number, part) for part in (Part.FACE, Part.TORSO))
    for rows, set_shape in ((face, set_face), (torso, set_torso)):
        set_shape(rows, body, person.widths)
        rows["state"] = np.where(person.covered, State.HIDDEN, State.VISIBLE)
        rows["source"] = np.where(person.rows["detected"], Origin.DETECTED, Origin.TRACKED)
    # Landmarks are found by the torso's track, and a stand-in has none to give.
    face["tracklet"], torso["tracklet"] = (
        person.rows["tracklet"],
        np.where(person.read, person.rows["tracklet"], NO_TRACKLET),
    )
    sideways = np.where(body[:, NOSE, 0] > middle(body, EARS)[:, 0], Facing.RIGHT, Facing.LEFT)
    in_profile = _surveyed(window, person, person.heads["profile"]) > 0.5
    not_away = np.where(face["facing"] == Facing.AWAY, np.where(in_profile, sideways, Facing.FRONT), face["facing"])
    face["facing"] = np.where(away, Facing.AWAY, not_away)

    is_cold = ~(_steadied(window, person, person.rows["heat"][:, FACE].mean(axis=1)) > REAL_FACE)
    no_face = _surveyed(window, person, person.heads["face"]) < FACE_FOUND
    no_head = _surveyed(window, person, person.heads["score"]) < HEAD_FOUND
    # Bowed or covered: nothing finds a face in it. The face detector misses profiles, so those are spared.
    face["state"][away | (no_face & is_cold & (no_head | ~in_profile))] = State.HIDDEN
    if person.is_detected:  # the landmarks of a face that is not there are a guess
        unseen = (face["state"] == State.HIDDEN) & np.isfinite(person.heads["centre"][:, 0])
        face["centre"][unseen] = person.heads["centre"][unseen]
        # Beside another head the landmarks are drawn toward it, further than a face ever is from its head's middle.
        offsets = face["centre"] - person.heads["centre"]
        furthest = (0.15 + 0.3 * person.heads["profile"]) * person.heads["width"]
        drawn = (_to_neighbour(window, person) < JOSTLED) & (length(offsets) > furthest)
        face["centre"][drawn] -= offsets[drawn] * (1 - furthest[drawn] / length(offsets[drawn]))[:, None]
    # Given no head, the body network squeezes one in under the image's edge.
    if person.is_detected:
        at_top = person.heads["box"][:, 1] < AT_TOP * window.sizes[:, 1]
        never_seen = not person.heads["score"].any()  # else the head has bowed, and its box has shrunk
        # A black bar may lie along the edge, and a collar under it passes faintly for a face.
        near_top = person.heads["box"][:, 1] < 1.5 * person.heads["width"]
        no_clear_face = _surveyed(window, person, person.heads["face"]) < 2 * FACE_FOUND
        is_beyond = no_head & ((no_face & at_top) | (never_seen & near_top & no_clear_face))
    else:
        is_beyond = is_cold & (face["centre"][:, 1] < person.widths)
    face["state"][is_beyond] = State.OUTSIDE
    for rows, landmarks in ((face, FACE), (torso, SHOULDERS)):
        rows["state"][share_inside(rows, window.sizes) < A_THIRD] = State.OUTSIDE
        rows["confidence"] = _confidence(window, person, rows, landmarks)
    return [face[present], torso[present]]


def _confidence(window: Window, person: Person, rows: Array, landmarks: slice | list[int]) -> Array:
    """That the part is there, and that it is this person's."""
    cold = 1 - person.rows["heat"][:, landmarks].mean(axis=1)
    if not person.is_detected:
        return probability("face_is_right", rows, {"cold": cold}) * person.sureness
    signs = {
        "cold": cold,
        "faint": 1 - _surveyed(window, person, person.heads["score"]),
        "jostled": np.exp(-((_to_neighbour(window, person) / JOSTLED) ** 2)),
        "unsure_who": 1 - person.sureness,
        "crowd": window.crowd,
    }
    return probability("head_is_right", rows, signs)


def _to_neighbour(window: Window, person: Person) -> Array:
    """The distance to the nearest other face, in face widths."""
    own = face_centre(person.rows["points"])
    gaps = [length(face_centre(other.rows["points"]) - own) for other in window.people if other is not person]
    return np.fmin.reduce([np.full(len(own), np.inf), *gaps]) / person.widths


def _surveyed(window: Window, person: Person, values: Array, span_s: float = STEADY_S) -> Array:
    """The mean over the nearest surveys, however far off they are. NaN if there are none."""
    known = np.where(person.heads["surveyed"] & (person.heads["frame"] == window.frames), values, np.nan)
    pooled = mean_nearby(known, window.clock / span_s)
    return np.where(np.isnan(pooled) & person.is_detected, np.nan_to_num(values), pooled)


def _steadied(window: Window, person: Person, values: Array, span_s: float = STEADY_S) -> Array:
    return mean_nearby(np.where(person.present, values, np.nan), window.clock / span_s)
