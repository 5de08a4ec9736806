"""What learning adds to the spreading of simulated answers. Each clip is judged with models fitted without it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
import pandas as pd

import handspan
from benchmarks.material import DATA, encode, truth_of
from benchmarks.speed import HANDSPAN, measure
from fitting import candidates
from fitting.confidence import calibration_error
from fitting.heads.folds import left_out
from fitting.trials import EVERY, HARD, Trial, altered_trials, answer_from_labels, real_trials
from handspan.evaluation.labels import read_labels
from handspan.evaluation.score import Score
from handspan.evaluation.simulation import Oracle
from handspan.run import internals
from handspan.tracking.solve import calibration
from handspan.tracking.solve.learned import MODEL
from handspan.video.opening import open_source

PODIUM, COPIES, ANSWERS = DATA / "talking" / "podium.mp4", 10, 10
TIMED = ("talking/podium.mp4", "scenes/card-game.mp4", "scenes/tobii-profile.mp4", "talking/studio-1.mp4")


def every_tenth_frame(work: Path, peer: Path | None) -> Iterator[str]:
    counts, hands = defaultdict(Counter), []
    for trial in _trials(work)[0]:
        with _weights_without(trial.clip, work):
            before, after = trial.verdicts(learned=False), trial.verdicts(learned=True)
        trial.run.release()
        hands += [(float(each.row["confidence"]), each.is_right) for each in after if each.row is not None]
        is_one_of_several = trial.first == 0 and trial.kind in HARD
        for name in (trial.kind, *[f"{trial.kind}, from its first labelled frame alone"] * is_one_of_several):
            counts[name].update(hands=len(after), before=Score.of(before).wrong, after=Score.of(after).wrong)
    yield "| Clips | Hands scored | Wrong after spreading | After learning too | Ratio |"
    yield "|---|---|---|---|---|"
    for name, count in sorted(counts.items()):
        scored, before, after = count["hands"], count["before"], count["after"]
        yield f"| {name} | {scored} | {before} | {after} | {after / max(before, 1):.2f} |"
    chances, is_right = (pd.Series(column) for column in zip(*hands, strict=True))
    yield f"\nExpected calibration error after learning: {calibration_error(chances, is_right):.3f}"


def ten_copies(work: Path, peer: Path | None) -> Iterator[str]:
    """Ten answers about hands follow the queue, as far as the first copy's labels allow. The others are scored.

    A copy that is tracked as someone else counts as wrong throughout, so it is also tried with those merged first.
    """
    video, first, others = joined_copies(work.parent)
    yield "| People | Hands in the nine other copies | Wrong at first | After ten answers | After learning |"
    yield "|---|---|---|---|---|"
    with left_out(PODIUM.stem), _weights_without(PODIUM.stem, work):
        tracked = internals(handspan.track(video, work / "copies.handspan"))
        for name in ("As tracked", "Merged into one"):
            run = handspan.Run(tracked.copy(work / f"{name}.handspan"))
            for person in run.people.person[1:] if name != "As tracked" else ():
                run.merge(run.people.person[0], person)
            oracle, scores = Oracle(internals(run), first, "ranked", 0), [run.score(others)]
            while (run.table("answers").kind == "part").sum() < ANSWERS and oracle.offer:
                oracle.answer()
            scores.append(run.score(others))
            run.learn()
            scores.append(run.score(others))
            yield f"| {name} | {scores[0].hands} | {' | '.join(str(score.wrong) for score in scores)} |"


def learning_time(work: Path, peer: Path | None) -> Iterator[str]:
    yield "| Clip | `track` | `learn` | Ratio |"
    yield "|---|---|---|---|"
    for clip in (DATA / name for name in TIMED):
        path = work / f"timed-{clip.stem}.handspan"
        tracking_s = measure(*HANDSPAN, "track", clip, "-o", path).seconds
        run = internals(handspan.open(path))
        labels = read_labels(truth_of(clip), len(run.times))
        answer_from_labels(run, labels, list(labels)[::EVERY])
        learning_s = min(
            measure(*HANDSPAN, "learn", path).seconds for _ in range(2)
        )  # the first may compile the network
        yield f"| `{clip.stem}` | {tracking_s:.1f} s | {learning_s:.1f} s | {learning_s / tracking_s:.2f} |"


def joined_copies(folder: Path) -> tuple[Path, Path, Path]:
    """The video, and the labels of its first copy and of the rest. Each later copy has its own colours and scale."""
    source, random, labels = open_source(PODIUM), np.random.default_rng(0), pd.read_csv(truth_of(PODIUM))
    count, (width, height) = len(source.times), source.size
    zooms = [1.0, *random.uniform(0.75, 1.0, COPIES - 1)]
    tints = [np.eye(3), *(np.diag(random.uniform(0.75, 1.2, 3)) + random.normal(0, 0.05, (3, 3)) for _ in zooms[1:])]
    views = [cv2.getRotationMatrix2D((width / 2, height), 0, zoom) for zoom in zooms]
    images = (
        cv2.transform(cv2.warpAffine(image.rgb(), view, source.size), tint)
        for view, tint in zip(views, tints, strict=True)
        for image in source.images()
    )
    video = encode(folder / "podium-copies.mp4", images, source.size, {"preset": "veryfast"})
    copies = [
        labels.assign(
            frame=labels.frame + place * count,
            x=labels.x * zoom + view[0, 2],
            y=labels.y * zoom + view[1, 2],
            tolerance=labels.tolerance * zoom,
        )
        for place, (zoom, view) in enumerate(zip(zooms, views, strict=True))
    ]
    paths = video.with_suffix(".first.csv"), video.with_suffix(".others.csv")
    for path, tables in zip(paths, (copies[:1], copies[1:]), strict=True):
        pd.concat(tables).to_csv(path, index=False)
    return video, *paths


@cache
def _trials(work: Path) -> tuple[list[Trial], list[candidates.Choice]]:
    real = list(real_trials(work))
    return real, [choice for trial in (*real, *altered_trials(work)) for choice in candidates.choices_in(trial)]


def _weights_without(clip: str, work: Path) -> AbstractContextManager[object]:
    weights = candidates.fit([choice for choice in _trials(work)[1] if choice.clip != clip])
    return patch.dict(calibration.models(), {MODEL: weights})
