"""Hands against their own torso, in shoulder widths and on an even clock, free of camera, distance and rate."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from handspan.model.geometry import Array, length, mean_nearby, runs_of
from handspan.model.shapes import neck_of
from handspan.model.skeleton import LEFT, RIGHT
from handspan.model.spans import Span
from handspan.model.tracks import Part, State

RATE = 60
SMOOTHING_S = 0.06  # the Gaussian's sigma
BRIDGED_S, SHORTEST_SIGHT_S = 0.12, 0.2  # a hand unseen for longer was not observed; nor was one seen more briefly
STEADY_S = 0.4  # over which a body's size and lean are averaged
NARROWEST = 1.9  # face widths; shoulders that mostly look narrower are seen from the side
TOUCH = 0.8  # of the sum of two radii
# One for each frame and person.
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
    """One hand, on the stretches in which it and its torso were observed. The origin is between the shoulders."""

    times: Array
    stretch: Array
    raw: Array  # places before smoothing
    places: Array
    speeds: Array
    scene: Array  # its path against the background
    activity: Array  # the lesser of its speeds against torso and background
    at_face: Array
    together: Array

    def between(self, start_s: float, end_s: float) -> slice:
        return slice(*self.times.searchsorted([start_s - 1e-3, end_s + 1e-3]).tolist())

    def speed_at(self, times: Array) -> Array:
        """NaN where the hand was not observed."""
        if not len(self.times):
            return np.full(len(times), np.nan)
        nearest = self.times.searchsorted(times - 0.5 / RATE).clip(max=len(self.times) - 1)
        return np.where(np.abs(self.times[nearest] - times) <= 1 / RATE, self.speeds[nearest], np.nan)


def poses_of(rows: Array) -> Array:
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
    reach = TOUCH * (radii + face["axes"].mean(axis=1, keepdims=True))
    poses["at_face"] = length(poses["hands"] - face["centre"][:, None]) < reach
    poses["together"] = length(poses["hands"][:, LEFT] - poses["hands"][:, RIGHT]) < TOUCH * radii.sum(axis=1)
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
        # Turning narrows the shoulders, and hidden hips are guessed; the middle of three measures survives either.
        to_shoulders = np.median(sizes[:, :1] - sizes, axis=0)
        sizes += to_shoulders + max(np.log(NARROWEST) - to_shoulders[2], 0)
    nearby = (clock - clock[:1] + 100.0 * (shot - shot[:1])) / STEADY_S
    scale = _steadied(np.median(sizes, axis=1), camera.real, nearby)
    frame_of_torso = np.exp(scale + 1j * _steadied(poses["lean"].astype(float), camera.imag, nearby / 3))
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
        firsts, stops = runs_of(_pieces(clock)[0])
        spans = map(Span, clock[firsts].tolist(), clock[stops - 1].tolist())
        yield [span for span in spans if span.end - span.start >= SHORTEST_SIGHT_S]


def _with_a_torso(poses: Array) -> Array:
    return poses[np.isfinite(poses["neck"][:, 0]) & (poses["sizes"] > 0).all(axis=1)]


def _pieces(clock: Array) -> tuple[Array, float]:
    """A number for each time, which rises after every gap; and the usual step."""
    steps = np.diff(clock, prepend=clock[:1])
    usual_s = float(np.median(steps[1:])) if len(clock) > 1 else 0.0
    return np.cumsum(steps > BRIDGED_S + min(usual_s, 0.25)), usual_s


def _complex(points: Array) -> Array:
    return points[:, 0] + 1j * points[:, 1]


def _steadied(values: Array, camera: Array, positions: Array) -> Array:
    """A running mean of what the camera's own motion leaves, with that motion put back."""
    rest = values - camera
    least = rest.min(initial=0)
    return mean_nearby(rest - least, positions) + least + camera


def _resampled(clock: Array, shot: Array, paths: Array, at_face: Array, together: Array) -> Motion:
    piece, usual_s = _pieces(clock)
    piece += shot
    firsts, stops = runs_of(piece)
    if len(clock) > 2 and usual_s < 0.05:  # one frame out of line is a slip of the tracker
        inner = (piece[:-2] == piece[2:])[:, None]
        paths[1:-1] = np.where(inner, np.median([paths[:-2], paths[1:-1], paths[2:]], axis=0), paths[1:-1])
    starts_s, ends_s = clock[firsts], clock[stops - 1]
    starts_s, ends_s = (edge[ends_s - starts_s >= SHORTEST_SIGHT_S] for edge in (starts_s, ends_s))
    if not len(starts_s):
        none, no_points = np.zeros(0), np.zeros((0, 2))
        return Motion(none, none, no_points, no_points, none, no_points, none, none > 0, none > 0)
    # Each stretch is padded with its own ends, so that all can be smoothed at once.
    pad = round(3 * SMOOTHING_S * RATE)
    counts = ((ends_s - starts_s) * RATE + 1e-6).astype(int) + 1
    stretch = np.repeat(np.arange(len(counts)), counts + 2 * pad)
    ticks = np.arange(len(stretch)) - (np.cumsum(counts + 2 * pad) - counts - pad)[stretch]
    real = (ticks >= 0) & (ticks < counts[stretch])
    times = starts_s[stretch] + ticks.clip(0, counts[stretch] - 1) / RATE
    kernel = np.exp(-((np.arange(-pad, pad + 1) / (SMOOTHING_S * RATE)) ** 2) / 2)
    raw = np.stack([np.interp(times, clock, values) for values in paths.T], axis=1, dtype=np.float32)
    smooth = np.stack(
        [np.convolve(values, kernel / kernel.sum(), "same") for values in raw.T], axis=1, dtype=np.float32
    )
    velocities = np.gradient(smooth, axis=0)[real] * RATE
    speeds, nearest = length(velocities[:, :2]), clock.searchsorted(times[real] - 1e-6).clip(max=len(clock) - 1)
    return Motion(
        times[real],
        stretch[real].astype(np.int32),
        raw[real, :2],
        smooth[real, :2],
        speeds,
        smooth[real, 2:],
        np.minimum(speeds, length(velocities[:, 2:])),
        at_face[nearest],
        together[nearest],
    )
