"""Filling the report's template. Every value is escaped, so names stay text."""

import math
from pathlib import Path
from typing import Any

import jinja2

from handspan.viz.report import figures


def report_page(**content: Any) -> str:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"figure": _figure, "clock": figures.clock_time}
    return environment.get_template("page.html").render(figures=figures, **content)


def _figure(value: Any, style: str = ".1f") -> str:
    """What cannot be known is a dash, never 0."""
    is_known = value is not None and not isinstance(value, jinja2.Undefined) and not math.isnan(value)
    return format(value, style) if is_known else "\N{EN DASH}"
