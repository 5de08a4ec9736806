"""How often the networks run. Optical flow propagates their readings to the images between."""

from typing import Annotated, NamedTuple


class Pace(NamedTuple):
    """How often the networks run."""

    body_s: Annotated[float, "Time between readings of a body"] = 0.36
    hand_s: Annotated[float, "Longest time between readings of a hand"] = 0.27
    hand_travel: Annotated[float, "Motion, or doubt about it, after which a hand is read sooner, in hand lengths"] = 0.6
    hand_slip: Annotated[float, "Gap between flow and reading that has images between read too, in hand lengths"] = 0.15
    arm_travel: Annotated[float, "Motion after which an arm with no hand is read sooner, in face widths"] = 0.35
    shortest_s: Annotated[float, "Least time between readings that motion asks for"] = 0.06
    search_s: Annotated[float, "Time between searches for newcomers, while someone is followed"] = 0.5
    piecemeal: Annotated[bool, "Whether a full search is spread over several images, so that none is slow"] = False


USUAL = Pace()
LIVE = Pace(body_s=0.15, hand_s=0.12, hand_travel=0.15, hand_slip=0, search_s=1.5, piecemeal=True)
DENSE = Pace(body_s=0, hand_s=0, hand_travel=0, hand_slip=0, arm_travel=0, shortest_s=0)


def has_room(pace: Pace, gap_s: float) -> bool:
    """Whether two readings are far enough apart for another halfway, allowing for uneven frame times."""
    return gap_s > 1.5 * pace.shortest_s
