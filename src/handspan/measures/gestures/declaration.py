"""The tables, tiers and answers of gestures."""

from handspan.measures.declaration import AnswerKind, Measure, Table, TierKind
from handspan.tables.schema import START_TO_END, boolean, integer, number, person, seconds, string

LENGTH, SPEED = "shoulder widths", "shoulder widths/s"
_WHOSE = person(), string("hand", "`left_hand` or `right_hand`")
_PATH = (
    number("path_length", "How far the hand travels", LENGTH),
    number("peak_speed", "Its greatest speed", SPEED),
    seconds("peak_s", "The time of that peak, on the video's clock"),
)

GESTURES = Table(
    "gestures",
    "A row for each hand's unit of movement, from rest to rest.",
    (
        *_WHOSE,
        *START_TO_END,
        integer("gesture", "Its number, from 1, in order of their starts. An answer can renumber them"),
        string("source", "`detected`, or `answer` where a person set its edges"),
        boolean("truncated", "The hand was not observed from rest to rest, so the measures are lower bounds"),
        boolean(
            "two_handed",
            "The other hand gestures for at least half of it. Empty if that hand was mostly outside the picture",
        ),
        boolean("touches_face", "It overlaps the face for 0.1 s. This is in the picture, so passing in front counts"),
        boolean("touches_hand", "The same for the other hand, during its strokes and holds"),
        string("zone", "The commonest of McNeill's zones during its strokes and holds"),
        string(
            "sector",
            "For the outer two zones: `upper`, `lower`, `left`, `right`, `upper_left` and so on, by the person's own "
            "sides if they face the camera",
        ),
        string("outermost_zone", "The furthest of those zones"),
        integer("zones_used", "How many zones there were"),
        number("width", "Of the box around its path", LENGTH),
        number("height", "Of that box", LENGTH),
        number("size", "That box's diagonal", LENGTH),
        *_PATH,
        integer("submovements", "The number of clear peaks of speed"),
        seconds("hold_s", "The total time in holds"),
        boolean(
            "fixated",
            "Whether the wearer fixated this hand. Empty without gaze, or if unfixated with over half of the gaze "
            "missing",
        ),
        seconds("first_fixation_s", "When that began, on the video's clock"),
        seconds("fixated_s", "For how long in all"),
    ),
)
PHASES = Table(
    "phases",
    "A row for each phase of a gesture.",
    (
        *_WHOSE,
        *START_TO_END,
        integer("gesture", "The gesture's number in the table `gestures`"),
        string("phase", "`preparation`, `stroke`, `hold` or `retraction`"),
        *_PATH,
    ),
)
SUMMARY = Table(
    "gesture_summary",
    "A row for each person and hand, and one for either hand, in which gestures that overlap count once. All but "
    "`observed_s` and `in_view_s` are empty for a hand that was never in view with its torso.",
    (
        person(),
        string("hand", "`left_hand`, `right_hand` or `either`"),
        seconds("observed_s", "The part of `in_view_s` in which the hand could be seen"),
        integer("gesture_count", "The number of gestures"),
        number("rate_per_min", "Gestures over `in_view_s`", "1/min"),
        seconds("gesture_s", "The time in gestures"),
        number("share_gesturing", "Its share of `in_view_s`, 0 to 1"),
        number("mean_speed", "Over `observed_s`, rests included", SPEED),
        seconds(
            "in_view_s",
            "The time in which the person was in view and the hand was not outside the picture; for `either`, at "
            "least one hand",
        ),
    ),
)
SPELLS = Table(
    "spells",
    "A row for each spell of 10 s or more in which a person's hands are still or restless.",
    (
        person(),
        string(
            "spell",
            "`still` if no hand in view gestures, or `restless` if the hands never both rest and one averages a "
            "shoulder width a second",
        ),
        *START_TO_END,
    ),
)
MEASURE = Measure(
    "handspan.measures.gestures.analysis:GestureAnalysis",
    (GESTURES, PHASES, SUMMARY, SPELLS),
    (
        TierKind("gestures", "For each hand: its units", is_lane=True, is_editable=True, unit_label="gesture"),
        TierKind("phases", "For each hand: the phases within its units", is_editable=True, is_clearable=True),
    ),
    (
        AnswerKind("gesture", "During a span of time, a hand makes one gesture; or none, if there is no `text`"),
        AnswerKind("phase", "During a span of time, a hand is in the phase `text`, or in none"),
    ),
)
