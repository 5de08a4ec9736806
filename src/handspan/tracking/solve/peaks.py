"""Joining the two kinds of hands: those with landmarks, and those that only the person detector saw."""

import numpy as np

from handspan.model.evidence import HAND, PEAK
from handspan.model.geometry import Array, length, same_frame
from handspan.model.skeleton import hand_centre, hand_length

SAME_HAND = 0.55  # sizes between two centres


def with_peaks(hands: Array, peaks: Array) -> tuple[Array, Array, Array]:
    """Rows of hands by track and frame; the peak on each, all zero if there is none; and which are only peaks.

    Those have all their landmarks at the centre, and tracks of their own.
    """
    own, other = same_frame(hands["frame"], peaks["frame"])
    points = hands["points"].astype(float)
    sizes = np.maximum(hand_length(points)[own], peaks["size"][other])
    gaps = length(hand_centre(points)[own] - peaks["centre"][other]) / sizes
    near = np.argsort(-gaps, kind="stable")[(gaps >= SAME_HAND).sum() :]
    on_hands = np.zeros(len(hands), PEAK)
    on_hands[own[near]] = peaks[other[near]]  # the nearest is written last
    alone = np.delete(peaks, other[near])
    rough = np.zeros(len(alone), HAND)
    for name in ("frame", "tracklet", "detected", "score", "right"):
        rough[name] = alone[name]
    rough["points"], rough["colour"] = alone["centre"][:, None], np.nan
    joined = np.concatenate([hands, rough])
    order = np.lexsort((joined["frame"], joined["tracklet"]))
    return joined[order], np.concatenate([on_hands, alone])[order], order >= len(hands)
