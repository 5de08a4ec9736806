"""Scripts and checks that the solver's tests share."""

from handspan.demo.scene import Moment, glide
from handspan.demo.walkthrough import BEN
from tests.helpers import part
from tests.tracking.scripts import LEFT_UP, RIGHT_UP, alone, person


def raised(t):
    return alone(LEFT_UP, RIGHT_UP)


def crossing_hands(t):
    """The hands meet at 1 s and stay crossed."""
    left = glide(t, (0.4, (1.6, 2.2)), (1.6, (-0.9, 2.2)))
    return alone(left, (-left[0], 2.25))


def passing(t):
    """Ben walks by in front of Ada, and covers her face around 2 s."""
    ben = person(look=BEN, face=(130 + 175 * t, 110), width=80)
    return Moment({"1": person(LEFT_UP, RIGHT_UP, width=60), "2": ben})


def states(run, who, name, first, last):
    """Of one part, from one frame to another."""
    return set(part(run.table(), who, name).loc[first:last].state)


def who_is_there(run, frame):
    """From left to right."""
    faces = run.table().query(f"frame == {frame} and part == 'face' and state != 'outside'")
    return faces.sort_values("x").person.tolist()
