"""Fits the visibility and confidence models on the labelled sets: `python -m fitting.confidence`.

Features are defined so that more of each can only speak one way, and the fit is held to that. With so few clips, this
keeps a model from learning one clip's oddity.

To add a feature, supply it where the solver asks for the model, list it in `FOR` or `FOR_RIGHT` if it speaks for the
outcome, and run this. Until then the solver refuses the model.
"""

import json
import tempfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import product
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd

import handspan
from benchmarks.accuracy import tracked
from benchmarks.material import HEAD_SETS, SETS, clips, heads_of, truth_of
from benchmarks.people import tracked_past_labels
from fitting import head_examples
from fitting.altered import altered
from fitting.heads.folds import DECIDING_MODELS, folds, left_out
from handspan.evaluation.labels import read_labels
from handspan.evaluation.score import judge
from handspan.model.tracks import HANDS, TRACK, Part
from handspan.networks.head_layer import MEMBERS
from handspan.run import internals
from handspan.runs.solving import solve_blocks
from handspan.tracking.solve import calibration

VISIBILITY, BY_FACES = "arm_end_is_visible", "face_is_right"
# The features that speak for a model's outcome. Every other speaks against it.
FOR = {
    VISIBILITY: {"skin", "recent_skin", "elbow_heat", "wrist_heat", "peak"},
    "tracklet_is_someone": {"head", "box", "face", "body", "times_seen"},
    "head_is_away": {"back", "no_face", "turned_landmarks", "low_face_heat", "turned_shoulders"},
}
FOR_RIGHT = {"margin", "far_outside"}
SHRINKAGE = 0.15


class Clip(NamedTuple):
    run: handspan.Run
    truth: Path
    group: str  # clips of one source video count as one when left out


def labelled_clips(work: Path) -> list[Clip]:
    return [Clip(tracked(clip, work), truth_of(clip), clip.stem) for name in SETS for clip in clips(name)]


def other_readings(work: Path) -> list[Clip]:
    """The same clips by the other finder, whose arms differ. Few unclear hands are labelled, so each is used twice."""
    sets = (name for name in SETS if name not in ("actions", "stills"))  # their labels say nothing of visibility
    return [Clip(tracked(clip, work, finder="faces"), truth_of(clip), clip.stem) for s in sets for clip in clips(s)]


def altered_clips(work: Path) -> list[Clip]:
    found = []
    for seed, clip in enumerate(clip for name in ("talking", "signing") for clip in clips(name) for _ in range(2)):
        path = altered(clip, tracked(clip, work), work, seed)
        with left_out(clip.stem):
            found.append(Clip(handspan.track(path, path.with_suffix(".handspan")), truth_of(path), clip.stem))
    return found


def clips_with_heads(work: Path) -> list[Clip]:
    return [
        Clip(tracked_past_labels(clip, work), heads_of(clip), clip.stem) for name in HEAD_SETS for clip in clips(name)
    ]


def published_clips(work: Path) -> list[Clip]:
    pairs = product(("skin", "psm"), (clip for name in ("talking", "signing") for clip in clips(name)))
    return [Clip(tracked(clip, work, method=method), truth_of(clip), clip.stem) for method, clip in pairs]


def examples(labelled: Sequence[Clip], all_visible: bool = False) -> pd.DataFrame:
    """The features behind every labelled row, with its outcome."""
    return pd.DataFrame([example for clip in labelled for example in _examples_of(clip, all_visible)])


def examples_of_people(with_heads: Sequence[Clip], labelled: Sequence[Clip] = ()) -> pd.DataFrame:
    found = [
        example | {"group": clip.group}
        for clip in labelled
        # The other sets' people are all easy, or have their heads labelled.
        if clip.truth.parent.name in ("actions", "talking")
        for example in head_examples.of_labelled_people(clip.run, pd.read_csv(clip.truth))
    ]
    for clip in with_heads:
        labels = pd.read_csv(clip.truth)
        of_clip = [
            *head_examples.of_tracklets(clip.run, labels),
            *head_examples.of_faces(*_solved(clip, labels.frame), labels),
        ]
        found += [example | {"group": clip.group} for example in of_clip]
    return pd.DataFrame(found)


def _solved(clip: Clip, frames: Iterable[int], all_visible: bool = False) -> tuple[np.ndarray, dict]:
    """The tracks, and on some frames each model's features by frame, person and part."""
    seen: dict[tuple[int, int, int], dict[str, dict[str, float]]] = {}
    real = calibration.probability

    def recording(model: str, rows: np.ndarray, features: dict[str, np.ndarray]) -> np.ndarray:
        if rows.dtype == TRACK:  # the model of whole tracklets has its examples from `head_examples`
            for index in np.flatnonzero(np.isin(rows["frame"], list(frames))):
                values = {name: float(np.nan_to_num(column[index])) for name, column in features.items()}
                seen.setdefault(rows[["frame", "person", "part"]][index].item(), {})[model] = values
        return np.ones(len(rows)) if all_visible and model == VISIBILITY else real(model, rows, features)

    with patch.object(calibration, "probability", recording):
        rows = np.concatenate(
            [rows for _, rows in solve_blocks(internals(clip.run).file, clip.run.frames, clip.run.settings)[1]]
        )
    return rows, seen


def _examples_of(clip: Clip, all_visible: bool) -> Iterator[dict[str, object]]:
    labels = read_labels(clip.truth, len(clip.run.times))
    rows, seen = _solved(clip, labels, all_visible)
    for verdict in judge(
        labels, rows[np.isin(rows["frame"], list(labels))], clip.run.settings.stills, [Part.FACE, *HANDS]
    ):
        if verdict.row is not None and verdict.label is not None:
            for model, features in seen.get(verdict.row[["frame", "person", "part"]].item(), {}).items():
                if model.startswith("head_"):  # those are fitted where every head is labelled
                    continue
                known = {"model": model, "group": clip.group, "point": verdict.label.point, "outcome": verdict.outcome}
                yield known | {"target": verdict.is_right} | features


def fit(table: pd.DataFrame) -> dict[str, float]:
    """Logistic regression by Newton's method, with a weight of 0 for features that come out the wrong way round."""
    is_visibility = table.model.iloc[0] == VISIBILITY
    features = table.select_dtypes(float).dropna(axis=1, how="all").fillna(0)
    unused = dict.fromkeys(["bias", *features.columns], 0.0)
    # Rows of one clip are alike, so a long clip counts for less than its rows.
    weights = table.groupby("group").target.transform("size").to_numpy() ** (-0.5 if is_visibility else -0.2)
    weights /= weights.mean()
    while True:
        design = np.column_stack([np.ones(len(features)), features])
        penalty, fitted = np.diag([1e-6, *[SHRINKAGE] * features.shape[1]]), np.zeros(design.shape[1])
        for _ in range(25):
            chance = 1 / (1 + np.exp(-design @ fitted))
            slope = design.T @ (weights * (table.target.to_numpy() - chance)) - penalty @ fitted
            fitted += np.linalg.solve((design.T * weights * chance * (1 - chance)) @ design + penalty, slope)
        rising = features.columns.isin(FOR.get(table.model.iloc[0], FOR_RIGHT))
        wrong_way = fitted[1:] * np.where(rising, -1, 1)
        if wrong_way.max(initial=0) <= 0:
            return unused | dict(zip(["bias", *features.columns], fitted.round(2).tolist(), strict=True))
        features = features.drop(columns=features.columns[wrong_way.argmax()])


def left_out_chances(table: pd.DataFrame) -> pd.Series:
    """Each row's probability under a model fitted without its clip."""
    chances = pd.Series(np.nan, table.index)
    for _, of_model in table.groupby("model"):
        for group, rows in of_model.groupby("group"):
            weights = fit(of_model[of_model.group != group])
            logits = weights.pop("bias") + rows[list(weights)].fillna(0) @ pd.Series(weights, dtype=float)
            chances[rows.index] = 1 / (1 + np.exp(-logits))
    return chances


def calibration_error(chances: pd.Series, outcomes: pd.Series) -> float:
    """The mean gap between confidence and accuracy, over ten equal ranges of confidence."""
    return float((chances - outcomes).groupby(np.minimum(chances * 10 // 1, 9)).sum().abs().sum() / len(chances))


def refit(
    labelled: Sequence[Clip],
    others: Sequence[Clip],
    disguised: Sequence[Clip],
    with_heads: Sequence[Clip],
    published: Sequence[Clip],
) -> None:
    models = calibration.models()
    for _ in range(2):  # who is anyone decides which heads there are to judge
        people = examples_of_people(with_heads, labelled)
        models |= {model: fit(rows) for model, rows in people.groupby("model")}
    visibility = examples([*labelled, *others, *disguised], all_visible=True)
    # Wrist labels say nothing of visibility, and a misplaced hand is wrong either way.
    usable = (
        (visibility.model == VISIBILITY) & (visibility.point == "centre") & visibility.outcome.isin(["hit", "invented"])
    )
    models[VISIBILITY] = fit(visibility[usable])
    deciding = pd.concat([people.query("model != 'head_is_right'"), visibility[usable]])
    without = (deciding[deciding.group.map(folds()) != fold] for fold in range(MEMBERS))
    write_models(DECIDING_MODELS, [{model: fit(rows) for model, rows in each.groupby("model")} for each in without])
    table = examples(labelled).query("model != @VISIBILITY")
    models |= {model: fit(rows) for model, rows in table.groupby("model")}
    models[BY_FACES] = fit(examples(others).query("model == @BY_FACES"))
    if published:
        of_published = examples(published).query("model != @BY_FACES")
        models |= {model: fit(rows) for model, rows in of_published.groupby("model")}
    write_models(calibration.FILE, models)


def accepting_other_features() -> AbstractContextManager[object]:
    """Fitting has to solve with the old weights, so meanwhile a new feature or model weighs nothing."""

    def old_weights(model: str, features: Collection[str]) -> dict[str, float]:
        return dict.fromkeys(["bias", *features], 0.0) | calibration.models().get(model, {})

    return patch.object(calibration, "weights_for", old_weights)


def write_models(path: Path, models: object) -> None:
    path.write_text(json.dumps(models, indent=2) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, accepting_other_features():
        refit(
            *(
                gather(Path(folder))
                for gather in (labelled_clips, other_readings, altered_clips, clips_with_heads, published_clips)
            )
        )
