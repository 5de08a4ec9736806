"""Real clips made harder: hands gloved, blurred or painted out, or the whole in poor light.

Hands that the hand network cannot follow are labelled in only a few clips, too few to learn from which of them are
visible. These add such hands of known state, from many people.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

import handspan
from benchmarks.material import encode, truth_of
from handspan.model.geometry import Array
from handspan.run import internals
from handspan.video.opening import open_source

MOST_FRAMES = 240
HANDS = ("left_hand", "right_hand")
AROUND = 1.25  # semi-major axes that are altered around a hand's centre


def altered(clip: Path, run: handspan.Run, work: Path, seed: int) -> Path:
    """The new clip, with its labels beside it."""
    random = np.random.default_rng(seed)
    erased, glove = random.choice(HANDS), random.uniform(0.1, 0.8, 3)
    disguised = _blurred if seed % 2 else partial(_gloved, colour=glove)
    path = _with_hands(
        work / f"{clip.stem}-altered-{seed}.mp4", run, dict.fromkeys(HANDS, disguised) | {erased: _erased}
    )
    labels = _labels_of(clip)
    # Where hands touch, the change to one spoils the other. Labels of wrists say nothing of visibility.
    labels.loc[labels.frame.isin(labels.frame[labels.contact.notna()]) & (labels.part != "face"), "point"] = "wrist"
    is_erased = (labels.part == erased) & (labels.state == "visible") & (labels.point == "centre")
    labels.loc[is_erased, ["state", "x", "y"]] = "hidden", np.nan, np.nan
    labels.to_csv(truth_of(path), index=False)
    return path


def in_dark_gloves(clip: Path, run: handspan.Run, work: Path, seed: int) -> Path:
    """The clip with both hands so, and its labels beside it."""
    glove = partial(_gloved, colour=np.random.default_rng(seed).uniform(0.15, 0.45, 3))
    path = _with_hands(work / f"{clip.stem}-gloved-{seed}.mp4", run, dict.fromkeys(HANDS, glove))
    _labels_of(clip).to_csv(truth_of(path), index=False)
    return path


def degraded(clip: Path, work: Path, seed: int) -> Path:
    """The clip in poor, uneven and coloured light, and out of focus, with its labels beside it."""
    random, source = np.random.default_rng(seed), open_source(clip)
    light = np.exp(cv2.resize(random.normal(-1.0, 0.7, (3, 3, 1)) + random.normal(0, 0.3, (3, 3, 3)), source.size))
    small = [max(round(extent * random.uniform(90, 170) / source.size[1]), 2) for extent in source.size]

    def worse(rgb: Array) -> Array:
        dim = cv2.resize(cv2.multiply(rgb, light, dtype=cv2.CV_32F), small, interpolation=cv2.INTER_AREA)
        return cv2.resize((dim + random.normal(6, 3, dim.shape)).clip(0, 255).astype(np.uint8), source.size)

    images = (worse(image.rgb()) for image in source.images(0, MOST_FRAMES))
    path = encode(work / f"{clip.stem}-degraded-{seed}.mp4", images, source.size, {"preset": "ultrafast"})
    _labels_of(clip).to_csv(truth_of(path), index=False)
    return path


def _labels_of(clip: Path) -> pd.DataFrame:
    return pd.read_csv(truth_of(clip)).query("frame < @MOST_FRAMES")


def _with_hands(path: Path, run: handspan.Run, changes: dict[str, Callable[[Array, Array], Array]]) -> Path:
    """Each side's change is given the pixels around a hand, and the disc in them that it fills."""
    table, source = run.table(), internals(run).source()
    hands = table[table.part.isin(HANDS) & (table.state == "visible") & (table.frame < MOST_FRAMES)]

    def images() -> Iterator[Array]:
        for image in source.images(0, MOST_FRAMES):
            rgb = image.rgb().copy()
            for hand in hands[hands.frame == image.frame].itertuples():
                radius = round(AROUND * hand.semi_major)
                left, top = max(round(hand.x) - 2 * radius, 0), max(round(hand.y) - 2 * radius, 0)
                patch = rgb[top : top + 4 * radius, left : left + 4 * radius]
                if patch.size:
                    disc = np.zeros(patch.shape[:2], np.uint8)
                    cv2.circle(disc, (round(hand.x) - left, round(hand.y) - top), radius, 1, cv2.FILLED)
                    patch[:] = changes[hand.part](patch, disc)
            yield rgb

    return encode(path, images(), source.size, {"preset": "veryfast"})


def _erased(patch: Array, disc: Array) -> Array:
    small, hole = (cv2.resize(each, (48, 48), interpolation=cv2.INTER_NEAREST) for each in (patch, disc))
    # The arm's skin would otherwise run into the hole, and look like a blurred hand.
    hole |= _is_skin(small, hole).astype(np.uint8)
    filled = cv2.resize(cv2.inpaint(small, cv2.dilate(hole, np.ones((3, 3))), 3, cv2.INPAINT_TELEA), disc.shape[::-1])
    return np.where(disc[..., None], filled, patch)


def _blurred(patch: Array, disc: Array) -> Array:
    return np.where(disc[..., None], cv2.blur(patch, (len(patch) // 7 + 1,) * 2), patch)


def _gloved(patch: Array, disc: Array, colour: Array) -> Array:
    shading = cv2.GaussianBlur(patch.mean(axis=2), (0, 0), len(patch) / 60)[..., None]
    return np.where((_is_skin(patch, disc) & (disc > 0))[..., None], shading * colour, patch)


def _is_skin(patch: Array, disc: Array) -> Array:
    """Nearly as red as the reddest of the hand."""
    redness = cv2.cvtColor(patch, cv2.COLOR_RGB2YCrCb)[..., 1].astype(float) - 128
    return redness > 0.35 * np.quantile(redness[disc > 0], 0.85) if disc.any() else disc > 0
