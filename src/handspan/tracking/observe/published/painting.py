"""Drawing the published methods' skin masks and support maps over the video."""

import cv2
import numpy as np

from handspan.model.geometry import Array
from handspan.model.settings import Settings
from handspan.model.tracks import Part, State
from handspan.tracking.observe.published.colour_models import SKIN_MODEL
from handspan.tracking.observe.published.psm import support
from handspan.tracking.observe.published.skin import SkinTracker
from handspan.tracking.observe.published.view import HEAD, PIXELS_A_FACE, Ellipse, View, layout_for
from handspan.video.image import Image

CHANNELS = {Part.LEFT_HAND: 0, Part.RIGHT_HAND: 1, Part.FACE: 2}  # red, green and blue, as in the 2010 paper


class Painter:
    """Darkens each image and lights the skin `mask` or the `support` map. Colours are learned as in tracking."""

    def __init__(self, settings: Settings, what: str) -> None:
        self._settings, self._what = settings, what
        self._trackers: dict[int, SkinTracker] = {}

    def __call__(self, image: Image, rows: Array) -> Array:
        rgb, constants = image.rgb() // 4, self._settings.constants
        for face in rows[(rows["part"] == Part.FACE) & (rows["state"] == State.VISIBLE)]:
            view = View(image, face["centre"].astype(float), 2 * float(face["axes"][1]), layout_for(constants))
            own = rows[
                (rows["person"] == face["person"]) & (rows["part"] >= Part.LEFT_HAND) & (rows["state"] == State.VISIBLE)
            ]
            parts = {Part.FACE: HEAD} | {Part(row["part"]): _ellipse_in(view, row) for row in own}
            tracker = self._trackers.setdefault(int(face["person"]), SkinTracker(constants, self._settings.paper))
            layer = self._layer(view, tracker, parts)
            scale = view.width / PIXELS_A_FACE
            back = np.column_stack([np.eye(2) * scale, view.face + view.layout.origin * view.width])
            rgb = cv2.add(rgb, cv2.warpAffine(layer, back, image.size))
        return rgb

    def _layer(self, view: View, tracker: SkinTracker, parts: dict[Part, Ellipse]) -> Array:
        layer = np.zeros_like(view.rgb)
        if self._what == "mask" and self._settings.method == "skin":
            layer[tracker.mask(view) > 0] = 200
            return layer
        chances = tracker.colour.chances(view)
        tracker.colour.learn(view, chances, list(parts.values()))
        if self._what == "mask":
            layer[chances > SKIN_MODEL.likely] = 200
        else:
            channels = support(
                view.layout.points.reshape(-1, 2), chances.ravel(), list(parts.values()), self._settings.constants
            )
            for part, channel in zip(parts, channels, strict=True):
                layer[..., CHANNELS[part]] = channel.reshape(chances.shape)
        return layer


def _ellipse_in(view: View, row: Array) -> Ellipse:
    (x, y), (a, b) = ((row["centre"] - view.face) / view.width).tolist(), (row["axes"] / view.width).tolist()
    return Ellipse(x, y, a, b, float(np.radians(row["angle"])))
