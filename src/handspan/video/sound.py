"""A file's first sound track, on the same clock as its pictures."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from handspan.model.geometry import Array
from handspan.video.decoding import open_container

SOUND_RATE = 48000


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


def read_sound(path: Path, start_s: float, seconds: float) -> Array:
    """Mono samples at `SOUND_RATE`, silent where the track has none. Empty if there is no track."""
    with open_container(path) as container:
        if not has_sound(container):
            return np.zeros(0, np.float32)
        samples = np.zeros(round(seconds * SOUND_RATE), np.float32)
        with suppress(av.FFmpegError):
            container.seek(int(max(start_s - 0.5, 0) * av.time_base))
        resampler, place = av.AudioResampler("flt", "mono", SOUND_RATE), None
        for frame in chain.from_iterable(map(resampler.resample, sound_frames(container))):
            stated = round(((frame.time or 0) - start_s) * SOUND_RATE)
            # Timestamps are often whole milliseconds, and obeying each would crackle.
            place = stated if place is None or abs(stated - place) > SOUND_RATE / 100 else place
            if place >= len(samples):
                break
            piece = frame.to_ndarray()[0, max(-place, 0) : len(samples) - place]
            samples[max(place, 0) :][: len(piece)] = piece
            place += frame.samples
        return samples
