"""Answering questions from labels, on copies of the runs, to see how fast the error falls."""

import random
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from handspan.corrections.making import AnswerMaker
from handspan.corrections.questions import Question
from handspan.evaluation.labels import Labels, read_labels
from handspan.evaluation.score import Score, Verdict, judge, likeliest_names
from handspan.measures.reviewing.analysis import ReviewAnalysis
from handspan.model.answers import Answer
from handspan.model.errors import HandspanError
from handspan.model.evidence import rows_behind
from handspan.model.skeleton import WRISTS
from handspan.model.spelling import option
from handspan.model.tracks import HANDS, NO_TRACKLET, Origin, Part, State, names
from handspan.runs.open_run import OpenRun

ORDERS = ("ranked", "random", "lowest score")


class Offer(NamedTuple):
    """Something that the labels can answer, and how much its order wants that."""

    priority: float
    verdict: Verdict | None
    question: Question | None = None


class Oracle:
    """A simulated annotator for one run. Sparse labels are split: every other frame answers, and the rest score."""

    def __init__(self, run: OpenRun, truth: Path, order: str, seed: int) -> None:
        self._run, self._order, self._chance = run, order, random.Random(f"{seed} {run.video_name}")
        self._labels = self._scored = read_labels(truth, len(run.times))
        self._answerable = frames = list(self._labels)
        if is_sparse(self._labels) and not run.settings.stills:
            self._answerable, self._scored = frames[::2], {frame: self._labels[frame] for frame in frames[1::2]}
        self._used: set[object] = set()
        self._refresh()

    def answer(self) -> None:
        assert self.offer is not None
        _, verdict, question = self.offer
        self._used |= {verdict[:3] if verdict else question}
        with suppress(HandspanError):  # a label outside the image, say; the effort is spent all the same
            self._run.add_answers(lambda maker: [self._answer_for(maker, verdict, question)])
        self._refresh()

    def _refresh(self) -> None:
        rows, stills = self._run.rows_on(self._labels), self._run.settings.stills
        self.verdicts = judge(self._scored, rows, stills)
        self._rows, answerable = rows, set(self._answerable) & set(self._run.frames)
        self._open = [
            verdict
            for verdict in judge(self._labels, rows, stills, [Part.FACE, *HANDS])
            if verdict.label and verdict.frame in answerable and verdict[:3] not in self._used
            if verdict.row is None or verdict.row["source"] != Origin.ANSWER
        ]
        hands = [verdict for verdict in self._open if verdict.part in HANDS]
        if self._order == "ranked":
            self.offer = next(
                filter(None, map(self._offer_for, ReviewAnalysis.of(self._run.corrected).open_questions())), None
            )
        elif self._order == "random":
            # The greatest of n uniform draws, so that between runs each hand has the same chance.
            self.offer = Offer(self._chance.random() ** (1 / len(hands)), self._chance.choice(hands)) if hands else None
        else:
            offers = (Offer(-score, verdict) for score, verdict in zip(self._network_scores(hands), hands, strict=True))
            self.offer = max(offers, key=lambda offer: offer.priority, default=None)

    def _offer_for(self, question: Question) -> Offer | None:
        if question.reason == "same_person":
            return (
                None
                if question in self._used or None in self._names_in(question)
                else Offer(question.gain, None, question)
            )
        inside = [verdict for verdict in self._open if question.start_frame <= verdict.frame <= question.end_frame]
        if question.reason == "someone":
            missed = [v for v in inside if v.row is None and v.label and v.label.state == State.VISIBLE]
            if not missed:
                return Offer(question.gain, None, question) if inside and question not in self._used else None
            inside = missed
        else:
            person = AnswerMaker(self._run.corrected).number_of(str(question.person))
            inside = [
                v
                for v in inside
                if v.row is not None and v.row["person"] == person and names(Part)[v.part] == question.part
            ]
        return (
            Offer(question.gain, min(inside, key=lambda v: (abs(v.frame - question.frame), v.part))) if inside else None
        )

    def _names_in(self, question: Question) -> list[str | None]:
        """Who, by the labels, the two figures of a `same_person` question are."""
        maker = AnswerMaker(self._run.corrected)
        inside = {frame: question.start_frame <= frame <= question.end_frame for frame in self._answerable}
        found = []
        for person, wanted in ((question.person, True), (question.other_person, False)):
            frames = [frame for frame in inside if inside[frame] == wanted or question.person != question.other_person]
            labels = {frame: self._labels[frame] for frame in frames}
            found.append(likeliest_names(labels, self._rows).get(maker.number_of(str(person))))
        return found

    def _answer_for(self, maker: AnswerMaker, verdict: Verdict | None, question: Question | None) -> Answer:
        if verdict is None or verdict.label is None:
            assert question is not None
            if question.reason == "someone":
                return maker.nobody(question.start_frame, question.end_frame, question.x, question.y)
            return maker.same_person(question, len(set(self._names_in(question))) == 1)
        person: int | None
        if verdict.row is not None:
            person = int(verdict.row["person"])
        else:
            partners = [v.row["person"] for v in self.verdicts if v.name == verdict.name and v.row is not None]
            person = int(partners[0]) if partners and not self._run.settings.stills else None
        who = "wearer" if verdict.name == "wearer" else person
        return maker.part(
            verdict.frame,
            who,
            names(Part)[verdict.part],
            names(State)[verdict.label.state],
            *verdict.label.position,
            verdict.label.point,
        )

    def _network_scores(self, verdicts: list[Verdict]) -> Iterator[float]:
        """The hand network's own score, or where it has no hand the body network's for the wrist."""
        for verdict in verdicts:
            if verdict.row is None:
                yield 1.0  # no network scored it, so this order cannot know of it
                continue
            evidence, here = (
                self._run.file.evidence(range(verdict.frame, verdict.frame + 1)),
                self._rows[self._rows["frame"] == verdict.frame],
            )
            torso = here[
                (here["person"] == verdict.row["person"])
                & (here["part"] == Part.TORSO)
                & (here["tracklet"] != NO_TRACKLET)
            ]
            if verdict.row["tracklet"] != NO_TRACKLET:
                yield float(rows_behind(np.array([verdict.row]), evidence.hands)["score"][0])
            else:
                logits = rows_behind(torso, evidence.bodies)["shown"][:, WRISTS[verdict.part - Part.LEFT_HAND]]
                yield float(1 / (1 + np.exp(-float(logits[0])))) if len(logits) else 0.0


def is_sparse(labels: Labels) -> bool:
    return len(labels) < (max(labels) - min(labels) + 1) / 2


def simulate(labelled: Sequence[tuple[OpenRun, Path]], count: int, order: str, seed: int = 0) -> list[Score]:
    """The score after 0 to `count` answers, drawn from one queue for all the runs. The runs are not changed."""
    with tempfile.TemporaryDirectory() as folder:
        oracles = [
            Oracle(run.copy(Path(folder) / f"{place}.handspan"), truth, order, seed)
            for place, (run, truth) in enumerate(labelled)
        ]
        scores = []
        for given in range(count + 1):
            offering = [oracle for oracle in oracles if oracle.offer]
            if given and offering:
                max(offering, key=lambda oracle: oracle.offer.priority if oracle.offer else 0).answer()
            scores.append(Score.of([verdict for oracle in oracles for verdict in oracle.verdicts]))
        return scores


def curve_lines(run: OpenRun, truth: Path, count: int) -> list[str]:
    if count < 0:
        raise HandspanError(f"{option('answers')} is {count}. Give 0 or more.")
    curves = [simulate([(run, truth)], count, order) for order in ORDERS]
    split = is_sparse(read_labels(truth, len(run.times))) and not run.settings.stills
    lines = [
        f"Wrong hands of {curves[0][0].hands}, with simulated answers"
        + " from every other labelled frame, scored on the rest" * split
    ]
    lines.append(f"{'answers':>8}" + "".join(f"{order:>18}" for order in ORDERS))
    for given in sorted({*np.linspace(0, count, 11).round().astype(int).tolist()}):
        cells = (f"{curve[given].wrong} ({curve[given].wrong / max(curve[given].hands, 1):.1%})" for curve in curves)
        lines.append(f"{given:>8}" + "".join(f"{cell:>18}" for cell in cells))
    return [*lines, f"ranked, after {count}: {curves[0][-1]}"]
