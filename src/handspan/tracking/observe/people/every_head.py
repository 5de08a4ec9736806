"""Anything that may be a head, tracked or not, for masking. A miss is the worse error here."""

from itertools import pairwise

import numpy as np

from handspan.model.geometry import Array, depth_inside
from handspan.model.skeleton import HEAD_WIDTH
from handspan.networks.people import PersonDetector
from handspan.tracking.observe.flow import carry
from handspan.tracking.observe.people.paths import flow_marks
from handspan.tracking.observe.people.surveys import survey
from handspan.tracking.observe.search import Searcher
from handspan.tracking.observe.shots import Stretch

SURVEY_S = 0.25


def every_head(detector: PersonDetector, searcher: Searcher, stretch: Stretch) -> Array:
    """Rows of frame, x, y and face width: faces on every image, and heads carried both ways from each survey."""
    found = [(p.frame, *face) for p in stretch.images[stretch.continues :] for face in searcher.every_face(p)]
    keyframes = stretch.keyframes(SURVEY_S)
    for (before, index), (_, after) in pairwise(pairwise([0, *keyframes, stretch.last])):
        image = stretch.images[index]
        for seen in survey(detector, image, None, thorough=True).people:
            if depth_inside(seen.head.centre, image.size) > 0:
                for step, end in ((-1, before), (1, after)):
                    path = seen.head.centre + carry(stretch, index, end, *flow_marks(seen, image.size))
                    found += [
                        (image.frame + step * n, x, y, seen.head.width / HEAD_WIDTH) for n, (x, y) in enumerate(path)
                    ]
    return np.array(found, float).reshape(-1, 4)
