"""Names that do not collide."""

from collections.abc import Container, Iterator
from itertools import count


def variants(name: str) -> Iterator[str]:
    return (name if place == 1 else f"{name} ({place})" for place in count(1))


def unused(name: str, taken: Container[str]) -> str:
    return next(tried for tried in variants(name) if tried not in taken)
