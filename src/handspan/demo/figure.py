"""A person drawn simply, yet well enough for the networks. Lengths are in face widths."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from handspan.model.geometry import Array
from handspan.model.skeleton import LEFT, RIGHT, hand_centre

Colour = tuple[float, float, float]
Point = tuple[float, float]
SHOULDER, UPPER_ARM, FOREARM = (1.0, 1.25), 1.75, 1.6
SUBPIXEL = 4  # bits
# A left hand with its palm to the viewer, fingers up, in the hand network's order.
HAND = 1.12 * np.array(
    [
        (0, 0),
        *[(-0.14, -0.08), (-0.26, -0.2), (-0.34, -0.33), (-0.42, -0.43)],
        *[(-0.14, -0.48), (-0.19, -0.68), (-0.21, -0.8), (-0.23, -0.91)],
        *[(-0.02, -0.51), (-0.02, -0.73), (-0.02, -0.87), (-0.02, -0.99)],
        *[(0.09, -0.48), (0.13, -0.68), (0.15, -0.81), (0.16, -0.92)],
        *[(0.18, -0.42), (0.26, -0.56), (0.3, -0.66), (0.33, -0.75)],
    ]
)


@dataclass(frozen=True)
class Look:
    skin: Colour
    hair: Colour
    shirt: Colour
    trousers: Colour = (52, 58, 78)
    gloves: Colour | None = None


@dataclass(frozen=True)
class Figure:
    """A person facing the camera, whose left is the image's right; or, if `away`, their back in the same outline."""

    look: Look
    face: Point  # pixels
    width: float  # of the face, in pixels
    wrists: tuple[Point, Point]  # left and right, from the face
    behind_back: tuple[bool, bool] = (False, False)
    away: bool = False

    def to_pixels(self, points: Array | Point) -> Array:
        return np.array(self.face) + np.asarray(points) * self.width

    def arm(self, side: int) -> Array:
        """Shoulder, elbow and wrist. An arm that reaches toward the camera looks shorter."""
        outward = 1 if side == LEFT else -1
        shoulder, wrist = np.array([outward * SHOULDER[0], SHOULDER[1]]), np.array(self.wrists[side])
        reach = math.dist(shoulder, wrist) / (UPPER_ARM + FOREARM)
        hanging = shoulder + np.array([outward * 0.3, 0.95]) * UPPER_ARM
        straight = min(max(reach - 0.45, 0) / 0.55, 1) ** 2
        return np.array([shoulder, hanging + straight * ((shoulder + wrist) / 2 - hanging), wrist])

    def hand(self, side: int) -> Array:
        _, elbow, wrist = self.arm(side)
        forward = (wrist - elbow) / max(math.dist(wrist, elbow), 1e-6)
        across = np.array([-forward[1], forward[0]]) * (1 if side == LEFT else -1)
        return wrist + HAND[:, :1] * across - HAND[:, 1:] * forward

    def hand_centre(self, side: int) -> Array:
        return self.to_pixels(hand_centre(self.hand(side)))


class Pen:
    def __init__(self, rgb: Array, figure: Figure) -> None:
        self._rgb, self._figure = rgb, figure

    def _fixed(self, points: Array | Point) -> Array:
        return np.round(self._figure.to_pixels(points) * 2**SUBPIXEL).astype(np.int32)

    def shape(self, points: Array | list[Point], colour: Colour) -> None:
        cv2.fillPoly(self._rgb, [self._fixed(np.array(points))], colour, cv2.LINE_AA, SUBPIXEL)

    def oval(self, centre: Array | Point, radii: Point, colour: Colour, turn: Point = (0, 360)) -> None:
        angles = np.radians(np.linspace(*turn, 32))
        self.shape(np.asarray(centre) + np.stack([np.cos(angles), np.sin(angles)], axis=1) * radii, colour)

    def limb(self, start: Array | Point, end: Array | Point, radii: Point, colour: Colour) -> None:
        """A tapering stroke with round ends."""
        along = math.atan2(end[1] - start[1], end[0] - start[0])
        angles = along + np.linspace(np.pi / 2, 3 * np.pi / 2, 9)
        arc = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        self.shape(np.concatenate([np.asarray(start) + arc * radii[0], np.asarray(end) - arc * radii[1]]), colour)

    def rounded_limb(self, start: Array | Point, end: Array | Point, radii: Point, colour: Colour) -> None:
        for share, light in ((1.0, 0.72), (0.82, 0.9), (0.55, 1.0)):
            self.limb(start, end, (radii[0] * share, radii[1] * share), _lit(colour, light))


def draw_body(rgb: Array, figure: Figure) -> None:
    pen, look = Pen(rgb, figure), figure.look
    for side in (LEFT, RIGHT):
        if figure.behind_back[side]:
            _draw_upper_arm(pen, figure, side)
            _draw_forearm(pen, figure, side)
    for x in (-1, 1):
        pen.rounded_limb((0.46 * x, 4.3), (0.55 * x, 6.9), (0.5, 0.36), look.trousers)
        pen.rounded_limb((0.55 * x, 6.9), (0.58 * x, 9.3), (0.36, 0.26), look.trousers)
        pen.oval((0.66 * x, 9.6), (0.4, 0.22), (35, 30, 28))
    half = np.array([(0.3, 0.82), (1.05, 1.05), (1.08, 1.9), (0.88, 3.1), (0.98, 4.3)])
    for breadth, light in ((1.0, 0.8), (0.88, 0.92), (0.66, 1.0)):
        pen.shape(np.concatenate([half, half[::-1] * (-1, 1)]) * (breadth, 1), _lit(look.shirt, light))
    if not figure.away:
        pen.limb((0, 1.1), (0, 4.25), (0.015, 0.015), _lit(look.shirt, 0.7))
        for y in np.arange(1.5, 4.2, 0.6):
            pen.oval((0.07, y), (0.04, 0.04), (235, 232, 225))
    pen.limb((0, 0.4), (0, 0.86), (0.27, 0.3), _lit(look.skin, 0.82))
    (_draw_back_of_head if figure.away else _draw_head)(pen, look)


def draw_arms(rgb: Array, figure: Figure) -> None:
    for draw in (_draw_upper_arm, _draw_forearm):
        for side in (LEFT, RIGHT):
            if not figure.behind_back[side]:
                draw(Pen(rgb, figure), figure, side)


def _lit(colour: Colour, light: float) -> Colour:
    return colour[0] * light, colour[1] * light**1.1, colour[2] * light**1.1


def _draw_head(pen: Pen, look: Look) -> None:
    pen.oval((0, -0.22), (0.57, 0.62), look.hair)
    for x in (-1, 1):
        pen.oval((0.5 * x, 0.02), (0.08, 0.15), _lit(look.skin, 0.85))
    for share, light in ((1.0, 0.86), (0.92, 0.94), (0.78, 1.0)):
        pen.oval((0, 0.03), (0.5 * share, 0.68 * share), _lit(look.skin, light))
    pen.oval((0, -0.38), (0.5, 0.38), look.hair, (175, 365))
    for x in (-1, 1):
        pen.oval((0.21 * x, -0.08), (0.14, 0.085), _lit(look.skin, 0.85))
        pen.oval((0.21 * x, -0.07), (0.1, 0.045), (240, 238, 232))
        pen.oval((0.21 * x, -0.07), (0.048, 0.048), (50, 36, 28))
        pen.limb((0.1 * x, -0.2), (0.33 * x, -0.21), (0.028, 0.018), look.hair)
    pen.shape([(0, -0.05), (0.09, 0.19), (0, 0.23), (-0.09, 0.19)], _lit(look.skin, 0.84))
    pen.oval((0, 0.39), (0.17, 0.055), (look.skin[0] * 0.8, look.skin[1] * 0.52, look.skin[2] * 0.6))
    pen.limb((-0.16, 0.385), (0.16, 0.385), (0.008, 0.008), (80, 35, 35))


def _draw_back_of_head(pen: Pen, look: Look) -> None:
    for x in (-1, 1):
        pen.oval((0.54 * x, 0.02), (0.08, 0.15), _lit(look.skin, 0.85))
    for share, light in ((1.0, 0.8), (0.85, 1.0), (0.5, 1.15)):
        pen.oval((0, -0.14), (0.56 * share, 0.7 * share), _lit(look.hair, light))


def _draw_upper_arm(pen: Pen, figure: Figure, side: int) -> None:
    shoulder, elbow, _ = figure.arm(side)
    pen.rounded_limb(shoulder, elbow, (0.33, 0.28), figure.look.shirt)


def _draw_forearm(pen: Pen, figure: Figure, side: int) -> None:
    _, elbow, wrist = figure.arm(side)
    hand, skin = figure.hand(side), figure.look.gloves or figure.look.skin
    pen.rounded_limb(elbow, wrist, (0.25, 0.16), figure.look.skin)
    pen.rounded_limb(elbow, elbow + 0.35 * (wrist - elbow), (0.28, 0.24), figure.look.shirt)
    for grow, light in ((0.014, 0.68), (0.0, 0.9), (-0.022, 1.0)):
        for finger in hand[1:].reshape(5, 4, 2):
            pen.limb(hand[0], finger[0], (0.14 + grow, 0.07 + grow), _lit(skin, light))
            for joint in range(3):
                radius = 0.062 - 0.006 * joint + grow
                pen.limb(finger[joint], finger[joint + 1], (radius, radius - 0.006), _lit(skin, light))
        pen.shape(hand[[0, 1, 2, 5, 9, 13, 17]], _lit(skin, light))
    for start, end in (((2, 5), (0, 0)), ((5, 9), (17, 0))):
        pen.limb(
            hand[list(start)].mean(axis=0),
            0.8 * hand[list(end)].mean(axis=0) + 0.2 * hand[9],
            (0.006, 0.006),
            _lit(skin, 0.85),
        )
