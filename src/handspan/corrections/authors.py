"""Who signs an answer. Exports carry the signature, so it is never a login name unless the user gave it."""

import getpass
import hashlib
import os
import platform
from contextlib import suppress
from functools import cache

from handspan.model.answers import Step
from handspan.model.naming import checked_text


def author_of(named: str | None) -> str:
    return checked_text(named or os.environ.get("HANDSPAN_AUTHOR") or pseudonym(), "author")


def pseudonym() -> str:
    """The same for one account each time. A secret in its settings keeps anyone from trying out login names."""
    from platformdirs import user_config_path  # here, since most commands sign nothing

    path, secret = user_config_path("handspan", appauthor=False) / "coder-key", platform.node().encode()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(os.urandom(16))
    with suppress(OSError):
        secret = path.read_bytes()
    return "coder-" + hashlib.sha256(secret + os.fsencode(_login())).hexdigest()[:6]


def without_login(steps: list[Step]) -> list[Step]:
    """Releases that wrote formats 1 and 2 signed with the login name by default."""
    login, signature = _login(), cache(pseudonym)
    return [step._replace(author=signature()) if step.is_early and step.author == login else step for step in steps]


def _login() -> str:
    with suppress(OSError, KeyError):  # a container's user may have no name
        return getpass.getuser()
    return ""
