"""Edits made in ELAN, as answers."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from handspan.corrections.anchors import person_at
from handspan.corrections.making import AnswerMaker
from handspan.files.reading import as_word
from handspan.formats.elan.edits import Imported, TierEdit, edited_in_vain, edits_in, present_names
from handspan.formats.elan.media import checked_medium, medium_of, origin_of, other_media
from handspan.formats.elan.note import PROPERTY, unpacked
from handspan.formats.elan.reading import Eaf
from handspan.measures.gestures.phases import PHASES
from handspan.model.answers import Answer
from handspan.model.errors import HandspanError
from handspan.model.gaze import ON_A_PERSON, Target
from handspan.model.naming import as_key
from handspan.model.spans import Span
from handspan.model.tracks import State, names, person_name
from handspan.store.fields import ANCHOR

if TYPE_CHECKING:
    from handspan.runs.open_run import Run


def import_elan(run: "Run", path: Path, any_media: bool) -> int:
    eaf = Eaf(path)
    notes = {name: unpacked(text, path) for name, text in eaf.properties(PROPERTY).items()}
    ours = {name: note for name, note in notes.items() if note["fingerprint"] == run.facts["fingerprint"]}
    if not ours and (notes or (eaf.media and medium_of(run, eaf) is None and not any_media)):
        raise HandspanError(f"{other_media(run, eaf)} Import it into the run that it was exported from.")
    if not ours:
        raise HandspanError(f"{path}: it has no tiers from Handspan. Add them with `handspan export RUN --into`.")
    origin_ms = origin_of(eaf, checked_medium(run, eaf, any_media))
    exported, edits = {tier for note in notes.values() for tier in note["tiers"]}, list[tuple[str, TierEdit]]()
    for export, note in ours.items():
        given = ((step.author, answer) for step in run.corrected.history.standing for answer in step.answers)
        before = Imported([each for each in given if each[1].origin and each[1].origin[0] == export], run.author)
        edits += [(export, edit) for edit in edits_in(eaf, note, present_names(eaf, note, exported), before, origin_ms)]

    def place_of(edit: TierEdit) -> str:
        return f"{path}, tier {edit.tier!r} at {(edit.span.start - origin_ms) / 1000:.3f} s"

    def answers(maker: AnswerMaker) -> Iterator[Answer]:
        for export, edit in edits:
            try:
                answer = _answer(run, maker, ours[export], edit.tier, edit.span)
            except HandspanError as error:
                raise HandspanError(f"{place_of(edit)}: {error}") from None
            yield replace(answer, origin=[export, edit.tier, edit.span.label, edit.copy])

    if edits:
        # One edit that can change nothing is no reason to refuse a day's work.
        corrected = run.corrected
        corrected.add(answers(AnswerMaker(corrected)), run.author, keep_unfit=True)
        outcomes = zip(edits, list(corrected.outcomes())[-len(edits) :], strict=True)
        if unfit := [f"{place_of(edit)}: {done.unfit}" for (_, edit), (_, _, done) in outcomes if done.unfit]:
            count = f"{len(unfit)} of {len(edits)} edits change nothing, and are marked unfit in the answers table"
            warnings.warn(f"{unfit[0]}. {count}.", stacklevel=3)
    if in_vain := [name for note in ours.values() for name in edited_in_vain(eaf, note, origin_ms)]:
        warnings.warn(f"{path}: changes on {', '.join(map(repr, in_vain))} cannot be imported.", stacklevel=3)
    return len(edits)


def _answer(run: "Run", maker: AnswerMaker, note: dict[str, Any], tier: str, span: Span) -> Answer:
    kind, whose, hand, _ = note["tiers"][tier]
    start_s, end_s = (edge / 1000 + note["offset_s"] for edge in span[:2])
    tracks, word = run.corrected.tracks, as_word(span.label)

    def person(name: str) -> str:
        """People may have been renamed, merged or tracked again since the export."""
        # A label that was typed may differ in case or in spaces, but two people's names may differ in no more.
        spellings = ([known for known in note["people"] if key(known) == key(name)] for key in (as_key, as_word))
        meant = next(filter(None, spellings), [])
        if len(meant) > 1:
            raise HandspanError(f"{name!r} could be {' or '.join(map(repr, meant))}. Spell it as one of those.")
        if not meant or note["people"][meant[0]] is None:
            return name
        if (number := person_at(tracks, ANCHOR.load(note["people"][meant[0]]))) is None:
            raise HandspanError(f"{name} is no longer tracked where they were at the export.")
        return person_name(number)

    def one_of(choices: list[str]) -> str:
        if word not in choices:
            raise HandspanError(f"{span.label!r} is unknown. Use one of: {', '.join(filter(None, choices))}.")
        return word

    if kind == "gestures":
        return maker.gesture(person(whose), hand, start_s, end_s, made=bool(word))
    if kind == "phases":
        return maker.about_hand("phase", person(whose), hand, start_s, end_s, text=one_of([*PHASES, ""]) or None)
    if kind == "visibility":
        return maker.about_hand("state", person(whose), hand, start_s, end_s, state=one_of(names(State)))
    for part in names(Target)[: len(ON_A_PERSON)]:
        if word.endswith(f"_{part}"):
            return maker.gaze(start_s, end_s, person(span.label[: -len(part) - 1].strip()), part)
    return maker.gaze(start_s, end_s, None, one_of([*names(Target)[len(ON_A_PERSON) :], ""]) or "background")
