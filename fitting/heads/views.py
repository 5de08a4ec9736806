"""Random views of labelled images, and the maps that the layer should give for them."""

import cv2
import numpy as np

from fitting.heads.images import Labelled
from handspan.networks.head_layer import CELL, MAPS

SIDE = 320
HEAD_PIXELS = (11, 130)
_CENTRES = (np.stack(np.meshgrid(*[np.arange(SIDE // CELL)] * 2), axis=-1) + 0.5) * CELL


def random_view(image: Labelled, random: np.random.Generator) -> Labelled:
    size = np.array(image.rgb.shape[1::-1])
    heads = image.heads[image.heads[:, 3] > 0]
    marks = np.concatenate([heads[:, :3], image.hands[:, :3], [[*size / 2, 0]]])
    scale = random.uniform(330, 640) / size.max()  # as the whole image is looked at
    if len(heads) and random.random() < 0.5:
        scale = np.exp(random.uniform(*np.log(HEAD_PIXELS))) / random.choice(heads[:, 2])
        scale = np.clip(scale, 200 / size.max(), 2.5)
    centre = random.choice(marks)[:2] + random.uniform(-0.5, 0.5, 2) * SIDE / scale
    return _view(image, random, centre, scale, 14)


def close_hand(image: Labelled, random: np.random.Generator) -> Labelled:
    """A wearer's hands fill much of the image and point any way, and few of those are labelled."""
    x, y, size, _, is_wearers, _ = random.choice(image.hands[image.hands[:, 3] > 0])
    scale = min(random.uniform(45, 170) / size, 5)
    centre = np.array([x, y]) + random.uniform(-0.42, 0.42, 2) * SIDE / scale
    if is_wearers == 1:
        return _view(image, random, centre, scale, 20)
    hands = image.hands.copy()
    hands[:, 4:] = np.nan
    return _view(image._replace(hands=hands), random, centre, scale, 120)


def back_of_head(image: Labelled, random: np.random.Generator) -> Labelled:
    """Few heads are seen from behind, so more are made by drawing a head's hair down over its face."""
    rgb, heads = image.rgb.copy(), image.heads.copy()
    sure = np.flatnonzero(heads[:, 3] > 0)
    chances = 1 + 5 * heads[sure, 4] + 2 * np.nan_to_num(heads[sure, 5])
    head = heads[random.choice(sure, p=chances / chances.sum())]
    x, y, width = head[:3]
    if head[4] == 0 and head[5] != 1 and y > 0.6 * width:
        rows, columns = np.mgrid[: len(rgb), : rgb.shape[1]].astype(np.float32)
        across, down = (columns - x) / width, (rows - y) / width
        hair = cv2.remap(
            rgb,
            np.float32(x + 0.5 * across * width),
            np.float32(y + (0.09 * np.sin(7 * down) - 0.45) * width),
            cv2.INTER_LINEAR,
        )
        share = ((1 - np.hypot(across / 0.5, (down - 0.05) / random.uniform(0.55, 0.75))) * 8).clip(0, 1)[..., None]
        rgb, head[4:] = (rgb + share * (hair - rgb.astype(np.float32))).astype(np.uint8), (1, 0, np.nan)
    scale = min(np.exp(random.uniform(np.log(22), np.log(90))) / width, 2.5)
    centre = np.array([x, y]) + random.uniform(-0.4, 0.4, 2) * SIDE / scale
    return _view(image._replace(rgb=rgb, heads=heads), random, centre, scale, 14)


def with_gaze_markers(image: Labelled, random: np.random.Generator) -> Labelled:
    """Eye trackers draw the gaze into the video that they export, on the very hand or face that matters."""
    hand = random.choice(image.hands[image.hands[:, 3] > 0])
    scale = min(random.uniform(22, 60) / hand[2], 2.5)
    view = _view(image, random, hand[:2] + random.uniform(-0.3, 0.3, 2) * SIDE / scale, scale, 8)
    rgb, elsewhere = view.rgb.copy(), np.append(random.uniform(0.1, 0.9, 2) * SIDE, hand[2] * scale)
    marked = [
        *view.hands[random.random(len(view.hands)) < 0.6],
        *view.heads[random.random(len(view.heads)) < 0.2],
        elsewhere,
    ]
    for x, y, size, *_ in marked:
        at = np.round((x, y) + random.normal(0, 0.12, 2) * size).astype(int).tolist()
        radius, (fill, rim) = (
            round(min(random.uniform(0.25, 0.7) * size, 30)),
            random.choice([0, 90, 180, 255], (2, 3)).tolist(),
        )
        opacity = random.choice([0, 0.25, 0.4, 0.5])
        rgb = cv2.addWeighted(cv2.circle(rgb.copy(), at, radius, fill, cv2.FILLED), opacity, rgb, 1 - opacity, 0)
        cv2.circle(rgb, at, radius, rim, max(round(radius * random.uniform(0.08, 0.3)), 1), cv2.LINE_AA)
    return view._replace(rgb=rgb)


def _view(image: Labelled, random: np.random.Generator, centre: np.ndarray, scale: float, tilt: float) -> Labelled:
    # The view's edges are often the image's own, as they will be in use.
    size = np.array(image.rgb.shape[1::-1])
    room = np.abs(size - SIDE / scale) / 2
    centre = centre.clip(size / 2 - room, size / 2 + room)
    small = cv2.resize(image.rgb, None, fx=min(scale, 1), fy=min(scale, 1), interpolation=cv2.INTER_AREA)
    matrix = cv2.getRotationMatrix2D(centre.tolist(), random.normal(0, tilt) * (random.random() < 0.5), scale)
    matrix[:, 2] += SIDE / 2 - centre
    heads, hands = image.heads.copy(), image.hands.copy()
    if random.random() < 0.5:
        matrix[0] = (0, 0, SIDE) - matrix[0]
        heads[:, -1], hands[:, -1] = 1 - heads[:, -1], 1 - hands[:, -1]
    for table in (heads, hands):
        table[:, :2], table[:, 2] = table[:, :2] @ matrix[:, :2].T + matrix[:, 2], table[:, 2] * scale
    rgb = cv2.warpAffine(small, matrix / (min(scale, 1), min(scale, 1), 1), (SIDE, SIDE))
    return image._replace(rgb=_disguised(rgb, hands, random), heads=heads, hands=hands)


def _disguised(rgb: np.ndarray, hands: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Darker skin, gloves, other light and motion blur: what the labelled sets have too little of."""
    red = cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)[..., 1:2].astype(np.float32)
    skin, pixels = ((red - 132) / 6).clip(0, 1), rgb.astype(np.float32)
    if random.random() < 0.25:
        pixels *= 1 - skin * random.uniform(0.3, 0.65)
    if random.random() < 0.15:
        near = np.zeros((SIDE, SIDE), np.float32)
        for x, y, size in hands[:, :3].round().astype(int).tolist():
            cv2.circle(near, (x, y), round(0.55 * size), 1, cv2.FILLED)
        glove = pixels.mean(axis=2, keepdims=True) * random.uniform(0.1, 1.5, 3)
        pixels += near[..., None] * skin * (glove - pixels)
    grey = pixels.mean(axis=2, keepdims=True)
    pixels = grey + (pixels - grey) * random.choice([0, 0.6, 1, 1.3], p=[0.06, 0.2, 0.6, 0.14])
    pixels *= random.normal(1, 0.07, 3) * random.choice([0.45, 0.7, 1, 1.25], p=[0.1, 0.2, 0.55, 0.15])
    if random.random() < 0.25:
        smear, (x, y) = np.zeros((13, 13), np.float32), random.integers(-5, 6, 2).tolist()
        cv2.line(smear, (6 - x, 6 - y), (6 + x, 6 + y), 1)
        pixels = cv2.filter2D(pixels, -1, smear / smear.sum())
    return pixels.clip(0, 255).astype(np.uint8)


def wanted_maps(view: Labelled, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Values and weights for each of `MAPS`. In the detector's `boxes` of people, labels may be lacking."""
    values, weights = np.zeros((2, len(MAPS), SIDE // CELL, SIDE // CELL), np.float32)
    unlabelled = [box for box in boxes if not _inside(view.heads[:, :2], box).any()]
    unheaded = [] if view.every_head else [(*box[:3], (box[1] + box[3]) / 2) for box in unlabelled]
    bystanders = [box for box in unlabelled if not _inside(view.hands[:, :2], box).any()]
    for kind, marks, unknown, more in (
        ("head", view.heads, unheaded, ("back", "profile", "rightward")),
        ("hand", view.hands, bystanders if view.every_hand else boxes, ("wearer", "right")),
    ):
        heat, heed = values[MAPS.index(kind)], weights[MAPS.index(kind)]
        heed[:] = ~np.any([np.zeros(heat.shape, bool), *(_inside(_CENTRES, box) for box in unknown)], axis=0)
        for x, y, size, sure, *rest in marks[np.lexsort((-marks[:, 2], marks[:, 3]))]:
            offsets = ((x, y) - _CENTRES) / max(size, 2 * CELL)
            apart = np.hypot(*offsets.transpose(2, 0, 1))
            if not (sure and 0 <= x < SIDE and 0 <= y < SIDE and size > CELL):
                heed[(apart < 0.75) & (heat < 0.1)] = 0
                continue
            peak = np.exp(-(apart**2 - apart.min() ** 2) / 2 / max(0.17, 0.6 * CELL / max(size, 2 * CELL)) ** 2)
            own = (peak > 0.2) & (peak >= heat)
            heat[:], heed[apart < 0.6] = np.maximum(heat, peak), 1
            wanted = {f"{kind}_x": offsets[..., 0], f"{kind}_y": offsets[..., 1], f"{kind}_size": np.log(size / 32)}
            for name, value in (wanted | dict(zip(more, rest, strict=True))).items():
                values[MAPS.index(name)][own] = np.nan_to_num(np.broadcast_to(value, own.shape)[own])
                weights[MAPS.index(name)][own] = peak[own] / peak[own].sum() * np.isfinite(value).all()
    return values, weights


def _inside(points: np.ndarray, box: np.ndarray) -> np.ndarray:
    return ((points >= box[:2]) & (points <= box[2:])).all(axis=-1)
