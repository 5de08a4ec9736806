"""Each hand's visibility and gestures, and every other measure's lanes, over time."""

from collections import defaultdict
from collections.abc import Container

from matplotlib.axes import Axes
from matplotlib.patches import Patch

from handspan.measures.catalogue import all_tier_kinds
from handspan.measures.tiers import tiers_of
from handspan.model.spans import Span
from handspan.model.tiers import Tier
from handspan.runs.open_run import OpenRun
from handspan.viz.plots.figure import (
    BLUE,
    GREY,
    ORANGE,
    PALE,
    SKY,
    NotebookFigure,
    label_rows,
    people_to_show,
    say_instead,
    spoken,
)

HAND_COLOURS = {"visible": SKY, "hidden": GREY, "outside": PALE, "gesture": ORANGE}
MOST_LABELS = 12  # of one tier


def timeline(opened: OpenRun) -> NotebookFigure:
    run = opened.corrected
    people, which = people_to_show(run)
    kinds = {"visibility", *(kind.name for kind in all_tier_kinds().values() if kind.is_lane)}
    tiers = [tier for tier in tiers_of(run, kinds) if tier.person is None or tier.person in people.values()]
    hands = [(tier.person, tier.hand) for tier in tiers if tier.kind == "visibility"]
    others = [
        row for tier in tiers if tier.kind not in ("visibility", "gestures") for row in _by_label(tier, people.values())
    ]
    figure = NotebookFigure(opened.video_name + which, 1.4 + 0.28 * max(len(hands) + len(others), 2))
    axes = figure.subplots()
    for tier in tiers:
        if tier.kind in ("visibility", "gestures"):
            for label, colour in HAND_COLOURS.items():
                spans = [span for span in tier.spans if span.label == label]
                _bars(axes, hands.index((tier.person, tier.hand)), spans, colour, 0.36 if label == "gesture" else 0.8)
    for row, (_, spans) in enumerate(others, len(hands)):
        _bars(axes, row, spans, BLUE, 0.6)
    label_rows(
        axes,
        [
            *(f"{spoken(str(name))}, {str(hand).replace('_', ' ')}" for name, hand in hands),
            *(name for name, _ in others),
        ],
    )
    if not hands and not others:
        say_instead(axes, "Nobody was found")
    axes.set_xlim(run.frame_edges[run.tracks.frames[0], 0], run.frame_edges[run.tracks.frames[-1], 1])
    axes.set_xlabel("Time on the video's clock (s)")
    key = [Patch(color=colour, label=label) for label, colour in HAND_COLOURS.items()]
    figure.legend(handles=key, loc="outside lower center", ncols=len(key), frameon=False)
    return figure


def _by_label(tier: Tier, people: Container[str]) -> list[tuple[str, list[Span]]]:
    """A row for each of the labels that last longest, and one for the rest."""

    def in_words(label: str) -> str:
        whose, _, what = label.rpartition(" ")
        return f"{spoken(whose)} {what.replace('_', ' ')}" if whose in people else label

    found: dict[str, list[Span]] = defaultdict(list)
    for span in tier.spans:
        found[span.label].append(span)
    longest = sorted(found, key=lambda label: -sum(span.end - span.start for span in found[label]))
    rest = [span for label in longest[MOST_LABELS:] for span in found[label]]
    rows = [(f"{tier.name}: {in_words(label)}", found[label]) for label in sorted(longest[:MOST_LABELS])]
    return rows + [(f"{tier.name}: all others", rest)] * bool(rest)


def _bars(axes: Axes, row: int, spans: list[Span], colour: str, height: float) -> None:
    if spans:
        bars = [(span.start, span.end - span.start) for span in spans]
        # Snapped to whole pixels, most of the brief spans of a long run would vanish.
        axes.broken_barh(bars, (row - height / 2, height), facecolors=colour, linewidth=0, snap=False)
