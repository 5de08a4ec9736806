"""Praat's TextGrid, in its long layout."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from handspan.files.writing import atomic
from handspan.formats.interface import Destination, Format
from handspan.formats.pieces import pieces_of
from handspan.measures.tiers import tiers_of
from handspan.model.tiers import Tier, side_by_side
from handspan.runs.open_run import OpenRun


def write(run: OpenRun, to: Destination) -> list[Path]:
    tiers, edges, pieces = tiers_of(run.corrected), run.corrected.frame_edges, pieces_of(run, to.path)
    with ExitStack() as stack:
        for piece in pieces:
            last_ms = round(1000 * (edges[piece.frames[-1], 1] - piece.media_file.offset_s))
            text = "\n".join([*_lines(piece.tiers(tiers, edges), last_ms), ""])
            stack.enter_context(atomic(piece.path, to.force, run.inputs())).write_text(text, "utf-8")
    return [piece.path for piece in pieces]


def _lines(tiers: Sequence[Tier], last_ms: int) -> Iterator[str]:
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


FORMAT = Format(".TextGrid", "Praat: the same tiers as for ELAN", write, is_implied=True)
