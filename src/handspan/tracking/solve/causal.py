"""Solving with no look ahead: the offline solver on the last few seconds, and people's numbers that never change."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.evidence import HAND, Evidence
from handspan.model.geometry import Array, Size
from handspan.model.look import difference
from handspan.model.settings import Settings
from handspan.model.shapes import A_THIRD, rows_of_hands, set_arm_end, set_face, set_torso, share_inside
from handspan.model.skeleton import ELBOWS, WRISTS, arm_ends, face_width
from handspan.model.tracks import NO_TRACKLET, Facing, Origin, Part, State
from handspan.tracking.solve import solver
from handspan.tracking.solve.existence import chance_of_someone
from handspan.tracking.solve.identity import IDENTITY, Identities, cost_of_break, uncounted


class CausalSolvingParameters(NamedTuple):
    """What the live solver remembers, and how it moves its rows between the images that it solves."""

    images: Annotated[int, "latest images with evidence that are solved together"] = 20
    most_people: Annotated[int, "people remembered; whoever was seen longest ago is forgotten"] = 50
    look_kept: Annotated[float, "share of a person's remembered look that is kept at each sighting"] = 0.98
    replaced_after_s: Annotated[float, "absence after which a newcomer takes a number, if `people` is reached"] = 1.0
    width_rate: Annotated[float, "share of the way that a face's width moves toward a later image's"] = 0.2
    lost_confidence: Annotated[float, "factor on a hand's confidence once its tracklet is lost"] = 0.7
    entered: Annotated[float, "share of an arm's end in the image at which a hand outside has come in"] = 0.75


CAUSAL = CausalSolvingParameters()


@dataclass
class _RememberedPerson:
    sighting: np.void  # the latest
    time_s: float
    look: Array


class CausalIdentities:
    """Who each body tracklet is, decided when it begins by the offline rules for a short break and for a return."""

    def __init__(self, limit: int | None) -> None:
        self._limit, self._count = limit, 0
        self._known: dict[int, _RememberedPerson] = {}  # by number, whoever was seen longest ago first
        self._person_of_tracklet: dict[int, int] = {}

    def note(self, sightings: Array, heads: Array, time_s: float) -> None:
        """Take in one image's sightings. `heads` are those of all remembered images."""
        people = self._person_of_tracklet
        present = {people.get(tracklet, 0) for tracklet in sightings["tracklet"].tolist()}
        # Left to right, as offline; but where there is room for only some, the nearest first.
        for sighting in sightings[np.argsort(-sightings["face_width"] if self._limit else sightings["faces"][:, 1, 0])]:
            tracklet = int(sighting["tracklet"])
            own = heads[heads["tracklet"] == tracklet]
            if people.get(tracklet, 0) <= 0 and chance_of_someone(np.array([sighting]), own) > 0.5:
                people[tracklet] = self._recognise(sighting, time_s, present) or uncounted(tracklet)
                present.add(people[tracklet])
            if (person := people.get(tracklet, 0)) > 0:
                look = CAUSAL.look_kept * self._known.pop(person).look if person in self._known else 0
                self._known[person] = _RememberedPerson(sighting, time_s, look + sighting["look"].astype(float))
        for person in list(self._known)[: -CAUSAL.most_people]:
            del self._known[person]

    def in_window(self, bodies: Array) -> Identities:
        """For a window with these body rows. Tracklets that have left it are forgotten."""
        tracklets = set(bodies["tracklet"].tolist())
        people = {tracklet: person for tracklet, person in self._person_of_tracklet.items() if tracklet in tracklets}
        self._person_of_tracklet = people
        # Those who have left get frames before the window, in order, so that a bodiless hand goes to the last to leave.
        spans = [(person, -rank - 1, -rank - 1) for rank, person in enumerate(reversed(self._known))]
        for rank, (person, _, _) in enumerate(spans):
            own = [tracklet for tracklet, whose in people.items() if whose == person]
            frames = bodies["frame"][np.isin(bodies["tracklet"], own)]
            if not len(frames):
                break
            spans[rank] = person, int(frames.min()), int(frames.max())
        with_x = [(*span, *[self._known[span[0]].sighting["faces"][1, 0]] * 2) for span in spans]
        never_seen = None if self._is_full else self._count + 1
        return Identities(people, np.array(with_x, int).reshape(-1, 5), never_seen, [], [])

    @property
    def _is_full(self) -> bool:
        return self._limit is not None and self._count >= self._limit

    def _recognise(self, sighting: np.void, time_s: float, present: set[int]) -> int | None:
        """The number of an absent person who fits, or else a new one if there is room."""
        costs = {}
        for person, known in self._known.items():
            if person not in present:
                unlike, absent_s = float(difference(sighting["look"], known.look)), time_s - known.time_s
                may_replace = unlike < IDENTITY.alike_in_place or absent_s > CAUSAL.replaced_after_s
                if (cost := cost_of_break(known.sighting, sighting, absent_s)) is not None:
                    costs[person] = cost - 1  # before any match by look alone
                elif unlike < IDENTITY.alike or (self._is_full and may_replace):
                    costs[person] = unlike
        if costs or self._is_full:
            return min(costs, key=costs.__getitem__, default=None)
        self._count += 1
        return self._count


class RecentSolver:
    """Give it the evidence of one image after another. It numbers them from 0 among those that it remembers."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._identities = settings, CausalIdentities(settings.people)
        self._evidence, self._times = Evidence.empty(), list[float]()

    def solve(self, evidence: Evidence, time_s: float) -> Array:
        """The rows of `TRACK` for the one image that `evidence` is of. Its frame numbers are overwritten."""
        self._identities.note(evidence.sightings, np.concatenate([self._evidence.heads, evidence.heads]), time_s)
        if len(self._times) == CAUSAL.images:
            del self._times[0]
            self._evidence = self._evidence.between(1, CAUSAL.images)
            for table in self._evidence[:-1]:
                table["frame"] -= 1
        for table in evidence[:-1]:
            table["frame"] = len(self._times)
        self._times.append(time_s)
        self._evidence = Evidence.join([self._evidence, evidence._replace(sightings=evidence.sightings[:0])])
        identities = self._identities.in_window(self._evidence.bodies)
        newest = range(len(self._times) - 1, len(self._times))
        return solver.solve(newest, self._evidence, np.array(self._times), identities, self._settings)


def advance(
    rows: Array,
    bodies: dict[int, Array],
    hands: dict[int, Array],
    read: set[tuple[str, int]],
    size: Size,
    mirrored: bool,
) -> Array:
    """Solved rows, moved to where their bodies and hands are on a later image. Owners and sides stay as decided.

    `bodies` and `hands` are landmarks by tracklet. `read` has ("body", tracklet) or ("hand", tracklet) for those that
    come from a network rather than from optical flow.
    """
    rows = rows.copy()
    parts = rows.reshape(-1, len(Part))
    both = parts[:, Part.LEFT_HAND :]
    was_followed = both["tracklet"] != NO_TRACKLET
    followed = np.array([[each in hands for each in pair] for pair in both["tracklet"].tolist()], bool).reshape(-1, 2)
    for person, own in enumerate(parts):
        tracklet = int(own["tracklet"][Part.FACE])
        if tracklet not in bodies:
            lost = np.array([tracklet != NO_TRACKLET] * 2 + list(~followed[person])) & (own["state"] == State.VISIBLE)
            own["state"][lost] = State.HIDDEN
            continue
        body, width = bodies[tracklet][None], 2 * own["axes"][:1, 1]
        width = width + CAUSAL.width_rate * (face_width(body) - width)
        facing, has_pose = own["facing"][Part.FACE], own["tracklet"][Part.TORSO] != NO_TRACKLET
        set_face(own[:1], body, width)
        if Facing.AWAY in (facing, own["facing"][Part.FACE]):  # landmarks alone cannot tell
            own["facing"][Part.FACE] = facing
        set_torso(own[1:2], body, width)
        own["source"] = Origin.DETECTED if ("body", tracklet) in read else Origin.TRACKED
        if not has_pose:
            both["state"][person, was_followed[person] & ~followed[person]] = State.HIDDEN
            continue
        sides = slice(None, None, -1 if mirrored else 1)
        both["elbow"][person] = body[0, ELBOWS][sides]
        if (by_arm := ~followed[person] & ~np.isnan(both["centre"][person, :, 0])).any():
            guessed = both[person][by_arm]
            set_arm_end(guessed, arm_ends(body)[0][sides][by_arm], body[0, WRISTS][sides][by_arm], width)
            guessed["tip"] = np.nan
            guessed["confidence"] *= np.where(was_followed[person][by_arm], CAUSAL.lost_confidence, 1)
            inside, states = share_inside(guessed, np.array([size])), guessed["state"]
            states[(inside > CAUSAL.entered) & (states == State.OUTSIDE)] = State.VISIBLE
            states[inside < A_THIRD] = State.OUTSIDE
            both[person, by_arm] = guessed
    if followed.any():
        found = np.zeros(followed.sum(), HAND)
        found["tracklet"] = tracklets = both["tracklet"][followed].tolist()
        found["points"] = [hands[tracklet] for tracklet in tracklets]
        found["detected"] = [("hand", tracklet) in read for tracklet in tracklets]
        both[followed] = rows_of_hands(both[followed], found, np.array([size]))
    return rows
