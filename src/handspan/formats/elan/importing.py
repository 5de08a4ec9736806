"""Edits made in ELAN, as answers."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from handspan.corrections.anchors import person_at
from handspan.corrections.corrected_run import CorrectedRun
from handspan.files.words import as_word
from handspan.formats.elan.edits import Imported, TierEdit, edited_in_vain, edits_in, present_names
from handspan.formats.elan.media import checked_medium, medium_of, origin_of, other_media
from handspan.formats.elan.note import PROPERTY, unpacked
from handspan.formats.elan.reading import Eaf
from handspan.measures.analysis import Annotation, analysis_class
from handspan.measures.catalogue import all_tier_kinds, measure_with
from handspan.measures.reviewing.analysis import ReviewAnalysis
from handspan.model.answers import Answer
from handspan.model.errors import HandspanError
from handspan.model.naming import as_key
from handspan.model.spans import Span
from handspan.model.spelling import either
from handspan.model.tracks import person_name
from handspan.runs.open_run import OpenRun
from handspan.store.fields import ANCHOR


def import_elan(run: OpenRun, path: Path, any_media: bool) -> int:
    eaf = Eaf(path)
    notes = {name: unpacked(text, path) for name, text in eaf.properties(PROPERTY).items()}
    ours = {name: note for name, note in notes.items() if note["fingerprint"] == run.facts["fingerprint"]}
    if not ours and (notes or (eaf.media and medium_of(run, eaf) is None and not any_media)):
        raise HandspanError(f"{other_media(run, eaf)} Import it into the run that it was exported from.")
    if not ours:
        remedy = either("`handspan export RUN --into`", "`run.export(path, into=...)`")
        raise HandspanError(f"{path}: it has no tiers from Handspan. Add them with {remedy}.")
    origin_ms = origin_of(eaf, checked_medium(run, eaf, any_media))
    exported, edits = {tier for note in notes.values() for tier in note["tiers"]}, list[tuple[str, TierEdit]]()
    for export, note in ours.items():
        given = ((step.author, answer) for step in run.corrected.history.standing for answer in step.answers)
        before = Imported([each for each in given if each[1].origin and each[1].origin[0] == export], run.author)
        edits += [(export, edit) for edit in edits_in(eaf, note, present_names(eaf, note, exported), before, origin_ms)]

    def place_of(edit: TierEdit) -> str:
        return f"{path}, tier {edit.tier!r} at {(edit.span.start - origin_ms) / 1000:.3f} s"

    def answers(corrected: CorrectedRun) -> Iterator[Answer]:
        for export, edit in edits:
            try:
                answer = _answer(corrected, ours[export], edit.tier, edit.span)
            except HandspanError as error:
                raise HandspanError(f"{place_of(edit)}: {error}") from None
            yield replace(answer, origin=[export, edit.tier, edit.span.label, edit.copy])

    if edits:
        # One edit that can change nothing is no reason to refuse a day's work.
        corrected = run.corrected
        corrected.add(answers(corrected), run.author, keep_unfit=True)
        outcomes = zip(edits, list(ReviewAnalysis.of(corrected).outcomes())[-len(edits) :], strict=True)
        if unfit := [f"{place_of(edit)}: {done.unfit}" for (_, edit), (_, _, done) in outcomes if done.unfit]:
            count = f"{len(unfit)} of {len(edits)} edits change nothing, and are marked unfit in the answers table"
            warnings.warn(f"{unfit[0]}. {count}.", stacklevel=4)
    if in_vain := [name for note in ours.values() for name in edited_in_vain(eaf, note, origin_ms)]:
        warnings.warn(f"{path}: changes on {', '.join(map(repr, in_vain))} cannot be imported.", stacklevel=4)
    return len(edits)


def _answer(run: CorrectedRun, note: dict[str, Any], tier: str, span: Span) -> Answer:
    kind, whose, hand, _ = note["tiers"][tier]
    start_s, end_s = (edge / 1000 + note["offset_s"] for edge in span[:2])

    def now_called(name: str) -> str:
        """People may have been renamed, merged or tracked again since the export."""
        # A label that was typed may differ in case or in spaces, but two people's names may differ in no more.
        spellings = ([known for known in note["people"] if key(known) == key(name)] for key in (as_key, as_word))
        meant = next(filter(None, spellings), [])
        if len(meant) > 1:
            raise HandspanError(f"{name!r} could be {' or '.join(map(repr, meant))}. Spell it as one of those.")
        if not meant or note["people"][meant[0]] is None:
            return name
        if (number := person_at(run.tracks, ANCHOR.load(note["people"][meant[0]]))) is None:
            raise HandspanError(f"{name} is no longer tracked where they were at the export.")
        return person_name(number)

    analysis = analysis_class(measure_with(all_tier_kinds()[kind])).of(run)
    return analysis.from_annotation(Annotation(kind, whose, hand, start_s, end_s, span.label, now_called))
