"""How long jobs say where they are."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]  # what is being done, and how many frames of how many


def silently(task: str, done: int, total: int) -> None:
    """Report nothing."""


DOWNLOADING = "Downloading"  # tasks that begin so count megabytes
