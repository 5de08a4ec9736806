import numpy as np
import pandas as pd
import pytest

import handspan
from handspan.evaluation.agreement import advice, agreement, link
from handspan.model.spans import Span
from tests.coding.eaf import coded
from tests.helpers import cli, refusal


def test_the_modified_kappa_is_elan_s():
    """The expected values are from ELAN's own classes."""
    a, b, counts = [], [], np.array([[20, 2, 3], [1, 15, 2], [4, 3, 0]])
    for time, cell in enumerate(np.repeat(np.arange(9), counts.ravel()).tolist()):
        for spans, label in zip((a, b), divmod(cell, 3), strict=True):
            spans += [Span(2 * time, 2 * time + 1, "xy"[label])] if label < 2 else []
    x, y, both = records = agreement(a, b, 0, 100)
    assert [both[name] for name in ("raw", "share_linked", "modified_kappa")] == pytest.approx(
        [0.795, 0.864, 0.635], abs=5e-4
    )
    assert (x["modified_kappa"], y["modified_kappa"]) == pytest.approx((0.704, 0.741), abs=5e-4)
    assert "modified kappa was 0.64 " in advice(records)


def test_overlap_is_a_share_of_the_longer_annotation():
    assert link([Span(0, 10)], [Span(4, 14)]) == [(0, 0)]  # 43% of their union
    assert link([Span(0, 10)], [Span(0, 5.9)]) == []
    assert link([Span(0, 10)], [Span(0, 3), Span(3, 10)], 0) == [(0, 1)]


def test_two_small_codings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    a = [(0, 1000, "beat"), (2000, 3000, "=point"), (4000, 5000, "beat"), (9000, 10000, "beat")]
    b = [(100, 1100, "beat"), (2000, 3000, "=point"), (4000, 5000, "=point"), (6000, 7000, "beat")]
    coded("a.eaf", {"type": a, "moving": [(0, 5000, "yes")]})
    coded("b.eaf", {"type": b, "moving": [(0, 4000, "yes")]})
    said = cli("agree", "a.eaf", "b.eaf", "-o", "all.csv").stdout
    assert "With several labels, report the modified kappa" in said
    assert '"Frame-wise kappa was 0.80, event F1 at 60% overlap 1.00, and the median boundary error 500 ms."' in said
    table = pd.read_csv("all.csv").set_index("label")
    assert table.event_f1.to_dict() == pytest.approx({"'=point": 2 / 3, "beat": 0.4, "(all)": 0.5, "yes": 1}, abs=1e-4)
    assert table.boundary_ms["beat"] == 100
    assert table.frame_kappa["'=point"] == pytest.approx((0.9 - 0.74) / 0.26, abs=1e-4)
    assert table.loc["(all)", ["share_linked", "raw", "raw_linked"]].tolist() == pytest.approx(
        [0.75, 0.5, 2 / 3], abs=1e-4
    )
    assert np.isnan(table.modified_kappa["yes"])
    assert "no tier 'nothing'. Its tiers are: type, moving" in refusal(
        "agree", "a.eaf", "b.eaf", "--tiers", "type", "nothing"
    )


def test_a_coding_against_a_run(talk):
    coded("mine.eaf", {"arms": [(0, 1400, "rest"), (1400, 4400, "movement"), (4400, 5000, "rest")]}, origin=1000)
    assert "--tiers NAME_A NAME_B" in refusal("agree", "mine.eaf", "talk.handspan")
    options = {"tiers": [("arms", "2 left gestures")], "label": {"movement": "gesture", "rest": ""}}
    (row,) = handspan.agree("mine.eaf", "talk.handspan", **options).table().itertuples()
    assert row.event_f1 == 1
    assert row.frame_kappa > 0.85
    assert row.boundary_ms < 150
    handspan.open("talk.handspan").export("talk.eaf")
    assert (handspan.agree("talk.eaf", "talk.handspan").table().event_f1 == 1).all()
