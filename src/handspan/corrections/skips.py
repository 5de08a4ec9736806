"""Questions that were put aside. A skip is stored and undone like an answer, but says nothing about the tracks."""

import math
from collections import defaultdict

from handspan.corrections.corrected_run import CorrectedRun
from handspan.corrections.lineage import Stretch, owner_now, stretches_now
from handspan.corrections.parameters import SKIPS
from handspan.corrections.questions import Question
from handspan.corrections.tracks import overlap
from handspan.model.answers import Answer

Topic = tuple[frozenset[str | None], str | None]  # the names of whom a question is about, and the part or the reason


class Skips:
    """`question in skips` says whether it is one that was skipped, though its span or its reason may have changed."""

    def __init__(self, run: CorrectedRun) -> None:
        self._run, tracks = run, run.tracks
        self._by_topic: dict[Topic, list[tuple[range, Answer]]] = defaultdict(list)
        since = max((place for place, answer in enumerate(tracks.answers) if answer.kind == "unskip"), default=0)
        for place, answer in enumerate(tracks.answers[since:], since):
            if answer.kind == "skip":
                self._note(place, answer)

    def __contains__(self, question: Question) -> bool:
        if not self._by_topic:
            return False
        topic = frozenset({question.person, question.other_person or question.person}), question.part or question.reason
        start, stop = question.start_frame, question.end_frame + 1
        return any(
            (question.frame in frames or len(overlap(range(start, stop), frames)) >= SKIPS.least_share * (stop - start))
            and self._same_place(question, skip)
            for frames, skip in self._by_topic.get(topic, ())
            if frames.start < stop and start < frames.stop
        )

    def _note(self, place: int, skip: Answer) -> None:
        tracks, frames = self._run.tracks, range(skip.frame, (skip.until or 0) + 1)
        edit, name_of = tracks.edits[place], tracks.roster.name_of
        if skip.who is None:
            self._by_topic[frozenset({None}), skip.text].append((frames, skip))
        elif edit.person is not None:
            for own, person, part in stretches_now(tracks, place, Stretch(frames, edit.person, skip.part)):
                other = person
                if skip.other and edit.other is not None:
                    other = owner_now(tracks, place, skip.other.frame, edit.other)
                self._by_topic[frozenset(map(name_of, (person, other))), part or skip.text].append((own, skip))

    def _same_place(self, question: Question, skip: Answer) -> bool:
        if question.x is None or question.y is None or skip.x is None or skip.y is None:
            return (question.x is None) == (skip.x is None)
        anchors = (sighting.anchor for sighting in self._run.asker.open_sightings())
        widths = [anchor.width for anchor in anchors if (anchor.x, anchor.y) == (question.x, question.y)]
        return math.dist((question.x, question.y), (skip.x, skip.y)) <= max(widths, default=0)
