"""Fits the model that weighs what was learned against the tracker: `python -m fitting.candidates`.

Each hand's candidates compete with each other and with none being right, as in a conditional logit model.
"""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fitting.confidence import accepting_other_features, write_models
from fitting.trials import Trial, altered_trials, real_trials
from handspan.evaluation.score import outcome_of
from handspan.model.tracks import State
from handspan.tracking.solve import calibration
from handspan.tracking.solve.candidates import FIRST_READ, UNSEEN, candidates_in
from handspan.tracking.solve.learned import MODEL

SHRINKAGE = 0.5


class Choice(NamedTuple):
    """One labelled hand. Arrays have an item for each candidate."""

    clip: str
    features: dict[str, np.ndarray]
    usable: np.ndarray
    is_right: np.ndarray


def choices_in(trial: Trial) -> Iterator[Choice]:
    run = trial.run.corrected
    rows, verdicts = run.answered.rows(run.answered.frames), trial.verdicts(learned=False)
    labels = {each.row[["frame", "person", "part"]].item(): each.label for each in verdicts if each.row is not None}
    for found in candidates_in(rows, run.lesson.readings, run.decoded, run.times) if run.lesson else ():
        features = {name: np.broadcast_to(values, found.usable.shape) for name, values in found.features.items()}
        for at in zip(*np.nonzero(found.usable.any(axis=-1)), strict=True):
            if label := labels.get(rows[found.rows[at]][["frame", "person", "part"]].item()):
                each = np.repeat(rows[found.rows[at]], found.usable.shape[-1])
                each["state"], each["state"][UNSEEN] = State.VISIBLE, State.HIDDEN
                for name, points in (("centre", found.centres), ("wrist", found.wrists)):
                    each[name][FIRST_READ:] = points[at][FIRST_READ:]
                is_right = np.array([outcome_of(label, row) in ("hit", "absent") for row in each])
                yield Choice(trial.clip, {name: features[name][at] for name in features}, found.usable[at], is_right)


def fit(choices: Sequence[Choice]) -> dict[str, float]:
    """By Newton's method, with the curvature of the competition alone, which is never negative."""
    clips, features, usable, is_right = zip(*choices, strict=True)
    usable, is_right = np.array(usable), np.array(is_right) & usable
    design = np.array([np.column_stack([np.ones(usable.shape[1]), *each.values()]) for each in features])
    # Hands of one clip are alike, so a long clip counts for less than its hands.
    _, among, counts = np.unique(clips, return_inverse=True, return_counts=True)
    weights = (counts[among] ** -0.3 / np.mean(counts[among] ** -0.3))[:, None]
    fitted = np.zeros(design.shape[2])
    for _ in range(60):
        odds = np.exp(design @ fitted) * usable
        chances = odds / (1 + odds.sum(axis=1, keepdims=True))
        wanted = odds * is_right / np.maximum((odds * is_right).sum(axis=1, keepdims=True), 1e-300)
        slope = np.einsum("hc,hcf->f", weights * (wanted - chances), design) - SHRINKAGE * fitted
        mean = np.einsum("hc,hcf->hf", chances, design)
        flat = design.reshape(-1, len(fitted))
        curvature = (flat.T * (weights * chances).ravel()) @ flat - (weights * mean).T @ mean
        fitted += np.linalg.solve(curvature + SHRINKAGE * np.eye(len(fitted)), slope).clip(-1, 1)
    return dict(zip(["bias", *features[0]], fitted.round(2).tolist(), strict=True))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, accepting_other_features():
        trials = [*real_trials(Path(folder)), *altered_trials(Path(folder))]
        models = calibration.models() | {MODEL: fit([choice for trial in trials for choice in choices_in(trial)])}
    write_models(calibration.FILE, models)
