"""Gestures as a measure: a run's units and phases as they stand after every answer."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from handspan.corrections.corrected_run import CorrectedRun
from handspan.corrections.tracks import ByBlock
from handspan.measures.analysis import Analysis, Annotation
from handspan.measures.gaze.analysis import gaze_if_any
from handspan.measures.gestures.features import HandGestures, kinematics, measure, spells, totals
from handspan.measures.gestures.motion import POSE, Motion, motions_of, poses_of, times_in_view
from handspan.measures.gestures.parameters import RECORDS
from handspan.measures.gestures.phases import PHASES
from handspan.measures.gestures.units import GESTURE, units_of
from handspan.model.answers import Answer
from handspan.model.clock import SLIVER_S
from handspan.model.geometry import Array
from handspan.model.parameters import Records
from handspan.model.spans import Span, over, paint, shared_s
from handspan.model.tiers import Tier, hand_tier
from handspan.model.tracks import HANDS, Part, names
from handspan.tables.rows import Record


class GestureAnalysis(Analysis):
    parameters: ClassVar[Records] = RECORDS

    def __init__(self, run: CorrectedRun) -> None:
        super().__init__(run)
        self._poses = ByBlock(run.tracks, lambda _, rows: poses_of(run.tracks.that_matter(rows)))
        # By person: a hash of their poses, and each hand's motion, time in view and units before any answer.
        self._detected: dict[int, tuple[int, list[tuple[Motion, list[Span], list[Span]]]]] = {}

    @staticmethod
    def why_not(run: CorrectedRun) -> str | None:
        return (
            f"{run.file.path.name} is of unrelated pictures, which show no movement." if run.settings.stills else None
        )

    def hands(self) -> dict[int, list[HandGestures]]:
        """Each person's left and right hand, by their number."""
        return self.run.tracks.until_changed(self._with_answers)

    def gestures(self) -> list[Record]:
        gaze = gaze_if_any(self.run)
        return [
            whose
            | measure(hand, other, unit, self.run.settings.mirrored)
            | (gaze.looks().on_hand(whose["person"], Part[whose["hand"].upper()], unit) if gaze else {})
            for whose, hand, other, unit in self._numbered()
        ]

    def phases(self) -> list[Record]:
        return [
            whose | {"phase": phase.label} | kinematics(hand.motion, phase)
            for whose, hand, _, unit in self._numbered()
            for phase in hand.phases[over(hand.phases, unit.start, unit.end)]
        ]

    def gesture_summary(self) -> list[Record]:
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

    def tiers(self) -> Iterator[Tier]:
        for name, part, hand in self._each_hand():
            yield (units := hand_tier(name, part, "gestures", hand.units, [GESTURE]))
            yield hand_tier(name, part, "phases", hand.phases, PHASES, parent=units.name)

    def tiers_for_timeline(self, edges_s: Array) -> list[Tier]:
        return [hand_tier(name, part, "gestures", hand.units, [GESTURE]) for name, part, hand in self._each_hand()]

    def answer_gesture(self, person: str | int, hand: str, start_s: float, end_s: float, made: bool = True) -> Answer:
        """Say that a hand makes one gesture between two times, or none."""
        return self.maker.about_hand("gesture", person, hand, start_s, end_s, text=GESTURE if made else None)

    def answer_moved_gesture(
        self, person: str | int, hand: str, old: tuple[float, float], new: tuple[float, float]
    ) -> list[Answer]:
        return [self.answer_gesture(person, hand, *old, made=False), self.answer_gesture(person, hand, *new)]

    def from_annotation(self, annotation: Annotation) -> Answer:
        kind, person, hand, start_s, end_s, label, now_called = annotation
        which = now_called(str(person)), str(hand), start_s, end_s
        if kind == "gestures":
            return self.answer_gesture(*which, made=bool(label))
        return self.maker.about_hand("phase", *which, text=annotation.one_of([*PHASES, ""]) or None)

    def why_idle(self, answer: Answer, person: int | None) -> str | None:
        if answer.kind != "phase" or not answer.text:
            return None
        hands = self.hands().get(-1 if person is None else person)
        units = hands[answer.part == "right_hand"].units if hands else []
        return None if shared_s(units, *answer.span or (0, 0)) else "there is no gesture in that time"

    def _each_hand(self) -> Iterator[tuple[str, Part, HandGestures]]:
        for person, hands in self.hands().items():
            for part, hand in zip(HANDS, hands, strict=True):
                yield self.run.tracks.roster.name_of(person), part, hand

    def _numbered(self) -> Iterator[tuple[Record, HandGestures, HandGestures, Span]]:
        """Everyone's units in the order in which they begin, each with its hand and that person's other hand."""
        units = [
            (person, side, unit)
            for person, hands in self.hands().items()
            for side in (0, 1)
            for unit in hands[side].units
        ]
        for number, (person, side, unit) in enumerate(sorted(units, key=lambda entry: entry[2].start), 1):
            whose, hands = {"person": person, "hand": names(Part)[HANDS[side]], "gesture": number}, self.hands()[person]
            yield whose, hands[side], hands[1 - side], unit

    def _with_answers(self) -> dict[int, list[HandGestures]]:
        run = self.run
        poses = np.concatenate([np.zeros(0, POSE), *(self._poses[block] for block in run.tracks.blocks)])
        order = np.argsort(poses["person"], kind="stable")
        people, firsts = np.unique(poses["person"][order], return_index=True)
        hands = {}
        for person, places in zip(people.tolist(), np.split(order, firsts[1:]), strict=False):
            own = poses[places]
            if (key := hash(own.tobytes())) != self._detected.get(person, [None])[0]:
                sides = zip(motions_of(own, run.times, run.decoded), times_in_view(own, run.times), strict=True)
                self._detected[person] = key, [(motion, in_view, units_of(motion)) for motion, in_view in sides]
            found = self._detected[person][1]
            hands[person] = [HandGestures(motion, in_view, list(units), [], []) for motion, in_view, units in found]
        for answer, owner in run.about_spans("gesture", "phase"):
            if owner in hands and answer.span:
                hand = hands[owner][answer.part == "right_hand"]
                if answer.kind == "phase":
                    hand.said_phases.append(Span(*answer.span, answer.text or ""))
                else:
                    paint(hand.units, Span(*answer.span, answer.text or ""), SLIVER_S)
                    paint(hand.answered, Span(*answer.span, "answer"))
        return hands
