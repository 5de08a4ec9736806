"""The time spent on each target over a whole run."""

from collections import Counter

import numpy as np

from handspan.measures.gaze.labelling import LabelledGaze
from handspan.measures.gaze.looks import codes_of, named
from handspan.measures.gaze.parameters import TARGETS
from handspan.measures.gaze.targets import shown_as
from handspan.model.gaze import Target
from handspan.model.geometry import Columns


def summary(labelled: LabelledGaze) -> Columns:
    """The table `gaze_summary`, which sets gaze on each target against the time that it was visible."""
    looks, samples = labelled.looks(), labelled.samples
    visible_s: Counter[int] = Counter()
    hit_s: Counter[int] = Counter()
    for block, rows in labelled.run.tracks.kept_blocks():
        own, (targets, is_shown) = samples.of_frames(block), shown_as(rows)
        rows = rows[is_shown]
        codes, places = codes_of(rows["person"], targets[is_shown]), samples.nearest_frames[own] - block.start
        seconds = samples.seconds[own] * (looks.labels["target"][own] != Target.MISSING)
        for code in np.unique(codes).tolist():
            shown = np.bincount(rows["frame"][codes == code] - block.start, minlength=len(block))[places] > 0
            visible_s[code] += seconds[shown].sum()
            hit_s[code] += seconds[shown & (looks.codes[own] == code)].sum()
    return looks.summary(visible_s, hit_s)


def by_margin(labelled: LabelledGaze) -> Columns:
    """The share of valid gaze on each target, had the margin been smaller or larger."""
    summed, samples = summary(labelled), labelled.samples
    codes = codes_of(summed["person"], summed["target"])[summed["target"] != Target.MISSING]
    totals: list[Counter[int]] = [Counter(dict.fromkeys(codes.tolist(), 0)) for _ in TARGETS.margin_factors]
    for block in labelled.run.tracks.blocks:
        sample_s = samples.seconds[samples.of_frames(block)]
        for total, labels in zip(totals, labelled.labels_by_margin(block, TARGETS.margin_factors), strict=True):
            valid = labels["target"] != Target.MISSING
            found, which = np.unique(codes_of(labels["person"], labels["target"])[valid], return_inverse=True)
            total.update(dict(zip(found.tolist(), np.bincount(which, sample_s[valid]), strict=True)))
    margin, unit = labelled.gaze.margin_in_use
    rows = [
        (factor * margin, code, seconds, seconds / (total.total() or np.nan))
        for factor, total in zip(TARGETS.margin_factors, totals, strict=True)
        for code, seconds in total.items()
    ]
    margins, codes, seconds, shares = np.array(rows, float).T
    units = np.full(len(rows), unit)
    return {"margin": margins, "unit": units, **named(codes.astype(int)), "gaze_s": seconds, "share_of_valid": shares}
