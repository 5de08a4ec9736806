"""What a run holds, in a few numbers and in words."""

from html import escape

import numpy as np

from handspan.corrections.corrected_run import CorrectedRun
from handspan.learning.changes import learned_in_words
from handspan.measures.analysis import analyses_of
from handspan.measures.registry import MEASURES
from handspan.measures.reviewing.analysis import ReviewAnalysis
from handspan.model.spelling import either
from handspan.runs.open_run import OpenRun
from handspan.runs.people import longest_seen, people_of
from handspan.tables.rows import Record
from handspan.tables.schema import Schema, boolean, integer, number, string

MOST_LISTED = 12
SHOWN_PARTS = ("face", "left_hand", "right_hand")
PEOPLE = Schema(
    "people",
    "A row for each person.",
    (
        string("person", "Their name, or else their number, as in every table"),
        integer("number", "Their number, which stays when they are named. The wearer's is 0"),
        boolean("ignored", "They are left out of every table and question"),
        integer("frames", "The number of frames on which they are in view"),
        number("share_in_view", "That as a share of the frames tracked, 0 to 1"),
        *(
            number(f"{part}_visible", f"The share of their frames on which the {part.replace('_', ' ')} is visible")
            for part in SHOWN_PARTS
        ),
    ),
)
HEADINGS = ("person", "in view", "face", "left hand", "right hand")
NOBODY_FOUND = "Nobody was found, so there are no tracks."


def people_rows(run: CorrectedRun) -> list[Record]:
    roster = run.tracks.roster
    return [
        {"person": roster.name_of(person), "number": person, "ignored": person in roster.ignored}
        | {"frames": counts["frames"], "share_in_view": counts["frames"] / len(run.tracks.frames)}
        | {f"{part}_visible": counts[part] / counts["frames"] for part in SHOWN_PARTS}
        for person, counts in people_of(run).items()
    ]


def describe(run: CorrectedRun) -> list[str]:
    rows, remarks = _people_cells(run)
    widths = [max([10, *(len(row[0]) for row in rows)]), 9, 7, 11, 12]
    lines = [
        row[0].ljust(widths[0]) + "".join(map(str.rjust, row[1:], widths[1:], strict=True)) for row in (HEADINGS, *rows)
    ]
    return lines * bool(rows) + remarks + _remarks(run)


def info(run: OpenRun) -> str:
    fields = (f"{name:<13}{value}".replace("\n", "\n" + " " * 13) for name, value in _about(run).items())
    return "\n".join([*fields, "", *describe(run.corrected)])


def as_html(opened: OpenRun) -> str:
    def table(rows: list[tuple[str, ...]], head: tuple[str, ...] = (), align: str = "right") -> str:
        lines = ["".join(f"<th>{cell}</th>" for cell in head)] * bool(head) + [
            f'<th style="text-align:left">{escape(name)}</th>'
            + "".join(f'<td style="text-align:{align}">{escape(cell)}</td>' for cell in cells)
            for name, *cells in rows
        ]
        return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"

    run, about = opened.corrected, _about(opened)
    facts = [(name, value) for name, value in about.items() if name not in ("fingerprint", "networks", "sides")]
    people, remarks = _people_cells(run)
    paragraphs = "".join(f"<p>{escape(line)}</p>" for line in remarks + _remarks(run) if line)
    tables = table([*facts], align="left") + table(people, HEADINGS) * bool(people)
    # The classes keep Jupyter from reading dollar signs in names as formulas.
    return f'<div class="tex2jax_ignore mathjax_ignore"><b>{escape(opened.path.name)}</b>{tables}{paragraphs}</div>'


def _people_cells(run: CorrectedRun) -> tuple[list[tuple[str, ...]], list[str]]:
    """The rows of those seen longest, and a remark if that is not everyone or is no one."""
    rows, listed = people_rows(run), longest_seen(people_of(run), MOST_LISTED)
    shares = ("share_in_view", *(f"{part}_visible" for part in SHOWN_PARTS))
    cells = [
        (row["person"] + " (ignored)" * row["ignored"], *(f"{row[name]:.0%}" for name in shares))
        for row in rows
        if row["number"] in listed
    ]
    more = [f"and {len(rows) - len(cells)} more, seen more briefly"] * (len(rows) > len(cells))
    return cells, more if rows else [NOBODY_FOUND]


def _remarks(run: CorrectedRun) -> list[str]:
    """Each measure's paragraph, and anything amiss."""
    analyses = analyses_of(run, MEASURES.values())
    paragraphs = [line for analysis in analyses if (lines := analysis.summary_lines()) for line in ("", *lines)]
    unfit = [
        f"{step.author}'s answer on frame {answer.frame} (step {step.number}) no longer fits: {edit.unfit}."
        for step, answer, edit in ReviewAnalysis.of(run).outcomes()
        if edit.unfit
    ]
    if len(unfit) > MOST_LISTED:
        unfit[MOST_LISTED:] = [f"Nor do {len(unfit) - MOST_LISTED} more; see the answers table."]
    learned = ["", words] if (words := learned_in_words(run)) else []
    return paragraphs + learned + run.facts["warnings"] + run.facts["damage"] + unfit


def _about(opened: OpenRun) -> dict[str, str]:
    """How a run was made, how far it has come, and what an audit says of it."""
    from handspan.evaluation.audit import results_in_words

    run = opened.corrected
    facts, times, (first, stop) = run.facts, run.times, run.facts["frames"]
    clock = "" if np.isnan(times[0]) else f", {times[0]:.3f} to {times[-1]:.3f} s"
    chosen = [name if value is True else f"{name} {value}" for name, value in facts["settings"].items() if value]
    again = either("repeat the track command", "call `handspan.track` again")
    state = "finished" if opened.finished else f"unfinished; {again} to go on"
    error, tally = run.asker.expected_error(), ReviewAnalysis.of(run).tally()
    skipped = f", {tally.skipped} skipped" * bool(tally.skipped)
    fields = {
        "video": f"{opened.video_name}, {run.size[0]}x{run.size[1]}, {len(times)} frames{clock}",
        "fingerprint": facts["fingerprint"][:16],
        "settings": ", ".join(chosen),
        "sides": f"each person's own, in {'a mirrored' if run.settings.mirrored else 'an unmirrored'} picture",
        "tracker": f"Handspan {facts['version']}, networks in {facts['precision']}",
        "networks": ", ".join(f"{name} {checksum[:8]}" for name, checksum in facts["models"].items()),
        "progress": f"{facts['reached'] - first} of {stop - first} frames, {state}",
        "answers": f"{tally.answers} in {tally.steps} steps",
        "questions": f"{tally.open} open{skipped}; an estimated {error:.1%} of hands are wrong",
    }
    if opened.predates_finders and run.settings.traits.finder == "people":
        anew = either("`handspan track --again`", "`handspan.track(..., again=True)`")
        fields["finder"] = f"faces; {anew} would find more people, and keeps the answers"
    return fields | results_in_words(opened)
