"""What a run holds, in a few numbers and in words."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np

from handspan.model.geometry import Array
from handspan.model.settings import Settings
from handspan.model.tracks import Part, State, names, person_name

MOST_LISTED = 12


def count_people(blocks: Iterable[Array]) -> dict[str, dict[str, int]]:
    """For each person, the frames in view and the frames on which each part is visible."""
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for rows in blocks:
        for person in set(rows["person"].tolist()):
            own = rows[["part", "state"]][rows["person"] == person]
            visible = np.bincount(own["part"][own["state"] == State.VISIBLE], minlength=len(Part))
            counts[person].update(dict(zip(names(Part), visible.tolist(), strict=True)), frames=len(own) // len(Part))
    return {person_name(person): dict(counts[person]) for person in sorted(counts)}


def damage_warnings(decoded: Array, frames: range, times: Array) -> list[str]:
    missing = frames.start + np.flatnonzero(np.bincount(decoded - frames.start, minlength=len(frames)) == 0)
    if not len(missing):
        return []
    stretches = np.split(missing, np.flatnonzero(np.diff(missing) > 1) + 1)
    listed = [
        f"{part[0]}-{part[-1]}" + ("" if np.isnan(times[part[0]]) else f" (at {times[part[0]]:.1f} s)")
        for part in stretches[:MOST_LISTED]
    ]
    more = ", and more" if len(stretches) > MOST_LISTED else ""
    return [f"{len(missing)} damaged frames were skipped: {', '.join(listed)}{more}."]


def people_lines(people: dict[str, dict[str, int]], frame_count: int) -> list[str]:
    if not people:
        return ["Nobody was found, so the tables are empty."]
    lines = [f"{'person':<10}{'in view':>9}{'face':>7}{'left hand':>11}{'right hand':>12}"]
    longest = sorted(people, key=lambda name: -people[name]["frames"])[:MOST_LISTED]
    for name, counts in people.items():
        if name in longest:
            face, left, right = (counts[part] / counts["frames"] for part in ("face", "left_hand", "right_hand"))
            lines.append(f"{name:<10}{counts['frames'] / frame_count:>9.0%}{face:>7.0%}{left:>11.0%}{right:>12.0%}")
    if len(people) > MOST_LISTED:
        lines.append(f"and {len(people) - MOST_LISTED} more, seen more briefly")
    return lines


def settings_lines(facts: dict[str, Any], settings: Settings, times: Array) -> list[str]:
    first, stop = facts["frames"]
    clock = "" if np.isnan(times[0]) else f", {times[0]:.3f} to {times[-1]:.3f} s"
    chosen = [name if value is True else f"{name} {value}" for name, value in asdict(settings).items() if value]
    state = "finished" if "people" in facts else "unfinished; repeat the track command to go on"
    fields = {
        "video": f"{facts['location']['name']}, {facts['size'][0]}x{facts['size'][1]}, {len(times)} frames{clock}",
        "fingerprint": facts["fingerprint"][:16],
        "settings": ", ".join(chosen),
        "sides": f"each person's own, in {'a mirrored' if settings.mirrored else 'an unmirrored'} picture",
        "tracker": f"Handspan {facts['version']}, networks in {facts['precision']}",
        "networks": ", ".join(f"{name} {checksum[:8]}" for name, checksum in facts["models"].items()),
        "progress": f"{facts['reached'] - first} of {stop - first} frames, {state}",
    }
    return [f"{name:<13}{value}" for name, value in fields.items()]
