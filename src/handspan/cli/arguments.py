"""The commands' arguments. Their names are those of the functions in `commands`, and of the Python calls."""

from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from handspan import __version__
from handspan.cli import commands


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

    export = command(commands.export)
    export.run()
    export.option("--what", str, "TABLE", "tracks (the default) or landmarks", default="tracks")
    export.output("a .csv or .parquet file")

    render = command(commands.render)
    render.run()
    render.output("an .mp4 file")
    render.option("--video", Path, "FILE", "where the video is, if it has moved")

    score = command(commands.score)
    score.run()
    score.option("--truth", Path, "FILE", "a table of labels", required=True)
    return parser


def _add_tracking(track: Parser) -> None:
    track.option("video", Path, "INPUT", "a video, or a folder of frames")
    track.add_argument("-o", "--out", type=Path, metavar="RUN", help="by default NAME.handspan, in the current folder")
    track.option("--method", str, "NAME", "neural, the default", default="neural")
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
    track.flag("--again", "track anew, even if the run is finished")
    track.flag("--force", "replace a file that is not a run")
