"""Splits and merges lose no name and bring back no one who is ignored. A face that is added doubles no track."""

import random
import warnings
from contextlib import suppress

import pytest

import handspan
from handspan import HandspanError
from handspan.run import internals
from tests.helpers import as_given_early, part, solve_again


@pytest.fixture
def run(talk):
    return handspan.open("talk.handspan")


def seen(run):
    """Each exported person's first and last frame."""
    return {person: (frames.min(), frames.max()) for person, frames in run.table().groupby("person").frame}


def test_what_is_split_off_someone_ignored_is_ignored_until_it_is_taken_back(run):
    run.ignore(2)
    run.split(2, 90)
    assert set(seen(run)) == set(seen(solve_again(run))) == set(run.table("gestures").person) == {"1"}
    run.ignore(3, False)
    assert seen(run) == {"1": (0, 179), "3": (90, 179)}


@pytest.mark.parametrize("ignored", [2, 3])
@pytest.mark.parametrize("order", [(2, 3), (3, 2)])
def test_a_merge_with_someone_ignored_is_ignored_and_says_so(run, ignored, order):
    run.split(2, 90)
    run.answer(100, 3, "left_hand", "hidden")
    run.ignore(ignored)
    with pytest.warns(UserWarning, match=f"all of person {order[0]} is now"):
        run.merge(*order)
    assert set(seen(run)) == set(seen(handspan.open(run.path))) == {"1"}
    assert "left_hand hidden" not in run.export("talk.TextGrid")[0].read_text("utf-8")
    run.undo()
    assert set(seen(run)) == {"1", str(5 - ignored)}


@pytest.mark.parametrize("named", [2, 3])
@pytest.mark.parametrize("order", [(2, 3), (3, 2)])
def test_a_merge_keeps_the_one_name_and_refuses_to_drop_a_second(run, named, order):
    run.split(2, 90)
    run.name(named, "Ben")
    run.name(5 - named, "Cy")
    with pytest.raises(HandspanError, match="both have a name"):
        run.merge(*order)
    run.name("Cy", str(5 - named))
    run.merge(*order)
    assert seen(run) == {"1": (0, 179), "Ben": (0, 179)}


def test_a_name_stays_with_what_is_left_and_a_split_that_leaves_nothing_is_refused(run):
    run.name(2, "Ben")
    with pytest.raises(HandspanError, match="all of them would be split off"):
        run.split("Ben", 0)
    run.split("Ben", 0, until=119)
    assert seen(run) == seen(solve_again(run)) == {"1": (0, 179), "3": (0, 119), "Ben": (120, 179)}


def test_a_split_from_an_earlier_format_keeps_its_meaning(run):
    run.ignore(2)
    run.split(2, 90)
    assert seen(as_given_early(run)) == {"1": (0, 179), "3": (90, 179)}


@pytest.mark.parametrize("seed", range(3))
def test_no_history_of_splits_and_merges_exports_an_ignored_frame_or_loses_a_name(run, seed):
    chance = random.Random(seed)
    run.name(2, "Ben")
    run.split(2, 60, until=119)
    run.ignore(3)
    for _ in range(15):
        people = run.people.number.tolist()[1:]
        with suppress(HandspanError), warnings.catch_warnings(action="ignore"):
            if chance.random() < 0.6:
                run.split(chance.choice(people), chance.randrange(180))
            else:
                run.merge(chance.choice(people), chance.choice(people))
        assert run.table().query("person != '1' and 60 <= frame < 120").empty
        assert "Ben" in set(run.people.person)


def missing(run, gone, change=lambda rows: None):
    """The run without Ben on some frames, and where his face was on each."""
    faces, opened = part(run.table(), "2", "face")[["x", "y"]], internals(run)
    tracks = opened.corrected.tracks
    for block in tracks.blocks:
        rows = tracks.block(block).copy()
        rows = rows[(rows["person"] != 2) | (rows["frame"] < gone.start) | (rows["frame"] >= gone.stop)]
        change(rows)
        opened.file.put_block(opened.facts["solved"], block, rows)
    people = [[person, opened.facts["people"][0][1]] for person in range(1, rows["person"].max() + 1)]
    opened.file.set_facts(people=people)
    return handspan.open(run.path), faces


def doubts(run):
    return [asked for asked in run.questions() if asked.reason == "same_person"]


def moved_by(pixels):
    def change(rows):
        rows["centre"][rows["person"] == 2] += (pixels, 0)

    return change


@pytest.mark.parametrize(("gone", "frame"), [(range(60), 30), (range(120, 180), 150), (range(60, 120), 90)])
def test_a_face_clicked_before_or_after_its_own_track_is_that_person(run, gone, frame):
    run, faces = missing(run, gone)
    tracked = part(run.table(), "2", "face")
    run.name(2, "Ben")
    run.answer(frame, part="face", **faces.loc[frame])
    found = part(table := run.table(), "Ben", "face")
    assert (seen(run), doubts(run)) == ({"1": (0, 179), "Ben": (0, 179)}, [])
    assert (found[["x", "y"]] - faces).abs().max(axis=None) < 10
    assert found.drop(columns="person").loc[tracked.index].equals(tracked.drop(columns="person"))
    assert solve_again(run).table().equals(table)


def test_a_face_that_runs_into_someone_ignored_is_ignored(run):
    run, faces = missing(run, range(60))
    run.ignore(2)
    run.answer(30, part="face", **faces.loc[30])
    assert set(seen(run)) == {"1"}


@pytest.mark.parametrize("same", [True, False])
def test_a_track_that_begins_just_off_the_path_is_asked_about(run, same):
    run, faces = missing(run, range(60), moved_by(56))
    run.answer(10, part="face", **faces.loc[10])
    (question,) = doubts(run)
    assert (question.person, question.other_person, seen(run)["3"]) == ("3", "2", (0, 59))
    assert doubts(handspan.open(run.path)) == [question]
    internals(run).add_answers(lambda maker: [maker.same_person(question, same)])
    assert (seen(run)["2"], doubts(run)) == ((0 if same else 60, 179), [])


def test_someone_who_enters_beside_a_clicked_face_is_someone_else(run):
    run, faces = missing(run, range(60), moved_by(200))
    run.answer(30, part="face", **faces.loc[30])
    assert (seen(run), doubts(run)) == ({"1": (0, 179), "2": (60, 179), "3": (0, 179)}, [])


def test_a_face_added_right_beside_another_leaves_that_one_alone(run):
    run, faces = missing(run, range(0), moved_by(66))
    before = part(run.table(), "2", "face")
    run.answer(30, part="face", **faces.loc[30])
    assert (seen(run)["3"], doubts(run)) == ((0, 179), [])
    assert part(run.table(), "2", "face").equals(before)


def test_a_face_between_two_tracks_joins_the_nearer_and_asks_about_the_other(run):
    def as_another(rows):
        rows["person"][(rows["person"] == 2) & (rows["frame"] >= 120)] = 3

    run, faces = missing(run, range(60, 120), as_another)
    run.answer(70, part="face", **faces.loc[70])
    assert seen(run) == {"1": (0, 179), "2": (0, 119), "3": (120, 179)}
    assert [(asked.person, asked.other_person) for asked in doubts(run)] == [("2", "3")]


def test_a_face_added_under_an_earlier_format_stays_someone_new(run):
    run, faces = missing(run, range(60))
    run.answer(30, part="face", **faces.loc[30])
    assert set(seen(as_given_early(run))) == {"1", "2", "3"}
