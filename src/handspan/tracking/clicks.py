"""Following a click through the images, in the way of the run's method."""

from collections.abc import Iterator

from handspan.model.geometry import Array
from handspan.model.settings import Settings
from handspan.model.tracks import HANDS, Part
from handspan.tracking.observe.clicks import follow_click
from handspan.video.cache import ImageCache


def follow_answer(
    settings: Settings, images: ImageCache, part: Part, point: Array, size: float, faces: Array
) -> Iterator[tuple[Array, float]]:
    """The point on each frame after the first of `faces`, its person's face rows, and how far to trust it."""
    frame = int(faces["frame"][0])
    if settings.paper and part in HANDS:
        from handspan.tracking.observe.published.finder import track_from_click

        # As published, a method goes on from each answer, and never back.
        is_forward = faces["frame"][-1] > frame
        return track_from_click(settings, images.get, faces if is_forward else faces[:0], part - Part.LEFT_HAND, point)
    return follow_click(images.get, frame, point, size, faces["frame"][1:].tolist())
