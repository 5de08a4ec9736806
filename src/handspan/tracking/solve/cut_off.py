"""Whether a head is beyond the image's top edge, or under a black bar along it.

The networks do not say so: given no head, the body network squeezes one in under the edge. `is_cut_off` judges single
surveys, before it is known whether a tracklet is a person. `may_be_above` has a person's scores over time to go by.
"""

from typing import Annotated, NamedTuple

from handspan.model.geometry import Array, depth_in_box


class CutOffParameters(NamedTuple):
    """When a head that the detector does not find is taken to be above the image."""

    near_top: Annotated[float, "head widths from the top within which a box may begin under a black bar"] = 1.5
    at_top: Annotated[float, "head widths from the top within which a box touches it"] = 0.25
    at_top_share: Annotated[float, "the same as a share of the image's height, for deciding a face's state"] = 0.03
    squeezed: Annotated[float, "head widths below a box's top within which a head's centre has no room"] = 0.45
    clear_face: Annotated[float, "face detector's score that a collar under a black bar does not reach"] = 0.6


CUT_OFF = CutOffParameters()


def is_cut_off(heads: Array) -> Array:
    """For rows of `HEAD` on which the detector found no head."""
    top, widths = heads["box"][:, 1], heads["width"]
    is_squeezed = _is_near_top(heads) & (heads["centre"][:, 1] - top < CUT_OFF.squeezed * widths)
    return (top < CUT_OFF.at_top * widths) | is_squeezed | (depth_in_box(heads["centre"], heads["box"]) < 0)


def may_be_above(heads: Array, heights: Array, face_scores: Array, no_face: Array) -> Array:
    """For one person's rows of `HEAD` on consecutive frames, given the images' heights and smoothed face scores."""
    at_top = heads["box"][:, 1] < CUT_OFF.at_top_share * heights
    never_seen = not heads["score"].any()  # otherwise the head has bowed, and the box has shrunk with it
    return (no_face & at_top) | (never_seen & _is_near_top(heads) & (face_scores < CUT_OFF.clear_face))


def _is_near_top(heads: Array) -> Array:
    return heads["box"][:, 1] < CUT_OFF.near_top * heads["width"]
