"""Fixations, as intervals of samples: the eye tracker's own, or those in which gaze keeps still against the scene."""

import numpy as np

from handspan.measures.gaze.parameters import FIXATIONS
from handspan.measures.gaze.samples import Samples
from handspan.model.clock import ARITHMETIC_ROUNDING_S, first_after, first_from
from handspan.model.gaze import Gaze
from handspan.model.geometry import Array, length, runs_of


def fixations_of(gaze: Gaze, samples: Samples, frames: Array) -> tuple[Array, Array]:
    """Starts and stops among the samples. `frames` is the evidence's table of that name."""
    if not len(gaze.fixations):
        return _detect_in_pieces(gaze, samples, frames)
    starts = first_from(samples.clock, gaze.fixations["start"] + gaze.shift_s, ARITHMETIC_ROUNDING_S)
    stops = first_after(samples.clock, gaze.fixations["end"] + gaze.shift_s, ARITHMETIC_ROUNDING_S)
    stops[:-1] = np.minimum(stops[:-1], starts[1:])
    return starts[starts < stops], stops[starts < stops]


def _detect_in_pieces(gaze: Gaze, samples: Samples, frames: Array) -> tuple[Array, Array]:
    """Each piece has its own measure of noise, and begins with the fixation that the last one cut short."""
    found, first = [np.zeros((2, 0), int)], 0
    while first < len(samples.clock):
        stop = min(first + FIXATIONS.noise_sample_count, len(samples.clock))
        usable = first + np.flatnonzero(samples.valid[first:stop])
        own = np.array(_detect(gaze, samples, usable, frames) if len(usable) else found[0])
        first = stop
        if stop < len(samples.clock) and own.shape[1] > 1:
            first, own = int(own[0, -1]), own[:, :-1]
        found.append(own)
    starts, stops = np.concatenate(found, axis=1)
    return starts, stops


def _detect(gaze: Gaze, samples: Samples, usable: Array, frames: Array) -> tuple[Array, Array]:
    """A velocity threshold, over the valid samples at the places `usable`."""
    width = frames["size"][0, 0]
    pixels_a_degree = gaze.lens.focal[0] * np.pi / 180 if gaze.lens else width / FIXATIONS.usual_view_deg
    first, last = samples.nearest_frames[usable[[0, -1]]]
    frames = frames[(frames["frame"] >= first - 1) & (frames["frame"] <= last + 1)]
    clock = samples.clock[usable]
    path = _against_the_scene(clock, samples.points[usable], gaze.stamps, frames) / pixels_a_degree
    # Nothing is measured across a blink or a hole.
    piece = np.cumsum(np.concatenate([[0], (np.diff(usable) > 1) | samples.hole_after[usable[:-1]]]))
    firsts, lasts = (edges[piece] for edges in runs_of(piece))
    totals = np.cumsum(np.column_stack([path, clock - clock[0]]), axis=0)
    totals = np.concatenate([np.zeros((1, 3)), totals])

    def mean(starts: Array, stops: Array) -> Array:
        return (totals[stops] - totals[starts]) / np.maximum(stops - starts, 1)[:, None]

    # The speed of the step into each sample, between the means of the windows on either side of it.
    reach, places = max(round(FIXATIONS.window_s / samples.step), 1), np.arange(len(clock))
    moves = mean(places, np.minimum(places + reach, lasts)) - mean(np.maximum(places - reach, firsts), places)
    speeds = np.where(places > firsts, length(moves) / np.maximum(moves[:, 2], 1e-9), np.inf)
    usual = np.median(speeds[places > firsts]) if (places > firsts).any() else 0.0
    # At a low sampling rate a saccade fits within one step and looks slow, so a large step also counts as one.
    threshold = min(FIXATIONS.saccade_speed, FIXATIONS.saccade_step_deg / samples.step)
    jumps = speeds > max(threshold, FIXATIONS.noise_factor * usual)
    starts, stops = runs_of(np.cumsum(jumps))
    starts, stops = starts[stops - starts > 1], stops[stops - starts > 1]
    close = length(np.diff(mean(starts, stops), axis=0)) < max(FIXATIONS.merge_distance_deg, usual * FIXATIONS.window_s)
    soon = clock[starts[1:]] - clock[stops[:-1] - 1] <= FIXATIONS.merge_gap_s
    joined = close & soon & (np.diff(piece[starts]) == 0)
    starts, stops = np.delete(starts, np.flatnonzero(joined) + 1), np.delete(stops, np.flatnonzero(joined))
    starts, stops = usable[starts], usable[stops - 1] + 1
    began, ended = samples.edges(starts, stops)
    kept = ended - began >= FIXATIONS.shortest_s
    return starts[kept], stops[kept]


def _against_the_scene(clock: Array, points: Array, stamps: Array, frames: Array) -> Array:
    """Gaze with the camera's motion taken out: a look at one thing stays in one place while the head turns."""
    moments = stamps[frames["frame"]]
    gazed = np.stack([np.interp(moments, clock, points[:, axis]) for axis in (0, 1)], axis=1)
    cameras = frames["camera"].astype(float)
    drift = np.cumsum((cameras[:, :, :2] @ gazed[..., None])[..., 0] + cameras[:, :, 2] - gazed, axis=0)
    return points - np.stack([np.interp(clock, moments, drift[:, axis]) for axis in (0, 1)], axis=1)
