"""Following a click through the images, in the way of the run's method."""

from collections.abc import Iterator

from handspan.model.geometry import Array
from handspan.model.settings import Settings
from handspan.model.tracks import Part
from handspan.tracking.observe.methods import method_for
from handspan.video.cache import ImageCache


def follow_answer(
    settings: Settings, images: ImageCache, part: Part, point: Array, size: float, faces: Array
) -> Iterator[tuple[Array, float]]:
    """Where a `point` on a part of `size` pixels goes, and how far to trust that, 0 to 1, until it is lost.

    `faces` are the person's face rows, from the frame of the click onward or backward. It gives the later ones' points.
    """
    return method_for(settings).follow_click(images.get, part, point, size, faces)
