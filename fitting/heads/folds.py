"""Which member of the layer was fitted without which clip, so that figures can be had from clips it never saw."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from unittest.mock import patch

from fitting.heads.pictures import all_clips
from handspan.networks.head_layer import MEMBERS

SAME_PEOPLE = {"wearer-walking": "aria-meeting", "person_in_view": "tobii-profile"}


@cache
def folds() -> dict[str, int]:
    """Dealt in turn, so that each set is spread over all members. Every member has the drawn scenes."""
    dealt = {name: place % MEMBERS for place, name in enumerate(clip.stem for clip in all_clips()) if name != "drawn"}
    return dealt | {name: dealt[other] for name, other in SAME_PEOPLE.items()}


@contextmanager
def left_out(clip: str) -> Iterator[None]:
    """Track with the one member that has not seen a clip, instead of the mean of all."""
    with patch("handspan.networks.detr.VOTERS", [folds()[clip]] if clip in folds() else list(range(MEMBERS))):
        yield
