"""What the second stage of the pipeline gives the third: a segment's bodies, and places where hands may be."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol

from handspan.tracking.observe.body_tracklets import BodyTracklet
from handspan.tracking.observe.search import HandSeed
from handspan.tracking.observe.shots import Segment

SavedState = dict[str, Any]  # of a stage between two chunks; it comes back from storage with lists for its arrays
# Decodes the images that lead up to a frame, from no earlier than another. None if they are damaged.
Recall = Callable[[int, int], Segment | None]


class SegmentBodies(NamedTuple):
    segment: Segment
    tracklets: list[BodyTracklet]
    hand_seeds: dict[int, list[HandSeed]]  # by image index

    def at(self, index: int) -> list[BodyTracklet]:
        return [tracklet for tracklet in self.tracklets if tracklet.covers(index)]


class BodyFinder(Protocol):
    """There is one for each choice of `finder`. It is given every segment in order."""

    def find(self, segment: Segment) -> SegmentBodies: ...

    def state(self) -> SavedState: ...

    def earlier(self, segment: Segment, recall: Recall) -> Iterator[SegmentBodies]:
        """After `find`, the newcomers of that segment in the segments before it, latest first. By default none."""
        return iter(())
