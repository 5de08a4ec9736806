"""One recording, written as each eye tracker would. Times are on the video's clock, and lost gaze is NaN."""

import gzip
import json
import shutil
import struct

import msgpack
import numpy as np

from handspan.video.opening import open_source

START_NS = 1_750_000_000_123_456_789
SIZE = (960, 540)
MATRIX = [[500.0, 0, 480], [0, 500.0, 270], [0, 0, 1]]


def nanoseconds(times):
    return START_NS + np.round(np.asarray(times) * 1e9).astype("<i8")


def table(path, header, rows, separator=","):
    lines = (separator.join("" if value != value else str(value) for value in row) for row in rows)
    path.write_text("\n".join([separator.join(header), *lines, ""]), "utf-8")
    return path


def neon(folder, parts, gaze, camera="Neon Scene Camera v1", scale=1.0):
    """`parts` are videos with the times at which they began."""
    folder.mkdir()
    (folder / "info.json").write_text("{}")
    (folder / "wearer.json").write_text('{"name": "Wilhelmina Wearer"}')
    for number, (video, start_s) in enumerate(parts, 9):  # 10 must come after 9
        shutil.copy(video, folder / f"{camera} ps{number}.mp4")
        nanoseconds(open_source(video).times + start_s).tofile(folder / f"{camera} ps{number}.time")
    nanoseconds(gaze[:, 0]).tofile(folder / "gaze ps1.time")
    (np.nan_to_num(gaze[:, 1:], nan=5) * scale).astype("<f4").tofile(folder / "gaze ps1.raw")
    (folder / "worn ps1.raw").write_bytes(bytes(np.where(np.isnan(gaze[:, 1]), 0, 255).tolist()) + b"\n")
    return folder


def cloud(folder, video, gaze, name="a1b2c3d4_0.0-6.0.mp4", frame_list="world_timestamps.csv", notation="{}"):
    folder.mkdir()
    shutil.copy(video, folder / name)
    stamps = nanoseconds(open_source(video).times).tolist()
    table(folder / frame_list, ["recording id", "timestamp [ns]"], [("r", notation.format(stamp)) for stamp in stamps])
    header = ["worn", "gaze y [px]", "gaze x [px]", "timestamp [ns]", "blink id"]
    rows = [
        (1.0, y, x, t, "") if x == x else (1.0, 5, 5, t, 1)
        for t, x, y in zip(nanoseconds(gaze[:, 0]), *gaze[:, 1:].T, strict=True)
    ]
    table(folder / "gaze.csv", header, rows)
    (folder / "scene_camera.json").write_text(json.dumps({"camera_matrix": MATRIX, "dist_coefs": [[0.0] * 8]}))
    return folder


def neon_player(folder, video, gaze):
    return cloud(folder, video, gaze, "scene.mp4", "scene_timestamps.csv", "{:.17e}")


def upward(gaze):
    return [
        (t - 70, x / SIZE[0], 1 - y / SIZE[1], 0.9) if x == x else (t - 70, 0.1, 0.1, 0.2) for t, x, y in gaze.tolist()
    ]


def core(folder, video, gaze):
    folder.mkdir()
    shutil.copy(video, folder / "world.mp4")
    (folder / "info.player.json").write_text("{}")
    np.save(folder / "world_timestamps.npy", open_source(video).times - 70)
    data = [
        {"timestamp": t, "norm_pos": [x, y], "confidence": c, "base_data": msgpack.ExtType(13, b"")}
        for t, x, y, c in upward(gaze)
    ]
    data[10], data[11] = data[11], data[10]
    (folder / "gaze.pldata").write_bytes(b"".join(msgpack.packb(("gaze.2d", msgpack.packb(datum))) for datum in data))
    camera = {"camera_matrix": MATRIX, "dist_coefs": [[0.01], [0], [0], [0]], "cam_type": "fisheye"}
    (folder / "world.intrinsics").write_bytes(msgpack.packb({"version": 1, str(SIZE): camera}))
    return folder


def player_export(folder, video, gaze):
    folder.mkdir()
    shutil.copy(video, folder / "world.mp4")
    table(
        folder / "world_timestamps.csv",
        ["# timestamps [seconds]", "pts"],
        [(t - 70, 0) for t in open_source(video).times],
    )
    table(folder / "gaze_positions.csv", ["gaze_timestamp", "norm_pos_x", "norm_pos_y", "confidence"], upward(gaze))
    return folder


def zipped(path, lines):
    path.write_bytes(gzip.compress("".join(json.dumps(line) + "\n" for line in lines).encode()))


def glasses_3(folder, video, gaze):
    folder.mkdir()
    shutil.copy(video, folder / "scenevideo.mp4")
    data = [(t, {"gaze2d": [x / SIZE[0], y / SIZE[1]]} if x == x else {}) for t, x, y in gaze.tolist()]
    zipped(folder / "gazedata.gz", [{"type": "gaze", "timestamp": t, "data": datum} for t, datum in data])
    return folder


def glasses_2(folder, video, gaze, segment=1, zero_us=485_000_000, more=()):
    own = folder / "segments" / str(segment)
    own.mkdir(parents=True)
    shutil.copy(video, own / "fullstream.mp4")
    (folder / "recording.json").write_text("{}")
    lines = [
        {"ts": zero_us + round(t * 1e6), "s": int(x != x), "gp": [x / SIZE[0], y / SIZE[1]] if x == x else [0, 0]}
        for t, x, y in gaze.tolist()
    ]
    zipped(
        own / "livedata.json.gz",
        [{"ts": 1, "s": 0, "evts": 0}, *lines, *more, {"ts": zero_us + 640_000, "s": 0, "vts": 640_000}],
    )
    camera = struct.pack("<hhi52x11f2h", 300, 0, 100, 1000, 1000, 0, 960, 540, *[0] * 6, 1920, 1080)
    (own / "et.tslv.gz").write_bytes(gzip.compress(struct.pack("<hhi4s", 1, 0, 3, b"abc") + camera))
    return folder


def pro_lab(path, _, gaze, unit=" [\N{MICRO SIGN}s]", factor=1e6, others=()):
    header = [
        f"Recording timestamp{unit}",
        "Sensor",
        "Recording name",
        "Gaze point X [MCS px]",
        "Gaze point Y [MCS px]",
    ]
    rows = []
    for name in ("Ours", *others):
        for t, x, y in gaze.tolist():
            point = (f"{value:.3f}".replace(".", ",").replace("nan", "") for value in (x, y))
            rows += [(round(t * factor), "Eye Tracker", name, *point), (round(t * factor), "Gyroscope", name, "", "")]
    path.write_text(table(path, header, rows, "\t").read_text("utf-8"), "utf-16")
    return path


def pro_lab_in_bare_ms(path, video, gaze):
    return pro_lab(path, video, gaze, "", 1e3)


def begaze(path, _, gaze):
    header = ["RecordingTime [ms]", "Stimulus", "Category Binocular", "Video Time [h:m:s:ms]"]
    header += [f"Point of Regard Binocular {axis} [px]" for axis in "XY"]
    rows = [
        (
            2553257 + 1000 * t,
            "talk.avi",
            "-" if x == x else "Blink",
            "00:00:{:02d}:{:03d}".format(*divmod(round(round(t * 30) / 0.03), 1000)),
            *np.nan_to_num([x, y], nan=5),
        )
        for t, x, y in gaze.tolist()
    ]
    table(path, header, [*rows, (0, "ImageA", "Visual Intake", "-", 1, 1)], "\t")
    path.write_text("## [BeGaze]\nCalibration Area [px]\n960x540\n## [Data]\n" + path.read_text())
    return path


def old_begaze(path, _, gaze):
    rows = [
        (
            round(9e9 + 1e6 * t),
            "SMP",
            *np.nan_to_num([x, y]),
            "00:07:{:02d}:{:02d}".format(*divmod(round(t * 30) + 4, 30)),
        )
        for t, x, y in gaze.tolist()
    ]
    table(path, ["Time", "Type", "B POR X [px]", "B POR Y [px]", "Frame"], [(9e9, "MSG", "# Message"), (), *rows], "\t")
    return path
