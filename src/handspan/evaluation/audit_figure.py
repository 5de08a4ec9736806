"""What the labels of an audit say about a run, in numbers and in words."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from handspan.corrections.anchors import face_width_of
from handspan.corrections.corrected_run import CorrectedRun
from handspan.evaluation.interval import interval
from handspan.evaluation.labels import Label
from handspan.evaluation.score import Verdict, judge
from handspan.model.geometry import Array, Size, length
from handspan.model.tracks import HANDS, WEARER, Part, State, names

TOLERANCE = 0.5  # face widths, as in the labelled sets and in the meaning of `confidence`


class Share(NamedTuple):
    """Some hands or looks, how many of them are right, and the 95% interval of that share."""

    right: int
    total: int
    low: float
    high: float

    @classmethod
    def of(cls, right: Array, total: Array) -> Share:
        """From the counts on each frame."""
        return cls(int(right.sum()), int(total.sum()), *(interval(right, total) if total.any() else (0.0, 1.0)))

    @property
    def bounds(self) -> str:
        return f"95% interval {self.low:.1%} to {self.high:.1%}"

    def __str__(self) -> str:
        return f"{self.right} of {self.total} ({self.right / self.total:.1%}; {self.bounds})"


class Audit(NamedTuple):
    """`hands` are the `visible`, the `unseen` and the `invented_hands`. People are counted on each frame anew."""

    frames: int
    hands: int
    accuracy: float
    low: float
    high: float
    visible: Share
    unseen: Share
    tolerance: float  # the median, in pixels
    people: int  # of whom the auditor saw a part
    missed: int
    invented: int
    invented_hands: int

    def __str__(self) -> str:
        return (
            f"{self.accuracy:.1%} of hands right (95% interval {self.low:.1%} to {self.high:.1%}; "
            f"{_counted(self.hands, 'hand')} on {_counted(self.frames, 'random frame')}, labelled blind)"
        )

    def lines(self) -> list[str]:
        """The whole figure, a sentence to a line."""
        lines = [f"{self}."]
        if self.visible.total:
            within = f"within half a face width (about {self.tolerance:.0f} pixels)"
            lines.append(f"Visible hands found {within}, with the right person and side: {self.visible}.")
        if self.unseen.total:
            lines.append(f"Hands that could not be seen, and were not claimed to be visible: {self.unseen}.")
        wrong = f", with {_counted(self.invented_hands, 'hand')} counted as wrong" * bool(self.invented_hands)
        people = f"People missed, frame by frame: {self.missed} of {self.people}"
        return [*lines, f"{people}; tracked where nobody was marked: {self.invented}{wrong}."]


def figure_of(run: CorrectedRun, audits: Mapping[int, list[dict[str, Any]]]) -> Audit | None:
    """From the marks on each frame. None if there is no hand to judge."""
    counts, tolerances = list[Counter[str]](), list[float]()
    for frame in sorted(audits):
        verdicts, of_people = _judged(run, frame, audits[frame])
        tolerances += [v.label.tolerance for v in verdicts if v.label and v.label.state == State.VISIBLE]
        counts.append(Counter(verdict.outcome for verdict in verdicts) + of_people)

    def each(*outcomes: str) -> Array:
        return np.array([sum(count[outcome] for outcome in outcomes) for count in counts], int)

    visible, unseen = each("hit", "missed", "misplaced"), each("absent", "invented")
    whole = Share.of(each("hit", "absent"), visible + unseen + each("extra_hands"))
    if not whole.total:
        return None
    return Audit(
        frames=len(audits),
        hands=whole.total,
        accuracy=whole.right / whole.total,
        low=whole.low,
        high=whole.high,
        visible=Share.of(each("hit"), visible),
        unseen=Share.of(each("absent"), unseen),
        tolerance=float(np.median(tolerances or 0)),
        people=int(each("marked").sum()),
        missed=int(each("untracked").sum()),
        invented=int(each("extra").sum()),
        invented_hands=int(each("extra_hands").sum()),
    )


def _judged(run: CorrectedRun, frame: int, people: list[dict[str, Any]]) -> tuple[list[Verdict], Counter[str]]:
    """Verdicts on the marked hands, and counts of the people who were marked, `untracked` or `extra`.

    An auditor cannot know who is ignored, so such people count neither way.
    """
    rows, ignored = run.tracks.at(frame), run.tracks.roster.ignored
    labels = {
        "wearer" if marks["wearer"] else str(place): _labels(marks, TOLERANCE * _face_width(rows, marks, run.size))
        for place, marks in enumerate(people)
    }
    verdicts = [verdict for verdict in judge({frame: labels}, rows, stills=True, knows_wearer=True) if verdict.label]
    partners = {verdict.name: int(verdict.row["person"]) for verdict in verdicts if verdict.row is not None}
    kept = [name for name in labels if partners.get(name) not in ignored]
    seen = [name for name in kept if any(label.state == State.VISIBLE for label in labels[name].values())]
    shown = rows[(rows["state"] == State.VISIBLE) & (rows["part"] != Part.TORSO)]
    extra = shown[~np.isin(shown["person"], [*partners.values(), *ignored])]
    return [verdict for verdict in verdicts if verdict.name in kept], Counter(
        marked=len(seen),
        untracked=sum(name not in partners for name in seen),
        extra=len(set(extra["person"].tolist())),
        extra_hands=int(np.isin(extra["part"], HANDS).sum()),
    )


def _labels(marks: dict[str, Any], tolerance: float) -> dict[Part, Label]:
    points = {part: marks[names(Part)[part]] for part in Part}
    return {
        part: Label("centre", State.VISIBLE if point else State.HIDDEN, point or (math.nan, math.nan), tolerance, False)
        for part, point in points.items()
    }


def _face_width(rows: Array, marks: dict[str, Any], size: Size) -> float:
    """That of the tracked person nearest to the marks."""
    rows = rows[(rows["person"] == WEARER) == marks["wearer"]]
    points = [marks[part] for part in names(Part) if marks[part]]
    if not len(rows) or not points:
        return face_width_of(rows[:0], size)
    nearest = np.nan_to_num(length(rows["centre"] - points[0]), nan=np.inf).argmin()
    return face_width_of(rows[rows["person"] == rows["person"][nearest]], size)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
