"""Where in a skin mask the hands could be, and which of those places they most likely are."""

import itertools
import math
from typing import Annotated, NamedTuple

import cv2
import numpy as np

from handspan.model.constants import Constants
from handspan.model.geometry import Array, distance_from_segment, length
from handspan.tracking.observe.published.tracker import SHOULDERS, HandEstimate, joint_chances
from handspan.tracking.observe.published.view import PIXELS_A_FACE, Blob, Ellipse, View, blobs_of


class BlobHandParameters(NamedTuple):
    """The shapes by which the published methods read a blob of skin as a hand or an arm."""

    most_blobs: Annotated[int, "Largest blobs that are considered"] = 6
    shortlist: Annotated[int, "Cheapest candidates for each hand that are tried in pairs"] = 4
    half_hand: Annotated[float, "Distance from the fingertip to a hand's centre, in face widths"] = 0.5
    broadest: Annotated[float, "Greatest minor semi-axis of a hand, in face widths"] = 0.4
    elbow: Annotated[tuple[float, float], "Usual place of the left elbow, from the face, in face widths"] = (1.35, 2.8)
    long_blob: Annotated[float, "Length from which a blob's lower end may be an elbow, in face widths"] = 1
    arm_length: Annotated[float, "Length from which a blob may be a bare arm, in face widths"] = 1.5
    lowest_elbow: Annotated[float, "Depth below the face beyond which only a hand hangs, in face widths"] = 3.9
    forearm: Annotated[float, "Furthest that a hand usually is from the elbow's usual place, in face widths"] = 2.4
    upper_arm_radius: Annotated[float, "Distance over which skin counts as the upper arm's, in face widths"] = 0.5
    usual_area: Annotated[tuple[float, float], "Range of a hand's or arm's area, in square face widths"] = (0.3, 3)
    two_hands_area: Annotated[float, "Least area of a blob that may well be both hands, in square face widths"] = 0.8
    at_bottom: Annotated[float, "Distance from the image's bottom within which a blob runs out, in face widths"] = 0.2
    sliver_area: Annotated[float, "Area below which a blob that runs out shows no hand, in square face widths"] = 0.68
    sliver_gap: Annotated[float, "Distance from an upper arm within which such a blob shows none, in face widths"] = 0.6


class BlobCostParameters(NamedTuple):
    """The cost of taking a blob's end for a hand, like a negative log likelihood.

    The weights were chosen on the labelled talking and signing clips.
    """

    not_in_view: Annotated[float, "Cost of a hand that is given no blob"] = 4.5
    on_upper_arm: Annotated[float, "Cost of a tip on the upper arm, for a blob that is an arm"] = 3
    short_on_upper_arm: Annotated[float, "Share of that cost that any blob has besides"] = 0.3
    lower_end: Annotated[float, "Cost of the lower end of a long blob, for each unit of the sine of its slope"] = 5
    lower_end_bias: Annotated[float, "Added to that sine, so that the ends of a level blob cost something too"] = 0.3
    too_small: Annotated[float, "Cost of each unit of the log of the factor by which a blob is too small"] = 1.5
    off_skin: Annotated[float, "Cost of a centre that is not on skin"] = 2
    loose_arm: Annotated[float, "Cost of each face width between an arm's other end and the upper arm"] = 0.3
    loosest_arm: Annotated[float, "Face widths beyond which that cost rises no more"] = 1.5
    out_of_reach: Annotated[float, "Cost of each face width beyond the forearm's reach"] = 2
    crossed: Annotated[float, "Cost of each face width beyond the middle of the body"] = 0.6
    unusual: Annotated[float, "Weight of the negative log of the map of usual wrist places"] = 0.4
    map_floor: Annotated[float, "Added to that map, of 255, so that no place is ruled out"] = 8
    motion: Annotated[float, "Cost of a distance of `d_max` from the predicted place"] = 1.5
    jump: Annotated[float, "Greatest cost of that distance, and the cost with no prediction"] = 1.0
    shared: Annotated[float, "Cost of both hands in one blob"] = 0.3
    shared_small: Annotated[float, "Further cost of that for a blob of no area, falling to 0 at two hands' area"] = 4


BLOB_HANDS, BLOB_COSTS = BlobHandParameters(), BlobCostParameters()
KERNEL = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
ELBOWS = np.array(BLOB_HANDS.elbow) * [(1, 1), (-1, 1)]


def closed(mask: Array, constants: Constants) -> Array:
    mask = cv2.dilate(mask, KERNEL, iterations=round(constants.dilations))
    return cv2.erode(mask, KERNEL, iterations=round(constants.erosions))


class HandCandidates:
    """Both ends of each blob's major axis as a fingertip, with the other end as its joint."""

    def __init__(self, blobs: list[Blob], mask: Array, view: View) -> None:
        ends = []
        for place, ((x, y, a, b, angle), area, _) in enumerate(blobs):
            across, down = a * math.cos(angle), a * math.sin(angle)
            ends += [
                (x + way * across, y + way * down, x - way * across, y - way * down, b, area, place) for way in (1, -1)
            ]
        table = np.array(ends).reshape(-1, 7)
        self.tips, self.joints, (self.breadths, self.areas, self.blobs) = table[:, :2], table[:, 2:4], table[:, 4:].T
        self.lengths = np.maximum(length(self.tips - self.joints), 1e-6)
        self.centres = (
            self.tips + (self.joints - self.tips) * np.minimum(0.5, BLOB_HANDS.half_hand / self.lengths)[:, None]
        )
        x, y = ((self.centres - view.layout.origin) * PIXELS_A_FACE).round().astype(int).T
        self.on_skin = mask[y.clip(0, mask.shape[0] - 1), x.clip(0, mask.shape[1] - 1)] > 0
        self.chances = joint_chances(self.joints)  # by side, joint and candidate

    @classmethod
    def beside_the_face(cls, mask: Array, view: View) -> HandCandidates:
        """Dropping the face's whole blob, as the paper does, would drop any hand that touches it."""
        return cls(blobs_of(mask & (1 - view.layout.head_and_neck), view.layout)[: BLOB_HANDS.most_blobs], mask, view)

    def estimate(self, place: int, surprise: float, asks: bool) -> HandEstimate:
        (x, y), (across, down) = self.centres[place].tolist(), (self.tips[place] - self.joints[place]).tolist()
        a, b = min(self.lengths[place] / 2, BLOB_HANDS.half_hand), min(self.breadths[place], BLOB_HANDS.broadest)
        return HandEstimate(
            Ellipse(x, y, a, b, math.atan2(down, across)),
            True,
            surprise,
            tuple(self.tips[place]),
            tuple(self.joints[place]),
            asks,
        )

    def choose(self, expected: list[Array | None], bottom: float, constants: Constants) -> list[int | None]:
        """A candidate for each hand, by one cost of distance, anatomy and size. None for a hand that is not in view."""
        shapes, weights, count = BLOB_HANDS, BLOB_COSTS, len(self.areas)
        runs_out, tip_from_arm = self.tips[:, 1] > bottom - shapes.at_bottom, _from_upper_arms(self.tips)
        is_arm = np.clip(self.lengths - shapes.arm_length, 0, 1)
        costs = self._anatomy_costs(runs_out, is_arm, tip_from_arm)
        usual = (joint_chances(self.centres)[:, 0] + weights.map_floor) / (255 + weights.map_floor)
        costs -= weights.unusual * np.log(usual) * bool(constants.p_th)
        for side, place in enumerate(expected):
            if place is None:
                costs[side] += weights.jump
            else:
                motion = weights.motion * length(self.centres - place) / max(constants.d_max, 0.01)
                costs[side] += np.minimum(motion, weights.jump)
        costs = np.column_stack([costs, [weights.not_in_view] * 2])

        def total(pair: tuple[int, ...]) -> float:
            left, right = pair
            cost = costs[0, left] + costs[1, right]
            if max(pair) < count and self.blobs[left] == self.blobs[right]:
                cost += weights.shared + weights.shared_small * max(0.0, 1 - self.areas[left] / shapes.two_hands_area)
            return cost

        shortlists = ([*np.argsort(row, kind="stable")[: shapes.shortlist].tolist(), count] for row in costs)
        # An arm that runs out of the image, or a sliver at its bottom, explains a side without showing its hand.
        is_sliver = (self.areas < shapes.sliver_area) | (tip_from_arm.min(axis=0) < shapes.sliver_gap)
        out_of_view = np.append(runs_out & ((is_arm > 0) | is_sliver), True)
        return [None if out_of_view[place] else place for place in min(itertools.product(*shortlists), key=total)]

    def _anatomy_costs(self, runs_out: Array, is_arm: Array, tip_from_arm: Array) -> Array:
        """By side and candidate."""
        shapes, weights, (smallest, largest) = BLOB_HANDS, BLOB_COSTS, BLOB_HANDS.usual_area
        # Skin along the upper arm is a shoulder, a sleeve's edge or an elbow; and a bare arm starts there.
        on_upper_arm = np.exp(-((tip_from_arm / shapes.upper_arm_radius) ** 2))
        not_a_hand = weights.on_upper_arm * on_upper_arm * (weights.short_on_upper_arm + is_arm)
        # The lower end of a long blob is an elbow, unless it hangs as low as only a hand can.
        drop = np.maximum((self.tips[:, 1] - self.joints[:, 1]) / self.lengths + weights.lower_end_bias, 0)
        is_long = np.clip(self.lengths - shapes.long_blob, 0, 1)
        not_a_hand += weights.lower_end * is_long * drop * (self.tips[:, 1] < shapes.lowest_elbow)
        not_a_hand += weights.too_small * np.maximum(np.log(smallest / self.areas), 0)
        costs = not_a_hand * ~runs_out + weights.off_skin * ~self.on_skin + np.maximum(np.log(self.areas / largest), 0)
        costs += weights.loose_arm * is_arm * np.minimum(_from_upper_arms(self.joints), weights.loosest_arm)
        costs += weights.out_of_reach * np.maximum(length(self.centres - ELBOWS[:, None]) - shapes.forearm, 0)
        return costs + weights.crossed * np.maximum(self.centres[:, 0] * [[-1], [1]], 0)


def _from_upper_arms(points: Array) -> Array:
    """Distances, by side and point, from where the upper arms usually hang."""
    return distance_from_segment(points, SHOULDERS[:, None], ELBOWS[:, None])
