"""How a local page is served."""

from dataclasses import dataclass
from typing import Annotated

from handspan.model.options import Option


@dataclass(frozen=True)
class PageOptions:
    port: Annotated[int, Option("of the page; by default any free one", "N", int)] = 0
    no_browser: Annotated[bool, Option("only print the page's address")] = False
