"""Names that users give, and names that do not collide."""

import unicodedata
from collections.abc import Container, Iterable, Iterator
from itertools import count

from handspan.model.errors import HandspanError

LONGEST_NAME = 80


def checked_text(text: str, what: str) -> str:
    text = unicodedata.normalize("NFC", text).strip()
    if not 0 < len(text) <= LONGEST_NAME or not text.replace("\N{ZERO WIDTH JOINER}", "").isprintable():
        raise HandspanError(f"The {what} must be 1 to {LONGEST_NAME} characters on one line.")
    if text[0] in "=+-@":
        raise HandspanError(f"The {what} {text!r} would be a formula in a spreadsheet. Do not begin it with {text[0]}.")
    return text


def as_key(name: str) -> str:
    """Equal for names that differ only in letter case, or in how their accents are encoded."""
    return unicodedata.normalize("NFC", name.strip().casefold())


def variants(name: str) -> Iterator[str]:
    return (name if place == 1 else f"{name} ({place})" for place in count(1))


def unused(name: str, taken: Container[str]) -> str:
    return next(tried for tried in variants(name) if tried not in taken)


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name for a mistyped one; empty if none is near."""
    from difflib import get_close_matches

    return "".join(f" Did you mean {near}?" for near in get_close_matches(str(name).lower(), list(known), 1))
