"""Short ways to write the scripts of drawn scenes."""

from handspan.demo.figure import Figure, Look
from handspan.demo.scene import Moment
from handspan.demo.walkthrough import ADA, LEFT_REST, RIGHT_REST

CLEO = Look(skin=(104, 68, 50), hair=(20, 16, 16), shirt=(226, 196, 60), trousers=(60, 84, 60))
LEFT_UP, RIGHT_UP = (1.6, 1.8), (-1.6, 1.8)


def person(left=LEFT_REST, right=RIGHT_REST, look=ADA, face=(480, 105), width=66, **more):
    return Figure(look, face, width, (left, right), **more)


def alone(*arguments, **options):
    return Moment({"1": person(*arguments, **options)})


def share_wrong(run):
    score = run.score(run.truth)
    assert score.extra_people == 0
    return score.wrong / score.hands


def people_in(run):
    return sorted(set(run.table().person))
