"""Taking people from one keyframe to the next, forward or backward.

A person is kept if a survey detects them, or their body can be read, or for a short while if their head's template
still matches.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.geometry import depth_inside, length
from handspan.model.look import difference
from handspan.model.shapes import facing_of
from handspan.model.skeleton import HEAD_WIDTH, SHOULDERS, arm_ends, face_centre, middle
from handspan.model.tracks import Facing
from handspan.networks.body import BodyReader, BodyReading, crop_under_face
from handspan.networks.face import FaceDetector
from handspan.networks.people import PeopleThresholds
from handspan.tracking.observe.appearance import APPEARANCE, appearance_of, face_colour, skin_share
from handspan.tracking.observe.body_tracklets import BodyPosition, read_among
from handspan.tracking.observe.people.candidates import Candidate
from handspan.tracking.observe.people.matching import DUPLICATES, PersonPrediction, is_duplicate, match
from handspan.tracking.observe.people.reading import face_score, is_own, position_of, read_candidate, stand_in_for
from handspan.tracking.observe.people.schedule import Need
from handspan.tracking.observe.people.tracklets import (
    HeadState,
    PersonTracklet,
    followed_part,
    match_template,
    template_of,
)
from handspan.tracking.observe.shots import Segment
from handspan.video.image import Image


class PersonFollowingParameters(NamedTuple):
    """Keeping a person between surveys, and when they need one."""

    unchanged: Annotated[float, "Correlation with the template above which an unread person's survey can wait"] = 0.85
    still_there: Annotated[float, "Least correlation with the template that keeps a person"] = 0.7
    unconfirmed_s: Annotated[float, "How long the template alone keeps a person"] = 2.5
    most_misses: Annotated[int, "Surveys in a row that miss a person, at which their tracklet ends"] = 3
    growth_power: Annotated[float, "Power of the change in a face's width by which its head's width follows"] = 0.5
    newcomer_crops: Annotated[int, "Crops tried to read a new person's body"] = 3
    lost_body_crops: Annotated[int, "Crops tried at a survey for a body that was read until then"] = 2
    unread_body_crops: Annotated[int, "Crops tried at a survey for a body that was not"] = 1
    arm_motion: Annotated[float, "Motion between keyframes from which an arm's end moves, in face widths"] = 0.3
    arm_inside: Annotated[float, "Least depth inside the image of an arm's end that counts, in face widths"] = 0.5
    little_skin: Annotated[float, "Share of skin colour at a moving arm's end below which it needs a survey"] = 0.1
    raised_arm: Annotated[float, "Depth below the shoulders above which that need is urgent, in face widths"] = 2.6


PERSON_FOLLOWING = PersonFollowingParameters()
MISSED = 1e-3  # the score of a head that a survey missed; 0 would mean that it was never seen

# Given an image's index and how much a survey of it is needed: its candidates, or None if it is not surveyed.
Surveyor = Callable[[int, Need], list[Candidate] | None]
PositionsAt = Callable[[int], list[BodyPosition]]  # of some people, given an image's index


@dataclass
class PersonFollower:
    """The people of one segment."""

    reader: BodyReader
    face_detector: FaceDetector
    scores: PeopleThresholds
    segment: Segment

    def step(
        self, tracklets: list[PersonTracklet], start: int, index: int, bystanders_at: PositionsAt, surveyor: Surveyor
    ) -> tuple[list[PersonTracklet], list[Candidate]]:
        """Extend `tracklets` from image `start` to `index`. Returns those that get there, and unassigned candidates.

        Bystanders are other people, whose positions are known already.
        """
        for tracklet in tracklets:
            tracklet.propagate(self.segment, start, index)
        positions, bystanders = {each.id: each.head_position(index) for each in tracklets}, bystanders_at(index)
        predictions = [self._predict(each, index, _others(positions, each.id, bystanders)) for each in tracklets]
        surveyed = surveyor(index, max((prediction.need for prediction in predictions), default=Need.NONE))
        people = surveyed or []
        matches = dict(match(self.segment.images[index], predictions, people, self.scores))
        found = {tracklets[row].id: people[person] for row, person in matches.items()}
        positions |= {tracklet_id: position_of(seen) for tracklet_id, seen in found.items() if seen.head.score}
        unmatched = [seen for person, seen in enumerate(people) if person not in matches.values()]
        strangers = [
            *bystanders,
            *(position_of(seen) for seen in unmatched if seen.head.score > self.scores.clear_head),
        ]
        kept: list[PersonTracklet] = []
        # Of two on one head the first is kept, so the detected go first, and then the nearest.
        predictions.sort(key=lambda each: (each.tracklet.id not in found, -each.corrected.seen.head.width))
        for prediction in predictions:
            tracklet = prediction.tracklet
            if tracklet.id in found:
                self._add_detected(prediction, found[tracklet.id], index, _others(positions, tracklet.id, bystanders))
            elif not self._add_undetected(
                prediction, index, surveyed is not None, strangers + positions_of(kept, index)
            ):
                self._find_last(tracklet, start, index, lambda at: [*bystanders_at(at), *positions_of(kept, at)])
                continue
            kept.append(tracklet)
        return kept, unmatched

    def newcomers(
        self, people: list[Candidate], present: list[PersonTracklet], index: int, next_id: int
    ) -> list[PersonTracklet]:
        """A tracklet for each candidate who is likely enough, and is none of those `present`."""
        image, known = self.segment.images[index], [tracklet.head_at(index).seen for tracklet in present]
        new: list[Candidate] = []
        for seen in people:
            least = self.scores.likely_head if seen.box[4] else self.scores.lone_head
            is_likely = seen.head.score > least or seen.box[4] > self.scores.lone_box
            if is_likely and not any(is_duplicate(seen, other, self.scores) for other in known + new):
                new.append(seen)
        tracklets = []
        for tracklet_id, seen in enumerate(new, next_id):
            others = [position_of(other) for other in known + new if other is not seen and other.head.score]
            reading = read_candidate(self.reader, image, seen, others, PERSON_FOLLOWING.newcomer_crops)
            body, head = self._confirmed(image, seen, reading)
            tracklets.append(
                PersonTracklet.starting(tracklet_id, self.segment, index, body, appearance_of(image, body), head)
            )
        return tracklets

    def _predict(self, tracklet: PersonTracklet, index: int, others: list[BodyPosition]) -> PersonPrediction:
        """By reading the body, or failing that, by the head's template."""
        image, expected, propagated = self.segment.images[index], tracklet.at(index), tracklet.head_at(index)
        last, limits = min(tracklet.readings, key=lambda other: abs(other - index)), PERSON_FOLLOWING
        if self.segment.is_unchanged(last, index, expected.crop):
            same, body = tracklet.heads[last].moved(np.zeros(2)), tracklet.readings[last]
            need = Need.NONE if body.is_read else Need.SOON
            return PersonPrediction(tracklet, same, same, body if body.is_read else None, 1.0, need)
        position, is_crowded = BodyPosition.of(expected), tracklet.is_crowded(index, others)
        for crop in (expected.crop, crop_under_face(position.face, position.width)) * expected.is_read:
            body = read_among(self.reader, image, crop, others)
            if not tracklet.continues_as(body, index, image, others, self.reader.thresholds):
                continue
            if difference(appearance := appearance_of(image, body), tracklet.appearance) < APPEARANCE.someone_else:
                # Beside another head the readings could drift over to it, so there the head does not follow them.
                head, box = propagated.seen.moved((face_centre(body.points) - position.face) * (not is_crowded))
                head = head._replace(width=head.width * (body.width / expected.width) ** limits.growth_power)
                is_doubtful = is_crowded or propagated.misses or _is_away(body) != _is_away(expected)
                need = Need.SOON if is_doubtful else Need.NONE
                if is_crowded and match_template(image, propagated)[0] < limits.still_there:
                    need = Need.NOW
                need = max(need, self._need_of_arms(image, body, expected))
                corrected = propagated._replace(seen=Candidate(head, box))
                return PersonPrediction(tracklet, propagated, corrected, body, 1.0, need, appearance)
        correlation, shift = match_template(image, propagated)
        need = Need.SOON if correlation > limits.unchanged and not expected.is_read else Need.NOW
        corrected = propagated.moved(shift * (correlation > limits.still_there))
        return PersonPrediction(tracklet, propagated, corrected, None, correlation, need)

    def _need_of_arms(self, image: Image, body: BodyReading, expected: BodyReading) -> Need:
        """A moving arm with no skin at its end needs the detector, which sees hands in gloves or under gaze markers."""
        ends, neck, limits = arm_ends(body.points), middle(body.points, SHOULDERS), PERSON_FOLLOWING
        motion = length(ends - arm_ends(expected.points) - neck + middle(expected.points, SHOULDERS))
        moves = motion > limits.arm_motion * body.width
        moves &= depth_inside(ends, image.size) > limits.arm_inside * body.width
        if moves.any():
            moves &= skin_share(image, body, face_colour(image, body, self.reader.thresholds)) < limits.little_skin
        is_raised = ends[:, 1] < neck[1] + limits.raised_arm * body.width
        return Need.NOW if (moves & is_raised).any() else Need.SOON if moves.any() else Need.NONE

    def _add_detected(
        self, prediction: PersonPrediction, seen: Candidate, index: int, others: list[BodyPosition]
    ) -> None:
        image, body, limits = self.segment.images[index], prediction.body, PERSON_FOLLOWING
        if not seen.head.score:  # the box is there, so the head is bowed, covered or cut off where it was
            seen = seen._replace(head=prediction.corrected.seen.head._replace(score=0.0))
        has_head = seen.head.score > self.scores.likely_head
        if body is None or (has_head and not is_own(body, seen, others, image, self.reader.thresholds)):
            crops = limits.lost_body_crops if prediction.tracklet.at(index).is_read else limits.unread_body_crops
            body = read_candidate(self.reader, image, seen, others, crops)
        self._add(prediction, index, *self._confirmed(image, seen, body))

    def _confirmed(self, image: Image, seen: Candidate, body: BodyReading | None) -> tuple[BodyReading, HeadState]:
        """The body and head of someone whom a survey has just detected. Where one is missing, the other gives it."""
        if body is not None and not seen.head.score:
            seen = seen._replace(
                head=seen.head._replace(centre=face_centre(body.points), width=HEAD_WIDTH * body.width)
            )
        head = HeadState(
            seen, template_of(image, seen), image.time_s, True, face_score(self.face_detector, image, seen)
        )
        return body or stand_in_for(seen), head

    def _add_undetected(
        self, prediction: PersonPrediction, index: int, surveyed: bool, taken: list[BodyPosition]
    ) -> bool:
        """Keep someone whom no survey saw on this image, if their body or their template shows that they are there."""
        image, known, body = self.segment.images[index], prediction.corrected, prediction.body
        (head, box), limits = known.seen, PERSON_FOLLOWING
        if surveyed:
            missed = Candidate(head._replace(score=min(head.score, MISSED)), box * (1, 1, 1, 1, 0))
            known = known._replace(seen=missed, surveyed=True, misses=known.misses + 1)
        is_taken = any(math.dist(head.centre, other.face) < DUPLICATES.one_head * head.width for other in taken)
        if is_taken or known.misses >= limits.most_misses:
            return False
        if body is not None:
            template = known.template if prediction.need else template_of(image, known.seen)
            known = known._replace(template=template, confirmed_at=image.time_s)
        else:
            body = stand_in_for(known.seen)
            if (
                prediction.correlation < limits.still_there
                or abs(image.time_s - known.confirmed_at) > limits.unconfirmed_s
                # Beyond the image its edge is repeated, and that always matches.
                or depth_inside(followed_part(known.seen, image.size)[0], image.size) < 0
                or difference(appearance_of(image, body), prediction.tracklet.appearance) > APPEARANCE.someone_else
            ):
                return False
        self._add(prediction, index, body, known)
        return True

    def _find_last(self, tracklet: PersonTracklet, seen: int, gone: int, others_at: PositionsAt) -> None:
        """Extend a tracklet to the last image on which the person is there, by bisection."""
        while abs(gone - seen) > 1:
            others = others_at(half := (seen + gone) // 2)
            is_there = self._add_undetected(self._predict(tracklet, half, others), half, False, others)
            seen, gone = (half, gone) if is_there else (seen, half)

    def _add(self, prediction: PersonPrediction, index: int, body: BodyReading, head: HeadState) -> None:
        appearance = prediction.appearance if body is prediction.body else None
        if appearance is None:
            appearance = appearance_of(self.segment.images[index], body)
        prediction.tracklet.add(index, body, appearance)
        prediction.tracklet.heads[index] = head


def positions_of(tracklets: list[PersonTracklet], index: int) -> list[BodyPosition]:
    return [tracklet.head_position(index) for tracklet in tracklets if tracklet.covers(index)]


def _others(positions: dict[int, BodyPosition], tracklet_id: int, bystanders: list[BodyPosition]) -> list[BodyPosition]:
    """Everyone but one tracklet's person, and any who are on that person's very head."""
    own = positions[tracklet_id]
    others = [*bystanders, *(position for other, position in positions.items() if other != tracklet_id)]
    return [other for other in others if math.dist(other.face, own.face) > DUPLICATES.one_head * HEAD_WIDTH * own.width]


def _is_away(body: BodyReading) -> bool:
    return bool(facing_of(body.points[None], np.array([body.width]))[0] == Facing.AWAY)
