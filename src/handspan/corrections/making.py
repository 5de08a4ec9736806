"""Checks what a user says, and makes answers of it that name people by anchors rather than by number or name."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from handspan.corrections.anchors import anchor_of, best_owner
from handspan.corrections.corrected_run import CorrectedRun
from handspan.corrections.parameters import ANCHORS
from handspan.corrections.questions import Question
from handspan.corrections.tracks import is_number
from handspan.model.answers import Anchor, Answer
from handspan.model.clock import MILLISECOND_ROUNDING_S, first_from
from handspan.model.errors import HandspanError
from handspan.model.geometry import Size
from handspan.model.naming import as_key, checked_text
from handspan.model.spelling import either
from handspan.model.tracks import HANDS, Origin, Part, State, names


class AnswerMaker:
    """Makes answers about the tracks as they stand now."""

    def __init__(self, run: CorrectedRun) -> None:
        self.run, self._tracks = run, run.tracks

    def part(
        self,
        frame: int,
        person: str | int | None,
        part: str,
        state: str = "visible",
        x: float | None = None,
        y: float | None = None,
        point: str = "centre",
    ) -> Answer:
        """The state of a part on one frame. The arguments are those of `Run.answer`."""
        size = self._size_of(frame)
        for value, what, choices in (
            (part, "part", names(Part)),
            (state, "state", names(State)),
            (point, "point", ["centre", "wrist"]),
        ):
            if value not in choices:
                raise HandspanError(f"The {what} {value!r} is unknown. Use one of: {', '.join(choices)}.")
        kind = Part[part.upper()]
        if point == "wrist" and kind not in HANDS:
            raise HandspanError(f"A {part} has no wrist. Mark its centre.")
        here = self._tracks.at(frame)
        number = None if person is None else self.number_of(person)
        if state != "visible":
            x = y = None
        elif x is None and y is None:
            x, y = self._current_place(frame, number, kind, point)
        elif x is None or y is None:
            raise HandspanError(f"{'x' if x is None else 'y'} is missing. Give both x and y.")
        elif not (-0.5 <= x <= size[0] and -0.5 <= y <= size[1]):
            raise HandspanError(
                f"({x}, {y}) is not in the picture, which is {size[0]}x{size[1]}. For a part beyond it, say outside."
            )
        if number is None and x is not None:
            number = best_owner(here, kind, np.array([x, y]), size)
            if (
                kind == Part.FACE
                and np.isnan(here["centre"][(here["person"] == number) & (here["part"] == kind)]).all()
            ):
                number = None  # hands that are near say less about a face than the track that it is followed into
        elif number is None:
            number = self._only_person(frame)
        who = None if number is None else self._anchor(number, frame)
        return self._answer(
            "part", frame, who=who, part=part, state=state, x=x and float(x), y=y and float(y), point=point
        )

    def swap(self, frame: int, person: str | int) -> list[Answer]:
        size = self._size_of(frame)
        number, here = self.number_of(person), self._tracks.at(frame)
        hands = here[(here["person"] == number) & (here["part"] >= Part.LEFT_HAND)]
        if not len(hands):
            raise HandspanError(f"Person {person} is not in view on frame {frame}, so there is nothing to swap.")
        if (hands["source"] == Origin.LEARNED).any():  # what was learned may go again, so the answers hold the places
            places = np.clip(hands["centre"], 0, size).tolist()
            return [
                self.part(frame, person, names(Part)[part], names(State)[state], *place)
                for part, state, place in zip(HANDS, hands["state"][::-1], places[::-1], strict=True)
            ]
        return [self._answer("swap", frame, who=self._anchor(number, frame))]

    def about(self, kind: str, person: str | int, text: str | None = None) -> Answer:
        """Name, ignore or keep someone."""
        number = self.number_of(person)
        if kind == "name":
            text = checked_text(text or "", "name")
            taken = {as_key(name) for other, name in self._tracks.roster.names.items() if other != number}
            if as_key(text) in taken | {"wearer"} or (is_number(text) and text != str(number)):
                raise HandspanError(
                    f"The name {text!r} could be taken for someone else. Choose another, or merge the two."
                )
        who = self._anchor(number, None)
        return self._answer(kind, who.frame, who=who, text=text)

    def pair(
        self, kind: str, person: str | int, other: str | int, frames: tuple[int | None, int | None] = (None, None)
    ) -> Answer:
        """Say that two are one (`merge`), or that they are not (`apart`)."""
        who, whom = (
            self._anchor(self.number_of(name), frame) for name, frame in zip((person, other), frames, strict=True)
        )
        return self._answer(kind, whom.frame, who=who, other=whom)

    def split(self, person: str | int, frame: int, until: int | None = None) -> Answer:
        self._size_of(frame)
        number, stop = self.number_of(person), self._tracks.frames.stop if until is None else until + 1
        blocks = (
            self._tracks.block(block) for block in self._tracks.blocks if block.stop > frame and block.start < stop
        )
        later = (
            rows["frame"][(rows["person"] == number) & (rows["frame"] >= frame) & (rows["frame"] < stop)]
            for rows in blocks
        )
        first = next((int(frames[0]) for frames in later if len(frames)), None)
        if first is None:
            raise HandspanError(
                f"Person {person} is not in view from frame {frame} on, so there is nothing to split off."
            )
        return self._answer("split", frame, who=self._anchor(number, first), until=until)

    def same_person(self, question: Question, same: bool) -> Answer:
        """Reply to a `same_person` question, with a merge, a split or a note that the two are different people."""
        person, other = str(question.person), str(question.other_person)
        if not same and person == other:
            return self.split(person, question.start_frame, question.end_frame)
        return self.pair("merge" if same else "apart", other, person, (question.other_frame, question.frame))

    def nobody(self, frame: int, until: int, x: float | None = None, y: float | None = None) -> Answer:
        self._size_of(frame)
        return self._answer("nobody", frame, until=int(until), x=x and float(x), y=y and float(y))

    def skip(self, question: Question) -> Answer:
        """Put a question aside. It changes no track and no confidence."""
        for frame in (question.frame, question.start_frame, question.end_frame):
            self.run.require_frame(frame)
        who, other = (
            None if person is None else self._anchor(self.number_of(person), frame)
            for person, frame in ((question.person, question.frame), (question.other_person, question.other_frame))
        )
        about = {"part": question.part, "text": question.reason, "x": question.x, "y": question.y}
        return self._answer("skip", question.start_frame, until=int(question.end_frame), who=who, other=other, **about)

    def unskip(self) -> Answer:
        """Ask all skipped questions again."""
        return self._answer("unskip", self._tracks.frames.start)

    def about_hand(
        self, kind: str, person: str | int, hand: str, start_s: float, end_s: float, **fields: Any
    ) -> Answer:
        if hand not in ("left_hand", "right_hand"):
            raise HandspanError(f"The hand {hand!r} is unknown. Use one of: left_hand, right_hand.")
        return self.about_span(kind, start_s, end_s, person, part=hand, **fields)

    def from_file(self, path: Path) -> Iterator[Answer]:
        from handspan.files.reading import read_rows

        rows = read_rows(path, ["frame", "person", "part", "state", "x", "y"], "point")
        if not rows:
            raise HandspanError(f"{path}: it holds no answers, only a header.")
        for row in rows:
            frame, part = row.whole_number("frame"), row.word("part", names(Part))
            state, point = row.word("state", names(State), "visible"), row.point()
            x, y = (None if math.isnan(value) else value for value in (row.number("x"), row.number("y")))
            if state == "visible" and x is None and y is None and not row.text("state"):
                raise row.error("it gives neither a state nor x and y. To confirm a part as it is, say visible.")
            try:
                yield self.part(frame, row.text("person") or None, part, state, x, y, point)
            except HandspanError as error:
                raise row.error(str(error)) from None

    def number_of(self, person: str | int) -> int:
        if (number := self._tracks.roster.number_of(str(person))) is not None:
            return number
        raise HandspanError(
            f"There is no person {person}. See {_list_of_people()}, or leave the person out to add one."
        )

    def about_span(self, kind: str, start_s: float, end_s: float, person: str | int | None, **fields: Any) -> Answer:
        """An answer that changes no tracks, for a measure to look up with `CorrectedRun.about_spans`."""
        frames, times = self._tracks.frames, self.run.times
        if not (-math.inf < start_s < end_s < math.inf and frames):
            raise HandspanError(f"{start_s} to {end_s} s is no span of time. The start must come before the end.")
        if not (start_s <= times[frames[-1]] + ANCHORS.past_end_s and end_s > times[frames[0]]):
            raise HandspanError(
                f"{start_s:g} to {end_s:g} s is not in the run, {times[frames[0]]:g} to {times[frames[-1]]:g} s."
            )
        places = first_from(times, [start_s, end_s], MILLISECOND_ROUNDING_S) - (0, 1)
        first, last = np.clip(places, frames[0], frames[-1]).tolist()
        who = None if person is None else self._anchor(self.number_of(person), first)
        return self._answer(kind, first, who=who, until=last, span=(float(start_s), float(end_s)), **fields)

    def _answer(self, kind: str, frame: int, **fields: Any) -> Answer:
        time_s = float(self.run.times[frame])
        return Answer(kind, int(frame), None if math.isnan(time_s) else time_s, **fields)

    def _size_of(self, frame: int) -> Size:
        self.run.require_frame(frame)
        found = self.run.file.evidence(range(int(frame), int(frame) + 1)).frames
        if not len(found):
            raise HandspanError(f"Frame {frame} has no picture, being damaged or filler. Answer on another.")
        return tuple(found["size"][0].tolist())

    def _anchor(self, person: int, frame: int | None) -> Anchor:
        middle = self._tracks.frames[len(self._tracks.frames) // 2]
        anchor = anchor_of(self._tracks, person, middle if frame is None else frame, self.run.size)
        if anchor is None:
            raise HandspanError(f"There is no person {person} any more. See {_list_of_people()}.")
        return anchor

    def _current_place(self, frame: int, person: int | None, part: Part, point: str) -> tuple[float, float]:
        here = self._tracks.at(frame)
        places = here[point][
            (here["person"] == (self._only_person(frame) if person is None else person)) & (here["part"] == part)
        ]
        if not len(places) or np.isnan(places[0, 0]):
            raise HandspanError(f"This {names(Part)[part]} has no place on frame {frame} to confirm. Give x and y.")
        return float(places[0, 0]), float(places[0, 1])

    def _only_person(self, frame: int) -> int:
        people = set(self._tracks.that_matter(self._tracks.at(frame))["person"].tolist())
        if len(people) != 1:
            raise HandspanError(f"{len(people)} people are in view on frame {frame}. Say which person is meant.")
        return people.pop()


def _list_of_people() -> str:
    return either("`handspan people`", "`run.people`")
