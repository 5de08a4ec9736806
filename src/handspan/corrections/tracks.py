"""The solved tracks with answers laid over them. The solved rows never change, so undo only drops an edit."""

import math
from collections import OrderedDict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakSet

import numpy as np

from handspan.corrections.parameters import QUESTIONS
from handspan.model.answers import Anchor, Answer, Edit
from handspan.model.geometry import Array
from handspan.model.naming import as_key
from handspan.model.tracks import TRACK, WEARER, Origin, person_name

KEPT_BLOCKS = 12


@dataclass
class Roster:
    """What answers say about people as a whole."""

    next_person: int
    names: dict[int, str] = field(default_factory=dict)
    ignored: set[int] = field(default_factory=set)
    apart: set[frozenset[int]] = field(default_factory=set)
    confirmed: set[tuple[int, int]] = field(default_factory=set)  # frame and person of each confirmed identity
    searched: list[range] = field(default_factory=list)  # frames on which no one has been missed
    empty_places: list[tuple[range, tuple[float, float]]] = field(default_factory=list)  # the same, for one x and y

    def rules_out(self, anchor: Anchor) -> bool:
        """Whether an answer says that nobody was missed at this place."""
        then = (place for frames, place in self.empty_places if anchor.frame in frames)
        is_empty = any(math.dist(place, (anchor.x, anchor.y)) < anchor.width for place in then)
        return is_empty or any(anchor.frame in frames for frames in self.searched)

    def name_of(self, person: int) -> str:
        return self.names.get(person, person_name(person))

    def public_name_of(self, person: int) -> str:
        """For what may be shared, which never names someone who is ignored."""
        return person_name(person) if person in self.ignored else self.name_of(person)

    def number_of(self, name: str) -> int | None:
        text = as_key(name)
        named = {as_key(name): number for number, name in self.names.items()} | {"wearer": WEARER}
        if text not in named and is_number(text) and float(text).is_integer() and 0 < float(text) < self.next_person:
            return int(float(text))
        return named.get(text)

    def note(self, answer: Answer, edit: Edit) -> None:
        if answer.kind == "nobody" and answer.x is not None and answer.y is not None:
            self.empty_places.append((edit.frames, (answer.x, answer.y)))
        elif answer.kind == "nobody":
            self.searched.append(edit.frames)
        if edit.person is None or edit.unfit:
            return
        self.next_person = max(self.next_person, edit.person + 1, (edit.moved_to or 0) + 1)
        if edit.ignores and edit.moved_to is not None:
            self.ignored.add(edit.moved_to)
        if answer.kind == "name" and answer.text in (None, person_name(edit.person)):
            self.names.pop(edit.person, None)
        elif answer.kind == "name":
            self.names[edit.person] = str(answer.text)
        elif answer.kind == "ignore":
            self.ignored.add(edit.person)
        elif answer.kind == "keep":
            self.ignored.discard(edit.person)
        elif answer.kind in ("apart", "split"):
            self.apart.add(frozenset({edit.person, edit.moved_to or edit.other or 0}))
        elif answer.kind == "merge" and edit.moved_to is None:
            self.confirmed.add((answer.frame, edit.person))
        elif answer.kind == "merge" and edit.moved_to is not None:
            self._absorb(edit.person, edit.moved_to)

    def _absorb(self, gone: int, person: int) -> None:
        if gone in self.names:
            self.names.setdefault(person, self.names.pop(gone))
        pairs = (frozenset(person if each == gone else each for each in pair) for pair in self.apart)
        self.apart = {pair for pair in pairs if len(pair) == 2}
        self.confirmed = {(frame, person if each == gone else each) for frame, each in self.confirmed}


class CorrectedTracks:
    """`TRACK` rows by blocks of frames. A block is loaded and edited when asked for, and the latest few are kept."""

    def __init__(self, blocks: list[range], load: Callable[[range], Array], next_person: int) -> None:
        self.blocks, self._load = blocks, load
        self.frames = range(blocks[0].start, blocks[-1].stop) if blocks else range(0)
        self.roster = Roster(next_person)
        self.answers: list[Answer] = []
        self.edits: list[Edit] = []
        self.moves: list[tuple[int, Edit]] = []  # those that give rows to another person or hand, with their places
        self.versions = dict.fromkeys(blocks, 0)  # rise whenever a block's rows, or its questions, may change
        self.derived = WeakSet[ByBlock[Any]]()
        self._ready: OrderedDict[range, Array] = OrderedDict()
        self._worked_out: dict[Callable[..., Any], Any] = {}

    def until_changed[Value](self, work_out: Callable[..., Value], *arguments: object) -> Value:
        """The result of a function of these tracks, kept until the next correction."""
        if work_out not in self._worked_out:
            self._worked_out[work_out] = work_out(*arguments)
        return self._worked_out[work_out]

    def add(self, answer: Answer, edit: Edit) -> None:
        self.answers.append(answer)
        self.edits.append(edit)
        if not answer.is_correction:
            return
        self._worked_out.clear()
        if edit.moved_to is not None or edit.handovers:
            self.moves.append((len(self.edits) - 1, edit))
        self.roster.note(answer, edit)
        near = range(edit.frames.start - QUESTIONS.quiet_frames, edit.frames.stop + QUESTIONS.quiet_frames)
        for block in self.blocks if answer.kind in ("ignore", "keep") else self.blocks_over(edit.frames and near):
            self.versions[block] += 1
        for block, rows in self._ready.items():
            self._ready[block] = _apply(edit, block, rows)

    def block(self, block: range) -> Array:
        """Everyone's rows, by frame, person and part."""
        if block not in self._ready:
            rows = self._load(block)
            for edit in self.edits:
                rows = _apply(edit, block, rows)
            self._ready[block] = rows
            if len(self._ready) > KEPT_BLOCKS:
                self._ready.popitem(last=False)
        self._ready.move_to_end(block)
        return self._ready[block]

    def blocks_over(self, frames: range) -> list[range]:
        return [block for block in self.blocks if block.start < frames.stop and frames.start < block.stop and frames]

    def rows(self, frames: range) -> Array:
        pieces = (within(self.block(block), frames) for block in self.blocks_over(frames))
        return np.concatenate([np.zeros(0, TRACK), *pieces])

    def at(self, frame: int) -> Array:
        return self.rows(range(frame, frame + 1))

    def that_matter(self, rows: Array) -> Array:
        """Without the rows of ignored people."""
        return rows[~np.isin(rows["person"], list(self.roster.ignored))] if self.roster.ignored else rows

    def kept_rows(self, frames: range) -> Array:
        """The rows of some frames, without those of ignored people."""
        return self.that_matter(self.block(frames) if frames in self.versions else self.rows(frames))

    def kept_blocks(self) -> Iterator[tuple[range, Array]]:
        return ((block, self.kept_rows(block)) for block in self.blocks)


class ByBlock[Value]:
    """Something worked out from each block, and kept until an answer changes that block."""

    def __init__(self, tracks: CorrectedTracks, work_out: Callable[[range, Array], Value]) -> None:
        self._tracks, self._work_out = tracks, work_out
        self._kept: dict[range, tuple[int, Value]] = {}
        tracks.derived.add(self)

    def renew(self, block: range) -> None:
        """Work out now what was wanted before, rather than when it is next asked for."""
        if block in self._kept:
            self[block]

    def __getitem__(self, block: range) -> Value:
        version = self._tracks.versions[block]
        if block not in self._kept or self._kept[block][0] != version:
            self._kept[block] = version, self._work_out(block, self._tracks.block(block))
        return self._kept[block][1]


def is_number(text: str) -> bool:
    return text.replace(".", "", 1).isdecimal()


def overlap(first: range, second: range) -> range:
    return range(max(first.start, second.start), min(first.stop, second.stop))


def within(rows: Array, frames: range) -> Array:
    return rows[(rows["frame"] >= frames.start) & (rows["frame"] < frames.stop)]


def _apply(edit: Edit, block: range, rows: Array) -> Array:
    if not overlap(edit.frames, block) or (edit.moved_to is None and not len(edit.rows)):
        return rows
    if edit.moved_to is not None:
        moved = (
            (rows["person"] == edit.person) & (rows["frame"] >= edit.frames.start) & (rows["frame"] < edit.frames.stop)
        )
        if not moved.any():
            return rows
        rows = rows.copy()
        rows["person"][moved] = edit.moved_to
        # Where both had a row, an answer wins, then a visible part, then the higher confidence.
        rows = rows[np.lexsort((-rows["confidence"], rows["state"], rows["source"] != Origin.ANSWER))]
    else:
        rows = np.concatenate([within(edit.rows, block), rows])
    keys = (rows["frame"].astype(np.int64) << 32) + (rows["person"].astype(np.int64) << 2) + rows["part"]
    return rows[np.unique(keys, return_index=True)[1]]
