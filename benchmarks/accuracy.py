"""Wrong hands on every labelled set, by the reference scorer, and how closely the default follows `--dense`."""

import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import handspan
from benchmarks.material import DATA, SETS, SHARED, clips, reference_scorer
from fitting.heads.folds import left_out

# The peer's fewest wrong hands as published with the data, which includes a heavy model that its wheel lacks.
PUBLISHED_BEST = {"talking": 105, "signing": 26, "actions": 139, "scenes": 214, "tabletop": 150, "stills": 22}


def tracked(clip: Path, work: Path, **options: Any) -> handspan.Run:
    """Tracked once for each benchmark, since `work` starts empty; and with models that were fitted without the clip."""
    label = re.sub(r"\W+", "-", f"{clip.stem} {[item for item in options.items() if item[1]]}")
    with left_out(clip.stem):
        return handspan.track(clip, work / f"{label}.handspan", stills=clip.is_dir(), **options)


def wrong_hands(work: Path, peer: Path | None) -> Iterator[str]:
    scorer = reference_scorer()
    yield "| Set | Hands | Holistic here | Holistic's best | Handspan | F | Extra people |"
    yield "|---|---|---|---|---|---|---|"
    for name in SETS:

        def total(folder: Path, name: str = name) -> Counter[str]:
            return sum(scorer["score_set"](DATA / name, folder).values(), Counter())

        (work / name).mkdir()
        for clip in clips(name):
            tracked(clip, work).export(work / name / f"{clip.stem}.csv")
        theirs = []
        if peer:
            subprocess.run([peer, SHARED / "holistic.py", work / name, *clips(name)], check=True, capture_output=True)
            theirs = [total(work / name / variant)["wrong"] for variant in ("with-pose", "hands-only")]
        best, ours = min([PUBLISHED_BEST[name], *theirs]), total(work / name)
        f_measure = 2 * ours["hit"] / (2 * ours["hit"] + ours["misplaced"] + ours["wrong"])
        yield (
            f"| `{name}` | {ours['hands']} | {min(theirs, default='')} | {best} "
            f"| {ours['wrong']} ({ours['wrong'] / ours['hands']:.1%}) | {f_measure:.1%} | {ours['extra_people']} |"
        )


def against_dense(work: Path, peer: Path | None) -> Iterator[str]:
    """People are matched by the nearest face, since the two runs need not number them alike."""
    yield "| Set | Hands visible in both | Within 0.15 face widths | Of those with landmarks in both | Median |"
    yield "|---|---|---|---|---|"
    for name in ("talking", "signing"):
        gaps, with_landmarks = [], []
        for clip in clips(name):
            tables = [tracked(clip, work, dense=dense).table() for dense in (False, True)]
            ours, dense = (
                table[table.part.str.endswith("hand")].merge(
                    table[table.part == "face"], on=["frame", "person"], suffixes=("", "_face")
                )
                for table in tables
            )
            both = ours.merge(dense, on=["frame", "part"], suffixes=("", "_dense"))
            both["faces_apart"] = np.hypot(both.x_face - both.x_face_dense, both.y_face - both.y_face_dense)
            both = both.sort_values("faces_apart").drop_duplicates(["frame", "person", "part"])
            both = both[(both.state == "visible") & (both.state_dense == "visible")]
            gaps += list(np.hypot(both.x - both.x_dense, both.y - both.y_dense) / (2 * both.semi_minor_face_dense))
            with_landmarks += list(both.tip_x.notna() & both.tip_x_dense.notna())
        close = np.array(gaps) <= 0.15
        shares = f"{close.mean():.1%} | {close[with_landmarks].mean():.1%}"
        yield f"| `{name}` | {len(gaps)} | {shares} | {np.median(gaps):.3f} |"
