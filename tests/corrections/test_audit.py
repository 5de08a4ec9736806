import numpy as np
import pandas as pd
import pytest

import handspan
from handspan.evaluation import audit
from handspan.run import internals
from handspan.store.journal import Journal
from handspan.store.runfile import RunFile
from handspan.store.salvage import salvage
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


def test_labels_are_withdrawn_latest_first_and_stay_withdrawn_after_salvage(looked):
    run, marks = internals(looked), {"face": (300.0, 100.0), "left_hand": (10.0, 20.0)}
    frames = []
    for people, gaze in (([], "face"), ([marks], "torso"), ([], None)):
        frames.append(audit.next_frame(run))
        audit.record(run, frames[-1], people, gaze)
    assert audit.undo(run) == (frames[2], [], None)
    assert audit.undo(run) == (frames[1], [marks | {"wearer": False, "torso": None, "right_hand": None}], "torso")
    assert audit.next_frame(run) == frames[1]
    audit.record(run, frames[1], [])
    assert len(run.file.query("SELECT * FROM audits")) == 6

    assert salvage(run.path).lost == []
    journal = Journal(RunFile(run.path))
    assert (journal.audits(), journal.gaze_audits()) == ({frames[0]: [], frames[1]: []}, {frames[0]: "face"})


def test_there_is_nothing_to_undo_once_every_label_is_withdrawn(talk):
    run = internals(handspan.open("talk.handspan"))
    audit.record(run, audit.next_frame(run), [{"face": (300, 100)}])
    audit.undo(run)
    assert "audit" not in handspan.open("talk.handspan").info()
    with pytest.raises(handspan.HandspanError, match="nothing to undo"):
        audit.undo(run)
