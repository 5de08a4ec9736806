"""The search region around one person, cut to a fixed scale. Lengths in it are in face widths from the face."""

from functools import cache, cached_property
from typing import Annotated, NamedTuple

import cv2
import numpy as np

from handspan.model.constants import Constants
from handspan.model.geometry import Array, Crop
from handspan.video.image import Image

Oval = tuple[float, float, float]


class SearchRegionParameters(NamedTuple):
    """The published methods' region around a person.

    An oval is given as its centre's depth below the face, half its height and half its width.
    """

    pixels_a_face: Annotated[int, "Scale of the region, in pixels a face width"] = 14
    box: Annotated[tuple[float, float], "Width and height of the box from head to waist, in face widths"] = (3.0, 4.0)
    above_face: Annotated[float, "Height of the region's top above the face, in face widths"] = 1.4
    smallest_blob: Annotated[float, "Least area of a blob of skin, in square face widths"] = 0.04
    face: Annotated[Oval, "The face's oval in the support map, in face widths"] = (0, 0.68, 0.5)
    cheeks: Annotated[Oval, "The oval from which skin colour is learned, in face widths"] = (0.05, 0.45, 0.34)
    head: Annotated[Oval, "The oval whose skin is the head's, in face widths"] = (-0.1, 0.9, 0.62)
    neck: Annotated[Oval, "The oval whose skin is the neck's, in face widths"] = (0.75, 0.6, 0.42)
    person: Annotated[Oval, "The oval within which skin is not learned as background, in face widths"] = (2.4, 3.5, 3.0)


SEARCH_REGION = SearchRegionParameters()
PIXELS_A_FACE = SEARCH_REGION.pixels_a_face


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


def _upright(oval: Oval) -> Ellipse:
    return Ellipse(0, *oval, np.pi / 2)


HEAD = _upright(SEARCH_REGION.face)


class Layout:
    """What is the same for every view of one size."""

    def __init__(self, constants: Constants) -> None:
        width, height = SEARCH_REGION.box[0] * constants.region_width, SEARCH_REGION.box[1] * constants.region_height
        self.pixels = 2 * round(max(width, height) * PIXELS_A_FACE / 2)
        self.side = self.pixels / PIXELS_A_FACE
        margin = round((self.side - width) / 2 * PIXELS_A_FACE)
        self.cut = np.s_[: round(height * PIXELS_A_FACE), margin : self.pixels - margin]
        rows, columns = (axis[self.cut] for axis in np.indices((self.pixels, self.pixels)))
        self.points = (
            np.stack([columns - self.pixels / 2, rows - SEARCH_REGION.above_face * PIXELS_A_FACE], axis=-1)
            / PIXELS_A_FACE
        )
        self.origin = self.points[0, 0]
        self.cheeks = self.mask(_upright(SEARCH_REGION.cheeks))
        self.head_and_neck = self.mask(_upright(SEARCH_REGION.head), _upright(SEARCH_REGION.neck))
        self.person = self.mask(_upright(SEARCH_REGION.person))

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
    """The search region of one person on one image."""

    def __init__(self, image: Image, face: Array, width: float, layout: Layout) -> None:
        self.layout, self.face, self.width = layout, face, width
        crop = Crop(
            float(face[0]), float(face[1]) + (layout.side / 2 - SEARCH_REGION.above_face) * width, layout.side * width
        )
        self.bottom = (image.size[1] - float(face[1])) / width  # where the image ends, below the face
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
        if (inner := cv2.contourArea(contour)) >= SEARCH_REGION.smallest_blob * PIXELS_A_FACE**2:
            # A contour runs through the middle of its rim pixels.
            area = (inner + cv2.arcLength(contour, True) / 2) / PIXELS_A_FACE**2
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
