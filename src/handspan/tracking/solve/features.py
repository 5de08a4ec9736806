"""Features that several models and costs share."""

from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.geometry import Array, depth_inside


class FeatureScales(NamedTuple):
    """Scales of the features behind a hand's confidence. Changing one calls for fitting the models again."""

    smoothing_s: Annotated[float, "time over which a noisy feature is averaged"] = 0.4
    presence_s: Annotated[float, "time over which the share of frames with or without a hand is taken"] = 1.0
    edge_reach: Annotated[float, "face widths from the image's edge within which a hand is near it"] = 0.7
    face_reach: Annotated[float, "face widths from the face over which a hand counts as at it"] = 1.5
    most_speed: Annotated[float, "face widths a second above which a hand counts as no faster"] = 20.0
    most_margin: Annotated[float, "lead in cost above which an assignment counts as no surer"] = 4.0
    most_offset: Annotated[float, "face widths from the arm's end above which a hand counts as no further"] = 2.0
    surest_score: Annotated[tuple[float, float], "range that a network's probability is kept to"] = (0.01, 0.99)


FEATURES = FeatureScales()


def logit(chances: Array) -> Array:
    kept = np.clip(chances.astype(float), *FEATURES.surest_score)
    return np.log(kept / (1 - kept))


def closeness(distances: Array, scale: Array | float) -> Array:
    """1 at no distance, falling as a Gaussian to 0.37 at `scale`."""
    return np.exp(-((distances / scale) ** 2))


def near_edge(centres: Array, sizes: Array, widths: Array) -> Array:
    """0 well inside the image, rising to 1 just outside it. `widths` are of the face, in pixels."""
    return np.clip(FEATURES.edge_reach - depth_inside(centres, sizes) / widths, 0, 1)


def unusual_pose(usualness: Array) -> Array:
    """From the pose maps' 0 to 255: 1 where a joint was never seen, and 0 where it is seen most."""
    return 1 - np.log1p(usualness) / np.log(256)
