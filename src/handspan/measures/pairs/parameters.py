"""The thresholds by which two wearers' recordings are put on one clock and compared."""

from typing import Annotated, NamedTuple

from handspan.model.parameters import Records


class SoundParameters(NamedTuple):
    """Finding windows of A's sound in B's, by cross-correlating changes of loudness."""

    rate_hz: Annotated[int, "Loudness is measured at this rate"] = 500
    baseline_s: Annotated[float, "Its running mean over this long is subtracted, which leaves the changes"] = 0.05
    window_share: Annotated[float, "A window's length, as a share of the shorter recording"] = 1 / 6
    shortest_window_s: Annotated[float, "The least length of a window"] = 1.0
    longest_window_s: Annotated[float, "The greatest length of a window"] = 12.0
    window_count: Annotated[int, "The most windows that are taken from A, evenly spaced"] = 24
    silence_share: Annotated[float, "This share of B's mean power is added throughout, so silence matches nothing"] = (
        0.1
    )
    candidate_count: Annotated[int, "The most matches that are kept for each window"] = 3
    candidates_apart_s: Annotated[float, "The least time between two matches of one window"] = 0.05
    least_peak: Annotated[float, "The least height of a match, in standard deviations of the correlation"] = 5.0


class ConsensusParameters(NamedTuple):
    """Choosing the offset and drift on which the matches of sound agree."""

    most_drift: Annotated[float, "The most that the two clocks can drift apart, in seconds a second"] = 1e-3
    agreeing_s: Annotated[float, "A match this near a line of offset and drift agrees with it"] = 0.012
    enough_matches: Annotated[int, "A line needs this many matches, or one fewer if there is no rival line"] = 4
    clear_correlation: Annotated[float, "Two suffice if each correlates better than this, as claps do, 0 to 1"] = 0.5
    lead_factor: Annotated[float, "Its summed correlation must be this many times that of any rival"] = 1.3


class ClockFitParameters(NamedTuple):
    """Fitting offset and drift to moments that both recordings hold."""

    drift_needs_s: Annotated[float, "Drift is fitted only if the first and last moments are this far apart"] = 20.0
    most_drift_ppm: Annotated[float, "Events that imply more drift are refused as not the same moments"] = 2e4
    most_residual_ms: Annotated[float, "So are events whose root mean square error is greater"] = 500.0


class PartnerParameters(NamedTuple):
    """Finding the other wearer in each video, and mutual gaze between the two."""

    shortest_seen_s: Annotated[float, "A face that is seen more briefly is not taken for the other wearer's"] = 1.0
    seen_share: Annotated[float, "Unless it is seen for over this share of the time of the most seen face"] = 0.5
    shortest_mutual_s: Annotated[float, "A briefer overlap of dwells on each other's face is not mutual gaze"] = 0.1


SOUND = SoundParameters()
CONSENSUS = ConsensusParameters()
CLOCK_FIT = ClockFitParameters()
PARTNERS = PartnerParameters()

RECORDS: Records = {"sound": SOUND, "consensus": CONSENSUS, "clock_fit": CLOCK_FIT, "partners": PARTNERS}
