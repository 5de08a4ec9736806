"""Running the patch network on views of a video, which is decoded in order and only where needed."""

from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import groupby

from handspan.learning.surroundings import Surroundings
from handspan.networks.patches import Patches, PatchNetwork
from handspan.video.image import Image
from handspan.video.source import Source

IMAGES_UNDER_WAY = 12


def described(
    source: Source, views: Iterable[Surroundings], network: PatchNetwork, pool: ThreadPoolExecutor
) -> Generator[tuple[Surroundings, Patches]]:
    """By frame. A view whose frame cannot be decoded is left out."""

    def describe(shown: tuple[Surroundings, Image]) -> tuple[Surroundings, Patches]:
        view, image = shown
        return view, network.describe(image, view.crop, view.shown)

    with closing(_with_images(source, sorted(set(views)))) as images:
        yield from pool.map(describe, images, buffersize=IMAGES_UNDER_WAY)


def _with_images(source: Source, views: list[Surroundings]) -> Generator[tuple[Surroundings, Image]]:
    on_frame = {frame: list(own) for frame, own in groupby(views, lambda view: view.frame)}
    spans: list[list[int]] = []
    for frame in on_frame:
        if spans and source.cheap_start(frame) <= spans[-1][1]:
            spans[-1][1] = frame + 1
        else:
            spans.append([frame, frame + 1])
    for start, stop in spans:
        with closing(source.images(start, stop, rough=True)) as images:
            yield from ((view, image) for image in images for view in on_frame.get(image.frame, ()))
