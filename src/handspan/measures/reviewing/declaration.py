"""The tables and tiers of questions and answers."""

from functools import cache

from handspan.measures.declaration import Measure, Table, TierKind
from handspan.measures.registry import MEASURES
from handspan.tables.schema import FRAME, TIME, boolean, integer, number, pixels, seconds, string

QUESTIONS = Table(
    "questions",
    "A row for each question, most useful first. Those that were skipped are still doubtful, and come last.",
    (
        integer("frame", "The best frame to look at"),
        string("person", "Whom it is about, if anyone"),
        string("part", "Which part it is about, if any"),
        integer("start_frame", "The first frame of the doubtful span"),
        integer("end_frame", "Its last frame"),
        string(
            "reason",
            "`where`, `visible`, `swapped`, `pose` (an unusual one, for the method `skin`), `same_person` or "
            "`someone` (has someone been missed?)",
        ),
        number(
            "gain", "The expected number of wrong hand-frames that an answer removes. Comparable between runs", "", 2
        ),
        seconds(
            "gaze_s", "Only with gaze: the gaze time whose target an answer could change. Those with any come first"
        ),
        pixels("x", "For `someone`: where on `frame` they may be, if that is known"),
        pixels("y", "The same, downward"),
        boolean("skipped", "It was put aside on the review page, so it is not open"),
    ),
)


@cache
def reviewing() -> Measure:
    kinds = ", ".join(f"`{kind.name}`" for measure in MEASURES.values() for kind in measure.answer_kinds)
    answers = Table(
        "answers",
        "A row for each answer that has not been undone. A skip is no answer. Columns that do not apply to its "
        "kind are empty.",
        (
            integer("step", "Answers given at one go share a step"),
            string("author", "Who gave it, by the name that they gave or a pseudonym"),
            string("given_at", "When, in UTC"),
            string("kind", f"One of {kinds}"),
            FRAME,
            TIME,
            string("person", "Whom it is about. An ignored person has only a number"),
            string("part", "Which part it is about"),
            string("state", "The state that was given"),
            pixels("x", "The place that was given, from the left"),
            pixels("y", "The same, from the top"),
            string("point", "What `x` and `y` mark: `centre` or `wrist`"),
            string(
                "unfit", "Why it changes nothing, as after tracking again or replacing the gaze. Empty if it applies"
            ),
            seconds("start_s", "The start of the span that it is about"),
            seconds("end_s", "The end of that span"),
            string("text", "Its target, phase or name. A name that was replaced is left out"),
        ),
    )
    return Measure(
        "handspan.measures.reviewing.analysis:ReviewAnalysis",
        (QUESTIONS, answers),
        (
            TierKind("doubtful", "For each hand: its questions, open or skipped, labelled with their reason"),
            TierKind("answers", "Each answer on its frame, with its author and time"),
        ),
    )
