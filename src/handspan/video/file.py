"""Frame-exact reading of a video file."""

from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

import av
import cv2
import numpy as np
from av.sidedata.sidedata import Type as SideData
from av.video.reformatter import ColorRange, VideoReformatter

from handspan.model.geometry import Array, Size
from handspan.model.media import MediaFile, Playback
from handspan.video.decoding import Packet, decode, open_container, packets, video_streams
from handspan.video.image import BLACK, Image
from handspan.video.index import FrameIndex, numbered, read_index
from handspan.video.source import check_size

SAME_SHAPE = 0.03  # images whose proportions differ by less are scaled to fit


class VideoFile:
    def __init__(self, path: Path, index: FrameIndex | None = None, playback: Playback | None = None) -> None:
        with open_container(path) as container:
            streams = video_streams(container, path)
            for stream in (each for each in streams if each.codec_context):
                check_size(path, (stream.codec_context.width, stream.codec_context.height))
            self.index = index or read_index(path, playback)
            self.path, self.media_files = path, [MediaFile(path, playback=self.index.playback)]
            stream = streams[self.index.playback.stream]
            first = next(decode(stream, packets(container, stream)))
            self._first_shape = first.width, first.height, stream.codec_context.sample_aspect_ratio
            self._unturned = (round(first.width * (stream.sample_aspect_ratio or 1)), first.height)
            self._transposed, self._flips = _orientation(first)
        self.size = self._unturned[::-1] if self._transposed else self._unturned
        self.times = self.index.times
        self.warnings = []
        if self.index.ends_early:
            self.warnings.append(
                f"{path.name} ends at {self.times[-1]:.1f} s, earlier than its header says: it may be truncated."
            )
        self._by_key = np.argsort(self.index.keys)
        self._sorted_keys = self.index.keys[self._by_key]

    def images(self, start: int = 0, stop: int | None = None, rough: bool = False) -> Generator[Image]:
        stop = len(self.times) if stop is None else stop
        converter = VideoReformatter()
        with closing(self._decode_from(start, rough)) as frames:
            for decoded, shown_size in frames:
                frame = self._frame_of(decoded.pts)
                if frame is None or frame < start:
                    continue
                if frame < stop:
                    yield Image(frame, float(self.times[frame]), self._planes(decoded, shown_size, converter))
                start = frame + 1
                if start >= stop:
                    return

    def cheap_start(self, frame: int) -> int:
        return int(self.index.keyframes[self.index.keyframes <= frame].max(initial=0))

    def _frame_of(self, key: int | None) -> int | None:
        place = len(self._by_key) if key is None else int(self._sorted_keys.searchsorted(key))
        return int(self._by_key[place]) if place < len(self._by_key) and self._sorted_keys[place] == key else None

    def _decode_from(self, start: int, rough: bool) -> Generator[tuple[av.VideoFrame, Size]]:
        """Decode from the last keyframe at or before `start`. Each frame comes with the size to show it at."""
        earlier = [int(frame) for frame in self.index.keyframes[self.index.keyframes <= start][-3:] if frame > 0]
        # Some containers seek past the time asked for: aim ever earlier, and at last read from the beginning.
        for aim in [*reversed(earlier if self.index.timed else []), None]:
            with open_container(self.path) as container:
                stream = video_streams(container, self.path)[self.index.playback.stream]
                # Threads hide damage differently from run to run, and tracking already keeps the other cores busy.
                stream.codec_context.thread_count = 1
                if rough:  # leave block edges unsmoothed in frames that no other is built on
                    stream.codec_context.options = {"skip_loop_filter": "noref"}
                if aim is not None:
                    try:
                        container.seek(int(self.index.keys[aim]), stream=stream)
                    except av.FFmpegError:
                        continue
                source = packets(container, stream) if self.index.timed else numbered(packets(container, stream))
                wanted = self._skip_to(source, earlier[-1]) if earlier else source
                if wanted is not None:
                    yield from ((frame, self._shown_size(frame, stream)) for frame in decode(stream, wanted))
                    return

    def _skip_to(
        self, source: Iterator[Packet[av.VideoStream]], keyframe: int
    ) -> Iterator[Packet[av.VideoStream]] | None:
        """The packets from `keyframe` on, or None if it has been passed already."""
        for packet in source:
            frame = self._frame_of(packet.pts)
            if frame == keyframe:
                return chain([packet], source)
            if packet.is_keyframe and frame is not None and frame > keyframe:
                break
        return None

    def _shown_size(self, frame: av.VideoFrame, stream: av.VideoStream) -> Size:
        """An image of another shape than the first is fitted inside that one, as players do, and not stretched."""
        pixel_shape, (width, height) = stream.codec_context.sample_aspect_ratio, self._unturned
        if (frame.width, frame.height, pixel_shape) == self._first_shape:
            return self._unturned
        widening = frame.width * (pixel_shape or 1) / frame.height / (width / height)
        if abs(widening - 1) < SAME_SHAPE:
            return self._unturned
        return max(2, 2 * int(width * min(widening, 1) / 2)), max(2, 2 * int(height / max(widening, 1) / 2))

    def _planes(self, frame: av.VideoFrame, size: Size, converter: VideoReformatter) -> list[Array]:
        usual = frame.format.name == "yuv420p" and frame.color_range != ColorRange.JPEG
        if not usual or (frame.width, frame.height) != size:
            frame = converter.reformat(
                frame,
                *size,
                "yuv420p",
                src_color_range=frame.color_range,
                dst_color_range=ColorRange.MPEG,
                threads=1,
            )
        planes: list[Array] = [np.asarray(plane).reshape(plane.height, -1)[:, : plane.width] for plane in frame.planes]
        if size != self._unturned:
            planes = _with_bars(planes, self._unturned)
        if self._transposed:
            planes = [cv2.transpose(plane) for plane in planes]
        for axis in self._flips:
            planes = [cv2.flip(plane, axis) for plane in planes]
        return planes


def _with_bars(planes: list[Array], size: Size) -> list[Array]:
    left, top = (size[0] - planes[0].shape[1]) // 4 * 2, (size[1] - planes[0].shape[0]) // 4 * 2
    barred = []
    for plane, black, step in zip(planes, BLACK, (1, 2, 2), strict=True):
        barred.append(np.full((-(-size[1] // step), -(-size[0] // step)), black, np.uint8))
        barred[-1][top // step :, left // step :][: len(plane), : plane.shape[1]] = plane
    return barred


def _orientation(frame: av.VideoFrame) -> tuple[bool, list[int]]:
    """Whether to transpose, and which axes to flip then. The display matrix covers mirroring as well as rotation."""
    matrix = frame.side_data.get(SideData.DISPLAYMATRIX)
    if matrix is None:
        return False, []
    (x_to_x, x_to_y), (y_to_x, y_to_y) = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2].tolist()
    transposed = abs(x_to_y) > abs(x_to_x)
    down, across = (x_to_y, y_to_x) if transposed else (y_to_y, x_to_x)
    return transposed, [axis for axis, sign in enumerate((down, across)) if sign < 0]
