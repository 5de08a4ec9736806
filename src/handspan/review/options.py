"""How a local page is served."""

from dataclasses import dataclass
from typing import Annotated

from handspan.model.options import Option


@dataclass(frozen=True)
class PageOptions:
    port: Annotated[int, Option("of the page; by default any free one", "N", int)] = 0
    no_browser: Annotated[bool, Option("only print the page's address")] = False


@dataclass(frozen=True)
class ReviewOptions(PageOptions):
    audit: Annotated[bool, Option("label random frames blind, to measure the run's accuracy")] = False
    no_learning: Annotated[bool, Option("do not learn from answers in the background")] = False
