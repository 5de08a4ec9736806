"""One frame with its overlay."""

import math
from numbers import Real

from handspan.measures.gaze.analysis import gaze_if_any
from handspan.model.errors import HandspanError
from handspan.runs.open_run import OpenRun
from handspan.viz.overlay import draw_gaze, draw_tracks
from handspan.viz.plots.figure import WIDTH_IN, NotebookFigure

TALLEST_IN = 6.0


def show(opened: OpenRun, frame: int) -> NotebookFigure:
    run = opened.corrected
    if not isinstance(frame, Real) or frame % 1:  # a row of a DataFrame gives 12.0
        raise HandspanError(f"The frame is {frame!r}. Give its number; `run.times` has the time of each.")
    run.require_frame(frame := int(frame))
    frames, rgb = range(frame, frame + 1), opened.image(frame).rgb().copy()
    draw_tracks(rgb, run.tracks.kept_rows(frames), run.tracks.roster.name_of)
    gaze = gaze_if_any(run)
    for mark in gaze.marks(frames).values() if gaze else ():
        draw_gaze(rgb, mark)
    when, shape = "" if math.isnan(run.times[frame]) else f", {run.times[frame]:.3f} s", rgb.shape[0] / rgb.shape[1]
    width_in = min(WIDTH_IN - 0.6, TALLEST_IN / shape)
    figure = NotebookFigure(f"{opened.video_name}: frame {frame}{when}", width_in * shape + 0.7, max(width_in + 0.6, 5))
    figure.subplots().imshow(rgb)
    return figure
