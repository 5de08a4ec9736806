"""Each recording is in a study's tables once, with its answers, whatever happens to its name."""

import shutil
import subprocess
import time
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import handspan
from benchmarks.material import repeated
from handspan.corpus.layout import as_name, table_path
from handspan.store.runfile import RunFile
from tests.helpers import COMMAND


def batch(*inputs):
    table = handspan.batch(inputs, "out", end=0.5, finder="faces", workers=1).table()
    return dict(zip(table.recording, table.status, strict=True))


def people():
    tracks, summary = pd.read_parquet("out/tracks"), pd.read_csv("out/gesture_summary.csv", dtype=str)
    found = summary.groupby("recording").person.max().to_dict()
    assert tracks.groupby("recording", observed=True).person.max().to_dict() == found
    return found


def copy_of_talk(path, mark):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(Path("talk.mp4").read_bytes() + bytes(mark))


@pytest.fixture
def study(talk):
    copy_of_talk("study/alice/a.mp4", 1)
    copy_of_talk("study/b.MOD", 2)
    assert batch("study") == {"study/alice/a": "done", "study/b": "done"}
    handspan.open("out/runs/study/alice/a.handspan").name(1, "Ada")


def test_renaming_and_other_paths(study, models):
    assert batch("study/alice/a.mp4") == {"study/alice/a": "done"}
    Path("study/alice").rename("study/P01")
    assert batch("study") == {"study/P01/a": "done", "study/b": "unchanged"}
    assert people() == {"study/P01/a": "Ada", "study/b": "2"}
    assert not [path for path in Path("out").rglob("*") if "alice" in path.name]
    Path("study/b.MOD").rename("study/was b.mp4")
    Path("study/P01/a.mp4").rename("study/b.MOD")
    Path("study/was b.mp4").rename("study/P01/a.mp4")
    shutil.copy("study/b.MOD", "study/backup.mp4")
    assert batch("study")["study/backup"] == "duplicate"
    assert people() == {"study/P01/a": "2", "study/b": "Ada"}


def test_withdrawal_and_runs_that_change(study, models):
    shutil.copy("study/alice/a.mp4", "c.mp4")
    handspan.open(theirs := shutil.copy(run := "out/runs/study/b.handspan", "theirs.handspan")).name(1, "Theirs")
    handspan.open(run).name(1, "Ours")
    batch("study/b.MOD")
    assert people() == {"study/alice/a": "Ada", "study/b": "Ours"}
    shutil.copy(theirs, run)
    shutil.rmtree("study/alice")
    Path("out/runs/study/alice/a.handspan").unlink()
    assert batch("study") == {"study/b": "done"}
    assert people() == {"study/b": "Theirs"}
    assert not any(b"alice" in path.read_bytes() for path in Path("out").rglob("*") if path.is_file())


def test_of_two_runs_of_one_recording_the_one_with_answers_counts(study, models):
    Path("study/alice").rename("study/P01")
    Path("out/runs/study/P01").mkdir()
    handspan.track("study/P01/a.mp4", "out/runs/study/P01/a.handspan", end=0.5, finder="faces")
    assert batch("study")["study/P01/a"] == "duplicate"
    assert sorted(people().values()) == ["2", "Ada"]


def test_one_video_with_two_people_s_gaze_is_two_recordings(talk, models):
    for shift, name in enumerate("ab"):
        copy_of_talk(f"shown/{name}.mp4", 0)
        (pd.read_csv("talk.gaze.csv") + [0, shift, 0]).to_csv(f"shown/{name}.gaze.csv", index=False)  # noqa: RUF005
    assert batch("shown") == {"shown/a": "done", "shown/b": "done"}
    Path("shown").rename("seen")
    assert batch("seen") == {"seen/a": "done", "seen/b": "done"}
    assert pd.read_parquet("out/gaze").groupby("recording", observed=True).x.mean().diff().iloc[1] == pytest.approx(1)


def test_long_foreign_names_and_a_download(talk, models):
    names = ["данные/Исследование жестов 2026/Участник 01 первая сессия", "данные/" + "参与者" * 25 + "/" + "视频" * 30]
    for mark, name in enumerate(names, 1):
        copy_of_talk(f"{name}.mp4", mark)
    copy_of_talk("download/x/one.mp4", 3)
    shutil.make_archive("данные/cloud", "zip", "download")
    Path("данные/broken.zip").write_bytes(b"PK")
    statuses = batch("данные")
    assert (statuses.pop("данные/broken"), list(statuses.values())) == ("failed", ["done"] * 3)
    assert set(people()) == set(statuses) > {names[0], "данные/cloud/x/one"}
    assert str(Path.cwd()) not in Path("out/status.csv").read_text("utf-8")
    Path("данные/cloud.zip").unlink()
    Path("out/runs/данные/cloud/x/one.handspan").unlink()
    assert list(batch("данные").values()).count("unchanged") == 2
    assert not list(Path("out/unzipped").iterdir())


def test_workers_end_with_their_parent(talk, models):
    repeated(Path("long.mp4"), Path("talk.mp4"), 40)
    with subprocess.Popen([*COMMAND, "batch", "long.mp4", "-o", "out"]) as process:
        path = Path("out/runs/long.handspan")
        while not (path.exists() and "settings" in RunFile(path).facts()) and process.poll() is None:
            time.sleep(0.05)
        workers = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    assert workers
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(workers, 5)[1])
    assert not handspan.open("out/runs/long.handspan").finished


@given(st.text(st.sampled_from("a/%=. 研ж🙂\n"), min_size=1, max_size=200))
def test_any_name_fits_one_folder_and_reads_back(text):
    folder = table_path(Path(), "tracks", name := as_name(text)).parent
    assert len(folder.name.encode()) < 250
    assert unquote(folder.name) == f"recording={name}"
    assert name != as_name(f"b{text}")
