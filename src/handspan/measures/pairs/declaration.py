"""The tables of two wearers."""

from handspan.measures.gestures.declaration import GESTURES
from handspan.tables.schema import Column, Schema, boolean, integer, number, seconds, string


def _of_wearer(letter: str) -> tuple[Column, ...]:
    wearer = letter.upper()
    return (
        integer(f"{letter}_frame", f"The nearest frame of {wearer}'s video"),
        string(f"{letter}_person", f"Whose part {wearer} looks at, as named in {wearer}'s run"),
        string(f"{letter}_target", f"What {wearer} looks at, as in the table `gaze`"),
        boolean(f"{letter}_on_partner", f"{wearer} looks at any part of the other. Empty where gaze is missing"),
    )


SYNC = Schema(
    "sync",
    "One row: the time t on A's clock is t + offset_s + t * drift_ppm / 1,000,000 on B's.",
    (
        string("method", "`sound` or `events`"),
        seconds("offset_s", "B's time when A's is 0"),
        number("drift_ppm", "How much faster B's clock runs. Empty from moments under 20 s apart", "ppm"),
        number("residual_ms", "The root mean square of the moments' distances from that line", "ms"),
        integer("moments", "How many moments the line was fitted to"),
    ),
)
JOINT = Schema(
    "joint",
    "A row for each frame of A's video.",
    (
        seconds("time_s", "On A's clock"),
        *_of_wearer("a"),
        seconds("b_time_s", "The same moment on B's clock"),
        *_of_wearer("b"),
        boolean("mutual", "Both are on the other's face. Empty where missing gaze leaves that open"),
    ),
)
MUTUAL_GAZE = Schema(
    "mutual_gaze",
    "A row for each overlap of at least 100 ms between the two wearers' dwells on the other's face.",
    (
        seconds("start_s", "When it begins, on A's clock"),
        seconds("end_s", "When it ends"),
        seconds("duration_s", "How long it lasts"),
        seconds("b_start_s", "When it begins, on B's clock"),
        seconds("b_end_s", "When it ends, on B's clock"),
        string("first_to_look", "`a` or `b`"),
        string("first_to_leave", "`a` or `b`"),
    ),
)
WEARERS_GESTURES = Schema(
    "gestures",
    "Each wearer's gestures as the other's camera saw them, on A's clock. `fixated` is by the listener.",
    (
        string("speaker", "Who made it: `a` or `b`"),
        *(column for column in GESTURES.columns if column.name != "person"),
        boolean(
            "speaker_fixated",
            "Whether the speaker fixated that hand, in their own video. Empty if they looked at the background while "
            "the hand was not seen there",
        ),
        seconds("speaker_fixated_s", "For how long in all"),
    ),
)
PAIR_TABLES = {schema.name: schema for schema in (SYNC, JOINT, MUTUAL_GAZE, WEARERS_GESTURES)}
