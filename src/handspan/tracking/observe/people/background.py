"""The people finder for live use. The detector works beside the images, which never wait for it in real time."""

import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from handspan.model.geometry import Array
from handspan.model.skeleton import HEAD_WIDTH
from handspan.networks.detectors import FACE_BOX
from handspan.networks.people import Head, PersonDetector
from handspan.networks.runtime import Runtime
from handspan.tracking.observe.bodies import SURE_FACE, Bodies
from handspan.tracking.observe.body_paths import Place
from handspan.tracking.observe.flow import carry
from handspan.tracking.observe.pace import LIVE
from handspan.tracking.observe.people.candidates import Candidate, box_under
from handspan.tracking.observe.people.finder import PeopleFinder
from handspan.tracking.observe.people.paths import PersonPath, flow_marks
from handspan.tracking.observe.people.schedule import Need
from handspan.tracking.observe.people.surveys import Survey, survey
from handspan.tracking.observe.search import Searcher
from handspan.tracking.observe.shots import Stretch, may_be_head_worn
from handspan.video.image import Image

# A survey is used this long after its image, however soon it is ready, so that results do not depend on timing.
DELAY_S = 0.6
EVERY_S = 0.9
STALE_S = 4.0  # on a machine this slow, the survey is dropped


class _UnderWay(NamedTuple):
    result: Future[Survey]
    since: Stretch  # the images from the one surveyed on
    began: float  # on the wall's clock


class BackgroundFinder(PeopleFinder):
    def __init__(self, runtime: Runtime, detector: PersonDetector, by_faces: bool) -> None:
        super().__init__(runtime, detector, LIVE, by_faces)
        self._searcher, self._aside = Searcher(runtime, by_faces), ThreadPoolExecutor(1)
        self._under_way: _UnderWay | None = None
        self._is_first, self._misses_someone, self._turn, self._searched_at = True, False, 0, 0.0

    def find(self, stretch: Stretch) -> Bodies:
        if self._under_way and stretch.continues and stretch.times[0] - self._under_way.since.times[0] < STALE_S:
            for image, camera in zip(stretch.images[1:], stretch.cameras[1:], strict=True):
                self._under_way.since.append(image, camera)
        elif self._under_way:
            self._under_way.result.cancel()
            self._under_way = None
        found = super().find(stretch)
        self._misses_someone |= len(found.at(stretch.last)) < len(found.paths)
        # The detector's hands would come too late, so palms are sought a piece of the image at a time.
        head_worn = self._schedule.restless >= 0 and may_be_head_worn(self._schedule.restless)
        is_due = head_worn or not found.at(stretch.last) or stretch.times[-1] - self._searched_at > LIVE.search_s
        if is_due and not self._searcher.faces_only:
            self._turn, self._searched_at = self._turn + 1, stretch.times[-1]
            spots = self._searcher.some_hands(stretch.images[-1], self._turn, not found.at(stretch.last), head_worn)
            found.spots.setdefault(stretch.last, []).extend(spots)
        return found

    def _first_survey(self, stretch: Stretch) -> Survey:
        """Only the very first image waits. After a cut, faces must do until the detector has looked."""
        is_first, self._is_first, self._misses_someone = self._is_first, False, not self._is_first
        return super()._first_survey(stretch) if is_first else Survey(self._glance(stretch, 0), [])

    def _glance(self, stretch: Stretch, index: int) -> list[Candidate]:
        faces = self._searcher.near_faces(stretch.images[index], SURE_FACE) if self._misses_someone else []
        heads = [Head(face.centre, HEAD_WIDTH * face.side / FACE_BOX, face.score) for face in faces]
        return [Candidate(head, box_under(head)) for head in heads]

    def _look_back(self, image: Image, region: Array, bystanders: list[Place]) -> None:
        """No image waits for the detector."""

    def _survey_if_due(self, stretch: Stretch, index: int, need: Need, present: list[PersonPath]) -> Survey | None:
        if index < stretch.last:
            return None
        image, found = stretch.images[index], self._collect(stretch, present)
        is_due = need or self._misses_someone or image.time_s - self._schedule.surveyed_at > EVERY_S
        if self._under_way is None and is_due:
            thorough = len(present) != 1 and self._schedule.wants_thorough(image)
            result = self._aside.submit(survey, self._detector, image, self._memory.smallest_head, thorough)
            self._under_way = _UnderWay(result, Stretch([image], stretch.cameras[-1:], False), time.monotonic())
            self._schedule.surveyed_at = image.time_s
        return found

    def _collect(self, stretch: Stretch, present: list[PersonPath]) -> Survey | None:
        """The survey under way if it is due, with everyone carried to the newest image."""
        if self._under_way is None or stretch.times[-1] - self._under_way.since.times[0] < DELAY_S:
            return None
        result, since, began = self._under_way
        # Only images that come faster than real time leave anything to wait for.
        if not wait([result], max(DELAY_S - (time.monotonic() - began), 0)).done:
            return None
        self._under_way, self._misses_someone, size = None, False, since.images[0].size
        people = [seen for seen in result.result().people if seen.box[4] or seen.head.score > 0.2]
        found = Survey([seen.moved(carry(since, 0, since.last, *flow_marks(seen, size))[-1]) for seen in people], [])
        self._note_sizes(found)
        return found
