"""Whose track a clicked face runs into, when it is followed to where the tracker has that person."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from handspan.corrections.click_paths import FollowClick, Positions
from handspan.corrections.neighbourhood import Neighbourhood
from handspan.corrections.parameters import ANCHORS, CONTINUING
from handspan.model.answers import Anchor, Answer, Edit
from handspan.model.geometry import Array, length
from handspan.model.tracks import WEARER, Part
from handspan.model.uncertain import Link


class Meeting(NamedTuple):
    """A tracked face that a path leads to. The best sorts first."""

    is_doubtful: bool
    steps: int  # from the click to that face
    person: int
    anchor: Anchor


@dataclass
class Way:
    """A click followed forward or backward. Each array begins at the click."""

    places: Array  # in the neighbourhood, as far as the shot goes
    points: Array  # as far as it was followed
    trust: Array

    def keep(self, count: int) -> None:
        self.points, self.trust = self.points[:count], self.trust[:count]


class FacePath:
    """A click on the face of someone who has none there, followed both ways, and the tracks at its ends."""

    def __init__(self, around: Neighbourhood, person: int, click: Array, follow: FollowClick) -> None:
        self._around, self._ways, shot = around, list[Way](), around.span([])
        width = around.face_width(person)
        for places in (np.arange(around.at, shot.stop), np.arange(around.at, shot.start - 1, -1)):
            found = [(click, 1.0), *follow(click, width, around.series(person, Part.FACE)[places])]
            self._ways.append(Way(places, *map(np.array, zip(*found, strict=True))))
        people = sorted(set(around.rows["person"].tolist()) - {WEARER})
        others = [other for other in people if not self._is_seen_beside(other)]
        self.meetings = sorted(meeting for way in self._ways for meeting in self._meetings(way, others))

    @property
    def owner(self) -> int | None:
        """Whose track this plainly is, if anyone's."""
        return next((meeting.person for meeting in self.meetings if not meeting.is_doubtful), None)

    def stop_at(self, person: int) -> None:
        """End the path where someone's own track has their face."""
        for way in self._ways:
            way.keep(max(1, int(self._steps_with_face(way, person).min(initial=len(way.points)))))

    def follow(self, point: Array, face_width: float, faces: Array) -> Positions:
        """As `ClickFollower.follow`, from what has been found."""
        way = self._ways[int(faces["frame"][-1] < faces["frame"][0])]
        return zip(way.points[1:], way.trust[1:].tolist(), strict=True)

    def _steps_with_face(self, way: Way, person: int) -> Array:
        return np.flatnonzero(self._around.has_face(person)[way.places])

    def _gaps(self, way: Way, person: int, steps: Array) -> Array:
        """From the path to someone's face, in its widths. Beyond the path's end they are from that end."""
        faces = self._around.series(person, Part.FACE)[way.places[steps]]
        return length(faces["centre"] - way.points[np.minimum(steps, len(way.points) - 1)]) / (2 * faces["axes"][:, 1])

    def _is_within_reach(self, way: Way, person: int, step: int) -> bool:
        """A followed click drifts off as the trust in it falls, and where it has ended its person moves on."""
        last = min(step, len(way.points) - 1)
        strayed = CONTINUING.drift * (1 - way.trust[last]) + CONTINUING.walking_speed * self._wait_s(way, step)
        reach = min(CONTINUING.least_reach + strayed, CONTINUING.most_reach)
        return bool(self._gaps(way, person, np.array([step]))[0] < reach)

    def _wait_s(self, way: Way, step: int) -> float:
        seconds = self._around.seconds[way.places]
        return float(seconds[step] - seconds[min(step, len(way.points) - 1)])

    def _is_seen_beside(self, person: int) -> bool:
        firsts = ((way, int(step)) for way in self._ways for step in self._steps_with_face(way, person)[:1])
        shared = ((way, step) for way, step in firsts if step < len(way.points))
        return any(step == 0 or not self._is_within_reach(way, person, step) for way, step in shared)

    def _meetings(self, way: Way, people: list[int]) -> list[Meeting]:
        """The likeliest track that one way leads to. If it fits several well, all of those are doubtful."""
        found = sorted(filter(None, (self._meeting(way, person) for person in people)))
        if len(found) > 1 and not found[1].is_doubtful:
            return [meeting._replace(is_doubtful=True) for meeting in found if not meeting.is_doubtful]
        return found[:1]

    def _meeting(self, way: Way, person: int) -> Meeting | None:
        steps = self._steps_with_face(way, person)[: CONTINUING.agreeing_frames]
        if not len(steps) or not self._is_within_reach(way, person, first := int(steps[0])):
            return None
        if (wait_s := self._wait_s(way, first)) > CONTINUING.longest_wait_s:
            return None
        is_apart = self._gaps(way, person, steps) > CONTINUING.same_head
        agrees = not is_apart[0] and is_apart[steps < len(way.points)].sum() < ANCHORS.two_people_frames
        is_trusted = way.trust[min(first, len(way.points) - 1)] > CONTINUING.least_trust
        face = self._around.series(person, Part.FACE)[way.places[first]]
        (x, y), width = face["centre"].tolist(), 2 * float(face["axes"][1])
        is_plain = agrees and is_trusted and wait_s < CONTINUING.plain_wait_s
        return Meeting(not is_plain, first, person, Anchor("face", int(face["frame"]), x, y, width))


def links_from(answer: Answer, edit: Edit) -> Iterator[Link]:
    """What to ask about the tracks that a clicked face may or may not be part of."""
    for other in edit.lookalikes:
        clicked, frames = Anchor("face", answer.frame, answer.x or 0, answer.y or 0, other.width), edit.frames
        yield Link(clicked, other, frames[0], frames[-1], len(frames), CONTINUING.asked_chance, joined=False)
