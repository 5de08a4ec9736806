"""A blind random sample of frames, labelled by a person, as a measure of the run that a paper can quote."""

from typing import TypedDict

import msgspec
import numpy as np

from handspan.evaluation.audit_figure import Audit, Share, figure_of
from handspan.measures.gaze.analysis import gaze_if_any, gaze_of
from handspan.model.errors import HandspanError
from handspan.model.gaze import Target
from handspan.model.geometry import depth_inside
from handspan.model.tracks import Part, names
from handspan.runs.open_run import OpenRun

Point = tuple[float, float] | None


class Marks(TypedDict, total=False):
    """Where the auditor saw one person's parts."""

    wearer: bool
    face: Point
    torso: Point
    left_hand: Point
    right_hand: Point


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
    share = Share.of(right * 1, np.ones(len(right)))
    kinds = (
        f"{names(Target)[kind]} {right[truth == kind].sum()} of {(truth == kind).sum()}"
        for kind in np.unique(truth).tolist()
    )
    return (
        f"{right.mean():.1%} of gaze targets right ({share.bounds}; {', '.join(kinds)}"
        f"{f'; {is_tied.sum()} of those right as ambiguous' * bool(is_tied.any())})"
    )


def result(run: OpenRun) -> Audit | None:
    audits = {frame: people for frame, people in run.corrected.journal.audits().items() if frame in run.frames}
    if audits:
        run.warn_if_unfinished()
    return figure_of(run.corrected, audits)


def results_in_words(run: OpenRun) -> dict[str, str]:
    found = result(run)
    figures = (("audit", found and "\n".join(found.lines())), ("gaze audit", gaze_result(run)))
    return {name: text for name, text in figures if text}
