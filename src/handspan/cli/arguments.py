"""Each command's arguments. Their names are those of its function in `commands`, and of the Python calls.

Only the command that was asked for has its arguments built, and its declarations imported, so `--help` is instant.
"""

from argparse import Action, ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from handspan.cli import commands
from handspan.cli.parser import Parser
from handspan.model.version import VERSION

ABOUT = "Track every person's hands, face and torso in video. Start with `handspan demo`."


def build_parser(asked: str | None = None) -> Parser:
    parser = Parser(prog="handspan", description=ABOUT, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"handspan {VERSION}")
    choices = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for function, add_arguments in ARGUMENTS.items():
        name = name_of(function)
        command = choices.add_parser(name, help=function.__doc__, description=function.__doc__, allow_abbrev=False)
        command.set_defaults(command=function)
        if name == asked:
            add_arguments(command)
    return parser


def name_of(command: Callable[..., None]) -> str:
    return command.__name__.removesuffix("_")


def _demo(parser: Parser) -> None:
    from handspan.model.settings import MODELS_OPTION

    parser.option("folder", Path, "DIR", "where to put the files", nargs="?", default=Path("handspan-demo"))
    parser.declared(MODELS_OPTION)
    parser.flag("--force", "replace the files of an earlier demo")


def _track(parser: Parser) -> None:
    from handspan.model.settings import TRACK_OPTIONS

    parser.option("video", Path, "INPUT", "a video, an eye tracker's folder or its .zip, or a folder of frames")
    parser.add_argument("-o", "--out", type=Path, metavar="RUN", help="by default NAME.handspan, in the current folder")
    parser.declared(TRACK_OPTIONS)


def _batch(parser: Parser) -> None:
    from handspan.model.settings import BATCH_OPTIONS

    parser.option("inputs", Path, "INPUT", "folders to search, or recordings", nargs="+")
    parser.output("a folder for the runs and tables", "DIR")
    parser.option("--workers", int, "N", "recordings at a time; by default one for each core, if memory allows")
    parser.option("--scheduler", str, "ADDRESS", "work on a Dask cluster, which must see the same files")
    parser.declared(BATCH_OPTIONS)


def _live(parser: Parser) -> None:
    from handspan.live.options import Outputs
    from handspan.model.options import options_of
    from handspan.model.settings import LIVE_OPTIONS

    parser.option("source", str, "SOURCE", "a camera's number or name, a stream's address or a video", nargs="?")
    parser.flag("--list-cameras", "print the cameras' numbers and names")
    parser.declared(options_of(Outputs) | LIVE_OPTIONS)


def _models(parser: Parser) -> None:
    parser.option("folder", Path, "DIR", "by default the user's cache", nargs="?")


def _review(parser: Parser) -> None:
    from handspan.model.options import options_of
    from handspan.model.settings import MODELS_OPTION
    from handspan.review.options import ReviewOptions

    parser.option("runs", Path, "RUN", "runs, or a folder of them, whose questions share a queue", nargs="+")
    parser.declared(options_of(ReviewOptions) | MODELS_OPTION)
    parser.video()
    parser.author()


def _questions(parser: Parser) -> None:
    parser.run()
    parser.option("--limit", int, "N", "print only the first N")


def _answer(parser: Parser) -> None:
    parser.run()
    parser.option("file", Path, "FILE", "with the columns frame,person,part,state,x,y and optionally point")
    parser.video()
    parser.author()


def _learn(parser: Parser) -> None:
    from handspan.model.settings import MODELS_OPTION

    parser.option("runs", Path, "RUN", "runs, or a folder of them; people of one name teach each other's", nargs="+")
    parser.video()
    parser.declared(MODELS_OPTION)


class InOrder(Action):
    """Collects several options into one list, so that they take effect in the order given."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, values: Any, option: str | None = None) -> None:
        namespace.changes = [*(namespace.changes or []), (str(option).removeprefix("--"), values)]


def _people(parser: Parser) -> None:
    parser.run()
    for name, values, meaning in (
        ("--name", ("PERSON", "NAME"), "call a person by a name"),
        ("--merge", ("PERSON", "OTHER"), "OTHER is really PERSON"),
        ("--split", ("PERSON", "FRAME"), "a person is someone else from FRAME on"),
        ("--ignore", ("PERSON",), "leave a person out of all tables and questions"),
        ("--keep", ("PERSON",), "take an ignored person back in"),
    ):
        parser.option(name, str, values, meaning, action=InOrder, dest="changes")
    parser.author()


def _undo(parser: Parser) -> None:
    parser.run()
    parser.option("--count", int, "N", "how many steps; a file of answers is one", default=1)
    parser.flag("--redo", "apply undone steps again")
    parser.author()


def _gaze(parser: Parser) -> None:
    from handspan.model.settings import GAZE_OPTIONS

    parser.run()
    parser.option("file", Path, "FILE", "a table of gaze, or an eye tracker's folder", nargs="?")
    parser.declared(GAZE_OPTIONS)


def _pair(parser: Parser) -> None:
    for letter in "AB":
        parser.option(letter.lower(), Path, f"RUN_{letter}", f"wearer {letter}'s run")
        parser.option(f"--partner-{letter.lower()}", str, "PERSON", f"who the other wearer is in run {letter}")
        parser.option(f"--video-{letter.lower()}", Path, "FILE", f"where the video of run {letter} is, if it has moved")
    parser.output("a folder for the tables", "DIR")
    parser.option("--sync", str, "sound|events", "by default sound, and failing that the recordings' named events")
    parser.option(
        "--event", float, ("SECONDS_A", "SECONDS_B"), "one moment in both videos", action="append", default=[]
    )


def _export(parser: Parser) -> None:
    from handspan.formats.registry import FORMATS
    from handspan.measures.catalogue import all_tables

    parser.run()
    parser.option("--what", str, "TABLE", f"{_listed([*all_tables()])}; by default tracks")
    parser.option("--format", str, "FORMAT", _listed([*FORMATS]))
    parser.option("--into", Path, "FILE.eaf", "write a copy of this ELAN file, with the run's tiers added")
    parser.output("a .csv or .parquet file for a table")
    parser.video()
    _other_media(parser)


def _import(parser: Parser) -> None:
    parser.run()
    parser.option("file", Path, "FILE.eaf", "exported from this run, then edited")
    parser.author()
    _other_media(parser)


def _agree(parser: Parser) -> None:
    for letter in "AB":
        parser.option(letter.lower(), Path, letter, "an ELAN file or a run")
    parser.option("--tiers", str, ("NAME_A", "NAME_B"), "by default those of one name", action="append", default=[])
    parser.option(
        "--label", _old_and_new, "OLD=NEW", "rename a label; OLD= makes it no annotation", action="append", default=[]
    )
    parser.output("also write all figures as .csv or .parquet", required=False)


def _report(parser: Parser) -> None:
    parser.option("runs", Path, "RUN", "runs, or a folder of them", nargs="+")
    parser.output("an .html file")
    parser.flag("--faces", "show each person's face")


def _render(parser: Parser) -> None:
    from handspan.model.settings import MODELS_OPTION

    parser.run()
    parser.output("an .mp4 file")
    parser.video()
    parser.option("--show", str, "mask|support", "light up the skin mask or the support map")
    parser.flag("--mask-faces", "paint out every face, and leave out names and sound")
    parser.add_argument("--sound", action=BooleanOptionalAction, help="by default kept, unless faces are masked")
    parser.declared(MODELS_OPTION)


def _score(parser: Parser) -> None:
    parser.run()
    parser.option("--truth", Path, "FILE", "a table of labels", required=True)
    parser.option("--answers", int, "N", "show the error after up to N answers taken from the labels; changes nothing")


def _other_media(parser: Parser) -> None:
    parser.flag("--other-media", "accept an ELAN file that is linked to other media on the same clock")


def _old_and_new(text: str) -> tuple[str, str]:
    old, equals, new = text.rpartition("=")
    if not equals:
        raise ValueError(f"{text!r} is not a label, = and its new name")
    return old, new


def _listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} or {names[-1]}"


ARGUMENTS: dict[Callable[..., None], Callable[[Parser], None]] = {
    commands.demo: _demo,
    commands.track: _track,
    commands.batch: _batch,
    commands.live: _live,
    commands.models: _models,
    commands.info: Parser.run,
    commands.review: _review,
    commands.questions: _questions,
    commands.answer: _answer,
    commands.learn: _learn,
    commands.people: _people,
    commands.undo: _undo,
    commands.gaze: _gaze,
    commands.pair: _pair,
    commands.export: _export,
    commands.import_: _import,
    commands.agree: _agree,
    commands.report: _report,
    commands.render: _render,
    commands.score: _score,
}
