"""Each frame carries its number in its pixels, so any slip in counting, seeking or turning shows."""

import random
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from handspan import HandspanError
from handspan.video import cache as cache_module
from handspan.video.cache import ImageCache
from handspan.video.opening import open_source
from tests.helpers import damage_packets, encode, numbered_image, read_number

COUNT = 60
IMAGES = [numbered_image(number) for number in range(COUNT)]
STEADY = np.arange(COUNT) / 30
SLOWING = np.concatenate([np.arange(30) / 30, 1 + np.arange(20) / 15, 4.5 + np.arange(10) / 30])
FRAME_TICK = Fraction(1, 30)


def set_format(name):
    return lambda stream: setattr(stream.codec_context, "pix_fmt", name)


def assert_exact(source, numbers):
    assert len(source.times) == len(numbers)
    images = list(source.images())
    assert [(p.frame, read_number(p.rgb())) for p in images] == list(enumerate(numbers))
    assert [p.time_s for p in images] == source.times.tolist()
    for frame in random.Random(0).sample(range(len(numbers)), len(numbers)):
        (image,) = source.images(frame, frame + 1)
        assert image.frame == frame
        assert np.array_equal(image.grey(), images[frame].grey())


@pytest.mark.parametrize(
    ("name", "times", "options"),
    [
        ("b-frames.mp4", STEADY, {}),
        ("open-gop.mp4", STEADY, {"options": {"x264-params": "keyint=12:open-gop=1:bframes=3:b-adapt=0"}}),
        ("variable.mp4", SLOWING, {}),
        ("variable.mkv", SLOWING, {}),
        ("late.mp4", STEADY + 0.2, {}),
        ("late.mkv", STEADY + 1.5, {}),
        ("vp9.webm", SLOWING, {"codec": "libvpx-vp9"}),
        ("mpeg4.avi", STEADY, {"codec": "mpeg4", "tick": FRAME_TICK}),
        ("full-range.avi", STEADY, {"codec": "mjpeg", "tick": FRAME_TICK, "prepare": set_format("yuvj420p")}),
        ("ten-bit.mkv", STEADY, {"codec": "ffv1", "prepare": set_format("yuv422p10le")}),
        ("no-timestamps.avi", STEADY, {"tick": FRAME_TICK}),
        ("bare.h264", STEADY, {"tick": FRAME_TICK}),
    ],
)
def test_reading_and_seeking_agree_on_frames_and_times(tmp_path, name, times, options):
    source = open_source(encode(tmp_path / name, IMAGES, times, **options))
    assert_exact(source, range(COUNT))
    assert source.times == pytest.approx(times, abs=0.001)
    assert source.warnings == []


def test_a_program_stream_with_few_timestamps(tmp_path):
    options = {"g": "12", "bf": "2"}
    source = open_source(encode(tmp_path / "dvd.mpg", IMAGES, STEADY, "mpeg2video", options, tick=FRAME_TICK))
    assert_exact(source, range(COUNT))
    assert source.times == pytest.approx(STEADY, abs=0.001)


def test_an_edit_list_hides_frames_that_the_header_counts(tmp_path):
    path = encode(tmp_path / "trimmed.mp4", IMAGES, STEADY - 5 / 30)
    with av.open(str(path)) as container:
        assert container.streams.video[0].frames == COUNT
    source = open_source(path)
    assert_exact(source, range(5, COUNT))
    assert source.times == pytest.approx(STEADY[:-5], abs=0.001)
    assert source.warnings == []


def test_a_clock_that_starts_again_keeps_frames_in_order(tmp_path):
    halves = [encode(tmp_path / f"{start}.ts", IMAGES[start : start + 30], STEADY[:30] + 1) for start in (0, 30)]
    (tmp_path / "joined.ts").write_bytes(b"".join(half.read_bytes() for half in halves))
    source = open_source(tmp_path / "joined.ts")
    assert_exact(source, range(COUNT))
    assert source.times == pytest.approx(STEADY, abs=0.001)


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_rotation_tags_give_the_upright_picture(tmp_path, degrees, mirror):
    stored = [np.rot90(rgb[:, ::-1] if mirror else rgb, -degrees // 90) for rgb in IMAGES[:5]]
    tag = lambda stream: stream.set_display_rotation(degrees, hflip=mirror)  # noqa: E731
    source = open_source(encode(tmp_path / "turned.mp4", stored, STEADY[:5], prepare=tag))
    assert source.size == (128, 96)
    assert_exact(source, range(5))


def test_non_square_pixels_are_stretched_to_their_displayed_width(tmp_path):
    squeezed = [numbered_image(number, (96, 96)) for number in range(5)]
    widen = lambda stream: setattr(stream.codec_context, "sample_aspect_ratio", Fraction(4, 3))  # noqa: E731
    source = open_source(encode(tmp_path / "wide.mp4", squeezed, STEADY[:5], prepare=widen))
    assert source.size == next(source.images()).size == (128, 96)
    assert_exact(source, range(5))


@pytest.mark.parametrize("sound", [None, np.zeros(2 * 48000)], ids=["silent", "with sound"])
@pytest.mark.parametrize("name", ["cut.mp4", "cut.mkv"])
def test_a_header_that_overstates_the_length_is_reported(tmp_path, name, sound):
    noise = np.random.default_rng(0).integers(0, 12, (COUNT, 96, 128, 1), np.uint8)
    noisy = np.array(IMAGES) - np.minimum(noise, IMAGES)
    path = encode(tmp_path / name, noisy, STEADY, options={"bf": "0", "qp": "10"}, sound=sound)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    source = open_source(path)
    numbers = [read_number(image.rgb()) for image in source.images()]
    assert 20 < len(source.times) < 40
    assert numbers == list(range(len(numbers)))
    assert "truncated" in source.warnings[0]


def test_sound_that_outlasts_the_pictures_is_no_truncation(tmp_path):
    assert open_source(encode(tmp_path / "whole.mkv", IMAGES, STEADY, sound=np.zeros(5 * 48000))).warnings == []


def test_a_picture_that_changes_shape_is_not_stretched(tmp_path):
    narrow = [numbered_image(number, (64, 96)) for number in range(30, 60)]
    halves = encode(tmp_path / "a.ts", IMAGES[:30], STEADY[:30]), encode(tmp_path / "b.ts", narrow, STEADY[30:])
    (tmp_path / "both.ts").write_bytes(b"".join(half.read_bytes() for half in halves))
    rgb = next(open_source(tmp_path / "both.ts").images(50)).rgb()
    assert read_number(rgb[:, 32:96]) == 50
    assert rgb[:, :32].max() == rgb[:, 96:].max() == 0


def test_of_two_video_streams_the_default_one_is_read(tmp_path):
    sources = [encode(tmp_path / f"{start}.mkv", IMAGES[start : start + 30], STEADY[:30]) for start in (0, 30)]
    with av.open(tmp_path / "two.mkv", "w") as output, av.open(sources[0]) as a, av.open(sources[1]) as b:
        streams = [output.add_stream_from_template(each.streams.video[0]) for each in (a, b)]
        streams[0].disposition, streams[1].disposition = 0, av.stream.Disposition.default.value
        for each, stream in zip((a, b), streams, strict=True):
            for packet in (packet for packet in each.demux() if packet.size):
                packet.stream = stream
                output.mux(packet)
    assert_exact(open_source(tmp_path / "two.mkv"), range(30, 60))


def test_damage_renumbers_nothing(tmp_path):
    path = encode(tmp_path / "damaged.mp4", IMAGES, STEADY, options={"g": "12", "bf": "0", "sc_threshold": "0"})
    damage_packets(path, range(24, 36))
    read = [(image.frame, read_number(image.rgb())) for image in open_source(path).images()]
    assert read == [(number, number) for number in [*range(24), *range(36, COUNT)]]


def test_a_folder_is_read_in_natural_order(tmp_path):
    for number in range(12):
        name = f"{'Frame' if number % 2 else 'frame'}-{number}.{'PNG' if number % 3 else 'jpg'}"
        cv2.imwrite(str(tmp_path / name), numbered_image(number, (127, 95))[..., ::-1])
    (tmp_path / "notes.txt").write_text("not a frame")
    (tmp_path / "._frame-0.jpg").write_text("left by macOS")
    source = open_source(tmp_path, fps=25)
    assert_exact(source, range(12))
    assert source.size == (127, 95)
    assert source.times[11] == 11 / 25
    with pytest.raises(HandspanError, match="Give `fps`, or stills=True"):
        open_source(tmp_path)


def test_threads_that_prepare_and_ask_at_once_all_get_the_right_pictures(tmp_path, monkeypatch):
    monkeypatch.setattr(cache_module, "KEPT_PIXELS", 20 * 128 * 96)
    video = encode(tmp_path / "v.mp4", [numbered_image(number) for number in range(90)], np.arange(90) / 30)
    cache = ImageCache(open_source(video))

    def ask(frame):
        if frame % 3 == 0:
            cache.prepare(range(max(frame - 15, 0), min(frame + 15, 90)))
        return read_number(cache.get(frame).rgb())

    frames = np.random.default_rng(0).permutation(90).tolist()
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(ask, frames)) == frames
    assert cache.get(90) is None


def test_preparing_around_a_picture_decodes_nothing_twice(tmp_path, monkeypatch):
    video = encode(tmp_path / "v.mp4", [numbered_image(number) for number in range(90)], np.arange(90) / 30)
    source, starts = open_source(video), []
    images = source.images
    monkeypatch.setattr(source, "images", lambda start: starts.append(start) or images(start))
    cache = ImageCache(source)
    cache.get(30)
    cache.get(89)  # the next question's, fetched ahead
    cache.prepare(range(15, 46))
    assert [read_number(cache.get(frame).rgb()) for frame in range(15, 46)] == list(range(15, 46))
    assert starts == [source.cheap_start(30), source.cheap_start(89), 15]


def test_prepared_pictures_are_the_right_ones_and_need_no_more_decoding(tmp_path):
    video = encode(tmp_path / "v.mp4", [numbered_image(number) for number in range(60)], np.arange(60) / 30)
    cache = ImageCache(open_source(video))
    cache.prepare(range(17, 45))
    video.unlink()
    assert [read_number(cache.get(frame).rgb()) for frame in (44, 17, 30)] == [44, 17, 30]
