"""The tracks around an answer, as a working copy that propagation edits."""

import numpy as np

from handspan.corrections.anchors import face_width_of
from handspan.corrections.parameters import PROPAGATION
from handspan.model.evidence import Evidence
from handspan.model.geometry import Array
from handspan.model.tracks import TRACK, Origin, Part, State, blank_rows


class Neighbourhood:
    """The frames that an answer can reach. Edit any `series` in place, then collect the result with `changes`.

    A series, `seconds`, `sizes` and all masks have one entry for each of `frames`. The answer's is at index `at`.
    """

    def __init__(self, frames: range, frame: int, rows: Array, evidence: Evidence, times: Array) -> None:
        self.frames, self.at, self.rows, self.hands = frames, frame - frames.start, rows, evidence.hands
        self.here = rows[rows["frame"] == frame]
        self.seconds = np.nan_to_num(np.abs(times[frames.start : frames.stop] - times[frame]))  # from the answer
        places = evidence.frames["frame"] - frames.start
        self.sizes = np.zeros((len(frames), 2))  # of each image, in pixels; 0 where a frame has none
        self.sizes[places] = evidence.frames["size"]
        self._continues_shot = np.zeros(len(frames), bool)
        self._continues_shot[places] = ~evidence.frames["cut"]
        self._series: dict[tuple[int, Part], tuple[Array, Array]] = {}  # as edited, and as it was
        # Answered rows on these frames were said of a span. They move with a swap, where a click would end it.
        self.only_stated = np.zeros(len(frames), bool)

    def series(self, person: int, part: Part) -> Array:
        """One part's row on every frame, blank where the person is not in view."""
        if (person, part) not in self._series:
            series = blank_rows(np.array(self.frames), person, part)
            series["confidence"] = PROPAGATION.unknown_confidence
            found = self.rows[(self.rows["person"] == person) & (self.rows["part"] == part)]
            series[found["frame"] - self.frames.start] = found
            self._series[person, part] = series, series.copy()
        return self._series[person, part][0]

    def in_view(self, person: int) -> Array:
        """A mask of the frames on which a person had rows before this answer."""
        places = self.rows["frame"][self.rows["person"] == person] - self.frames.start
        return np.bincount(places, minlength=len(self.frames)) > 0

    def has_face(self, person: int) -> Array:
        """A mask of the frames on which someone's head has a place in the image, whether or not the face shows."""
        faces = self.series(person, Part.FACE)
        return ~np.isnan(faces["centre"][:, 0]) & (faces["state"] != State.OUTSIDE)

    def face_width(self, person: int) -> float:
        """In pixels, on the answer's frame or else the nearest. For someone new it is another's."""
        own = self.here[self.here["person"] == person]
        if not len(own):
            faces = self.rows[(self.rows["person"] == person) & (self.rows["part"] == Part.FACE)]
            own = faces[np.argsort(np.abs(faces["frame"] - self.frames[self.at]), kind="stable")[:1]]
        return face_width_of(own if len(own) else self.here[:1], tuple(self.sizes[self.at]))

    def span(
        self, edited: list[Array], holds: Array | None = None, steps: Array | None = None, swapping: bool = False
    ) -> slice:
        """The unbroken interval around the answer in which the mask `holds` is true.

        It also ends at a cut, where `steps` (from each frame to the next, so one fewer) is false, and halfway to any
        other answer in the `edited` series.
        """
        good = self._continues_shot[1:] & (True if steps is None else steps)
        holds = np.ones(len(self.frames), bool) if holds is None else holds
        is_answered = np.any([series["source"] == Origin.ANSWER for series in edited], axis=0)
        answered = np.flatnonzero(is_answered & ~(self.only_stated & swapping))
        before = np.flatnonzero(~(good & holds[:-1])[: self.at])
        after = self.at + np.flatnonzero(~(good & holds[1:])[self.at :])
        start = max([0, *(before[-1:] + 1), *((answered[answered < self.at][-1:] + self.at) // 2 + 1)])
        last = min([len(self.frames) - 1, *after[:1], *((answered[answered > self.at][:1] + self.at) // 2)])
        return slice(int(start), int(last) + 1)

    def changes(self) -> Array:
        """The rows that now differ from the tracks, with all four parts wherever a person has newly come into view."""
        pieces = [np.zeros(0, TRACK)]
        differences = {key: _differs(*both) for key, both in self._series.items()}
        for person in sorted({person for (person, _), differs in differences.items() if differs.any()}):
            changed = [differences.get((person, part), np.False_) for part in Part]
            new = np.logical_or.reduce(np.broadcast_arrays(*changed)) & ~self.in_view(person)
            for part in Part:
                series = self.series(person, part)
                if part < Part.LEFT_HAND:
                    series["state"][new & ~changed[part]] = State.OUTSIDE
                pieces.append(series[changed[part] | new])
        return np.concatenate(pieces)


def _differs(series: Array, before: Array) -> Array:
    """Compared as bytes, so that NaN equals NaN."""
    return (series.view(np.uint8) != before.view(np.uint8)).reshape(len(series), -1).any(axis=1)
