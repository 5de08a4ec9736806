"""A run, as users read and correct it."""

from handspan.runs.open_run import OpenRun, Run


def internals(run: Run) -> OpenRun:
    return run
