import os
import signal
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

import handspan
from benchmarks.browser import find_chromium, launch_chromium
from handspan.model.tracks import NO_TRACKLET, Doubt, State
from handspan.run import internals

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
COMMAND = [sys.executable, "-m", "handspan"]


def need(present, what):
    """Skip without something, except in CI, which must run everything."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def cli(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)


def refusal(*arguments, **options):
    """The one line with which a command is refused."""
    done = cli(*arguments, **options)
    assert done.returncode == 2, done.stderr
    assert done.stderr.count("\n") == 1, done.stderr
    return done.stderr


def part(table, person, name):
    return table[(table.person == person) & (table.part == name)].set_index("frame")


def numbered_image(number, size=(128, 96)):
    """Eight bars that spell the number, under a red corner that shows which way is up."""
    width, height = size
    bars = 40 + 170 * (number >> np.arange(8) & 1)
    rgb = np.tile(bars[np.arange(width) * 8 // width, None], (height, 1, 3)).astype(np.uint8)
    rgb[: height // 4, : width // 4] = (255, 0, 0)
    return rgb


def read_number(rgb):
    height, width = rgb.shape[:2]
    red, green, _ = rgb[height // 8, width // 8].tolist()
    assert red > 180 > 80 > green, "the picture is not upright"
    bars = rgb[3 * height // 4, (2 * np.arange(8) + 1) * width // 16, 1] > 125
    return int(bars @ (1 << np.arange(8)))


def encode(path, images, times, codec="libx264", options=None, prepare=None, tick=Fraction(1, 600), sound=None):
    """A video with full control of its quirks. `sound` is 48 kHz mono from time 0."""
    with av.open(str(path), "w", options={"movflags": "faststart"} if path.suffix == ".mp4" else {}) as output:
        stream = output.add_stream(codec, rate=30)
        stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
        stream.codec_context.time_base = tick
        usual = {"g": "12", "bf": "3", "b_strategy": "0"} if codec == "libx264" else {"g": "12"}
        stream.codec_context.options = options or usual
        if prepare:
            prepare(stream)
        if sound is not None:
            add_sound(output, sound)
        for rgb, time_s in zip(images, times, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), "rgb24")
            frame.pts, frame.time_base = round(time_s / tick), tick
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return path


def add_sound(output, samples):
    stream = output.add_stream("aac", rate=48000, layout="mono")
    frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "fltp", "mono")
    frame.sample_rate, frame.pts, frame.time_base = 48000, 0, Fraction(1, 48000)
    output.mux(stream.encode(frame))
    output.mux(stream.encode())


def damage_packets(path, frames):
    """Overwrite some frames of an MP4 in place, as a failing memory card would."""
    with av.open(str(path)) as container:
        packets = sorted((p.pts, p.pos, p.size) for p in container.demux(video=0) if p.size)
    data = bytearray(path.read_bytes())
    for frame in frames:
        _, position, size = packets[frame]
        data[position : position + size] = b"\xff" * size
    path.write_bytes(data)


def tamper(path, change):
    """Put a fault into a run's solved tracks. `change` edits each block's rows in place."""
    run = handspan.open(path)
    for block in internals(run).corrected.tracks.blocks:
        rows = internals(run).file.block(internals(run).facts["solved"], block)
        change(rows)
        internals(run).file.put_block(
            internals(run).facts["solved"], block, rows[np.lexsort((rows["part"], rows["person"], rows["frame"]))]
        )
    return handspan.open(path)


def solve_again(run):
    """The run with its answers applied anew, as after tracking again."""
    with internals(run).file.writing() as database:
        database.execute("DELETE FROM edits")
    return handspan.open(run.path)


def as_given_early(run):
    """The run as if its answers had been given under format 2, and were applied anew."""
    with internals(run).file.writing() as database:
        database.execute("REPLACE INTO steps SELECT number, action, author, given_at, answers, 2 FROM steps")
    return solve_again(run)


def swap_hands(person, start, stop):
    def change(rows):
        chosen = (rows["person"] == person) & (rows["part"] >= 2) & (rows["frame"] >= start) & (rows["frame"] < stop)
        rows["part"][chosen], rows["confidence"][chosen], rows["doubt"][chosen] = (
            5 - rows["part"][chosen],
            0.6,
            Doubt.SWAPPED,
        )

    return change


def lose_hand(person, part, start, stop):
    def change(rows):
        chosen = (rows["person"] == person) & (rows["part"] == part) & (rows["frame"] >= start) & (rows["frame"] < stop)
        rows["state"][chosen], rows["tracklet"][chosen], rows["confidence"][chosen] = State.HIDDEN, NO_TRACKLET, 0.5
        rows["centre"][chosen] = rows["wrist"][chosen] = (20, 500)

    return change


def chromium():
    need(find_chromium(), "Chromium on the PATH")
    return launch_chromium()


def as_in_a_terminal():
    """For a child process: jobs started in the background inherit a deaf ear to Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
