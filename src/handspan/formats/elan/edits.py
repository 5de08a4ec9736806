"""What a coder changed in an exported file. Several coders may each bring a copy of one export."""

import hashlib
import os
import warnings
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from handspan.formats.elan.note import checksum_of
from handspan.formats.elan.reading import Eaf
from handspan.formats.elan.writing import type_name
from handspan.measures.catalogue import all_tier_kinds
from handspan.measures.declaration import TierKind
from handspan.model.answers import Answer
from handspan.model.errors import HandspanError
from handspan.model.spans import Span, paint, shared_s
from handspan.model.tiers import changes, side_by_side

Note = dict[str, Any]
Tiers = dict[str, list[Span]]


class TierEdit(NamedTuple):
    """A span to lay over one of the run's tiers, in milliseconds of the video file. One with no label clears."""

    tier: str  # by the name that it was exported under
    span: Span
    copy: str


class Imported(NamedTuple):
    """The answers that have come from one export, and their authors."""

    answers: Sequence[tuple[str, Answer]]
    author: str  # of this import


def edits_in(eaf: Eaf, note: Note, names: dict[str, str], imported: Imported, origin_ms: int) -> list[TierEdit]:
    """`names` are the tiers' present ones.

    An imported edit that the file lacks was taken back only if this very file had it. Another coder's never did.
    """
    earlier = [_as_edit(answer, note["offset_s"]) for _, answer in imported.answers]
    tiers = {name: _annotations(eaf, present, origin_ms) for name, present in names.items()}

    def as_left_by(edits: list[TierEdit]) -> Tiers:
        painted = {name: [Span(*span) for span in note["tiers"][name][3]] for name in tiers}
        for tier, span, _ in edits:
            paint(painted.get(tier, []), span)
        return painted

    # A copy is known by a digest of its path, and by a count, since another may be saved over it.
    place = hashlib.sha256(os.fsencode(eaf.path.resolve())).hexdigest()[:12]
    count = len({edit.copy for edit in earlier if edit.copy.startswith(place)})
    copy, exported, known = f"{place}-{count}", as_left_by([]), as_left_by(earlier)
    own = as_left_by([edit for edit in earlier if edit.copy == copy])
    authors = {author for (author, _), edit in zip(imported.answers, earlier, strict=True) if edit.copy == copy}
    if not count or _is_another_copy(exported, own, tiers, imported.author in authors):
        copy, own = f"{place}-{count + 1}", exported
    kinds = all_tier_kinds()
    edits = [
        TierEdit(name, span, copy)
        for name, after in tiers.items()
        for span in _changes(kinds[note["tiers"][name][0]], own[name], known[name], after)
    ]
    others = {name: changes(own[name], known[name]) for name in tiers}
    if overruled := [edit for edit in edits if shared_s(others[edit.tier], *edit.span[:2])]:
        where = f"tier {overruled[0].tier!r} at {(overruled[0].span.start - origin_ms) / 1000:.3f} s"
        warnings.warn(f"{eaf.path}: its edits replace some from another copy, first on {where}.", stacklevel=2)
    elif any(changes(known[name], tiers[name]) and others[name] for name in tiers) and not edits:
        warnings.warn(f"{eaf.path}: it lacks edits imported from another copy. Those stand.", stacklevel=2)
    return edits


def _is_another_copy(exported: Tiers, before: Tiers, now: Tiers, same_author: bool) -> bool:
    """Of two files at one path: the second has edits, but none where the first had any."""
    old, new = ({name: changes(exported[name], tiers[name]) for name in exported} for tiers in (before, now))
    if same_author:  # who may well move an edit along its tier
        return any(new.values()) and not any(old[name] and new[name] for name in exported)
    return any(new.values()) and not any(shared_s(old[name], *span[:2]) for name in exported for span in new[name])


def edited_in_vain(eaf: Eaf, note: Note, origin_ms: int) -> list[str]:
    """Tiers that were changed, though they are only for reading."""
    fixed = ((name, checksum) for name, checksum in note.get("fixed", {}).items() if name in eaf.tiers)
    return [name for name, checksum in fixed if checksum_of(_in_video_time(eaf, name, origin_ms)) != checksum]


def present_names(eaf: Eaf, note: Note, exported: set[str]) -> dict[str, str]:
    """What each of an export's tiers is called now. One that was removed says nothing about the video.

    `exported` are the names of all the tiers that Handspan wrote into the file.
    """
    names = {name: name for name in note["tiers"] if name in eaf.tiers}
    gone = {name: tier[:2] for name, tier in note["tiers"].items() if name not in names}
    if not gone:
        return names
    strays = {name: about for name, about in eaf.about.items() if name not in exported}
    for name in list(gone):  # ELAN keeps the ids of annotations, unless they are made anew
        first, last = note.get("ids", {}).get(name, (1, 0))
        ids = {f"a{number}" for number in range(first, last + 1)}
        if stray := next((stray for stray, about in strays.items() if ids & about.ids), None):
            names[name] = stray
            del gone[name], strays[stray]
    for name, (kind, person) in gone.items():
        alike = [stray for stray, about in strays.items() if about.type.startswith(type_name(kind))]
        own = [stray for stray in alike if strays[stray].participant == person]
        if len(own) == 1 and list(gone.values()).count([kind, person]) == 1:
            names[name] = own[0]
            del strays[own[0]]
        elif unsure := own or [stray for stray in alike if [kind, strays[stray].participant] not in gone.values()]:
            raise HandspanError(
                f"{eaf.path}: the tier {name!r} is gone, and {unsure[0]!r} may be it, renamed. If so, give it its "
                "name back. If it is a tier of your own, give it a tier type of your own."
            )
    return names


def _as_edit(answer: Answer, offset_s: float) -> TierEdit:
    _, tier, label, *copy = answer.origin or []  # format 2 names no copy
    start, end = (round(1000 * (edge - offset_s)) for edge in answer.span or (0, 0))
    return TierEdit(tier, Span(start, end, label), "".join(copy))


def _in_video_time(eaf: Eaf, name: str, origin_ms: int) -> list[Span]:
    return [Span(round(start + origin_ms), round(end + origin_ms), label) for start, end, label in eaf.tiers[name]]


def _annotations(eaf: Eaf, name: str, origin_ms: int) -> list[Span]:
    spans = _in_video_time(eaf, name, origin_ms)
    if overlapping := next((b for a, b in pairwise(spans) if b.start < a.end), None):
        raise HandspanError(
            f"{eaf.path}: annotations of tier {name!r} overlap at {overlapping.start / 1000:.3f} s. Part them."
        )
    return spans


def _changes(kind: TierKind, seen: list[Span], known: list[Span], after: list[Span]) -> Iterator[Span]:
    """How a tier differs from what its coder has `seen`, less what is `known` from any copy already."""
    if kind.unit_label:  # two units that touch are not one, so they are compared whole
        old, standing, new = ({Span(*span[:2]) for span in spans} for spans in (seen, known, after))
        removed, added = sorted(old - new), sorted(new - old - standing)
        for unit in sorted(standing - new):
            yield from [unit] * bool(shared_s(removed, *unit[:2]) + shared_s(added, *unit[:2]))
        yield from (unit._replace(label=kind.unit_label) for unit in added)
        return
    edited = [span._replace(label="edited") for span in changes(seen, after)]
    news = [span._replace(label=f":{span.label}") for span in changes(known, after)]  # so that clearing has a label
    for piece, is_edited in side_by_side(news, edited):
        span = piece._replace(label=piece.label[1:])
        # Time taken from a target is no longer on it; time taken from `missing` is whatever the samples say.
        may_clear = kind.is_clearable and not _was_missing(known, span)
        if piece.label and is_edited and (span.label or may_clear):
            yield span


def _was_missing(tier: list[Span], span: Span) -> bool:
    return any(each.label == "missing" and each.start <= span.start and span.end <= each.end for each in tier)
