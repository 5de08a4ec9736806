"""A constant-velocity Kalman filter, for coordinates that move independently under the same noise."""

from typing import Any

import numpy as np

from handspan.model.geometry import Array

ACCELERATION, MEASUREMENT = 0.05, 0.06  # standard deviations, in face widths and frames


class Kalman:
    def __init__(self, position: Any, velocity: Any = None, covariance: Any = (0.01, 0.0, 0.01)) -> None:
        self.position = np.array(position, float)
        self.velocity = np.zeros_like(self.position) if velocity is None else np.array(velocity, float)
        self._covariance = tuple(covariance)  # of position, of both, and of velocity

    def state(self) -> Any:
        return self.position, self.velocity, self._covariance

    def predict(self, damping: float = 1.0) -> Array:
        (pp, pv, vv), noise = self._covariance, ACCELERATION**2
        self.velocity = self.velocity * damping
        self.position = self.position + self.velocity
        self._covariance = pp + 2 * pv + vv + noise / 4, pv + vv + noise / 2, vv + noise
        return self.position

    def correct(self, measured: Any) -> None:
        pp, pv, vv = self._covariance
        total, surprise = pp + MEASUREMENT**2, measured - self.position
        self.position, self.velocity = self.position + pp / total * surprise, self.velocity + pv / total * surprise
        self._covariance = pp - pp * pp / total, pv - pp * pv / total, vv - pv * pv / total
