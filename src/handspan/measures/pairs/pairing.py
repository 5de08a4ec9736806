"""Two wearers who face each other: one clock, mutual gaze, and gaze on each other's gestures."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from handspan.corrections.making import AnswerMaker
from handspan.files.writing import check_output
from handspan.measures.gaze.analysis import gaze_of
from handspan.measures.gestures.analysis import GestureAnalysis
from handspan.measures.pairs import syncing
from handspan.measures.pairs.declaration import PAIR_TABLES
from handspan.measures.pairs.parameters import CLOCK_FIT, PARTNERS, RECORDS
from handspan.measures.pairs.syncing import Sync
from handspan.model.clock import nearest_in
from handspan.model.errors import HandspanError, explaining_os_errors
from handspan.model.gaze import BLINKS_INCLUDED, SYNC_IN, SYNC_OUT, Target
from handspan.model.parameters import values_of
from handspan.model.spans import Span, over, union
from handspan.model.spelling import check_choice, either, option
from handspan.model.tracks import WEARER, Part, names
from handspan.runs.open_run import OpenRun
from handspan.runs.people import people_who_matter
from handspan.tables.columns import data_frame, table_of
from handspan.tables.files import write_table
from handspan.tables.rows import Rows, Words
from handspan.video.sound import read_loudness

if TYPE_CHECKING:
    import pandas as pd

SAME_CLOCK = Sync("", 0.0, None, None, 0)
MOST_NAMES_LISTED = 12


@dataclass(frozen=True)
class Pair:
    """Two wearers on one clock. `sync` has `offset_s` in seconds, `drift_ppm`, `residual_ms` and `moments`.

    Example:
        >>> handspan.pair(run, run, partner_a=1, partner_b=2, event=[(1.0, 1.0)]).sync.offset_s
    """

    sync: Sync
    tables: dict[str, pa.Table]
    includes_blinks: bool

    def table(self, what: str = "joint") -> "pd.DataFrame":
        """One of `joint`, `sync`, `mutual_gaze` and `gestures`. Times are seconds on A's clock, unless named for B.

        Example:
            >>> handspan.pair(run, run, partner_a=1, partner_b=2, event=[(1.0, 1.0)]).table("mutual_gaze")
        """
        if what not in PAIR_TABLES:
            raise HandspanError(f"A pair has no table named {what}. Choose from: {', '.join(PAIR_TABLES)}.")
        return data_frame([self.tables[what]])

    def __str__(self) -> str:
        episodes = self.tables["mutual_gaze"]["duration_s"].to_pylist()
        return (
            f"B's clock against A's: {self.sync}.\nMutual gaze: {len(episodes)} episodes, {sum(episodes):.1f} s in all."
            + f" {BLINKS_INCLUDED}" * self.includes_blinks
        )


def pair_runs(
    runs: tuple[OpenRun, OpenRun],
    out: Path | None,
    partners: tuple[str | int | None, str | int | None],
    events: Sequence[Sequence[float]],
    sync_by: str | None,
    force: bool,
) -> Pair:
    check_choice("sync", sync_by or "sound", ("sound", "events"))
    if out:
        for name in PAIR_TABLES:
            check_output(out / f"{name}.csv", force)
    for opened in runs:
        gaze_of(opened.corrected)
        opened.warn_if_unfinished()
    others = [_partner(opened, named, letter) for opened, named, letter in zip(runs, partners, "ab", strict=True)]
    sync = _sync(runs, events, sync_by)
    rows: dict[str, Rows] = {
        "sync": [sync._asdict()],
        "joint": _joint(runs, others, sync),
        "mutual_gaze": _episodes(runs, others, sync),
        "gestures": _gestures(runs, others, sync),
    }
    tables = {name: table_of(schema, rows[name]) for name, schema in PAIR_TABLES.items()}
    if out:
        with explaining_os_errors(out):
            out.mkdir(parents=True, exist_ok=True)
        for name, schema in PAIR_TABLES.items():
            write_table(out / f"{name}.csv", schema, [tables[name]], force, parameters=values_of(RECORDS))
    return Pair(sync, tables, any(gaze_of(opened.corrected).gaze.includes_blinks for opened in runs))


def _partner(opened: OpenRun, named: str | int | None, letter: str) -> int:
    """The other wearer's number in a run: the person named, or else the only one seen for long."""
    run, roster = opened.corrected, opened.corrected.tracks.roster
    faces = {p: counts["face"] for p, counts in people_who_matter(run).items() if p != WEARER}
    if named is not None:
        if (number := AnswerMaker(run).number_of(named)) not in faces:
            raise HandspanError(
                f"{opened.path.name}: {named} is ignored or not in view, so cannot be the other wearer."
            )
        return number
    enough_frames = PARTNERS.shortest_seen_s / gaze_of(run).samples.frame_step
    least = min(enough_frames, max(faces.values(), default=0) * PARTNERS.seen_share)
    candidates = [person for person, frames in faces.items() if frames > least]
    if not candidates:
        raise HandspanError(f"{opened.path.name}: no face was tracked, so the other wearer is not in it.")
    if len(candidates) > 1:
        listed = ", ".join(map(roster.name_of, candidates[:MOST_NAMES_LISTED]))
        raise HandspanError(
            f"{opened.path.name}: the other wearer could be any of {listed}. "
            f"Say which with {option('partner_a')} and {option('partner_b')}; "
            f"this run needs {option('partner_' + letter)}. If some are one person, merge them first."
        )
    return candidates[0]


def _sync(runs: tuple[OpenRun, OpenRun], events: Sequence[Sequence[float]], sync_by: str | None) -> Sync:
    """By the moments given; or else by sound; or else by the events that both eye trackers recorded."""
    if len(events):
        moments = np.array(events, float).reshape(-1, 2)
        if not np.isfinite(moments).all():
            raise HandspanError(f"{option('event')} takes two times in seconds: one in A's video and one in B's.")
        return _plausible(syncing.from_moments("events", *moments.T))
    if sync_by != "events":
        starts = float(runs[0].times[0]), float(runs[1].times[0])
        a, b = (
            read_loudness(opened.source().media_files, opened.times[0], opened.times[-1], syncing.RATE)
            for opened in runs
        )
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
        "Give moments that both show, such as claps, with "
        + either("--event SECONDS_A SECONDS_B.", "event=[(seconds_a, seconds_b)].")
    )


def _names_in_the_other(name: str) -> list[str]:
    """Each tracker sends pulses by its own clock. They are shared only where the other receives them."""
    if name.startswith(SYNC_OUT):
        return [name.replace(SYNC_OUT, SYNC_IN)]
    return [name, name.replace(SYNC_IN, SYNC_OUT)] if name.startswith(SYNC_IN) else [name]


def _plausible(sync: Sync) -> Sync:
    if abs(sync.drift_ppm or 0) > CLOCK_FIT.most_drift_ppm or (sync.residual_ms or 0) > CLOCK_FIT.most_residual_ms:
        raise HandspanError(f"The events cannot be the same moments in both recordings ({sync}). Check them.")
    return sync


def _named_events(opened: OpenRun) -> dict[str, list[float]]:
    gaze, found = gaze_of(opened.corrected), dict[str, list[float]]()
    for name, time in sorted(gaze.gaze.events, key=lambda event: event[1]):
        # Each recording begins and ends at its own moment.
        if name not in ("recording.begin", "recording.end") and np.isfinite(time):
            found.setdefault(name, []).append(float(gaze.samples.on_video(np.array(time))))
    return found


def _joint(runs: tuple[OpenRun, OpenRun], others: list[int], sync: Sync) -> Rows:
    """A row for each frame of A's."""
    frames = np.array(runs[0].frames)
    moments = runs[0].times[frames], sync.to_b(runs[0].times[frames])
    columns: dict[str, Any] = {"time_s": moments[0], "b_time_s": moments[1]}
    on_face, known = [], []
    for letter, opened, other, times in zip("ab", runs, others, moments, strict=True):
        gaze = gaze_of(opened.corrected)
        labels, nearest = gaze.at(times)[1], nearest_in(opened.times, times, within=gaze.samples.frame_step)
        people = [*map(opened.corrected.tracks.roster.name_of, range(labels["person"].max(initial=0) + 1))]
        known.append(labels["target"] != Target.MISSING)
        on_face.append((labels["person"] == other) & (labels["target"] == Target.FACE))
        columns |= {
            f"{letter}_frame": np.where(nearest >= 0, nearest, np.nan),
            f"{letter}_person": Words(labels["person"], people),
            f"{letter}_target": Words(labels["target"], names(Target)),
            f"{letter}_on_partner": np.where(known[-1], labels["person"] == other, np.nan),
        }
    if not (known[0] & known[1]).any():
        raise HandspanError(f"With {sync}, the two runs never have gaze at the same time. Check that they are a pair.")
    # Mutual gaze is ruled out as soon as either is known to look elsewhere.
    decided = (known[0] & known[1]) | (known[0] & ~on_face[0]) | (known[1] & ~on_face[1])
    return columns | {"mutual": np.where(decided, on_face[0] & on_face[1], np.nan)}


def _episodes(runs: tuple[OpenRun, OpenRun], others: list[int], sync: Sync) -> Rows:
    """Where both wearers' dwells on the other's face overlap."""
    tiers = []
    for opened, other, to_a in zip(runs, others, (SAME_CLOCK.to_a, sync.to_a), strict=True):
        dwells = gaze_of(opened.corrected).looks().dwells
        own = (dwells["person"] == other) & (dwells["target"] == Target.FACE)
        tiers.append(
            union(
                map(Span, to_a(dwells["start_s"][own]).tolist(), to_a(dwells["end_s"][own]).tolist(), strict=True), ""
            )
        )
    records = []
    for a in tiers[0]:
        for b in tiers[1][over(tiers[1], a.start, a.end)]:
            start, end = max(a.start, b.start), min(a.end, b.end)
            if end - start >= PARTNERS.shortest_mutual_s:
                records.append(
                    {"start_s": start, "end_s": end, "duration_s": end - start}
                    | dict(zip(("b_start_s", "b_end_s"), sync.to_b(np.array([start, end])), strict=True))
                    | {"first_to_look": "ab"[b.start < a.start], "first_to_leave": "ab"[b.end < a.end]}
                )
    return records


def _gestures(runs: tuple[OpenRun, OpenRun], others: list[int], sync: Sync) -> Rows:
    """Each wearer's gestures are seen in the other's video, and their own gaze in their own. Times are A's."""
    records = []
    for place, (speaker, to_a, to_speaker) in enumerate(
        (("b", SAME_CLOCK.to_a, sync.to_b), ("a", sync.to_a, sync.to_a))
    ):
        own_gaze = gaze_of(runs[1 - place].corrected)
        for record in GestureAnalysis.of(runs[place].corrected).gestures():
            if record["person"] == others[place]:
                span = Span(*to_speaker(np.array([record["start_s"], record["end_s"]])).tolist())
                looked = own_gaze.on_own_hand(Part[record["hand"].upper()], span)
                record |= {"speaker": speaker}
                record |= {f"speaker_{name}": looked.get(name) for name in ("fixated", "fixated_s")}
                for name in {"start_s", "end_s", "peak_s", "first_fixation_s"} & set(record):
                    record[name] = float(to_a(np.array(record[name])))
                records.append(record)
    return sorted(records, key=lambda record: record["start_s"])
