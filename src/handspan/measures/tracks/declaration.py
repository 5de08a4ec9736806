"""The tables, tiers and answers of the tracks themselves."""

from handspan.measures.declaration import AnswerKind, Measure, Table, TierKind
from handspan.tables.schema import FRAME, TIME, number, person, pixels, string

TRACKS = Table(
    "tracks",
    "A row for each frame, person in view and part.",
    (
        FRAME,
        TIME,
        person(),
        string("part", "`face`, `torso`, `left_hand` or `right_hand`"),
        string(
            "state",
            "`visible` if a third or more can be seen, else `hidden` or `outside`. An unseen part may keep a "
            "best-guess "
            "position; do not measure movement from it. A face is `hidden` when the head is in the picture but seen "
            "from behind, bowed or covered; `x` and `y` are then the head's. Someone passing behind another has every "
            "part `hidden`",
        ),
        string(
            "source",
            "`detected` by a network on this frame, `tracked` between detections, `answer`, or `learned` from answers",
        ),
        number(
            "confidence",
            "The probability that the row is right: the state, the owner, the side, and the place to within half a "
            "face width. It is fitted on labelled video for hands and faces; a face's covers whether it is the right "
            "person's. A hand's is at most 0.7 where only colour says whether it is visible. It is set by rule for "
            "torsos, for an unseen hand whose arm is not known (0.7), and for rows that an answer on another frame "
            "has changed",
            decimals=3,
        ),
        pixels("x", "The centre, from the left. For a hand, the middle of the shape from wrist to fingertips"),
        pixels("y", "The centre, from the top"),
        pixels("semi_major", "Half the ellipse's longer axis"),
        pixels("semi_minor", "Half its shorter axis"),
        number("angle_deg", "Of the longer axis, clockwise from the x axis, 0 to 180", "degrees", 1),
        pixels("wrist_x", "The wrist. Hands only, where known"),
        pixels("wrist_y", "The same, from the top"),
        pixels("tip_x", "The fingertip furthest from the wrist. Empty where only the arm shows where the hand is"),
        pixels("tip_y", "The same, from the top"),
        pixels("elbow_x", "The elbow. Hands only, where known"),
        pixels("elbow_y", "The same, from the top"),
        string(
            "facing",
            "Faces only: `front`, `away`, or `left` or `right` for a turn of about 30 degrees or more toward that side "
            "of the picture",
        ),
    ),
    per_frame=True,
)
LANDMARKS = Table(
    "landmarks",
    "A row for each frame, person and point that the networks gave, without the corrections that move an ellipse. "
    "Someone whose body cannot be read has no body points. The published methods give only the nose, eyes, ears and "
    "estimated shoulders.",
    (
        FRAME,
        TIME,
        person(),
        string(
            "name",
            "The upper body has 25, including those covered or beyond the picture: `nose`, and `left_` and `right_` "
            "with `eye_inner`, `eye`, `eye_outer`, `ear`, `mouth`, `shoulder`, `elbow`, `wrist`, `little`, `index`, "
            "`thumb`, `hip`. Each visible hand whose fingers were found has 21: `left_hand_` and `right_hand_` with "
            "`wrist`; `thumb_` with `cmc`, `mcp`, `ip`, `tip`; and `index_`, `middle_`, `ring_`, `little_` each with "
            "`mcp`, `pip`, `dip`, `tip`",
        ),
        pixels("x", "From the left"),
        pixels("y", "From the top"),
        string("source", "That of its torso or hand in `tracks`"),
    ),
    per_frame=True,
)
MEASURE = Measure(
    "handspan.measures.tracks.analysis:TrackAnalysis",
    (TRACKS, LANDMARKS),
    (
        TierKind("facing", "For each person: `front`, `left`, `right` or `away`, while the face is visible"),
        TierKind("visibility", "For each hand: `visible`, `hidden` or `outside`", is_editable=True),
    ),
    (
        AnswerKind("part", "A part is visible at a place, or is hidden or outside"),
        AnswerKind("swap", "A person's hands are the wrong way round"),
        AnswerKind("merge", "Two people are one"),
        AnswerKind("apart", "Two people are not one"),
        AnswerKind("split", "A person is someone else from a frame on"),
        AnswerKind("name", "A person is called `text`"),
        AnswerKind("ignore", "A person is left out of every table and question"),
        AnswerKind("keep", "An ignored person is taken back in"),
        AnswerKind("nobody", "No one has been missed in some frames, or at one place in them"),
        AnswerKind("state", "A hand is in one `state` during a span of time"),
    ),
)
