"""What is measured of a unit, a phase and a person."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handspan.measures.gestures.motion import Motion
from handspan.measures.gestures.parameters import MOTION, SPACE, SPELLS, TOUCH, UNITS
from handspan.measures.gestures.phases import HOLD, STROKE, phases_of, submovements
from handspan.measures.gestures.units import GESTURE, is_at_edge
from handspan.model.clock import SLIVER_S
from handspan.model.geometry import Array, runs_of
from handspan.model.spans import Span, over, paint, shared_s, union
from handspan.tables.rows import Record

ZONES = ("centre_centre", "centre", "periphery", "extreme_periphery")
SECTORS = ("left", "lower_left", "lower", "lower_right", "right", "upper_right", "upper", "upper_left")


def zone_boxes() -> list[tuple[float, float, float, float]]:
    """The inner three zones as left, top, width and height, in shoulder widths from between the shoulders."""
    middle, side, reach = SPACE.mid_torso, SPACE.centre_centre_side, SPACE.centre_reach
    outer, brow = reach + SPACE.periphery_width, SPACE.brow_height
    return [
        (-side / 2, middle - side / 2, side, side),
        (-reach, middle - reach, 2 * reach, 2 * reach),
        (-outer, -brow, 2 * outer, middle + reach + brow),
    ]


@dataclass
class HandGestures:
    """One hand's motion and its tiers, in seconds on the video's clock."""

    motion: Motion
    in_view: list[Span]  # observed or hidden, but not outside the image
    units: list[Span]
    answered: list[Span]  # where people have said what the units are
    said_phases: list[Span]  # from answers, to lay over the detected ones

    @cached_property
    def phases(self) -> list[Span]:
        phases = [phase for unit in self.units for phase in phases_of(self.motion, unit)]
        for said in self.said_phases:
            for unit in self.units[over(self.units, said.start, said.end)]:
                paint(phases, Span(max(said.start, unit.start), min(said.end, unit.end), said.label), SLIVER_S)
        return phases

    @cached_property
    def observed(self) -> list[Span]:
        starts, stops = runs_of(self.motion.segment)
        return list(map(Span, self.motion.times[starts].tolist(), self.motion.times[stops - 1].tolist(), strict=True))


def zones_of(places: Array) -> Array:
    """The index in `ZONES` of each position (n, 2), given in shoulder widths from between the shoulders."""
    across, down, reach = np.abs(places[:, 0]), places[:, 1], SPACE.centre_reach
    from_middle = np.maximum(across, np.abs(down - SPACE.mid_torso))
    in_periphery = across <= reach + SPACE.periphery_width
    in_periphery &= (down >= -SPACE.brow_height) & (down <= SPACE.mid_torso + reach)
    return np.select([from_middle <= SPACE.centre_centre_side / 2, from_middle <= reach, in_periphery], [0, 1, 2], 3)


def places_in_gestures(hands: list[HandGestures]) -> Array:
    """Where some hands are on each tick of their units, in shoulder widths."""
    places = (hand.motion.places[hand.motion.between(*unit[:2])] for hand in hands for unit in hand.units)
    return np.concatenate([np.zeros((0, 2), np.float32), *places])


def kinematics(motion: Motion, span: Span) -> Record:
    """A span's times, path length and peak speed. Time in which the hand was not observed adds no path."""
    own = motion.between(span.start, span.end)
    speeds = motion.speeds[own]
    record: Record = {"start_s": span.start, "end_s": span.end, "duration_s": span.end - span.start}
    if len(speeds):
        record |= {"path_length": speeds.sum() / MOTION.rate_hz, "peak_speed": speeds.max()}
        record["peak_s"] = motion.times[own.start + speeds.argmax()]
    return record


def measure(hand: HandGestures, other: HandGestures, unit: Span, mirrored: bool) -> Record:
    """A unit's row of the table `gestures`, without whose it is or gaze. What cannot be measured is left out."""
    motion, record = hand.motion, kinematics(hand.motion, unit)
    own, duration_s = motion.between(unit.start, unit.end), unit.end - unit.start
    record["source"] = "answer" if shared_s(hand.answered, unit.start, unit.end) > SLIVER_S else "detected"
    record["truncated"] = shared_s(hand.observed, unit.start, unit.end) < duration_s - UNITS.unobserved_s
    if shared_s(other.units, unit.start, unit.end) >= duration_s * UNITS.two_handed_share:
        record["two_handed"] = True
    elif shared_s(other.in_view, unit.start, unit.end) >= duration_s * UNITS.two_handed_share:
        record["two_handed"] = False
    if own.start == own.stop:
        return record
    record["truncated"] |= (
        record["source"] != "answer" and is_at_edge(motion, np.array([own.start, own.stop - 1])).any()
    )
    places, phases = motion.places[own], hand.phases[over(hand.phases, unit.start, unit.end)]
    # Coming from rest and going back to it say little about where a gesture is made.
    core = [phase for phase in phases if phase.label in (STROKE, HOLD)] or [unit]
    in_core = motion.between(core[0].start, core[-1].end)
    made = motion.places[in_core]
    made = made if len(made) else places
    zones, (width, height) = zones_of(made), np.ptp(places, axis=0)
    modal = int(np.bincount(zones).argmax())
    x, y = made[zones == modal].mean(axis=0) - (0, SPACE.mid_torso)
    return record | {
        "touches_face": motion.at_face[own].sum() >= TOUCH.shortest_s * MOTION.rate_hz,
        "touches_hand": motion.together[in_core].sum() >= TOUCH.shortest_s * MOTION.rate_hz,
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
    """A row of `gesture_summary`: for one hand, or for both with gestures that overlap counted once."""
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
    """Long intervals in which no hand in view gestures, and those in which the hands move fast without a rest."""
    units = union((unit for hand in hands for unit in hand.units), GESTURE)
    tier = union((span for hand in hands for span in hand.in_view), "still")
    for unit in units:
        paint(tier, unit)
    for span in tier:
        if span.end - span.start >= SPELLS.shortest_s:
            paths = (kinematics(hand.motion, span).get("path_length", 0) for hand in hands)
            if span.label == "still":
                yield span
            elif max(paths) / (span.end - span.start) >= SPELLS.restless_speed:
                yield span._replace(label="restless")
