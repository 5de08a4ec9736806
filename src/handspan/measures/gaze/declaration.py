"""The tables, tiers and answers of gaze."""

from handspan.measures.declaration import AnswerKind, Measure, Table, TierKind
from handspan.tables.schema import START_TO_END, integer, number, person, pixels, seconds, string

_WHOSE = person("person", "Whose part is looked at")
_TARGET = string("target", "What is looked at, as in the table `gaze`")
_FRAMES = integer("start_frame", "Its first frame"), integer("end_frame", "Its last frame")
_WHEN = (*START_TO_END[:2], seconds("duration_s", "How long it lasts, by the eye tracker's clock"), *_FRAMES)
_GAZE_TIME = (
    seconds("gaze_s", "The time of its samples. For `missing`, all the time without valid gaze, holes included"),
    number("share_of_valid", "Its share of all valid gaze time, 0 to 1"),
)
_BLINKS = string("blinks", "`excluded`; or `included` in the valid time, where a Pupil recording marks none")

SAMPLES = Table(
    "gaze",
    "A row for each gaze sample. A run of part of a video has only the samples of that part.",
    (
        seconds("time_s", "On the video's clock, after any shift"),
        integer("frame", "The nearest frame. Empty where none is near"),
        pixels("x", "From the left, after any offset. A blink keeps the position that the tracker gave"),
        pixels("y", "The same, from the top"),
        person("person", "Whose part is looked at. An ambiguous sample has a person if both candidates are theirs"),
        string(
            "target",
            "`face`, `torso`, `left_hand`, `right_hand`, `head` (one whose face is hidden), `body` (an arm or a leg), "
            "`background`, `ambiguous` or `missing`",
        ),
        number("distance_faces", "From the edge of the `nearest` part; 0 inside it", "its owner's face widths"),
        number("distance_deg", "The same as a visual angle. Empty with no lens", "degrees"),
        string("runner_up", "The part that fits second best"),
        person("runner_up_person", "Whose that is"),
        string("nearest", "The part that fits best, even beyond the margin"),
        person("nearest_person", "Whose that is"),
        string("source", "`detected`, or `answer` where a person set the target"),
        string("missing_because", "`blink`, `lost` or `no_picture`"),
        integer("fixation", "Its number in the table `fixations`"),
    ),
    per_frame=True,
)
FIXATIONS = Table(
    "fixations",
    "A row for each fixation.",
    (
        integer("fixation", "Its number, from 1"),
        *_WHEN,
        pixels("x", "The mean of its valid samples, from the left"),
        pixels("y", "The same, from the top"),
        _WHOSE,
        string("target", "That of most of its valid samples"),
        number("share", "The share of those that have this target, 0 to 1"),
        string("source", "`detected`, or `answer` where a person set the target of most of them"),
    ),
)
DWELLS = Table(
    "dwells",
    "A row for each visit to a target, from entry to exit.",
    (integer("dwell", "Its number, from 1"), *_WHEN, _WHOSE, _TARGET),
)
SUMMARY = Table(
    "gaze_summary",
    "A row for each person and target.",
    (
        _WHOSE,
        _TARGET,
        *_GAZE_TIME,
        seconds("visible_s", "The valid gaze time in which the part or `head` could be seen"),
        number("share_of_visible", "The share of that time which was spent on it, 0 to 1"),
        integer("fixation_count", "The number of fixations on it"),
        seconds("fixation_s", "Their total time"),
        seconds("first_fixation_s", "When the first began, on the video's clock"),
        integer("dwell_count", "The number of dwells on it"),
        seconds("dwell_s", "Their total time"),
        seconds("mean_dwell_s", "Their mean time"),
        integer("transitions_in", "The number of transitions to it"),
        _BLINKS,
    ),
)
TRANSITIONS = Table(
    "gaze_transitions",
    "A row for each kind of move from one dwell to the next.",
    (
        person("from_person", "Whose part gaze left"),
        string("from_target", "The target that it left"),
        person("to_person", "Whose part it went to"),
        string("to_target", "The target that it went to"),
        integer("count", "The number of such moves"),
    ),
)
MARGINS = Table(
    "gaze_margins",
    "The summary's times and shares, had the margin been anything from 0 to twice the run's own.",
    (
        number("margin", "How far from a part gaze still counts as on it, in `unit`"),
        string("unit", "`deg` or `faces`"),
        _WHOSE,
        _TARGET,
        *_GAZE_TIME,
        _BLINKS,
    ),
)
MEASURE = Measure(
    "handspan.measures.gaze.analysis:GazeAnalysis",
    (SAMPLES, FIXATIONS, DWELLS, SUMMARY, TRANSITIONS, MARGINS),
    (
        TierKind(
            "gaze",
            "Each dwell with its person and target, such as `Ada face`; and `missing`",
            is_lane=True,
            is_editable=True,
            is_clearable=True,
        ),
        TierKind("fixations", "Each fixation with its person and target", is_editable=True),
    ),
    (AnswerKind("gaze", "During a span of time, gaze is on the target `text`"),),
)
