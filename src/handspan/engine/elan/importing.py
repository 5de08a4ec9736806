"""Edits made in ELAN, as answers."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from handspan.answers.anchors import person_at
from handspan.coding.eaf_reading import Eaf
from handspan.coding.tiers import changes
from handspan.engine.answering import Phrasebook
from handspan.engine.elan.media import checked_medium, medium_of, origin_of, other_media
from handspan.engine.elan.note import PROPERTY, unpacked
from handspan.files.reading import as_word
from handspan.gestures.phases import PHASES
from handspan.gestures.units import GESTURE
from handspan.model.answers import Anchor, Answer
from handspan.model.errors import HandspanError
from handspan.model.gaze import ON_A_PERSON, Target
from handspan.model.spans import Span, paint
from handspan.model.tracks import State, names

if TYPE_CHECKING:
    from handspan.engine.run import Run


def import_elan(run: "Run", path: Path, any_media: bool) -> int:
    eaf = Eaf(path)
    notes = {name: unpacked(text, path) for name, text in eaf.properties(PROPERTY).items()}
    ours = {name: note for name, note in notes.items() if note["fingerprint"] == run.facts["fingerprint"]}
    if not ours and (notes or (eaf.media and medium_of(run, eaf) is None and not any_media)):
        raise HandspanError(f"{other_media(run, eaf)} Import it into the run that it was exported from.")
    if not ours:
        raise HandspanError(f"{path}: it has no tiers from Handspan. Add them with `handspan export RUN --into`.")
    origin_ms = origin_of(eaf, checked_medium(run, eaf, any_media))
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
    for part in names(Target)[: len(ON_A_PERSON)]:
        if word.endswith(f"_{part}"):
            return book.gaze(start_s, end_s, person(span.label[: -len(part)].strip(" _")), part)
    return book.gaze(start_s, end_s, None, one_of([*names(Target)[len(ON_A_PERSON) :], ""]) or "background")
