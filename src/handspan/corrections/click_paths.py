"""Where a clicked point is on the frames before and after the click."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from handspan.corrections.parameters import CLICK_PATHS
from handspan.model.answers import CLICK_PATH, Answer
from handspan.model.geometry import Array
from handspan.model.settings import Settings
from handspan.model.tracks import Part
from handspan.model.uncertain import Sighting

if TYPE_CHECKING:
    from handspan.video.cache import ImageCache

Positions = Iterator[tuple[Array, float]]  # for each frame in turn: a point in pixels, and the trust in it from 0 to 1
FollowClick = Callable[[Array, float, Array], Positions]  # see `ClickFollower.follow`


@dataclass
class ClickFollower:
    """Follows the click of one answer. The callables are costly, and most answers need none of them."""

    answer: Answer
    stored: Array  # the path found when this answer was first applied, as `CLICK_PATH` rows; empty for a new answer
    settings: Settings
    most_frames: int  # each way
    images: Callable[[], ImageCache | None]
    sightings: Callable[[], list[Sighting]]  # possible people who have no track
    heads: Callable[[], Array]  # the evidence's table of that name
    _followed: list[Array] = field(default_factory=list, init=False)

    @property
    def new_path(self) -> Array:
        """The `CLICK_PATH` rows that have been found in the images, to store with the answer."""
        return np.array(self._followed, CLICK_PATH)

    def follow(self, point: Array, face_width: float, faces: Array) -> Positions:
        """Go one way from the click, until the point is lost.

        `faces` are the person's face rows from the click's frame outward. Positions begin with the second of them.
        """
        if self.answer.part == "face" and (sighting := self._sighting_at(point)):
            yield from self._along_sighting(sighting, point, faces["frame"])
            return
        faces = faces[: 1 + self.most_frames]
        if len(self.stored):
            yield from self._as_stored(faces["frame"][1:].tolist())
        elif len(faces) > 1 and (images := self.images()):
            yield from self._through_images(images, point, face_width, faces)

    def _sighting_at(self, point: Array) -> Sighting | None:
        frame = self.answer.frame
        for sighting in self.sightings():
            if sighting.tracks and sighting.first <= frame <= sighting.last:
                centres, widths, _ = sighting.path(self.heads(), np.array([frame]))
                if math.dist(centres[0], point) < CLICK_PATHS.head_reach * widths[0]:
                    return sighting
        return None

    def _along_sighting(self, sighting: Sighting, point: Array, frames: Array) -> Positions:
        """The tracker followed this head already, but was too unsure of it to count it as a person."""
        centres = sighting.path(self.heads(), frames[(frames >= sighting.first) & (frames <= sighting.last)])[0]
        return ((centre + point - centres[0], CLICK_PATHS.head_trust) for centre in centres[1:])

    def _as_stored(self, frames: list[int]) -> Positions:
        by_frame = {int(row["frame"]): row for row in self.stored}
        for frame in frames:
            if frame not in by_frame:
                return
            yield by_frame[frame]["point"], float(by_frame[frame]["trust"])

    def _through_images(self, images: ImageCache, point: Array, face_width: float, faces: Array) -> Positions:
        from handspan.tracking.clicks import follow_answer

        found = follow_answer(self.settings, images, Part[str(self.answer.part).upper()], point, face_width, faces)
        for frame, (position, trust) in zip(faces["frame"][1:].tolist(), found, strict=False):
            # Rounded as it will be stored, so that applying the answer again gives the same rows.
            self._followed.append(row := np.array((frame, position, trust), CLICK_PATH))
            yield row["point"], float(row["trust"])
