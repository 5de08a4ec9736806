"""A run's gestures, as they stand after every answer."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from handspan.corrections.tracks import ByBlock
from handspan.measures.gestures.features import SLACK_S, Hand, Record, kinematics, measure, spells, totals
from handspan.measures.gestures.motion import POSE, Motion, motions_of, poses_of, times_in_view
from handspan.measures.gestures.units import units_of
from handspan.model.errors import HandspanError
from handspan.model.spans import Span, over, paint
from handspan.model.tracks import HANDS, Part, names

if TYPE_CHECKING:
    from handspan.corrections.corrected_run import CorrectedRun


class Gesturing:
    def __init__(self, corrected: "CorrectedRun") -> None:
        if corrected.facts["settings"]["stills"]:
            raise HandspanError(f"{corrected.file.path.name} is of unrelated pictures, which show no movement.")
        self._corrected, self._tracks = corrected, corrected.tracks
        self._poses = ByBlock(self._tracks, lambda _, rows: poses_of(self._tracks.that_matter(rows)))
        self._found: dict[int, tuple[int, list[tuple[Motion, list[Span], list[Span]]]]] = {}
        self._hands: tuple[int, dict[int, list[Hand]]] | None = None

    def hands(self) -> dict[int, list[Hand]]:
        """Each person's left and right."""
        if self._hands is None or self._hands[0] != len(self._tracks.edits):
            self._hands = len(self._tracks.edits), self._with_answers()
        return self._hands[1]

    def each_hand(self) -> Iterator[tuple[Record, Hand, Hand]]:
        for person, (left, right) in self.hands().items():
            yield {"person": person, "hand": Part.LEFT_HAND}, left, right
            yield {"person": person, "hand": Part.RIGHT_HAND}, right, left

    def numbered(self) -> list[tuple[Record, Hand, Hand, Span]]:
        """Everyone's units, in the order in which they begin."""
        units = [(whose, hand, other, unit) for whose, hand, other in self.each_hand() for unit in hand.units]
        units.sort(key=lambda entry: entry[3].start)
        return [(whose | {"gesture": number}, *rest) for number, (whose, *rest) in enumerate(units, 1)]  # type: ignore[misc]

    def gestures(self) -> list[Record]:
        mirrored, looking = self._corrected.facts["settings"]["mirrored"], self._corrected.looking
        return [
            whose
            | measure(hand, other, unit, mirrored)
            | (looking.looks().on_hand(whose["person"], whose["hand"], unit) if looking else {})
            for whose, hand, other, unit in self.numbered()
        ]

    def phases(self) -> list[Record]:
        return [
            whose | {"phase": phase.label} | kinematics(hand.motion, phase)
            for whose, hand, _, unit in self.numbered()
            for phase in hand.phases[over(hand.phases, unit.start, unit.end)]
        ]

    def summary(self) -> list[Record]:
        return [
            {"person": person, "hand": name} | totals(chosen)
            for person, hands in self.hands().items()
            for name, chosen in (("left_hand", hands[:1]), ("right_hand", hands[1:]), ("either", hands))
        ]

    def spells(self) -> list[Record]:
        return [
            {"person": person, "spell": label, "start_s": start, "end_s": end, "duration_s": end - start}
            for person, hands in self.hands().items()
            for start, end, label in spells(hands)
        ]

    def _with_answers(self) -> dict[int, list[Hand]]:
        poses = np.concatenate([np.zeros(0, POSE), *(self._poses[block] for block in self._tracks.blocks)])
        order = np.argsort(poses["person"], kind="stable")
        people, firsts = np.unique(poses["person"][order], return_index=True)
        hands = {}
        for person, places in zip(people.tolist(), np.split(order, firsts[1:]), strict=False):
            own = poses[places]
            if (key := hash(own.tobytes())) != self._found.get(person, [None])[0]:
                motions = motions_of(own, self._corrected.times, self._corrected.decoded)
                sides = zip(motions, times_in_view(own, self._corrected.times), strict=True)
                self._found[person] = key, [(motion, in_view, units_of(motion)) for motion, in_view in sides]
            found = self._found[person][1]
            hands[person] = [Hand(motion, in_view, list(units), [], []) for motion, in_view, units in found]
        for answer, owner in self._corrected.about_spans("gesture", "phase"):
            if owner in hands and answer.span:
                hand = hands[owner][[names(Part)[part] for part in HANDS].index(str(answer.part))]
                if answer.kind == "phase":
                    hand.said_phases.append(Span(*answer.span, answer.text or ""))
                else:
                    paint(hand.units, Span(*answer.span, answer.text or ""), SLACK_S)
                    paint(hand.answered, Span(*answer.span, "answer"))
        return hands
