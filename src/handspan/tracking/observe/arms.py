"""One body's arms: looking for hands at their ends, and reading the body more often where none is found."""

import math
from itertools import pairwise
from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.geometry import Array, Size, depth_inside, length
from handspan.model.skeleton import LEFT, RIGHT, WRISTS, arm_ends, arm_landmarks, hand_centre
from handspan.networks.body import BodyReader, BodyReading
from handspan.tracking.observe.appearance import face_colour, skin_share
from handspan.tracking.observe.bodies import SegmentBodies
from handspan.tracking.observe.body_tracklets import BodyTracklet, reread
from handspan.tracking.observe.flow import interpolate, point_grid, propagate
from handspan.tracking.observe.hand_tracklets import HandFollower, HandTracklet
from handspan.tracking.observe.pace import has_room


class ArmParameters(NamedTuple):
    """Looking for a hand at the end of an arm."""

    reach: Annotated[float, "Furthest that a followed hand is from the arm's end that it is on, in face widths"] = 0.9
    outside: Annotated[float, "Distance outside the image beyond which an arm shows no hand, in face widths"] = 0.4
    no_skin: Annotated[float, "Share of skin colour at an arm's end below which a hand is seldom sought"] = 0.04
    at_rest: Annotated[float, "Motion between readings below which an arm's end is at rest, in face widths"] = 0.12
    skinless_discount: Annotated[float, "Factor by which the motion of an arm's end with no skin counts less"] = 3
    flow_spacing: Annotated[float, "Distance between the points that optical flow follows, in face widths"] = 0.18


ARMS = ArmParameters()
END_GRID = point_grid(ARMS.flow_spacing)


class ArmEnds(NamedTuple):
    """The ends of both arms on one image, left first."""

    centres: Array
    in_view: Array
    colour: Array  # of the face
    skin: Array  # the share of that colour; NaN if it is unknown
    probes: list[float]  # the hand network's scores; NaN if it was not run


def are_in_view(ends: Array, body: BodyReading, size: Size) -> Array:
    """Whether a hand at each of a body's arm `ends` could show in the image."""
    return (depth_inside(ends, size) > -ARMS.outside * body.width) & body.is_read


class Arms:
    """The arms of one tracklet in one segment. New hands are added to `hands`, and new readings to the tracklet."""

    def __init__(self, reader: BodyReader, bodies: SegmentBodies, tracklet: BodyTracklet, hands: HandFollower) -> None:
        self._reader, self._bodies, self._tracklet, self._hands = reader, bodies, tracklet, hands
        self._segment, self._readings = bodies.segment, tracklet.readings
        self._ends: dict[int, ArmEnds] = {}
        self._offsets: dict[tuple[int, int], Array] = {}  # of an end between two readings, by first index and side

    def probe_readings(self) -> None:
        for index in sorted(self._readings):
            # Gloves and odd light hide skin, so at a segment's ends the hand network is run regardless.
            self.probe(index, regardless=index in (0, self._segment.last))

    def fill_gaps(self) -> None:
        for start, end in pairwise(sorted(self._readings)):
            self._fill(start, end)

    def hands_at(self, index: int) -> list[HandTracklet | None]:
        """The followed hand at the end of each arm, assigned greedily by distance."""
        assigned: list[HandTracklet | None] = [None, None]
        if index in self._ends and self._readings[index].is_read and (hands := self._hands.at(index)):
            centres = hand_centre(np.array([hand.points[index] for hand in hands]))
            gaps = length(centres[:, None] - self._ends[index].centres) / self._readings[index].width
            while gaps.min() < ARMS.reach:
                hand, side = divmod(int(gaps.argmin()), 2)
                assigned[side] = hands[hand]
                gaps[hand, :] = gaps[:, side] = np.inf
        return assigned

    def are_accounted_for(self, index: int) -> bool:
        """Whether it is clear where both hands are."""
        if index not in self._ends or not self._readings[index].is_read:
            return False
        clear = (self._readings[index].heat[WRISTS] > self._reader.thresholds.clear_wrist) | ~self._ends[index].in_view
        return all(hand or is_clear for hand, is_clear in zip(self.hands_at(index), clear, strict=True))

    def probe(self, index: int, regardless: bool = False) -> None:
        """Look for a hand at the end of each arm that has none, if it shows skin or `regardless` is set."""
        body, image = self._readings[index], self._segment.images[index]
        centres, colour = arm_ends(body.points), face_colour(image, body, self._reader.thresholds)
        in_view = are_in_view(centres, body, image.size)
        ends = self._ends[index] = ArmEnds(centres, in_view, colour, skin_share(image, body, colour), [np.nan, np.nan])
        # In a frozen image a reading is repeated, and probing again would only respond to the encoder's noise.
        is_repeated = any(other is body for earlier, other in self._readings.items() if earlier < index)
        if is_repeated or (index == 0 and self._segment.continues):
            return
        wanted = in_view if regardless or not self._hands.pace.hand_s else self._promising(ends)
        for side, hand in enumerate(self.hands_at(index)):
            if hand is None and wanted[side]:
                wrist, little, index_knuckle, _ = body.points[arm_landmarks(side)]
                crop = self._hands.network.crop_at_arm(image, wrist, little, index_knuckle, body.width)
                ends.probes[side] = self._hands.probe(index, crop)

    def _promising(self, ends: ArmEnds) -> Array:
        """Whether each may well show a hand. Unknown skin counts, and so does a glove that the network noticed."""
        is_noticed = np.array(ends.probes) > self._hands.network.thresholds.possible
        return ends.in_view & (~(ends.skin < ARMS.no_skin) | is_noticed)

    def _fill(self, start: int, end: int) -> None:
        """If an arm with no followed hand moves far between two readings, read the body halfway, and so on."""
        if end - start < 2 or not (self._readings[start].is_read and self._readings[end].is_read):
            return
        travel, pace, times = self._propagate_ends(start, end), self._hands.pace, self._segment.times
        if travel > pace.arm_travel * self._readings[start].width and has_room(pace, times[end] - times[start]):
            half = (start + end) // 2
            others = [tracklet for tracklet in self._bodies.at(half) if tracklet is not self._tracklet]
            if (body := reread(self._reader, self._segment.images[half], self._tracklet, half, [], others)) is not None:
                self._readings[half] = body
                for side in (LEFT, RIGHT):
                    self._offsets.pop((start, side), None)
                self.probe(half)
                self._fill(start, half)
                self._fill(half, end)

    def _propagate_ends(self, start: int, end: int) -> float:
        """Follow the arms that have no followed hand. Returns the furthest that one moves on the body, in pixels."""
        first, last, width = self._ends[start], self._ends[end], self._readings[start].width
        of_body = self._tracklet.offsets[start : end + 1] - self._tracklet.offsets[start]
        promising, travel = self._promising(first) | self._promising(last), 0.0
        for side, (before, after) in enumerate(zip(self.hands_at(start), self.hands_at(end), strict=True)):
            origin, target = first.centres[side], last.centres[side]
            if before is not None and before is after:
                continue
            if promising[side] or before or after:
                offsets = propagate(self._segment, start, end, origin + END_GRID * width, width)
                self._offsets[start, side] = offsets
                moved, error = length(offsets - of_body).max(), math.dist(origin + offsets[-1], target)
                # If nothing moves at either place, the readings only disagree, and another would not help.
                if moved < ARMS.at_rest * width and error > self._hands.pace.arm_travel * width:
                    back = propagate(self._segment, end, start, target + END_GRID * width, width)[::-1]
                    error *= length(back - of_body + of_body[-1]).max() > ARMS.at_rest * width
                travel = max(travel, moved, error)
            elif first.in_view[side] or last.in_view[side]:
                travel = max(travel, math.dist(origin + of_body[-1], target) / ARMS.skinless_discount)
        return travel

    def rows(self) -> Array:
        """The tracklet's rows of evidence, with what was learned of its arms."""
        rows, readings = self._tracklet.rows(self._segment), self._readings
        read = sorted(readings)
        for start, end in pairwise(read):
            for side in (LEFT, RIGHT):
                if (offsets := self._offsets.get((start, side))) is not None:
                    arm = arm_landmarks(side)
                    points = interpolate(readings[start].points[arm], readings[end].points[arm], offsets)
                    rows["points"][start - read[0] : end - read[0] + 1, arm] = points
        rows["colour"] = np.array([self._ends[index].colour for index in read])[self._tracklet.nearest_readings()]
        rows["probe"][rows["detected"]] = [self._ends[index].probes for index in read]
        rows["skin"][rows["detected"]] = [self._ends[index].skin for index in read]
        return rows

    def head_rows(self) -> Array:
        return self._tracklet.head_rows(self._segment)

    def sighting(self) -> tuple[object, ...]:
        clearest, least = self._tracklet.clearest, self._hands.network.thresholds.confirms_body
        has_hand = any(hand and hand.score > least for hand in self.hands_at(clearest))
        is_clear = self._readings[clearest].quality > self._reader.thresholds.with_hand
        return self._tracklet.sighting(self._segment, has_hand and is_clear)
