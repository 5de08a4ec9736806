"""Handspan tracks every person's hands, face and torso in video."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"
__all__ = ["HandspanError", "Run", "open", "track"]

if TYPE_CHECKING:
    from handspan.api import open, track
    from handspan.engine.run import Run
    from handspan.model.errors import HandspanError

# Loaded on first use, so that `handspan --help` does not wait for NumPy.
_HOMES = {"HandspanError": "model.errors", "Run": "engine.run", "open": "api", "track": "api"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'handspan' has no attribute {name!r}")
    return getattr(import_module(f"handspan.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
