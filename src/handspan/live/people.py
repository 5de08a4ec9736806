"""What the live tracker gives, and how it is kept steady: smoothed while seen, then coasting, then easing to rest."""

import math
from dataclasses import dataclass, replace
from typing import Any

from handspan.model.geometry import Array, Size
from handspan.model.tracks import Facing, Origin, Part, State, names, person_name

# The one-euro filter: little smoothing at speed, so no lag, and much at rest. In hertz, and face widths a second.
RESTING_HZ, HZ_FOR_SPEED, SPEED_HZ = 2.0, 5.0, 4.0
COASTING_S, BRAKING_S, EASING_S = 0.35, 0.12, 0.35
FASTEST = 45.0  # face widths a second
LINGERING_S = 3.0  # someone who has gone is still reported, unseen, for this long
REST = (1.3, 4.2)  # of the left hand, in face widths from the face


@dataclass(frozen=True)
class BodyPart:
    """A row of the table `tracks`. Its attributes are the columns, with positions in pixels and None for unknown.

    Example:
        >>> import numpy as np
        >>> for person in handspan.Tracker().update(np.zeros((360, 640, 3), np.uint8), 0.0):
        ...     print(person.parts["face"].state, person.parts["face"].x)
    """

    frame: int
    time_s: float
    person: str
    part: str
    state: str
    source: str
    confidence: float | None
    x: float | None
    y: float | None
    semi_major: float | None
    semi_minor: float | None
    angle_deg: float | None
    wrist_x: float | None
    wrist_y: float | None
    tip_x: float | None
    tip_y: float | None
    elbow_x: float | None
    elbow_y: float | None
    facing: str | None

    @classmethod
    def of_row(cls, row: tuple[Any, ...], frame: int, time_s: float) -> BodyPart:
        _, person, part, state, source, facing, _, confidence, centre, axes, angle, wrist, tip, elbow, _ = row
        numbers = [confidence, *centre.tolist(), *axes.tolist(), angle, *wrist.tolist(), *tip.tolist(), *elbow.tolist()]
        words = person_name(person), _PARTS[part], _STATES[state], _SOURCES[source]
        known: list[Any] = [None if math.isnan(number) else number for number in numbers]
        return cls(frame, time_s, *words, *known, _FACINGS[facing] if facing >= 0 else None)  # type: ignore[call-arg]

    @property
    def place(self) -> complex | None:
        return None if self.x is None or self.y is None else complex(self.x, self.y)

    def moved_to(self, place: complex) -> BodyPart:
        shift, changes = place - (self.place or place), {}
        for name in ("wrist", "tip"):
            if getattr(self, f"{name}_x") is not None:
                changes[f"{name}_x"] = getattr(self, f"{name}_x") + shift.real
                changes[f"{name}_y"] = getattr(self, f"{name}_y") + shift.imag
        return replace(self, x=place.real, y=place.imag, **changes)


_PARTS, _STATES, _SOURCES, _FACINGS = map(names, (Part, State, Origin, Facing))


@dataclass(frozen=True)
class Person:
    """Someone whom the live tracker follows.

    Attributes:
        id: their number as text, or `wearer`; it never changes
        parts: a `BodyPart` for each of `face`, `torso`, `left_hand` and `right_hand`

    Example:
        >>> import numpy as np
        >>> [person.id for person in handspan.Tracker().update(np.zeros((360, 640, 3), np.uint8), 0.0)]
    """

    id: str
    parts: dict[str, BodyPart]


@dataclass
class _FilteredPart:
    """Points are complex numbers."""

    last: BodyPart
    velocity: complex = 0
    unseen_s: float = math.inf


class Steadier:
    def __init__(self, mirrored: bool) -> None:
        self._left = -1 if mirrored else 1
        self._motions: dict[str, list[_FilteredPart]] = {}
        self._absent_s: dict[str, float] = {}
        self._size: Size | None = None

    def steady(self, rows: Array, frame: int, time_s: float, step_s: float, size: Size, cut: bool) -> list[Person]:
        found: dict[str, list[BodyPart]] = {}
        for row in rows.tolist():
            part = BodyPart.of_row(row, frame, time_s)
            found.setdefault(part.person, []).append(part)
        if size != self._size:  # earlier places mean nothing in another image
            self._motions, self._size = {}, size
        for name, parts in found.items():
            self._absent_s[name] = 0.0
            if cut or name not in self._motions:
                self._motions[name] = [_FilteredPart(part) for part in parts]
        people = []
        for name, motions in sorted(
            self._motions.items(), key=lambda item: (item[0] == "wearer", len(item[0]), item[0])
        ):
            if name not in found:
                self._absent_s[name] += step_s
                if self._absent_s[name] > LINGERING_S:
                    del self._motions[name], self._absent_s[name]
                    continue
                found[name] = [_unseen(motion.last, frame, time_s) for motion in motions]
            for motion, part in zip(motions, found[name], strict=True):
                motion.last = self._next(motion, part, motions[Part.FACE].last, step_s)
            people.append(Person(name, {motion.last.part: motion.last for motion in motions}))
        return people

    def _next(self, motion: _FilteredPart, part: BodyPart, face: BodyPart, step_s: float) -> BodyPart:
        before, now, is_hand = motion.last.place, part.place, part.part.endswith("hand")
        width = 2 * (face.semi_minor or part.semi_major or motion.last.semi_major or 25)
        if now is not None and (part.state == "visible" or not is_hand):
            # A leap is a change of mind about where the part is, and no speed to coast on.
            if before is None or motion.unseen_s > 0 or abs(now - before) > FASTEST * width * step_s:
                before, motion.velocity = now, 0
            motion.unseen_s = 0.0
            motion.velocity += _share(SPEED_HZ, step_s) * ((now - before) / step_s - motion.velocity)
            hertz = RESTING_HZ + HZ_FOR_SPEED * abs(motion.velocity) / width
            return part.moved_to(before + _share(hertz, step_s) * (now - before))
        motion.unseen_s += step_s
        side = self._left * (1 if part.part == "left_hand" else -1)
        rest = None if face.place is None or not is_hand else face.place + width * complex(side * REST[0], REST[1])
        place = before or rest
        if place is None:
            return part
        if motion.unseen_s <= COASTING_S:
            motion.velocity *= math.exp(-step_s / BRAKING_S)
            place += motion.velocity * step_s
        elif rest is not None:
            # Starting gently, so that the turn from coasting does not show.
            gentle = min((motion.unseen_s - COASTING_S) / EASING_S, 1)
            place += gentle * -math.expm1(-step_s / EASING_S) * (rest - place)
        shape = (
            motion.last
            if motion.last.place is not None
            else replace(part, semi_major=0.46 * width, semi_minor=0.33 * width, angle_deg=90.0)
        )
        # The rest stays as the arm has it, which is often right for a hand in a glove or behind a cup.
        ellipse = {name: getattr(shape, name) for name in ("semi_major", "semi_minor", "angle_deg")}
        return replace(part, x=place.real, y=place.imag, source="tracked", **ellipse)


def _unseen(part: BodyPart, frame: int, time_s: float) -> BodyPart:
    state = "hidden" if part.state == "visible" else part.state
    return replace(part, frame=frame, time_s=time_s, state=state, source="tracked", confidence=0.5)


def _share(hertz: float, step_s: float) -> float:
    return -math.expm1(-2 * math.pi * hertz * step_s)
