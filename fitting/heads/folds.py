"""Which models were fitted without which clip, so that figures can be had from clips that they never saw."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest.mock import patch

from fitting.heads.images import all_clips
from handspan.networks.head_layer import MEMBERS
from handspan.tracking.solve import calibration

DECIDING_MODELS = Path(__file__).parents[1] / "left_out.json"  # for each fold; `fitting.confidence` writes them
SAME_PEOPLE = {"wearer-walking": "aria-meeting", "person_in_view": "tobii-profile"}


@cache
def folds() -> dict[str, int]:
    """Dealt in turn, so that each set is spread over all members. Every member has the drawn scenes."""
    dealt = {name: place % MEMBERS for place, name in enumerate(clip.stem for clip in all_clips()) if name != "drawn"}
    return dealt | {name: dealt[other] for name, other in SAME_PEOPLE.items()}


@contextmanager
def left_out(clip: str) -> Iterator[None]:
    """Use the one member of each layer, and the logistic models that decide states, that have not seen a clip."""
    fold = folds().get(clip)
    voters = list(range(MEMBERS)) if fold is None else [fold]
    models = {} if fold is None else json.loads(DECIDING_MODELS.read_text())[fold]
    with (
        patch("handspan.networks.detr.VOTERS", voters),
        patch("handspan.networks.dinov2.VOTERS", voters),
        patch.dict(calibration.models(), models),
    ):
        yield
