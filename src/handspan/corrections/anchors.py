"""From a person's number to a place in the image, and back.

Numbers change when a video is tracked again, so an answer names its person by an anchor: where they were on a frame.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from handspan.corrections.parameters import ANCHORS, CLICK_OWNER
from handspan.corrections.tracks import CorrectedTracks, overlap, within
from handspan.model.answers import Anchor, Answer, Spares
from handspan.model.geometry import Array, Size, length
from handspan.model.tracks import WEARER, Origin, Part, State

EXACT = 1e-4  # face widths: equal but for rounding


def face_width_of(rows: Array, size: Size) -> float:
    """In pixels, from one person's rows on one frame. Without a face it is a hand's length, or a share of the image."""
    widths = np.where(rows["part"] == Part.FACE, 2 * rows["axes"][:, 1], 2 * rows["axes"][:, 0])
    known = widths[(rows["part"] != Part.TORSO) & (widths > 0)]
    return float(known[0]) if len(known) else ANCHORS.usual_face * min(size)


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
    """Further anchors, evenly spaced over `frames`, in case tracking again loses a person at the answer's own."""
    begins_before = answer.frame < frames.start <= (answer.until or 0)
    if answer.kind in ("part", "swap") or (answer.span and not begins_before):
        return earlier
    if answer.span or answer.kind in ("split", "skip"):  # which hold for some frames only
        frames = overlap(frames, range(answer.frame, (answer.until or frames.stop) + 1))
    count = ANCHORS.spare_count
    aims = [frames.start + len(frames) * (2 * step + 1) // (2 * count) for step in range(count)]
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
    near = set(rows["person"][gaps < (EXACT if (gaps < EXACT).any() else ANCHORS.same_place)].tolist())
    return near.pop() if len(near) == 1 else None


def best_owner(rows: Array, part: Part, point: Array, size: Size) -> int | None:
    """Whose part on this frame a point most likely marks. None for someone new."""
    best, best_cost = None, np.inf
    for person in sorted(set(rows["person"].tolist())):
        own = rows[rows["person"] == person]
        distances = length(own["centre"] - point) / face_width_of(own, size)
        has_face, row = not np.isnan(distances[Part.FACE]), own[part]
        if part >= Part.LEFT_HAND and has_face:
            reachable = distances[Part.FACE] < CLICK_OWNER.arm_reach
        elif part >= Part.LEFT_HAND:
            reach = CLICK_OWNER.wearer_reach if person == WEARER else CLICK_OWNER.faceless_reach
            reachable = np.fmin.reduce(distances) < reach
        elif has_face and part == Part.FACE:
            is_sure = row["confidence"] > CLICK_OWNER.sure_face and row["state"] != State.OUTSIDE
            reachable = distances[part] < (CLICK_OWNER.sure_face_reach if is_sure else CLICK_OWNER.face_reach)
        elif has_face:
            reachable = distances[part] < CLICK_OWNER.torso_reach
        else:
            reachable = person != WEARER and np.fmin.reduce(distances) < CLICK_OWNER.arm_reach
        # A part that is surely somewhere else is no candidate, unless there is no other.
        elsewhere = row["state"] == State.VISIBLE and distances[part] > CLICK_OWNER.elsewhere
        penalty = CLICK_OWNER.elsewhere_cost * elsewhere * row["confidence"]
        cost = np.fmin(distances[part], CLICK_OWNER.most_distance) + penalty
        if reachable and cost < best_cost and not (elsewhere and row["source"] == Origin.ANSWER):
            best, best_cost = person, cost
    return best
