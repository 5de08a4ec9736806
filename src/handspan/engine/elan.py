"""A run's tiers to ELAN and back.

Each export notes in the file what it wrote. An import takes only the differences from that, so it neither makes
answers of the tracker's own guesses nor takes back answers given since the export.
"""

import base64
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from handspan.answers.anchors import anchor_of, person_at
from handspan.coding import eaf_writing
from handspan.coding.eaf_reading import LAST_MS, MAX_BYTES, Eaf, Medium
from handspan.coding.tiers import Tier, changes, in_ms
from handspan.engine.answering import Phrasebook
from handspan.engine.locating import reels_of
from handspan.engine.tiering import frame_edges, tiers_of
from handspan.files.reading import as_word
from handspan.files.writing import atomic
from handspan.gestures.phases import PHASES
from handspan.gestures.units import GESTURE
from handspan.model.answers import Anchor, Answer
from handspan.model.errors import HandspanError
from handspan.model.gaze import Target
from handspan.model.naming import unused
from handspan.model.reel import Reel
from handspan.model.spans import Span, paint
from handspan.model.tracks import Part, State, names

if TYPE_CHECKING:
    from handspan.engine.run import Run

PROPERTY = "handspan."
EDITABLE = ("visibility", "gestures", "phases", "gaze", "fixations")
MOST_SERIES = 12  # people


class Piece(NamedTuple):
    """The part of a run that is in one video file."""

    reel: Reel
    frames: range
    path: Path  # to write it to

    def tiers(self, tiers: list[Tier], edges: np.ndarray, origin_ms: int = 0) -> list[Tier]:
        """In milliseconds of that file's own clock."""
        first_ms, last_ms = (
            round(1000 * (edges[f, e] - self.reel.offset_s)) for f, e in ((self.frames[0], 0), (self.frames[-1], 1))
        )
        limits = max(first_ms, origin_ms, 0), min(last_ms, LAST_MS)
        return [replace(tier, spans=in_ms(tier.spans, -self.reel.offset_s, *limits)) for tier in tiers]


def pieces_of(run: "Run", path: Path) -> list[Piece]:
    """ELAN plays files side by side and not in turn, so each part of a recording gets a file of its own."""
    reels, frames = reels_of(run.facts), run.frames
    stops = [*(reel.first_frame for reel in reels[1:]), len(run.times)]
    parts = [
        (number, reel, range(max(reel.first_frame, frames.start), min(stop, frames.stop)))
        for number, (reel, stop) in enumerate(zip(reels, stops, strict=True), 1)
    ]
    pieces = [Piece(reel, own, path.with_stem(f"{path.stem}-part{number}")) for number, reel, own in parts if own]
    if not pieces:
        raise HandspanError(f"{run.path.name}: no frame has been tracked yet. Repeat the track command.")
    return [pieces[0]._replace(path=path), *pieces[1:]]


def medium_of(run: "Run", eaf: Eaf) -> tuple[Reel, Medium] | None:
    """Which of the run's video files an ELAN file is about, by content or else by name."""
    from handspan.video.opening import fingerprint

    reels = reels_of(run.facts)
    for medium in sorted(eaf.media, key=lambda medium: not medium.is_video):
        present = [place for place in medium.places if os.access(place, os.R_OK) and place.is_file()]
        if len(reels) == 1 and any(fingerprint(place) == run.facts["fingerprint"] for place in present):
            return reels[0], medium
        stems = {place.stem.casefold() for place in medium.places[:2]}
        named = [reel for reel in reels if reel.path.stem.casefold() in stems]
        # Glasses 2 gives every part one name, and only its folder tells them apart.
        named.sort(key=lambda reel: not medium.places[-1].as_posix().endswith(reel.path.as_posix()))
        # All of a tracker's videos have one name, so a linked file of that name and other content is another's.
        if named and not (len(reels) == 1 and any(place.name == run.video_name for place in present)):
            return named[0], medium
    return None


def other_media(run: "Run", eaf: Eaf) -> str:
    listed = ", ".join(medium.name for medium in eaf.media[:4])
    return f"{eaf.path}: it annotates other media ({listed}), not this run's {run.video_name}."


def origin_of(eaf: Eaf, found: tuple[Reel, Medium] | None = None) -> int:
    videos = sorted(eaf.media, key=lambda medium: not medium.is_video)
    return found[1].origin_ms if found else videos[0].origin_ms if videos else 0


def export_elan(run: "Run", path: Path, into: Path | None, any_media: bool, force: bool) -> list[Path]:
    theirs, pieces, edges = into and Eaf(into), pieces_of(run, path), frame_edges(run)
    origin_ms = 0
    if theirs:
        found = _checked_medium(run, theirs, any_media)
        origin_ms = origin_of(theirs, found)
        pieces = [piece._replace(path=path) for piece in pieces if found is None or piece.reel == found[0]][:1]
        if not pieces:
            raise HandspanError(f"{into}: it annotates a part of the recording that this run did not track.")
    tiers, video, inputs = tiers_of(run), run.video_path(), [*run.inputs(), *([into] if into else [])]
    files: dict[Path, bytes] = {}
    for piece in pieces:
        root = theirs.root if theirs else eaf_writing.new_document()
        if theirs:
            eaf_writing.move_links(root, theirs.path.parent, path.parent)
        if not (theirs and theirs.media) and ("reels" in run.facts or not video.is_dir()):
            eaf_writing.link(
                root, video / piece.reel.path if "reels" in run.facts else video, path.parent, is_media=True
            )
        own = _renamed(piece.tiers(tiers, edges, origin_ms), set(theirs.tiers if theirs else ()))
        eaf_writing.set_property(root, PROPERTY + os.urandom(4).hex(), _packed(_note_of(run, piece, own)))
        shifted = [
            [Span(start - origin_ms, end - origin_ms, label) for start, end, label in tier.spans] for tier in own
        ]
        eaf_writing.add_tiers(root, [replace(tier, spans=spans) for tier, spans in zip(own, shifted, strict=True)])
        series = _speed_files(run, piece, origin_ms, with_tracks=not eaf_writing.has_tracks(root))
        for linked in series:
            eaf_writing.link(root, linked, path.parent, is_media=False)
        files |= {piece.path: eaf_writing.serialised(root)} | series
    with ExitStack() as stack:
        for target, data in files.items():
            stack.enter_context(atomic(target, force, inputs)).write_bytes(data)
    return list(files)


def import_elan(run: "Run", path: Path, any_media: bool) -> int:
    eaf = Eaf(path)
    notes = {name: _unpacked(text, path) for name, text in eaf.properties(PROPERTY).items()}
    ours = {name: note for name, note in notes.items() if note["fingerprint"] == run.facts["fingerprint"]}
    if not ours and (notes or (eaf.media and medium_of(run, eaf) is None and not any_media)):
        raise HandspanError(f"{other_media(run, eaf)} Import it into the run that it was exported from.")
    if not ours:
        raise HandspanError(f"{path}: it has no tiers from Handspan. Add them with `handspan export RUN --into`.")
    origin_ms = origin_of(eaf, _checked_medium(run, eaf, any_media))
    edits = [edit for name, note in ours.items() for edit in _edits(run, eaf, name, note, origin_ms)]

    def answers(book: Phrasebook) -> Iterator[Answer]:
        for name, tier, span in edits:
            try:
                yield replace(_answer(run, book, ours[name], tier, span), origin=[name, tier, span.label])
            except HandspanError as error:
                raise HandspanError(
                    f"{path}, tier {tier!r} at {(span.start - origin_ms) / 1000:.3f} s: {error}"
                ) from None

    return len(run.say(answers)) if edits else 0


def _checked_medium(run: "Run", eaf: Eaf, any_media: bool) -> tuple[Reel, Medium] | None:
    found = medium_of(run, eaf)
    if found is None and eaf.media and not any_media:
        raise HandspanError(f"{other_media(run, eaf)} If both have the same clock, give --other-media.")
    return found


def _renamed(tiers: list[Tier], taken: set[str]) -> list[Tier]:
    new: dict[str | None, str] = {}
    for tier in tiers:
        new[tier.name] = unused(tier.name, taken)
        taken.add(new[tier.name])
    return [replace(tier, name=new[tier.name], parent=new.get(tier.parent)) for tier in tiers]


def _note_of(run: "Run", piece: Piece, tiers: list[Tier]) -> dict[str, Any]:
    sheet, people = run.ledger.sheet, {}
    for tier in tiers:
        if tier.kind == "visibility" and tier.spans and tier.person not in people:
            frame = int(run.times.searchsorted(tier.spans[0].start / 1000 + piece.reel.offset_s))
            number = sheet.roster.number_of(str(tier.person)) or 0
            people[tier.person] = anchor_of(sheet, number, frame, tuple(run.facts["size"]))
    return {
        "fingerprint": run.facts["fingerprint"],
        "offset_s": piece.reel.offset_s,
        "people": people,
        "tiers": {
            tier.name: [tier.kind, tier.person, tier.hand, tier.spans] for tier in tiers if tier.kind in EDITABLE
        },
    }


def _packed(note: dict[str, Any]) -> str:
    return base64.b64encode(zlib.compress(json.dumps(note).encode())).decode()


def _unpacked(text: str, path: Path) -> dict[str, Any]:
    with suppress(ValueError, TypeError, RecursionError, zlib.error):
        note = json.loads(zlib.decompressobj().decompress(base64.b64decode(text), MAX_BYTES))
        if set(note) >= {"fingerprint", "offset_s", "people", "tiers"}:
            return note
    raise HandspanError(f"{path}: Handspan's note in its header is damaged, so edits cannot be told. Export it again.")


def _edits(run: "Run", eaf: Eaf, export: str, note: dict[str, Any], origin_ms: int) -> Iterator[tuple[str, str, Span]]:
    """Spans to lay over the run's tiers, in milliseconds of the video. One with no label clears."""
    if not set(note["tiers"]) & set(eaf.tiers):
        return
    imported = [answer for answer in run.ledger.sheet.answers if answer.origin and answer.origin[0] == export]
    for name, (kind, _, _, written) in note["tiers"].items():
        if name not in eaf.tiers:  # removed or renamed, which says nothing about the video
            continue
        before = [Span(*span) for span in written]
        for answer in imported:
            if answer.origin and answer.origin[1] == name:
                start, end = (round(1000 * (edge - note["offset_s"])) for edge in answer.span or (0, 0))
                paint(before, Span(start, end, answer.origin[2]))
        after = [Span(round(start + origin_ms), round(end + origin_ms), label) for start, end, label in eaf.tiers[name]]
        if overlapping := next((b for a, b in pairwise(after) if b.start < a.end), None):
            raise HandspanError(
                f"{eaf.path}: annotations of tier {name!r} overlap at {overlapping.start / 1000:.3f} s. Part them."
            )
        if kind == "gestures":  # two units that touch are not one, so they are compared whole
            old, new = ({span[:2] for span in spans} for spans in (before, after))
            found = [Span(*edges) for edges in sorted(old - new)] + [
                Span(*edges, GESTURE) for edges in sorted(new - old)
            ]
        elif kind == "gaze":
            # Time taken from a target is no longer on it; time taken from `missing` is whatever the samples say.
            found = [span for span in changes(before, after) if span.label or not _was_missing(before, span)]
        else:
            found = [span for span in changes(before, after) if span.label or kind == "phases"]
        yield from ((export, name, span) for span in found)


def _was_missing(tier: list[Span], span: Span) -> bool:
    return any(each.label == "missing" and each.start <= span.start and span.end <= each.end for each in tier)


def _answer(run: "Run", book: Phrasebook, note: dict[str, Any], tier: str, span: Span) -> Answer:
    kind, whose, hand, _ = note["tiers"][tier]
    start_s, end_s = (edge / 1000 + note["offset_s"] for edge in span[:2])
    sheet, word = run.ledger.sheet, as_word(span.label)

    def person(name: str) -> str:
        """People may have been renamed, merged or tracked again since the export."""
        anchor = next((place for known, place in note["people"].items() if as_word(known) == as_word(name)), None)
        if anchor is None:
            return name
        if (number := person_at(sheet, Anchor(*anchor))) is None:
            raise HandspanError(f"{name} is no longer tracked where they were at the export.")
        return sheet.roster.name_of(number)

    def one_of(choices: list[str]) -> str:
        if word not in choices:
            raise HandspanError(f"{span.label!r} is unknown. Use one of: {', '.join(filter(None, choices))}.")
        return word

    if kind == "gestures":
        return book.gesture(person(whose), hand, start_s, end_s, made=bool(word))
    if kind == "phases":
        return book.about_hand("phase", person(whose), hand, start_s, end_s, text=one_of([*PHASES, ""]) or None)
    if kind == "visibility":
        return book.about_hand("state", person(whose), hand, start_s, end_s, state=one_of(names(State)))
    for part in names(Part):
        if word.endswith(f"_{part}"):
            return book.gaze(start_s, end_s, person(span.label[: -len(part)].strip(" _")), part)
    return book.gaze(start_s, end_s, None, one_of([*names(Target)[len(Part) :], ""]) or "background")


def _speed_files(run: "Run", piece: Piece, origin_ms: int, with_tracks: bool) -> dict[Path, bytes]:
    """Each hand's speed on every frame, as ELAN reads it: NaN for a gap, and times with a decimal point."""
    hands = {} if run.settings.stills else run.ledger.gesturing.hands()
    seen = {person: sum(len(hand.motion.times) for hand in pair) for person, pair in hands.items()}
    people = sorted(sorted(filter(seen.get, seen), key=lambda person: -seen[person])[:MOST_SERIES])
    times = run.times[piece.frames.start : piece.frames.stop]
    times = times[times - piece.reel.offset_s >= origin_ms / 1000]
    if not people or not len(times):
        return {}
    series = np.array([hand.motion.speed_at(times) for person in people for hand in hands[person]]).T
    titles = [
        f"{run.ledger.sheet.roster.name_of(person)} {side} speed" for person in people for side in ("left", "right")
    ]
    row = "%.4f" + ",%.3f" * len(titles)
    rows = np.column_stack([times - piece.reel.offset_s - origin_ms / 1000, series]).tolist()
    header = "# time_s," + ",".join(title.translate(str.maketrans(',;\t"', "    ")) for title in titles)
    table = piece.path.with_name(f"{piece.path.stem}_speed.csv")
    files = {table: "\n".join([header, *((row % tuple(values)).replace("nan", "NaN") for values in rows), ""]).encode()}
    if with_tracks:
        tracks = eaf_writing.track_configuration(table, titles, max(float(np.nan_to_num(series).max()), 1))
        files[piece.path.with_name(f"{piece.path.stem}_tsconf.xml")] = eaf_writing.serialised(tracks)
    return files
