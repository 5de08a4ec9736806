"""Where and how fast the hands move."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.patches import Rectangle

from handspan.measures.gestures.analysis import GestureAnalysis
from handspan.measures.gestures.features import places_in_gestures, zone_boxes
from handspan.measures.gestures.parameters import MOTION
from handspan.model.geometry import Array
from handspan.runs.open_run import OpenRun
from handspan.viz.plots.figure import BLUE, GREY, ORANGE, NotebookFigure, literal, people_to_show, say_instead, spoken

CELL = 0.125  # shoulder widths
ACROSS, DOWN = np.arange(-2.5, 2.51, CELL), np.arange(-2, 2.51, CELL)
PANELS_ACROSS = 4


def gesture_space(opened: OpenRun) -> NotebookFigure:
    hands, (people, which) = GestureAnalysis.of(opened.corrected).hands(), people_to_show(opened.corrected)
    places = [places_in_gestures(hands[person]) for person in people]
    seconds = [np.histogram2d(own[:, 0], own[:, 1], (ACROSS, DOWN))[0].T / MOTION.rate_hz for own in places]
    columns = min(max(len(people), 1), PANELS_ACROSS)
    rows = max(-(-len(people) // columns), 1)
    title = f"{opened.video_name}: where the hands are during gestures{which}"
    figure = NotebookFigure(title, 0.9 + 2.9 * rows, max(1.4 + 3.1 * columns, 6))
    panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    scale = PowerNorm(0.5, 0, max((own.max() for own in seconds), default=0) or 1)
    for axes, name, own, own_s in zip(panels, people.values(), places, seconds, strict=False):
        cells = axes.pcolormesh(ACROSS, DOWN, np.where(own_s > 0, own_s, np.nan), norm=scale, cmap="viridis_r")
        _draw_zones(axes)
        beyond_s = len(own) / MOTION.rate_hz - own_s.sum()
        axes.set_title(
            literal(spoken(name)) + f" ({beyond_s:.1f} s beyond the plot)" * bool(beyond_s > 0.05), fontsize="medium"
        )
        if not len(own):
            say_instead(axes, "No gestures")
    for axes in panels[len(people) :]:
        axes.set_axis_off()
    if people:
        figure.colorbar(cells, ax=panels.tolist(), label="Time in a cell (s)", shrink=0.8)
    else:
        say_instead(panels[0], "Nobody was found")
    figure.supxlabel("Toward the picture's right (shoulder widths). Boxes are McNeill's zones", fontsize="medium")
    figure.supylabel("Below the shoulders (shoulder widths)", fontsize="medium")
    return figure


def speed(opened: OpenRun) -> NotebookFigure:
    run = opened.corrected
    hands, (people, which) = GestureAnalysis.of(run).hands(), people_to_show(run)
    times: Array = run.times[run.tracks.frames.start : run.tracks.frames.stop]
    figure = NotebookFigure(f"{opened.video_name}: speed of the hands{which}", 1.4 + 1.4 * max(len(people), 1))
    panels = figure.subplots(max(len(people), 1), sharex=True, sharey=True, squeeze=False).ravel()
    for axes, (person, name) in zip(panels, people.items(), strict=False):
        for hand, side, colour in zip(hands[person], ("left", "right"), (BLUE, ORANGE), strict=True):
            axes.plot(times, hand.motion.speed_at(times), color=colour, linewidth=1, label=f"{side} hand")
        axes.set_title(literal(spoken(name)), loc="left", fontsize="medium")
        axes.spines[["top", "right"]].set_visible(False)
    if people:
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    else:
        say_instead(panels[0], "Nobody was found")
    panels[-1].set(xlabel="Time on the video's clock (s)", xlim=(times[0], run.frame_edges[run.tracks.frames[-1], 1]))
    panels[-1].set_ylim(bottom=0)
    figure.supylabel("Shoulder widths a second", fontsize="medium")
    return figure


def _draw_zones(axes: Axes) -> None:
    for left, top, width, height in zone_boxes():
        axes.add_patch(Rectangle((left, top), width, height, fill=False, edgecolor=GREY, linewidth=0.8))
    axes.plot([-0.5, 0.5], [0, 0], "o-", color="black", linewidth=1.2, markersize=3)  # the shoulders
    axes.set(xlim=(ACROSS[0], ACROSS[-1]), ylim=(DOWN[-1], DOWN[0]), aspect="equal")
