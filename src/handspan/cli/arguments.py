"""The commands' arguments. Their names are those of the functions in `commands`, and of the Python calls."""

from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from handspan import __version__
from handspan.cli import commands


class InOrder(Action):
    """Collects several options into one list, so that they take effect in the order given."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, values: Any, option: str | None = None) -> None:
        namespace.changes = [*(namespace.changes or []), (str(option).removeprefix("--"), values)]


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")

    def flag(self, name: str, meaning: str) -> None:
        self.add_argument(name, action="store_true", help=meaning)

    def option(self, name: str, kind: Callable[[str], Any], placeholder: str, meaning: str, **more: Any) -> None:
        self.add_argument(name, type=kind, metavar=placeholder, help=meaning, **more)

    def run(self) -> None:
        self.option("run", Path, "RUN", "a run file, made by `handspan track`")

    def output(self, meaning: str) -> None:
        self.add_argument("-o", "--out", type=Path, metavar="FILE", required=True, help=meaning)
        self.flag("--force", "replace the output if it exists")

    def video(self) -> None:
        self.option("--video", Path, "FILE", "where the video is, if it has moved")

    def author(self) -> None:
        self.option("--author", str, "NAME", "who is answering; by default $HANDSPAN_AUTHOR, or your login name")

    def models(self) -> None:
        self.option("--models", Path, "DIR", "a folder filled by `handspan models`")


def build_parser() -> Parser:
    about = "Track every person's hands, face and torso in video. Start with `handspan demo`."
    parser = Parser(prog="handspan", description=about, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"handspan {__version__}")
    choices = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(function: Callable[..., None]) -> Parser:
        name = function.__name__
        added = choices.add_parser(name, help=function.__doc__, description=function.__doc__, allow_abbrev=False)
        added.set_defaults(command=function)
        return added

    demo = command(commands.demo)
    demo.option("folder", Path, "DIR", "where to put the files", nargs="?", default=Path("handspan-demo"))
    demo.models()
    demo.flag("--force", "replace the files of an earlier demo")

    _add_tracking(command(commands.track))

    command(commands.models).option("folder", Path, "DIR", "by default the user's cache", nargs="?")
    command(commands.info).run()

    _add_reviewing(command)

    export = command(commands.export)
    export.run()
    export.option("--what", str, "TABLE", "tracks (the default), landmarks, questions or answers", default="tracks")
    export.output("a .csv or .parquet file")

    render = command(commands.render)
    render.run()
    render.output("an .mp4 file")
    render.video()
    render.option("--show", str, "mask|support", "light up the skin mask or the support map")

    score = command(commands.score)
    score.run()
    score.option("--truth", Path, "FILE", "a table of labels", required=True)
    score.option("--answers", int, "N", "show the error after up to N answers taken from the labels; changes nothing")
    return parser


def _name_and_value(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name.strip().lower(), float(value)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a name, = and a number") from None


def _add_reviewing(command: Callable[[Callable[..., None]], Parser]) -> None:
    review = command(commands.review)
    review.option("runs", Path, "RUN", "one or more runs, whose questions share a queue", nargs="+")
    review.flag("--audit", "label random frames blind, to measure the run's accuracy")
    review.option("--port", int, "N", "by default any free one", default=0)
    review.flag("--no-browser", "only print the address")
    review.video()

    questions = command(commands.questions)
    questions.run()
    questions.option("--limit", int, "N", "print only the first N")

    answer = command(commands.answer)
    answer.run()
    answer.option("file", Path, "FILE", "with the columns frame,person,part,state,x,y and optionally point")
    answer.video()

    people = command(commands.people)
    people.run()
    for name, values, meaning in (
        ("--name", ("PERSON", "NAME"), "call a person by a name"),
        ("--merge", ("PERSON", "OTHER"), "OTHER is really PERSON"),
        ("--split", ("PERSON", "FRAME"), "a person is someone else from FRAME on"),
        ("--ignore", ("PERSON",), "leave a person out of all tables and questions"),
        ("--keep", ("PERSON",), "take an ignored person back in"),
    ):
        people.add_argument(name, nargs=len(values), metavar=values, help=meaning, action=InOrder, dest="changes")

    undo = command(commands.undo)
    undo.run()
    undo.option("--count", int, "N", "how many steps; a file of answers is one", default=1)
    undo.flag("--redo", "apply undone steps again")
    for parser in (review, answer, people, undo):
        parser.author()


def _add_tracking(track: Parser) -> None:
    track.option("video", Path, "INPUT", "a video, or a folder of frames")
    track.add_argument("-o", "--out", type=Path, metavar="RUN", help="by default NAME.handspan, in the current folder")
    track.option("--method", str, "NAME", "neural (the default), skin or psm", default="neural")
    track.flag("--paper", "run skin or psm as published, without our improvements")
    track.option("--set", _name_and_value, "NAME=VALUE", "change a constant of the papers", action="append", default=[])
    track.option("--people", int, "N", "keep the N most prominent people, and the wearer")
    track.option("--start", float, "SECONDS", "begin at this time on the video's clock")
    track.option("--end", float, "SECONDS", "stop before this time")
    track.option("--fps", float, "RATE", "frames a second, for a folder of frames")
    track.flag("--stills", "the pictures are unrelated")
    track.flag("--mirrored", "the picture is mirrored, as a selfie is")
    track.flag("--dense", "run the networks on every frame")
    track.option("--precision", str, "auto|f32", "auto is bf16 where the processor has it", default="auto")
    track.option("--threads", int, "N", "use at most N cores")
    track.models()
    track.flag("--ask", "open the review page, and wait whenever there are questions")
    track.flag("--again", "track anew, even if the run is finished")
    track.flag("--force", "replace a file that is not a run")
