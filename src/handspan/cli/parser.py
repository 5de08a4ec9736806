"""An argument parser with short ways to add what many commands take."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from handspan.model.spelling import flag_of

if TYPE_CHECKING:
    from handspan.model.options import Options


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")

    def flag(self, name: str, meaning: str) -> None:
        self.add_argument(name, action="store_true", help=meaning)

    def option(self, name: str, kind: Callable[[str], Any], placeholder: Any, meaning: str, **more: Any) -> None:
        """A placeholder for each value. Where a function parses it, its own message is shown."""
        count: dict[str, Any] = {"nargs": len(placeholder)} if isinstance(placeholder, tuple) else {}
        parse = kind if isinstance(kind, type) else _with_own_message(kind)
        self.add_argument(name, type=parse, metavar=placeholder, help=meaning, **count | more)

    def declared(self, options: Options) -> None:
        for name, (option, default) in options.items():
            if option.placeholder is None:
                self.flag(flag_of(name), option.meaning)
            else:
                more = {"default": default, "action": "append" if option.repeats else "store"}
                self.option(flag_of(name), option.parse, option.placeholder, option.meaning, **more)

    def run(self) -> None:
        self.option("run", Path, "RUN", "a run file, made by `handspan track`")

    def output(self, meaning: str, placeholder: str = "FILE", required: bool = True) -> None:
        self.add_argument("-o", "--out", type=Path, metavar=placeholder, required=required, help=meaning)
        self.flag("--force", "replace the output if it exists")

    def video(self) -> None:
        self.option("--video", Path, "FILE", "where the video is, if it has moved")

    def author(self) -> None:
        self.option("--author", str, "NAME", "who is answering; by default $HANDSPAN_AUTHOR, or a pseudonym")


def _with_own_message(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    def parsed(text: str) -> Any:
        try:
            return parse(text)
        except ValueError as error:
            raise ArgumentTypeError(str(error)) from None

    return parsed
