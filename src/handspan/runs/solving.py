"""Solving a run's evidence and storing the tracks."""

from collections.abc import Iterator

import numpy as np

from handspan.model.geometry import Array
from handspan.model.parameters import values_of
from handspan.model.progress import Progress, silently
from handspan.model.settings import Settings
from handspan.runs.people import count_people
from handspan.store.fields import settings_of
from handspan.store.runfile import RunFile
from handspan.tracking.solve import solver
from handspan.tracking.solve.identity import Identities, identify
from handspan.tracking.solve.parameters import RECORDS

MOST_LISTED = 12  # gaps, in the warning about damaged frames


def solve_blocks(file: RunFile, frames: range, settings: Settings) -> tuple[Identities, Iterator[tuple[range, Array]]]:
    """Who is who, and each block with its tracks, solved as it is asked for. Nothing is stored."""
    times = file.clock("times")
    sightings, heads = (file.whole_table(name, frames.stop) for name in ("sightings", "heads"))
    identities = identify(sightings, heads, times, settings)

    def solved(block: range) -> Array:
        # A tracker may have gone further by now, but its later tracklets have no identities yet.
        evidence = file.evidence(solver.needed_for(block)).between(0, frames.stop)
        return solver.solve(block, evidence, times, identities, settings)

    return identities, ((block, solved(block)) for block in solver.blocks(frames))


def solve_run(file: RunFile, progress: Progress = silently) -> None:
    """Bring the stored tracks up to the evidence."""
    facts = file.facts()
    frames = range(facts["frames"][0], facts["reached"])
    if facts["solved"] == frames.stop:
        return
    identities, blocks = solve_blocks(file, frames, settings_of(facts))

    def stored() -> Iterator[Array]:
        for block, rows in blocks:
            file.put_block(frames.stop, block, rows)
            progress("Solving", block.stop - frames.start, len(frames))
            yield rows

    people = count_people(stored())
    damage = _damage_warnings(file.whole_table("frames", frames.stop)["frame"], frames, file.clock("times"))
    found = {"people": list(people.items()), "damage": damage, "solving_parameters": values_of(RECORDS)}
    file.publish(frames.stop, found, identities.links, identities.sightings)


def _damage_warnings(decoded: Array, frames: range, times: Array) -> list[str]:
    missing = frames.start + np.flatnonzero(np.bincount(decoded - frames.start, minlength=len(frames)) == 0)
    if not len(missing):
        return []
    gaps = np.split(missing, np.flatnonzero(np.diff(missing) > 1) + 1)
    listed = [
        f"{part[0]}-{part[-1]}" + ("" if np.isnan(times[part[0]]) else f" (at {times[part[0]]:.1f} s)")
        for part in gaps[:MOST_LISTED]
    ]
    more = ", and more" if len(gaps) > MOST_LISTED else ""
    return [f"{len(missing)} damaged or grey filler frames were skipped: {', '.join(listed)}{more}."]
