"""What a run holds, in a few numbers and in words."""

import numpy as np

from handspan.corrections.corrected_run import CorrectedRun
from handspan.runs.people import people_of

MOST_LISTED = 12


def describe(corrected: CorrectedRun) -> list[str]:
    roster = corrected.tracks.roster
    people = {
        roster.name_of(person) + " (ignored)" * (person in roster.ignored): counts
        for person, counts in people_of(corrected).items()
    }
    unfit = [
        f"{step.author}'s answer on frame {answer.frame} (step {step.number}) no longer fits: {edit.unfit}."
        for step, answer, edit in corrected.outcomes()
        if edit.unfit
    ]
    if len(unfit) > MOST_LISTED:
        unfit[MOST_LISTED:] = [f"Nor do {len(unfit) - MOST_LISTED} more; see the answers table."]
    amiss = corrected.facts["warnings"] + corrected.facts["damage"] + unfit
    return _people_lines(people, len(corrected.tracks.frames)) + gaze_lines(corrected) + amiss


def gaze_lines(corrected: CorrectedRun) -> list[str]:
    if corrected.looking is None:
        return []
    gaze, samples = corrected.looking.gaze, corrected.looking.samples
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


def settings_lines(corrected: CorrectedRun) -> list[str]:
    facts, times, settings = corrected.facts, corrected.times, corrected.facts["settings"]
    (first, stop), asker = facts["frames"], corrected.asker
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
        "answers": f"{len(corrected.tracks.edits)} in {len(corrected.history.standing)} steps",
        "questions": f"{len(asker.questions())} open; an estimated {asker.expected_error():.1%} of hands are wrong",
    }
    if "finder" not in settings and settings["method"] == "neural":
        fields["finder"] = "faces; `handspan track --again` would find more people, and keeps the answers"
    return [f"{name:<13}{value}" for name, value in fields.items()]
