"""Labelling an audit."""

import pandas as pd

from handspan.evaluation import audit
from handspan.run import internals
from tests.review.tab import expect


def audits(run):
    return internals(run).corrected.journal.audits()


def label(tab):
    for row in pd.read_csv("talk.truth.csv").query(f"frame == {tab.frame}").itertuples():
        tab.click(tab.on_screen(row.x, row.y))


def test_an_audit_is_labelled_by_clicks_and_a_double_press_saves_no_empty_frame(run, review):
    tab = review(auditing=True)
    tab.page.evaluate("freeze()")
    first, done = tab.frame, tab.panel.locator("h3")
    label(tab)
    tab.press("Enter")
    expect(done).to_contain_text("1 frame done")
    tab.press("Enter", after_ms=400)
    tab.press("Enter")
    expect(tab.warning).to_contain_text("Nobody is marked")
    tab.click((400, 300))
    tab.click((400, 300), after_ms=200)
    expect(tab.title).to_have_text("Click their left hand")
    tab.press("z", "n")
    expect(done).to_contain_text("2 frames done")
    tab.press("n", after_ms=600)
    assert [len(people) for people in audits(run).values()] == [2, 0]

    tab.press("z")
    expect(done).to_contain_text("1 frame done")
    tab.press("z")
    expect(tab.saved).to_contain_text(f"the labels of frame {first} are withdrawn")
    expect(done).to_contain_text("0 frames done")
    assert (tab.frame, len(tab.drawn("rings")), audits(run)) == (first, 6, {})
    tab.reload()
    tab.press("z", "h", "Enter")
    expect(done).to_contain_text("1 frame done")
    assert [marks["right_hand"] is None for marks in audits(run)[first]] == [False, True]


def test_the_figure_is_shown_in_the_audit_s_own_words(run, review):
    opened = internals(run)
    for _ in range(30):
        audit.record(opened, audit.next_frame(opened), [])
    tab = review(auditing=True)
    assert tab.panel.locator(".figure").all_inner_texts() == audit.result(opened).lines()


def test_the_audit_asks_about_gaze_without_showing_its_label(looked, review):
    tab = review(auditing=True)
    assert tab.page.evaluate("fetch('/api/runs/0/gaze?start=0&stop=9').then((reply) => reply.status)") == 422
    frame = tab.frame
    tab.press("n")
    expect(tab.title).to_have_text("What is the gaze on?")
    assert tab.drawn("labels") == []
    tab.press("l")
    assert internals(looked).corrected.journal.gaze_audits() == {frame: "left_hand"}
