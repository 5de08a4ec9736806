"""The overlay video."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from handspan.files.writing import atomic
from handspan.measures.gaze.analysis import gaze_if_any
from handspan.model.clock import usual_step
from handspan.model.errors import HandspanError
from handspan.model.gaze import GazeMark
from handspan.model.geometry import Array
from handspan.model.progress import Progress
from handspan.model.spelling import check_choice, option
from handspan.model.tracks import TRACK, Part, person_name
from handspan.networks import weights
from handspan.runs.open_run import OpenRun
from handspan.tracking.observe.head_search import heads_in
from handspan.tracking.observe.published.painting import Painter
from handspan.video.source import Source
from handspan.video.writing import write_video
from handspan.viz.masks import Masks
from handspan.viz.overlay import draw_gaze, draw_tracks

STILLS_FPS = 1.0


def render_run(
    run: OpenRun,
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
    check_choice("show", show or "mask", ("mask", "support"))
    paint = Painter(run.settings, show) if show else None
    source, gaze, tracks = run.source(), gaze_if_any(run.corrected), run.corrected.tracks
    run.warn_if_unfinished()
    times = np.arange(len(source.times)) / STILLS_FPS if np.isnan(source.times[0]) else source.times
    fps = 1 / usual_step(times, 1 / STILLS_FPS)
    # A name gives a person away as surely as a face.
    name_of = person_name if mask_faces else tracks.roster.name_of

    def drawn(masks: Masks | None) -> Iterator[tuple[float, Array]]:
        blocks, block, rows, marks = tracks.kept_blocks(), range(0), np.zeros(0, TRACK), dict[int, GazeMark]()
        with closing(source.images(tracks.frames.start, tracks.frames.stop)) as images:
            for image in images:
                while image.frame not in block:
                    block, rows = next(blocks)
                    marks = gaze.marks(block, name_of) if gaze else {}
                here = rows[rows["frame"] == image.frame]
                rgb = paint(image, here) if paint else image.rgb()
                if masks:
                    masks.draw(rgb, image.frame)
                draw_tracks(rgb, here, name_of)
                if image.frame in marks:
                    draw_gaze(rgb, marks[image.frame])
                progress("Rendering", image.frame + 1 - tracks.frames.start, len(tracks.frames))
                yield float(times[image.frame]), rgb

    with atomic(path, force, [*run.inputs(), source.path]) as scratch:
        masks = (
            Masks(heads_to_mask(run, source, tracks.frames, _networks(models, progress), progress), times)
            if mask_faces
            else None
        )
        write_video(scratch, drawn(masks), source.size, fps, source.media_files if sound else ())


def _networks(models: Path | None, progress: Progress) -> Path:
    try:
        return weights.locate(models, "people", progress)
    except weights.NoDetectorError:
        raise HandspanError(
            f"{option('mask_faces', True)} needs the person detector, or it would leave heads bare, and that is not to "
            "be had here. "
            f"Run `handspan models DIR` on a connected machine, copy DIR here and give {option('models', 'DIR')}."
        ) from None


def heads_to_mask(run: OpenRun, source: Source, frames: range, folder: Path, progress: Progress) -> Array:
    """Rows of frame, x, y and width: all tracked faces, ignored or not, and all that a search of its own finds."""
    tracks, found = run.corrected.tracks, [np.zeros((0, 4))]
    for rows in map(tracks.block, tracks.blocks_over(frames)):
        faces = rows[(rows["part"] == Part.FACE) & (rows["axes"][:, 1] > 0) & np.isfinite(rows["centre"][:, 0])]
        found.append(np.column_stack([faces["frame"], faces["centre"], 2 * faces["axes"][:, 1]]))
    return np.concatenate([*found, heads_in(source, frames, run.settings.stills, folder, progress)])
