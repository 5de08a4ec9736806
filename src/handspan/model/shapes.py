"""Landmarks as the ellipses of the tracks table."""

import numpy as np

from handspan.model.geometry import Array, length
from handspan.model.skeleton import (
    EARS,
    EYES,
    FINGERTIPS,
    HAND_LENGTH,
    HIPS,
    LEFT,
    MOUTH,
    NOSE,
    RIGHT,
    SHOULDERS,
    WRIST,
    face_centre,
    hand_centre,
    hand_length,
    middle,
    span,
)
from handspan.model.tracks import Facing, Origin, Part, State

A_THIRD = 1 / 3  # of a part in view makes it visible
FACE_HEIGHT = 1.35  # face widths
TORSO_ALONG, TORSO_ACROSS = 0.58, 0.55  # semi-axes, in lengths from neck to hips and in shoulder widths
TURNED = 0.3  # the nose's distance to one side of the ears' middle, in face widths: about 30 degrees
_NARROWEST_TORSO = 1.3  # face widths; in profile the shoulders coincide
_FLESH = 0.07  # hand lengths around the landmarks, which lie on the bones
_HAND_AXES = (0.42, 0.3)  # semi-axes of the usual hand, in hand lengths
# Points spread evenly over a disc of radius 1.
_RADII, _TURNS = np.sqrt((np.arange(24) + 0.5) / 24), np.arange(24) * np.pi * (3 - np.sqrt(5))
_ALONG, _ACROSS = _RADII * np.cos(_TURNS), _RADII * np.sin(_TURNS)


def set_ellipse(rows: Array, centres: Array, direction: Array, along: Array, across: Array) -> None:
    """Semi-axes `along` a direction and `across` it, whichever is the longer."""
    degrees = np.degrees(np.arctan2(direction[:, 1], direction[:, 0]))
    rows["centre"] = centres
    rows["axes"] = np.stack([np.maximum(along, across), np.minimum(along, across)], axis=1)
    rows["angle"] = (degrees + 90 * (across > along)) % 180


def set_face(rows: Array, body: Array, widths: Array) -> None:
    down = middle(body, MOUTH) - middle(body, EYES)
    set_ellipse(rows, face_centre(body), down, widths * FACE_HEIGHT / 2, widths / 2)
    rows["facing"] = facing_of(body, widths)


def facing_of(body: Array, widths: Array) -> Array:
    """Values of `Facing`, from bodies (n, landmark, 2) and their face widths in pixels."""
    # The ear line, drawn from the person's right to their left, runs to the image's right if they face the camera.
    upright = middle(body, SHOULDERS) - middle(body, EARS)
    rightward = np.stack([upright[:, 1], -upright[:, 0]], axis=1) / np.maximum(length(upright), 1e-6)[:, None]
    toward = ((body[:, EARS[LEFT]] - body[:, EARS[RIGHT]]) * rightward).sum(axis=1) / widths
    aside = ((body[:, NOSE] - middle(body, EARS)) * rightward).sum(axis=1) / widths
    return np.select(
        [toward < -np.abs(aside), aside > TURNED, aside < -TURNED],
        [Facing.AWAY, Facing.RIGHT, Facing.LEFT],
        Facing.FRONT,
    )


def set_torso(rows: Array, body: Array, widths: Array) -> None:
    neck, hips = middle(body, SHOULDERS), middle(body, HIPS)
    breadth = np.maximum(span(body, SHOULDERS), _NARROWEST_TORSO * widths)
    set_ellipse(rows, (neck + hips) / 2, hips - neck, TORSO_ALONG * length(hips - neck), TORSO_ACROSS * breadth)


def neck_of(torsos: Array, faces: Array) -> tuple[Array, Array, Array]:
    """From rows of tracks: the point between the shoulders, the vector on to the hips, and the shoulders' width."""
    angles = np.radians(torsos["angle"])
    major, minor = (
        np.stack([np.cos(angles), np.sin(angles)], axis=1),
        np.stack([-np.sin(angles), np.cos(angles)], axis=1),
    )
    away = torsos["centre"] - faces["centre"]
    is_tall = (np.abs((major * away).sum(axis=1)) >= np.abs((minor * away).sum(axis=1)))[:, None]
    down, (along, across) = (
        np.where(is_tall, major, minor),
        np.where(is_tall, torsos["axes"], torsos["axes"][:, ::-1]).T,
    )
    down *= (np.sign((down * away).sum(axis=1)) * along / TORSO_ALONG)[:, None]
    return torsos["centre"] - down / 2, down, across / TORSO_ACROSS


def rows_of_hands(rows: Array, hands: Array, sizes: Array) -> Array:
    """Rows of tracks, filled in from as many rows of hand evidence."""
    _set_hand(rows, hands["points"].astype(float))
    rows["tracklet"], rows["source"] = hands["tracklet"], np.where(hands["detected"], Origin.DETECTED, Origin.TRACKED)
    rows["state"] = np.where(share_inside(rows, sizes) >= A_THIRD, State.VISIBLE, State.OUTSIDE)
    return rows


def _set_hand(rows: Array, hands: Array) -> None:
    centres, wrists = hand_centre(hands), hands[:, WRIST]
    offsets = hands - centres[:, None]
    x, y = offsets[..., 0], offsets[..., 1]
    angle = np.arctan2(2 * (x * y).sum(axis=1), (x * x - y * y).sum(axis=1)) / 2
    cos, sin = np.cos(angle), np.sin(angle)
    flesh = _FLESH * hand_length(hands)
    along = np.ptp(x * cos[:, None] + y * sin[:, None], axis=1) / 2 + flesh
    across = np.ptp(y * cos[:, None] - x * sin[:, None], axis=1) / 2 + flesh
    set_ellipse(rows, centres, np.stack([cos, sin], axis=1), along, across)
    tips = hands[:, FINGERTIPS]
    rows["wrist"], rows["tip"] = wrists, tips[np.arange(len(tips)), length(tips - wrists[:, None]).argmax(axis=1)]


def set_arm_end(rows: Array, centres: Array, wrists: Array, widths: Array) -> None:
    """A hand of the usual size for faces `widths` pixels wide, where its fingers are unknown."""
    along, across = (axis * HAND_LENGTH * widths for axis in _HAND_AXES)
    set_ellipse(rows, centres, centres - wrists, along, across)
    rows["wrist"] = wrists


def face_widths(rows: Array) -> Array:
    """For each row of whole people's tracks, that person's face width: by the face, or failing that by a hand."""
    axes = rows["axes"].reshape(-1, len(Part), 2)
    by_hand = np.fmax(axes[:, Part.LEFT_HAND, 0], axes[:, Part.RIGHT_HAND, 0])
    return np.repeat(2 * np.where(axes[:, Part.FACE, 1] > 0, axes[:, Part.FACE, 1], by_hand), len(Part))


def share_inside(rows: Array, sizes: Array) -> Array:
    """The share of each ellipse that lies in the image."""
    angle = np.radians(rows["angle"])[:, None]
    along, across = rows["axes"][:, :1] * _ALONG, rows["axes"][:, 1:] * _ACROSS
    x = rows["centre"][:, :1] + along * np.cos(angle) - across * np.sin(angle)
    y = rows["centre"][:, 1:] + along * np.sin(angle) + across * np.cos(angle)
    return ((x >= 0) & (x < sizes[:, :1]) & (y >= 0) & (y < sizes[:, 1:])).mean(axis=1)
