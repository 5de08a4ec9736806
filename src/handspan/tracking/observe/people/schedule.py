"""When to survey. A survey costs as much as twenty readings of a body, so it needs a reason."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Annotated, NamedTuple

import cv2
import numpy as np

from handspan.model.geometry import Array
from handspan.tracking.observe.shots import SHOTS, Segment, thumbnail_level
from handspan.video.image import Image


class SurveyScheduleParameters(NamedTuple):
    """When the person detector runs."""

    shortest_s: Annotated[float, "Least time between surveys of the whole image"] = 0.3
    # Just under 0.1, which decides whether three frames at 30 a second are enough.
    urgent_s: Annotated[float, "Least time between surveys while someone is about to be lost"] = 0.3 / 3
    frequent_s: Annotated[float, "Time between surveys with a head-worn camera, or after someone was lost"] = 0.7
    watchful_s: Annotated[float, "Time between surveys of those who are unread, turning or close to another"] = 1.2
    longest_s: Annotated[float, "Time between surveys with no other reason"] = 12.0
    thorough_s: Annotated[float, "Least time between surveys at the largest scale, for people far away"] = 4.0
    awaited_s: Annotated[float, "How long someone who was lost is expected back"] = 5.0
    new_view: Annotated[float, "Camera motion that calls for a survey, as a share of the image"] = 0.15
    backoff: Annotated[float, "Factor by which unexplained change waits longer after each survey in vain"] = 3
    longest_backoff_s: Annotated[float, "Longest that unexplained change waits for a survey"] = 6.0
    ignored_surveys: Annotated[int, "Surveys for which a place that has changed is then ignored"] = 4
    ignored_side: Annotated[int, "Side of the square ignored around each changed pixel, in thumbnail pixels"] = 5
    thumbnail_side: Annotated[int, "Longest side of the thumbnail in which change is sought, in pixels"] = 160
    changed: Annotated[float, "Difference from the last survey above which a pixel has changed, in grey levels"] = 14
    newcomer_area: Annotated[float, "Least changed area that may be a new head and shoulders, in image pixels"] = 600


SURVEY_SCHEDULE = SurveyScheduleParameters()
NEVER, NOTHING = -1e9, np.zeros(0, np.int16)


class Need(IntEnum):
    """How much those who are followed need a survey."""

    NONE = 0  # the body network reads them all
    SOON = 1  # some are followed by their head's template alone
    NOW = 2  # some are about to be lost


@dataclass
class SurveySchedule:
    """Fields that end in `_at` are times on the video's clock, in seconds."""

    surveyed_at: float = 0.0  # the whole image
    region_surveyed_at: float = 0.0  # only those who are followed
    needed_at: float = NEVER
    thorough_at: float = 0.0
    lost_at: float = NEVER
    swept: float = 0.0  # the camera's motion since the last survey, as a share of the image
    restlessness: float = -1.0  # see `Segment.restlessness`
    has_own_hands: bool = False  # the last survey saw the wearer's
    backoff_s: float = SURVEY_SCHEDULE.shortest_s  # how long change that no tracklet explains must wait
    occupied: list[list[float]] = field(default_factory=list)  # the boxes in which people were at the last survey
    thumbnail: Array = field(default_factory=lambda: NOTHING)  # of the image last surveyed
    ignored: Array = field(default_factory=lambda: NOTHING)  # for each of its pixels, for how many more surveys

    def __post_init__(self) -> None:
        self.thumbnail, self.ignored = np.array(self.thumbnail, np.int16), np.array(self.ignored, np.int16)

    def is_needed(self, image: Image, need: Need) -> bool:
        """By those who are followed. A need that was noted and had to wait still counts."""
        last = max(self.surveyed_at, self.region_surveyed_at)
        wait_s = SURVEY_SCHEDULE.urgent_s if need == Need.NOW else SURVEY_SCHEDULE.watchful_s
        return self.needed_at > last and image.time_s - last > wait_s

    def is_due(self, image: Image, explained: list[Array], head_worn: bool) -> bool:
        """For the whole image. `explained` are the boxes in which change is expected."""
        waited, limits = image.time_s - self.surveyed_at, SURVEY_SCHEDULE
        if waited < limits.shortest_s:
            return False
        # The wearer's hands come without warning, and nothing else follows those that have no landmarks.
        if (head_worn and self.has_own_hands) or self.swept > limits.new_view:
            return True
        # Whoever comes out from behind another does so where change is expected.
        if waited > limits.frequent_s and (head_worn or image.time_s - self.lost_at < limits.awaited_s):
            return True
        if waited > limits.longest_s:
            return True
        return waited > self.backoff_s and self._has_unexplained_change(image, explained)

    def is_frozen(self, image: Image) -> bool:
        """Since the last survey."""
        now = _thumbnail(image)[0]
        return self.thumbnail.shape == now.shape and np.abs(now - self.thumbnail).max() <= SHOTS.noise

    def claim_thorough(self, image: Image) -> bool:
        """Whether a survey at the largest scale is due. If so it is noted, and the caller must make it."""
        if is_due := image.time_s - self.thorough_at > SURVEY_SCHEDULE.thorough_s:
            self.thorough_at = image.time_s
        return is_due

    def note_need(self, image: Image, need: Need) -> None:
        if need:
            self.needed_at = image.time_s

    def note_motion(self, segment: Segment, start: int, end: int) -> None:
        self.swept += segment.swept(start, end)

    def note_cut(self) -> None:
        self.thumbnail, self.backoff_s, self.lost_at = NOTHING, SURVEY_SCHEDULE.frequent_s, NEVER

    def note_survey(self, image: Image, explained: list[Array]) -> None:
        """Leaves and screens change all the time, so places that have changed are ignored for a while."""
        thumbnail, limits = _thumbnail(image)[0], SURVEY_SCHEDULE
        ignored = np.zeros_like(thumbnail, int)
        if self.thumbnail.size:
            changed = cv2.dilate(self._changed(image, explained), np.ones((limits.ignored_side,) * 2))
            ignored = np.maximum(self.ignored - 1, limits.ignored_surveys * changed)
            if self._has_unexplained_change(image, explained):
                self.backoff_s = min(limits.backoff * self.backoff_s, limits.longest_backoff_s)
            elif image.time_s - self.surveyed_at > limits.longest_backoff_s:
                self.backoff_s = limits.frequent_s
        self.surveyed_at, self.swept = image.time_s, 0.0
        self.thumbnail, self.ignored = thumbnail.astype(np.int16), ignored
        self.occupied = [box.tolist() for box in explained]

    def note_newcomer(self) -> None:
        self.backoff_s = SURVEY_SCHEDULE.shortest_s

    def note_loss(self, image: Image) -> None:
        self.backoff_s, self.lost_at = SURVEY_SCHEDULE.shortest_s, image.time_s

    def _has_unexplained_change(self, image: Image, explained: list[Array]) -> bool:
        changed = self._changed(image, explained) * (self.ignored == 0)
        areas = cv2.connectedComponentsWithStats(changed)[2][1:, cv2.CC_STAT_AREA]
        return bool(areas.max(initial=0) * _thumbnail(image)[1] ** 2 > SURVEY_SCHEDULE.newcomer_area)

    def _changed(self, image: Image, explained: list[Array]) -> Array:
        """A mask of the thumbnail, leaving out a change of exposure and the places where people are or were."""
        now, step = _thumbnail(image)
        change = now - self.thumbnail
        changed = (np.abs(change - np.median(change[::2, ::2])) > SURVEY_SCHEDULE.changed).astype(np.uint8)
        for box in [*explained, *map(np.array, self.occupied * bool(explained))]:
            left, top, right, bottom = np.maximum(box[:4] / step + (0, 0, 1, 1), 0).astype(int)
            changed[top:bottom, left:right] = 0
        return changed


def _thumbnail(image: Image) -> tuple[Array, int]:
    """With the factor by which it is smaller than the image."""
    level = thumbnail_level(image, SURVEY_SCHEDULE.thumbnail_side)
    return image.grey(level), 2**level
