"""Logistic models that turn signs into probabilities."""

from dataclasses import dataclass

import numpy as np

from handspan.model.geometry import Array


@dataclass
class Logistic:
    bias: float
    weights: dict[str, float]

    def __call__(self, rows: Array, **signs: Array) -> Array:
        """The probability for each of `rows`, which fitting uses to find their labels."""
        logits = np.full(len(rows), self.bias)
        for name, weight in self.weights.items():
            logits += weight * signs[name]
        return 1 / (1 + np.exp(-logits))


FOLLOWED_IS_RIGHT = Logistic(0.0, {"score": 2.0, "margin": 1.0, "at_edge": -2.0})
ARM_END_IS_VISIBLE = Logistic(-5.68, {"skin": 4.87, "skin_of_late": 3.61, "elbow_heat": 4.09, "edge": -9.79})
