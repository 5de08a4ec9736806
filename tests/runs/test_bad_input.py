import os
from pathlib import Path

import av
import numpy as np
import pytest

import handspan
from handspan.demo.scene import Moment
from handspan.networks import weights
from handspan.run import internals
from tests.helpers import add_sound, cli, damage_packets, encode, refusal


def test_files_that_are_no_video(talk, models):
    Path("empty.mp4").touch()
    Path("truncated.mp4").write_bytes(Path("talk.mp4").read_bytes()[:100_000])
    Path("notes.txt").write_text("Participant 4 arrived late.\n" * 200)
    Path("junk.avi").write_bytes(bytes(range(256)) * 50)
    Path("nothing").mkdir()
    with av.open("sound.m4a", "w") as output:
        add_sound(output, np.zeros(48000))
    causes = {
        "empty.mp4": "is empty",
        "truncated.mp4": "truncated",
        "notes.txt": "not a video",
        "junk.avi": "not a video",
        "sound.m4a": "sound but no video",
        "absent.mp4": "no such file",
        "nothing": "no readable pictures",
    }
    for name, cause in causes.items():
        message = refusal("track", name, "--stills")
        assert name in message
        assert cause in message
    assert [path.name for path in talk.glob("*.handspan*")] == ["talk.handspan"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("track talk.mp4 -o nowhere/run.handspan", "no such file or folder"),
        ("track talk.mp4 -o talk.mp4 --force", "never overwritten"),
        ("track talk.mp4 -o talk.truth.csv", "--force"),
        ("track talk.mp4 --method magic", "Choose from"),
        ("track talk.mp4 --people 0", "above 0"),
        ("track talk.mp4 --start 3 --end 2", "not before"),
        ("track talk.mp4 --threads many", "--threads"),
        ("track talk.mp4 --again --models .", "handspan models"),
        ("info talk.mp4", "not a Handspan run"),
        ("export talk.handspan -o nowhere/tracks.csv", "no such file or folder"),
        ("export talk.handspan -o talk.truth.csv", "--force"),
        ("export talk.handspan -o tracks.xlsx", ".csv or .parquet"),
        ("export talk.handspan --what feet -o feet.csv", "Choose from"),
        ("render talk.handspan -o talk.mp4 --force", "never overwritten"),
    ],
)
def test_bad_usage_changes_nothing(talk, arguments, cause):
    before = {path: path.read_bytes() for path in talk.iterdir()}
    assert cause in refusal(*arguments.split())
    assert {path: path.read_bytes() for path in talk.iterdir()} == before


def test_a_run_that_was_copied_in_part(talk):
    Path("half.handspan").write_bytes(Path("talk.handspan").read_bytes()[:150_000])
    assert "damaged or incomplete" in refusal("export", "half.handspan", "-o", "tracks.csv")


def test_a_full_disk_loses_nothing(talk, tracked_talk):
    resource = pytest.importorskip("resource", reason="needs POSIX limits")
    small = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (120_000, 120_000))}
    Path("old.csv").write_text("kept")
    assert "disk" in refusal("export", "talk.handspan", "-o", "old.csv", "--force", **small)
    assert "disk" in refusal("render", "talk.handspan", "-o", "overlay.mp4", **small)
    assert "disk" in refusal("track", "talk.mp4", "-o", "new.handspan", **small)
    assert Path("old.csv").read_text() == "kept"
    assert not [*talk.glob(".*"), *talk.glob("overlay*")]
    assert handspan.track("talk.mp4", "new.handspan").table().equals(handspan.open("talk.handspan").table())


def test_no_network_on_first_use(talk, tmp_path):
    offline = os.environ | {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(talk), "PIP_CONFIG_FILE": os.devnull}
    assert "could not be downloaded" in refusal("models", tmp_path / "models", env=offline)


def test_a_download_is_checked(tmp_path, monkeypatch):
    (tmp_path / "mirror").mkdir()
    import zipfile

    with zipfile.ZipFile(tmp_path / "mirror" / "mediapipe-0.10.21-py3-none-any.whl", "w") as wheel:
        wheel.writestr(
            "mediapipe-0.10.21.dist-info/METADATA", "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.21\n"
        )
        wheel.writestr("mediapipe-0.10.21.dist-info/WHEEL", "Wheel-Version: 1.0\n")
    for name, value in {
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": tmp_path / "mirror",
        "PIP_CONFIG_FILE": os.devnull,
    }.items():
        monkeypatch.setenv(name, str(value))
    with pytest.raises(handspan.HandspanError, match="wrong checksum"):
        weights.fetch(tmp_path / "models")
    assert not list((tmp_path / "models").glob("*.tflite"))


def test_damaged_frames_are_skipped_and_reported(talk, models):
    images = [image.rgb() for image in internals(handspan.open("talk.handspan")).source().images(0, 120)]
    path = encode(talk / "card.mp4", images, np.arange(120) / 30, options={"g": "12", "bf": "0", "sc_threshold": "0"})
    damage_packets(path, range(24, 72))
    assert "48 damaged or grey filler frames were skipped: 24-71 (at 0.8 s)" in cli("track", "card.mp4").stdout
    run = handspan.open("card.handspan")
    assert set(run.table().frame) == {*range(24), *range(72, 120)}
    assert set(run.table().person) == {"1", "2"}
    run.render("overlay.mp4")


def test_a_video_with_nobody_gives_empty_tables(stage, tmp_path):
    run = stage(lambda t: Moment(), 1.5)
    assert "Nobody was found" in run.summary()
    assert run.table().empty
    assert run.table("landmarks").empty
    run.export(tmp_path / "tracks.csv")
    assert (tmp_path / "tracks.csv").read_text().splitlines() == [",".join(run.table().columns)]


@pytest.mark.parametrize(("size", "count"), [((2, 2), 3), ((16, 400), 40), ((64, 48), 1)])
def test_tiny_videos_are_tracked(tmp_path, models, size, count):
    images = np.random.default_rng(0).integers(0, 255, (count, size[1], size[0], 3), np.uint8)
    run = handspan.track(encode(tmp_path / "tiny.mp4", images, np.arange(count) / 30), tmp_path / "tiny.handspan")
    assert len(run.frames) == count
    assert run.table().empty
