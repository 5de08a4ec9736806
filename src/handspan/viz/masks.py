"""Painting faces out. A solid colour, since blurring and pixelating can be undone."""

import cv2
import numpy as np

from handspan.model.geometry import Array

WIDER = 0.95  # a mask's half width, in face widths: nearly twice the face's own
TALLER = 1.3
LONGER_S = 0.25  # before and after each sighting
GREY = (120, 124, 132)


class Masks:
    def __init__(self, faces: Array, times: Array) -> None:
        """`faces` has rows of frame, x, y and width."""
        self._faces, self._times = faces[np.argsort(faces[:, 0], kind="stable")], times
        self._moments = times[self._faces[:, 0].astype(int)]

    def draw(self, rgb: Array, frame: int) -> None:
        now = self._times[frame]
        near = slice(*self._moments.searchsorted([now - LONGER_S, now + LONGER_S]))
        # A face that the detector lost may have moved on since, so older sightings are masked wider.
        radii = self._faces[near, 3] * (WIDER + 0.3 * np.abs(self._moments[near] - now) / LONGER_S)
        for (x, y), radius in zip(self._faces[near, 1:3].tolist(), radii.tolist(), strict=True):
            cv2.ellipse(rgb, (round(x), round(y)), (round(radius), round(TALLER * radius)), 0, 0, 360, GREY, cv2.FILLED)
