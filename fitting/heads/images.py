"""Labelled images of heads and hands, gathered from every set. `wearer_labels.csv` is model-labelled."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.material import DATA, HEAD_SETS, SETS, clips, heads_of, truth_of
from handspan.demo.figure import Figure, Look
from handspan.demo.scene import Moment, Scene
from handspan.video.opening import open_source

HEAD_IN_FACES = 1.3
# Views made of each clip. Sets of many like clips get few.
VIEWS = {"headworn": 130, "groups": 140, "tabletop": 170, "unlabelled": 130, "talking": 45, "signing": 14}
VIEWS |= {"actions": 20, "stills": 26, "drawn": 240}
MOST_IMAGES = 30
# Rows of marks. NaN is unknown. A mark that is not `sure` counts neither way.
HEAD = ["x", "y", "size", "sure", "back", "profile", "rightward"]
HAND = ["x", "y", "size", "sure", "wearer", "right"]


class Labelled(NamedTuple):
    rgb: np.ndarray
    heads: np.ndarray
    hands: np.ndarray
    every_head: bool  # otherwise only those of the labelled people
    every_hand: bool  # of the labelled people


def all_clips() -> dict[Path, int]:
    """Each clip once, with its number of views."""
    found = [clip for name in (*HEAD_SETS, *SETS) if name != "scenes" for clip in clips(name)]
    found += [*sorted(DATA.glob("unlabelled/wearer-*")), Path("drawn", "drawn")]
    return {clip: VIEWS[clip.parent.name] for clip in found}


def images_of(clip: Path, tracks_of: Callable[[Path], pd.DataFrame]) -> list[Labelled]:
    """Where hands are not labelled, the sure ones among `tracks_of` the clip stand in."""
    if clip.name == "drawn":
        return list(_drawn(120))
    heads, own = _table(heads_of(clip)), _table(Path(__file__).with_name("wearer_labels.csv"))
    truth = _table(truth_of(DATA / "scenes" / clip.name if len(heads) else clip))
    own = own[own["clip"] == f"{clip.parent.name}/{clip.name}"]
    frames = sorted({*heads.frame, *truth.frame, *own.frame})
    frames = sorted({*heads.frame, *frames[:: 1 + (len(frames) - 1) // MOST_IMAGES]})
    tracks = tracks_of(clip) if len(heads) or (len(truth) and (truth.point == "wrist").any()) else _table(Path())
    source = open_source(clip, None, clip.is_dir())
    return [
        _labelled(image.rgb(), clip, *(table[table.frame == image.frame] for table in (heads, truth, own, tracks)))
        for image in source.images(frames[0], frames[-1] + 1)
        if image.frame in frames
    ]


def _table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype={"person": str}) if path.is_file() else pd.DataFrame({"frame": []})


def _labelled(
    rgb: np.ndarray, clip: Path, heads: pd.DataFrame, truth: pd.DataFrame, own: pd.DataFrame, tracks: pd.DataFrame
) -> Labelled:
    found = list(tracks.itertuples())
    sure_hands = [row for row in found if row.part.endswith("hand") and row.confidence > 0.8 and row.tip_x > 0]
    head_marks, hand_marks = [], []
    for head in heads.itertuples():
        if head.x == head.x:
            near = [row.facing for row in found if np.hypot(row.x - head.x, row.y - head.y) < head.width / 2]
            way = next((facing == "right" for facing in near if facing in ("left", "right")), np.nan)
            head_marks.append(_head(head.x, head.y, head.width, head.facing, pd.isna(head.ignore), way))
    for row in truth.itertuples():
        face = 2 * row.tolerance * (0.8 if clip.parent.name in ("actions", "stills") else 1)
        if row.state != "visible" or (row.part == "face" and len(heads)):
            continue
        if row.part == "face":
            usually = "front" if clip.parent.name in ("signing", "stills") else None
            head_marks.append(_head(row.x, row.y - 0.15 * face, HEAD_IN_FACES * face, usually))
        elif row.point == "centre":
            hand_marks.append([row.x, row.y, face, 1, row.person == "wearer", row.part == "right_hand"])
        else:
            at = [hand for hand in sure_hands if np.hypot(hand.wrist_x - row.x, hand.wrist_y - row.y) < row.tolerance]
            x, y = (at[0].x, at[0].y) if at else (row.x, row.y)
            hand_marks.append([x, y, face * (1 if at else 2), bool(at), 0, row.part == "right_hand"])
    for row in own.itertuples():
        if row.part == "head":
            head_marks.append(_head(row.x, row.y, row.size, row.facing))
        else:
            hand_marks.append([row.x, row.y, row.size, 1, row.owner == "wearer", row.part == "right_hand"])
    if not len(truth) and not len(own):
        hand_marks += [[hand.x, hand.y, 2 * hand.semi_major, 1, np.nan, np.nan] for hand in sure_hands]
    if clip.parent.name == "tabletop":  # faces at the top edge are not labelled
        height, width = rgb.shape[:2]
        head_marks += [_head(x, 0, height / 3, None, False) for x in np.linspace(0.25, 0.75, 6) * width]
    hand_rows = sum(row.part != "face" and row.person != "wearer" for row in truth.itertuples())
    every_hand = hand_rows >= 2 * len(head_marks) or clip.parent.name == "tabletop"
    marks = (np.array(head_marks, float).reshape(-1, len(HEAD)), np.array(hand_marks, float).reshape(-1, len(HAND)))
    return Labelled(rgb, *marks, len(heads) > 0, every_hand)


def _head(x: float, y: float, width: float, facing: str | None, sure: bool = True, way: float = np.nan) -> list[float]:
    known = facing in ("front", "profile", "back")
    return [x, y, width, sure, facing == "back", facing == "profile" if known else np.nan, way]


def random_figure(random: np.random.Generator) -> Figure:
    skin = np.array([228, 178, 146]) * random.uniform(0.4, 1.05) ** np.array([1, 1.2, 1.3])
    hair, (shirt, trousers, gloves) = random.uniform(15, 110) * np.array([1, 0.7, 0.5]), random.random((3, 3)) * 230
    colours = (tuple(colour.tolist()) for colour in (skin, hair, shirt, trousers / 2))
    look = Look(*colours, tuple(gloves.tolist()) if random.random() < 0.15 else None)
    wrists = tuple((side * random.uniform(-0.3, 2.8), random.uniform(1.3, 4.3)) for side in (1, -1))
    place, away = random.uniform((40, 30), (920, 220)).tolist(), bool(random.random() < 0.2)
    return Figure(look, tuple(place), random.uniform(30, 100), wrists, (away, away), away)


def _drawn(count: int) -> Iterator[Labelled]:
    """The demo's figures, which the tests use too."""
    random = np.random.default_rng(0)
    for _ in range(count):
        figures = sorted((random_figure(random) for _ in range(random.integers(1, 4))), key=lambda figure: figure.width)
        heads, hands = [], []
        for place, each in enumerate(figures):
            clear = all(abs(each.face[0] - other.face[0]) > 1.2 * other.width for other in figures[place + 1 :])
            x, y = each.to_pixels((0, -0.1))
            heads.append(_head(x, y, HEAD_IN_FACES * each.width, "back" if each.away else "front", clear))
            hands += [[*each.hand_centre(side), each.width, clear and not each.away, 0, side] for side in (0, 1)]
        moment = Moment({str(place): each for place, each in enumerate(figures)})
        rgb = Scene(lambda _, moment=moment: moment, 1).image(0)
        yield Labelled(rgb, np.array(heads, float), np.array(hands, float), True, True)
