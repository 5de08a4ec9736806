"""The thresholds by which answers are applied and questions are chosen."""

from typing import Annotated, NamedTuple

from handspan.model.parameters import Records


class AnchorParameters(NamedTuple):
    """Finding the person whom an answer is about, by where they were in the image."""

    same_place: Annotated[float, "A face or hand this near the noted place is that person's, in face widths"] = 0.75
    usual_face: Annotated[float, "A face's width where none is known, as a share of the image's shorter side"] = 0.1
    spare_count: Annotated[int, "Further places noted for each person of an answer, before tracking again"] = 3
    two_people_frames: Annotated[int, "A merge is refused if both faces are seen apart on this many frames"] = 3
    past_end_s: Annotated[float, "An answer about a span of time may start this long after the last frame"] = 0.1


class ClickOwnerParameters(NamedTuple):
    """Whose part a click marks, when the answer names no person."""

    face_reach: Annotated[float, "A click on a face may be this far from the tracked face, in face widths"] = 1.2
    sure_face: Annotated[float, "A face with more confidence than this is not moved by a click beside it, 0 to 1"] = 0.8
    sure_face_reach: Annotated[float, "How far from such a face a click is beside it, in face widths"] = 0.6
    torso_reach: Annotated[float, "A click on a torso may be this far from the tracked torso, in face widths"] = 2.0
    arm_reach: Annotated[float, "The furthest that a hand can be from its owner's face, in face widths"] = 6.0
    faceless_reach: Annotated[float, "With no face, the furthest a hand can be from any part, in face widths"] = 5.0
    wearer_reach: Annotated[float, "The same for the wearer of the camera, in face widths"] = 1.0
    elsewhere: Annotated[float, "A part seen further than this from the click is elsewhere, in face widths"] = 1.0
    elsewhere_cost: Annotated[float, "Added to such a part's distance, times its confidence, in face widths"] = 3.0
    most_distance: Annotated[float, "A part that is further away, or has no place, counts as this many face widths"] = (
        3.0
    )


class PropagationParameters(NamedTuple):
    """How an answer about one frame corrects the frames around it."""

    furthest_frames: Annotated[int, "The most frames that one answer changes, each way"] = 1800
    confirming: Annotated[float, "A click this near the tracked part confirms it, in face widths"] = 0.33
    same_hand: Annotated[float, "Two hand positions this near may be one hand, in face widths"] = 0.3
    clasped: Annotated[float, "A click this near the named hand never implies a swap, in face widths"] = 0.6
    reassigning_factor: Annotated[float, "A click takes over another detected hand within this many `same_hand`"] = 1.5
    largest_drift: Annotated[float, "Hiding or revealing a part holds until it has moved this many face widths"] = 1.2
    largest_jump: Annotated[float, "A confirmation ends where the part jumps this many face widths in a frame"] = 0.8
    largest_slip: Annotated[float, "A tracklet corrected by this many hand lengths may have changed hands"] = 0.5
    hiding_margin: Annotated[float, "Hiding a part ends where its confidence is higher by this much, 0 to 1"] = 0.3
    covered_s: Annotated[float, "How long each way a surely followed hand stays hidden behind the other"] = 0.1
    shift_decay_s: Annotated[float, "The time constant with which a small correction of position fades"] = 0.5
    tracklet_decay_s: Annotated[float, "The time constant with which an answer's confidence fades on a tracklet"] = 20.0
    guess_decay_s: Annotated[float, "The same where the part is hidden or its position only guessed"] = 3.0
    most_confidence: Annotated[float, "The most confidence that an answer gives to another frame, 0 to 1"] = 0.98
    unknown_confidence: Annotated[float, "Of a part that an answer adds or displaces without placing it, 0 to 1"] = 0.5
    learned_pose_confidence: Annotated[float, "Of hands in an unusual pose that was confirmed once, 0 to 1"] = 0.9


class ClickPathParameters(NamedTuple):
    """Following a click through the images, where no detected hand explains it."""

    pixel_budget: Annotated[int, "The pixels of video decoded each way, which bounds the wait for an answer"] = (
        160_000_000
    )
    fewest_frames: Annotated[int, "The frames allowed each way, however large the images"] = 30
    most_frames: Annotated[int, "The frames allowed each way, however small the images"] = 600
    rejoining: Annotated[float, "The path may end where it comes this near the tracked part, in face widths"] = 0.15
    sure_confidence: Annotated[float, "The path ends at another tracklet with more confidence than this, 0 to 1"] = 0.9
    slipping: Annotated[float, "The chance that a hand's path loses the hand with no sign of that, 0 to 1"] = 0.3
    slipping_s: Annotated[float, "The time constant with which that happens"] = 1.0
    head_reach: Annotated[float, "A click this near a detected but untracked head follows it, in head widths"] = 0.6
    head_trust: Annotated[float, "The confidence in a path taken from such a head, 0 to 1"] = 0.9


class ContinuingParameters(NamedTuple):
    """Whether a clicked face that had no track is the person whose track its path leads to."""

    same_head: Annotated[float, "The path is on a tracked face if it is this near, in face widths"] = 0.75
    agreeing_frames: Annotated[int, "The first frames that a path shares with a track, on which they must agree"] = 10
    least_trust: Annotated[float, "A path trusted less than this is joined to no track unasked, 0 to 1"] = 0.3
    plain_wait_s: Annotated[float, "A track that begins this soon where the path ends is the same person's"] = 0.5
    longest_wait_s: Annotated[float, "One that begins up to this much later, and within reach, is asked about"] = 10.0
    least_reach: Annotated[float, "That reach at its least, in face widths"] = 1.0
    drift: Annotated[float, "What it grows by as the trust in the path falls to 0, in face widths"] = 5.0
    walking_speed: Annotated[float, "How fast it grows with the wait, in face widths a second"] = 4.0
    most_reach: Annotated[float, "That reach at its greatest, in face widths"] = 4.0
    asked_chance: Annotated[float, "The chance of being one person by which such a question is ranked, 0 to 1"] = 0.5


class ClickedShapeParameters(NamedTuple):
    """The proportions assumed for a part that is known only from a click."""

    wrist_to_centre: Annotated[float, "From the wrist to the middle of the hand, in face widths"] = 0.45
    torso_semi_major: Annotated[float, "Half the torso's length, in face widths"] = 1.75
    torso_semi_minor: Annotated[float, "Half the torso's width, in face widths"] = 1.1
    face_to_torso: Annotated[float, "From the middle of the face down to that of the torso, in face widths"] = 2.7


class QuestionParameters(NamedTuple):
    """Which frames are asked about, and how much each answer is expected to correct."""

    least_doubt: Annotated[float, "A hand is asked about if its chance of being wrong is above this, 0 to 1"] = 0.12
    least_gain: Annotated[float, "In a video, a question must be expected to put this many hands right"] = 1.5
    quiet_frames: Annotated[int, "A hand is not asked about this near to a frame on which it was answered"] = 5
    bridged_frames: Annotated[int, "Doubtful frames with at most this many between them share a question"] = 2
    where_reach_s: Annotated[float, "How far each way an answer about a position is expected to hold"] = 0.9
    visible_reach_s: Annotated[float, "The same for an answer about whether a hand is visible"] = 1.2
    swapped_reach_s: Annotated[float, "The same for an answer about left and right"] = 10.0
    pose_reach_s: Annotated[float, "The same for an answer about an unusual pose"] = 3.0
    edge_discount: Annotated[float, "How much less a span's ends are worth showing than its middle, 0 to 1"] = 0.2
    missed_chance: Annotated[float, "The chance that someone was missed in a short interval with nobody, 0 to 1"] = 0.3
    short_empty_s: Annotated[float, "In an interval longer than this, that chance falls in proportion"] = 2.0


class SkipParameters(NamedTuple):
    """Which questions a skip stands for, once answers or tracking again have changed their spans."""

    least_share: Annotated[float, "Those shown on a skipped frame, or with this share of their frames skipped"] = 0.5


ANCHORS = AnchorParameters()
CLICK_OWNER = ClickOwnerParameters()
PROPAGATION = PropagationParameters()
CLICK_PATHS = ClickPathParameters()
CONTINUING = ContinuingParameters()
CLICKED_SHAPES = ClickedShapeParameters()
QUESTIONS = QuestionParameters()
SKIPS = SkipParameters()

RECORDS: Records = {
    "anchors": ANCHORS,
    "click_owner": CLICK_OWNER,
    "propagation": PROPAGATION,
    "click_paths": CLICK_PATHS,
    "continuing": CONTINUING,
    "clicked_shapes": CLICKED_SHAPES,
    "questions": QUESTIONS,
    "skips": SKIPS,
}
