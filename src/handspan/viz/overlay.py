"""Drawing tracks on an image."""

import cv2
import numpy as np

from handspan.model.gaze import GazeMark
from handspan.model.geometry import Array
from handspan.model.tracks import NameOf, Part, State

# Okabe and Ito's colours, which readers with colour blindness can tell apart. The first is the wearer's.
COLOURS = [(255, 255, 255), (86, 180, 233), (230, 159, 0), (0, 190, 135), (240, 228, 66), (204, 121, 167), (213, 94, 0)]
GAZE = (255, 110, 130)
LETTERS = {Part.LEFT_HAND: "L", Part.RIGHT_HAND: "R"}


def draw_tracks(rgb: Array, rows: Array, name_of: NameOf) -> None:
    """One colour a person. Visible parts are whole ellipses; a hidden part's likely place is a dashed one."""
    line = _line(rgb)
    for row in rows[(rows["state"] != State.OUTSIDE) & ~np.isnan(rows["centre"][:, 0])]:
        person, part = int(row["person"]), Part(row["part"])
        colour = COLOURS[person and 1 + (person - 1) % (len(COLOURS) - 1)]
        centre, axes = _pixel(row["centre"]), _pixel(row["axes"])
        visible = row["state"] == State.VISIBLE
        width = line if visible and part != Part.TORSO else max(1, line // 2)
        for start, end in [(0, 360)] if visible else [(turn, turn + 20) for turn in range(0, 360, 45)]:
            cv2.ellipse(rgb, centre, axes, float(row["angle"]), start, end, colour, width, cv2.LINE_AA)
        if part == Part.TORSO or not (visible or part == Part.FACE):  # someone seen from behind keeps their name
            continue
        for point in (row["wrist"], row["tip"]):
            if not np.isnan(point[0]):
                cv2.circle(rgb, _pixel(point), line + 1, colour, cv2.FILLED, cv2.LINE_AA)
        text = f"{name_of(person)} {LETTERS.get(part, '')}".strip()
        _label(rgb, text, (centre[0], centre[1] - axes[0] - 3 * line), colour, line)


def draw_gaze(rgb: Array, mark: GazeMark) -> None:
    """A ring where the gaze is, and under it the target."""
    line, (x, y) = _line(rgb), _pixel(np.clip(mark.point, -1e4, 1e5))
    for colour, width in (((0, 0, 0), 2 * line + 1), (GAZE, line + 1)):
        cv2.circle(rgb, (x, y), 7 * line, colour, width, cv2.LINE_AA)
    text = f"{mark.person or ''} {mark.target.replace('_', ' ')}".strip()
    _label(rgb, text, (x, y + 15 * line + 6), GAZE, line)


def _line(rgb: Array) -> int:
    return max(1, round(max(rgb.shape) / 500))


def _pixel(point: Array) -> tuple[int, int]:
    return round(float(point[0])), round(float(point[1]))


def _label(rgb: Array, text: str, foot: tuple[int, int], colour: tuple[int, int, int], line: int) -> None:
    scale = 0.25 + 0.12 * line
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
    x, y = foot[0] - width // 2, max(foot[1], height + line)
    cv2.rectangle(rgb, (x - line, y - height - line), (x + width + line, y + line), colour, cv2.FILLED)
    cv2.putText(rgb, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, scale, (0, 0, 0), 1, cv2.LINE_AA)
