"""Simulated gaze for a drawn scene."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from handspan.demo.scene import Scene
from handspan.model.geometry import Array
from handspan.model.skeleton import LEFT, RIGHT

# From a time on: a person and a part, or None and "background" or "blink".
Look = tuple[float, str | None, str]
WALL = (0.5, 0.12)  # of the image


def simulated_gaze(scene: Scene, looks: Sequence[Look], rate: float = 100, noise: float = 1.5) -> Array:
    """Rows of time, x and y. `noise` is in pixels."""
    times = np.arange(round(scene.seconds * rate)) / rate
    points = np.full((len(times), 2), np.nan)
    for place, time_s in enumerate(times.tolist()):
        _, name, part = [look for look in looks if look[0] <= time_s][-1]
        moment = scene.script(time_s)
        if name is not None:
            figure = moment.in_view()[name]
            hands = {"left_hand": figure.hand_centre(LEFT), "right_hand": figure.hand_centre(RIGHT)}
            points[place] = hands.get(part, figure.to_pixels((0, 0 if part == "face" else 2.6)))
        elif part == "background":
            points[place] = np.multiply(WALL, scene.size) - moment.camera
    return np.column_stack([times, points + np.random.default_rng(0).normal(0, noise, points.shape)])


def write_gaze(path: Path, rows: Array) -> None:
    lines = (f"{time_s:.4f},{x:.1f},{y:.1f}".replace("nan", "") for time_s, x, y in rows.tolist())
    path.write_text("\n".join(["time_s,x,y", *lines, ""]), "utf-8")
