"""Randomly altered crops of people whose hands are known, by labels or else by the tracker's sure frames."""

from collections.abc import Iterator
from itertools import islice, repeat
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

import handspan
from benchmarks.material import truth_of
from fitting.heads.images import random_figure
from handspan.demo.scene import Moment, Scene
from handspan.evaluation.labels import read_labels
from handspan.evaluation.score import judge
from handspan.learning.surroundings import CELL_CENTRES, Surroundings, shown_cells, to_cells
from handspan.model.geometry import Crop, depth_inside, distance_from_segment, length
from handspan.model.lessons import SIDE
from handspan.model.tracks import HANDS, NO_TRACKLET, Part, State
from handspan.networks.dinov2 import PIXELS
from handspan.networks.patches import CELLS
from handspan.run import internals
from handspan.video.image import Image

FACE = CELLS / SIDE  # its width in cells
UNKNOWN, UNSEEN, SEEN, NEAR_WRIST = range(4)  # the last may be hidden, since labels of wrists do not say
SURE = 0.95
PLACES = (np.stack(np.meshgrid(*[np.arange(PIXELS)] * 2), axis=-1) + 0.5) * CELLS / PIXELS  # of each pixel


class Person(NamedTuple):
    image: Image
    crop: Crop
    kinds: np.ndarray  # of each hand
    points: np.ndarray  # (hand, centre or wrist, 2) in pixels; NaN where unknown


class Sample(NamedTuple):
    rgb: np.ndarray
    shown: np.ndarray
    kinds: np.ndarray
    points: np.ndarray  # in cells


def people_in(clip: Path, run: handspan.Run) -> Iterator[Person]:
    opened, truth = internals(run), truth_of(clip)
    labels = read_labels(truth, len(run.times)) if truth.exists() else {frame: {} for frame in run.frames[::6]}
    rows = opened.rows_on(labels)
    verdicts = judge(labels, rows, run.settings.stills)
    said = {(v.frame, int(v.row["person"]), v.part): v.label for v in verdicts if v.label and v.row is not None}
    for image in opened.source().images(0, max(labels) + 1):
        for own in rows[rows["frame"] == image.frame].reshape(-1, len(Part)):
            hands = [_known(own[part], said.get((image.frame, int(own["person"][0]), part))) for part in HANDS]
            kinds, points = (np.array(column) for column in zip(*hands, strict=True))
            if own["axes"][Part.FACE, 1] > 0 and kinds.any():
                view = Surroundings(
                    image.frame, own["centre"][Part.FACE].tolist(), 2 * float(own["axes"][0, 1]), image.size
                )
                yield Person(image, view.crop, kinds, points)


def _known(row, label) -> tuple[int, np.ndarray]:
    tracked, points = np.array([row["centre"], row["wrist"]], float), np.full((2, 2), np.nan)
    is_followed = row["tracklet"] != NO_TRACKLET and row["state"] == State.VISIBLE
    if label is None:
        return (SEEN, tracked) if is_followed and row["confidence"] > SURE else (UNKNOWN, points)
    if label.state != State.VISIBLE:
        return UNSEEN, points
    if is_followed and length(row[label.point] - label.position) < 0.7 * label.tolerance:
        points = tracked
    points[int(label.point == "wrist")] = label.position
    return NEAR_WRIST if np.isnan(points[0, 0]) else SEEN, points


def drawn_people(count: int) -> Iterator[Person]:
    """The demo's figures, which the tests use too."""
    random = np.random.default_rng(0)
    for figure in islice((each for each in map(random_figure, repeat(random)) if not each.away), count):
        image = Image.from_rgb(0, 0, Scene(lambda _, figure=figure: Moment({"1": figure}), 1).image(0))
        points = np.array([[figure.hand_centre(side), (np.nan, np.nan)] for side in (0, 1)])
        yield Person(image, Surroundings(0, figure.face, figure.width, image.size).crop, np.full(2, SEEN), points)


def random_sample(person: Person, other: Person, random: np.random.Generator) -> Sample:
    """`other` lends a neighbour, or something to hide a hand behind."""
    sample = _plain_sample(person, random)
    for change, chance in (
        (_with_neighbour, 0.2),
        (_with_cover, 0.25),
        (_with_stray_arm, 0.25),
        (_with_stray_arm, 0.15),
    ):
        if random.random() < chance:
            sample = change(sample, _plain_sample(other, random), random)
    for alter, chance in ((_gloved, 0.12), (_relit, 0.8), (_blurred, 0.3), (_cut_off, 0.3), (_flipped, 0.5)):
        if random.random() < chance:
            sample = alter(sample, random)
    centres = np.where(sample.kinds[:, None] == NEAR_WRIST, sample.points[:, 1], sample.points[:, 0])
    nearest = length(CELL_CENTRES[sample.shown] - centres[:, None]).min(axis=1)
    return _hiding(sample, nearest > 0.75, nearest > 1.3)


def _plain_sample(person: Person, random: np.random.Generator) -> Sample:
    crop = person.crop.moved(random.normal(0, 0.03, 2) * person.crop.side)
    crop = crop._replace(side=crop.side * np.exp(random.normal(0, 0.14)), angle=random.normal(0, 0.13))
    shown = shown_cells(crop, person.image.size)
    return Sample(person.image.crop(crop, PIXELS), shown, person.kinds.copy(), to_cells(crop, person.points))


def _hiding(sample: Sample, partly: np.ndarray, wholly: np.ndarray) -> Sample:
    return sample._replace(kinds=np.select([wholly, partly], [UNSEEN, UNKNOWN], sample.kinds))


def _covered(sample: Sample, rgb: np.ndarray, box: np.ndarray) -> Sample:
    left, top, right, bottom = (np.clip(box, 0, CELLS) * PIXELS / CELLS).astype(int)
    sample.rgb[top:bottom, left:right] = rgb[top:bottom, left:right]
    depths = depth_inside(np.nan_to_num(sample.points[:, 0], nan=sample.points[:, 1]) - box[:2], box[2:] - box[:2])
    return _hiding(sample, depths > -0.1 * FACE, depths > 0.35 * FACE)


def _with_neighbour(sample: Sample, other: Sample, random: np.random.Generator) -> Sample:
    side, edge = random.choice([-1, 1]), random.uniform(1.2, 2.2) * FACE
    shift = np.float32([[1, 0, side * (edge + random.uniform(0.8, 1.5) * FACE) * PIXELS / CELLS], [0, 1, 0]])
    left, right = sorted([CELLS / 2 + side * edge, CELLS / 2 + side * CELLS])
    return _covered(
        sample, cv2.warpAffine(other.rgb, shift, (PIXELS, PIXELS)), np.array([left, -CELLS, right, 2 * CELLS])
    )


def _with_cover(sample: Sample, other: Sample, random: np.random.Generator) -> Sample:
    """A desk or a thing, cut from the background beside someone's head."""
    rgb = cv2.resize(other.rgb[PIXELS // 7 : PIXELS // 3, PIXELS // 6 : PIXELS // 3 + 10], (PIXELS, PIXELS))
    hand = np.nan_to_num(sample.points[random.integers(2), 0], nan=0.7 * CELLS) + random.normal(0, 0.3 * FACE, 2)
    half = random.uniform(0.6, 1.3, 2) * FACE
    box = np.concatenate([hand - half, hand + half])
    if random.random() < 0.5:
        box[[0, 2, 3]] += (-random.uniform(0, CELLS), random.uniform(0, CELLS), CELLS)
    box[1] = max(box[1], 0.33 * CELLS)  # the face stays in view
    return _covered(sample, rgb, box) if box[3] > box[1] else sample


def _with_stray_arm(sample: Sample, other: Sample, random: np.random.Generator) -> Sample:
    """Someone else's hand and forearm, reaching in from the side or from below."""
    centre, wrist = other.points[side := random.integers(2)]
    place = random.uniform((0.1, 0.3), (0.9, 0.95)) * CELLS
    if other.kinds[side] != SEEN or np.isnan(wrist[0]) or (length(sample.points - place) < 1.1 * FACE).any():
        return sample
    along = (wrist - centre) / length(wrist - centre)
    arm = distance_from_segment(PLACES, centre, wrist + 1.8 * FACE * along) < 0.55 * FACE
    outward = np.arctan2(*(place - (CELLS / 2, CELLS / 3))[::-1]) + random.normal(0, 0.5)
    turn = cv2.getRotationMatrix2D(centre * PIXELS / CELLS, np.degrees(np.arctan2(*along[::-1]) - outward), 1.1)
    turn[:, 2] += (place - centre) * PIXELS / CELLS
    mask = cv2.blur(_skin_in(other.rgb, arm).astype(np.float32), (3, 3))
    share, rgb = (cv2.warpAffine(each, turn, (PIXELS, PIXELS)) for each in (mask, other.rgb))
    share *= cv2.resize(sample.shown.reshape(CELLS, CELLS).astype(np.float32), (PIXELS, PIXELS))
    return sample._replace(rgb=cv2.blendLinear(rgb, sample.rgb, share, 1 - share))


def _skin_in(rgb: np.ndarray, region: np.ndarray) -> np.ndarray:
    redness = cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)[..., 1] - 128.0
    return region & (redness > 0.45 * np.quantile(redness[region], 0.85)) if region.any() else region


def _gloved(sample: Sample, random: np.random.Generator) -> Sample:
    rgb, colour = sample.rgb.astype(np.float32), random.uniform(0.1, 1.0) * random.uniform(0.5, 1.3, 3)
    for centre in sample.points[sample.kinds == SEEN, 0]:
        skin = _skin_in(sample.rgb, length(PLACES - centre) < 0.65 * FACE)
        rgb[skin] = cv2.blur(rgb.mean(axis=2), (3, 3))[skin][:, None] * colour
    return sample._replace(rgb=rgb.clip(0, 255).astype(np.uint8))


def _relit(sample: Sample, random: np.random.Generator) -> Sample:
    light = np.exp(
        cv2.resize(
            random.normal(-0.1, 0.4, (3, 3)) - random.exponential(0.3) * np.arange(3)[:, None] * 0.6, (PIXELS, PIXELS)
        )
    )[..., None]
    rgb = (sample.rgb / 255) ** np.exp(random.normal(0, 0.25)) * light * np.exp(random.normal(0, 0.12, 3))
    grey = rgb.mean(axis=2, keepdims=True)
    return sample._replace(rgb=(255 * (grey + random.uniform(0.2, 1.3) * (rgb - grey)).clip(0, 1)).astype(np.uint8))


def _blurred(sample: Sample, random: np.random.Generator) -> Sample:
    small = cv2.resize(sample.rgb, random.integers(80, 180, 2).tolist(), interpolation=cv2.INTER_AREA)
    return sample._replace(rgb=cv2.resize(small, (PIXELS, PIXELS)))


def _cut_off(sample: Sample, random: np.random.Generator) -> Sample:
    """As by the image's edge, often through a hand."""
    axis = int(random.random() < 0.75)
    furthest = np.nan_to_num(np.fmax.reduce(sample.points[:, 0, axis]), nan=0.7 * CELLS)
    edge = max(furthest + random.normal(0.1, 0.6) * FACE, (0.62, 0.42)[axis] * CELLS)
    box = np.array([-CELLS, -CELLS, 2 * CELLS, 2 * CELLS], float)
    box[axis] = edge
    shown = sample.shown & (CELL_CENTRES[:, axis] < edge + 0.4)
    return _covered(sample._replace(shown=shown), np.zeros_like(sample.rgb), box)


def _flipped(sample: Sample, random: np.random.Generator) -> Sample:
    shown, points = sample.shown.reshape(CELLS, CELLS)[:, ::-1].ravel(), sample.points[::-1] * (-1, 1) + (CELLS, 0)
    return Sample(np.ascontiguousarray(sample.rgb[:, ::-1]), shown, sample.kinds[::-1], points)
