"""A flash and a beep at the same moment must stay together, in old containers and through an overlay."""

from fractions import Fraction

import av
import numpy as np
import pytest

from handspan.video.opening import open_source
from handspan.video.sound import read_sound
from handspan.video.writing import write_video

BEEP_S, PIECE = 2.0, 960


def filmed(path, video, audio, rate=48000, start_s=0.0, stamp=lambda time_s: time_s):
    """`stamp` gives the timestamp for each piece of sound, or None to leave it out."""
    with av.open(path, "w") as output:
        images = output.add_stream(video, rate=25, width=64, height=48)
        sound = output.add_stream(audio, rate=rate, layout="stereo", bit_rate=128_000)
        for number in range(75):
            frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), 255 * (number == 50), np.uint8), "rgb24")
            frame.pts, frame.time_base = round(25 * start_s) + number, Fraction(1, 25)
            output.mux(images.encode(frame))
        for first in range(0, 3 * rate, PIECE):
            seconds = (first + np.arange(PIECE)) / rate
            if stamp(seconds[0]) is not None:
                wave = np.sin(4000 * seconds) * (np.abs(seconds - BEEP_S - 0.05) < 0.05) * 0.8
                frame = av.AudioFrame.from_ndarray(np.array([wave, wave], np.float32), "fltp", "stereo")
                frame.sample_rate, frame.time_base = rate, Fraction(1, rate)
                frame.pts = round(rate * (start_s + stamp(seconds[0])))
                output.mux(sound.encode(frame))
        output.mux([*images.encode(), *sound.encode()])
    return path


def beeps(source, start_s=0.0):
    loud = start_s + np.flatnonzero(np.abs(read_sound(source.media_files, start_s, 7)) > 0.3) / 48000
    return loud[np.diff(loud, prepend=-1) > 0.5].tolist()


def flashes(source):
    return [image.time_s for image in source.images() if image.grey().mean() > 128]


def copied(source, path):
    write_video(path, ((p.time_s, p.rgb()) for p in source.images()), source.size, 25, source.media_files)
    return open_source(path)


@pytest.mark.parametrize(
    ("name", "codecs", "options"),
    [
        ("mp3.avi", ("mpeg4", "libmp3lame"), {}),
        ("slow.avi", ("msmpeg4", "pcm_u8"), {"rate": 8000}),
        ("camcorder.MTS", ("libx264", "ac3"), {"start_s": 600}),
        ("dvd.VOB", ("mpeg2video", "mp2"), {"start_s": 12}),
        ("old.wmv", ("wmv2", "wmav2"), {"rate": 44100}),
        ("gap.mkv", ("mpeg4", "pcm_s16le"), {"stamp": lambda t: None if 0.5 < t < 1.2 else t}),
        ("overlap.mkv", ("mpeg4", "pcm_s16le"), {"stamp": lambda t: 0.5 + (t - 0.5) / 2 if 0.5 < t < 1 else t}),
    ],
)
def test_sound_stays_with_its_picture(tmp_path, name, codecs, options):
    source = open_source(filmed(tmp_path / name, *codecs, **options))
    assert flashes(source) == pytest.approx([BEEP_S], abs=0.05)
    for heard in (beeps(source), beeps(source, 1.5), beeps(copied(source, tmp_path / "copy.mp4"))):
        assert heard == pytest.approx(flashes(source), abs=0.05)


def test_files_joined_end_to_end_keep_all_their_sound(tmp_path):
    parts = [filmed(tmp_path / f"{rate}.ts", "libx264", "ac3", rate, start_s=5) for rate in (48000, 32000)]
    (tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    source = open_source(tmp_path / "joined.ts")
    assert flashes(source) == pytest.approx([2, 5], abs=0.02)
    assert beeps(source, 4) == pytest.approx([5], abs=0.04)
    assert beeps(copied(source, tmp_path / "copy.mp4")) == pytest.approx([2, 5], abs=0.04)
