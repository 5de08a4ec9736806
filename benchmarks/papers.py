"""The two papers' experiments, on our sets. Answers are simulated."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cv2
import numpy as np
import pandas as pd

from benchmarks.accuracy import tracked
from benchmarks.material import DATA, clips, truth_of, under_changing_light
from handspan.evaluation.score import Score
from handspan.evaluation.simulation import simulate
from handspan.model.constants import Constants
from handspan.run import internals
from handspan.tracking.observe.published import finder
from handspan.tracking.observe.published.psm import SupportTracker
from handspan.tracking.observe.published.view import PIXELS_A_FACE, Ellipse, View, layout_for

SETS = ("talking", "signing")
SHARE_ANSWERED = 0.0192
VARIANTS: dict[str, dict[str, Any]] = {
    "`skin`": {"method": "skin"},
    "`skin`, no maps": {"method": "skin", "set": {"p_th": 0}},
    "`skin --paper`": {"method": "skin", "paper": True},
    "`skin --paper`, no maps": {"method": "skin", "paper": True, "set": {"p_th": 0}},
    "`psm`": {"method": "psm"},
    "`psm --paper`": {"method": "psm", "paper": True},
}


class CamShift(SupportTracker):
    """OpenCV's tracker in place of the support map, with the same colour model, start and recovery."""

    def step(self, view: View) -> Any:
        self._chances, self._origin = self.colour.chances(view), view.layout.origin
        return super().step(view)

    def locate(self, ellipse: Ellipse, points: np.ndarray, channel: np.ndarray) -> Ellipse | None:
        x, y = (np.array(ellipse[:2]) - ellipse.a - self._origin) * PIXELS_A_FACE
        side = max(2, round(2 * ellipse.a * PIXELS_A_FACE))
        (centre, (narrow, long), degrees), _ = cv2.CamShift(
            self._chances, (max(0, round(x)), max(0, round(y)), side, side), (3, 8, 0.5)
        )
        x, y = self._origin + np.array(centre) / PIXELS_A_FACE
        return (
            Ellipse(x, y, long / 2 / PIXELS_A_FACE, narrow / 2 / PIXELS_A_FACE, np.radians(degrees + 90))
            if narrow
            else None
        )


def published_methods(work: Path, peer: Path | None) -> Iterator[str]:
    yield "| F, by share of hand-frames answered | Set | 0 | 0.48% | 0.96% | 1.92% |"
    yield "|---|---|---|---|---|---|"
    for title, options in VARIANTS.items():
        for name in SETS:
            labelled = [(tracked(clip, work, **options), truth_of(clip)) for clip in clips(name)]
            count = int(SHARE_ANSWERED * sum(2 * len(run.frames) for run, _ in labelled))
            curve = simulate([(internals(run), truth) for run, truth in labelled], count, "ranked")
            yield (
                f"| {title} | `{name}` | "
                + " | ".join(f"{curve[count * part // 4].f_measure:.1%}" for part in (0, 1, 2, 4))
                + " |"
            )


def search_region(work: Path, peer: Path | None) -> Iterator[str]:
    corners, inside = layout_for(Constants()).points[[0, -1], [0, -1]], []
    for clip in (clip for name in SETS for clip in clips(name)):
        labels = pd.read_csv(truth_of(clip)).query("state == 'visible'")
        hands = labels[labels.part != "face"].merge(
            labels[labels.part == "face"], on=["frame", "person"], suffixes=("", "_face")
        )
        offsets = (hands[["x", "y"]].to_numpy() - hands[["x_face", "y_face"]].to_numpy()) / (
            2 * hands[["tolerance"]].to_numpy()
        )
        inside += list(((offsets >= corners[0]) & (offsets <= corners[1])).all(axis=1))
    yield f"The search region holds {sum(inside)} of {len(inside)} labelled hands whose face is labelled too."


def against_camshift(work: Path, peer: Path | None) -> Iterator[str]:
    every = [clip for name in SETS for clip in clips(name)]
    (work / "camshift").mkdir()
    yield "| Wrong hands in contact, no answers | Hands | `psm` | CamShift |"
    yield "|---|---|---|---|"
    for paper in (False, True):
        ours = _total(tracked(clip, work, method="psm", paper=paper).score(truth_of(clip)) for clip in every)
        with patch.dict(finder.TRACKERS, psm=CamShift):
            theirs = _total(
                tracked(clip, work / "camshift", method="psm", paper=paper).score(truth_of(clip)) for clip in every
            )
        title = "`--paper`" if paper else "Default"
        yield f"| {title} | {ours.contact} | {ours.contact_wrong} | {theirs.contact_wrong} |"


def learning_rate(work: Path, peer: Path | None) -> Iterator[str]:
    originals = [DATA / "talking" / f"{name}.mp4" for name in ("presenter", "desk-1", "studio-1")] + [
        DATA / "signing" / "dgs.mp4"
    ]
    relit = {under_changing_light(work.parent / f"relit-{clip.name}", clip): truth_of(clip) for clip in originals}
    yield "| F under changing light, no answers | r = 0 | r = 0.05 | r = 1 |"
    yield "|---|---|---|---|"
    for paper in (False, True):
        scores = (
            _total(
                tracked(clip, work, method="psm", paper=paper, set={"r": rate}).score(truth)
                for clip, truth in relit.items()
            )
            for rate in (0, 0.05, 1)
        )
        yield f"| `psm{' --paper' * paper}` | " + " | ".join(f"{score.f_measure:.1%}" for score in scores) + " |"


def _total(scores: Iterable[Score]) -> Score:
    return Score(*np.sum([list(vars(score).values()) for score in scores], axis=0).tolist())
