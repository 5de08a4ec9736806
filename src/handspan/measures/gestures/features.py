"""What is measured of a unit, a phase and a person."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handspan.measures.gestures.motion import RATE, Motion
from handspan.measures.gestures.phases import HOLD, phases_of, submovements
from handspan.measures.gestures.units import GESTURE, is_at_edge
from handspan.model.geometry import Array, runs_of
from handspan.model.spans import Span, over, paint, shared_s, union
from handspan.tables.rows import Record

ZONES = ("centre_centre", "centre", "periphery", "extreme_periphery")
SECTORS = ("left", "lower_left", "lower", "lower_right", "right", "upper_right", "upper", "upper_left")
# In shoulder widths from between the shoulders. Hips are often hidden, so the middle of the torso is by proportion.
MID_TORSO, BROW, FACE_WIDTH = 0.75, -0.65, 0.48
# The zones' outlines, as left, top, width and height.
ZONE_BOXES = [
    (-0.5, MID_TORSO - 0.5, 1, 1),
    (-1, MID_TORSO - 1, 2, 2),
    (-1 - FACE_WIDTH, BROW, 2 + 2 * FACE_WIDTH, MID_TORSO + 1 - BROW),
]
SLACK_S = 0.002
LONG_S, RESTLESS_SPEED = 10.0, 1.0


@dataclass
class HandGestures:
    motion: Motion
    in_view: list[Span]  # observed or hidden, but not outside the image
    units: list[Span]
    answered: list[Span]  # where people have said what the units are
    said_phases: list[Span]

    @cached_property
    def phases(self) -> list[Span]:
        phases = [phase for unit in self.units for phase in phases_of(self.motion, unit)]
        for said in self.said_phases:
            for unit in self.units[over(self.units, said.start, said.end)]:
                paint(phases, Span(max(said.start, unit.start), min(said.end, unit.end), said.label), SLACK_S)
        return phases

    @cached_property
    def observed(self) -> list[Span]:
        starts, stops = runs_of(self.motion.stretch)
        return list(map(Span, self.motion.times[starts].tolist(), self.motion.times[stops - 1].tolist()))


def zones_of(places: Array) -> Array:
    """McNeill's gesture space, as squares around the middle of the torso."""
    across, down = np.abs(places[:, 0]), np.abs(places[:, 1] - MID_TORSO)
    is_near = (across <= 1 + FACE_WIDTH) & (places[:, 1] >= BROW) & (places[:, 1] <= MID_TORSO + 1)
    return np.select([np.maximum(across, down) <= 0.5, np.maximum(across, down) <= 1, is_near], [0, 1, 2], 3)


def places_in_gestures(hands: list[HandGestures]) -> Array:
    """Where some hands are on each tick of their units, in shoulder widths."""
    places = (hand.motion.places[hand.motion.between(*unit[:2])] for hand in hands for unit in hand.units)
    return np.concatenate([np.zeros((0, 2), np.float32), *places])


def kinematics(motion: Motion, span: Span) -> Record:
    """Nothing is added for the time in which the hand was not observed."""
    own = motion.between(span.start, span.end)
    speeds = motion.speeds[own]
    record: Record = {"start_s": span.start, "end_s": span.end, "duration_s": span.end - span.start}
    if len(speeds):
        record |= {"path_length": speeds.sum() / RATE, "peak_speed": speeds.max()}
        record["peak_s"] = motion.times[own.start + speeds.argmax()]
    return record


def measure(hand: HandGestures, other: HandGestures, unit: Span, mirrored: bool) -> Record:
    motion, record = hand.motion, kinematics(hand.motion, unit)
    own, duration_s = motion.between(unit.start, unit.end), unit.end - unit.start
    record["source"] = "answer" if shared_s(hand.answered, unit.start, unit.end) > SLACK_S else "detected"
    record["truncated"] = shared_s(hand.observed, unit.start, unit.end) < duration_s - 0.05
    if shared_s(other.units, unit.start, unit.end) >= duration_s / 2:
        record["two_handed"] = True
    elif shared_s(other.in_view, unit.start, unit.end) >= duration_s / 2:
        record["two_handed"] = False
    if own.start == own.stop:
        return record
    record["truncated"] |= (
        record["source"] != "answer" and is_at_edge(motion, np.array([own.start, own.stop - 1])).any()
    )
    places, phases = motion.places[own], hand.phases[over(hand.phases, unit.start, unit.end)]
    # Coming from rest and going back to it say little about where a gesture is made.
    core = [phase for phase in phases if phase.label in ("stroke", HOLD)] or [unit]
    in_core = motion.between(core[0].start, core[-1].end)
    made = motion.places[in_core]
    made = made if len(made) else places
    zones, (width, height) = zones_of(made), np.ptp(places, axis=0)
    modal = int(np.bincount(zones).argmax())
    x, y = made[zones == modal].mean(axis=0) - (0, MID_TORSO)
    return record | {
        "touches_face": motion.at_face[own].sum() >= 0.1 * RATE,
        "touches_hand": motion.together[in_core].sum() >= 0.1 * RATE,
        "zone": ZONES[modal],
        "outermost_zone": ZONES[zones.max()],
        "zones_used": len(set(zones.tolist())),
        "sector": SECTORS[round(np.arctan2(y, -x if mirrored else x) * 4 / np.pi) % 8] if modal > 1 else None,
        "width": width,
        "height": height,
        "size": np.hypot(width, height),
        "submovements": len(submovements(motion.speeds[own])),
        "hold_s": sum(phase.end - phase.start for phase in phases if phase.label == HOLD),
    }


def totals(hands: list[HandGestures]) -> Record:
    """Of one hand; or of both, where gestures that overlap count once."""
    observed = union((span for hand in hands for span in hand.observed), "")
    in_view = union((span for hand in hands for span in hand.in_view), "")
    units = hands[0].units if len(hands) == 1 else union((unit for hand in hands for unit in hand.units), GESTURE)
    observed_s, in_view_s = (sum(span.end - span.start for span in spans) for spans in (observed, in_view))
    if not in_view_s:
        return {"observed_s": 0.0, "in_view_s": 0.0, "gesture_count": len(units) or None}
    # A hidden hand is not gesturing, so hiding it must not shrink the time that rates are over.
    seen_s = [shared_s(in_view, unit.start, unit.end) for unit in units]
    return {
        "observed_s": observed_s,
        "in_view_s": in_view_s,
        "gesture_count": len(units),
        "rate_per_min": 60 * np.count_nonzero(seen_s) / in_view_s,
        "gesture_s": sum(seen_s),
        "share_gesturing": sum(seen_s) / in_view_s,
        "mean_speed": np.concatenate([hand.motion.activity for hand in hands]).mean() if observed_s else None,
    }


def spells(hands: list[HandGestures]) -> Iterator[Span]:
    """Long stretches in which no hand in view gestures, and those in which the hands move fast without a rest."""
    units = union((unit for hand in hands for unit in hand.units), GESTURE)
    tier = union((span for hand in hands for span in hand.in_view), "still")
    for unit in units:
        paint(tier, unit)
    for span in tier:
        if span.end - span.start >= LONG_S:
            paths = (kinematics(hand.motion, span).get("path_length", 0) for hand in hands)
            if span.label == "still":
                yield span
            elif max(paths) / (span.end - span.start) >= RESTLESS_SPEED:
                yield span._replace(label="restless")
