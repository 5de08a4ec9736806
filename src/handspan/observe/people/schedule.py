"""When the picture gives reason to call the person detector, which costs as much as twenty readings of a body."""

from dataclasses import dataclass, field
from enum import IntEnum

import cv2
import numpy as np

from handspan.model.geometry import Array
from handspan.observe.shots import Stretch
from handspan.video.picture import Picture

SHORTEST_S, WORN_S, WATCHFUL_S, WEARY_S, LONGEST_S = 0.3, 0.7, 1.2, 8.0, 12.0  # between surveys
NEW_VIEW = 0.15  # of the picture, swept since the last survey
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
    thorough_at: float = 0.0
    swept: float = 0.0
    restless: float = -1.0
    has_own_hands: bool = False  # the last survey saw the wearer's
    patience_s: float = SHORTEST_S  # with change that no track explains
    thumbnail: list[list[int]] = field(default_factory=list)  # of the picture last surveyed

    def note_motion(self, stretch: Stretch, start: int, end: int) -> None:
        self.swept += stretch.swept(start, end)

    def is_due(self, picture: Picture, need: Need, explained: list[Array], head_worn: bool) -> bool:
        """`explained` are the boxes in which change is expected."""
        waited = picture.time_s - self.surveyed_at
        if need == Need.NOW and waited > SHORTEST_S / 3:
            return True
        if waited < SHORTEST_S:
            return False
        # The wearer's hands come without warning, and nothing else follows those that have no landmarks.
        if (head_worn and (self.has_own_hands or waited > WORN_S)) or self.swept > NEW_VIEW:
            return True
        if waited > (WATCHFUL_S if need else LONGEST_S):
            return True
        return waited > self.patience_s and self._unexplained(picture, explained) > NEWCOMER_AREA

    def note_survey(self, picture: Picture, found_someone: bool) -> None:
        """Leaves and screens change all the time, so each survey in vain doubles the wait for the next."""
        self.patience_s = SHORTEST_S if found_someone else min(2 * self.patience_s, WEARY_S)
        self.surveyed_at, self.swept, self.thumbnail = picture.time_s, 0.0, _thumbnail(picture)[0].tolist()

    def wants_thorough(self, picture: Picture) -> bool:
        """Now and then the detector gets all the pixels that it can use, to find those far away."""
        if is_due := picture.time_s - self.thorough_at > THOROUGH_S and self._unexplained(picture, []) > 0:
            self.thorough_at = picture.time_s
        return is_due

    def _unexplained(self, picture: Picture, explained: list[Array]) -> float:
        now, step = _thumbnail(picture)
        change = now - np.array(self.thumbnail, float)
        changed = (np.abs(change - np.median(change)) > CHANGED).astype(np.uint8)
        for box in explained:
            left, top, right, bottom = np.maximum(box[:4] / step + (0, 0, 1, 1), 0).astype(int)
            changed[top:bottom, left:right] = 0
        areas = cv2.connectedComponentsWithStats(changed)[2][1:, cv2.CC_STAT_AREA]
        return float(areas.max(initial=0) * step**2)


def _thumbnail(picture: Picture) -> tuple[Array, int]:
    level = ((max(picture.size) - 1) // THUMBNAIL_SIDE).bit_length()
    return picture.grey(level), 2**level
