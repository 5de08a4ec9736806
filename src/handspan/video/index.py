"""Which frames a video file displays, and when."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from handspan.model.errors import HandspanError
from handspan.model.geometry import Array
from handspan.model.media import RESTART_S, Playback
from handspan.video.decoding import Packet, decode, default_of, open_container, packets, video_streams

TRIAL_FRAMES = 4
MAX_REORDER = 64  # packets; an image shown further from its place than this means that the clock was reset
ASSUMED_FPS = 25  # FFmpeg's own, for streams that state no rate
# These say when to show each image. The timestamps of the rest start anywhere, and players count from the first.
WITH_A_TIMELINE = {"mov", "matroska", "avi"}
SHORTFALL_S = 0.5  # by which a whole file may be shorter than its header says


@dataclass(frozen=True)
class FrameIndex:
    """A frame's key is its timestamp where those can be trusted (`timed`), and otherwise its packet's number."""

    keys: Array
    times: Array
    keyframes: Array  # frames at which decoding can start
    timed: bool
    ends_early: bool  # the header promises more than the file holds
    playback: Playback


def numbered(source: Iterable[Packet[av.VideoStream]]) -> Iterator[Packet[av.VideoStream]]:
    """Stamp packets with their number, which the decoder hands on to their frames."""
    for number, packet in enumerate(source):
        packet.pts = packet.dts = number
        yield packet


def read_index(path: Path, playback: Playback | None = None) -> FrameIndex:
    """`playback` is given for a file that a run has read before, so that it keeps its clock."""
    with open_container(path) as container:
        streams = video_streams(container, path)
        playback = playback or Playback(default_of(streams), _origin_of(container))
        stream = streams[playback.stream]
        rows = [(p.pts, p.dts, p.is_keyframe, p.is_discard) for p in packets(container, stream)]
        pts, dts, is_key, is_discard = np.array(rows, float).reshape(-1, 4).T
        tick = float(stream.time_base or 1)
        step = 1 / float(stream.guessed_rate or ASSUMED_FPS)
        promised_s, file_end_s = _promised_seconds(stream), (container.duration or 0) / av.time_base
        # AVI stores decoding order only; FFmpeg's guesses at display times are wrong once frames are reordered.
        guessed = container.format.name == "avi" and bool(stream.codec_context.has_b_frames)
    opening = _shown_packets(path, playback, TRIAL_FRAMES)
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
        keys = shown = _shown_packets(path, playback, None)
        stated = (np.sort(dts[shown]) if guessed else pts[shown]) * tick
        times = _rising(stated, step)
        playback = playback._replace(restarts=bool((np.diff(stated[~np.isnan(stated)]) < -RESTART_S).any()))
    held_s = np.nanmax([times[-1] - times[0], (len(pts) - 1) * step]) + step
    if promised_s:
        ends_early = promised_s > held_s + SHORTFALL_S
    else:  # the file's length is that of its longest stream, which may be the sound
        ends_early = file_end_s > times[-1] + step + SHORTFALL_S and file_end_s > _last_end(path) + SHORTFALL_S
    times = times - playback.origin_s
    return FrameIndex(keys, times, np.flatnonzero(is_key[shown]), timed, bool(ends_early), playback)


def _origin_of(container: InputContainer) -> float:
    has_timeline = container.format.name.split(",")[0] in WITH_A_TIMELINE
    if has_timeline or container.start_time is None:
        return 0.0
    # In the streams' own ticks, since the container's start is rounded and could put the first image before 0.
    starts = (s.start_time * float(s.time_base) for s in container.streams if s.start_time is not None and s.time_base)
    return min(starts, key=lambda start_s: abs(start_s - (container.start_time or 0) / av.time_base), default=0.0)


def _promised_seconds(stream: av.VideoStream) -> float:
    by_count = stream.frames / stream.average_rate if stream.average_rate else 0
    return float(max(stream.duration * stream.time_base, by_count)) if stream.duration and stream.time_base else 0.0


def _last_end(path: Path) -> float:
    """Of any stream."""
    end_s = 0.0
    with open_container(path) as container, suppress(av.InvalidDataError, av.EOFError):
        for packet in container.demux():
            if packet.pts is not None and packet.time_base:
                end_s = max(end_s, float((packet.pts + (packet.duration or 0)) * packet.time_base))
    return end_s


def _shown_packets(path: Path, playback: Playback, limit: int | None) -> Array:
    with open_container(path) as container:
        stream = video_streams(container, path)[playback.stream]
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
