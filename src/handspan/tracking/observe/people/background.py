"""The people finder for live use. Surveys run on a background thread, and images in real time never wait for one."""

import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Annotated, NamedTuple

from handspan.model.geometry import Array
from handspan.model.skeleton import HEAD_WIDTH
from handspan.networks.body import BodyReader
from handspan.networks.people import Head, PersonDetector
from handspan.tracking.observe.bodies import SegmentBodies
from handspan.tracking.observe.body_tracklets import BodyPosition
from handspan.tracking.observe.flow import propagate
from handspan.tracking.observe.pace import LIVE
from handspan.tracking.observe.people.candidates import Candidate, box_under
from handspan.tracking.observe.people.finder import PeopleFinder
from handspan.tracking.observe.people.schedule import Need
from handspan.tracking.observe.people.surveys import Survey, survey
from handspan.tracking.observe.people.tracklets import PersonTracklet, flow_points_of
from handspan.tracking.observe.search import Searcher
from handspan.tracking.observe.shots import Segment, may_be_head_worn
from handspan.video.image import Image


class LiveSurveyParameters(NamedTuple):
    """When live tracking runs the person detector."""

    every_s: Annotated[float, "Time between surveys with no other reason"] = 0.9
    delay_s: Annotated[float, "Age at which a survey is used, even if ready sooner, for repeatable results"] = 0.6
    stale_s: Annotated[float, "Age at which a survey that is not ready is dropped"] = 4.0


LIVE_SURVEYS = LiveSurveyParameters()


class _PendingSurvey(NamedTuple):
    result: Future[Survey]
    since: Segment  # the images from the one surveyed on
    began: float  # by `time.monotonic`


class BackgroundFinder(PeopleFinder):
    def __init__(self, detector: PersonDetector, reader: BodyReader, searcher: Searcher) -> None:
        super().__init__(detector, searcher.face_detector, reader, LIVE)
        self._searcher, self._thread = searcher, ThreadPoolExecutor(1)
        self._pending: _PendingSurvey | None = None
        self._is_first, self._misses_someone, self._turn, self._searched_at = True, False, 0, 0.0

    def find(self, segment: Segment) -> SegmentBodies:
        if pending := self._pending:
            if segment.continues and segment.times[0] - pending.since.times[0] < LIVE_SURVEYS.stale_s:
                for image, camera in zip(segment.images[1:], segment.cameras[1:], strict=True):
                    pending.since.append(image, camera)
            else:
                pending.result.cancel()
                self._pending = None
        found = super().find(segment)
        present = found.at(segment.last)
        self._misses_someone |= len(present) < len(found.tracklets)
        # The detector's hands would come too late, so palms are sought a piece of the image at a time.
        head_worn = self._schedule.restlessness >= 0 and may_be_head_worn(self._schedule.restlessness)
        is_due = head_worn or not present or segment.times[-1] - self._searched_at > LIVE.search_s
        if is_due and not self._searcher.faces_only:
            self._turn, self._searched_at = self._turn + 1, segment.times[-1]
            seeds = self._searcher.some_hands(segment.images[-1], self._turn, not present, head_worn)
            found.hand_seeds.setdefault(segment.last, []).extend(seeds)
        return found

    def _first_survey(self, segment: Segment) -> Survey:
        """Only the very first image waits for a survey. After a cut, faces must do until one is ready."""
        is_first, self._is_first, self._misses_someone = self._is_first, False, not self._is_first
        return super()._first_survey(segment) if is_first else Survey(self._between_surveys(segment, 0), [])

    def _between_surveys(self, segment: Segment, index: int) -> list[Candidate]:
        faces = self._searcher.sure_faces(segment.images[index]) if self._misses_someone else []
        box_side = self._searcher.face_detector.box_side
        heads = [Head(face.centre, HEAD_WIDTH * face.side / box_side, face.score) for face in faces]
        return [Candidate(head, box_under(head)) for head in heads]

    def _survey_past(self, image: Image, region: Array, bystanders: list[BodyPosition]) -> None:
        """None is made, since the newest image would have to wait for it."""

    def _survey_if_due(self, segment: Segment, index: int, need: Need, present: list[PersonTracklet]) -> Survey | None:
        if index < segment.last:
            return None
        image, found = segment.images[index], self._collect(segment)
        is_due = need or self._misses_someone or image.time_s - self._schedule.surveyed_at > LIVE_SURVEYS.every_s
        if self._pending is None and is_due:
            thorough = len(present) != 1 and self._schedule.claim_thorough(image)
            result = self._thread.submit(survey, self._detector, image, self._memory.smallest_head, thorough)
            self._pending = _PendingSurvey(result, Segment([image], segment.cameras[-1:], False), time.monotonic())
            self._schedule.surveyed_at = image.time_s
        return found

    def _collect(self, segment: Segment) -> Survey | None:
        """The pending survey if its time has come, with everyone propagated to the newest image."""
        if self._pending is None or segment.times[-1] - self._pending.since.times[0] < LIVE_SURVEYS.delay_s:
            return None
        result, since, began = self._pending
        # Only images that come faster than real time leave anything to wait for.
        if not wait([result], max(LIVE_SURVEYS.delay_s - (time.monotonic() - began), 0)).done:
            return None
        self._pending, self._misses_someone, size = None, False, since.images[0].size
        people = [seen for seen in result.result().people if seen.box[4] or seen.head.score > self._scores.faint_head]
        moved = [seen.moved(propagate(since, 0, since.last, *flow_points_of(seen, size))[-1]) for seen in people]
        self._note_sizes(found := Survey(moved, []))
        return found
