"""Writing pictures to MP4 at their own times, with the sound of another file."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from fractions import Fraction
from pathlib import Path

import av
import cv2
from av.container import OutputContainer
from av.video.reformatter import Colorspace

from handspan.model.geometry import Array, Size
from handspan.model.reel import Reel
from handspan.video.sound import SOUND_RATE, sound_of

TICK = Fraction(1, 90000)


def write_video(
    path: Path,
    pictures: Iterable[tuple[float, Array]],
    size: Size,
    fps: float,
    sound_from: Sequence[Reel] = (),
    live: bool = False,
) -> None:
    """`pictures` are times and RGB. `fps` is only a hint for players, and the last picture's duration.

    A `live` video is encoded as cheaply as can be, and written a second at a time.
    """
    pieces = {"movflags": "frag_keyframe+empty_moov", "flush_packets": "1"} if live else {}
    with ExitStack() as stack:
        output = stack.enter_context(av.open(f"file:{path}", "w", format="mp4", options=pieces))
        video = output.add_stream("libx264", rate=Fraction(fps).limit_denominator(1001))
        video.width, video.height = size[0] + size[0] % 2, size[1] + size[1] % 2
        video.time_base = video.codec_context.time_base = TICK
        video.codec_context.colorspace = Colorspace.ITU601
        video.options = {"preset": "superfast", "crf": "21", "bf": "0"}
        if live:
            video.options |= {"preset": "ultrafast", "tune": "zerolatency", "g": str(round(fps)), "threads": "1"}
        sound = _Sound(output, stack.enter_context(closing(sound_of(sound_from))))
        step = round(1 / fps / TICK)
        for time_s, rgb in pictures:
            planes: Array = cv2.cvtColor(_fit(rgb, (video.width, video.height)), cv2.COLOR_RGB2YUV_I420)
            frame = av.VideoFrame.from_numpy_buffer(planes, "yuv420p")
            frame.pts, frame.time_base, frame.duration = round(time_s / TICK), TICK, step
            output.mux(video.encode(frame))
            sound.copy(time_s, time_s + 1 / fps)
        output.mux(video.encode())
        sound.finish()


def _fit(rgb: Array, size: Size) -> Array:
    scale = min(size[0] / rgb.shape[1], size[1] / rgb.shape[0])
    if scale < 1:
        rgb = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.copyMakeBorder(rgb, 0, size[1] - rgb.shape[0], 0, size[0] - rgb.shape[1], cv2.BORDER_CONSTANT)


class _Sound:
    """A sound track as AAC, on the same clock."""

    def __init__(self, output: OutputContainer, frames: Iterator[av.AudioFrame]) -> None:
        self._output, self._frames, self._started = output, frames, False
        self._stream: av.AudioStream | None = None
        self._waiting = next(frames, None)
        if self._waiting is not None:
            layout = "mono" if self._waiting.layout.nb_channels == 1 else "stereo"
            self._stream = output.add_stream("aac", rate=SOUND_RATE, layout=layout)

    def copy(self, start_s: float, end_s: float) -> None:
        """Write the sound up to `end_s`, leaving out any from before the first picture."""
        while self._stream and (frame := self._waiting) and (time_s := frame.time or 0.0) < end_s:
            self._started |= time_s + frame.samples / frame.sample_rate > start_s
            if self._started:
                self._output.mux(self._stream.encode(frame))
            self._waiting = next(self._frames, None)

    def finish(self) -> None:
        if self._stream and self._started:
            self._output.mux(self._stream.encode())
