"""The thresholds of the gaze measures. The margin around each part is an option of the run instead."""

from typing import Annotated, NamedTuple

from handspan.model.parameters import Records


class SampleParameters(NamedTuple):
    """Matching gaze samples to video frames, and telling where gaze is missing."""

    furthest_frame_steps: Annotated[float, "A sample more frame intervals than this from any frame has no image"] = 1.5
    hole_steps: Annotated[float, "A gap of more sampling intervals than this is a hole, in which gaze is missing"] = 3.0
    shortest_hole_s: Annotated[float, "A briefer gap is never a hole, however fast the eye tracker"] = 0.05
    reach_steps: Annotated[
        float, "A frame shows a sample within this many sampling intervals, or half `shortest_hole_s`"
    ] = 0.75
    shortest_missing_s: Annotated[float, "Missing gaze is marked on a tier only if it lasts longer than this"] = 0.05


class FixationParameters(NamedTuple):
    """Detecting fixations by a velocity threshold (I-VT), where the eye tracker gives none of its own."""

    saccade_speed: Annotated[float, "Gaze that moves faster against the scene is a saccade, in degrees a second"] = 30.0
    saccade_step_deg: Annotated[float, "So is a larger step between samples, which matters at low sampling rates"] = 2.0
    noise_factor: Annotated[float, "In noisy gaze the threshold rises to this many times the median speed"] = 3.0
    noise_sample_count: Annotated[int, "That median is taken anew for every so many samples"] = 30_000
    window_s: Annotated[float, "Speed is measured between the mean positions of two windows this long"] = 0.02
    merge_gap_s: Annotated[float, "Two fixations in one place are merged across a gap up to this long"] = 0.075
    merge_distance_deg: Annotated[float, "Fixations this near are in one place; further in noisy gaze"] = 0.7
    shortest_s: Annotated[float, "A briefer fixation is left out"] = 0.06
    usual_view_deg: Annotated[float, "The scene camera's horizontal field of view, where its lens is unknown"] = 90.0


class TargetParameters(NamedTuple):
    """Choosing among the parts that a gaze sample could be on."""

    tie_share: Annotated[float, "Two parts whose distances differ by less than this share of the margin tie"] = 0.25
    nearer_factor: Annotated[float, "Someone whose face is this many times as wide as another's is in front"] = 1.3
    at_stake_reach: Annotated[
        float, "Gaze this many face widths from a person makes questions on their hands urgent"
    ] = 1.5
    margin_factors: Annotated[tuple[float, ...], "The multiples of the margin in the table `gaze_margins`"] = (
        0,
        0.25,
        0.5,
        1,
        1.5,
        2,
    )


class OutlineParameters(NamedTuple):
    """The assumed shapes of limbs, and of people who were detected but not tracked."""

    arm_radius: Annotated[float, "Half the thickness of an arm or a lower leg, in face widths"] = 0.35
    thigh_radius: Annotated[float, "Half the thickness of a thigh, in face widths"] = 0.5
    forearm_length: Annotated[float, "Of a forearm whose elbow is unknown, in face widths"] = 1.8
    hip_share: Annotated[float, "The distance between the hips, as a share of that between the shoulders"] = 0.4
    head_radius: Annotated[float, "Of an untracked person's head, as a share of its detected width"] = 0.6


class DwellParameters(NamedTuple):
    """Joining samples into dwells: visits to one target, from entry to exit."""

    shortest_s: Annotated[float, "A visit with less gaze on its target is left out"] = 0.1
    least_share: Annotated[float, "So is one with no more than this share of its valid gaze on its target"] = 0.5
    longest_glance_s: Annotated[float, "A look elsewhere for up to this long does not end a dwell"] = 0.075
    longest_blink_s: Annotated[float, "Gaze lost for up to this long ends no dwell and breaks no transition"] = 0.3


class GestureFixationParameters(NamedTuple):
    """Whether a gesture was fixated."""

    shortest_s: Annotated[float, "One fixation must be on the hand for this long during the gesture"] = 0.12
    least_valid_share: Annotated[float, "A gesture is called unfixated only with valid gaze for this share of it"] = 0.5


SAMPLES = SampleParameters()
FIXATIONS = FixationParameters()
TARGETS = TargetParameters()
OUTLINES = OutlineParameters()
DWELLS = DwellParameters()
GESTURE_FIXATIONS = GestureFixationParameters()

RECORDS: Records = {
    "samples": SAMPLES,
    "fixations": FIXATIONS,
    "targets": TARGETS,
    "outlines": OUTLINES,
    "dwells": DWELLS,
    "gesture_fixations": GESTURE_FIXATIONS,
}
