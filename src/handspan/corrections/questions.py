"""What is worth asking: one question for each doubtful span, ranked by the wrong hand-frames it should remove."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from handspan.corrections.anchors import person_at
from handspan.corrections.parameters import QUESTIONS
from handspan.corrections.tracks import ByBlock, CorrectedTracks, overlap
from handspan.model.answers import Anchor
from handspan.model.geometry import Array
from handspan.model.tracks import HANDS, Doubt, Origin, Part, names, person_name
from handspan.model.uncertain import Link, Sighting

REACH_S = {
    Doubt.WHERE: QUESTIONS.where_reach_s,
    Doubt.VISIBLE: QUESTIONS.visible_reach_s,
    Doubt.SWAPPED: QUESTIONS.swapped_reach_s,
    Doubt.POSE: QUESTIONS.pose_reach_s,
}


@dataclass(frozen=True)
class Question:
    """Something that the tracker is unsure of, from `Run.questions`. Frames count from 0.

    Attributes:
        frame: the best one to look at
        person: whom it is about, by number or name; None for `someone`
        part: `left_hand` or `right_hand`; None for `same_person` and `someone`
        start_frame: the first frame of the doubtful span
        end_frame: its last frame
        reason: `where`, `visible`, `swapped`, `pose`, `same_person` or `someone` (has someone been missed?)
        gain: the expected number of wrong hand-frames that an answer removes
        other_person: for `same_person`, who this may also be
        other_frame: for `same_person`, a frame that shows `other_person`
        x: for `someone`, where they may be in pixels from the left, if that is known
        y: the same, from the top
        gaze_s: only with gaze, the seconds of it whose target an answer could change

    Example:
        >>> [(question.frame, question.reason) for question in run.questions(5)]
    """

    frame: int
    person: str | None
    part: str | None
    start_frame: int
    end_frame: int
    reason: str
    gain: float
    other_person: str | None = None
    other_frame: int | None = None
    x: float | None = None
    y: float | None = None
    gaze_s: float | None = None

    @property
    def rank(self) -> tuple[int, float]:
        """A key that sorts the most useful questions first. It has no unit.

        Example:
            >>> sorted(run.questions(), key=lambda question: question.rank)
        """
        return rank_of(self.gaze_s, self.gain, self.x)


def rank_of(gaze_s: float | None, gain: float, x: float | None) -> tuple[int, float]:
    """First come missed people at an `x` who are looked at, then all else that could change a gaze label."""
    return 2 if not gaze_s else x is None, -gain


class Asker:
    """Finds the open questions of some tracks. A block's are kept until an edit touches that block."""

    def __init__(
        self, tracks: CorrectedTracks, times: Array, stills: bool, links: list[Link], sightings: list[Sighting]
    ) -> None:
        self._tracks, self._times, self._stills = tracks, np.nan_to_num(times), stills
        self._links, self._sightings = links, sightings
        self._by_block = ByBlock(tracks, self._in_block)
        self._edits_seen = 0
        self._open: tuple[int, list[Sighting]] = -1, []
        self._at_anchor: dict[Anchor, int | None] = {}

    def questions(self) -> list[Question]:
        """Those of the `doubts` that are worth someone's time."""
        return [question for question in self.doubts() if self._stills or question.gain >= QUESTIONS.least_gain]

    def doubts(self) -> list[Question]:
        """A question for every doubtful span."""
        roster, blocks = self._tracks.roster, self._blocks()
        spans = [
            replace(q, person=roster.name_of(p)) if p in roster.names else q
            for p, q in _joined(blocks)
            if p not in roster.ignored
        ]
        return sorted([*spans, *self._of_identity(), *self._of_missed(blocks)], key=lambda question: question.rank)

    def opening_questions(self) -> list[Question]:
        """Both hands on each person's first frame, until they are answered: how De Beugher et al. 2016 start."""
        firsts: dict[int, int] = {}
        for block in reversed(self._blocks()):
            firsts |= block.first_frames
        rows = [
            row
            for person, frame in firsts.items()
            for row in self._tracks.that_matter(self._tracks.at(frame))
            if row["person"] == person
        ]
        return [
            Question(
                int(row["frame"]),
                self._tracks.roster.name_of(int(row["person"])),
                names(Part)[row["part"]],
                int(row["frame"]),
                int(row["frame"]),
                "where",
                1.0,
            )
            for row in rows
            if row["part"] in HANDS and row["source"] != Origin.ANSWER
        ]

    def expected_error(self) -> float:
        """The share of hand rows that their confidence says are wrong."""
        wrong, count = self.wrong_hands()
        return wrong / max(count, 1)

    def wrong_hands(self) -> tuple[float, int]:
        """How many hand rows their confidence says are wrong, and of how many."""
        totals = [
            total
            for block in self._blocks()
            for p, total in block.totals.items()
            if p not in self._tracks.roster.ignored
        ]
        return sum(wrong for wrong, _ in totals), sum(count for _, count in totals)

    def open_sightings(self) -> list[Sighting]:
        """What may be a person, has no track, and has not been said to be nobody."""
        if self._open[0] != len(self._tracks.edits):
            self._forget_anchors()
            roster = self._tracks.roster
            if any(answer.kind == "nobody" for answer in self._tracks.answers[max(self._open[0], 0) :]):
                self._sightings = [each for each in self._sightings if not roster.rules_out(each.anchor)]
            self._open = len(self._tracks.edits), [each for each in self._sightings if self._who(each.anchor) is None]
        return self._open[1]

    def _in_block(self, block: range, rows: Array) -> _BlockQuestions:
        reach, tracks = QUESTIONS.quiet_frames, self._tracks
        clicked = {answer.frame for answer in tracks.answers if answer.kind in ("part", "swap")}
        beside = [tracks.at(at) for at in clicked if block.start - reach <= at < block.stop + reach and at not in block]
        answered = np.concatenate([each[each["source"] == Origin.ANSWER] for each in (rows, *beside)])
        return _BlockQuestions(block, rows, answered[: 0 if self._stills else None], self._times, self._stills)

    def _blocks(self) -> list[_BlockQuestions]:
        self._forget_anchors()
        return [self._by_block[frames] for frames in self._tracks.blocks]

    def _forget_anchors(self) -> None:
        for edit in self._tracks.edits[self._edits_seen :]:
            self._at_anchor = {
                anchor: who for anchor, who in self._at_anchor.items() if anchor.frame not in edit.frames
            }
        self._edits_seen = len(self._tracks.edits)

    def _who(self, anchor: Anchor) -> int | None:
        if anchor not in self._at_anchor:
            self._at_anchor[anchor] = person_at(self._tracks, anchor)
        return self._at_anchor[anchor]

    def _of_identity(self) -> Iterator[Question]:
        roster = self._tracks.roster
        for link in self._links:
            one, other = self._who(link.anchor), self._who(link.other)
            if one is None or other is None or {one, other} & roster.ignored or frozenset({one, other}) in roster.apart:
                continue
            if (one == other) == link.joined and (link.anchor.frame, one) not in roster.confirmed:
                wrong = 1 - link.same if link.joined else link.same
                yield Question(
                    link.anchor.frame, roster.name_of(one), None, link.first, link.last, "same_person",
                    wrong * len(HANDS) * link.frame_count, roster.name_of(other), link.other.frame,
                )  # fmt: skip

    def _of_missed(self, blocks: list[_BlockQuestions]) -> Iterator[Question]:
        found = self.open_sightings()
        candidates: list[tuple[int, int, float, int, float | None, float | None]]
        candidates = [(s.first, s.last, s.chance, s.anchor.frame, s.anchor.x, s.anchor.y) for s in found]
        empty = self._tracks.frames.start + np.flatnonzero(
            np.concatenate([np.zeros(0, bool), *(block.empty for block in blocks)])
        )
        for searched in self._tracks.roster.searched:
            empty = empty[(empty < searched.start) | (empty >= searched.stop)]
        for frames in _runs(empty, 1 - self._stills):
            if not any(overlap(range(s.first, s.last + 1), range(frames[0], frames[-1] + 1)) for s in found):
                empty_s = max(self._times[frames[-1]] - self._times[frames[0]], 1e-9)
                chance = QUESTIONS.missed_chance * min(1, QUESTIONS.short_empty_s / empty_s)
                candidates.append((int(frames[0]), int(frames[-1]), chance, int(frames[len(frames) // 2]), None, None))
        for first, last, chance, frame, x, y in candidates:
            gain = float(chance * len(HANDS) * (last + 1 - first))
            yield Question(frame, None, None, first, last, "someone", gain, x=x, y=y)


class _BlockQuestions:
    """The questions about hands in one block of frames, and the counts that other questions need."""

    def __init__(self, frames: range, rows: Array, answered: Array, times: Array, stills: bool) -> None:
        self.frames = frames
        self.empty = np.bincount(rows["frame"] - frames.start, minlength=len(frames)) == 0
        self.totals: dict[int, tuple[float, int]] = {}  # by person: hand rows expected wrong, and all
        self.first_frames: dict[int, int] = {}
        self.questions: list[tuple[int, Question]] = []
        columns = {
            name: np.ascontiguousarray(rows[name]) for name in ("frame", "person", "part", "doubt", "confidence")
        }
        wrong = np.where(rows["source"] == Origin.ANSWER, 0, 1 - columns["confidence"])
        # What was learned and what was tracked cannot both be right, however sure the one is.
        is_doubted = (wrong > QUESTIONS.least_doubt) | (rows["source"] == Origin.LEARNED)
        for person in sorted(set(columns["person"].tolist())):
            own = (columns["person"] == person) & (columns["part"] >= Part.LEFT_HAND)
            self.first_frames[person] = int(columns["frame"][own][0])
            self.totals[person] = float(wrong[own].sum()), int(own.sum())
            for part in HANDS:
                doubted = np.flatnonzero(own & (columns["part"] == part) & is_doubted)
                at = columns["frame"][doubted]
                said = answered["frame"][(answered["person"] == person) & (answered["part"] == part)]
                may_ask = ~np.isin(at, said[:, None] + np.arange(-QUESTIONS.quiet_frames, QUESTIONS.quiet_frames + 1))
                breaks = np.flatnonzero(np.diff(at) > (0 if stills else 1 + QUESTIONS.bridged_frames)) + 1
                for start, stop in pairwise([0, *breaks.tolist(), len(at)] if len(at) else []):
                    span = doubted[start:stop]
                    of_span = at[start:stop], wrong[span], columns["doubt"][span], may_ask[start:stop]
                    self.questions.append((person, _question(person, part, *of_span, times)))


def _question(
    person: int, part: Part, frames: Array, wrong: Array, doubts: Array, may_ask: Array, times: Array
) -> Question:
    doubt = Doubt(int(np.bincount(doubts, wrong).argmax()))
    # An answer helps most where the error around it is greatest, and only if the frame itself is wrong.
    seconds, reach = times[frames], REACH_S[doubt]
    total = np.concatenate([[0], np.cumsum(wrong)])
    gains = total[seconds.searchsorted(seconds + reach, "right")] - total[seconds.searchsorted(seconds - reach)]
    gains *= may_ask
    central = 1 - QUESTIONS.edge_discount * np.abs(np.linspace(-1, 1, len(frames)))
    best = int((gains * np.sqrt(wrong) * central).argmax())
    name = person_name(person)
    return Question(
        int(frames[best]),
        name,
        names(Part)[part],
        int(frames[0]),
        int(frames[-1]),
        doubt.name.lower(),
        float(gains[best]),
    )


def _joined(blocks: list[_BlockQuestions]) -> list[tuple[int, Question]]:
    """One question for a span that crosses from block to block."""
    joined: list[tuple[int, Question]] = []
    open_ended: dict[tuple[int, str | None, int], int] = {}
    for block in blocks:
        for person, question in block.questions:
            place = open_ended.pop((person, question.part, question.start_frame), len(joined))
            if place < len(joined):
                earlier = joined[place][1]
                best = max(earlier, question, key=lambda question: question.gain)
                joined[place] = person, replace(best, start_frame=earlier.start_frame, end_frame=question.end_frame)
            else:
                joined.append((person, question))
            if question.end_frame == block.frames[-1]:
                open_ended[person, question.part, block.frames.stop] = place
    return joined


def _runs(frames: Array, step: int) -> list[Array]:
    return np.split(frames, np.flatnonzero(np.diff(frames) > step) + 1) if len(frames) else []
