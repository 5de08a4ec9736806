import re
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import handspan
from benchmarks.audit_coverage import coverage
from handspan.evaluation import audit
from handspan.evaluation.interval import interval
from handspan.run import internals
from handspan.store.journal import Journal
from handspan.store.runfile import RunFile
from handspan.store.salvage import salvage
from tests.helpers import swap_hands, tamper


@pytest.mark.parametrize("hands", [(2,), (6,), (2, 2, 2, 4, 8)])
@pytest.mark.parametrize("correlation", [0, 0.5, 1])
def test_the_interval_covers_the_truth_however_errors_cluster(hands, correlation):
    grid = product((0.6, 0.9, 0.98), (10, 30, 80))
    covered = [coverage(accuracy, frames, hands, correlation, trials=400) for accuracy, frames in grid]
    assert min(covered) > 0.94
    assert min(covered) < 0.995, "it is needlessly wide"


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), max_size=30), st.integers(0, 5))
def test_a_hand_more_that_is_right_lowers_neither_bound(frames, right_on_last):
    right, wrong = np.array([*frames, (right_on_last, 1)]).T
    low, high = interval(right, hands := right + wrong)
    assert 0 <= low <= right.sum() / hands.sum() <= high <= 1
    right[-1] += 1
    assert (np.array(interval(right, hands)) >= (low, high)).all()


@given(st.lists(st.integers(0, 4), min_size=1, max_size=30))
def test_a_frame_more_that_is_right_raises_the_lower_bound(right):
    before, after = (interval(np.array(counts), np.full(len(counts), 4))[0] for counts in (right, [*right, 4]))
    assert after > before


def test_sixty_of_sixty_is_better_than_twenty_nine_of_thirty():
    flawless, one_wrong = interval(np.full(15, 4), np.full(15, 4)), interval(np.array([2] * 14 + [1]), np.full(15, 2))
    assert flawless == pytest.approx((0.05 ** (1 / 15), 1), abs=1e-4)
    assert flawless[0] > one_wrong[0]


def audited(change, frames=5):
    """The conversation, with some frames labelled as they were drawn and then changed."""
    run, labels = handspan.open("talk.handspan"), pd.read_csv("talk.truth.csv")
    for _ in range(frames):
        frame = audit.next_frame(internals(run))
        people = labels[labels.frame == frame].groupby("person")
        marks = [{row.part: (row.x, row.y) for row in rows.itertuples()} for _, rows in people]
        audit.record(internals(run), frame, change(*marks))
    return run, audit.result(internals(run))


def test_each_visible_hand_of_someone_unmarked_is_an_error(talk):
    run, found = audited(lambda ada, ben: [ada])
    assert (found.hands, found.accuracy, found.invented, found.invented_hands) == (20, 0.5, 5, 10)
    assert found.lines()[-1].endswith("0 of 5; tracked where nobody was marked: 5, with 10 hands counted as wrong.")
    run.ignore(2)
    assert audit.result(internals(run))[1:3] == (10, 1)


def test_someone_ignored_counts_neither_way_if_they_are_marked(talk):
    handspan.open("talk.handspan").ignore(2)
    _, found = audited(lambda ada, ben: [ada, ben])
    assert (found.hands, found.accuracy, found.people, found.missed) == (10, 1, 5, 0)


def test_visible_and_unseen_hands_and_missed_people_are_given_apart(talk):
    stranger = {"face": (40, 480), "left_hand": (20, 520)}
    run, found = audited(lambda ada, ben: [ada, ben | {"left_hand": None}, stranger, {"wearer": True}])
    assert (found.visible[:2], found.unseen[:2], found.hands, found.accuracy) == ((15, 20), (15, 20), 40, 0.75)
    assert (found.people, found.missed, found.invented, found.tolerance) == (15, 5, 0, pytest.approx(33, abs=2))
    assert re.search(r"within half a face width \(about 3\d pixels\).*: 15 of 20 \(75.0%; 95%", found.lines()[1])
    handspan.report("talk.handspan", "report.html")
    for text, times in ((run.info(), 1), (Path("report.html").read_text("utf-8"), 2)):
        assert [text.count(line) for line in found.lines()] == [times] * 4


def test_a_wearer_whose_hands_were_invented_has_two_wrong_hands_and_no_right_one(talk):
    def as_the_wearer(rows):
        rows["person"][rows["person"] == 2] = 0

    tamper("talk.handspan", as_the_wearer)
    _, found = audited(lambda ada, ben: [ada, {"wearer": True}])
    assert (found.hands, found.unseen[:2], found.invented_hands) == (20, (0, 10), 0)


def test_an_audit_measures_a_known_error_and_changes_no_track(talk):
    run = tamper("talk.handspan", swap_hands(2, 0, 90))
    before = run.table()
    _, found = audited(lambda *people: list(people), frames=40)
    assert (found.frames, found.hands) == (40, 160)
    assert 0.6 < found.low < 0.75 < found.high < 0.9
    assert str(found) in run.info()
    assert run.table().equals(before)
    with pytest.raises(handspan.HandspanError, match="not the next"):
        audit.record(internals(run), min(internals(run).corrected.journal.audits()), [])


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
