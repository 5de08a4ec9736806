"""Weighing what was learned from answers against the tracker, hand by hand and frame by frame.

A fitted model gives each of a hand's `candidates` its chance of being right. The likeliest is taken, and its chance is
the row's confidence.
"""

import numpy as np

from handspan.model.geometry import Array, depth_inside, length
from handspan.model.shapes import set_arm_end
from handspan.model.tracks import NO_TRACKLET, Doubt, Origin, State
from handspan.tracking.solve import calibration
from handspan.tracking.solve.candidates import CANDIDATES, UNSEEN, Candidates, candidates_in

MODEL = "candidate_is_right"


def with_readings(rows: Array, readings: Array, frames: Array, times: Array) -> Array:
    """A block of tracks in the light of its readings. `frames` is the evidence's table, and `times` the clock."""
    result = rows.copy()
    for found in candidates_in(rows, readings, frames, times):
        is_open = found.usable.any(axis=-1)
        result[found.rows[is_open]] = _likeliest(rows[found.rows], found)[is_open]
    return result


def _chances(found: Candidates) -> Array:
    """They leave room for none being right."""
    weights = calibration.weights_for(MODEL, found.features)
    logits = weights["bias"] + sum(weights[name] * values for name, values in found.features.items())
    odds = np.exp(logits) * found.usable
    return odds / (1 + odds.sum(axis=-1, keepdims=True))


def _likeliest(was: Array, found: Candidates) -> Array:
    """Rows by frame and side."""
    chances, hands, was_visible = _chances(found), was.copy(), was["state"] == State.VISIBLE
    best, widths = chances.argmax(axis=-1), np.repeat(found.widths[:, None], 2, axis=1)
    centres, wrists = (
        np.take_along_axis(points, best[..., None, None], 2)[:, :, 0] for points in (found.centres, found.wrists)
    )
    moved, gone = best > UNSEEN, (best == UNSEEN) & was_visible
    placed, changed = hands[moved], moved | gone
    set_arm_end(placed, centres[moved], wrists[moved], widths[moved])
    hands[moved] = placed
    unseen = np.where(depth_inside(was["centre"], found.sizes[:, None]) < 0, State.OUTSIDE, State.HIDDEN)
    hands["state"] = np.select([moved, gone], [State.VISIBLE, unseen], was["state"])
    hands["doubt"] = np.select([moved & was_visible, changed], [Doubt.WHERE, Doubt.VISIBLE], was["doubt"])
    hands["tip"][changed], hands["tracklet"][changed], hands["source"][changed] = np.nan, NO_TRACKLET, Origin.LEARNED
    hands["confidence"] = chances.max(axis=-1)
    # A hand that goes where the other one was keeps its landmarks.
    is_there = length(centres - was["centre"][:, ::-1]) < CANDIDATES.same_place * widths
    taken = moved & is_there & (changed & was_visible)[:, ::-1]
    for name in ("centre", "axes", "angle", "wrist", "tip", "tracklet"):
        hands[name][taken] = was[name][:, ::-1][taken]
    return hands
