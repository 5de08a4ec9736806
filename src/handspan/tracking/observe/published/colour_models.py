"""Which pixels are skin: by the fixed rule of 2016, or by the learning model of 2010."""

from typing import Annotated, Any, NamedTuple

import cv2
import numpy as np

from handspan.model.geometry import Array
from handspan.tracking.observe.published.view import Ellipse, View


class SkinModelParameters(NamedTuple):
    """The learning model of skin colour. All but the bins and `likely` apply only without `paper`."""

    bins: Annotated[tuple[int, int], "Bins of hue, and of saturation"] = (64, 32)
    likely: Annotated[int, "Chance above which a pixel is skin, of 255"] = 127
    blur: Annotated[float, "Standard deviation by which the skin's colours are spread, in bins"] = 1.0
    skin_per_face: Annotated[float, "Skin that a person shows, in areas of the cheeks that are learned from"] = 7
    unseen_colour: Annotated[float, "Share of the background that every colour is taken to have at least"] = 8.5e-5
    darkest: Annotated[float, "Least brightness of skin, as a share of the face's"] = 0.45


SKIN_MODEL = SkinModelParameters()


def skin_rule(rgb: Array) -> Array:
    """RGB-H-CbCr (Rahman, Wei and See 2006), with hue from 0 to 255."""
    red, green, blue = cv2.split(rgb.astype(np.int16))
    spread = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)
    daylight = (red > 95) & (green > 40) & (blue > 20) & (spread > 15) & (red - green > 15) & (red > blue)
    flash = (red > 220) & (green > 210) & (blue > 170) & (abs(red - green) <= 15) & (red > blue) & (green > blue)
    _, cr, cb = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb).astype(np.float32))
    chroma = (cr <= 1.5862 * cb + 20) & (cr >= 0.3448 * cb + 76.2069) & (cr >= -4.5652 * cb + 234.5652)
    chroma &= (cr <= -1.15 * cb + 301.75) & (cr <= -2.2857 * cb + 432.85)
    hue = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV_FULL)[..., 0]
    return ((daylight | flash) & chroma & ((hue < 25) | (hue > 230))).astype(np.uint8)


class SkinModel:
    """P(skin | hue, saturation) by Bayes' rule, from running shares of skin and of all pixels (equations 1 to 7).

    Unless `paper` is set, it learns from the face alone, so that it cannot drift onto a background; spreads what it
    learns to nearby colours, since hands are never quite the face's; and rules out pixels far darker than the face.
    """

    def __init__(self, rate: float, paper: bool, state: Any = None) -> None:
        self._rate, self._paper = rate, paper
        self._shares: Array | None = np.array(state[0], np.float32) if state else None
        self._light: float = state[1] if state else 0.0

    def state(self) -> Any:
        return None if self._shares is None else (self._shares, self._light)

    def chances(self, view: View) -> Array:
        """For each pixel, 0 to 255."""
        if self._shares is None:
            self._count(view, view.layout.cheeks if self._paper else view.layout.person)
        assert self._shares is not None
        skin, everything = self._shares
        if self._paper:
            table = skin / (everything + 1e-9)
        else:
            skin = SKIN_MODEL.skin_per_face * cv2.GaussianBlur(skin, (0, 0), SKIN_MODEL.blur)
            table = skin / (skin + everything + SKIN_MODEL.unseen_colour)
        chances: Array = cv2.calcBackProject([view.hsv], [0, 1], table, [0, 256, 0, 256], 255)
        return chances if self._paper else chances * (view.hsv[..., 2] > SKIN_MODEL.darkest * self._light)

    def learn(self, view: View, chances: Array, parts: list[Ellipse]) -> None:
        """From one more view, given its `chances` and where the head and hands were found in it."""
        skin = view.layout.mask(*parts) if self._paper else (chances > SKIN_MODEL.likely) & view.layout.person
        self._count(view, skin)

    def _count(self, view: View, parts: Array) -> None:
        skin = parts if self._paper else view.layout.cheeks
        # Skin must not count against itself as background, or bare arms would rule out their own colour.
        rest = None if self._paper else 1 - (parts | view.layout.head_and_neck)
        counts = [cv2.calcHist([view.hsv], [0, 1], mask, SKIN_MODEL.bins, [0, 256, 0, 256]) for mask in (skin, rest)]
        shares, light = np.array(counts) / np.float32(parts.size), cv2.mean(view.hsv, view.layout.cheeks)[2]
        if self._shares is None:
            self._shares, self._light = shares, light
        else:
            self._shares = self._shares + np.float32(self._rate) * (shares - self._shares)
            self._light += self._rate * (light - self._light)
