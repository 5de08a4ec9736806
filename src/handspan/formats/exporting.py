"""Choosing between a table and another program's format, and writing it."""

from pathlib import Path

from handspan.formats.interface import Destination
from handspan.formats.registry import FORMATS
from handspan.model.errors import HandspanError
from handspan.model.spelling import check_choice, option
from handspan.runs.open_run import OpenRun
from handspan.tables.schema import TABLE_SUFFIXES


def export(run: OpenRun, to: Destination, table: str | None, format: str | None) -> list[Path]:
    format = format or _implied_by(to)
    if format is None:
        from handspan.measures.tables import export_table

        return export_table(run, table or "tracks", to.path, to.force)
    if table:
        raise HandspanError(
            f"{option('what')} names a table, and {option('format')} another program's file. Give only one."
        )
    check_choice("format", format := format.lower(), FORMATS)
    chosen = FORMATS[format]
    if to.path.suffix.lower() != chosen.suffix.lower():
        raise HandspanError(f"{to.path}: for {format}, the name ends in {chosen.suffix}.")
    if to.into and not chosen.takes_into:
        raise HandspanError(f"{option('into')} adds tiers to an ELAN file. Give {option('format', 'elan')}.")
    run.warn_if_unfinished()
    return chosen.write(run, to)


def _implied_by(to: Destination) -> str | None:
    suffix = to.path.suffix.lower()
    if suffix in TABLE_SUFFIXES and not to.into:  # the usual case, for which no format need be loaded
        return None
    implied = (name for name, each in FORMATS.items() if each.is_implied and each.suffix.lower() == suffix)
    return next(implied, "elan" if to.into else None)
