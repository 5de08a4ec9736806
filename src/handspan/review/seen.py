"""Making an answer land on what its author saw.

Tracks change under the page through other tabs, a tracker and learning, mostly in ways that leave an answer true. So
an answer comes with what was on screen. It is refused only if it would land on someone else, on another span, or on an
answer that its author has not seen.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from handspan.corrections.corrected_run import CorrectedRun
from handspan.corrections.parameters import ANCHORS
from handspan.model.geometry import Array, Size
from handspan.model.tracks import WEARER, Origin, Part, State, names
from handspan.review.requests import Frame, Json
from handspan.review.spans import Interval, Lane, is_same_span, spans_in
from handspan.review.wording import part_words, person_words
from handspan.store.journal import StaleError

OTHER_HAND = {"left_hand": "right_hand", "right_hand": "left_hand"}
STILL_THERE = 0.5  # of a part's semi-minor axis, so its middle is well within the ring that was shown


@dataclass
class SeenPart:
    """A row as the page was given it."""

    frame: Frame
    person: int
    name: str
    part: str
    state: str
    centre: tuple[float, float] | None
    axes: tuple[float, float] | None


@dataclass
class SeenSpan:
    lane: Lane
    interval: Interval


@dataclass
class Seen:
    people: list[int] = field(default_factory=list)  # whom the answer is about
    rows: list[SeenPart] = field(default_factory=list)  # theirs, by person and frame
    span: SeenSpan | None = None


def as_meant(run: CorrectedRun, said: Json, seen: Seen | None, is_behind: bool) -> list[Json]:
    """What to save, as one step. `is_behind`: the run has changed in a way that the page has not heard of."""
    if is_behind and (seen is None or set(seen.people) - {WEARER, *(row.person for row in seen.rows)}):
        raise StaleError("The run has been changed elsewhere. Look again.")
    if seen is None:
        return [said]
    if seen.span:
        spans = spans_in(run, seen.span.lane, *seen.span.interval)
        if not any(is_same_span(span, seen.span.interval) for span in spans):
            raise StaleError("The chosen span has just changed. Look again.")
    concerned = [(row, now) for row, now in _then_and_now(run, seen.rows) if _is_about(said, row)]
    changed = [(row, now) for row, now in concerned if not _is_unchanged(row, now)]
    is_relative = said.get("kind") == "swap" or (said.get("state", "visible") == "visible" and said.get("x") is None)
    for row, now in changed:
        if (is_relative or is_behind) and now is not None and now["source"] == Origin.ANSWER:
            raise StaleError(f"Another answer has just changed {part_words(row.name, row.part)}. Look again.")
    return [_spelled_out(said, row, run.size) for row, _ in concerned] if changed and is_relative else [said]


def _then_and_now(run: CorrectedRun, rows: list[SeenPart]) -> Iterator[tuple[SeenPart, Array | None]]:
    for (person, frame), group in groupby(rows, lambda row: (row.person, row.frame)):
        before, here = list(group), run.tracks.at(frame)
        now = {names(Part)[row["part"]]: row for row in here[here["person"] == person]}
        if person != WEARER and not _is_same_person(before, now):
            who = person_words(before[0].name)
            raise StaleError(f"The tracks have changed, and the one shown is no longer {who}. Look again.")
        yield from ((row, now.get(row.part)) for row in before)


def _is_about(said: Json, row: SeenPart) -> bool:
    is_of_part = said.get("kind") == "part" and said.get("part") == row.part
    return said.get("frame") == row.frame and (is_of_part or (said.get("kind") == "swap" and row.part in OTHER_HAND))


def _spelled_out(said: Json, row: SeenPart, size: Size) -> Json:
    """A confirmation or a swap in terms of the picture, which holds whatever the tracks have become."""
    part = OTHER_HAND[row.part] if said["kind"] == "swap" else row.part
    place = dict(zip("xy", np.clip(row.centre, 0, size).tolist(), strict=True)) if row.centre else {}
    return said | {"kind": "part", "part": part, "state": row.state} | place


def _is_unchanged(before: SeenPart, now: Array | None) -> bool:
    if now is None or names(State)[now["state"]] != before.state:
        return False
    return before.state != "visible" or _distance(before, now) <= STILL_THERE


def _is_same_person(before: list[SeenPart], now: dict[str, Array]) -> bool:
    """Hands move with every answer, so they count only for someone who has nothing else."""
    placed = [row for row in before if row.centre]
    telling = [row for row in placed if row.part in ("face", "torso")] or placed
    distances = (_distance(row, now[row.part]) for row in telling if row.part in now)
    return any(distance <= 2 * ANCHORS.same_place for distance in distances) if telling else bool(now)


def _distance(before: SeenPart, now: Array) -> float:
    """In semi-minor axes; infinite if either has no place."""
    if before.centre is None or np.isnan(now["centre"][0]):
        return math.inf
    return math.dist(before.centre, now["centre"].tolist()) / max(before.axes[1] if before.axes else 0, 1)
