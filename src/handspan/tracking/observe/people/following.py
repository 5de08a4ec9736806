"""Taking people from one keyframe to the next, forward or backward.

Three things can vouch for a person: the detector, the body network, and for a short while the look of their head.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from handspan.model.geometry import depth_inside, length
from handspan.model.look import difference
from handspan.model.shapes import facing_of
from handspan.model.skeleton import HEAD_WIDTH, SHOULDERS, arm_ends, face_centre, middle
from handspan.model.tracks import Facing
from handspan.networks.body import Body, crop_under_face
from handspan.networks.runtime import Runtime
from handspan.tracking.observe.body_paths import SOMEONE_ELSE, Place, Reader, carry_path, read_among
from handspan.tracking.observe.colour import face_colour, look_of, skin_share
from handspan.tracking.observe.people.candidates import CLEAR_HEAD, LIKELY_HEAD, Candidate
from handspan.tracking.observe.people.matching import ONE_HEAD, Guess, is_same, match
from handspan.tracking.observe.people.paths import Fix, PersonPath, landmark_of, likeness, patch_of
from handspan.tracking.observe.people.reading import face_in, is_own, place_of, seed_body, stand_in_for
from handspan.tracking.observe.people.schedule import Need
from handspan.tracking.observe.shots import Stretch
from handspan.video.image import Image

UNCHANGED, STILL_THERE = 0.85, 0.7  # a head's likeness to its earlier self
UNVOUCHED_S = 2.5  # how long that alone holds a person
MOST_MISSES = 3
LITTLE_SKIN, POCKETS = 0.1, 2.6  # a share; face widths below the shoulders
LONE_HEAD = 0.35  # the least score that starts a track with no box to bear it out

# Those whom the detector sees on an image, if it looks there, given how much it is needed.
Surveyor = Callable[[int, Need], list[Candidate] | None]
Places = Callable[[int], list[Place]]  # of some people on an image


@dataclass
class Follower:
    runtime: Runtime
    read: Reader
    stretch: Stretch

    def step(
        self, paths: list[PersonPath], start: int, index: int, bystanders_at: Places, surveyor: Surveyor
    ) -> tuple[list[PersonPath], list[Candidate]]:
        """Those who are still there, and whoever else the detector saw."""
        for path in paths:
            carry_path(self.stretch, path, start, index)
        places, bystanders = {path.track: place_of(path.fix_at(index).seen) for path in paths}, bystanders_at(index)
        guesses = [self._guess(path, index, _others(places, path.track, bystanders)) for path in paths]
        people = surveyor(index, max((guess.need for guess in guesses), default=Need.NONE))
        matches = match(self.stretch.images[index], guesses, people or [])
        found = {guesses[guess].path.track: (people or [])[person] for guess, person in matches}
        places |= {track: place_of(seen) for track, seen in found.items() if seen.head.score}
        kept: list[PersonPath] = []
        unmatched = [seen for place, seen in enumerate(people or []) if all(place != person for _, person in matches)]
        strangers = [*bystanders, *(place_of(seen) for seen in unmatched if seen.head.score > CLEAR_HEAD)]
        for guess in sorted(guesses, key=lambda guess: (guess.path.track not in found, -guess.fix.seen.head.width)):
            path, others = guess.path, _others(places, guess.path.track, bystanders)
            taken = [*strangers, *places_of(kept, index)]
            if path.track in found:
                self._renew(guess, found[path.track], index, others)
            elif not self._hold(guess, index, people is not None, taken):
                self._find_last(path, start, index, lambda at: [*bystanders_at(at), *places_of(kept, at)])
                continue
            kept.append(path)
        return kept, unmatched

    def newcomers(self, people: list[Candidate], present: list[PersonPath], index: int, track: int) -> list[PersonPath]:
        image, known = self.stretch.images[index], [path.fix_at(index).seen for path in present]
        new: list[Candidate] = []
        for seen in people:
            is_likely = seen.head.score > (LIKELY_HEAD if seen.box[4] else LONE_HEAD) or seen.box[4] > 0.9
            if is_likely and not any(is_same(seen, other) for other in known + new):
                new.append(seen)
        paths: list[PersonPath] = []
        for seen in new:
            others = [place_of(other) for other in known + new if other is not seen and other.head.score]
            body = seed_body(self.read, image, seen, others, tries=3)
            body, fix = self._vouched(image, seen, body)
            offsets, look = np.zeros((len(self.stretch.images), 2)), look_of(image, body)
            paths.append(PersonPath(track + len(paths), {index: body}, offsets, look, False, 1.0, {index: fix}))
        return paths

    def _guess(self, path: PersonPath, index: int, others: list[Place]) -> Guess:
        image, expected, carried = self.stretch.images[index], path.at(index), path.fix_at(index)
        last = min(path.readings, key=lambda other: abs(other - index))
        if self.stretch.is_unchanged(last, index, expected.crop):
            fix, body = path.fixes[last].moved(np.zeros(2)), path.readings[last]
            return Guess(path, fix, fix, body if body.is_read else None, 1.0, Need.NONE if body.is_read else Need.SOON)
        place, is_jostled = Place.of(expected), path.is_jostled(index, others)
        for crop in (expected.crop, crop_under_face(place.face, place.width)) * expected.is_read:
            body = read_among(self.read, image, crop, others)
            if (
                path.goes_on_as(body, index, image, others)
                and difference(look := look_of(image, body), path.look) < SOMEONE_ELSE
            ):
                # Beside another head, step by step, the readings could lead over to it.
                head, box = carried.seen.moved((Place.of(body).face - place.face) * (not is_jostled))
                head = head._replace(width=head.width * (body.width / expected.width) ** 0.5)
                need = Need.SOON if is_jostled or carried.misses or _is_away(body) != _is_away(expected) else Need.NONE
                if is_jostled and likeness(image, carried)[0] < STILL_THERE:
                    need = Need.NOW
                need = max(need, _need_of_arms(image, body, expected))
                return Guess(path, carried, carried._replace(seen=Candidate(head, box)), body, 1.0, need, look)
        alike, shift = likeness(image, carried)
        need = Need.SOON if alike > UNCHANGED and not expected.is_read else Need.NOW
        return Guess(path, carried, carried.moved(shift * (alike > STILL_THERE)), None, alike, need)

    def _renew(self, guess: Guess, seen: Candidate, index: int, others: list[Place]) -> None:
        image, body = self.stretch.images[index], guess.body
        if not seen.head.score:  # the box is there, so the head is bowed, covered or cut off where it was
            seen = seen._replace(head=guess.fix.seen.head._replace(score=0.0))
        if body is None or (seen.head.score > LIKELY_HEAD and not is_own(body, seen, others, image)):
            body = seed_body(self.read, image, seen, others, tries=2 if guess.path.at(index).is_read else 1)
        self._add(guess, index, *self._vouched(image, seen, body))

    def _vouched(self, image: Image, seen: Candidate, body: Body | None) -> tuple[Body, Fix]:
        if body is not None and not seen.head.score:
            seen = seen._replace(
                head=seen.head._replace(centre=face_centre(body.points), width=HEAD_WIDTH * body.width)
            )
        face = face_in(self.runtime, image, seen) if depth_inside(seen.head.centre, image.size) > 0 else None
        fix = Fix(seen, patch_of(image, seen), image.time_s, True, face.score if face else 0.0)
        return body or stand_in_for(seen), fix

    def _hold(self, guess: Guess, index: int, surveyed: bool, taken: list[Place]) -> bool:
        """Keep someone whom the detector did not see, if anything else does."""
        image, fix, body = self.stretch.images[index], guess.fix, guess.body
        head, box = fix.seen
        if surveyed:
            missed = Candidate(head._replace(score=min(head.score, 1e-3)), box * (1, 1, 1, 1, 0))
            fix = fix._replace(seen=missed, surveyed=True, misses=fix.misses + 1)
        if fix.misses >= MOST_MISSES or any(
            math.dist(head.centre, other.face) < ONE_HEAD * head.width for other in taken
        ):
            return False
        if body is not None:
            fix = fix._replace(patch=fix.patch if guess.need else patch_of(image, fix.seen), vouched_at=image.time_s)
        elif (
            guess.likeness < STILL_THERE
            or abs(image.time_s - fix.vouched_at) > UNVOUCHED_S
            or _has_left(guess, image)
            or difference(look_of(image, stand_in_for(fix.seen)), guess.path.look) > SOMEONE_ELSE
        ):
            return False
        self._add(guess, index, body or stand_in_for(fix.seen), fix)
        return True

    def _find_last(self, path: PersonPath, seen: int, gone: int, others_at: Places) -> None:
        """Find the image on which someone went, by halving."""
        while abs(gone - seen) > 1:
            others = others_at(half := (seen + gone) // 2)
            seen, gone = (
                (half, gone) if self._hold(self._guess(path, half, others), half, False, others) else (seen, half)
            )

    def _add(self, guess: Guess, index: int, body: Body, fix: Fix) -> None:
        look = guess.look if body is guess.body else None
        guess.path.add(index, body, look_of(self.stretch.images[index], body) if look is None else look)
        guess.path.fixes[index] = fix


def places_of(paths: list[PersonPath], index: int) -> list[Place]:
    return [place_of(path.fix_at(index).seen) for path in paths if path.covers(index)]


def _others(places: dict[int, Place], track: int, bystanders: list[Place]) -> list[Place]:
    own = places[track]
    others = [*bystanders, *(place for other, place in places.items() if other != track)]
    return [other for other in others if math.dist(other.face, own.face) > ONE_HEAD * HEAD_WIDTH * own.width]


def _has_left(guess: Guess, image: Image) -> bool:
    """Beyond the image its edge is repeated, and that always looks the same."""
    return bool(depth_inside(landmark_of(guess.fix.seen, image.size)[0], image.size) < 0)


def _need_of_arms(image: Image, body: Body, expected: Body) -> Need:
    """An arm that moves with no skin at its end needs the detector, which knows a hand in a glove or under a marker."""
    ends, neck = arm_ends(body.points), middle(body.points, SHOULDERS)
    moves = length(ends - arm_ends(expected.points) - neck + middle(expected.points, SHOULDERS)) > 0.3 * body.width
    moves &= depth_inside(ends, image.size) > body.width / 2
    if moves.any():
        moves &= skin_share(image, body, face_colour(image, body)) < LITTLE_SKIN
    is_raised = ends[:, 1] < neck[1] + POCKETS * body.width
    return Need.NOW if (moves & is_raised).any() else Need.SOON if moves.any() else Need.NONE


def _is_away(body: Body) -> bool:
    return bool(facing_of(body.points[None], np.array([body.width]))[0] == Facing.AWAY)
