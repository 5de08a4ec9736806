"""Writing images to MP4 at their own times, with the sound of another file."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import Colorspace

from handspan.model.geometry import Array, Size
from handspan.model.media import MediaFile
from handspan.video.sound import SOUND_RATE, SoundTrack, layout_of

TICK = Fraction(1, 90000)


def write_video(
    path: Path,
    images: Iterable[tuple[float, Array]],
    size: Size,
    fps: float,
    sound_from: Sequence[MediaFile] = (),
    live: bool = False,
) -> None:
    """`images` are times and RGB. `fps` is only a hint for players, and the last image's duration.

    A `live` video is encoded as cheaply as can be, and written a second at a time.
    """
    pieces = {"movflags": "frag_keyframe+empty_moov", "flush_packets": "1"} if live else {}
    with ExitStack() as stack:
        output = stack.enter_context(av.open(f"file:{path}", "w", format="mp4", options=pieces))
        video = output.add_stream("libx264", rate=Fraction(fps).limit_denominator(1001))
        codec, even = video.codec_context, (size[0] + size[0] % 2, size[1] + size[1] % 2)
        codec.width, codec.height = even
        video.time_base = codec.time_base = TICK
        codec.colorspace = Colorspace.ITU601
        codec.options = {"preset": "superfast", "crf": "21", "bf": "0"}
        if live:
            codec.options |= {"preset": "ultrafast", "tune": "zerolatency", "g": str(round(fps)), "threads": "1"}
        layout = layout_of(sound_from)
        sound = stack.enter_context(closing(_Sound(output, sound_from, layout))) if layout else None
        step = round(1 / fps / TICK)
        for time_s, rgb in images:
            planes: Array = cv2.cvtColor(_fit(rgb, even), cv2.COLOR_RGB2YUV_I420)
            frame = av.VideoFrame.from_numpy_buffer(planes, "yuv420p")
            frame.pts, frame.time_base, frame.duration = round(time_s / TICK), TICK, step
            output.mux(video.encode(frame))
            if sound:
                sound.copy(time_s, time_s + 1 / fps)
        output.mux(video.encode())
        if sound:
            sound.finish()


def _fit(rgb: Array, size: Size) -> Array:
    scale = min(size[0] / rgb.shape[1], size[1] / rgb.shape[0])
    if scale < 1:
        rgb = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.copyMakeBorder(rgb, 0, size[1] - rgb.shape[0], 0, size[0] - rgb.shape[1], cv2.BORDER_CONSTANT)


class _Sound:
    """A sound track as AAC, on the same clock, from the first image on."""

    def __init__(self, output: OutputContainer, media_files: Sequence[MediaFile], layout: str) -> None:
        self._output, self._media_files, self._layout = output, media_files, layout
        self._stream = output.add_stream("aac", rate=SOUND_RATE, layout=layout)
        self._track: SoundTrack | None = None
        self._place = 0

    def copy(self, start_s: float, end_s: float) -> None:
        """Write the sound up to `end_s`, for the image at `start_s`."""
        if self._track is None:
            self._track = SoundTrack(self._media_files, start_s, SOUND_RATE, self._layout)
            self._place = round(start_s * SOUND_RATE)
        while (count := min(round(end_s * SOUND_RATE) - self._place, SOUND_RATE)) > 0:
            frame = av.AudioFrame.from_ndarray(np.nan_to_num(self._track.read(count)), "fltp", self._layout)
            frame.sample_rate, frame.pts, frame.time_base = SOUND_RATE, self._place, Fraction(1, SOUND_RATE)
            self._output.mux(self._stream.encode(frame))
            self._place += count

    def finish(self) -> None:
        if self._track:
            self._output.mux(self._stream.encode())

    def close(self) -> None:
        if self._track:
            self._track.close()
