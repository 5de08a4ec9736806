"""Logistic models that turn features into probabilities. `python -m fitting.confidence` fits them.

A model lists a weight for every feature that the solver gives it. The weight is 0 where the fit had no use for one.
"""

import json
from collections.abc import Collection
from functools import cache
from pathlib import Path

import numpy as np

from handspan.model.geometry import Array

FILE = Path(__file__).with_name("calibration.json")


@cache
def models() -> dict[str, dict[str, float]]:
    """By the model's name, its `bias` and the weight of each feature."""
    return json.loads(FILE.read_text())


def weights_for(model: str, features: Collection[str]) -> dict[str, float]:
    """A model's weights, if they were fitted to exactly these features. Any other would be silently miscalibrated."""
    weights = models()[model]
    fitted = weights.keys() - {"bias"}
    if fitted != set(features):
        unknown, missing = sorted(set(features) - fitted), sorted(fitted - set(features))
        raise ValueError(
            f"The model {model} was fitted to other features (unknown: {unknown}, not supplied: {missing}). "
            "Fit it again with `python -m fitting.confidence`."
        )
    return weights


def probability(model: str, rows: Array, features: dict[str, Array]) -> Array:
    """One for each of `rows`, which fitting uses to find their labels. A feature's NaN counts as 0."""
    weights = weights_for(model, features)
    logits = np.full(len(rows), weights["bias"], float)
    for name, values in features.items():
        if weights[name]:
            logits += weights[name] * np.nan_to_num(values.astype(float))
    return 1 / (1 + np.exp(-logits))
