"""When the image gives reason to call the person detector, which costs as much as twenty readings of a body."""

from dataclasses import dataclass, field
from enum import IntEnum

import cv2
import numpy as np

from handspan.model.geometry import Array
from handspan.tracking.observe.shots import NOISE, Stretch
from handspan.video.image import Image

SHORTEST_S, WORN_S, WATCHFUL_S, WEARY_S, LONGEST_S = 0.3, 0.7, 1.2, 6.0, 12.0  # between surveys
AWAITED_S = 5.0  # how long someone who was lost is expected back
NEVER, NOTHING = -1e9, np.zeros(0, np.int16)
HABIT = 4  # surveys for which a place that changed in vain is not heeded
NEW_VIEW = 0.15  # of the image, swept since the last survey
THUMBNAIL_SIDE, CHANGED = 160, 14  # pixels at most; grey levels
NEWCOMER_AREA = 600  # pixels: the head and shoulders of the smallest person who counts
THOROUGH_S = 4.0


class Need(IntEnum):
    """How much those who are followed need the detector."""

    NONE = 0  # the body network reads them all
    SOON = 1  # some are held by their look alone
    NOW = 2  # some are about to be lost


@dataclass
class Schedule:
    surveyed_at: float = 0.0
    looked_at: float = 0.0  # at those who are followed, if not at the whole image
    needed_at: float = NEVER
    thorough_at: float = 0.0
    swept: float = 0.0
    restless: float = -1.0
    has_own_hands: bool = False  # the last survey saw the wearer's
    patience_s: float = SHORTEST_S  # with change that no track explains
    lost_at: float = NEVER
    occupied: list[list[float]] = field(default_factory=list)  # the boxes in which people were at the last survey
    thumbnail: Array = field(default_factory=lambda: NOTHING)  # of the image last surveyed
    habits: Array = field(default_factory=lambda: NOTHING)  # for each of its pixels, the surveys left of `HABIT`

    def __post_init__(self) -> None:
        self.thumbnail, self.habits = np.array(self.thumbnail, np.int16), np.array(self.habits, np.int16)

    def note_motion(self, stretch: Stretch, start: int, end: int) -> None:
        self.swept += stretch.swept(start, end)

    def is_needed(self, image: Image, need: Need) -> bool:
        """By those who are followed. A need that has to wait is not forgotten."""
        self.needed_at, looked_at = image.time_s if need else self.needed_at, max(self.surveyed_at, self.looked_at)
        wait_s = SHORTEST_S / 3 if need == Need.NOW else WATCHFUL_S
        return self.needed_at > looked_at and image.time_s - looked_at > wait_s

    def is_due(self, image: Image, explained: list[Array], head_worn: bool) -> bool:
        """For the whole image. `explained` are the boxes in which change is expected."""
        waited = image.time_s - self.surveyed_at
        if waited < SHORTEST_S:
            return False
        # The wearer's hands come without warning, and nothing else follows those that have no landmarks.
        if (head_worn and self.has_own_hands) or self.swept > NEW_VIEW:
            return True
        # Whoever comes out from behind another does so where change is expected.
        if waited > WORN_S and (head_worn or image.time_s - self.lost_at < AWAITED_S):
            return True
        if waited > LONGEST_S:
            return True
        return waited > self.patience_s and self._has_news(image, explained)

    def note_cut(self) -> None:
        self.thumbnail, self.patience_s, self.lost_at = NOTHING, WORN_S, NEVER

    def note_survey(self, image: Image, explained: list[Array]) -> None:
        """Leaves and screens change all the time, so such places are soon not heeded."""
        thumbnail = _thumbnail(image)[0]
        habits = np.zeros_like(thumbnail, int)
        if self.thumbnail.size:
            changed = cv2.dilate(self._changed(image, explained), np.ones((5, 5)))
            habits = np.maximum(self.habits - 1, HABIT * changed)
            if self._has_news(image, explained):
                self.patience_s = min(3 * self.patience_s, WEARY_S)
            elif image.time_s - self.surveyed_at > WEARY_S:
                self.patience_s = WORN_S
        self.surveyed_at, self.swept = image.time_s, 0.0
        self.thumbnail, self.habits = thumbnail.astype(np.int16), habits
        self.occupied = [box.tolist() for box in explained]

    def note_newcomer(self) -> None:
        self.patience_s = SHORTEST_S

    def note_loss(self, image: Image) -> None:
        self.patience_s, self.lost_at = SHORTEST_S, image.time_s

    def wants_thorough(self, image: Image) -> bool:
        """Now and then the detector gets all the pixels that it can use, to find those far away."""
        if is_due := image.time_s - self.thorough_at > THOROUGH_S:
            self.thorough_at = image.time_s
        return is_due

    def is_frozen(self, image: Image) -> bool:
        """Since the last survey."""
        now = _thumbnail(image)[0]
        return self.thumbnail.shape == now.shape and np.abs(now - self.thumbnail).max() <= NOISE

    def _has_news(self, image: Image, explained: list[Array]) -> bool:
        changed = self._changed(image, explained) * (self.habits == 0)
        areas = cv2.connectedComponentsWithStats(changed)[2][1:, cv2.CC_STAT_AREA]
        return bool(areas.max(initial=0) * _thumbnail(image)[1] ** 2 > NEWCOMER_AREA)

    def _changed(self, image: Image, explained: list[Array]) -> Array:
        now, step = _thumbnail(image)
        change = now - self.thumbnail
        changed = (np.abs(change - np.median(change[::2, ::2])) > CHANGED).astype(np.uint8)
        for box in [*explained, *map(np.array, self.occupied * bool(explained))]:
            left, top, right, bottom = np.maximum(box[:4] / step + (0, 0, 1, 1), 0).astype(int)
            changed[top:bottom, left:right] = 0
        return changed


def _thumbnail(image: Image) -> tuple[Array, int]:
    level = ((max(image.size) - 1) // THUMBNAIL_SIDE).bit_length()
    return image.grey(level), 2**level
