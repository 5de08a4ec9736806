import gzip
import os
import random
import re
import sqlite3
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest

import handspan
from handspan.store.database import address_of
from tests.helpers import cli, refusal

RUN = Path("talk.handspan")
TABLES = ("tracks", "answers", "gaze")


@pytest.fixture
def answered(looked):
    looked.name(1, "Ada")
    looked.answer(40, 2, "left_hand", "hidden")
    looked.ignore(2)
    looked.undo()
    return {name: looked.table(name) for name in TABLES}


def zero(path, place, count=600):
    data = bytearray(path.read_bytes())
    data[place : place + count] = bytes(count)
    path.write_bytes(data)


def test_damage_anywhere_is_refused_or_harmless(answered):
    sound, chance, refused = RUN.read_bytes(), random.Random(0), 0
    places = [chance.randrange(100, len(sound) - 600) for _ in range(60)]
    for place in [*range(100, 60_000, 1500), *places, *range(len(sound) - 12_000, len(sound) - 600, 900)]:
        RUN.write_bytes(sound)
        zero(RUN, place)
        try:
            run = handspan.open(RUN)
        except handspan.HandspanError as error:
            assert "damaged" in str(error)
            refused += 1
        else:
            assert all(run.table(name).equals(table) for name, table in answered.items())
    assert refused > 30


@pytest.mark.parametrize("cut", [2000, 4096, 30_000])
def test_tracking_again_saves_the_answers_of_a_truncated_run(answered, cut, tracked_talk):
    os.truncate(RUN, RUN.stat().st_size - cut)
    assert "damaged" in refusal("export", RUN, "-o", "tracks.csv")
    assert "--again" in refusal("track", "talk.mp4")
    done = cli("track", "talk.mp4", "--again", "--gaze", "talk.gaze.csv")
    assert (done.returncode, "Steps of answers saved: 3" in done.stderr) == (0, True)
    assert all(handspan.open(RUN).table(name).equals(table) for name, table in answered.items())


def test_answers_at_the_file_s_very_end_are_saved_too(talk, models):
    run = handspan.open(RUN)
    for number in range(40):
        run.name(1, f"P{number}")
    expected = run.table("answers")
    os.truncate(RUN, RUN.read_bytes().rindex(b'"P39"') - 20_000)
    with pytest.warns(UserWarning, match=r"Steps of answers saved: 40\.$"):
        assert handspan.track("talk.mp4", again=True).table("answers").equals(expected)


def test_a_damaged_answer_is_reported_and_its_file_kept(answered, models):
    with closing(sqlite3.connect(RUN)) as database, database:
        database.execute("UPDATE reserve SET data = zeroblob(length(data))")
    for found in re.finditer(b'"left_hand"', RUN.read_bytes()):  # free pages may hold stale copies
        zero(RUN, found.start(), 20)
    damaged = RUN.read_bytes()
    with pytest.warns(UserWarning, match="Not saved: some answers"):
        run = handspan.track("talk.mp4", again=True)
    assert run.table("answers").kind.tolist() == ["name", "ignore"]
    assert run.table("gaze").x.equals(answered["gaze"].x)
    assert Path("talk.handspan.damaged").read_bytes() == damaged


def test_salvage_gives_no_answers_to_another_video(answered, models):
    os.truncate(RUN, RUN.stat().st_size - 2000)
    Path("other.mp4").write_bytes(Path("talk.mp4").read_bytes() + b"\0")
    assert "answers about another video" in cli("track", "other.mp4", "-o", RUN, "--again").stderr
    assert set(handspan.track("talk.mp4").table().person) == {"Ada", "2"}


@pytest.mark.parametrize("number", [1, 2])
def test_the_formats_without_checksums_give_no_invented_rows(tmp_path, number):
    path = tmp_path / "old.handspan"
    sound = gzip.decompress(Path(__file__).with_name(f"format-{number}.handspan.gz").read_bytes())
    path.write_bytes(sound)
    with closing(sqlite3.connect(path)) as database:
        (tracks,) = database.execute("SELECT tracks FROM blocks").fetchone()
    zero(path, sound.index(tracks[-900:-800]))
    assert "damaged" in refusal("info", path)
    path.write_bytes(sound[:-2000])
    assert "damaged" in refusal("info", path)


def test_a_network_drive_s_server_is_part_of_the_path(tmp_path):
    assert address_of(PureWindowsPath(r"\\server\share\a #1.handspan")) == "file:////server/share/a%20%231.handspan"
    assert address_of(PureWindowsPath(r"C:\é.handspan")) == "file:///C:/%C3%A9.handspan"
    with closing(sqlite3.connect(address_of(PureWindowsPath(f"/{tmp_path}/x")), uri=True)) as database:
        database.execute("CREATE TABLE accepted (x)")
    assert (tmp_path / "x").exists()
