"""Writing a run's tiers and hand speeds, into a new ELAN file or a copy of a user's."""

import os
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from handspan.files.writing import atomic
from handspan.formats.elan import writing
from handspan.formats.elan.media import checked_medium, origin_of
from handspan.formats.elan.note import PROPERTY, note_of, packed
from handspan.formats.elan.reading import Eaf
from handspan.formats.interface import Destination, Format
from handspan.formats.pieces import Piece, pieces_of
from handspan.measures.gestures.analysis import GestureAnalysis
from handspan.measures.tiers import tiers_of
from handspan.model.errors import HandspanError
from handspan.model.media import PARTS_FACT
from handspan.model.naming import unused
from handspan.model.spans import Span
from handspan.model.tiers import Tier
from handspan.runs.open_run import OpenRun

MOST_SERIES = 12  # people


def write(run: OpenRun, to: Destination) -> list[Path]:
    path, force, into, any_media = to
    theirs, pieces, edges = into and Eaf(into), pieces_of(run, path), run.corrected.frame_edges
    origin_ms = 0
    if theirs:
        found = checked_medium(run, theirs, any_media)
        origin_ms = origin_of(theirs, found)
        pieces = [piece._replace(path=path) for piece in pieces if found is None or piece.media_file == found[0]][:1]
        if not pieces:
            raise HandspanError(f"{into}: it annotates a part of the recording that this run did not track.")
    tiers, video, inputs = tiers_of(run.corrected), run.video_path(), [*run.inputs(), *([into] if into else [])]
    files: dict[Path, bytes] = {}
    for piece in pieces:
        root = theirs.root if theirs else writing.new_document()
        if theirs:
            writing.move_links(root, theirs.path.parent, path.parent)
        if not (theirs and theirs.media) and (PARTS_FACT in run.facts or not video.is_dir()):
            writing.link(
                root, video / piece.media_file.path if PARTS_FACT in run.facts else video, path.parent, is_media=True
            )
        own = _renamed(piece.tiers(tiers, edges, origin_ms), set(theirs.tiers if theirs else ()))
        shifted = [
            [Span(start - origin_ms, end - origin_ms, label) for start, end, label in tier.spans] for tier in own
        ]
        ids = writing.add_tiers(root, [replace(t, spans=spans) for t, spans in zip(own, shifted, strict=True)])
        writing.set_property(root, PROPERTY + os.urandom(4).hex(), packed(note_of(run, piece, own) | {"ids": ids}))
        configured = writing.can_configure_tracks(piece.path) and not writing.has_tracks(root)
        series = _speed_files(run, piece, origin_ms, configured)
        for linked in (file for file in series if configured or file.suffix == ".xml"):
            writing.link(root, linked, path.parent, is_media=False)
        files |= {piece.path: writing.serialised(root)} | series
    with ExitStack() as stack:
        for target, data in files.items():
            stack.enter_context(atomic(target, force, inputs)).write_bytes(data)
    return list(files)


def _renamed(tiers: list[Tier], taken: set[str]) -> list[Tier]:
    new: dict[str | None, str] = {}
    for tier in tiers:
        new[tier.name] = unused(tier.name, taken)
        taken.add(new[tier.name])
    return [replace(tier, name=new[tier.name], parent=new.get(tier.parent)) for tier in tiers]


def _speed_files(run: OpenRun, piece: Piece, origin_ms: int, configured: bool) -> dict[Path, bytes]:
    """Each hand's speed on every frame, as ELAN reads it: NaN for a gap, and times with a decimal point."""
    gestures = GestureAnalysis.if_any(run.corrected)
    hands = gestures.hands() if gestures else {}
    seen = {person: sum(len(hand.motion.times) for hand in pair) for person, pair in hands.items()}
    people = sorted(sorted(filter(seen.get, seen), key=lambda person: -seen[person])[:MOST_SERIES])
    times = run.times[piece.frames.start : piece.frames.stop]
    times = times[times - piece.media_file.offset_s >= origin_ms / 1000]
    if not people or not len(times):
        return {}
    series = np.array([hand.motion.speed_at(times) for person in people for hand in hands[person]]).T
    titles = [
        f"{run.corrected.tracks.roster.name_of(person)} {side} speed" for person in people for side in ("left", "right")
    ]
    row = "%.4f" + ",%.3f" * len(titles)
    times = times - piece.media_file.offset_s - origin_ms / 1000
    rows = np.column_stack([times, series]).tolist()
    header = "# time_s," + ",".join(title.translate(str.maketrans(',;\t"', "    ")) for title in titles)
    table = piece.path.with_name(f"{piece.path.stem}_speed.csv")
    files = {table: "\n".join([header, *((row % tuple(values)).replace("nan", "NaN") for values in rows), ""]).encode()}
    if configured:
        tracks = writing.track_configuration(table, titles, max(float(np.nan_to_num(series).max()), 1))
        files[piece.path.with_name(f"{piece.path.stem}_tsconf.xml")] = writing.serialised(tracks)
    else:
        files[table.with_suffix(".xml")] = writing.time_series(titles, times, series)
    return files


FORMAT = Format(
    ".eaf", "ELAN: all tiers, and each hand's speed as a time series", write, is_implied=True, takes_into=True
)
