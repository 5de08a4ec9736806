"""What a run holds, in a few numbers and in words."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from handspan.engine.ledger import Ledger
from handspan.model.geometry import Array
from handspan.model.tracks import Part, State, names

MOST_LISTED = 12


def count_people(blocks: Iterable[Array]) -> dict[int, dict[str, int]]:
    """For each person, the frames in view and the frames on which each part is visible."""
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for rows in blocks:
        for person in set(rows["person"].tolist()):
            own = rows[["part", "state"]][rows["person"] == person]
            visible = np.bincount(own["part"][own["state"] == State.VISIBLE], minlength=len(Part))
            counts[person].update(dict(zip(names(Part), visible.tolist(), strict=True)), frames=len(own) // len(Part))
    return {person: dict(counts[person]) for person in sorted(counts)}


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
    return [f"{len(missing)} damaged or grey filler frames were skipped: {', '.join(listed)}{more}."]


def people_of(ledger: Ledger) -> dict[int, dict[str, int]]:
    """Counts for everyone, those ignored too."""
    sheet = ledger.sheet
    return count_people(map(sheet.block, sheet.blocks)) if sheet.edits else dict(ledger.facts["people"])


def describe(ledger: Ledger) -> list[str]:
    roster = ledger.sheet.roster
    people = {
        roster.name_of(person) + " (ignored)" * (person in roster.ignored): counts
        for person, counts in people_of(ledger).items()
    }
    unfit = [
        f"{step.author}'s answer on frame {answer.frame} (step {step.number}) no longer fits: {edit.unfit}."
        for step, answer, edit in ledger.outcomes()
        if edit.unfit
    ]
    if len(unfit) > MOST_LISTED:
        unfit[MOST_LISTED:] = [f"Nor do {len(unfit) - MOST_LISTED} more; see the answers table."]
    amiss = ledger.facts["warnings"] + ledger.facts["damage"] + unfit
    return _people_lines(people, len(ledger.sheet.frames)) + gaze_lines(ledger) + amiss


def gaze_lines(ledger: Ledger) -> list[str]:
    if ledger.looking is None:
        return []
    gaze, samples = ledger.looking.gaze, ledger.looking.samples
    margin, unit = gaze.margin_in_use
    valid = samples.seconds[samples.valid].sum() / (samples.total_s or 1)
    lens = "unknown" if gaze.lens is None else "calibrated" if gaze.lens.measured else "nominal"
    settings = [
        f"margin {margin:g} {unit}",
        f"lens {lens}",
        f"{'its own' if len(gaze.fixations) else 'detected'} fixations",
    ]
    settings += [f"shifted {gaze.shift_s:g} s"] * bool(gaze.shift_s)
    settings += ["offset {:g}, {:g} px".format(*gaze.offset)] * any(gaze.offset)
    found = f"{len(samples.clock)} samples at {1 / samples.step:.0f} Hz, valid {valid:.0%} of the time"
    return ["", f"Gaze from {gaze.tracker}: {found}; {', '.join(settings)}.", *gaze.remarks]


def _people_lines(people: dict[str, dict[str, int]], frame_count: int) -> list[str]:
    if not people:
        return ["Nobody was found, so there are no tracks."]
    width = max(10, *map(len, people))
    lines = [f"{'person':<{width}}{'in view':>9}{'face':>7}{'left hand':>11}{'right hand':>12}"]
    longest = sorted(people, key=lambda name: -people[name]["frames"])[:MOST_LISTED]
    for name, counts in people.items():
        if name in longest:
            face, left, right = (counts[part] / counts["frames"] for part in ("face", "left_hand", "right_hand"))
            lines.append(
                f"{name:<{width}}{counts['frames'] / frame_count:>9.0%}{face:>7.0%}{left:>11.0%}{right:>12.0%}"
            )
    if len(people) > MOST_LISTED:
        lines.append(f"and {len(people) - MOST_LISTED} more, seen more briefly")
    return lines


def settings_lines(ledger: Ledger) -> list[str]:
    facts, times, settings = ledger.facts, ledger.times, ledger.facts["settings"]
    (first, stop), asker = facts["frames"], ledger.asker
    clock = "" if np.isnan(times[0]) else f", {times[0]:.3f} to {times[-1]:.3f} s"
    chosen = [name if value is True else f"{name} {value}" for name, value in settings.items() if value]
    state = "finished" if facts["solved"] == stop else "unfinished; repeat the track command to go on"
    fields = {
        "video": f"{facts['location']['name']}, {facts['size'][0]}x{facts['size'][1]}, {len(times)} frames{clock}",
        "fingerprint": facts["fingerprint"][:16],
        "settings": ", ".join(chosen),
        "sides": f"each person's own, in {'a mirrored' if settings['mirrored'] else 'an unmirrored'} picture",
        "tracker": f"Handspan {facts['version']}, networks in {facts['precision']}",
        "networks": ", ".join(f"{name} {checksum[:8]}" for name, checksum in facts["models"].items()),
        "progress": f"{facts['reached'] - first} of {stop - first} frames, {state}",
        "answers": f"{len(ledger.sheet.edits)} in {len(ledger.history.standing)} steps",
        "questions": f"{len(asker.questions())} open; an estimated {asker.expected_error():.1%} of hands are wrong",
    }
    if "finder" not in settings and settings["method"] == "neural":
        fields["finder"] = "faces; `handspan track --again` would find more people, and keeps the answers"
    return [f"{name:<13}{value}" for name, value in fields.items()]
