"""Joining the two kinds of hand: those with landmarks, and peaks, which only the person detector saw."""

from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.evidence import HAND, PEAK
from handspan.model.geometry import Array, length, same_frame
from handspan.model.skeleton import hand_centre, hand_length


class PeakJoining(NamedTuple):
    """When the person detector and the hand network have seen the same hand."""

    same_hand: Annotated[float, "hand lengths between their two centres, at most"] = 0.55


PEAK_JOINING = PeakJoining()


def with_peaks(hands: Array, peaks: Array) -> tuple[Array, Array, Array]:
    """Rows of `HAND` by tracklet and frame; the peak on each, all zero if there is none; and which are only peaks.

    Those have all their landmarks at the centre, and tracklets of their own.
    """
    own, other = same_frame(hands["frame"], peaks["frame"])
    points = hands["points"].astype(float)
    sizes = np.maximum(hand_length(points)[own], peaks["size"][other])
    gaps = length(hand_centre(points)[own] - peaks["centre"][other]) / sizes
    near = np.argsort(-gaps, kind="stable")[(gaps >= PEAK_JOINING.same_hand).sum() :]
    on_hands = np.zeros(len(hands), PEAK)
    on_hands[own[near]] = peaks[other[near]]  # the nearest is written last
    alone = np.delete(peaks, other[near])
    as_hands = np.zeros(len(alone), HAND)
    for name in ("frame", "tracklet", "detected", "score", "right"):
        as_hands[name] = alone[name]
    as_hands["points"], as_hands["colour"] = alone["centre"][:, None], np.nan
    joined = np.concatenate([hands, as_hands])
    order = np.lexsort((joined["frame"], joined["tracklet"]))
    return joined[order], np.concatenate([on_hands, alone])[order], order >= len(hands)
