"""Labels to score against."""

import math
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from handspan.files.reading import read_rows
from handspan.model.errors import HandspanError
from handspan.model.tracks import Part, State, names

COLUMNS = ("frame", "person", "part", "point", "state", "x", "y", "tolerance", "contact")


class Label(NamedTuple):
    point: str  # what the position marks: "centre" or "wrist"
    state: State
    position: tuple[float, float]
    tolerance: float  # pixels
    contact: bool


Labels = dict[int, dict[str, dict[Part, Label]]]  # by frame, person and part


def read_labels(path: Path, frame_count: int) -> Labels:
    labels: Labels = defaultdict(lambda: defaultdict(dict))
    for row in read_rows(path, ["frame", "person", "part", "state", "x", "y", "tolerance"], "point", "contact"):
        frame, person = row.whole_number("frame"), row.text("person").casefold().removesuffix(".0")
        part, state = Part[row.word("part", names(Part)).upper()], State[row.word("state", names(State)).upper()]
        label = Label(
            row.point(),
            state,
            (row.number("x"), row.number("y")),
            row.number("tolerance"),
            row.text("contact").casefold() not in ("", "0", "no", "false", "na", "n/a", "nan", "null", "none", "-"),
        )
        if not 0 <= frame < frame_count:
            raise row.error(f"frame {frame} is not in the video, which has {frame_count}. Are these its labels?")
        if not person:
            raise row.error("person is empty. Name one on every row.")
        if state == State.VISIBLE and (math.isnan(sum(label.position)) or not label.tolerance > 0):
            raise row.error("a visible part needs x, y and a tolerance above 0.")
        if repr(labels[frame][person].setdefault(part, label)) != repr(label):
            raise row.error(f"an earlier row labels this {names(Part)[part]} differently. Remove one.")
    if not any(part >= Part.LEFT_HAND for people in labels.values() for parts in people.values() for part in parts):
        raise HandspanError(f"{path}: it labels no hands, so there is nothing to score.")
    return dict(sorted(labels.items()))
