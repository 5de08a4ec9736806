"""Figures in a room, filmed frame by frame, with labels that are exact because they are what was drawn."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from handspan.demo.figure import Figure, Point, draw_arms, draw_body
from handspan.evaluation.labels import COLUMNS
from handspan.model.geometry import Array, Size, depth_inside
from handspan.model.skeleton import LEFT, RIGHT, SIDES
from handspan.video.writing import write_video

BORDERLINE = 0.45  # face widths from an edge, within which a hand is neither clearly in view nor clearly out


@dataclass(frozen=True)
class Moment:
    figures: dict[str, Figure] = field(default_factory=dict)  # by name, from back to front
    camera: Point = (0, 0)  # how far the view has moved, in pixels
    table_top: float | None = None  # everything below this height is hidden

    def in_view(self) -> dict[str, Figure]:
        return {
            name: replace(figure, face=(figure.face[0] - self.camera[0], figure.face[1] - self.camera[1]))
            for name, figure in self.figures.items()
        }


@dataclass(frozen=True)
class Scene:
    script: Callable[[float], Moment]  # from seconds
    seconds: float
    size: Size = (960, 540)
    fps: float = 30.0

    @property
    def times(self) -> Array:
        return np.arange(round(self.seconds * self.fps)) / self.fps

    def image(self, time_s: float) -> Array:
        moment = self.script(time_s)
        view = np.array([[1.0, 0, -moment.camera[0]], [0, 1.0, -moment.camera[1]]])
        rgb = cv2.warpAffine(_room(self.size), view, self.size, borderMode=cv2.BORDER_REFLECT)
        figures = list(moment.in_view().values())
        # People of one size stand side by side, and either's arms may pass in front of the other.
        for width in sorted({figure.width for figure in figures}):
            for draw in (draw_body, draw_arms):
                for figure in figures:
                    if figure.width == width:
                        draw(rgb, figure)
        if moment.table_top is not None:
            rgb[max(0, round(moment.table_top - moment.camera[1])) :] = (70, 96, 104)
        return cv2.GaussianBlur(rgb, (3, 3), 0.7)

    def film(self, path: Path, progress: Callable[[int], None] = lambda done: None) -> None:
        def images() -> Iterator[tuple[float, Array]]:
            for frame, time_s in enumerate(self.times.tolist(), 1):
                yield time_s, self.image(time_s)
                progress(frame)

        write_video(path, images(), self.size, self.fps)

    def write_labels(self, path: Path) -> None:
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(COLUMNS)
            for frame, time_s in enumerate(self.times.tolist()):
                moment = self.script(time_s)
                for name, figure in moment.in_view().items():
                    for part, state, point in self._parts(moment, figure):
                        place = np.round(point, 1).tolist() if state == "visible" else ["", ""]
                        writer.writerow([frame, name, part, "centre", state, *place, figure.width / 2, ""])

    def _parts(self, moment: Moment, figure: Figure) -> Iterator[tuple[str, str, Array]]:
        table_top = np.inf if moment.table_top is None else moment.table_top - moment.camera[1]
        parts = [("face", np.array(figure.face), False)]
        parts += [(f"{SIDES[s]}_hand", figure.hand_centre(s), figure.behind_back[s]) for s in (LEFT, RIGHT)]
        for part, point, behind in parts:
            inside, above_table = depth_inside(point, self.size) / figure.width, (table_top - point[1]) / figure.width
            if inside < -BORDERLINE:
                yield part, "outside", point
            elif behind or above_table < -BORDERLINE:
                yield part, "hidden", point
            elif min(inside, above_table) > BORDERLINE:
                yield part, "visible", point


def glide(time_s: float, *keys: tuple[float, Point]) -> Point:
    """A point that eases from each (time, place) to the next."""
    times, places = [key[0] for key in keys], np.array([key[1] for key in keys], float)
    index, share = divmod(float(np.interp(time_s, times, range(len(keys)))), 1)
    start, end = places[int(index)], places[min(int(index) + 1, len(keys) - 1)]
    x, y = start + (end - start) * share * share * (3 - 2 * share)
    return float(x), float(y)


@cache
def _room(size: Size) -> Array:
    """A mottled wall with a few images on it, which give optical flow something to hold."""
    random = np.random.default_rng(0)
    mottle = cv2.resize(random.normal(0, 3, (18, 32)), size, interpolation=cv2.INTER_CUBIC)
    wall = np.linspace((212, 218, 222), (176, 184, 192), size[1])[:, None] + mottle[..., None]
    rgb = wall.clip(0, 255).astype(np.uint8)
    for x, y, width, height in [
        (0.03, 0.1, 0.1, 0.26),
        (0.44, 0.05, 0.12, 0.16),
        (0.86, 0.14, 0.11, 0.2),
        (0.02, 0.62, 0.07, 0.3),
    ]:
        corner, far = (
            (round(x * size[0]), round(y * size[1])),
            (round((x + width) * size[0]), round((y + height) * size[1])),
        )
        cv2.rectangle(rgb, corner, far, random.integers((90, 130, 140), (140, 170, 190)).tolist(), cv2.FILLED)
        cv2.rectangle(rgb, corner, far, (70, 76, 86), max(1, size[0] // 240))
    return rgb
