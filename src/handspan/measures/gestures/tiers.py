"""Phases for a timeline."""

from collections.abc import Iterator
from dataclasses import replace

from handspan.measures.gestures.analysis import GestureAnalysis
from handspan.model.spans import over
from handspan.model.tiers import Tier, hand_tier
from handspan.model.tracks import HANDS


def phase_lanes(analysis: GestureAnalysis, start_s: float, end_s: float) -> Iterator[Tier]:
    """Only the units between two times are divided into phases, since all those of an hour take too long."""
    for person, hands in analysis.hands().items():
        for part, hand in zip(HANDS, hands, strict=True):
            phases = replace(hand, units=hand.units[over(hand.units, start_s, end_s)]).phases
            name = analysis.run.tracks.roster.name_of(person)
            yield hand_tier(name, part, "phases", phases[over(phases, start_s, end_s)], ())
