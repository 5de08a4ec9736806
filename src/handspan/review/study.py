"""The runs under review, each known by its place in the list. One whose file or video is gone holds up no other."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from handspan.corrections.questions import Question
from handspan.measures.reviewing.analysis import ReviewAnalysis
from handspan.model.errors import HandspanError, explaining_os_errors
from handspan.review.requests import Json
from handspan.review.steps import StepReport, latest_step
from handspan.runs.open_run import OpenRun
from handspan.store.journal import Journal

AWAKE_RUNS = 3


@dataclass
class Overview:
    """What the page needs of a run at one revision. It is kept while the run itself sleeps."""

    facts: Json
    questions: list[Question] = field(default_factory=list)
    skipped: int = 0
    answers: int = 0
    errors_left: float = 0.0  # wrong hand-frames
    latest: StepReport | None = None
    latest_at: str | None = None  # when that step was given
    undone: tuple[int, str] | None = None  # the number and time of the step that can be redone


class Study:
    def __init__(self, runs: Mapping[str, OpenRun], lock: threading.Condition, blind: bool) -> None:
        self.names, self.runs, self._lock, self._blind = list(runs), list(runs.values()), lock, blind
        self.places = range(len(runs))
        self._overviews: dict[int, Overview] = {}
        self._awake: list[OpenRun] = []
        self._video_problems: dict[int, str] = {}
        self._file_problems: dict[int, str] = {}
        self._order = {(place, 0): _written_at(run) for place, run in enumerate(self.runs)}

    def using(self, place: int) -> OpenRun:
        """Only the runs used last stay in memory, so that a whole study fits."""
        run = self.runs[place]
        self._awake = [*(other for other in self._awake if other is not run), run]
        for other in self._awake[:-AWAKE_RUNS]:
            other.release()
        self._awake = self._awake[-AWAKE_RUNS:]
        return run

    @contextmanager
    def with_video(self, place: int) -> Iterator[OpenRun]:
        """If the video has moved since it was opened, it is looked for again."""
        run = self.using(place)
        try:
            source = run.images().source
            if not all(path.exists() for path in (source.path, *(file.path for file in source.media_files))):
                with self._lock:
                    run.release()
                source = run.images().source
        except HandspanError as error:
            self._video_problems[place] = str(error)
            raise
        self._video_problems.pop(place, None)
        with explaining_os_errors(source.path):
            yield run

    def notice_moved_video(self, place: int) -> None:
        with suppress(HandspanError), self.with_video(place):
            pass

    def look_for_videos(self, only_missing: bool = False) -> None:
        for place in list(self._video_problems) if only_missing else self.places:
            try:
                self.runs[place].source()
                self._video_problems.pop(place, None)
            except HandspanError as error:
                self._video_problems[place] = str(error)

    def problem(self, place: int) -> str | None:
        return self._file_problems.get(place) or self._video_problems.get(place)

    def overviews(self) -> list[Overview]:
        return [self.overview(place) for place in self.places]

    def overview(self, place: int) -> Overview:
        """Of a run that can no longer be read, the last one made."""
        known = self._overviews.get(place)
        try:
            if known is None or known.facts["revision"] != Journal(self.runs[place].file).revision():
                known = self._overviews[place] = _overview_of(self.using(place), self._blind)
            self._file_problems.pop(place, None)
        except HandspanError as error:
            if known is None:
                raise
            path = self.runs[place].path
            gone = f"{path.name} has been moved or renamed. Put it back, or start the review again."
            self._file_problems[place] = str(error) if path.exists() else gone
        return known

    def note_step(self, place: int, number: int) -> None:
        """Steps are dated to the second only, which is too coarse to order those of two runs."""
        self._order[place, number] = max(self._order.values()) + 1

    def to_undo_and_redo(self, overviews: list[Overview]) -> tuple[int | None, int | None]:
        """The runs whose turn it is, as if the study had one history."""

        def moment(place: int, number: int, given_at: str) -> tuple[str, int, int]:
            return given_at, self._order.get((place, number), self._order[place, 0]), place

        readable = [(place, each) for place, each in enumerate(overviews) if place not in self._file_problems]
        standing = [moment(place, each.latest.number, str(each.latest_at)) for place, each in readable if each.latest]
        undone = [moment(place, *each.undone) for place, each in readable if each.undone]
        last = max(standing, default=None)
        first = min((each for each in undone if last is None or each > last or each[2] == last[2]), default=None)
        return last[2] if last else None, first[2] if first else None


def _written_at(run: OpenRun) -> int:
    return run.path.stat().st_mtime_ns


def _overview_of(run: OpenRun, blind: bool) -> Overview:
    corrected = run.corrected
    tracks, (standing, undone) = corrected.tracks, corrected.history
    facts = {
        "video": run.facts["fingerprint"][:16],
        "size": corrected.size,
        "gaze": "gaze" in run.facts,
        "start": run.facts["frames"][0],
        "stop": max(tracks.frames.stop, run.facts["frames"][0]),
        "total": run.facts["frames"][1],
        "stills": run.settings.stills,
        "revision": corrected.revision,
    }
    if blind:
        return Overview(facts)
    review = ReviewAnalysis.of(corrected)
    questions, skipped = review.open_questions(), review.skipped_questions()
    of_people = sum(asked.gain for asked in (*questions, *skipped) if asked.part is None)
    facts |= {
        "names": dict(tracks.roster.names),
        "error": corrected.asker.expected_error(),
        "unfit": sum(edit.unfit is not None for edit in tracks.edits),
        "skipped": len(skipped),
    }
    return Overview(
        facts,
        questions,
        len(skipped),
        sum(answer.is_correction for answer in tracks.answers),
        corrected.asker.wrong_hands()[0] + of_people,
        latest_step(corrected),
        standing[-1].given_at if standing else None,
        (undone[-1].number, undone[-1].given_at) if undone else None,
    )
