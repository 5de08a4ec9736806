"""From a person's number to a place in the image, and back."""

from dataclasses import replace
from typing import Any

import numpy as np

from handspan.corrections.tracks import CorrectedTracks, overlap, within
from handspan.model.answers import Anchor, Answer, Spares
from handspan.model.geometry import Array, Size, length
from handspan.model.tracks import WEARER, Origin, Part, State

SAME_PLACE, EXACT = 0.75, 1e-4  # face widths
REACH = 6.0  # face widths from a face to its owner's hand
USUAL_FACE = 0.1  # of the image's shorter side
SPARE_ANCHORS = 3


def face_width_of(rows: Array, size: Size) -> float:
    """From one person's rows on one frame: by the face, or by a hand, or failing both by the image."""
    widths = np.where(rows["part"] == Part.FACE, 2 * rows["axes"][:, 1], 2 * rows["axes"][:, 0])
    known = widths[(rows["part"] != Part.TORSO) & (widths > 0)]
    return float(known[0]) if len(known) else USUAL_FACE * min(size)


def anchor_of(
    tracks: CorrectedTracks, person: int, frame: int, size: Size, among: range | None = None
) -> Anchor | None:
    """Where a person is on `frame`, or on the nearest frame that tells them from others. None if there is none."""
    among = tracks.frames if among is None else among
    if person == WEARER:
        return Anchor("wearer")
    for block in sorted(tracks.blocks_over(among), key=lambda block: max(block.start - frame, frame - block.stop + 1)):
        rows = within(tracks.block(block), among)
        own = rows[(rows["person"] == person) & (rows["part"] != Part.TORSO) & ~np.isnan(rows["centre"][:, 0])]
        for row in own[np.lexsort((own["part"], np.abs(own["frame"] - frame)))]:
            width = face_width_of(own[own["frame"] == row["frame"]], size)
            x, y = row["centre"].tolist()
            anchor = Anchor("face" if row["part"] == Part.FACE else "hand", int(row["frame"]), x, y, width)
            if person_at(tracks, anchor) == person:
                return anchor
    return None


def spares_for(tracks: CorrectedTracks, answer: Answer, frames: range, size: Size, earlier: Spares) -> Spares:
    """Further places, spread over `frames`, for the people of an answer that reaches far beyond its own anchors."""
    begins_before = answer.frame < frames.start <= (answer.until or 0)
    if answer.kind in ("part", "swap") or (answer.span and not begins_before):
        return earlier
    if answer.span or answer.kind == "split":  # which hold for some frames only
        frames = overlap(frames, range(answer.frame, (answer.until or frames.stop) + 1))
    aims = [frames.start + len(frames) * (2 * step + 1) // (2 * SPARE_ANCHORS) for step in range(SPARE_ANCHORS)]
    spares = dict(earlier)
    for field, anchor in (("who", answer.who), ("other", answer.other)):
        if anchor and (person := person_at(tracks, anchor)) is not None:
            found = filter(None, (anchor_of(tracks, person, aim, size, frames) for aim in aims))
            spares[field] = list(dict.fromkeys([*found, *earlier.get(field, [])]))
    return spares


def with_surest_anchors(tracks: CorrectedTracks, answer: Answer, spares: Spares) -> Answer:
    """Where nobody is at an answer's own anchor, a spare one stands in: one that agrees with most of the others."""
    anchors: dict[str, Any] = {}
    for field, places in spares.items():
        if person_at(tracks, getattr(answer, field)) is None:
            people = [person_at(tracks, spare) for spare in places]
            if found := {person: spare for person, spare in zip(people, places, strict=True) if person is not None}:
                anchors[field] = found[max(found, key=people.count)]
    return replace(answer, **anchors) if anchors else answer


def person_at(tracks: CorrectedTracks, anchor: Anchor) -> int | None:
    """Who is at an anchor's place. None if no one is, or if it could be either of two."""
    if anchor.by == "wearer":
        return WEARER
    rows = tracks.at(anchor.frame)
    rows = rows[rows["part"] == Part.FACE if anchor.by == "face" else rows["part"] >= Part.LEFT_HAND]
    gaps = length(rows["centre"] - (anchor.x, anchor.y)) / anchor.width
    # In the tracks that it was taken from, an anchor is exact, which tells even a duplicate from its original.
    near = set(rows["person"][gaps < (EXACT if (gaps < EXACT).any() else SAME_PLACE)].tolist())
    return near.pop() if len(near) == 1 else None


def best_owner(rows: Array, part: Part, point: Array, size: Size) -> int | None:
    """Whose part on this frame a point most likely marks. None for someone new."""
    best, best_cost = None, np.inf
    for person in sorted(set(rows["person"].tolist())):
        own = rows[rows["person"] == person]
        distances = length(own["centre"] - point) / face_width_of(own, size)
        has_face, row = not np.isnan(distances[Part.FACE]), own[part]
        if part >= Part.LEFT_HAND:
            reachable = (
                distances[Part.FACE] < REACH if has_face else np.fmin.reduce(distances) < (1 if person == WEARER else 5)
            )
        elif has_face:
            reachable = distances[part] < (1.2 if part == Part.FACE else 2)
        else:
            reachable = person != WEARER and np.fmin.reduce(distances) < REACH
        # A part that is surely somewhere else is no candidate, unless there is no other.
        elsewhere = row["state"] == State.VISIBLE and distances[part] > 1
        cost = np.fmin(distances[part], 3) + 3 * elsewhere * row["confidence"]
        if reachable and cost < best_cost and not (elsewhere and row["source"] == Origin.ANSWER):
            best, best_cost = person, cost
    return best
