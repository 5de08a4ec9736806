"""The scoring rules.

A labelled hand is right when the same person's hand of the same side lies within the label's tolerance. A centre
label also needs the state `visible`, and a hand labelled unseen must not have it. A wrist label says nothing of
visibility. People are paired once for a whole video, so a lost identity costs every hand after it.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from handspan.evaluation.labels import Label, Labels
from handspan.model.geometry import Array
from handspan.model.tracks import HANDS, WEARER, Part, State

UNRELATED = 4.0  # tolerances; parts further apart say nothing about who is who
Found = dict[int, dict[int, dict[Part, Any]]]  # rows of tracks by frame, person and part


class Verdict(NamedTuple):
    frame: int
    name: str  # of the labelled person
    part: Part
    label: Label | None  # None for an unlabelled person who shows a hand
    row: Any  # of the tracks; None if there is none
    outcome: str  # hit, absent, missed, misplaced, invented or extra_people

    @property
    def is_right(self) -> bool:
        return self.outcome in ("hit", "absent")


@dataclass(frozen=True)
class Score:
    """Counts of labelled hands. `wrong` is the missed, misplaced and invented; `hands` is all; `f_measure` is 0 to 1.

    Attributes:
        hit: visible, and found within the label's tolerance
        absent: not visible, and rightly not claimed
        missed: visible, but not found
        misplaced: found beyond the tolerance
        invented: claimed, but not visible
        extra_people: times that someone unlabelled shows a hand on a labelled frame
        contact: hands that are labelled as touching something
        contact_wrong: those of them that are wrong

    Example:
        >>> score = run.score("demo.truth.csv")
        >>> score.wrong / score.hands
    """

    hit: int = 0
    absent: int = 0
    missed: int = 0
    misplaced: int = 0
    invented: int = 0
    extra_people: int = 0
    contact: int = 0
    contact_wrong: int = 0

    @classmethod
    def of(cls, verdicts: list[Verdict]) -> Score:
        touching = [verdict for verdict in verdicts if verdict.label and verdict.label.contact]
        wrong = sum(not verdict.is_right for verdict in touching)
        return cls(**Counter(verdict.outcome for verdict in verdicts), contact=len(touching), contact_wrong=wrong)

    @property
    def wrong(self) -> int:
        return self.missed + self.misplaced + self.invented

    @property
    def hands(self) -> int:
        return self.hit + self.absent + self.wrong

    @property
    def f_measure(self) -> float:
        return 2 * self.hit / max(1, 2 * self.hit + self.misplaced + self.wrong)

    def __str__(self) -> str:
        return (
            f"wrong {self.wrong / max(1, self.hands):.2%} ({self.wrong}/{self.hands}: missed {self.missed}, "
            f"misplaced {self.misplaced}, invented {self.invented}), F {self.f_measure:.2%}, "
            f"in contact {self.contact_wrong}/{self.contact}, extra people {self.extra_people}"
        )


def judge(
    labels: Labels, rows: Array, stills: bool, parts: Sequence[Part] = HANDS, knows_wearer: bool = False
) -> list[Verdict]:
    """A verdict on every labelled hand, given the `rows` of tracks on the labelled frames.

    With `knows_wearer`, the labelled wearer is the tracked one, however far apart their hands are.
    """
    found = _by_frame(rows)
    groups = [{frame: people} for frame, people in labels.items()] if stills else [labels]
    return [verdict for group in groups for verdict in _judge_together(group, found, parts, knows_wearer)]


def likeliest_names(labels: Labels, rows: Array) -> dict[int, str]:
    """The labelled person that each tracked one is most like. Several may be like the same."""
    closeness = _closeness(labels, _by_frame(rows))
    return {
        person: name
        for name, person in sorted(closeness, key=lambda pair: closeness[pair])
        if closeness[name, person] > 0
    }


def _by_frame(rows: Array) -> Found:
    found: Found = defaultdict(lambda: defaultdict(dict))
    for row in rows:
        found[int(row["frame"])][int(row["person"])][Part(row["part"])] = row
    return found


def _judge_together(labels: Labels, found: Found, judged: Sequence[Part], knows_wearer: bool) -> Iterator[Verdict]:
    partners = _pair_people(labels, found)
    if knows_wearer and any("wearer" in people for people in labels.values()):
        partners["wearer"] = WEARER
    for frame, people in labels.items():
        for person, parts in found[frame].items():
            if person not in partners.values() and any(parts[hand]["state"] == State.VISIBLE for hand in HANDS):
                yield Verdict(frame, "", Part.FACE, None, None, "extra_people")
        for name, labelled in people.items():
            parts = found[frame].get(partners.get(name, -1), {})
            for part in judged:
                if part in labelled:
                    row = parts.get(part)
                    yield Verdict(frame, name, part, labelled[part], row, outcome_of(labelled[part], row))


def _closeness(labels: Labels, found: Found) -> dict[tuple[str, int], float]:
    """Sides are ignored here, so that a swap costs the two hands and not the person."""
    closeness: dict[tuple[str, int], float] = defaultdict(float)
    for frame, people in labels.items():
        for name, labelled in people.items():
            for person, parts in found[frame].items():
                if (name == "wearer") != (person == WEARER):
                    continue
                for part, label in labelled.items():
                    nearest = min(_distance(label, parts[other]) for other in (HANDS if part in HANDS else [part]))
                    closeness[name, person] += max(0, UNRELATED - nearest) * (1 if part in HANDS else 2)
    return closeness


def _pair_people(labels: Labels, found: Found) -> dict[str, int]:
    closeness = _closeness(labels, found)
    partners: dict[str, int] = {}
    for name, person in sorted(closeness, key=lambda pair: -closeness[pair]):
        if closeness[name, person] > 0 and name not in partners and person not in partners.values():
            partners[name] = person
    return partners


def _distance(label: Label, row: Any) -> float:
    """In tolerances; infinite where either has no position."""
    distance = math.dist(label.position, row[label.point]) / (label.tolerance or math.nan)
    return math.inf if math.isnan(distance) else distance


def outcome_of(label: Label, row: Any) -> str:
    if row is None:
        claimed = False
    else:
        claimed = not math.isnan(row["wrist"][0]) if label.point == "wrist" else row["state"] == State.VISIBLE
    if label.state != State.VISIBLE:
        return "invented" if claimed else "absent"
    if not claimed:
        return "missed"
    return "hit" if _distance(label, row) <= 1 else "misplaced"
