"""The commands' arguments. Their names are those of the functions in `commands`, and of the Python calls."""

from argparse import Action, ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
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

    def option(self, name: str, kind: Callable[[str], Any], placeholder: Any, meaning: str, **more: Any) -> None:
        self.add_argument(name, type=kind, metavar=placeholder, help=meaning, **more)

    def run(self) -> None:
        self.option("run", Path, "RUN", "a run file, made by `handspan track`")

    def output(self, meaning: str, placeholder: str = "FILE", required: bool = True) -> None:
        self.add_argument("-o", "--out", type=Path, metavar=placeholder, required=required, help=meaning)
        self.flag("--force", "replace the output if it exists")

    def video(self) -> None:
        self.option("--video", Path, "FILE", "where the video is, if it has moved")

    def page(self) -> None:
        self.option("--port", int, "N", "of the page; by default any free one", default=0)
        self.flag("--no-browser", "only print the page's address")

    def author(self) -> None:
        self.option("--author", str, "NAME", "who is answering; by default $HANDSPAN_AUTHOR, or a pseudonym")

    def models(self) -> None:
        self.option("--models", Path, "DIR", "a folder filled by `handspan models`")


def build_parser() -> Parser:
    about = "Track every person's hands, face and torso in video. Start with `handspan demo`."
    parser = Parser(prog="handspan", description=about, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"handspan {__version__}")
    choices = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(function: Callable[..., None]) -> Parser:
        name = function.__name__.removesuffix("_")
        added = choices.add_parser(name, help=function.__doc__, description=function.__doc__, allow_abbrev=False)
        added.set_defaults(command=function)
        return added

    demo = command(commands.demo)
    demo.option("folder", Path, "DIR", "where to put the files", nargs="?", default=Path("handspan-demo"))
    demo.models()
    demo.flag("--force", "replace the files of an earlier demo")

    _add_track(command(commands.track))
    _add_batch(command(commands.batch))
    _add_live(command(commands.live))

    command(commands.models).option("folder", Path, "DIR", "by default the user's cache", nargs="?")
    command(commands.info).run()

    _add_reviewing(command)

    _add_gaze(command)
    _add_outputs(command)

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


def _old_and_new(text: str) -> tuple[str, str]:
    old, sign, new = text.rpartition("=")
    if not sign:
        raise ArgumentTypeError(f"{text!r} is not a label, = and its new name")
    return old, new


def _add_gaze(command: Callable[[Callable[..., None]], Parser]) -> None:
    gaze = command(commands.gaze)
    gaze.run()
    gaze.option("file", Path, "FILE", "a table of gaze, or an eye tracker's folder", nargs="?")
    _add_gaze_options(gaze)

    pair = command(commands.pair)
    for letter in "AB":
        pair.option(letter.lower(), Path, f"RUN_{letter}", f"wearer {letter}'s run")
        pair.option(f"--partner-{letter.lower()}", str, "PERSON", f"who the other wearer is in run {letter}")
        pair.option(f"--video-{letter.lower()}", Path, "FILE", f"where the video of run {letter} is, if it has moved")
    pair.output("a folder for the tables", "DIR")
    pair.option("--sync", str, "sound|events", "by default sound, and failing that the recordings' named events")
    pair.option(
        "--event", float, ("SECONDS_A", "SECONDS_B"), "one moment in both videos", nargs=2, action="append", default=[]
    )


def _add_gaze_options(parser: Parser) -> None:
    parser.option("--columns", str, ("TIME", "X", "Y"), "the gaze table's columns, if not time_s, x and y", nargs=3)
    parser.option("--time-unit", str, "s|ms|us|ns", "of the gaze table")
    parser.option("--position-unit", str, "px|normalised|normalised-up", "normalised is 0 to 1; -up has y upward")
    parser.option("--recording", str, "NAME", "which one, in an export that holds several")
    parser.option("--shift", float, "SECONDS", "added to the gaze's times")
    parser.option("--offset", float, ("DX", "DY"), "pixels added to its positions", nargs=2)
    parser.option("--margin", str, "DISTANCE", "how far from a part still counts: by default 2deg, or 0.35faces")
    parser.option("--focal-length", float, "PIXELS", "of the scene camera, to measure in degrees")


def _add_outputs(command: Callable[[Callable[..., None]], Parser]) -> None:
    export = command(commands.export)
    export.run()
    tables = (
        "tracks (the default), landmarks, questions, answers, gaze, fixations, dwells, gaze_summary, "
        "gaze_transitions, gaze_margins, gestures, phases, gesture_summary or spells"
    )
    export.option("--what", str, "TABLE", tables)
    export.option("--format", str, "FORMAT", "elan, textgrid, cvat, coco or deeplabcut")
    export.option("--into", Path, "FILE.eaf", "write a copy of this ELAN file, with the run's tiers added")
    export.output("a .csv or .parquet file for a table")
    export.video()

    from_elan = command(commands.import_)
    from_elan.run()
    from_elan.option("file", Path, "FILE.eaf", "exported from this run, then edited")
    from_elan.author()
    for parser in (export, from_elan):
        parser.flag("--other-media", "accept an ELAN file that is linked to other media on the same clock")

    agree = command(commands.agree)
    for letter in "AB":
        agree.option(letter.lower(), Path, letter, "an ELAN file or a run")
    agree.option(
        "--tiers", str, ("NAME_A", "NAME_B"), "by default those of one name", nargs=2, action="append", default=[]
    )
    agree.option(
        "--label", _old_and_new, "OLD=NEW", "rename a label; OLD= makes it no annotation", action="append", default=[]
    )
    agree.output("also write all figures as .csv or .parquet", required=False)

    report = command(commands.report)
    report.option("runs", Path, "RUN", "runs, or a folder of them", nargs="+")
    report.output("an .html file")
    report.flag("--faces", "show each person's face")

    render = command(commands.render)
    render.run()
    render.output("an .mp4 file")
    render.video()
    render.option("--show", str, "mask|support", "light up the skin mask or the support map")
    render.flag("--mask-faces", "paint out every face, and leave out names and sound")
    render.add_argument("--sound", action=BooleanOptionalAction, help="by default kept, unless faces are masked")
    render.models()


def _add_reviewing(command: Callable[[Callable[..., None]], Parser]) -> None:
    review = command(commands.review)
    review.option("runs", Path, "RUN", "runs, or a folder of them, whose questions share a queue", nargs="+")
    review.flag("--audit", "label random frames blind, to measure the run's accuracy")
    review.page()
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


def _add_method(parser: Parser) -> None:
    parser.option("--method", str, "NAME", "neural (the default), skin or psm", default="neural")
    parser.option(
        "--finder", str, "people|faces", "faces is lighter, misses more people, and is the default of skin and psm"
    )
    parser.flag("--paper", "run skin or psm as published, without our improvements")
    parser.option(
        "--set", _name_and_value, "NAME=VALUE", "change a constant of the papers", action="append", default=[]
    )
    parser.option("--people", int, "N", "keep the N most prominent people, and the wearer")
    parser.flag("--mirrored", "the picture is mirrored, as a selfie is")
    parser.option("--precision", str, "auto|f32", "auto is bf16 where the processor has it", default="auto")
    parser.models()


def _add_offline(parser: Parser) -> None:
    _add_method(parser)
    parser.option("--start", float, "SECONDS", "begin at this time on the video's clock")
    parser.option("--end", float, "SECONDS", "stop before this time")
    parser.option("--fps", float, "RATE", "frames a second, for a folder of frames")
    parser.flag("--stills", "the pictures are unrelated")
    parser.flag("--dense", "run the networks on every frame")
    parser.option("--threads", int, "N", "use at most N cores for a video")
    parser.flag("--again", "track anew, even if the run is finished")


def _add_track(track: Parser) -> None:
    track.option("video", Path, "INPUT", "a video, an eye tracker's folder or its .zip, or a folder of frames")
    track.add_argument("-o", "--out", type=Path, metavar="RUN", help="by default NAME.handspan, in the current folder")
    _add_offline(track)
    track.option("--gaze", Path, "FILE", "a table of gaze: plain, or from Tobii Pro Lab or SMI BeGaze")
    _add_gaze_options(track)
    track.flag("--ask", "open the review page, and wait whenever there are questions")
    track.flag("--force", "replace a file that is not a run")


def _add_batch(batch: Parser) -> None:
    batch.option("inputs", Path, "INPUT", "folders to search, or recordings", nargs="+")
    batch.output("a folder for the runs and tables", "DIR")
    batch.option("--workers", int, "N", "recordings at a time; by default one for each core, if memory allows")
    batch.option("--scheduler", str, "ADDRESS", "work on a Dask cluster, which must see the same files")
    _add_offline(batch)


def _add_live(live: Parser) -> None:
    live.option("source", str, "SOURCE", "a camera's number or name, a stream's address or a video", nargs="?")
    live.flag("--list-cameras", "print the cameras' numbers and names")
    live.option("--osc", str, "HOST:PORT", "send an OSC bundle for each frame")
    live.option("--vmc", str, "HOST:PORT", "send an avatar's bones; receivers mostly listen on port 39539")
    live.flag("--vmc-head", "send the neck and head too, which overrides any face tracker")
    live.flag("--json", "print a line of JSON for each frame")
    live.flag("--serve", "open a page with the picture and an avatar")
    live.page()
    live.option("--record", Path, "FILE.mp4", "keep the video, and track it into FILE.handspan at the end")
    live.flag("--force", "replace that video if it exists")
    _add_method(live)
