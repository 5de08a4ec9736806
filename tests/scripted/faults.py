"""The mistakes that a real observer makes. Each function gives a fault to pass to `scripted_run`.

`who` is a figure's name in the script and `side` that figure's own `LEFT` or `RIGHT`. Times are in seconds; a span
includes its start and not its end, and is by default the whole scene.
"""

from math import inf

from handspan.model.geometry import length
from handspan.model.skeleton import OTHER_SIDE, hand_centre, hand_length


def missing_hand(who, side, start_s=0, end_s=inf):
    """The hand network does not follow a hand that is in plain sight. The person detector's peak stays."""

    def fault(observation):
        observation.subjects[who].hands[side].followed[observation.during(start_s, end_s)] = False

    return fault


def broken_hand(who, side, time_s):
    """A hand's tracklet ends, and a new one goes on from the next frame."""

    def fault(observation):
        observation.subjects[who].hands[side].breaks[observation.at(time_s)] = True

    return fault


def wrong_handedness(who, side, start_s=0, end_s=inf):
    """The hand network takes a left hand for a right one, or the reverse."""

    def fault(observation):
        right, span = observation.subjects[who].hands[side].rows["right"], observation.during(start_s, end_s)
        right[span] = 1 - right[span]

    return fault


def exchanged_hands(first, second, time_s):
    """Two tracklets each go on with the other's hand, as can happen where hands cross. Each is (who, side)."""

    def fault(observation):
        one, other = (observation.subjects[who].hands[side] for who, side in (first, second))
        place = observation.at(time_s)
        for name in ("rows", "followed"):
            mine, theirs = getattr(one, name), getattr(other, name)
            mine[place:], theirs[place:] = theirs[place:].copy(), mine[place:].copy()
        for rows in (one.rows, other.rows):
            before, after = rows["points"][place - 1 : place + 1]
            rows["slip"][place] = length(hand_centre(after) - hand_centre(before)) / hand_length(after)

    return fault


def exchanged_arms(who, start_s=0, end_s=inf):
    """The body network gives each side's landmarks to the other."""

    def fault(observation):
        rows, span = observation.subjects[who].body.rows, observation.during(start_s, end_s)
        for name in ("points", "heat", "shown"):
            rows[name][span] = rows[name][span][:, OTHER_SIDE]

    return fault


def missing_body(who, start_s=0, end_s=inf):
    """Someone in plain sight is not followed, though their hands are."""

    def fault(observation):
        observation.subjects[who].body.followed[observation.during(start_s, end_s)] = False

    return fault


def faint_person(who):
    """Every network scores someone so low that they may be nobody, and none finds their hands."""

    def fault(observation):
        subject = observation.subjects[who]
        heads = subject.heads
        heads["score"], heads["box_score"], heads["face"], heads["body"] = 0.35, 0.5, 0, 0
        for series in (*subject.hands, *subject.peaks):
            series.followed[:] = False

    return fault


def cut(time_s):
    """The image at this time has nothing to do with the one before, so every tracklet ends."""

    def fault(observation):
        frame = observation.frames[observation.at(time_s)]
        frame["cut"], frame["camera"][:, 2] = True, 0

    return fault
