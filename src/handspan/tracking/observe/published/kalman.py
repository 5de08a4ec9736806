"""A constant-velocity Kalman filter, for coordinates that move independently under the same noise."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from handspan.model.geometry import Array


class KalmanParameters(NamedTuple):
    """The published methods' filter on a hand's motion."""

    acceleration: Annotated[float, "Standard deviation of acceleration, in face widths a squared frame"] = 0.05
    measurement: Annotated[float, "Standard deviation of a measurement, in face widths"] = 0.06
    first_variance: Annotated[float, "Variance of a new hand's position and velocity, in those units squared"] = 0.01
    damping: Annotated[
        float, "Factor on the velocity each frame, without `paper`: hands stop sooner than they drift"
    ] = 0.7


KALMAN = KalmanParameters()
_FIRST_COVARIANCE = (KALMAN.first_variance, 0.0, KALMAN.first_variance)


class Kalman:
    def __init__(self, position: Any, velocity: Any = None, covariance: Any = _FIRST_COVARIANCE) -> None:
        self.position = np.array(position, float)
        self.velocity = np.zeros_like(self.position) if velocity is None else np.array(velocity, float)
        self._covariance = tuple(covariance)  # of position, of both, and of velocity

    def state(self) -> Any:
        return self.position, self.velocity, self._covariance

    def predict(self, damping: float = 1.0) -> Array:
        (pp, pv, vv), noise = self._covariance, KALMAN.acceleration**2
        self.velocity = self.velocity * damping
        self.position = self.position + self.velocity
        self._covariance = pp + 2 * pv + vv + noise / 4, pv + vv + noise / 2, vv + noise
        return self.position

    def correct(self, measured: Any) -> None:
        pp, pv, vv = self._covariance
        total, innovation = pp + KALMAN.measurement**2, measured - self.position
        self.position, self.velocity = self.position + pp / total * innovation, self.velocity + pv / total * innovation
        self._covariance = pp - pp * pp / total, pv - pp * pv / total, vv - pv * pv / total
