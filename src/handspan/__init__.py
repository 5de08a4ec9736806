"""Handspan tracks every person's hands, face and torso in video."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from handspan.model.version import VERSION

__version__ = VERSION
__all__ = ["HandspanError", "Run", "Tracker", "agree", "batch", "open", "pair", "report", "track"]

if TYPE_CHECKING:
    from handspan.api import agree, open, pair, report, track
    from handspan.corpus.batching import batch
    from handspan.live.tracker import Tracker
    from handspan.model.errors import HandspanError
    from handspan.run import Run

# Loaded on first use, so that `handspan --help` does not wait for NumPy.
_HOMES = {
    "HandspanError": "model.errors",
    "Run": "run",
    "Tracker": "live.tracker",
    "batch": "corpus.batching",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'handspan' has no attribute {name!r}")
    return getattr(import_module(f"handspan.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
