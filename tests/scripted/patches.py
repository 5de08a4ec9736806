"""A stand-in for the patch network that knows only colours, and nothing of hands until it is taught."""

import cv2
import numpy as np

from handspan.networks.patches import CELLS, Patches

SWATCHES = np.stack(np.meshgrid(*[np.linspace(20, 235, 5)] * 3), axis=-1).reshape(-1, 3).astype(np.float32)


class ColourNetwork:
    def __init__(self):
        self.frames = []  # one for each crop that it was shown

    def describe(self, image, crop, shown):
        self.frames.append(image.frame)
        colours = cv2.resize(image.crop(crop, 4 * CELLS), (CELLS, CELLS), interpolation=cv2.INTER_AREA).reshape(
            -1, 1, 3
        )
        features = np.exp(-((colours - SWATCHES) ** 2).sum(axis=2) / 50**2)
        return Patches(features, np.full((2, CELLS**2), -6, np.float32), np.zeros((2, CELLS**2, 2, 2), np.float32))
