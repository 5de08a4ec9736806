"""Logistic models that turn signs into probabilities. `python -m fitting.confidence` fits them."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from handspan.model.geometry import Array

FILE = Path(__file__).with_name("calibration.json")


@cache
def models() -> dict[str, dict[str, float]]:
    return json.loads(FILE.read_text())


def logit(chances: Array) -> Array:
    kept = np.clip(chances.astype(float), 0.01, 0.99)
    return np.log(kept / (1 - kept))


def probability(model: str, rows: Array, signs: dict[str, Array]) -> Array:
    """One for each of `rows`, which fitting uses to find their labels."""
    weights = models()[model]
    logits = np.full(len(rows), weights["bias"], float)
    for name, values in signs.items():
        logits += weights.get(name, 0.0) * np.nan_to_num(values.astype(float))
    return 1 / (1 + np.exp(-logits))
