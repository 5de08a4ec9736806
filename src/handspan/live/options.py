"""Where `handspan live` sends its results."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from handspan.model.options import Option
from handspan.review.options import PageOptions


@dataclass(frozen=True)
class Outputs(PageOptions):
    osc: Annotated[str | None, Option("send an OSC bundle for each frame", "HOST:PORT")] = None
    vmc: Annotated[str | None, Option("send an avatar's bones; receivers mostly listen on port 39539", "HOST:PORT")] = (
        None
    )
    vmc_head: Annotated[bool, Option("send the neck and head too, which overrides any face tracker")] = False
    json: Annotated[bool, Option("print a line of JSON for each frame")] = False
    serve: Annotated[bool, Option("open a page with the picture and an avatar")] = False
    record: Annotated[
        Path | None, Option("keep the video, and track it into FILE.handspan at the end", "FILE.mp4", Path)
    ] = None
    force: Annotated[bool, Option("replace that video if it exists")] = False
