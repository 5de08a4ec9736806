"""What leaves the lab names no account, no folder and nobody who was renamed or left out."""

import base64
import gzip
import re
import sqlite3
import subprocess
import zlib
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import handspan
from handspan.measures.catalogue import all_tables
from handspan.run import internals
from tests.helpers import COMMAND, cli

LOGIN = "jdoe42"


@pytest.fixture
def account(models, talk, tmp_path, monkeypatch):
    """The study, in the home folder of an account that gives no author."""
    home = tmp_path / LOGIN
    home.mkdir()
    monkeypatch.chdir(talk.rename(home / "study"))
    for name, value in {"HOME": home, "USERPROFILE": home, "LOGNAME": LOGIN, "HANDSPAN_MODELS": models}.items():
        monkeypatch.setenv(name, str(value))
    for name in ("HANDSPAN_AUTHOR", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)


def text_of(path):
    text = pd.read_parquet(path).to_csv() if path.suffix == ".parquet" else path.read_text()
    notes = re.findall(r'NAME="handspan\.\w+">([^<]*)<', text)
    return text + "".join(zlib.decompress(base64.b64decode(note)).decode() for note in notes)


@pytest.mark.parametrize("folder", ["shared", "../../stick"])
def test_no_export_gives_anyone_away(account, folder):
    run = handspan.track("talk.mp4", gaze="talk.gaze.csv", again=True)
    run.name(1, "Adelheid")
    run.name(2, "Bystander")
    for person in (1, 2):
        run.answer(40, person, "left_hand", "hidden")
    run.answer_fixation(1, "face", 2)
    run.name(1, "P01")
    run.ignore(2)
    (out := Path(folder)).mkdir()
    for name, format in {"a.eaf": None, "a.TextGrid": None, "a.json": "coco", "a.xml": "cvat"}.items():
        run.export(out / name, format=format)
    for what in all_tables():
        run.export(out / f"{what}.csv", what)
        run.export(out / f"{what}.parquet", what)
    handspan.report(run, out / "report.html")
    for path in out.iterdir():
        assert not re.search(f"{LOGIN}|Adelheid|Bystander|{out.resolve().parent.parent.name}", text_of(path)), path
    assert "P01" in text_of(out / "answers.csv")
    assert LOGIN.encode() not in run.path.read_bytes()
    assert internals(handspan.open(run.path.rename(out / "moved.handspan"))).source().path.samefile("talk.mp4")


def test_a_pseudonym_lasts_and_tells_coders_apart(account, monkeypatch):
    for login, author in ((LOGIN, None), (LOGIN, None), ("other", None), (LOGIN, LOGIN)):
        monkeypatch.setenv("LOGNAME", login)
        handspan.open("talk.handspan", author=author).answer(40, 1, "left_hand", "hidden")
    first, second, third, given = handspan.open("talk.handspan").table("answers").author
    assert (first, given) == (second, LOGIN)
    assert first != third
    assert re.fullmatch(r"coder-[0-9a-f]{6}", first)


def test_the_login_that_an_earlier_release_signed_with_stays_in_the_run(account):
    fixture = Path(__file__).parents[1] / "runs/format-2.handspan.gz"
    Path("old.handspan").write_bytes(gzip.decompress(fixture.read_bytes()))
    with closing(sqlite3.connect("old.handspan")) as database, database:
        database.execute("UPDATE steps SET author = ?", [LOGIN])
    run = handspan.open("old.handspan")
    run.name(1, "P01")
    assert set(handspan.open("old.handspan").table("answers").author) == {internals(run).author}


def test_a_reader_that_leaves_and_a_console_without_the_letters(talk, monkeypatch):
    for command in ("questions", "info"):
        with subprocess.Popen([*COMMAND, command, "talk.handspan"], stdout=-1, stderr=-1) as process:
            process.stdout.close()
            assert (process.stderr.read(), process.wait()) == (b"", 141)
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    done = cli("people", "talk.handspan", "--name", 1, "王")
    assert (done.returncode, r"\u738b" in done.stdout) == (0, True)
