"""Gaze and gestures against what is known: labels, a known offset, people's coding, and dense tracking."""

import shutil
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import handspan
from benchmarks.accuracy import tracked
from benchmarks.material import DATA, SHARED, clips, truth_of
from handspan.evaluation.agreement import agreement, link
from handspan.formats.elan.reading import Eaf
from handspan.measures.pairs.syncing import RATE, from_loudness
from handspan.model.media import MediaFile
from handspan.model.spans import Span, union
from handspan.video.sound import read_loudness, read_sound
from tests.gaze.test_pair import babble, heard_by_b, noisy
from tests.helpers import encode, numbered_image

NOISE, DRAWS = 0.2, 10  # face widths on each axis; samples at each label


def simulated_gaze(work: Path, peer: Path | None) -> Iterator[str]:
    chance, found = np.random.default_rng(0), {"face": Counter[str](), "hand": Counter[str]()}
    for clip in clips("talking"):
        run = handspan.open(shutil.copy(tracked(clip, work).path, work / f"gazed-{clip.stem}.handspan"))
        labels = pd.read_csv(truth_of(clip))
        labels = labels[(labels.state == "visible") & labels.contact.isna()]
        labels = labels.loc[labels.index.repeat(DRAWS)].sort_values("frame", kind="stable").reset_index(drop=True)
        noise = chance.normal(0, NOISE, (len(labels), 2)) * 2 * labels[["tolerance"]].to_numpy()
        times = run.times[labels.frame] + labels.groupby("frame").cumcount() * 3e-4
        (labels[["x", "y"]] + noise).assign(time_s=times).to_csv(work / "gaze.csv", index=False)
        run.gaze(work / "gaze.csv")
        gaze = run.table("gaze")
        is_speaker = gaze.person == gaze.person.mode()[0]
        for part, target, own in zip(labels.part, gaze.target, is_speaker, strict=True):
            verdict = (
                "right" if own and target == part else target if target in ("ambiguous", "background") else "other"
            )
            found[part.split("_")[-1]][verdict] += 1
    yield "| Looking at a | Samples | Right | Ambiguous | Background | Another part |"
    yield "|---|---|---|---|---|---|"
    for name, counts in found.items():
        shares = (f"{counts[kind] / counts.total():.1%}" for kind in ("right", "ambiguous", "background", "other"))
        yield f"| {name} | {counts.total()} | {' | '.join(shares)} |"


def syncing(work: Path, peer: Path | None) -> Iterator[str]:
    """The second copy is 1.3 s late and 100 ppm slow. Each gets noise of half the sound's strength, then AAC."""
    recordings = sorted((SHARED / "samples").rglob("*.mp4")) + sorted(DATA.rglob("*.mp4"))
    pieces = (read_sound([MediaFile(path)], 0, 30) for path in recordings)
    real = np.concatenate([np.trim_zeros(piece) / piece.std() / 10 for piece in pieces if len(piece) and piece.any()])
    yield "| Sound | Seconds | Offset, s | Drift, ppm | Residual, ms | Largest error, ms |"
    yield "|---|---|---|---|---|---|"
    for name, sound in (("The samples' own, joined", real), ("Simulated", babble(600, 0))):
        seconds, loudness = len(sound) / 48000, []
        for seed, own in enumerate((sound, heard_by_b(sound, 1.3, 100))):
            path = encode(work / "sound.mp4", [numbered_image(0)] * 2, [0, seconds], sound=noisy(own, seed))
            loudness.append(read_loudness([MediaFile(path)], 0, seconds, RATE))
        sync, ends = from_loudness(loudness[0], loudness[1], (0, 0)), np.array([0, seconds])
        error = 1000 * np.abs(sync.to_b(ends) - ends * 1.0001 - 1.3).max()
        found = f"{sync.offset_s:.4f} | {sync.drift_ppm:.0f} | {sync.residual_ms:.1f}"
        yield f"| {name} | {seconds:.0f} | {found} | {error:.1f} |"


def against_coders(work: Path, peer: Path | None) -> Iterator[str]:
    """The clips are laid end to end, so that all frames and boundaries count alike."""
    theirs, ours, reached = [], [], 0.0
    for clip in sorted((DATA / "gestures").glob("*.avi")):
        run, arms = tracked(clip, work), Eaf(clip.with_suffix(".eaf")).tiers["arms"]
        theirs += [
            Span(reached + a / 1000, reached + b / 1000, "gesture") for a, b, label in arms if label == "movement"
        ]
        units = run.table("gestures")
        ours += union(map(Span, reached + units.start_s, reached + units.end_s, strict=True), "gesture")
        reached += run.times[-1]
    (found,) = agreement(theirs, ours, 0, reached)
    yield "| Coded | Found | Frame-wise kappa | Event F1 | Median boundary error, ms |"
    yield "|---|---|---|---|---|"
    yield "| {events_a} | {events_b} | {frame_kappa:.2f} | {event_f1:.2f} | {boundary_ms:.0f} |".format(**found)


def gestures_against_dense(work: Path, peer: Path | None) -> Iterator[str]:
    yield "| Set | Units, default and dense | Event F1 | Peak speeds within 10% | Median difference |"
    yield "|---|---|---|---|---|"
    for name in ("gestures", "talking", "signing"):
        counts, ratios = np.zeros(2, int), []
        for clip in (clip for clip in clips(name) if clip.suffix != ".eaf"):
            with warnings.catch_warnings(action="ignore"):
                tables = [_of_the_speaker(tracked(clip, work, dense=dense)) for dense in (False, True)]
            counts += list(map(len, tables))
            for hand in ("left_hand", "right_hand"):
                a, b = (table[table.hand == hand] for table in tables)
                pairs = link(*(list(map(Span, own.start_s, own.end_s, strict=True)) for own in (a, b)))
                ratios += [abs(a.peak_speed.iloc[i] / b.peak_speed.iloc[j] - 1) for i, j in pairs]
        shares = f"{np.mean(np.array(ratios) <= 0.1):.0%} | {np.median(ratios):.1%}"
        yield f"| `{name}` | {counts[0]}, {counts[1]} | {2 * len(ratios) / counts.sum():.2f} | {shares} |"


def _of_the_speaker(run: handspan.Run) -> pd.DataFrame:
    return run.table("gestures").query(f"person == '{run.table().person.mode()[0]}'")
