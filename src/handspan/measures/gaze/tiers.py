"""Gaze as tiers of annotations."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from handspan.measures.gaze.labelling import LabelledGaze
from handspan.measures.gaze.looks import codes_of
from handspan.measures.gaze.parameters import SAMPLES
from handspan.model.gaze import NOBODY, ON_A_PERSON, Target
from handspan.model.geometry import Array, Columns, runs_of
from handspan.model.spans import Span, paint
from handspan.model.tiers import Tier
from handspan.model.tracks import names
from handspan.runs.people import people_who_matter


def gaze_tiers(labelled: LabelledGaze) -> Iterator[Tier]:
    run, looks, samples = labelled.run, labelled.looks(), labelled.samples

    # Missing is whatever lies between the intervals of valid gaze.
    valid = looks.labels["target"] != Target.MISSING
    starts, stops = runs_of(2 * np.cumsum(np.roll(samples.hole_after, 1)) + valid)
    began, ended = map(samples.on_video, samples.edges(starts[valid[starts]], stops[valid[starts]]))
    first_s, last_s = run.times[[run.tracks.frames[0], run.tracks.frames[-1]]].tolist()
    gaps = map(Span, [first_s, *ended.tolist()], [*began.tolist(), last_s], strict=True)
    missing = [gap._replace(label="missing") for gap in gaps if gap.end - gap.start > SAMPLES.shortest_missing_s]
    targets: list[Span] = []
    for span in sorted([*missing, *spans_of(labelled, looks.dwells)]):
        if not targets or span.end > targets[-1].end:  # a blink within a dwell is part of it
            paint(targets, span)
    vocabulary = [_label(labelled, person, part) for person in people_who_matter(run) for part in ON_A_PERSON]
    vocabulary += names(Target)[len(ON_A_PERSON) :]
    yield Tier("gaze", "gaze", targets, vocabulary)
    yield Tier("gaze fixations", "fixations", spans_of(labelled, looks.fixations), vocabulary)


def target_lane(labelled: LabelledGaze, edges_s: Array) -> Tier:
    """The target in the middle of each column of a timeline, which spares finding the dwells of the whole run."""
    labels = labelled.at((edges_s[:-1] + edges_s[1:]) / 2)[1]
    starts, stops = runs_of(codes_of(labels["person"], labels["target"]))
    targets = {name: labels[name][starts] for name in ("person", "target")}
    return Tier("gaze", "gaze", spans_of(labelled, targets | {"start_s": edges_s[starts], "end_s": edges_s[stops]}))


def fixation_lane(labelled: LabelledGaze, start_s: float, end_s: float) -> Tier:
    """Only the fixations between two times are worked out."""
    fixations = labelled.looks().some_fixations(labelled.fixations_between(start_s, end_s))
    return Tier("fixations", "fixations", spans_of(labelled, fixations))


def spans_of(labelled: LabelledGaze, table: Columns) -> list[Span]:
    """Labelled like `Ada face` or `background`."""
    labels = map(partial(_label, labelled), table["person"].tolist(), table["target"].tolist(), strict=True)
    return list(map(Span, table["start_s"].tolist(), table["end_s"].tolist(), labels, strict=True))


def _label(labelled: LabelledGaze, person: int, target: int) -> str:
    word, is_theirs = names(Target)[target], person != NOBODY and target in ON_A_PERSON
    return f"{labelled.run.tracks.roster.name_of(person)} {word}" if is_theirs else word
