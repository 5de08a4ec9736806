"""Giving each recording its own run, and only one, however it has been renamed, moved or copied."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from handspan.corpus.finding import Content, Found
from handspan.corpus.layout import run_names, run_path
from handspan.files.locking import holding
from handspan.model.errors import HandspanError, explaining_os_errors
from handspan.model.naming import variants
from handspan.runs.locating import last_place
from handspan.store.journal import Journal
from handspan.store.runfile import RunFile

UNKNOWN = "?"


class Stored(NamedTuple):
    """A run in the batch's folder."""

    name: str
    content: Content | None = None  # None if it cannot be read
    video: Path | None = None  # where it was last
    places: frozenset[Path] = frozenset()  # that, and the folders above it
    has_answers: bool = False

    def is_of(self, found: Found) -> bool:
        """Whether it was tracked from this very place."""
        return found.place in self.places


class Matches(NamedTuple):
    recordings: list[Found]  # each under the name of its run
    others: list[Stored]  # runs whose recordings were not given this time
    duplicates: dict[str, str]  # what is left out, and why


def match(found: Sequence[Found], out: Path) -> Matches:
    runs = {name: _stored(out, name) for name in run_names(out)}
    found, copies = _without_copies(found, list(runs.values()))
    claims: dict[Found, Stored] = {}
    # A run with answers goes before an empty double of it. Then one tracked from the same place goes first.
    pairs = [(each, run) for each in found for run in runs.values() if _fits(run, each)]
    pairs.sort(key=lambda pair: (not pair[1].has_answers, not pair[1].is_of(pair[0]), pair[1].name != pair[0].name))
    # A recording that has changed in place, or a damaged run, must fail under its own name and not get a second run.
    rest = [
        (each, run)
        for each in found
        for run in runs.values()
        if run.is_of(each) or (run.name, run.content) == (each.name, None)
    ]
    for each, run in pairs + rest:
        if each not in claims and run.name in runs:
            claims[each] = runs.pop(run.name)
    names = _names(found, claims, out, {name.casefold() for name in runs})
    duplicates: dict[str, str] = {}
    for copy, original in copies.items():
        name = next(name for name in variants(copy.name) if name not in (*names.values(), *duplicates, *runs))
        duplicates[name] = f"The same recording as {names[original]}."
    counted = [(names[each], each.content) for each in found if each.content]
    for run in sorted(runs.values(), key=lambda run: not run.has_answers):
        if same := next((name for name, content in counted if _is_double(run, content)), None):
            duplicates[run.name] = f"A second run of {same}, and in no table. Delete it, or put it in that one's place."
        elif run.content:
            counted.append((run.name, run.content))
    others = [run for run in runs.values() if run.name not in duplicates]
    return Matches([each._replace(name=names[each]) for each in found], others, duplicates)


def _stored(out: Path, name: str) -> Stored:
    with suppress(HandspanError, KeyError):
        facts = (file := RunFile(run_path(out, name))).facts()
        # A run that no batch of this release has seen does not say which file its gaze came from.
        content = Content(facts["fingerprint"], facts.get("gaze_source", UNKNOWN * ("gaze" in facts)))
        video = last_place(facts["location"])
        return Stored(name, content, video, frozenset([video, *video.parents]), not Journal(file).is_empty())
    return Stored(name)


def _without_copies(found: Sequence[Found], runs: list[Stored]) -> tuple[list[Found], dict[Found, Found]]:
    """Of several copies, the one with gaze is kept, and then the one that was tracked before."""
    kept: list[Found] = []
    copies: dict[Found, Found] = {}
    for each in sorted(found, key=lambda f: (not (f.content and f.content.gaze), not any(r.is_of(f) for r in runs))):
        if original := next((k for k in kept if k.content and each.content and k.content.is_same(each.content)), None):
            copies[each] = original
        else:
            kept.append(each)
    return sorted(kept), copies


def _fits(run: Stored, each: Found) -> bool:
    if run.content is None or each.content is None or run.content.video != each.content.video:
        return False
    if run.content.gaze == UNKNOWN:
        return run.is_of(each) or not (run.video and run.video.exists())
    return run.content.is_same(each.content)


def _is_double(run: Stored, content: Content) -> bool:
    return run.content is not None and run.content.gaze != UNKNOWN and run.content.is_same(content)


def _names(found: Sequence[Found], claims: dict[Found, Stored], out: Path, taken: set[str]) -> dict[Found, str]:
    """A run keeps its name while its recording stays where it was, and follows one that is renamed."""
    names = {}
    for each, run in claims.items():
        is_alike = re.fullmatch(rf"{re.escape(each.name)}( \(\d+\))?", run.name)
        has_stayed = run.is_of(each) or (run.video and run.video.exists() and not any(map(run.is_of, found)))
        if is_alike or has_stayed:
            names[each] = run.name
            taken.add(run.name.casefold())
    # By way of a passing name, since two recordings may have exchanged theirs.
    moving = {each: _move(out, run.name, os.urandom(8).hex()) for each, run in claims.items() if each not in names}
    for each in [*moving, *(each for each in found if each not in claims)]:
        names[each] = next(name for name in variants(each.name) if name.casefold() not in taken)
        taken.add(names[each].casefold())
        if each in moving:
            _move(out, moving[each], names[each])
    return names


def _move(out: Path, name: str, new_name: str) -> str:
    path, new_path = run_path(out, name), run_path(out, new_name)
    with holding(path, "tracking this run"), explaining_os_errors(new_path):
        new_path.parent.mkdir(parents=True, exist_ok=True)
        path.rename(new_path)
    return new_name
