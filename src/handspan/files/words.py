"""Words as people type them."""

import re
import unicodedata


def as_word(text: str) -> str:
    """`Left Hand` and `left-hand` are both `left_hand`."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", text).strip().rstrip(".").casefold())
