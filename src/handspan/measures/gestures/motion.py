"""Each hand's path relative to its torso, in shoulder widths, so that camera, distance and frame rate drop out."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from handspan.measures.gestures.parameters import MOTION, TOUCH
from handspan.model.clock import (
    ARITHMETIC_ROUNDING_S,
    GESTURE_EDGE_ROUNDING_S,
    between,
    first_from,
    is_near,
    usual_step,
)
from handspan.model.geometry import Array, length, mean_nearby, runs_of
from handspan.model.shapes import neck_of
from handspan.model.skeleton import LEFT, RIGHT
from handspan.model.spans import Span
from handspan.model.tracks import Part, State

SHOTS_APART_S = 100.0  # added to the clock at each cut, so that no running mean reaches across it
KERNEL_SIGMAS = 3
# One for each frame and person. Lengths are in pixels, and the lean is in radians.
POSE = np.dtype(
    [
        ("frame", "<i4"),
        ("person", "<i4"),
        ("neck", "<f4", 2),
        ("lean", "<f4"),
        ("sizes", "<f4", 3),  # shoulders, torso's length, face
        ("hands", "<f4", (2, 2)),  # NaN unless visible
        ("outside", "?", 2),
        ("at_face", "?", 2),
        ("together", "?"),
    ]
)


@dataclass
class Motion:
    """One hand, with a value for each tick of an even clock while it and its torso are observed.

    Positions are (n, 2), in shoulder widths right and down from between the shoulders. Speeds are those a second.
    """

    times: Array  # seconds on the video's clock
    segment: Array  # a number that rises after every gap or cut
    raw: Array  # positions before smoothing
    places: Array  # and after
    speeds: Array
    scene: Array  # its path against the background, from an arbitrary origin
    activity: Array  # the lesser of its speeds against torso and background
    at_face: Array  # whether it overlaps the face
    together: Array  # whether it overlaps the other hand

    def between(self, start_s: float, end_s: float) -> slice:
        """The ticks from one time to another, both included."""
        return between(self.times, start_s, end_s, GESTURE_EDGE_ROUNDING_S)

    def speed_at(self, times: Array) -> Array:
        """The speed at the nearest tick; NaN where the hand was not observed."""
        if not len(self.times):
            return np.full(len(times), np.nan)
        # Unlike `nearest_in`, this carries a segment's last speed no more than half a tick into the gap after it.
        tick_s = 1 / MOTION.rate_hz
        nearest = first_from(self.times, times, tick_s / 2).clip(max=len(self.times) - 1)
        return np.where(is_near(self.times, nearest, times, tick_s), self.speeds[nearest], np.nan)


def poses_of(rows: Array) -> Array:
    """`POSE` rows, from tracks with all four parts of each person."""
    parts = rows.reshape(-1, len(Part))
    face, torso, hands = parts[:, Part.FACE], parts[:, Part.TORSO], parts[:, Part.LEFT_HAND :]
    poses = np.zeros(len(parts), POSE)
    poses["frame"], poses["person"] = face["frame"], face["person"]
    poses["neck"], down, shoulders = neck_of(torso, face)
    poses["neck"][torso["state"] == State.HIDDEN] = np.nan
    poses["lean"] = np.arctan2(-down[:, 0], down[:, 1])
    poses["sizes"] = np.stack([shoulders, length(down), 2 * face["axes"][:, 1]], axis=1)
    poses["hands"] = np.where((hands["state"] == State.VISIBLE)[..., None], hands["centre"], np.nan)
    poses["outside"] = hands["state"] == State.OUTSIDE
    radii = hands["axes"].mean(axis=2)
    reach = TOUCH.overlap_share * (radii + face["axes"].mean(axis=1, keepdims=True))
    poses["at_face"] = length(poses["hands"] - face["centre"][:, None]) < reach
    apart = length(poses["hands"][:, LEFT] - poses["hands"][:, RIGHT])
    poses["together"] = apart < TOUCH.overlap_share * radii.sum(axis=1)
    return poses


def motions_of(poses: Array, times: Array, frames: Array) -> Iterator[Motion]:
    """One person's left hand, then right. `frames` is the evidence's table of that name."""
    poses = _with_a_torso(poses)
    at = np.ascontiguousarray(frames["frame"]).searchsorted(poses["frame"]).clip(max=len(frames) - 1)
    shot, clock = np.cumsum(frames["cut"])[at], times[poses["frame"]]
    # Points are complex numbers here, so that one product turns and scales them.
    cameras = frames["camera"][at].astype(float)
    turns, shifts = _complex(cameras[:, :, 0]), _complex(cameras[:, :, 2])
    camera = np.cumsum(np.log(turns))
    sizes = np.log(poses["sizes"].astype(float))
    if len(poses):
        # Turning narrows the shoulders, and hidden hips are guessed; the median of three sizes survives either.
        to_shoulders = np.median(sizes[:, :1] - sizes, axis=0)
        sizes += to_shoulders + max(np.log(MOTION.narrowest_shoulders) - to_shoulders[2], 0)
    nearby = (clock - clock[:1] + SHOTS_APART_S * (shot - shot[:1])) / MOTION.size_averaging_s
    scale = _steadied(np.median(sizes, axis=1), camera.real, nearby)
    lean = _steadied(poses["lean"].astype(float), camera.imag, nearby / MOTION.lean_averaging_factor)
    frame_of_torso = np.exp(scale + 1j * lean)
    for side in (LEFT, RIGHT):
        hands = _complex(poses["hands"][:, side].astype(float))
        against_torso = (hands - _complex(poses["neck"])) / frame_of_torso
        before = np.roll(hands, 1)
        against_scene = np.cumsum(np.nan_to_num(hands - turns * before - shifts) / np.exp(scale))
        seen = ~np.isnan(hands)
        paths = np.stack([against_torso.real, against_torso.imag, against_scene.real, against_scene.imag], axis=1)
        yield _resampled(clock[seen], shot[seen], paths[seen], poses["at_face"][seen, side], poses["together"][seen])


def times_in_view(poses: Array, times: Array) -> Iterator[list[Span]]:
    """For each hand, when it could be seen to gesture: its person is in view, and it is not outside the image."""
    poses = _with_a_torso(poses)
    for side in (LEFT, RIGHT):
        clock = times[poses["frame"][~poses["outside"][:, side]]]
        firsts, stops = runs_of(_segments(clock)[0])
        spans = map(Span, clock[firsts].tolist(), clock[stops - 1].tolist(), strict=True)
        yield [span for span in spans if span.end - span.start >= MOTION.shortest_segment_s]


def _with_a_torso(poses: Array) -> Array:
    return poses[np.isfinite(poses["neck"][:, 0]) & (poses["sizes"] > 0).all(axis=1)]


def _segments(clock: Array) -> tuple[Array, float]:
    """A number for each time, which rises after every gap too long to bridge; and the usual step in seconds."""
    steps, usual_s = np.diff(clock, prepend=clock[:1]), usual_step(clock, 0.0)
    return np.cumsum(steps > MOTION.bridged_s + min(usual_s, MOTION.longest_frame_s)), usual_s


def _complex(points: Array) -> Array:
    return points[:, 0] + 1j * points[:, 1]


def _steadied(values: Array, camera: Array, positions: Array) -> Array:
    """A running mean that does not lag behind the camera: its motion is taken out first, and put back after."""
    rest = values - camera
    least = rest.min(initial=0)
    return mean_nearby(rest - least, positions) + least + camera


def _resampled(clock: Array, shot: Array, paths: Array, at_face: Array, together: Array) -> Motion:
    """From the frames on which a hand is seen. `paths` is (n, 4): x and y against the torso, then the background."""
    piece, usual_s = _segments(clock)
    piece += shot
    firsts, stops = runs_of(piece)
    if len(clock) > 2 and usual_s < MOTION.despiking_step_s:  # a spike of one frame is a tracking error
        inner = (piece[:-2] == piece[2:])[:, None]
        paths[1:-1] = np.where(inner, np.median([paths[:-2], paths[1:-1], paths[2:]], axis=0), paths[1:-1])
    starts_s, ends_s = clock[firsts], clock[stops - 1]
    starts_s, ends_s = (edge[ends_s - starts_s >= MOTION.shortest_segment_s] for edge in (starts_s, ends_s))
    if not len(starts_s):
        none, no_points = np.zeros(0), np.zeros((0, 2))
        return Motion(none, none, no_points, no_points, none, no_points, none, none > 0, none > 0)
    # Each segment is padded with its own ends, so that all can be smoothed at once.
    rate, sigma_s = MOTION.rate_hz, MOTION.smoothing_s
    pad = round(KERNEL_SIGMAS * sigma_s * rate)
    counts = ((ends_s - starts_s) * rate + 1e-6).astype(int) + 1  # the epsilon keeps a whole number from rounding down
    segment = np.repeat(np.arange(len(counts)), counts + 2 * pad)
    ticks = np.arange(len(segment)) - (np.cumsum(counts + 2 * pad) - counts - pad)[segment]
    real = (ticks >= 0) & (ticks < counts[segment])
    times = starts_s[segment] + ticks.clip(0, counts[segment] - 1) / rate
    kernel = np.exp(-((np.arange(-pad, pad + 1) / (sigma_s * rate)) ** 2) / 2)
    raw = np.stack([np.interp(times, clock, values) for values in paths.T], axis=1, dtype=np.float32)
    smooth = np.stack(
        [np.convolve(values, kernel / kernel.sum(), "same") for values in raw.T], axis=1, dtype=np.float32
    )
    velocities = np.gradient(smooth, axis=0)[real] * rate
    speeds = length(velocities[:, :2])
    next_frame = first_from(clock, times[real], ARITHMETIC_ROUNDING_S).clip(max=len(clock) - 1)
    return Motion(
        times[real],
        segment[real].astype(np.int32),
        raw[real, :2],
        smooth[real, :2],
        speeds,
        smooth[real, 2:],
        np.minimum(speeds, length(velocities[:, 2:])),
        at_face[next_frame],
        together[next_frame],
    )
