"""The labelled video beside the checkout, and longer inputs made from it."""

import runpy
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from handspan.model.geometry import Array, Size
from handspan.video.opening import open_source

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATA = SHARED / "data"
SETS = ("talking", "signing", "actions", "scenes", "tabletop", "stills")
HEAD_SETS = ("headworn", "groups")
TALKS = ("presenter", "studio-1", "desk-1")
FPS = 30


def clips(labelled_set: str) -> list[Path]:
    return sorted(path for path in (DATA / labelled_set).iterdir() if path.suffix != ".csv")


def truth_of(clip: Path) -> Path:
    return clip.with_name(f"{clip.stem}.truth.csv")


def heads_of(clip: Path) -> Path:
    return clip.with_name(f"{clip.stem}.heads.csv")


def reference_scorer(name: str = "score") -> dict[str, Any]:
    return runpy.run_path(str(SHARED / f"{name}.py"))


def joined_talks(path: Path, size: Size = (1280, 720)) -> Path:
    sources = (open_source(DATA / "talking" / f"{name}.mp4") for name in TALKS)
    margin = (1280 - 720 * size[0] // size[1]) // 2
    images = (image.rgb()[:, margin : 1280 - margin] for source in sources for image in source.images())
    return encode(path, (cv2.resize(rgb, size, interpolation=cv2.INTER_AREA) for rgb in images), size, {})


def under_changing_light(path: Path, clip: Path) -> Path:
    """A clip under a simulated light that drifts between warm and cold, and dims, every ten seconds."""
    source = open_source(clip)
    swings = ((image.rgb(), np.sin(image.time_s * 2 * np.pi / 10)) for image in source.images())
    images = (
        cv2.transform(rgb, np.diag((1 + swing * np.array([0.2, 0, -0.2])) * (1 - 0.3 * swing**2)))
        for rgb, swing in swings
    )
    return encode(path, images, source.size, {"preset": "veryfast"})


def head_worn_pair(path: Path, repeats: int) -> Path:
    """Two real people at 1080p and an eye tracker's bit rate, seen through simulated head motion."""

    def images() -> Iterator[Array]:
        source = open_source(DATA / "scenes" / "debate.avi")
        for _ in range(repeats):
            for image in source.images():
                x, y, roll = np.sin(image.time_s * np.array([[1.1, 5.3], [1.7, 6.1], [0.9, 4.3]])) @ (1, 0.15)
                view = cv2.getRotationMatrix2D((640, 360), 4 * roll, 1.5)
                view[:, 2] += (320 + 120 * x, 180 + 60 * y)
                yield cv2.warpAffine(image.rgb(), view, (1920, 1080), borderMode=cv2.BORDER_REPLICATE)

    return encode(path, images(), (1920, 1080), {"b": "5M", "bf": "0", "g": "30"})


def repeated(path: Path, original: Path, times: int) -> Path:
    """A video several times over, without encoding it again."""
    with av.open(str(path), "w") as output:
        target, offset = None, 0
        for _ in range(times):
            with av.open(str(original)) as source:
                stream = source.streams.video[0]
                target = target or output.add_stream_from_template(stream)
                for packet in source.demux(stream):
                    if packet.pts is not None and packet.dts is not None:
                        packet.pts, packet.dts, packet.stream = packet.pts + offset, packet.dts + offset, target
                        output.mux(packet)
                offset += stream.duration or 0
    return path


def encode(path: Path, images: Iterable[Array], size: Size, options: dict[str, str]) -> Path:
    """With x264's defaults, as most people's files are, rather than anything that is quick to decode."""
    if not path.exists():
        with av.open(str(path.with_suffix(".partial")), "w", format="mp4") as output:
            stream = output.add_stream("libx264", rate=FPS, options=options)
            stream.codec_context.width, stream.codec_context.height = size
            for number, rgb in enumerate(images):
                frame = av.VideoFrame.from_ndarray(rgb, "rgb24")
                frame.pts, frame.time_base = number, Fraction(1, FPS)
                output.mux(stream.encode(frame))
            output.mux(stream.encode())
        path.with_suffix(".partial").replace(path)
    return path
