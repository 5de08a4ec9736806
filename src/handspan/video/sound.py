"""A file's first sound track, on the same clock as its pictures."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from handspan.model.geometry import Array
from handspan.model.reel import Reel
from handspan.video.decoding import open_container

SOUND_RATE = 48000
PIECE_S = 240


def has_sound(container: InputContainer) -> bool:
    return bool(container.streams.audio and container.streams.audio[0].codec_context)


def sound_frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    """Frames in rising time, passing over damage."""
    latest = -float("inf")
    with suppress(av.InvalidDataError, av.EOFError):
        for packet in container.demux(container.streams.audio[0]):
            with suppress(av.FFmpegError):
                for frame in packet.decode():
                    if frame.time is None or frame.time > latest:
                        latest = latest if frame.time is None else frame.time
                        yield frame


def sound_of(reels: Sequence[Reel]) -> Generator[av.AudioFrame]:
    """The whole sound of a video in any number of files, on its one clock."""
    for reel in reels:
        with open_container(reel.path) as container:
            if has_sound(container):
                for frame in sound_frames(container):
                    if frame.pts is not None and frame.time_base:
                        frame.pts += round(reel.offset_s / frame.time_base)
                    yield frame


def read_sound(reels: Sequence[Reel], start_s: float, seconds: float, rate: int = SOUND_RATE) -> Array:
    """Mono samples, silent where the video has none. Empty if it has no sound track."""
    pieces = (_read_file(reel.path, start_s - reel.offset_s, seconds, rate) for reel in reels)
    return np.sum([piece for piece in pieces if len(piece)] or [np.zeros(0, np.float32)], axis=0)


def read_loudness(reels: Sequence[Reel], start_s: float, end_s: float, rate: int) -> Array:
    """`rate` values a second, of the band in which speech and claps are strong."""
    pieces, each = [np.zeros(0, np.float32)], 16
    for piece_start in np.arange(start_s, end_s, PIECE_S).tolist():
        samples = read_sound(reels, piece_start, min(PIECE_S, end_s - piece_start), rate * each)
        # Differences leave out the rumble of wind and handling, which is each microphone's own.
        samples = np.diff(samples, prepend=samples[:1])[: len(samples) // each * each]
        pieces.append(np.sqrt((samples.reshape(-1, each) ** 2).mean(axis=1)))
    return np.concatenate(pieces)


def _read_file(path: Path, start_s: float, seconds: float, rate: int) -> Array:
    with open_container(path) as container:
        if not has_sound(container):
            return np.zeros(0, np.float32)
        samples = np.zeros(round(seconds * rate), np.float32)
        with suppress(av.FFmpegError):
            container.seek(int(max(start_s - 0.5, 0) * av.time_base))
        resampler, place = av.AudioResampler("flt", "mono", rate), None
        for frame in chain.from_iterable(map(resampler.resample, sound_frames(container))):
            stated = round(((frame.time or 0) - start_s) * rate)
            # Timestamps are often whole milliseconds, and obeying each would crackle.
            place = stated if place is None or abs(stated - place) > rate / 100 else place
            if place >= len(samples):
                break
            piece = frame.to_ndarray()[0, max(-place, 0) : len(samples) - place]
            samples[max(place, 0) :][: len(piece)] = piece
            place += frame.samples
        return samples
