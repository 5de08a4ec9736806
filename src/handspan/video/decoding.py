"""Opening a file with FFmpeg, and getting packets and frames out of it whatever their state."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from handspan.model.errors import HandspanError

Packet = av.Packet
# FFmpeg would draw any text file as a video of a terminal.
TEXT_FORMATS = {"adf", "bin", "idf", "tty", "xbin"}


def open_container(path: Path) -> InputContainer:
    if path.stat().st_size == 0:
        raise HandspanError(f"{path}: the file is empty. Copy it again from the recorder.")
    try:
        # A playlist may name addresses, and recordings never cause network traffic.
        return av.open(f"file:{path}", container_options={"protocol_whitelist": "file"})
    except av.FFmpegError as error:
        if isinstance(error, PermissionError):
            raise
        with path.open("rb") as file:
            is_mp4 = file.read(8)[4:] == b"ftyp"
        if is_mp4:
            raise HandspanError(
                f"{path}: the video is truncated or damaged, and its index is missing. Copy it again from the recorder."
            ) from error
        raise HandspanError(f"{path}: not a video that FFmpeg can read. Check that it plays elsewhere.") from error


def video_streams(container: InputContainer, path: Path) -> list[av.VideoStream]:
    streams = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    if streams and container.format.name not in TEXT_FORMATS:
        return streams
    content = "holds sound but no video" if container.streams.audio else "is not a video"
    raise HandspanError(f"{path}: this file {content}. Name the file with the pictures.")


def default_of(streams: Sequence[Stream]) -> int:
    """The place of the one that players choose."""
    return next((place for place, stream in enumerate(streams) if stream.disposition & Disposition.default), 0)


def packets(container: InputContainer, stream: av.VideoStream) -> Iterator[Packet[av.VideoStream]]:
    """The stream's packets, as far as the file can be read."""
    with suppress(av.InvalidDataError, av.EOFError):
        yield from (packet for packet in container.demux(stream) if packet.size)


def decode(stream: av.VideoStream, source: Iterable[Packet[av.VideoStream]]) -> Iterator[av.VideoFrame]:
    """Frames in display order, passing over packets that fail and draining the decoder at the end."""
    for packet in source:
        with suppress(av.FFmpegError):
            yield from stream.decode(packet)
    with suppress(av.FFmpegError):
        yield from stream.decode(None)
