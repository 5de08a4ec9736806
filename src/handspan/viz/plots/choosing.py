"""Each plot by its name."""

from handspan.model.spelling import check_choice
from handspan.runs.open_run import OpenRun
from handspan.viz.plots.figure import NotebookFigure
from handspan.viz.plots.gaze import gaze
from handspan.viz.plots.gestures import gesture_space, speed
from handspan.viz.plots.timeline import timeline

PLOTS = {draw.__name__: draw for draw in (timeline, speed, gesture_space, gaze)}


def plot(run: OpenRun, what: str) -> NotebookFigure:
    check_choice("what", what, PLOTS)
    run.require_frames()
    run.warn_if_unfinished()
    return PLOTS[what](run)
