"""Whether an answer still lands on what its author saw.

Tracks change under the page through other tabs, a tracker and learning, mostly in ways that leave an answer true. So
an answer comes with what was on screen, and is refused only if that has changed.
"""

import math
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from handspan.corrections.corrected_run import CorrectedRun
from handspan.corrections.parameters import ANCHORS
from handspan.model.geometry import Array
from handspan.model.tracks import HANDS, WEARER, Origin, Part, State, names
from handspan.review.requests import Frame, Json
from handspan.review.spans import Interval, Lane, is_same_span, spans_in
from handspan.review.wording import part_words, person_words
from handspan.store.journal import StaleError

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


def require_as_seen(run: CorrectedRun, said: Json, seen: Seen | None, is_behind: bool) -> None:
    """`is_behind`: the run has changed in a way that the page has not heard of."""
    if is_behind and (seen is None or set(seen.people) - {WEARER, *(row.person for row in seen.rows)}):
        raise StaleError("The run has been changed elsewhere. Look again.")
    if seen is None:
        return
    for (person, frame), group in groupby(seen.rows, lambda row: (row.person, row.frame)):
        before, here = list(group), run.tracks.at(frame)
        now = {names(Part)[row["part"]]: row for row in here[here["person"] == person]}
        who = person_words(before[0].name)
        if person != WEARER and not _is_same_person(before, now):
            raise StaleError(f"The tracks have changed, and the one shown is no longer {who}. Look again.")
        for row in before:
            if _rests_on(said, row, now.get(row.part), is_behind) and not _is_unchanged(row, now.get(row.part)):
                raise StaleError(f"The track of {part_words(row.name, row.part)} has just changed. Look again.")
    if seen.span:
        spans = spans_in(run, seen.span.lane, *seen.span.interval)
        if not any(is_same_span(span, seen.span.interval) for span in spans):
            raise StaleError("The chosen span has just changed. Look again.")


def _rests_on(said: Json, before: SeenPart, now: Array | None, is_behind: bool) -> bool:
    """Whether the answer means something else once this part has changed."""
    if said.get("kind") == "swap":
        return before.part in (names(Part)[hand] for hand in HANDS)
    if said.get("kind") != "part" or said.get("part") != before.part or said.get("frame") != before.frame:
        return False
    is_confirmation = said.get("state", "visible") == "visible" and said.get("x") is None
    overrules_unseen = is_behind and now is not None and now["source"] == Origin.ANSWER
    return bool(is_confirmation or overrules_unseen)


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
