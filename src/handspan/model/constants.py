"""The constants of the two papers, which `--set NAME=VALUE` changes. Defaults are the papers' values."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields

from handspan.model.errors import HandspanError
from handspan.model.spelling import option


@dataclass(frozen=True)
class Constants:
    # De Beugher, Brône and Goedemé 2016. The first two also bound the images that `psm` looks at.
    region_width: float = 3.5  # of the upper-body box
    region_height: float = 1.8
    dilations: float = 2
    erosions: float = 2
    d_max: float = 0.75  # face widths
    pred_max: float = 5  # frames
    p_th: float = 5  # on maps scaled to 255; 0 turns the maps off
    # Ding, Wang, Chaillou and Pan 2010.
    r: float = 0.05  # the colour model's learning rate
    t: float = 16  # ellipse radii beyond which a pixel gives no support
    rho: float = 4  # the paper says only that it is at least 1
    window: float = 1.1  # major semi-axes

    @classmethod
    def with_changes(cls, changes: Mapping[str, float]) -> Constants:
        limits = {field.name: (0.0, 100.0) for field in fields(cls)} | _LIMITS
        for name, value in changes.items():
            if name not in limits:
                raise HandspanError(f"{option('set')} {name} is unknown. Choose from: {', '.join(limits)}.")
            if not limits[name][0] <= value <= limits[name][1]:
                raise HandspanError(
                    f"{option('set')} {name} is {value:g}. Give a number from {limits[name][0]:g} to "
                    f"{limits[name][1]:g}."
                )
        return cls(**changes)


_LIMITS = {
    "region_width": (1.0, 8.0),
    "region_height": (1.0, 6.0),
    "p_th": (0.0, 255.0),
    "r": (0.0, 1.0),
    "rho": (1.0, math.inf),
    "window": (1.0, 4.0),
}
