"""Writes the manual's reference from the declarations in the code. A test checks that it is up to date.

python docs/generate_reference.py
"""

import argparse
import inspect
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import handspan
from handspan.cli.arguments import ARGUMENTS, name_of
from handspan.cli.parser import Parser
from handspan.corpus.batching import Batch
from handspan.corpus.declaration import STATUS
from handspan.corrections.questions import Question
from handspan.evaluation.codings import Agreement
from handspan.evaluation.declaration import AGREEMENT
from handspan.evaluation.score import Score
from handspan.formats.registry import FORMATS
from handspan.live.people import BodyPart, Person
from handspan.measures.analysis import analysis_class
from handspan.measures.catalogue import MEDIA_FILE_COLUMNS, all_measures, all_tables, all_tier_kinds
from handspan.measures.pairs.declaration import PAIR_TABLES
from handspan.measures.pairs.pairing import Pair
from handspan.measures.pairs.parameters import RECORDS as PAIRING
from handspan.measures.pairs.syncing import Sync
from handspan.measures.registry import MEASURES
from handspan.model.parameters import explained
from handspan.tables.schema import Column, Schema
from handspan.viz.summary import PEOPLE

FOLDER = Path(__file__).with_name("reference")
NOTICE = "<!-- Written by docs/generate_reference.py. Change the code, and run that. -->"
RESULTS = (Question, Score, Agreement, Pair, Sync, Batch, Person, BodyPart)
WITH_METHODS = (handspan.Run, handspan.Tracker, Agreement, Pair, Batch)


def grid(head: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [list(head), *([str(cell).replace("|", r"\|") for cell in row] for row in rows)]
    lines.insert(1, ["---"] * len(lines[0]))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def sentence(text: str) -> str:
    return text if re.match(r"\w+(,| or )|\w*_", text) else text[:1].upper() + text[1:]


def commands() -> Iterator[str]:
    yield "# Commands"
    yield (
        "The exit status is 0 when done, 2 for bad usage or input, 141 if the output is cut off as by `head`, and 1 "
        "otherwise. Outputs are written whole or not at all, never over an input, and over an existing file only with "
        "`--force`."
    )
    for function, add_arguments in ARGUMENTS.items():
        add_arguments(parser := Parser(prog=f"handspan {name_of(function)}"))
        actions = [action for action in parser._actions if action.dest != "help"]
        needed = [_invocation(each).split(", ")[-1] for each in actions if each.required or not each.option_strings]
        more = ["[OPTIONS]"] * (len(needed) < len(actions))
        yield f"## {name_of(function)}"
        yield function.__doc__
        yield f"```sh\n{' '.join([parser.prog, *needed, *more])}\n```"
        yield grid(("Argument", "Meaning"), ((f"`{_invocation(each)}`", sentence(each.help)) for each in actions))


def _invocation(action: argparse.Action) -> str:
    values = " ".join(action.metavar) if isinstance(action.metavar, tuple) else action.metavar or ""
    values = {"?": f"[{values}]", "+": f"{values}..."}.get(action.nargs, values)
    return f"{', '.join(action.option_strings)} {values}".strip()


def public_names() -> Iterator[tuple[str, object]]:
    """Everything that a user of the library calls or is given."""
    named = {f"handspan.{name}": getattr(handspan, name) for name in handspan.__all__}
    named = dict(sorted(named.items(), key=lambda entry: inspect.isclass(entry[1])))
    for name, thing in (named | {result.__name__: result for result in RESULTS}).items():
        yield name, thing
        for attribute, member in vars(thing).items() if thing in WITH_METHODS else ():
            if not attribute.startswith("_"):
                yield f"{thing.__name__}.{attribute}", member


def python() -> Iterator[str]:
    yield "# Python"
    yield (
        "Keywords mirror the [commands'](commands.md) options. The examples run in the folder that `handspan demo` "
        'makes, after `import handspan` and `run = handspan.open("demo.handspan")`.'
    )
    for name, thing in public_names():
        yield f"{'###' if re.match(r'[A-Z].*[.]', name) else '##'} {name}"
        if inspect.isfunction(thing) or thing is handspan.Tracker:
            yield f"`{name}({', '.join(_parameters(thing))})`"
        text = inspect.getdoc(thing)
        if thing is handspan.Tracker:
            text += "\n" + inspect.getdoc(thing.__init__).partition("\n\n")[2]
        prose, *sections = re.split(r"^(Args|Options|Attributes|Example):\n", text, flags=re.M)
        parts = dict(zip(sections[::2], sections[1::2], strict=True))
        example = parts.pop("Example")
        yield prose.strip()
        if described := re.findall(r"^    (\w+): (.*(?:\n {8}.*)*)", "".join(parts.values()), re.M):
            yield grid(("Name", "Meaning"), ((f"`{key}`", sentence(" ".join(said.split()))) for key, said in described))
        code = re.sub(r"^    (>>>|\.\.\.) ", "", example.rstrip(), flags=re.M)
        yield "```python\n{}\n```".format(re.sub(r"\A(import .*\n)", r"\1\n", code))


def _parameters(call: object) -> Iterator[str]:
    is_positional = True
    for name, each in inspect.signature(call).parameters.items():
        if is_positional and not (is_positional := each.kind != each.KEYWORD_ONLY):
            yield "*"
        if name != "self":
            yield (
                name
                if each.default is each.empty
                else f"{name}={'...' if callable(each.default) else repr(each.default)}"
            )


def tables() -> Iterator[str]:
    yield "# Tables"
    yield "[Export tables](../how-to/export.md) shows how to get them. Every table includes every answer given so far."
    yield "## Conventions"
    yield """\
- `frame` n is the n-th displayed picture, from 0. `time_s` is that picture's own timestamp on the video file's
  [clock](../how-to/track.md#the-clock). It need not start at 0, and is never n divided by the frame rate.
- Positions are pixels of the upright, displayed picture: origin top left, x right, y down.
- Left and right are the person's own.
- People are `1`, `2`, ... in order of appearance, then left to right, until you name them. Whoever wears the camera is
  `wearer`. Read the column as text.
- A missing value is an empty cell. CSV is UTF-8 with a header row, and has `true` and `false`.
- Columns that end in `_s` are seconds.
- The rules behind the figures are in [gaze](../how-to/gaze.md#from-samples-to-targets) and
  [gestures](../how-to/gestures.md#method)."""
    yield "For a recording in several parts, tables with a time have two more columns."
    yield _columns(MEDIA_FILE_COLUMNS)
    for table in all_tables().values():
        yield from _table(f"## {table.name}", table)
    yield "## Other results"
    yield from _table("### run.people", PEOPLE)
    yield from _table("### agree", AGREEMENT)
    yield from _table("### batch: status", STATUS)
    for name, schema in PAIR_TABLES.items():
        yield from _table(f"### pair: {name}", schema)


def _table(heading: str, schema: Schema) -> Iterator[str]:
    yield from (heading, schema.description, _columns(schema.columns))


def _columns(columns: Iterable[Column]) -> str:
    rows = ((f"`{each.name}`", each.type.replace("person", "string"), each.unit, each.meaning) for each in columns)
    return grid(("Column", "Type", "Unit", "Meaning"), rows)


def formats() -> Iterator[str]:
    yield "# Formats, tiers and answers"
    yield "## Formats"
    rows = ((f"`{name}`", f"`{each.suffix}`", each.description) for name, each in FORMATS.items())
    yield grid(("Format", "Ending", "Content"), rows)
    yield "## Tiers"
    yield "A person's tiers begin with their name, and a hand's also with its side, as in `Ada left gestures`."
    kinds = all_tier_kinds().values()
    rows = ((f"`{kind.name}`", kind.meaning, "Yes" if kind.is_editable else "No") for kind in kinds)
    yield grid(("Kind", "Content", "Comes back on import"), rows)
    yield "## Kinds of answer"
    rows = ((f"`{kind.name}`", kind.meaning) for measure in all_measures() for kind in measure.answer_kinds)
    yield grid(("Kind", "Says"), rows)


def parameters() -> Iterator[str]:
    yield "# Parameters"
    yield (
        "These are the thresholds of the measures. Measures are worked out when asked for, so they use the values of "
        "the release that opens the run, and each data dictionary records those of its table."
    )
    yield (
        "`run.parameters` lists these, those of answers, and the tracker's several hundred, each with its meaning. A "
        "run stores the tracker's as they were when it was made. The papers' constants, which you can change, are "
        "under [published methods](../methods.md#constants)."
    )
    of_measures = {name: analysis_class(measure).parameters for name, measure in MEASURES.items()}
    for stage, records in (of_measures | {"pairs": PAIRING}).items():
        yield f"## {stage.capitalize()}"
        for topic, record in records.items():
            yield f"**`{topic}`**: {' '.join(inspect.getdoc(record).split())}"
            rows = ((f"`{name}`", _value(value), meaning) for name, value, meaning in explained(record))
            yield grid(("Name", "Value", "Meaning"), rows)


def _value(value: object) -> str:
    return (
        ", ".join(map(_value, value))
        if isinstance(value, tuple)
        else f"{value:g}"
        if isinstance(value, float)
        else str(value)
    )


def pages() -> dict[Path, str]:
    return {
        FOLDER / f"{page.__name__}.md": "\n\n".join([NOTICE, *page()]) + "\n"
        for page in (commands, python, tables, formats, parameters)
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
