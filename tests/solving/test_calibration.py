"""The fitted models and the thresholds: that they match the solver, and that a run says which it had."""

import importlib
import json
import pkgutil

import numpy as np
import pandas as pd
import pytest

from fitting import confidence
from fitting.heads.folds import DECIDING_MODELS
from handspan.learning.parameters import RECORDS as LEARNING
from handspan.model.parameters import explained
from handspan.run import internals
from handspan.tracking import solve as package
from handspan.tracking.solve import calibration
from handspan.tracking.solve.parameters import RECORDS
from tests.solving.scripts import raised

ROWS, VALUES = np.zeros(2), np.array([0.5, np.nan])


@pytest.fixture
def toy(monkeypatch):
    monkeypatch.setitem(calibration.models(), "toy", {"bias": -1.0, "used": 2.0, "unused": 0.0})


def test_a_probability_is_logistic_in_the_features_and_nan_says_nothing(toy):
    assert calibration.probability("toy", ROWS, {"used": VALUES, "unused": VALUES}) == pytest.approx([0.5, 0.26894142])


@pytest.mark.parametrize(
    ("names", "message"),
    [(["used", "unused", "usde"], r"unknown: \['usde'\]"), (["unused"], r"not supplied: \['used'\]")],
)
def test_other_features_than_were_fitted_are_an_error_except_while_fitting(toy, names, message):
    features = dict.fromkeys(names, VALUES)
    with pytest.raises(ValueError, match=message):
        calibration.probability("toy", ROWS, features)
    with confidence.accepting_other_features():
        assert calibration.probability("toy", ROWS, features)[1] == pytest.approx(0.26894142)


def test_a_fit_lists_a_feature_that_it_has_no_use_for():
    against = np.linspace(0, 1, 40)
    table = pd.DataFrame({"model": "toy", "group": "a", "target": against < 0.5, "bad": against, "good": 1 - against})
    weights = confidence.fit(table)
    assert weights["bad"] < 0 == weights["good"]


def test_the_models_fitted_without_some_clips_have_the_same_features():
    for models in json.loads(DECIDING_MODELS.read_text()):
        assert {name: set(weights) for name, weights in models.items()} == {
            name: set(calibration.models()[name]) for name in models
        }


def test_every_record_is_listed_and_explained():
    modules = [
        importlib.import_module(f"{package.__name__}.{each.name}") for each in pkgutil.iter_modules(package.__path__)
    ]
    defined = {
        value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, tuple) and hasattr(value, "_fields")
    }
    assert defined == {*RECORDS.values(), LEARNING["candidates"]}
    assert all(meaning for record in defined for _, _, meaning in explained(record))


def test_a_run_stores_the_parameters_that_it_was_solved_with(solve):
    stored = internals(solve(raised, 0.2)).facts["solving_parameters"]
    assert stored.keys() == RECORDS.keys()
    assert stored["identity"]["alike"] == RECORDS["identity"].alike
    assert json.loads(json.dumps(stored, allow_nan=False)) == stored
