"""How messages name an option: as a flag on the command line, and as a keyword in Python."""

from collections.abc import Collection

from handspan.model.errors import HandspanError

_as_flags = False


def spell_as_flags(as_flags: bool = True) -> None:
    """For the whole process, so that it holds on every thread."""
    global _as_flags
    _as_flags = as_flags


def spells_flags() -> bool:
    return _as_flags


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def option(name: str, value: object = None) -> str:
    """`--finder faces` or `finder='faces'`; `--force` or `force=True`; with no value, `--fps` or `fps` in backticks."""
    if _as_flags:
        return flag_of(name) + ("" if value is None or value is True else f" {value}")
    return f"`{name}`" if value is None else f"{name}={value!r}"


def either(command: str, python: str) -> str:
    """Words that differ by more than an option's name."""
    return command if _as_flags else python


def track_again() -> str:
    return either("Repeat the track command.", f"Call {call('track')} again.")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise HandspanError(f"{option(name, value)} is unknown. Choose from: {', '.join(choices)}.")


def call(name: str) -> str:
    """A command, or the function of the same name."""
    return either(f"`handspan {name}`", f"`handspan.{name}`")
