"""One body's arms: the route from a body to its hands, and closer watch where the hand network finds none."""

import math
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from handspan.model.geometry import Array, depth_inside, length
from handspan.model.skeleton import LEFT, RIGHT, WRISTS, arm_ends, arm_landmarks, hand_centre
from handspan.networks.body import read_body
from handspan.networks.hand import crop_of_arm, recrop
from handspan.tracking.observe.bodies import Bodies
from handspan.tracking.observe.body_paths import BodyPath, reread
from handspan.tracking.observe.colour import face_colour, skin_share
from handspan.tracking.observe.flow import between, carry
from handspan.tracking.observe.hand_paths import HandFollower, HandPath

AT_ARMS_END = 0.9  # face widths between a followed hand and the body network's idea of it
IN_VIEW = -0.4  # face widths inside the image; an arm that ends further out shows no hand
NO_SKIN = 0.04
AT_REST = 0.12  # face widths
HAND_GRID = np.array([(x, y) for x in (-0.18, 0, 0.18) for y in (-0.18, 0, 0.18)])


class Ends(NamedTuple):
    """The ends of both arms on one image."""

    centres: Array
    in_view: Array
    colour: Array  # of the face
    skin: Array
    probes: list[float]

    @property
    def promising(self) -> Array:
        """Whether a hand may well be seen there. Unknown skin counts, and so does a glove that the network noticed."""
        return self.in_view & (~(self.skin < NO_SKIN) | (np.array(self.probes) > 0.1))


class Arms:
    def __init__(self, bodies: Bodies, path: BodyPath, hands: HandFollower) -> None:
        self._bodies, self._stretch, self._path, self._hands = bodies, bodies.stretch, path, hands
        self._ends: dict[int, Ends] = {}
        self._trails: dict[tuple[int, int], Array] = {}  # by first image and side

    def probe_readings(self) -> None:
        for index in sorted(self._path.readings):
            # Gloves and odd light hide skin, so once a stretch the network is asked regardless.
            self.probe(index, regardless=index in (0, self._stretch.last))

    def fill_gaps(self) -> None:
        for start, end in pairwise(sorted(self._path.readings)):
            self._fill(start, end)

    def held(self, index: int) -> list[HandPath | None]:
        """The followed hand at the end of each arm."""
        held: list[HandPath | None] = [None, None]
        if index in self._ends and self._path.readings[index].is_read and (hands := self._hands.at(index)):
            centres = hand_centre(np.array([hand.points[index] for hand in hands]))
            gaps = length(centres[:, None] - self._ends[index].centres) / self._path.readings[index].width
            while gaps.min() < AT_ARMS_END:
                hand, side = divmod(int(gaps.argmin()), 2)
                held[side] = hands[hand]
                gaps[hand, :] = gaps[:, side] = np.inf
        return held

    def are_accounted_for(self, index: int) -> bool:
        """Whether it is clear where both hands are."""
        if index not in self._ends or not self._path.readings[index].is_read:
            return False
        clear = (self._path.readings[index].heat[WRISTS] > 0.6) | ~self._ends[index].in_view
        return all(hand or is_clear for hand, is_clear in zip(self.held(index), clear, strict=True))

    def probe(self, index: int, regardless: bool = False) -> None:
        """Look for a hand at the end of each arm that has none and shows skin."""
        body, image = self._path.readings[index], self._stretch.images[index]
        centres = arm_ends(body.points)
        in_view = (depth_inside(centres, image.size) > IN_VIEW * body.width) & body.is_read
        colour = face_colour(image, body)
        ends = self._ends[index] = Ends(centres, in_view, colour, skin_share(image, body, colour), [np.nan, np.nan])
        # In a frozen image a reading is repeated, and asking again would only find what the encoder's noise allows.
        is_repeated = any(other is body for earlier, other in self._path.readings.items() if earlier < index)
        if is_repeated or (index == 0 and self._stretch.continues):
            return
        wanted = in_view if regardless or not self._hands.pace.hand_s else ends.promising
        for side, hand in enumerate(self.held(index)):
            if hand is None and wanted[side]:
                rough = crop_of_arm(*body.points[arm_landmarks(side)[:3]])
                rough = rough._replace(side=max(rough.side, 2.2 * body.width))
                ends.probes[side] = self._hands.probe(index, recrop(self._hands.runtime, image, rough))

    def _fill(self, start: int, end: int) -> None:
        """Carry the arms that hold no followed hand between two readings, and read again halfway if they move."""
        if end - start < 2 or not (self._path.readings[start].is_read and self._path.readings[end].is_read):
            return
        first, last = self._ends[start], self._ends[end]
        width, pace = self._path.readings[start].width, self._hands.pace
        body_path = self._path.offsets[start : end + 1] - self._path.offsets[start]
        promising, travel = first.promising | last.promising, 0.0
        for side, (before, after) in enumerate(zip(self.held(start), self.held(end), strict=True)):
            origin, target = first.centres[side], last.centres[side]
            if before is not None and before is after:
                continue
            if promising[side] or before or after:
                click_path = carry(self._stretch, start, end, origin + HAND_GRID * width, width)
                self._trails[start, side] = click_path
                moved, astray = length(click_path - body_path).max(), math.dist(origin + click_path[-1], target)
                # Where nothing moves at either place, the network wavers, and asking it again does not help.
                if moved < AT_REST * width and astray > pace.arm_travel * width:
                    back = carry(self._stretch, end, start, target + HAND_GRID * width, width)[::-1]
                    astray *= length(back - body_path + body_path[-1]).max() > AT_REST * width
                travel = max(travel, moved, astray)
            elif first.in_view[side] or last.in_view[side]:
                travel = max(travel, math.dist(origin + body_path[-1], target) / 3)
        has_room = self._stretch.times[end] - self._stretch.times[start] > 1.5 * pace.shortest_s
        if travel > pace.arm_travel * width and has_room:
            half = (start + end) // 2
            others = [path for path in self._bodies.at(half) if path is not self._path]
            body = reread(
                partial(read_body, self._hands.runtime), self._stretch.images[half], self._path, half, [], others
            )
            if body is not None:
                self._path.readings[half] = body
                for side in (LEFT, RIGHT):
                    self._trails.pop((start, side), None)
                self.probe(half)
                self._fill(start, half)
                self._fill(half, end)

    def rows(self) -> Array:
        rows, readings = self._path.rows(self._stretch), self._path.readings
        read = sorted(readings)
        for start, end in pairwise(read):
            for side in (LEFT, RIGHT):
                if (start, side) in self._trails:
                    arm = arm_landmarks(side)
                    carried = between(readings[start].points[arm], readings[end].points[arm], self._trails[start, side])
                    rows["points"][start - read[0] : end - read[0] + 1, arm] = carried
        rows["colour"] = np.array([self._ends[index].colour for index in read])[self._path.nearest_readings()]
        rows["probe"][rows["detected"]] = [self._ends[index].probes for index in read]
        rows["skin"][rows["detected"]] = [self._ends[index].skin for index in read]
        return rows

    def heads(self) -> Array:
        return self._path.heads(self._stretch)

    def sighting(self) -> tuple[object, ...]:
        clearest = self._path.clearest
        has_hand = any(hand and hand.score > 0.9 for hand in self.held(clearest))
        return self._path.sighting(self._stretch, has_hand and self._path.readings[clearest].quality > 0.55)
