"""The search region around one person, cut to a fixed scale. Lengths in it are in face widths from the face."""

from functools import cache, cached_property
from typing import NamedTuple

import cv2
import numpy as np

from handspan.model.constants import Constants
from handspan.model.geometry import Array, Crop
from handspan.video.image import Image

PIXELS_A_FACE = 14
# The upper-body box, head and shoulders down to the waist, and how far the search region starts above the face.
BOX_WIDTH, BOX_HEIGHT, ABOVE_FACE = 3.0, 4.0, 1.4
SMALLEST_BLOB = 0.04  # square face widths


class Ellipse(NamedTuple):
    x: float
    y: float
    a: float
    b: float
    angle: float  # radians

    def distances(self, points: Array) -> Array:
        """Squared, in the ellipse's own axes: at most 1 inside it."""
        cos, sin = np.cos(self.angle), np.sin(self.angle)
        turned = (points - (self.x, self.y)) @ np.array([[cos / self.a, -sin / self.b], [sin / self.a, cos / self.b]])
        return turned[:, 0] ** 2 + turned[:, 1] ** 2


HEAD = Ellipse(0, 0, 0.68, 0.5, np.pi / 2)


class Layout:
    """What is the same for every view of one size."""

    def __init__(self, constants: Constants) -> None:
        width, height = BOX_WIDTH * constants.region_width, BOX_HEIGHT * constants.region_height
        self.pixels = 2 * round(max(width, height) * PIXELS_A_FACE / 2)
        self.side = self.pixels / PIXELS_A_FACE
        margin = round((self.side - width) / 2 * PIXELS_A_FACE)
        self.cut = np.s_[: round(height * PIXELS_A_FACE), margin : self.pixels - margin]
        rows, columns = (axis[self.cut] for axis in np.indices((self.pixels, self.pixels)))
        self.points = np.stack([columns - self.pixels / 2, rows - ABOVE_FACE * PIXELS_A_FACE], axis=-1) / PIXELS_A_FACE
        self.origin = self.points[0, 0]
        self.cheeks = self.mask(Ellipse(0, 0.05, 0.45, 0.34, np.pi / 2))
        self.head_and_neck = self.mask(Ellipse(0, -0.1, 0.9, 0.62, np.pi / 2), Ellipse(0, 0.75, 0.6, 0.42, np.pi / 2))
        self.person = self.mask(Ellipse(0, 2.4, 3.5, 3.0, np.pi / 2))

    def mask(self, *ellipses: Ellipse) -> Array:
        mask = np.zeros(self.points.shape[:2], np.uint8)
        for x, y, a, b, angle in ellipses:
            centre = ((x - self.origin[0]) * PIXELS_A_FACE, (y - self.origin[1]) * PIXELS_A_FACE)
            cv2.ellipse(
                mask, (centre, (2 * a * PIXELS_A_FACE, 2 * b * PIXELS_A_FACE), np.degrees(angle)), (1,), cv2.FILLED
            )
        return mask


layout_for = cache(Layout)


class View:
    def __init__(self, image: Image, face: Array, width: float, layout: Layout) -> None:
        self.layout, self.face, self.width = layout, face, width
        crop = Crop(float(face[0]), float(face[1]) + (layout.side / 2 - ABOVE_FACE) * width, layout.side * width)
        self.foot = (image.size[1] - float(face[1])) / width  # where the image ends, below the face
        self.rgb = image.crop(crop, layout.pixels, brighten=False)[layout.cut]

    @cached_property
    def hsv(self) -> Array:
        """Read as BGR, which puts red at two thirds of the hue axis instead of splitting it between the ends."""
        return cv2.cvtColor(self.rgb, cv2.COLOR_BGR2HSV_FULL)


class Blob(NamedTuple):
    ellipse: Ellipse
    area: float
    holds_face: bool


def blobs_of(mask: Array, layout: Layout) -> list[Blob]:
    """An ellipse for each large enough contour of a mask."""
    face = tuple((-layout.origin * PIXELS_A_FACE).tolist())
    blobs = []
    for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if (inner := cv2.contourArea(contour)) >= SMALLEST_BLOB * PIXELS_A_FACE**2:
            area = (
                inner + cv2.arcLength(contour, True) / 2
            ) / PIXELS_A_FACE**2  # a contour runs through its rim pixels
            m = cv2.moments(contour)
            x, y = layout.origin + np.array([m["m10"], m["m01"]]) / m["m00"] / PIXELS_A_FACE
            spreads = (m[name] / m["m00"] / PIXELS_A_FACE**2 for name in ("mu20", "mu11", "mu02"))
            blobs.append(Blob(ellipse_of(x, y, *spreads), area, cv2.pointPolygonTest(contour, face, False) >= 0))
    return sorted(blobs, key=lambda blob: -blob.area)


def ellipse_of(x: float, y: float, xx: float, xy: float, yy: float) -> Ellipse:
    """The filled ellipse with these second moments: each semi-axis is twice the root of an eigenvalue."""
    mean, half_gap = (xx + yy) / 2, (xy**2 + (xx - yy) ** 2 / 4) ** 0.5
    least = (0.25 / PIXELS_A_FACE) ** 2
    a, b = (2 * max(value, least) ** 0.5 for value in (mean + half_gap, mean - half_gap))
    return Ellipse(float(x), float(y), a, b, float(np.arctan2(2 * xy, xx - yy) / 2))
