"""Finding anything that may be a head, tracked or not, for masking. A miss is the worse error here."""

from itertools import pairwise
from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.geometry import Array, depth_inside
from handspan.model.skeleton import HEAD_WIDTH
from handspan.networks.people import PersonDetector
from handspan.tracking.observe.flow import propagate
from handspan.tracking.observe.people.surveys import survey
from handspan.tracking.observe.people.tracklets import flow_points_of
from handspan.tracking.observe.search import Searcher
from handspan.tracking.observe.shots import Segment


class MaskingParameters(NamedTuple):
    """Finding heads to mask."""

    survey_s: Annotated[float, "Time between surveys"] = 0.25


MASKING = MaskingParameters()


def every_head(detector: PersonDetector, searcher: Searcher, segment: Segment) -> Array:
    """Rows of frame, x, y and face width: faces on every image, and heads propagated both ways from each survey."""
    found = [
        (image.frame, *face) for image in segment.images[segment.continues :] for face in searcher.every_face(image)
    ]
    keyframes = segment.keyframes(MASKING.survey_s)
    for (before, index), (_, after) in pairwise(pairwise([0, *keyframes, segment.last])):
        image = segment.images[index]
        for seen in survey(detector, image, None, thorough=True).people:
            if depth_inside(seen.head.centre, image.size) > 0:
                for step, end in ((-1, before), (1, after)):
                    path = seen.head.centre + propagate(segment, index, end, *flow_points_of(seen, image.size))
                    found += [
                        (image.frame + step * n, x, y, seen.head.width / HEAD_WIDTH) for n, (x, y) in enumerate(path)
                    ]
    return np.array(found, float).reshape(-1, 4)
