"""Praat's TextGrid, in its long layout."""

from collections.abc import Iterator, Sequence

from handspan.model.tiers import Tier, side_by_side


def textgrid_lines(tiers: Sequence[Tier], last_ms: int) -> Iterator[str]:
    """Spans are in milliseconds. A tier must cover all the time, so gaps are intervals with no text."""
    whole = ["xmin = 0", f"xmax = {last_ms / 1000}"]
    yield from ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *whole, "tiers? <exists>"]
    yield from [f"size = {len(tiers)}", "item []:"]
    for number, tier in enumerate(tiers, 1):
        intervals = [span for span, _ in side_by_side(tier.spans, [], 0, last_ms)]
        about = [
            'class = "IntervalTier"',
            f"name = {_quoted(tier.name)}",
            *whole,
            f"intervals: size = {len(intervals)}",
        ]
        yield from [f"    item [{number}]:", *(" " * 8 + line for line in about)]
        for place, (start, end, label) in enumerate(intervals, 1):
            yield f"        intervals [{place}]:"
            yield from (
                " " * 12 + line
                for line in (f"xmin = {start / 1000}", f"xmax = {end / 1000}", f"text = {_quoted(label)}")
            )


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
