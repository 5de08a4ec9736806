"""The tracks around an answer, laid out as one row a frame for each person and part."""

import numpy as np

from handspan.model.evidence import Evidence
from handspan.model.geometry import Array
from handspan.model.tracks import TRACK, Origin, Part, State, blank_rows

UNKNOWN = 0.5  # the confidence of a part added only because another part of its person was


class Strips:
    """Strips are changed in place, and `changes` gives the rows that then differ from the tracks."""

    def __init__(self, frames: range, frame: int, rows: Array, evidence: Evidence, times: Array) -> None:
        self.frames, self.at, self.rows, self.hands = frames, frame - frames.start, rows, evidence.hands
        self.seconds = np.nan_to_num(np.abs(times[frames.start : frames.stop] - times[frame]))
        places = evidence.frames["frame"] - frames.start
        self.sizes = np.zeros((len(frames), 2))
        self.sizes[places] = evidence.frames["size"]
        self._joined = np.zeros(len(frames), bool)  # to the frame before
        self._joined[places] = ~evidence.frames["cut"]
        self._strips: dict[tuple[int, Part], tuple[Array, Array]] = {}

    def of(self, person: int, part: Part) -> Array:
        if (person, part) not in self._strips:
            strip = blank_rows(np.array(self.frames), person, part)
            strip["confidence"] = UNKNOWN
            found = self.rows[(self.rows["person"] == person) & (self.rows["part"] == part)]
            strip[found["frame"] - self.frames.start] = found
            self._strips[person, part] = strip, strip.copy()
        return self._strips[person, part][0]

    def in_view(self, person: int) -> Array:
        return (
            np.bincount(
                self.rows["frame"][self.rows["person"] == person] - self.frames.start, minlength=len(self.frames)
            )
            > 0
        )

    def span(self, strips: list[Array], holds: Array | None = None, steps: Array | None = None) -> slice:
        """The frames around the answer on which something `holds`, reached by good `steps` from each to the next.

        It ends at cuts, and halfway to any other answer on these strips.
        """
        good = self._joined[1:] & (True if steps is None else steps)
        holds = np.ones(len(self.frames), bool) if holds is None else holds
        answered = np.flatnonzero(np.any([strip["source"] == Origin.ANSWER for strip in strips], axis=0))
        before = np.flatnonzero(~(good & holds[:-1])[: self.at])
        after = self.at + np.flatnonzero(~(good & holds[1:])[self.at :])
        start = max([0, *(before[-1:] + 1), *((answered[answered < self.at][-1:] + self.at) // 2 + 1)])
        last = min([len(self.frames) - 1, *after[:1], *((answered[answered > self.at][:1] + self.at) // 2)])
        return slice(int(start), int(last) + 1)

    def changes(self) -> Array:
        """With all four parts wherever a person has newly come into view."""
        pieces = [np.zeros(0, TRACK)]
        for person in sorted({person for person, _ in self._strips}):
            changed = [
                _differs(*self._strips[person, part]) if (person, part) in self._strips else False for part in Part
            ]
            new = np.logical_or.reduce(np.broadcast_arrays(*changed)) & ~self.in_view(person)
            for part in Part:
                strip = self.of(person, part)
                if part < Part.LEFT_HAND:
                    strip["state"][new & ~np.asarray(changed[part])] = State.OUTSIDE
                pieces.append(strip[changed[part] | new])
        return np.concatenate(pieces)


def _differs(strip: Array, before: Array) -> Array:
    """Compared as bytes, so that NaN equals NaN."""
    return (strip.view(np.uint8) != before.view(np.uint8)).reshape(len(strip), -1).any(axis=1)
