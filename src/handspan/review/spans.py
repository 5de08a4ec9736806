"""The spans that can be chosen on the page: gestures, phases, fixations and those of other measures' lanes."""

from typing import Literal, NamedTuple

import numpy as np

from handspan.corrections.corrected_run import CorrectedRun
from handspan.corrections.making import AnswerMaker
from handspan.measures.gaze.analysis import gaze_if_any
from handspan.measures.gaze.tiers import fixation_lane
from handspan.measures.gestures.analysis import GestureAnalysis
from handspan.measures.gestures.phases import PHASES
from handspan.measures.gestures.tiers import phase_lanes
from handspan.measures.tiers import lanes_of
from handspan.model.answers import Answer
from handspan.model.clock import SLIVER_S
from handspan.model.errors import HandspanError
from handspan.model.spans import Span, shared_s
from handspan.model.spelling import check_choice
from handspan.model.tiers import Tier
from handspan.review.requests import Seconds
from handspan.review.wording import person_words

Hand = Literal["left_hand", "right_hand"]
Interval = tuple[Seconds, Seconds]
SEARCHED_S = (10, 300, 1e6)  # ever further, since the next span is mostly near


class Lane(NamedTuple):
    kind: str  # of its tier
    person: int | None = None
    part: str | None = None


def lane_of(run: CorrectedRun, tier: Tier) -> Lane:
    return Lane(tier.kind, None if tier.person is None else run.tracks.roster.number_of(tier.person), tier.hand)


def fine_tiers(run: CorrectedRun, start_s: float, end_s: float) -> list[Tier]:
    """Fixations and phases, which are too many to work out for a whole run after every answer."""
    gaze, gestures = gaze_if_any(run), GestureAnalysis.if_any(run)
    return [
        *([fixation_lane(gaze, start_s, end_s)] if gaze else ()),
        *(phase_lanes(gestures, start_s, end_s) if gestures else ()),
    ]


def spans_in(run: CorrectedRun, lane: Lane, start_s: float, end_s: float) -> list[Span]:
    is_fine = lane.kind in ("fixations", "phases")
    tiers = fine_tiers(run, start_s, end_s) if is_fine else lanes_of(run, np.array([start_s, end_s]))
    return next((tier.spans for tier in tiers if lane_of(run, tier) == lane), [])


def span_beyond(run: CorrectedRun, lane: Lane, time_s: float, onward: bool, here: bool) -> Span | None:
    """The nearest that starts after a time, or before it. With `here`, one that includes the time comes first."""
    around = spans_in(run, lane, time_s - SEARCHED_S[0], time_s + SEARCHED_S[0]) if here else []
    if found := [span for span in around if span.start - SLIVER_S / 2 <= time_s < span.end - SLIVER_S / 2]:
        return found[0]
    for reach_s in SEARCHED_S:
        spans = spans_in(run, lane, time_s - reach_s * (not onward), time_s + reach_s * onward)
        if found := [span for span in spans if (span.start - time_s) * (1 if onward else -1) > SLIVER_S / 2]:
            return found[0] if onward else found[-1]
    return None


class SpanAnswerMaker:
    """Answers about gestures and phases. It refuses those that would change nothing, or change a span not chosen."""

    def __init__(self, maker: AnswerMaker) -> None:
        self._maker, self._run = maker, maker.run

    def gesture(
        self, person: int | str, hand: Hand, old: Interval | None, new: Interval | None, replacing: bool = False
    ) -> list[Answer]:
        """Add, move or remove one. Only if `replacing` may it take the place of others."""
        analysis, number = GestureAnalysis.of(self._run), self._maker.number_of(person)
        hands = analysis.hands().get(number)
        own = hands and hands[hand == "right_hand"]
        if not own or not own.in_view:
            who = person_words(self._run.tracks.roster.name_of(number))
            raise HandspanError(f"Gestures are measured against the torso, and none is tracked for {who}.")
        if new is None:
            return [analysis.answer_gesture(person, hand, *old, made=False)] if old else []
        others = [unit for unit in own.units if not (old and is_same_span(unit, old))]
        if not replacing and shared_s(others, *new) > SLIVER_S:
            raise HandspanError("That would run into another gesture. To join two, drag over both and press U.")
        if old:
            return analysis.answer_moved_gesture(person, hand, old, new)
        return [analysis.answer_gesture(person, hand, *new)]

    def phase(
        self, person: int | str, hand: Hand, old: Interval | None, new: Interval | None, label: str | None = None
    ) -> list[Answer]:
        """Add, move, rename or remove one. As in ELAN, it takes from its neighbours what it comes to cover."""
        answers = [self._maker.about_hand("phase", person, hand, *old)] if old and old != new else []
        if new:
            check_choice("phase", label, PHASES)
            answers.append(self._maker.about_hand("phase", person, hand, *new, text=label))
        return answers


def is_same_span(span: Span, interval: Interval) -> bool:
    return abs(span.start - interval[0]) <= SLIVER_S and abs(span.end - interval[1]) <= SLIVER_S
