"""Joining the two routes to a hand: from the end of an arm, and from a palm found on its own."""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from handspan.model.evidence import BODY, SIGHTING, Evidence
from handspan.model.geometry import Array, depth_inside, length
from handspan.model.skeleton import (
    LEFT,
    RIGHT,
    WRISTS,
    arm_ends,
    arm_landmarks,
    distance_from_trunk,
    face_centre,
    face_width,
    hand_centre,
    hand_length,
)
from handspan.networks.detectors import Detection
from handspan.networks.hand import Hand, crop_of_arm, recrop
from handspan.networks.runtime import Runtime
from handspan.observe.bodies import Bodies
from handspan.observe.body_paths import BodyPath, reread
from handspan.observe.colour import skin_share
from handspan.observe.flow import between, carry_along
from handspan.observe.hands import SURE, HandFollower, HandPath
from handspan.observe.pace import Pace

AT_ARMS_END = 0.9  # face widths between a followed hand and the body network's idea of it
IN_VIEW = -0.4  # face widths inside the picture; an arm that ends further out shows no hand
_HAND_GRID = np.array([(x, y) for x in (-0.18, 0, 0.18) for y in (-0.18, 0, 0.18)])


class HandFinder:
    """Finds the hands that go with the bodies of each stretch, and writes down both."""

    def __init__(self, runtime: Runtime, pace: Pace, state: dict[str, Any] | None = None) -> None:
        self._runtime, self._pace = runtime, pace
        self._next_track = state["next_track"] if state else 0
        live = state["live"] if state else []
        self._live = {track: Hand(np.array(points), score, right) for track, (points, score, right) in live}

    def state(self) -> dict[str, Any]:
        return {"next_track": self._next_track, "live": list(self._live.items())}

    def observe(self, bodies: Bodies) -> Evidence:
        stretch = bodies.stretch
        hands = HandFollower(self._runtime, self._pace, stretch, self._next_track)
        hands.resume(self._live if stretch.continues else {})
        people = [Arms(bodies, path, hands) for path in bodies.paths]
        for arms in people:
            arms.probe_readings()
        for index, spots in bodies.spots.items():
            for crop, palm in spots:
                if palm is None:
                    people_here = [path.at(index).points for path in bodies.at(index)]
                    crop = recrop(self._runtime, stretch.pictures[index], crop)
                    if not any(_lies_on(body, crop.centre, crop.side / 2) for body in people_here):
                        hands.probe(index, crop, least=SURE)
                elif not _is_explained(palm, index, bodies, hands):
                    hands.probe(index, crop)
        for arms in people:
            arms.fill_gaps()
        self._next_track = hands.next_track
        # The hand network can hold on to a forearm or a bald head for ever.
        stuck = [hand.track for arms in people for hand in arms.stuck_hands(stretch.last)]
        held = [hand.track for arms in people for hand in arms.held(stretch.last) if hand]
        going_on = [path for path in hands.at(stretch.last) if path.track in held or path.track not in stuck]
        self._live = {path.track: path.readings[stretch.last] for path in going_on}
        nothing = Evidence.empty()
        found = Evidence(
            stretch.rows(),
            np.concatenate([nothing.bodies, *(arms.rows() for arms in people)]),
            np.concatenate([nothing.hands, *(path.rows(stretch) for path in hands.paths)]),
            np.array([arms.sighting() for arms in people], SIGHTING),
        )
        return found.between(found.frames["frame"][0], found.frames["frame"][-1] + 1)


def _is_explained(palm: Detection, index: int, bodies: Bodies, hands: HandFollower) -> bool:
    """Whether a palm is a hand already followed, or a face, which the hand networks often take for one."""
    followed = [path.points[index] for path in hands.at(index)]
    people = [path.at(index).points for path in bodies.at(index)]
    return any(
        math.dist(palm.centre, hand[[0, 9]].mean(axis=0)) < 0.25 * hand_length(hand) for hand in followed
    ) or any(math.dist(palm.centre, face_centre(body)) < 0.55 * face_width(body) for body in people)


def _lies_on(body: Array, centre: Array, hand_size: float) -> bool:
    """Whether something is on a person's head, chest or arms, and too small to be a hand much nearer the camera."""
    width = face_width(body)
    return bool(distance_from_trunk(body, centre) < 0.5 * width and hand_size < 2.2 * width)


class Arms:
    """One body's arms. Where the hand network has no hand for one, the body network is asked more often."""

    def __init__(self, bodies: Bodies, path: BodyPath, hands: HandFollower) -> None:
        self._bodies, self._stretch, self._path, self._hands = bodies, bodies.stretch, path, hands
        self._probes: dict[int, list[float]] = {}
        self._trails: dict[tuple[int, int], Array] = {}  # by first picture and side

    def probe_readings(self) -> None:
        for index in sorted(self._path.readings):
            self._probe(index)

    def fill_gaps(self) -> None:
        for start, end in pairwise(sorted(self._path.readings)):
            self._fill(start, end)

    def stuck_hands(self, index: int) -> list[HandPath]:
        """Followed hands that lie on this body, where the body network is sure that both its hands are elsewhere."""
        body = self._path.readings.get(index)
        if body is None:
            return []
        held = self.held(index)
        if not all(
            held[side] or body.heat[WRISTS[side]] > 0.6 or not self._in_view(index)[side] for side in (LEFT, RIGHT)
        ):
            return []
        hands = [(path, path.points[index]) for path in self._hands.at(index)]
        return [path for path, points in hands if _lies_on(body.points, hand_centre(points), hand_length(points))]

    def held(self, index: int) -> list[HandPath | None]:
        """The followed hand at the end of each arm."""
        held: list[HandPath | None] = [None, None]
        if (hands := self._hands.at(index)) and index in self._path.readings:
            body = self._path.readings[index].points
            centres = hand_centre(np.array([hand.points[index] for hand in hands]))
            gaps = length(centres[:, None] - arm_ends(body)) / face_width(body)
            while gaps.min() < AT_ARMS_END:
                hand, side = divmod(int(gaps.argmin()), 2)
                held[side] = hands[hand]
                gaps[hand, :] = gaps[:, side] = np.inf
        return held

    def _in_view(self, index: int) -> Array:
        body = self._path.readings[index].points
        return depth_inside(arm_ends(body), self._stretch.pictures[index].size) > IN_VIEW * face_width(body)

    def _probe(self, index: int) -> None:
        body, picture = self._path.readings[index].points, self._stretch.pictures[index]
        scores = self._probes[index] = [np.nan, np.nan]
        held, in_view = self.held(index), self._in_view(index)
        repeated = index == 0 and self._stretch.continues
        for side in (LEFT, RIGHT):
            if held[side] is None and in_view[side] and not repeated:
                rough = crop_of_arm(*body[arm_landmarks(side)[:3]])
                rough = rough._replace(side=max(rough.side, 2.2 * float(face_width(body))))
                scores[side] = self._hands.probe(index, recrop(self._hands.runtime, picture, rough))

    def _fill(self, start: int, end: int) -> None:
        if end - start < 2:
            return
        first, last = self._path.readings[start].points, self._path.readings[end].points
        width, pace = float(face_width(first)), self._hands.pace
        body_path = self._path.offsets[start : end + 1] - self._path.offsets[start]
        held = zip(self.held(start), self.held(end), self._in_view(start) | self._in_view(end), strict=True)
        travel = 0.0
        for side, (before, after, in_view) in enumerate(held):
            if in_view and (before is None or before is not after):
                origin, target = arm_ends(first)[side], arm_ends(last)[side]
                trail = carry_along(self._stretch, start, end, origin + _HAND_GRID * width, width)
                self._trails[start, side] = trail
                travel = max(travel, length(trail - body_path).max(), math.dist(origin + trail[-1], target))
        has_room = self._stretch.times[end] - self._stretch.times[start] > 1.5 * pace.shortest_s
        if travel > pace.arm_travel * width and has_room:
            half = (start + end) // 2
            others = [path for path in self._bodies.at(half) if path is not self._path]
            body = reread(self._hands.runtime, self._stretch.pictures[half], self._path, half, [], others)
            if body is not None:
                self._path.readings[half] = body
                for side in (LEFT, RIGHT):
                    self._trails.pop((start, side), None)
                self._probe(half)
                self._fill(start, half)
                self._fill(half, end)

    def rows(self) -> Array:
        readings, stretch = self._path.readings, self._stretch
        read = sorted(readings)
        indices = np.arange(read[0], read[-1] + 1)
        rows = np.zeros(len(indices), BODY)
        rows["frame"], rows["track"] = indices + stretch.pictures[0].frame, self._path.track
        rows["probe"] = rows["skin"] = np.nan
        for start, end in pairwise(read):
            first, last = readings[start].points, readings[end].points
            points = between(first, last, self._path.offsets[start : end + 1])
            for side in (LEFT, RIGHT):
                if (start, side) in self._trails:
                    arm = arm_landmarks(side)
                    points[:, arm] = between(first[arm], last[arm], self._trails[start, side])
            rows["points"][start - read[0] : end - read[0] + 1] = points
        nearest = np.interp(indices, read, np.arange(len(read))).round().astype(int)
        rows["shown"] = np.array([readings[index].shown for index in read])[nearest]
        rows["heat"] = np.array([readings[index].heat for index in read])[nearest]
        for index in read:
            row, body = rows[index - read[0]], readings[index].points
            row["detected"], row["points"], row["probe"] = True, body, self._probes[index]
            row["skin"] = skin_share(stretch.pictures[index], body, arm_ends(body))
        return rows

    def sighting(self) -> tuple[object, ...]:
        readings, pictures = self._path.readings, self._stretch.pictures
        ends = [min(readings), max(readings)]
        best = max(readings, key=lambda index: readings[index].quality)
        return (
            self._path.track,
            [pictures[index].frame for index in ends],
            [face_centre(readings[index].points) for index in ends],
            face_width(readings[best].points),
            np.mean([body.quality for body in readings.values()]),
            self._path.confirmed or any(hand and hand.score > 0.9 for hand in self.held(best)),
            self._path.look,
        )
