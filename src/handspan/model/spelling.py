"""How messages name an option: as a flag on the command line, and as a keyword in Python."""

_as_flags = False


def spell_as_flags(as_flags: bool = True) -> None:
    """For the whole process, so that it holds on every thread."""
    global _as_flags
    _as_flags = as_flags


def spells_flags() -> bool:
    return _as_flags


def option(name: str, value: object = None) -> str:
    """`--finder faces` or `finder='faces'`; `--force` or `force=True`; with no value, `--fps` or `fps=`."""
    if _as_flags:
        return f"--{name.replace('_', '-')}" + ("" if value is None or value is True else f" {value}")
    return f"{name}=" + ("" if value is None else repr(value))


def either(command: str, python: str) -> str:
    """Words that differ by more than an option's name."""
    return command if _as_flags else python
