"""A blind random sample of frames, labelled by a person, as a measure of the run that a paper can quote."""

import math
from collections import Counter
from statistics import NormalDist
from typing import Any, NamedTuple, TypedDict

import msgspec
import numpy as np

from handspan.corrections.anchors import face_width_of
from handspan.measures.gaze.analysis import gaze_if_any, gaze_of
from handspan.model.errors import HandspanError
from handspan.model.gaze import Target
from handspan.model.geometry import Array, Size, depth_inside, length
from handspan.model.tracks import HANDS, WEARER, Part, State, names
from handspan.runs.open_run import OpenRun

Point = tuple[float, float] | None
Z = NormalDist().inv_cdf(0.975)


class Marks(TypedDict, total=False):
    """Where the auditor saw one person's parts."""

    wearer: bool
    face: Point
    torso: Point
    left_hand: Point
    right_hand: Point


class Audit(NamedTuple):
    frames: int
    hands: int
    accuracy: float
    low: float
    high: float

    def __str__(self) -> str:
        return (
            f"{self.accuracy:.1%} of hands right (95% interval {self.low:.1%} to {self.high:.1%}; "
            f"{self.hands} hands on {self.frames} random frames, labelled blind)"
        )

    def lines(self) -> list[str]:
        """The figure in words, a sentence to a line."""
        return [f"{self}."]


def next_frame(run: OpenRun) -> int | None:
    """The order is fixed by the video, so that no one can choose the sample, and going on extends it."""
    if not run.finished:
        raise HandspanError(
            f"{run.path.name} is unfinished, and a sample of its start would mislead. Finish tracking first."
        )
    done = run.corrected.journal.audits()
    frames = run.file.whole_table("frames", run.frames.stop)["frame"]
    order = np.random.default_rng(int(run.facts["fingerprint"][:16], 16)).permutation(len(run.times))
    return next((frame for frame in order[np.isin(order, frames)].tolist() if frame not in done), None)


def record(run: OpenRun, frame: int, people: list[Marks], gaze: str | None = None) -> None:
    if frame != next_frame(run):
        raise HandspanError(f"Frame {frame} is not the next of the sample; it may have been labelled in another tab.")
    checked = [
        {"wearer": bool(marks.get("wearer"))} | {part: marks.get(part) for part in names(Part)} for marks in people
    ]
    if gaze is not None and (gaze not in names(Target)[: Target.AMBIGUOUS] or gaze_point(run, frame) is None):
        raise HandspanError(f"The gaze on frame {frame} cannot be on {gaze!r}.")
    run.corrected.journal.add_audit(frame, run.author, checked, gaze)


def undo(run: OpenRun) -> tuple[int, list[Marks], str | None]:
    """Withdraw the latest labels, so that their frame is next again. Gives that frame, its marks and its gaze."""
    journal = run.corrected.journal
    if (entry := journal.withdraw_audit(run.author, run.frames)) is None:
        raise HandspanError(f"{run.path.name}: no frame has been labelled, so there is nothing to undo.")
    gaze = entry.gaze if journal.of_this_gaze("audits")(entry.number) else None
    return entry.frame, msgspec.convert(entry.labels, list[Marks]), gaze


def gaze_point(run: OpenRun, frame: int) -> tuple[float, float] | None:
    """Where the gaze is, though not what the run says that it is on."""
    gaze = gaze_if_any(run.corrected)
    mark = gaze and gaze.marks(range(frame, frame + 1)).get(frame)
    inside = mark and depth_inside(np.array(mark.point), run.corrected.size) > 0
    return mark.point if mark and inside else None


def gaze_result(run: OpenRun) -> str | None:
    """`ambiguous` is right if the part that was named is one of the two."""
    said = run.corrected.journal.gaze_audits() if "gaze" in run.facts else {}
    frames = sorted(frame for frame in said if frame in run.frames)
    if not frames:
        return None
    _, labels = gaze_of(run.corrected).at(run.times[frames])
    truth = np.array([names(Target).index(said[frame]) for frame in frames])
    is_tied = (labels["target"] == Target.AMBIGUOUS) & ((labels["nearest"] == truth) | (labels["runner_up"] == truth))
    right = (labels["target"] == truth) | is_tied
    low, high = interval(right * 1.0, np.ones(len(right)))
    kinds = (
        f"{names(Target)[kind]} {right[truth == kind].sum()} of {(truth == kind).sum()}"
        for kind in np.unique(truth).tolist()
    )
    return (
        f"{right.mean():.1%} of gaze targets right (95% interval {low:.1%} to {high:.1%}; {', '.join(kinds)}"
        f"{f'; {is_tied.sum()} of those right as ambiguous' * bool(is_tied.any())})"
    )


def result(run: OpenRun) -> Audit | None:
    """By the rules of `score`, image by image; and a visible hand of someone who was not marked is wrong too."""
    from handspan.evaluation.labels import Label, Labels
    from handspan.evaluation.score import judge

    audits = {frame: people for frame, people in run.corrected.journal.audits().items() if frame in run.frames}
    rows = run.rows_on(audits)
    labels: Labels = {}
    for frame, people in audits.items():
        labels[frame] = {}
        for place, marks in enumerate(people):
            tolerance = _face_width(rows[rows["frame"] == frame], marks, run.corrected.size) / 2
            points = {part: marks[names(Part)[part]] for part in (Part.FACE, *HANDS)}
            labels[frame]["wearer" if marks["wearer"] else str(place)] = {
                part: Label(
                    "centre", State.VISIBLE if point else State.HIDDEN, point or (math.nan, math.nan), tolerance, False
                )
                for part, point in points.items()
            }
    verdicts = judge(labels, rows, stills=True)
    hands, right = Counter(v.frame for v in verdicts), Counter(v.frame for v in verdicts if v.is_right)
    if not hands:
        return None
    counts, rights = (np.array([counter[frame] for frame in hands]) for counter in (hands, right))
    return Audit(len(audits), int(counts.sum()), float(rights.sum() / counts.sum()), *interval(rights, counts))


def interval(right: Array, hands: Array) -> tuple[float, float]:
    """Wilson's 95% interval, widened because the hands of one frame tend to be right or wrong together."""
    share, frames = right.sum() / hands.sum(), len(hands)
    variance = ((right - share * hands) ** 2).sum() * frames / max(frames - 1, 1) / hands.sum() ** 2
    # With no spread to go by, count each frame as one observation.
    effective = np.clip(share * (1 - share) / variance, frames, hands.sum()) if variance else frames
    centre, scale = share + Z**2 / (2 * effective), 1 + Z**2 / effective
    half = Z * math.sqrt(share * (1 - share) / effective + Z**2 / (4 * effective**2))
    return max(0.0, float((centre - half) / scale)), min(1.0, float((centre + half) / scale))


def results_in_words(run: OpenRun) -> dict[str, str]:
    found = result(run) if run.corrected.journal.audits() else None
    return {name: str(line) for name, line in (("audit", found), ("gaze audit", gaze_result(run))) if line}


def _face_width(rows: Array, marks: dict[str, Any], size: Size) -> float:
    """That of the tracked person nearest to the marks."""
    rows = rows[(rows["person"] == WEARER) == marks["wearer"]]
    points = [marks[part] for part in names(Part) if marks[part]]
    if not len(rows) or not points:
        return face_width_of(rows[:0], size)
    nearest = np.nan_to_num(length(rows["centre"] - points[0]), nan=np.inf).argmin()
    return face_width_of(rows[rows["person"] == rows["person"][nearest]], size)
