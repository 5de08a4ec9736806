"""Is everyone found, and is every head masked? Each clip is judged with a layer that was fitted without it."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import handspan
from benchmarks.accuracy import tracked
from benchmarks.material import HEAD_SETS, clips, heads_of, reference_scorer
from fitting.heads.folds import left_out
from handspan.model.progress import silently
from handspan.networks import weights
from handspan.run import internals
from handspan.video.opening import open_source
from handspan.viz.masks import GREY, Masks
from handspan.viz.rendering import heads_to_mask

AFTER_S = 3.0
AROUND_S = 0.5  # masking looks only at the images nearby, so the rest of a clip need not be searched


def tracked_past_labels(clip: Path, work: Path, **options: Any) -> handspan.Run:
    """One clip goes on for two minutes after its last label."""
    times = open_source(clip).times
    end = float(times[pd.read_csv(heads_of(clip)).frame.max()]) + AFTER_S
    return tracked(clip, work, end=end if end < times[-1] else None, **options)


def score_heads(clip: Path, work: Path, **options: Any) -> Counter[str]:
    run = tracked_past_labels(clip, work, **options)
    table = run.export(run.path.with_suffix(".csv"), force=True)[0]
    return reference_scorer("score_heads")["score_clip"](heads_of(clip), table)


def wrong_heads(work: Path, peer: Path | None) -> Iterator[str]:
    columns = ("heads", "wrong", "missed", "misnamed", "invented", "turned")
    yield f"| Set | Finder | {' | '.join(columns).title()} |"
    yield "|---" * (len(columns) + 2) + "|"
    for name in HEAD_SETS:
        for finder in ("people", "faces"):
            options = {"finder": finder} if finder == "faces" else {}
            total = sum((score_heads(clip, work, **options) for clip in clips(name)), Counter())
            yield f"| `{name}` | `{finder}` | {' | '.join(str(total[column]) for column in columns)} |"


def bare_heads(clip: Path, work: Path, every: int = 1) -> Counter[str]:
    """A head is bare if the mask leaves a tenth of it, as far as it is in the image, uncovered."""
    run, labels, counts = (
        tracked_past_labels(clip, work),
        pd.read_csv(heads_of(clip)).dropna(subset="x"),
        Counter[str](),
    )
    source = internals(run).source()
    rows, columns = np.mgrid[: source.size[1], : source.size[0]]
    for frame, heads in list(labels.groupby("frame"))[::every]:
        # Off centre, so that the labelled frame is not always one that the detector looks at.
        start, stop = run.times.searchsorted(run.times[frame] + np.array([-0.75, 0.55]) * AROUND_S).tolist()
        with left_out(clip.stem):
            masks = Masks(
                heads_to_mask(internals(run), source, range(start, stop), weights.locate(), silently), run.times
            )
        masks.draw(canvas := np.zeros((*rows.shape, 3), np.uint8), frame)
        for head in heads.itertuples():
            kind = "heads" if pd.isna(head.ignore) else "borderline"
            covered = canvas[np.hypot(columns - head.x, rows - head.y) < head.width / 2, 0] == GREY[0]
            counts.update({kind: 1, f"bare {kind}": int(covered.mean() < 0.9)})
    return counts


def masked_heads(work: Path, peer: Path | None) -> Iterator[str]:
    yield "| Set | Heads | Bare | Borderline heads | Bare |"
    yield "|---|---|---|---|---|"
    for name in HEAD_SETS:
        total = sum((bare_heads(clip, work) for clip in clips(name)), Counter())
        columns = ("heads", "bare heads", "borderline", "bare borderline")
        yield f"| `{name}` | {' | '.join(str(total[column]) for column in columns)} |"
