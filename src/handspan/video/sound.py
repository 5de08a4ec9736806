"""A video's sound, on the same clock as its images and whatever the state of its timestamps."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress

import av
import numpy as np
from av.container import InputContainer

from handspan.model.geometry import Array
from handspan.model.media import RESTART_S, MediaFile
from handspan.video.decoding import default_of, open_container

SOUND_RATE = 48000
PIECE_S = 240
JITTER_S = 0.01  # timestamps are often whole milliseconds, and obeying each would crackle


class SoundTrack:
    """Samples in order from `start_s` on. A gap is silent, and where two frames overlap the first is heard."""

    def __init__(self, media_files: Sequence[MediaFile], start_s: float, rate: int, layout: str) -> None:
        self._pieces = (piece for media_file in media_files for piece in _pieces(media_file, start_s, rate, layout))
        self._channels, self._place = av.AudioLayout(layout).nb_channels, 0
        self._waiting = next(self._pieces, None)

    def read(self, count: int) -> Array:
        """The next samples, a row for each channel."""
        samples, filled = np.zeros((self._channels, count), np.float32), 0
        while self._waiting and (first := self._waiting[0] - self._place) < count:
            piece = self._waiting[1]
            start, stop = max(first, filled), min(first + piece.shape[1], count)
            if start < stop:
                samples[:, start:stop], filled = piece[:, start - first : stop - first], stop
            if first + piece.shape[1] > count:
                break
            self._waiting = next(self._pieces, None)
        self._place += count
        return samples

    def close(self) -> None:
        self._pieces.close()


def layout_of(media_files: Sequence[MediaFile]) -> str | None:
    """`mono` or `stereo`; None if the video has no sound track."""
    for media_file in media_files:
        with open_container(media_file.path) as container:
            if stream := _sound_stream(container):
                return "mono" if stream.codec_context.channels == 1 else "stereo"
    return None


def read_sound(media_files: Sequence[MediaFile], start_s: float, seconds: float, rate: int = SOUND_RATE) -> Array:
    """Mono samples, silent where the video has none. Empty if it has no sound track."""
    with closing(SoundTrack(media_files, start_s, rate, "mono")) as track:
        return track.read(round(seconds * rate) if layout_of(media_files) else 0)[0]


def read_loudness(media_files: Sequence[MediaFile], start_s: float, end_s: float, rate: int) -> Array:
    """`rate` values a second, of the band in which speech and claps are strong."""
    pieces, each = [np.zeros(0, np.float32)], 16
    with closing(SoundTrack(media_files, start_s, rate * each, "mono")) as track:
        for piece_start in np.arange(start_s, end_s, PIECE_S).tolist() if layout_of(media_files) else ():
            samples = track.read(int(min(PIECE_S, end_s - piece_start) * rate) * each)[0]
            # Differences leave out the rumble of wind and handling, which is each microphone's own.
            samples = np.diff(samples, prepend=samples[:1])
            pieces.append(np.sqrt((samples.reshape(-1, each) ** 2).mean(axis=1)))
    return np.concatenate(pieces)


def read_peaks(media_files: Sequence[MediaFile], start_s: float, seconds: int, rate: int) -> Array:
    """The greatest amplitude in each of `rate` steps a second, to draw. Empty if there is no sound track."""
    each = 40
    return np.abs(read_sound(media_files, start_s, seconds, rate * each)).reshape(-1, each).max(axis=1, initial=0)


def _sound_stream(container: InputContainer) -> av.AudioStream | None:
    streams = [stream for stream in container.streams.audio if stream.codec_context]
    return streams[default_of(streams)] if streams else None


def _frames(container: InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
    """Passing over damage."""
    with suppress(av.InvalidDataError, av.EOFError):
        for packet in container.demux(stream):
            with suppress(av.FFmpegError):
                yield from packet.decode()


def _pieces(media_file: MediaFile, start_s: float, rate: int, layout: str) -> Generator[tuple[int, Array]]:
    """One file's samples in pieces, each with the place of its first, counted from `start_s`."""
    zero_s = start_s - media_file.offset_s + media_file.playback.origin_s  # among the file's own timestamps
    with open_container(media_file.path) as container:
        if (stream := _sound_stream(container)) is None:
            return
        if zero_s - media_file.playback.origin_s > 1 and not media_file.playback.restarts:
            with suppress(av.FFmpegError):
                container.seek(int((zero_s - 1) * av.time_base))
        due_s, place, kind = media_file.playback.origin_s - zero_s, None, None
        for frame in _frames(container, stream):
            late_s = 0.0 if frame.time is None else frame.time - zero_s - due_s
            if media_file.playback.restarts and late_s < -RESTART_S:  # it carries on, as the images do
                zero_s, late_s = zero_s + late_s, 0.0
            if place is None or abs(late_s) > JITTER_S:
                due_s += late_s
                place = round(due_s * rate)
            due_s += frame.samples / frame.sample_rate
            if kind != (kind := (frame.format.name, frame.layout.name, frame.sample_rate)):
                resampler = av.AudioResampler("fltp", layout, rate)
            frame.pts = None
            for piece in resampler.resample(frame):
                yield place, piece.to_ndarray()
                place += piece.samples
