"""Following bodies through a stretch of pictures, forward and backward from wherever each is found."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from handspan.model.geometry import Array, Crop, depth_inside
from handspan.model.skeleton import EARS, EYES, MOUTH, NOSE, SHOULDERS, face_centre, face_width, middle
from handspan.networks.body import Body, crop_under_face, read_body
from handspan.networks.detectors import Detection
from handspan.networks.runtime import Runtime
from handspan.observe.flow import carry
from handspan.observe.pace import Pace
from handspan.observe.search import Searcher, Seed, guesses
from handspan.observe.shots import Stretch
from handspan.video.picture import Picture

CARRIED = [NOSE, *EYES, *EARS, *MOUTH, *SHOULDERS]
# The least quality that starts a track from a face, from another detector's find, or from a guess; and that keeps one.
FROM_FACE, FROM_DETECTOR, FROM_GUESS, KEEP = 0.4, 0.52, 0.56, 0.36
SAME_HEAD, LONGEST_JUMP = 0.7, 1.1  # face widths
SEARCH_S = 0.5
HEAD_WORN_SPEED = 0.01  # of the picture a second
NEW_VIEW = 0.25  # of the picture, swept since the last full search


@dataclass
class BodyPath:
    """One body within a stretch, by picture index."""

    track: int
    readings: dict[int, Body]
    offsets: Array  # (pictures, 2): the head and shoulders as optical flow carries them
    confirmed: bool = False

    def covers(self, index: int) -> bool:
        return min(self.readings) <= index <= max(self.readings)

    def at(self, index: int) -> Body:
        """The nearest reading, carried to a picture."""
        nearest = min(self.readings, key=lambda other: abs(other - index))
        body = self.readings[nearest]
        if nearest == index:
            return body
        shift = self.offsets[index] - self.offsets[nearest]
        return body._replace(points=body.points + shift, marks=body.marks + shift)


class Bodies(NamedTuple):
    stretch: Stretch
    paths: list[BodyPath]
    palms: dict[int, list[Detection]]


@dataclass
class Schedule:
    """When the next search is due, and how thorough it must be."""

    next_track: int = 0
    turn: int = 0
    since_search_s: float = 0.0
    swept: float = 0.0
    full_searches_due: int = 0


class BodyFollower:
    def __init__(self, runtime: Runtime, pace: Pace, state: dict[str, Any] | None = None) -> None:
        self._runtime, self._pace, self._searcher = runtime, pace, Searcher(runtime)
        self._schedule = Schedule(**state["schedule"]) if state else Schedule()
        self._live = {track: _restore(body) for track, body in state["live"]} if state else {}
        self._lost = [Crop(*crop) for crop in state["lost"]] if state else []

    def state(self) -> dict[str, Any]:
        return {"schedule": dict(vars(self._schedule)), "live": list(self._live.items()), "lost": list(self._lost)}

    def follow(self, stretch: Stretch) -> Bodies:
        found = Bodies(stretch, [], {})
        if stretch.continues:
            found.paths.extend(_new_path(stretch, track, 0, body) for track, body in self._live.items())
        else:
            self._lost, self._schedule.full_searches_due = [], 1
            self._search(found, 0, full=True)
        for path in list(found.paths):
            self._extend(found, path, stretch.last)
        ended = [path for path in found.paths if not path.covers(stretch.last)]
        if ended:
            self._lost = [path.at(stretch.last).crop for path in ended]
            self._schedule.full_searches_due = 2
        if stretch.last:
            self._search_if_due(found, urgent=bool(ended))
        self._live = {path.track: path.readings[stretch.last] for path in found.paths if path.covers(stretch.last)}
        return found

    def _search_if_due(self, found: Bodies, urgent: bool) -> None:
        stretch, schedule = found.stretch, self._schedule
        duration, travel = stretch.times[-1] - stretch.times[0], stretch.camera_travel()
        schedule.since_search_s += duration
        schedule.swept += travel
        if schedule.since_search_s < SEARCH_S and not urgent:
            return
        nobody = not any(path.covers(stretch.last) for path in found.paths)
        full = nobody or schedule.full_searches_due > 0 or schedule.swept > NEW_VIEW
        known = len(found.paths)
        self._search(found, stretch.last, full, head_worn=travel > HEAD_WORN_SPEED * duration)
        for path in found.paths[known:]:
            self._extend(found, path, 0)
        schedule.since_search_s = 0.0
        if full:
            schedule.swept, schedule.full_searches_due = 0.0, max(0, schedule.full_searches_due - 1)
        else:
            self._lost = []

    def _search(self, found: Bodies, index: int, full: bool, head_worn: bool = False) -> None:
        picture = found.stretch.pictures[index]
        self._schedule.turn += 1
        searcher = self._searcher
        findings = searcher.everywhere(picture) if full else searcher.in_turn(picture, self._schedule.turn, head_worn)
        found.palms[index] = findings.palms
        for seed in [*findings.seeds, *(Seed(crop) for crop in self._lost)]:
            self._try_seeds(found, index, [seed])
        if not any(path.covers(index) for path in found.paths):
            self._try_seeds(found, index, guesses(picture.size))

    def _try_seeds(self, found: Bodies, index: int, seeds: list[Seed]) -> None:
        """Start a track from the best of some seeds for one person, unless that person is followed already."""
        present = [path for path in found.paths if path.covers(index)]
        others = [path.at(index) for path in present]
        best: tuple[Body, Seed] | None = None
        for seed in seeds:
            known = [path for path, other in zip(present, others, strict=True) if _explains(other, seed)]
            for path in known:
                path.confirmed |= seed.face is not None
            body = None if known else self._settle(found.stretch.pictures[index], seed, others)
            if body is not None and (best is None or body.quality > best[0].quality):
                best = body, seed
        if best:
            found.paths.append(_new_path(found.stretch, self._schedule.next_track, index, best[0]))
            found.paths[-1].confirmed = best[1].face is not None
            self._schedule.next_track += 1

    def _settle(self, picture: Picture, seed: Seed, others: list[Body]) -> Body | None:
        """Let the network frame its own crop, which is better than any detector's."""
        least = FROM_FACE if seed.face is not None else FROM_DETECTOR if seed.detected else FROM_GUESS
        crop, best = seed.crop, None
        for _ in range(2 if seed.detected else 3):
            body = read_body(self._runtime, picture, crop, _heads(others))
            strayed = seed.face is not None and _faces_apart(body, seed.face) > LONGEST_JUMP
            if strayed or any(_same_person(body, other) for other in others) or (seed.detected and body.score < 0.1):
                break
            best, crop = body, body.crop
        return best if best is not None and best.quality > least else None

    def _extend(self, found: Bodies, path: BodyPath, goal: int) -> None:
        stretch = found.stretch
        read_at = index = max(path.readings) if goal else min(path.readings)
        direction = 1 if goal else -1
        body, velocity = path.readings[index], np.zeros(2)
        width = float(face_width(body.points))
        while index != goal:
            moved = path.offsets[index] - path.offsets[read_at]
            step = carry(stretch, index, index + direction, body.points[CARRIED] + moved, 1.4 * width, velocity)
            path.offsets[index + direction], velocity = path.offsets[index] + step.shift, step.own
            index += direction
            overdue = abs(stretch.times[index] - stretch.times[read_at]) >= self._pace.body_s - 0.01
            if overdue or index == goal:
                reading = reread(self._runtime, stretch, found.paths, path, index)
                if reading is None:
                    return
                path.readings[index], body, read_at = reading, reading, index


def reread(runtime: Runtime, stretch: Stretch, paths: list[BodyPath], path: BodyPath, index: int) -> Body | None:
    """Read a followed body on another picture. None if it is gone, or the network has moved on to someone else."""
    expected = path.at(index)
    others = [other.at(index) for other in paths if other is not path and other.covers(index)]
    face = face_centre(expected.points)
    for crop in (expected.crop, crop_under_face(face, float(face_width(expected.points)))):
        body = read_body(runtime, stretch.pictures[index], crop, _heads(others))
        in_place = _faces_apart(body, face) < LONGEST_JUMP or _necks_apart(body, expected) < LONGEST_JUMP
        in_view = depth_inside(body.points, stretch.pictures[index].size).max() > 0
        if body.quality > KEEP and in_place and in_view and not any(_same_person(body, other) for other in others):
            return body
    return None


def _new_path(stretch: Stretch, track: int, index: int, body: Body) -> BodyPath:
    return BodyPath(track, {index: body}, np.zeros((len(stretch.pictures), 2)))


def _restore(fields: list[Any]) -> Body:
    points, shown, heat, score, marks = fields
    return Body(np.array(points), np.array(shown), np.array(heat), score, np.array(marks))


def _faces_apart(body: Body, face: Array) -> float:
    return math.dist(face_centre(body.points), face) / float(face_width(body.points))


def _necks_apart(body: Body, other: Body) -> float:
    return math.dist(middle(body.points, SHOULDERS), middle(other.points, SHOULDERS)) / float(face_width(other.points))


def _same_person(body: Body, other: Body) -> bool:
    return _faces_apart(other, face_centre(body.points)) < SAME_HEAD or _necks_apart(body, other) < SAME_HEAD


def _explains(body: Body, seed: Seed) -> bool:
    if seed.face is not None:
        return _faces_apart(body, seed.face) < SAME_HEAD
    crop = body.crop
    alike = 0.6 < seed.crop.side / crop.side < 1.6
    return alike and math.dist(seed.crop.raised(0.3).centre, crop.raised(0.3).centre) < 0.08 * crop.side


def _heads(bodies: list[Body]) -> list[Array]:
    """The network follows the clearest head in its crop, so those of other people are hidden from it."""
    turns = np.arange(8) * np.pi / 4
    outline = np.stack([0.7 * np.cos(turns), 0.9 * np.sin(turns)], axis=1)
    return [face_centre(body.points) + outline * face_width(body.points) for body in bodies]
