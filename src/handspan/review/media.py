"""Images and sound for the page. They come from the tracker's own decoder, so the frame shown is the frame edited."""

import cv2
import numpy as np
from starlette.responses import Response

from handspan.corrections.corrected_run import longest_click_path
from handspan.corrections.tracks import overlap
from handspan.model.geometry import Array
from handspan.runs.open_run import OpenRun
from handspan.video.sound import read_peaks, read_sound

LONGEST_SOUND_S = 30
PEAKS_A_SECOND = 200
PORTRAIT_SIDE = 128


def image(run: OpenRun, frame: int, side: int) -> Response:
    """A JPEG, at most `side` pixels on its longer side if that is given."""
    found = run.image(frame)
    return Response(jpeg(found.rgb(), side), headers={"x-size": "{}x{}".format(*found.size)}, media_type="image/jpeg")


def portrait(run: OpenRun, frame: int, x: float, y: float, side: float) -> Response:
    """A small JPEG of the square about a point."""
    rgb = run.image(frame).rgb()
    extent = int(np.clip(side, 2, min(rgb.shape[:2])))
    top, left = np.clip(np.array([y, x]) - extent / 2, 0, np.array(rgb.shape[:2]) - extent).astype(int)
    return Response(jpeg(rgb[top : top + extent, left : left + extent], PORTRAIT_SIDE), media_type="image/jpeg")


def prepare(run: OpenRun, frame: int) -> None:
    """While a person thinks about a frame, decode those that their click would be followed over."""
    reach = longest_click_path(run.facts["size"])
    run.images().prepare(overlap(range(frame - reach, frame + reach + 1), run.frames))


def jpeg(rgb: Array, side: int) -> bytes:
    if 0 < side < max(rgb.shape):
        rgb = cv2.resize(rgb, [max(1, round(extent * side / max(rgb.shape))) for extent in rgb.shape[1::-1]])
    return cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 88])[1].tobytes()


def sound(run: OpenRun, start_s: float, seconds: float) -> Response:
    """Mono float32 samples; none if the video is silent."""
    data = read_sound(run.images().source.media_files, start_s, min(seconds, LONGEST_SOUND_S)).tobytes()
    return Response(data, media_type="application/octet-stream")


def waveform(run: OpenRun, start_s: float) -> Response:
    """Float32 peaks of the next `LONGEST_SOUND_S`, evenly spaced; none if the video is silent."""
    peaks = read_peaks(run.images().source.media_files, start_s, LONGEST_SOUND_S, PEAKS_A_SECOND)
    return Response(peaks.tobytes(), media_type="application/octet-stream")
