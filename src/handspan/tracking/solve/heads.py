"""Each person's face and torso: where they are, which way the head is turned, and whether the face can be seen."""

from functools import partial
from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.geometry import Array, length
from handspan.model.shapes import A_THIRD, facing_of, set_face, set_torso, share_inside
from handspan.model.skeleton import EARS, FACE, LEFT, NOSE, RIGHT, SHOULDERS, face_centre, middle
from handspan.model.tracks import NO_TRACKLET, Facing, Origin, Part, State, blank_rows
from handspan.tracking.solve import calibration
from handspan.tracking.solve.cut_off import may_be_above
from handspan.tracking.solve.features import closeness, logit
from handspan.tracking.solve.window import Window, WindowPerson


class FaceStateParameters(NamedTuple):
    """When a face is turned away, hidden or outside, and how far it may lie from the middle of its head."""

    smoothing_s: Annotated[float, "time over which a face's scores are averaged"] = 0.3
    turning_s: Annotated[float, "the same, for deciding that the back is turned"] = 1.0
    away: Annotated[float, "chance from which a head is seen from behind; it balances the two errors"] = 0.3
    real_face: Annotated[float, "the body network's mean heat on a face that is really there"] = 0.62
    face_found: Annotated[float, "face detector's score from which it has found the face"] = 0.3
    head_found: Annotated[float, "person detector's score from which it has found the head"] = 0.1
    near_top: Annotated[float, "with no detector: face widths from the top within which a false face is outside"] = 1.0
    neighbour: Annotated[float, "face widths within which another face disturbs the landmarks"] = 2.0
    most_offset: Annotated[float, "head widths from a head's middle to its face, seen from the front"] = 0.15
    profile_offset: Annotated[float, "further head widths in profile"] = 0.3


FACE_STATE = FaceStateParameters()


def is_away(window: Window, person: WindowPerson) -> Array:
    """Whether the head is seen from behind, on each frame of the window."""
    by_landmarks = facing_of(person.rows["points"].astype(float), person.widths) == Facing.AWAY
    if not person.has_heads:
        return by_landmarks
    shoulders = person.rows["points"][:, SHOULDERS, 0]
    over_surveys, over_frames = (
        partial(mean, window, person, span_s=FACE_STATE.turning_s) for mean in (_over_surveys, _over_frames)
    )
    features = {
        "back": logit(over_surveys(person.heads["back"])),
        "no_face": 1 - over_surveys(person.heads["face"]),
        "turned_landmarks": over_frames(by_landmarks & person.has_pose),
        "turned_shoulders": over_frames((shoulders[:, LEFT] < shoulders[:, RIGHT]) & person.has_pose),
        "low_face_heat": 1 - over_frames(person.rows["heat"][:, FACE].mean(axis=1)),
    }
    rows = blank_rows(window.frames, person.number, Part.FACE)
    return calibration.probability("head_is_away", rows, features) > FACE_STATE.away


def face_and_torso(window: Window, person: WindowPerson, away: Array) -> list[Array]:
    """The rows of both, on the frames where the person is present."""
    body = person.rows["points"].astype(float)
    face, torso = (blank_rows(window.frames, person.number, part) for part in (Part.FACE, Part.TORSO))
    for rows, set_shape in ((face, set_face), (torso, set_torso)):
        set_shape(rows, body, person.widths)
        rows["state"] = np.where(person.occluded, State.HIDDEN, State.VISIBLE)
        rows["source"] = np.where(person.rows["detected"], Origin.DETECTED, Origin.TRACKED)
    # Exports find a body's landmarks by the torso's tracklet, and a placeholder pose has none to give.
    face["tracklet"] = person.rows["tracklet"]
    torso["tracklet"] = np.where(person.has_pose, person.rows["tracklet"], NO_TRACKLET)
    sideways = np.where(body[:, NOSE, 0] > middle(body, EARS)[:, 0], Facing.RIGHT, Facing.LEFT)
    in_profile = _over_surveys(window, person, person.heads["profile"]) > 0.5
    not_away = np.where(face["facing"] == Facing.AWAY, np.where(in_profile, sideways, Facing.FRONT), face["facing"])
    face["facing"] = np.where(away, Facing.AWAY, not_away)

    low_heat = ~(_over_frames(window, person, person.rows["heat"][:, FACE].mean(axis=1)) > FACE_STATE.real_face)
    face_scores = _over_surveys(window, person, person.heads["face"])
    no_face = face_scores < FACE_STATE.face_found
    no_head = _over_surveys(window, person, person.heads["score"]) < FACE_STATE.head_found
    # Bowed or covered: nothing finds a face in it. The face detector misses profiles, so those are spared.
    face["state"][away | (no_face & low_heat & (no_head | ~in_profile))] = State.HIDDEN
    if person.has_heads:
        _keep_in_head(window, person, face)
        is_above = no_head & may_be_above(person.heads, window.sizes[:, 1], face_scores, no_face)
    else:
        is_above = low_heat & (face["centre"][:, 1] < FACE_STATE.near_top * person.widths)
    face["state"][is_above] = State.OUTSIDE
    for rows, landmarks in ((face, FACE), (torso, SHOULDERS)):
        rows["state"][share_inside(rows, window.sizes) < A_THIRD] = State.OUTSIDE
        rows["confidence"] = _confidence(window, person, rows, landmarks)
    return [face[person.present], torso[person.present]]


def _keep_in_head(window: Window, person: WindowPerson, face: Array) -> None:
    """Move a face toward the detector's head where its landmarks are not to be trusted."""
    heads = person.heads
    unseen = (face["state"] == State.HIDDEN) & np.isfinite(heads["centre"][:, 0])
    face["centre"][unseen] = heads["centre"][unseen]
    # Landmarks drift toward another head nearby, further than a face ever is from its own head's middle.
    offsets = face["centre"] - heads["centre"]
    furthest = (FACE_STATE.most_offset + FACE_STATE.profile_offset * heads["profile"]) * heads["width"]
    drifted = (_to_neighbour(window, person) < FACE_STATE.neighbour) & (length(offsets) > furthest)
    face["centre"][drifted] -= offsets[drifted] * (1 - furthest[drifted] / length(offsets[drifted]))[:, None]


def _confidence(window: Window, person: WindowPerson, rows: Array, landmarks: slice | list[int]) -> Array:
    """That the part is there, and that it is this person's."""
    low_heat = 1 - person.rows["heat"][:, landmarks].mean(axis=1)
    if not person.has_heads:
        return calibration.probability("face_is_right", rows, {"low_heat": low_heat}) * person.identity_confidence
    features = {
        "low_heat": low_heat,
        "low_head_score": 1 - _over_surveys(window, person, person.heads["score"]),
        "near_other_face": closeness(_to_neighbour(window, person), FACE_STATE.neighbour),
        "unsure_identity": 1 - person.identity_confidence,
        "crowd": window.crowd,
    }
    return calibration.probability("head_is_right", rows, features)


def _to_neighbour(window: Window, person: WindowPerson) -> Array:
    """The distance to the nearest other face, in face widths."""
    own = face_centre(person.rows["points"])
    gaps = [length(face_centre(other.rows["points"]) - own) for other in window.people if other is not person]
    return np.fmin.reduce([np.full(len(own), np.inf), *gaps]) / person.widths


def _over_surveys(window: Window, person: WindowPerson, values: Array, span_s: float = FACE_STATE.smoothing_s) -> Array:
    """The mean over the nearest surveys, or the values themselves where none is near. NaN without the detector."""
    mean = window.smoothed(np.where(window.is_surveyed(person), values, np.nan), span_s)
    return np.where(np.isnan(mean) & person.has_heads, np.nan_to_num(values), mean)


def _over_frames(window: Window, person: WindowPerson, values: Array, span_s: float = FACE_STATE.smoothing_s) -> Array:
    return window.smoothed(np.where(person.present, values, np.nan), span_s)
