"""The overlay video."""

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from handspan.export.overlay import draw_tracks
from handspan.model.geometry import Array
from handspan.model.tracks import TRACK, NameOf
from handspan.video.picture import Picture
from handspan.video.source import Source
from handspan.video.writing import write_video

STILLS_FPS = 1.0


def render(
    path: Path,
    source: Source,
    frames: range,
    blocks: Iterator[tuple[range, Array]],
    name_of: NameOf,
    paint: Callable[[Picture, Array], Array] | None,
    progress: Callable[[int], None],
) -> None:
    times = np.arange(len(source.times)) / STILLS_FPS if np.isnan(source.times[0]) else source.times
    fps = 1 / float(np.median(np.diff(times))) if len(times) > 1 else STILLS_FPS

    def drawn() -> Iterator[tuple[float, Array]]:
        block, rows = range(0), np.zeros(0, TRACK)
        with closing(source.pictures(frames.start, frames.stop)) as pictures:
            for picture in pictures:
                while picture.frame not in block:
                    block, rows = next(blocks)
                here = rows[rows["frame"] == picture.frame]
                rgb = paint(picture, here) if paint else picture.rgb()
                draw_tracks(rgb, here, name_of)
                progress(picture.frame + 1 - frames.start)
                yield float(times[picture.frame]), rgb

    write_video(path, drawn(), source.size, fps, None if source.path.is_dir() else source.path)
