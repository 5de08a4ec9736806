"""Two wearers who face each other: one clock, mutual gaze, and gaze on each other's gestures."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from handspan.corrections.making import AnswerMaker
from handspan.files.writing import check_output
from handspan.measures import measured
from handspan.measures.pairs import syncing
from handspan.measures.pairs.syncing import Sync
from handspan.model.clock import nearest_in
from handspan.model.errors import HandspanError, explaining_os_errors
from handspan.model.gaze import BLINKS_INCLUDED, SYNC_IN, SYNC_OUT, Target
from handspan.model.geometry import Array
from handspan.model.spans import Span, over, union
from handspan.model.tracks import WEARER
from handspan.runs.open_run import Person, Run
from handspan.runs.people import people_of
from handspan.tables.columns import flags, from_records, plain
from handspan.tables.files import write_table
from handspan.video.sound import read_loudness

TABLES = ("sync", "joint", "mutual_gaze", "gestures")
SAME_CLOCK = Sync("", 0.0, None, None, 0)
GLIMPSE_S = 1.0  # a face seen for less is nobody's partner
SHORTEST_EPISODE_S = 0.1


@dataclass(frozen=True)
class Pair:
    sync: Sync
    tables: dict[str, pa.Table]
    includes_blinks: bool

    def table(self, what: str = "joint") -> Any:
        """A pandas DataFrame."""
        if what not in TABLES:
            raise HandspanError(f"A pair has no table named {what}. Choose from: {', '.join(TABLES)}.")
        return plain(self.tables[what]).to_pandas()

    def __str__(self) -> str:
        episodes = self.tables["mutual_gaze"]["duration_s"].to_pylist()
        return (
            f"B's clock against A's: {self.sync}.\nMutual gaze: {len(episodes)} episodes, {sum(episodes):.1f} s in all."
            + f" {BLINKS_INCLUDED}" * self.includes_blinks
        )


def pair_runs(
    runs: tuple[Run, Run],
    out: Path | None,
    partners: tuple[Person | None, Person | None],
    events: Sequence[Sequence[float]],
    sync_by: str | None,
    force: bool,
) -> Pair:
    if sync_by not in (None, "sound", "events"):
        raise HandspanError(f"--sync {sync_by} is unknown. Choose from: sound, events.")
    if out:
        for name in TABLES:
            check_output(out / f"{name}.csv", force)
    for run in runs:
        run.corrected.require_gaze()
        run.warn_if_unfinished()
    others = [_partner(run, named, letter) for run, named, letter in zip(runs, partners, "ab", strict=True)]
    sync = _sync(runs, events, sync_by)
    kinds = {"method": str, "offset_s": float, "drift_ppm": float, "residual_ms": float, "moments": int}
    tables = {
        "sync": from_records([sync._asdict()], kinds),
        "joint": _joint(runs, others, sync),
        "mutual_gaze": _episodes(runs, others, sync),
        "gestures": _gestures(runs, others, sync),
    }
    if out:
        with explaining_os_errors(out):
            out.mkdir(parents=True, exist_ok=True)
        for name, table in tables.items():
            write_table(out / f"{name}.csv", iter([table]), force)
    return Pair(sync, tables, any(run.corrected.require_gaze().gaze.includes_blinks for run in runs))


def _partner(run: Run, named: Person | None, letter: str) -> int:
    corrected, roster = run.corrected, run.corrected.tracks.roster
    faces = {p: counts["face"] for p, counts in people_of(corrected).items() if p != WEARER and p not in roster.ignored}
    if named is not None:
        if (number := AnswerMaker(corrected).number_of(named)) not in faces:
            raise HandspanError(f"{run.path.name}: {named} is ignored or not in view, so cannot be the other wearer.")
        return number
    least = min(GLIMPSE_S / corrected.require_gaze().samples.frame_step, max(faces.values(), default=0) / 2)
    candidates = [person for person, frames in faces.items() if frames > least]
    if not candidates:
        raise HandspanError(f"{run.path.name}: no face was tracked, so the other wearer is not in it.")
    if len(candidates) > 1:
        raise HandspanError(
            f"{run.path.name}: the other wearer could be any of {', '.join(map(roster.name_of, candidates[:12]))}. "
            "Say which with --partner-a and --partner-b; "
            f"this run needs --partner-{letter}. If some are one person, merge them first."
        )
    return candidates[0]


def _sync(runs: tuple[Run, Run], events: Sequence[Sequence[float]], sync_by: str | None) -> Sync:
    if len(events):
        moments = np.array(events, float).reshape(-1, 2)
        if not np.isfinite(moments).all():
            raise HandspanError("--event takes two times in seconds: one in A's video and one in B's.")
        return _plausible(syncing.from_moments("events", *moments.T))
    if sync_by != "events":
        starts = float(runs[0].times[0]), float(runs[1].times[0])
        a, b = (read_loudness(run.source().media_files, run.times[0], run.times[-1], syncing.RATE) for run in runs)
        if sync := syncing.from_loudness(a, b, starts):
            return sync
    first, second = map(_named_events, runs)
    shared = [
        pair
        for name in first
        for other in _names_in_the_other(name)
        if len(first[name]) == len(second.get(other, []))
        for pair in zip(first[name], second[other], strict=True)
    ]
    if shared and sync_by != "sound":
        return _plausible(syncing.from_moments("events", *np.array(shared).T))
    lacking = {None: "sound or named event", "sound": "sound", "events": "named event"}[sync_by]
    raise HandspanError(
        f"{runs[0].path.name} and {runs[1].path.name} have no {lacking} in common. "
        "Give moments that both show, such as claps, with --event SECONDS_A SECONDS_B."
    )


def _names_in_the_other(name: str) -> list[str]:
    """Each tracker sends pulses by its own clock. They are shared only where the other receives them."""
    if name.startswith(SYNC_OUT):
        return [name.replace(SYNC_OUT, SYNC_IN)]
    return [name, name.replace(SYNC_IN, SYNC_OUT)] if name.startswith(SYNC_IN) else [name]


def _plausible(sync: Sync) -> Sync:
    if abs(sync.drift_ppm or 0) > 2e4 or (sync.residual_ms or 0) > 500:
        raise HandspanError(f"The events cannot be the same moments in both recordings ({sync}). Check them.")
    return sync


def _named_events(run: Run) -> dict[str, list[float]]:
    looking, found = run.corrected.require_gaze(), dict[str, list[float]]()
    for name, time in sorted(looking.gaze.events, key=lambda event: event[1]):
        # Each recording begins and ends at its own moment.
        if name not in ("recording.begin", "recording.end") and np.isfinite(time):
            found.setdefault(name, []).append(float(looking.samples.on_video(np.array(time))))
    return found


def _joint(runs: tuple[Run, Run], others: list[int], sync: Sync) -> pa.Table:
    """A row for each frame of A's."""
    frames = np.array(runs[0].frames)
    moments = runs[0].times[frames], sync.to_b(runs[0].times[frames])
    columns, on_face, known = dict[str, pa.Array](), [], []
    for letter, run, other, times in zip("ab", runs, others, moments, strict=True):
        looking = run.corrected.require_gaze()
        _, labels = looking.at(times)
        own = {"time_s": times, "frame": _frames_at(run, times), "person": labels["person"], "target": labels["target"]}
        table = measured.gaze_table(own, run.corrected.tracks.roster.name_of)
        known.append(labels["target"] != Target.MISSING)
        on_face.append((labels["person"] == other) & (labels["target"] == Target.FACE))
        columns |= {f"{letter}_{name}": table[name] for name in own}
        columns[f"{letter}_on_partner"] = flags(labels["person"] == other, known[-1])
    if not (known[0] & known[1]).any():
        raise HandspanError(f"With {sync}, the two runs never have gaze at the same time. Check that they are a pair.")
    # Mutual gaze is ruled out as soon as either is known to look elsewhere.
    decided = (known[0] & known[1]) | (known[0] & ~on_face[0]) | (known[1] & ~on_face[1])
    columns["mutual"] = flags(on_face[0] & on_face[1], decided)
    return pa.table({"time_s": columns.pop("a_time_s"), **columns})


def _frames_at(run: Run, times: Array) -> Array:
    own = run.times
    nearest = nearest_in(own, times)
    return np.where(np.abs(own[nearest] - times) <= run.corrected.require_gaze().samples.frame_step, nearest, -1)


def _episodes(runs: tuple[Run, Run], others: list[int], sync: Sync) -> pa.Table:
    """Where both wearers' dwells on the other's face overlap."""
    tiers = []
    for run, other, to_a in zip(runs, others, (SAME_CLOCK.to_a, sync.to_a), strict=True):
        dwells = run.corrected.require_gaze().looks().dwells
        own = (dwells["person"] == other) & (dwells["target"] == Target.FACE)
        tiers.append(union(map(Span, to_a(dwells["start_s"][own]).tolist(), to_a(dwells["end_s"][own]).tolist()), ""))
    records = []
    for a in tiers[0]:
        for b in tiers[1][over(tiers[1], a.start, a.end)]:
            start, end = max(a.start, b.start), min(a.end, b.end)
            if end - start >= SHORTEST_EPISODE_S:
                records.append(
                    {"start_s": start, "end_s": end, "duration_s": end - start}
                    | dict(zip(("b_start_s", "b_end_s"), sync.to_b(np.array([start, end])), strict=True))
                    | {"first_to_look": "ab"[b.start < a.start], "first_to_leave": "ab"[b.end < a.end]}
                )
    times = dict.fromkeys(("start_s", "end_s", "duration_s", "b_start_s", "b_end_s"), float)
    return from_records(records, times | {"first_to_look": str, "first_to_leave": str})


def _gestures(runs: tuple[Run, Run], others: list[int], sync: Sync) -> pa.Table:
    """Each wearer's gestures are seen in the other's video, and their own gaze in their own. Times are A's."""
    records = []
    for place, (speaker, to_a, to_speaker) in enumerate(
        (("b", SAME_CLOCK.to_a, sync.to_b), ("a", sync.to_a, sync.to_a))
    ):
        own_gaze = runs[1 - place].corrected.require_gaze()
        for record in runs[place].corrected.gesturing.gestures():
            if record["person"] == others[place]:
                span = Span(*to_speaker(np.array([record["start_s"], record["end_s"]])).tolist())
                looked = own_gaze.on_own_hand(record["hand"], span)
                record |= {"speaker": speaker, "hand": record["hand"].name.lower()}
                record |= {f"speaker_{name}": looked.get(name) for name in ("fixated", "fixated_s")}
                for name in {"start_s", "end_s", "peak_s", "first_fixation_s"} & set(record):
                    record[name] = float(to_a(np.array(record[name])))
                records.append(record)
    kinds = {name: kind for name, kind in measured.GESTURE_COLUMNS["gestures"].items() if name != "person"}
    records.sort(key=lambda record: record["start_s"])
    return from_records(records, {"speaker": str, **kinds, "speaker_fixated": bool, "speaker_fixated_s": float})
