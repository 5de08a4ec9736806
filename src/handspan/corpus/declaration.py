"""The table of a batch's status, and the column that all its tables begin with."""

from handspan.tables.schema import Schema, integer, number, seconds, string

RECORDING = string("recording", "The recording's path from the folder that was given, without its ending")
STATUS = Schema(
    "status",
    "A row for each recording of a batch.",
    (
        RECORDING,
        string("status", "`done`, `unchanged`, `duplicate` or `failed`"),
        integer("frames", "The number of frames tracked"),
        seconds("duration_s", "From the first of them to the last"),
        integer("people", "The number of people, without those ignored"),
        integer("questions", "The number of open questions"),
        integer("skipped", "The number of questions that were skipped, and are still doubtful"),
        number("estimated_error", "The share of hands that their confidence says are wrong, 0 to 1"),
        string("gaze", "Where its gaze came from"),
        string("problem", "Why it failed, or anything amiss"),
    ),
)
