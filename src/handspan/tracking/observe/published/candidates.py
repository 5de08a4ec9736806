"""Where in a skin mask the hands could be, and which of those places they most likely are."""

import itertools
import math

import cv2
import numpy as np

from handspan.model.constants import Constants
from handspan.model.geometry import Array, distance_from_segment, length
from handspan.tracking.observe.published.tracker import SHOULDERS, Found, joint_chances
from handspan.tracking.observe.published.view import PIXELS_A_FACE, Blob, Ellipse, View, blobs_of

KERNEL = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
HALF_HAND = 0.5  # face widths from the fingertip to the centre
MOST_BLOBS = 6
ELBOWS = np.array([(1.35, 2.8), (-1.35, 2.8)])
# Costs are like negative log likelihoods. Their weights were chosen on the labelled talking and signing clips.
NOT_IN_VIEW, JUMP = 4.5, 1.0


def closed(mask: Array, constants: Constants) -> Array:
    mask = cv2.dilate(mask, KERNEL, iterations=round(constants.dilations))
    return cv2.erode(mask, KERNEL, iterations=round(constants.erosions))


class Candidates:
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
        self.centres = self.tips + (self.joints - self.tips) * np.minimum(0.5, HALF_HAND / self.lengths)[:, None]
        x, y = ((self.centres - view.layout.origin) * PIXELS_A_FACE).round().astype(int).T
        self.on_skin = mask[y.clip(0, mask.shape[0] - 1), x.clip(0, mask.shape[1] - 1)] > 0
        self.chances = joint_chances(self.joints)  # by side, joint and candidate

    @classmethod
    def beside_the_face(cls, mask: Array, view: View) -> "Candidates":
        """Dropping the face's whole blob, as the paper does, would drop any hand that touches it."""
        return cls(blobs_of(mask & (1 - view.layout.head_and_neck), view.layout)[:MOST_BLOBS], mask, view)

    def found(self, place: int, surprise: float, asks: bool) -> Found:
        (x, y), (across, down) = self.centres[place].tolist(), (self.tips[place] - self.joints[place]).tolist()
        a, b = min(self.lengths[place] / 2, HALF_HAND), min(self.breadths[place], 0.4)
        return Found(
            Ellipse(x, y, a, b, math.atan2(down, across)),
            True,
            surprise,
            tuple(self.tips[place]),
            tuple(self.joints[place]),
            asks,
        )

    def choose(self, expected: list[Array | None], foot: float, constants: Constants) -> list[int | None]:
        """A candidate for each hand, by one cost of distance, anatomy and size. None for a hand that is not in view."""
        count, runs_out = len(self.areas), self.tips[:, 1] > foot - 0.2
        is_arm, tip_from_arm = np.clip(self.lengths - 1.5, 0, 1), _from_upper_arms(self.tips)
        drop = (self.tips[:, 1] - self.joints[:, 1]) / self.lengths
        # Skin along the upper arm is a shoulder, a sleeve's edge or an elbow; and a bare arm starts there.
        not_a_hand = 3 * np.exp(-((tip_from_arm / 0.5) ** 2)) * (0.3 + is_arm)
        # The lower end of a long blob is an elbow, unless it hangs as low as only a hand can.
        not_a_hand += 5 * np.clip(self.lengths - 1, 0, 1) * np.maximum(drop + 0.3, 0) * (self.tips[:, 1] < 3.9)
        not_a_hand += 1.5 * np.maximum(np.log(0.3 / self.areas), 0)
        costs = not_a_hand * ~runs_out + 2 * ~self.on_skin + np.maximum(np.log(self.areas / 3), 0)
        costs += 0.3 * is_arm * np.minimum(_from_upper_arms(self.joints), 1.5)
        costs += 2 * np.maximum(length(self.centres - ELBOWS[:, None]) - 2.4, 0)
        costs += 0.6 * np.maximum(self.centres[:, 0] * [[-1], [1]], 0)
        costs -= 0.4 * np.log((joint_chances(self.centres)[:, 0] + 8) / 263) * bool(constants.p_th)
        for side, place in enumerate(expected):
            costs[side] += (
                JUMP
                if place is None
                else np.minimum(1.5 * length(self.centres - place) / max(constants.d_max, 0.01), JUMP)
            )
        costs = np.column_stack([costs, [NOT_IN_VIEW] * 2])

        def total(pair: tuple[int, ...]) -> float:
            left, right = pair
            shared = max(pair) < count and self.blobs[left] == self.blobs[right]
            return costs[0, left] + costs[1, right] + (0.3 + 4 * max(0.0, 1 - self.areas[left] / 0.8) if shared else 0)

        shortlists = ([*np.argsort(row, kind="stable")[:4].tolist(), count] for row in costs)
        # An arm that runs out of the image, or a sliver at its foot, explains a side without showing its hand.
        out_of_view = np.append(
            runs_out & ((is_arm > 0) | (self.areas < 0.68) | (tip_from_arm.min(axis=0) < 0.6)), True
        )
        return [None if out_of_view[place] else place for place in min(itertools.product(*shortlists), key=total)]


def _from_upper_arms(points: Array) -> Array:
    """Distances, by side and point, from where the upper arms usually hang."""
    return distance_from_segment(points, SHOULDERS[:, None], ELBOWS[:, None])
