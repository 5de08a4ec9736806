"""Solving a run's evidence and storing the tracks."""

from collections.abc import Iterator

from handspan.engine import summary
from handspan.model.geometry import Array
from handspan.model.progress import Progress, silently
from handspan.model.settings import Settings
from handspan.solve import solver
from handspan.solve.identity import Cast, identify
from handspan.store.fields import settings_of
from handspan.store.runfile import RunFile


def solve_blocks(file: RunFile, frames: range, settings: Settings) -> tuple[Cast, Iterator[tuple[range, Array]]]:
    times = file.clock("times")
    sightings, heads = (file.whole_table(name, frames.stop) for name in ("sightings", "heads"))
    cast = identify(sightings, heads, times, settings)

    def solved(block: range) -> Array:
        # A tracker may have gone further by now, but the cast knows nothing of that.
        evidence = file.evidence(solver.needed_for(block)).between(0, frames.stop)
        return solver.solve(block, evidence, times, cast, settings)

    return cast, ((block, solved(block)) for block in solver.blocks(frames))


def solve_run(file: RunFile, progress: Progress = silently) -> None:
    """Bring the stored tracks up to the evidence."""
    facts = file.facts()
    frames = range(facts["frames"][0], facts["reached"])
    if facts["solved"] == frames.stop:
        return
    cast, blocks = solve_blocks(file, frames, settings_of(facts))

    def stored() -> Iterator[Array]:
        for block, rows in blocks:
            file.put_block(frames.stop, block, rows)
            progress("Solving", block.stop - frames.start, len(frames))
            yield rows

    people = summary.count_people(stored())
    damage = summary.damage_warnings(file.whole_table("frames", frames.stop)["frame"], frames, file.clock("times"))
    file.publish(frames.stop, {"people": list(people.items()), "damage": damage}, cast.links, cast.sightings)
