"""How gaze is shared between its targets."""

from matplotlib.ticker import PercentFormatter

from handspan.measures.gaze.analysis import gaze_of
from handspan.measures.gaze.totals import summary
from handspan.model.gaze import NOBODY, Target
from handspan.model.tracks import names
from handspan.runs.open_run import OpenRun
from handspan.viz.plots.figure import BLUE, NotebookFigure, label_rows, people_to_show, say_instead, spoken


def gaze(opened: OpenRun) -> NotebookFigure:
    totals, (people, which) = summary(gaze_of(opened.corrected)), people_to_show(opened.corrected)
    columns = (totals[name].tolist() for name in ("person", "target", "share_of_valid", "visible_s"))
    shares = {
        f"{spoken(people.get(person, ''))} {names(Target)[target].replace('_', ' ')}".strip(): share
        for person, target, share, visible_s in zip(*columns, strict=True)
        if person in (NOBODY, *people) and (share > 0 or visible_s > 0)
    }
    is_missing = totals["target"] == Target.MISSING
    valid_s, missing_s = totals["gaze_s"][~is_missing].sum(), totals["gaze_s"][is_missing].sum()
    figure = NotebookFigure(f"{opened.video_name}: what was looked at{which}", 1.1 + 0.28 * max(len(shares), 2), 7)
    axes = figure.subplots()
    axes.bar_label(axes.barh(range(len(shares)), list(shares.values()), color=BLUE), fmt="{:.1%}", padding=3)
    label_rows(axes, shares)
    if not shares:
        say_instead(axes, "No gaze is valid")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlim(0, 1.15 * max(shares.values(), default=1))
    axes.set_xlabel(f"Share of valid gaze ({valid_s:.1f} s valid, {missing_s:.1f} s missing)")
    return figure
