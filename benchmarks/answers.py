"""What simulated answers buy, and whether confidence means what it says."""

import statistics
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.accuracy import tracked
from benchmarks.material import clips, truth_of
from fitting import confidence
from handspan.evaluation.score import Score
from handspan.evaluation.simulation import simulate
from handspan.run import internals

SHARE_ANSWERED = {"actions": 0.0192, "talking": 0.002, "signing": 0.002}
FIRST, SEEDS = 5, 5


def with_answers(work: Path, peer: Path | None) -> Iterator[str]:
    yield "| Set | Answers | Hands scored | F before | F after | Removed by 5: ranked | random | lowest score |"
    yield "|---|---|---|---|---|---|---|---|"
    for name, share in SHARE_ANSWERED.items():
        labelled = [(internals(tracked(clip, work)), truth_of(clip)) for clip in clips(name)]
        count = int(share * sum(2 * len(run.frames) for run, _ in labelled))
        ranked, lowest = simulate(labelled, count, "ranked"), simulate(labelled, FIRST, "lowest score")
        by_chance = statistics.mean(_removed(simulate(labelled, FIRST, "random", seed)) for seed in range(SEEDS))
        yield (
            f"| `{name}` | {count} | {ranked[0].hands} | {ranked[0].f_measure:.1%} | {ranked[-1].f_measure:.1%} "
            f"| {_removed(ranked)} of {ranked[0].wrong} | {by_chance:.1f} | {_removed(lowest)} |"
        )


def calibration(work: Path, peer: Path | None) -> Iterator[str]:
    table = confidence.examples(confidence.labelled_clips(work))
    table = table[~table.model.isin([confidence.VISIBILITY, "face_is_right"])]
    chances = confidence.left_out_chances(table)
    yield "| Confidence, on clips left out of the fit | Hands | Mean confidence | Share right |"
    yield "|---|---|---|---|"
    for band, rows in table.groupby(pd.cut(chances, [0, 0.5, 0.7, 0.9, 0.99, 1]), observed=True):
        said, found = chances[rows.index].mean(), rows.target.mean()
        yield f"| {band.left:g} to {band.right:g} | {len(rows)} | {said:.3f} | {found:.3f} |"
    yield f"\nExpected calibration error: {confidence.calibration_error(chances, table.target):.3f}"
    heads = confidence.examples_of_people(confidence.clips_with_heads(work)).query("model == 'head_is_right'")
    chances, is_right = confidence.left_out_chances(heads), heads.target.astype(bool)
    yield (
        f"For {len(heads)} heads: {confidence.calibration_error(chances, is_right):.3f}. "
        f"Mean confidence if right {chances[is_right].mean():.2f}, if wrong {chances[~is_right].mean():.2f}"
    )


def _removed(curve: list[Score]) -> int:
    return curve[0].wrong - curve[FIRST].wrong
