"""The overlay video."""

import os
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from handspan.export.masks import Masks
from handspan.export.overlay import draw_gaze, draw_tracks
from handspan.files.writing import atomic
from handspan.model.errors import HandspanError
from handspan.model.gaze import GazeMark
from handspan.model.geometry import Array
from handspan.model.progress import Progress
from handspan.model.tracks import TRACK, Part, person_name
from handspan.networks import weights
from handspan.networks.detr import Detr
from handspan.networks.runtime import shared_runtime
from handspan.observe.people.every_head import every_head
from handspan.observe.pipeline import chunk_length
from handspan.observe.published.painting import Painter
from handspan.observe.search import Searcher
from handspan.observe.shots import ShotFinder
from handspan.video.source import Source
from handspan.video.writing import write_video

if TYPE_CHECKING:
    from handspan.engine.run import Run

STILLS_FPS = 1.0


def render_run(
    run: "Run",
    path: Path,
    show: str | None,
    mask_faces: bool,
    sound: bool,
    models: Path | None,
    force: bool,
    progress: Progress,
) -> None:
    if path.suffix.lower() != ".mp4":
        raise HandspanError(f"{path}: overlays are written as MP4. End the name in .mp4.")
    if show not in (None, "mask", "support"):
        raise HandspanError(f"--show {show} is unknown. Choose from: mask, support.")
    paint = Painter(run.settings, show) if show else None
    source, looking, sheet = run.source(), run.ledger.looking, run.ledger.sheet
    run.warn_if_unfinished()
    times = np.arange(len(source.times)) / STILLS_FPS if np.isnan(source.times[0]) else source.times
    fps = 1 / float(np.median(np.diff(times))) if len(times) > 1 else STILLS_FPS
    # A name gives a person away as surely as a face.
    name_of = person_name if mask_faces else sheet.roster.name_of

    def drawn(masks: Masks | None) -> Iterator[tuple[float, Array]]:
        blocks, block, rows, marks = run.blocks(), range(0), np.zeros(0, TRACK), dict[int, GazeMark]()
        with closing(source.pictures(sheet.frames.start, sheet.frames.stop)) as pictures:
            for picture in pictures:
                while picture.frame not in block:
                    block, rows = next(blocks)
                    marks = looking.marks(block, name_of) if looking else {}
                here = rows[rows["frame"] == picture.frame]
                rgb = paint(picture, here) if paint else picture.rgb()
                if masks:
                    masks.draw(rgb, picture.frame)
                draw_tracks(rgb, here, name_of)
                if picture.frame in marks:
                    draw_gaze(rgb, marks[picture.frame])
                progress("Rendering", picture.frame + 1 - sheet.frames.start, len(sheet.frames))
                yield float(times[picture.frame]), rgb

    with atomic(path, force, [*run.inputs(), source.path]) as scratch:
        masks = (
            Masks(heads_to_mask(run, source, sheet.frames, _networks(models, progress), progress), times)
            if mask_faces
            else None
        )
        write_video(scratch, drawn(masks), source.size, fps, source.reels if sound else ())


def _networks(models: Path | None, progress: Progress) -> Path:
    try:
        return weights.locate(models, "people", progress)
    except weights.NoDetectorError:
        raise HandspanError(
            "--mask-faces needs the person detector, or it would leave heads bare, and that is not to be had here. "
            "Run `handspan models DIR` on a connected machine, copy DIR here and give --models DIR."
        ) from None


def heads_to_mask(run: "Run", source: Source, frames: range, folder: Path, progress: Progress) -> Array:
    """Rows of frame, x, y and width: all tracked faces, ignored or not, and all that a search of its own finds."""
    sheet, found = run.ledger.sheet, [np.zeros((0, 4))]
    for rows in map(sheet.block, sheet.blocks_over(frames)):
        faces = rows[(rows["part"] == Part.FACE) & (rows["axes"][:, 1] > 0) & np.isfinite(rows["centre"][:, 0])]
        found.append(np.column_stack([faces["frame"], faces["centre"], 2 * faces["axes"][:, 1]]))
    runtime, threads = shared_runtime(folder, "auto"), os.cpu_count() or 1
    search, shots = (
        partial(every_head, Detr(runtime), Searcher(runtime, faces_only=True)),
        ShotFinder(run.settings.stills),
    )
    under_way: deque[Future[Array]] = deque()
    with (
        ThreadPoolExecutor(threads) as pool,
        closing(source.pictures(frames.start, frames.stop)) as pictures,
    ):
        while chunk := list(islice(pictures, chunk_length(source.size))):
            for stretch in shots.divide(chunk):
                under_way.append(pool.submit(search, stretch))
            while len(under_way) > threads:
                found.append(under_way.popleft().result())
            progress("Finding heads", chunk[-1].frame + 1 - frames.start, len(frames))
        return np.concatenate([*found, *(future.result() for future in under_way)])
