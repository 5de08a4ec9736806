"""Solving with no look ahead: the offline solver on the last few seconds, and people's numbers that never change."""

from dataclasses import dataclass

import numpy as np

from handspan.model.evidence import HAND, Evidence
from handspan.model.geometry import Array, Size
from handspan.model.look import difference
from handspan.model.settings import Settings
from handspan.model.shapes import A_THIRD, rows_of_hands, set_arm_end, set_face, set_torso, share_inside
from handspan.model.skeleton import ELBOWS, WRISTS, arm_ends, face_width
from handspan.model.tracks import NO_TRACKLET, Facing, Origin, Part, State
from handspan.tracking.solve import solver
from handspan.tracking.solve.identity import ALIKE, ALIKE_IN_PLACE, Cast, chance_of_someone, cost_of_break

REMEMBERED = 20  # images with evidence
ENTERED = 0.75  # the share of an arm's end in the image, at which a hand that was outside has come in
MOST_KNOWN = 50  # people; whoever was seen longest ago is forgotten


@dataclass
class _Known:
    sighting: np.void  # the latest
    time_s: float
    look: Array


class Register:
    """Who each body track is, by the offline rules for a short break and for a return."""

    def __init__(self, limit: int | None) -> None:
        self._limit, self._known, self._count = limit, dict[int, _Known](), 0
        self.person_of_track: dict[int, int] = {}

    def note(self, sightings: Array, heads: Array, time_s: float) -> None:
        present = {self.person_of_track.get(track, 0) for track in sightings["tracklet"].tolist()}
        # Left to right, as offline; but where there is room for only some, the nearest first.
        for sighting in sightings[np.argsort(-sightings["face_width"] if self._limit else sightings["faces"][:, 1, 0])]:
            track = int(sighting["tracklet"])
            own = heads[heads["tracklet"] == track]
            if self.person_of_track.get(track, 0) <= 0 and chance_of_someone(np.array([sighting]), own) > 0.5:
                self.person_of_track[track] = self._recognise(sighting, time_s, present) or -track - 1
                present.add(self.person_of_track[track])
            if (person := self.person_of_track.get(track, 0)) > 0:
                look = 0.98 * self._known.pop(person).look if person in self._known else 0
                self._known[person] = _Known(sighting, time_s, look + sighting["look"].astype(float))
        for person in list(self._known)[:-MOST_KNOWN]:
            del self._known[person]

    def cast(self, bodies: Array) -> Cast:
        """For a window with these body rows. Tracks that have left it are forgotten."""
        tracks = set(bodies["tracklet"].tolist())
        self.person_of_track = {track: person for track, person in self.person_of_track.items() if track in tracks}
        # A hand with no body goes to whoever left last.
        spans = [(person, -place - 1, -place - 1) for place, person in enumerate(reversed(self._known))]
        for place, (person, _, _) in enumerate(spans):
            frames = bodies["frame"][
                np.isin(bodies["tracklet"], [t for t, p in self.person_of_track.items() if p == person])
            ]
            if not len(frames):
                break
            spans[place] = person, int(frames.min()), int(frames.max())
        unseen = None if self._is_full else self._count + 1
        placed = [(*span, *[self._known[span[0]].sighting["faces"][1, 0]] * 2) for span in spans]
        return Cast(self.person_of_track, np.array(placed, int).reshape(-1, 5), unseen, [], [])

    @property
    def _is_full(self) -> bool:
        return self._limit is not None and self._count >= self._limit

    def _recognise(self, sighting: np.void, time_s: float, present: set[int]) -> int | None:
        costs = {}
        for person, known in self._known.items():
            if person not in present:
                unlike = float(difference(sighting["look"], known.look))
                if (cost := cost_of_break(known.sighting, sighting, time_s - known.time_s)) is not None:
                    costs[person] = cost - 1
                # With a fixed number of people, a newcomer takes the place of one who has left.
                elif unlike < ALIKE or (self._is_full and (unlike < ALIKE_IN_PLACE or time_s - known.time_s > 1)):
                    costs[person] = unlike
        if costs or self._is_full:
            return min(costs, key=costs.__getitem__, default=None)
        self._count += 1
        return self._count


class RecentSolver:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._register = settings, Register(settings.people)
        self._evidence, self._times = Evidence.empty(), list[float]()

    def solve(self, evidence: Evidence, time_s: float) -> Array:
        """The rows of the one image that some evidence is of."""
        self._register.note(evidence.sightings, np.concatenate([self._evidence.heads, evidence.heads]), time_s)
        if len(self._times) == REMEMBERED:
            del self._times[0]
            self._evidence = self._evidence.between(1, REMEMBERED)
            for table in self._evidence[:-1]:
                table["frame"] -= 1
        for table in evidence[:-1]:
            table["frame"] = len(self._times)
        self._times.append(time_s)
        self._evidence = Evidence.join([self._evidence, evidence._replace(sightings=evidence.sightings[:0])])
        cast, newest = self._register.cast(self._evidence.bodies), range(len(self._times) - 1, len(self._times))
        return solver.solve(newest, self._evidence, np.array(self._times), cast, self._settings)


def advance(
    rows: Array,
    bodies: dict[int, Array],
    hands: dict[int, Array],
    read: set[tuple[str, int]],
    size: Size,
    mirrored: bool,
) -> Array:
    """Solved rows, moved to where their bodies and hands are on a later image. Who and which side stay as decided."""
    rows = rows.copy()
    parts = rows.reshape(-1, len(Part))
    both = parts[:, Part.LEFT_HAND :]
    was_followed = both["tracklet"] != NO_TRACKLET
    followed = np.array([[track in hands for track in pair] for pair in both["tracklet"].tolist()], bool).reshape(-1, 2)
    for person, own in enumerate(parts):
        track = int(own["tracklet"][Part.FACE])
        if track not in bodies:
            lost = np.array([track != NO_TRACKLET] * 2 + list(~followed[person])) & (own["state"] == State.VISIBLE)
            own["state"][lost] = State.HIDDEN
            continue
        body, width = bodies[track][None], 2 * own["axes"][:1, 1]
        width = width + 0.2 * (face_width(body) - width)
        facing, is_read = own["facing"][Part.FACE], own["tracklet"][Part.TORSO] != NO_TRACKLET
        set_face(own[:1], body, width)
        if Facing.AWAY in (facing, own["facing"][Part.FACE]):  # landmarks alone cannot tell
            own["facing"][Part.FACE] = facing
        set_torso(own[1:2], body, width)
        own["source"] = Origin.DETECTED if ("body", track) in read else Origin.TRACKED
        if not is_read:
            both["state"][person, was_followed[person] & ~followed[person]] = State.HIDDEN
            continue
        sides = slice(None, None, -1 if mirrored else 1)
        both["elbow"][person] = body[0, ELBOWS][sides]
        if (by_arm := ~followed[person] & ~np.isnan(both["centre"][person, :, 0])).any():
            guessed = both[person][by_arm]
            set_arm_end(guessed, arm_ends(body)[0][sides][by_arm], body[0, WRISTS][sides][by_arm], width)
            guessed["tip"] = np.nan
            guessed["confidence"] *= np.where(was_followed[person][by_arm], 0.7, 1)
            inside, states = share_inside(guessed, np.array([size])), guessed["state"]
            states[(inside > ENTERED) & (states == State.OUTSIDE)] = State.VISIBLE
            states[inside < A_THIRD] = State.OUTSIDE
            both[person, by_arm] = guessed
    if followed.any():
        found = np.zeros(followed.sum(), HAND)
        found["tracklet"] = tracks = both["tracklet"][followed].tolist()
        found["points"], found["detected"] = [hands[t] for t in tracks], [("hand", t) in read for t in tracks]
        both[followed] = rows_of_hands(both[followed], found, np.array([size]))
    return rows
