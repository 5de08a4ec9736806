"""How often the networks run. Between their images, optical flow does the work."""

from typing import NamedTuple


class Pace(NamedTuple):
    body_s: float  # longest time between readings of a body
    hand_s: float  # and of a hand
    hand_travel: float  # hand lengths moved, or in doubt, before a hand is read sooner
    hand_slip: float  # a reading this far from the carried hand, in hand lengths, has the images between read too
    arm_travel: float  # face widths moved before a hand that only the body network sees is read sooner
    shortest_s: float  # readings are never sought closer together than this
    search_s: float = 0.5  # between searches for newcomers, while someone is followed
    piecemeal: bool = False  # no search may take long, so a thorough one is spread over several


USUAL = Pace(body_s=0.36, hand_s=0.27, hand_travel=0.6, hand_slip=0.15, arm_travel=0.35, shortest_s=0.06)
LIVE = Pace(
    0.15, hand_s=0.12, hand_travel=0.15, hand_slip=0, arm_travel=0.35, shortest_s=0.06, search_s=1.5, piecemeal=True
)
DENSE = Pace(0, 0, 0, 0, 0, 0)
