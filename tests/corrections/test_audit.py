import numpy as np
import pandas as pd
import pytest

import handspan
from handspan.evaluation import audit
from handspan.run import internals
from tests.helpers import swap_hands, tamper


@pytest.mark.parametrize(("accuracy", "together"), [(0.9, 0.0), (0.9, 1.0), (0.98, 0.5), (0.6, 0.5)])
def test_the_interval_covers_the_truth_even_when_errors_come_in_pairs(accuracy, together):
    chance, covered = np.random.default_rng(0), 0
    for _ in range(600):
        first, second = chance.random((2, 60)) < accuracy
        low, high = audit.interval(first * 1 + np.where(chance.random(60) < together, first, second), np.full(60, 2))
        covered += low <= accuracy <= high
    assert 0.92 < covered / 600 < 0.995


def test_an_audit_measures_a_known_error_and_changes_no_track(talk):
    run = tamper("talk.handspan", swap_hands(2, 0, 90))
    before, labels = run.table(), pd.read_csv("talk.truth.csv")
    for _ in range(40):
        frame = audit.next_frame(internals(run))
        people = labels[labels.frame == frame].groupby("person")
        audit.record(
            internals(run), frame, [{row.part: (row.x, row.y) for row in rows.itertuples()} for _, rows in people]
        )
    found = audit.result(internals(handspan.open("talk.handspan")))
    assert (found.frames, found.hands) == (40, 160)
    assert 0.6 < found.low < 0.75 < found.high < 0.9
    assert str(found) in run.info()
    assert run.table().equals(before)
    with pytest.raises(handspan.HandspanError, match="not the next"):
        audit.record(internals(run), frame, [])
