"""Names that do not collide."""

from collections.abc import Container
from itertools import count


def unused(name: str, taken: Container[str]) -> str:
    return next(tried for place in count(1) if (tried := name if place == 1 else f"{name} ({place})") not in taken)
