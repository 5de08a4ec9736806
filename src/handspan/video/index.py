"""Which frames a video file displays, and when."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import av
import numpy as np

from handspan.model.errors import HandspanError
from handspan.model.geometry import Array
from handspan.video.decoding import Packet, decode, open_container, packets, video_stream

TRIAL_FRAMES = 4
MAX_REORDER = 64  # packets; a picture shown further from its place than this means that the clock was reset
ASSUMED_FPS = 25  # FFmpeg's own, for streams that state no rate


@dataclass(frozen=True)
class FrameIndex:
    """A frame's key is its timestamp where those can be trusted (`timed`), and otherwise its packet's number."""

    keys: Array
    times: Array
    keyframes: Array  # frames at which decoding can start
    timed: bool
    ends_early: bool  # the header promises more than the file holds


def numbered(source: Iterable["Packet[av.VideoStream]"]) -> Iterator["Packet[av.VideoStream]"]:
    """Stamp packets with their number, which the decoder hands on to their frames."""
    for number, packet in enumerate(source):
        packet.pts = packet.dts = number
        yield packet


def read_index(path: Path) -> FrameIndex:
    with open_container(path) as container:
        stream = video_stream(container, path)
        rows = [(p.pts, p.dts, p.is_keyframe, p.is_discard) for p in packets(container, stream)]
        pts, dts, is_key, is_discard = np.array(rows, float).reshape(-1, 4).T
        tick = float(stream.time_base or 1)
        step = 1 / float(stream.guessed_rate or ASSUMED_FPS)
        promised_s = _promised_seconds(container, stream)
        # AVI stores decoding order only; FFmpeg's guesses at display times are wrong once frames are reordered.
        guessed = container.format.name == "avi" and bool(stream.codec_context.has_b_frames)
    opening = _shown_packets(path, TRIAL_FRAMES)
    if not len(opening):
        raise HandspanError(f"{path}: no picture in it can be decoded. It is truncated or damaged; copy it again.")

    shown = np.argsort(pts, kind="stable")
    in_order = np.abs(shown - np.arange(len(shown))).max() <= MAX_REORDER
    shown = shown[(is_discard[shown] == 0) & (pts[shown] >= pts[opening[0]])]
    timed = bool(
        not guessed
        and in_order
        and not np.isnan(pts).any()
        and (np.diff(pts[shown]) > 0).all()
        and np.array_equal(shown[: len(opening)], opening)
    )
    if timed:
        keys, times = pts[shown].astype(np.int64), pts[shown] * tick
    else:
        keys = shown = _shown_packets(path, None)
        times = _rising((np.sort(dts[shown]) if guessed else pts[shown]) * tick, step)
    held_s = np.nanmax([times[-1] - times[0], (len(pts) - 1) * step]) + step
    return FrameIndex(keys, times, np.flatnonzero(is_key[shown]), timed, bool(promised_s > held_s + 0.5))


def _promised_seconds(container: av.container.InputContainer, stream: av.VideoStream) -> float:
    if stream.duration and stream.time_base:
        by_count = stream.frames / stream.average_rate if stream.average_rate else 0
        return float(max(stream.duration * stream.time_base, by_count))
    # The container's length is that of its longest stream, so it speaks for the video only where that is alone.
    alone = len(container.streams) == 1 and container.duration
    return ((container.duration or 0) - (container.start_time or 0)) / av.time_base if alone else 0.0


def _shown_packets(path: Path, limit: int | None) -> Array:
    with open_container(path) as container:
        stream = video_stream(container, path)
        frames = decode(stream, numbered(packets(container, stream)))
        numbers = (frame.pts for frame in frames if frame.pts is not None)
        return np.array(list(dict.fromkeys(islice(numbers, limit))), np.int64)


def _rising(times: Array, step: float) -> Array:
    """Fill missing times from their neighbours, and carry a clock that goes back on at the usual step."""
    frames = np.arange(len(times))
    known = ~np.isnan(times)
    if not known.any():
        return frames * step
    filled = np.interp(frames, frames[known], times[known] - frames[known] * step) + frames * step
    steps = np.diff(filled)
    return filled + np.concatenate([[0], np.cumsum(np.where(steps > 0, 0, step - steps))])
