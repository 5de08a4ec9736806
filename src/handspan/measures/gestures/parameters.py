"""The thresholds of the gesture measures."""

from typing import Annotated, NamedTuple

from handspan.model.parameters import Records


class MotionParameters(NamedTuple):
    """From tracks to each hand's smoothed path relative to its torso."""

    rate_hz: Annotated[int, "Paths are resampled at this rate, whatever that of the video"] = 60
    smoothing_s: Annotated[float, "The sigma of the Gaussian that smooths them"] = 0.06
    despiking_step_s: Annotated[float, "Frames closer together than this first pass a three-frame median filter"] = 0.05
    bridged_s: Annotated[float, "A hand that is unseen for up to this long is interpolated"] = 0.12
    longest_frame_s: Annotated[float, "In slow video, a frame counts as showing the hand for at most this long"] = 0.25
    shortest_segment_s: Annotated[float, "A hand that is seen more briefly counts as not observed"] = 0.2
    size_averaging_s: Annotated[float, "The time constant with which the body's size is averaged"] = 0.4
    lean_averaging_factor: Annotated[float, "The torso's lean is averaged over this many times as long"] = 3.0
    narrowest_shoulders: Annotated[float, "Shoulders count as at least this many face widths, as when side-on"] = 1.9


class RestParameters(NamedTuple):
    """Telling a hand at rest from one that is held still in a gesture."""

    still_speed: Annotated[float, "A slower hand is still, in shoulder widths a second (about 0.15 m/s)"] = 0.45
    shortest_s: Annotated[float, "The shortest pause that can be a rest"] = 0.3
    shortest_at_edge_s: Annotated[float, "The same where the hand comes into view or leaves it"] = 0.1
    longest_hold_s: Annotated[float, "A pause this long is a rest, wherever the hand is"] = 3.0
    hanging_depth: Annotated[float, "So is any pause more than this many shoulder widths below the shoulders"] = 1.35
    lowest_percentile: Annotated[float, "So is any pause near this percentile of the hand's depth below them"] = 95.0
    same_place: Annotated[float, "Positions this near count as one place, in shoulder widths"] = 0.3
    habit_s: Annotated[float, "A place becomes a habitual rest position after this much pausing in it"] = 5.0
    habit_share: Annotated[float, "It must also hold this share of all the time that the hand pauses"] = 0.15
    shortest_habit_pause_s: Annotated[float, "Briefer pauses do not count toward a habit"] = 0.6
    habit_candidate_count: Annotated[int, "The places of this many of the longest pauses are tried as habits"] = 200


class UnitParameters(NamedTuple):
    """Which movements from rest to rest are gesture units, and where their edges lie."""

    smallest: Annotated[float, "The least diagonal of the box around a unit's path, in shoulder widths"] = 0.18
    slowest_peak: Annotated[float, "The least peak speed of a unit, in shoulder widths a second"] = 0.6
    edge_distance: Annotated[float, "A unit starts and ends this far from the rest position, in shoulder widths"] = 0.03
    end_share: Annotated[float, "A large one ends within this share of its reach, leaving out the final wobble"] = 0.05
    unobserved_s: Annotated[float, "A unit whose hand is unobserved for longer than this is truncated"] = 0.05
    two_handed_share: Annotated[float, "A unit is two-handed if the other hand gestures for this share of it"] = 0.5


class PhaseParameters(NamedTuple):
    """Dividing a unit into submovements and phases."""

    shortest_hold_s: Annotated[float, "The shortest stillness within a unit that is a hold"] = 0.15
    peaks_apart_s: Annotated[float, "The least time between the speed peaks of two submovements"] = 0.2
    valley_share: Annotated[float, "Between them, speed must fall below this share of the lower peak"] = 0.6
    edge_snap_s: Annotated[float, "A first or last phase this near its unit's edge is extended to it"] = 0.05


class TouchParameters(NamedTuple):
    """Whether a hand touches the face or the other hand, as far as overlap in the image shows."""

    overlap_share: Annotated[float, "Parts touch if their centres are within this share of their summed radii"] = 0.8
    shortest_s: Annotated[float, "A unit counts as touching after this much contact in all"] = 0.1


class SpaceParameters(NamedTuple):
    """McNeill's gesture space, as boxes around the middle of the torso. Hips are often hidden, so go unused."""

    mid_torso: Annotated[float, "How far the middle of the torso is below the shoulders, in shoulder widths"] = 0.75
    centre_centre_side: Annotated[float, "The side of the square zone `centre_centre`, in shoulder widths"] = 1
    centre_reach: Annotated[float, "How far the zone `centre` extends each way from the middle, in shoulder widths"] = 1
    periphery_width: Annotated[float, "How much further `periphery` extends to each side, in shoulder widths"] = 0.48
    brow_height: Annotated[float, "How far `periphery` extends above the shoulders, in shoulder widths"] = 0.65


class SpellParameters(NamedTuple):
    """Long intervals in which a person's hands are still or restless."""

    shortest_s: Annotated[float, "The least duration of a spell"] = 10.0
    restless_speed: Annotated[float, "The least mean speed of a restless hand, in shoulder widths a second"] = 1.0


MOTION = MotionParameters()
RESTS = RestParameters()
UNITS = UnitParameters()
PHASING = PhaseParameters()
TOUCH = TouchParameters()
SPACE = SpaceParameters()
SPELLS = SpellParameters()

RECORDS: Records = {
    "motion": MOTION,
    "rests": RESTS,
    "units": UNITS,
    "phases": PHASING,
    "touch": TOUCH,
    "space": SPACE,
    "spells": SPELLS,
}
