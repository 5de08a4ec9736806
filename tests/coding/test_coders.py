"""Edits that come back from ELAN: from several coders, on renamed tiers, and about people with similar names."""

import shutil
from pathlib import Path

import pytest
from lxml import etree

import handspan
from tests.coding.eaf import edit, tiers_in
from tests.helpers import cli, refusal, tamper

HIDDEN = [(0, 6000, "hidden")]


@pytest.fixture
def exported(looked):
    looked.export("talk.eaf")
    return looked


def copy_with(path, tiers):
    shutil.copy("talk.eaf", path)
    for name, annotations in tiers.items():
        edit(path, name, annotations)
    return path


def rename(path, name, new_name, **attributes):
    tree = etree.parse(path)
    tree.xpath("TIER[@TIER_ID=$name]", name=name)[0].attrib.update({"TIER_ID": new_name, **attributes})
    tree.write(path, encoding="UTF-8")


def tiers_of(run):
    run.export("now.eaf", force=True)
    return tiers_in("now.eaf")


@pytest.mark.parametrize("second", ["b.eaf", "a.eaf"], ids=["another name", "the same name"])
def test_a_second_coder_undoes_nothing_of_the_first(exported, second):
    first = {"1 right visibility": HIDDEN, "2 left gestures": [(500, 900, "gesture")]}
    exported.import_elan(copy_with("a.eaf", first))
    assert exported.import_elan(copy_with(second, {"2 right visibility": HIDDEN})) == 1
    with pytest.warns(UserWarning, match="Those stand"):
        assert exported.import_elan(second) == exported.import_elan(copy_with(second, first)) == 0
    tiers = tiers_of(exported)
    assert {name: tiers[name] for name in first} == first
    assert tiers["2 right visibility"] == HIDDEN


def test_two_coders_share_a_tier_and_the_later_wins_where_they_differ(exported):
    (wave,) = tiers_in("talk.eaf")["2 left gestures"]
    early, late = [(0, 1000, "hidden"), (1000, 6000, "visible")], [(0, 5000, "visible"), (5000, 6000, "outside")]
    exported.import_elan(copy_with("a.eaf", {"1 left visibility": early, "2 left gestures": [(1000, *wave[1:])]}))
    with pytest.warns(UserWarning, match="replace some from another copy, first on tier '2 left gestures'"):
        exported.import_elan(copy_with("b.eaf", {"1 left visibility": late, "2 left gestures": [(3000, *wave[1:])]}))
    tiers = tiers_of(exported)
    assert tiers["1 left visibility"] == [early[0], (1000, 5000, "visible"), late[1]]
    assert tiers["2 left gestures"] == [(3000, *wave[1:])]
    with pytest.warns(UserWarning, match="Those stand"):
        assert exported.import_elan("b.eaf") == exported.import_elan("a.eaf") == 0


def test_two_authors_edit_one_tier_of_files_with_one_name(exported):
    early, late = [(0, 1000, "hidden"), (1000, 6000, "visible")], [(0, 5000, "visible"), (5000, 6000, "outside")]
    for author, tier in (("A", early), ("B", late)):
        handspan.open("talk.handspan", author=author).import_elan(copy_with("a.eaf", {"1 left visibility": tier}))
    assert tiers_of(exported)["1 left visibility"] == [early[0], (1000, 5000, "visible"), late[1]]


def test_a_renamed_file_repeats_nothing(exported):
    exported.import_elan(copy_with("a.eaf", {"1 right visibility": HIDDEN, "2 left gestures": []}))
    exported.answer_gesture(2, "left_hand", 3, 4)
    assert exported.import_elan(Path("a.eaf").rename("final.eaf")) == 0
    with pytest.warns(UserWarning, match="lacks edits imported from another copy"):
        assert exported.import_elan("talk.eaf") == 0


def test_edits_on_renamed_tiers_come_back(exported):
    tree = etree.parse("talk.eaf")
    tree.xpath("TIER[@TIER_ID='1 right visibility']//ANNOTATION_VALUE")[0].text = "hidden"
    tree.write("talk.eaf", encoding="UTF-8")
    rename("talk.eaf", "1 right visibility", "RH", PARTICIPANT="Ada")
    rename("talk.eaf", "1 left visibility", "LH")
    edit("talk.eaf", "2 left gestures", [(500, 900, "gesture")])
    rename("talk.eaf", "2 left gestures", "waves")
    exported.import_elan("talk.eaf")
    tiers = tiers_of(exported)
    assert (tiers["1 right visibility"], tiers["1 left visibility"]) == (HIDDEN, [(0, 6000, "visible")])
    assert tiers["2 left gestures"] == [(500, 900, "gesture")]


def test_renamed_tiers_that_cannot_be_told_apart_are_refused(exported):
    for side in ("left", "right"):
        edit("talk.eaf", f"1 {side} visibility", HIDDEN)
        rename("talk.eaf", f"1 {side} visibility", side[::-1])
    assert "'1 left visibility' is gone, and 'tfel' may be it" in refusal("import", "talk.handspan", "talk.eaf")


def test_edits_that_change_no_row_are_marked(talk):
    def unplace(rows):
        chosen = (rows["person"] == 1) & (rows["part"] == 2)
        rows["state"][chosen], rows["centre"][chosen] = 1, float("nan")

    run = tamper("talk.handspan", unplace)
    run.gaze("talk.gaze.csv")
    run.export("talk.eaf")
    edit("talk.eaf", "1 left visibility", [(0, 6000, "visible")])
    edit("talk.eaf", "1 left phases", [(0, 500, "stroke")])
    edit("talk.eaf", "2 right visibility", HIDDEN)
    edit("talk.eaf", "2 facing", [(0, 6000, "away")])
    said = cli("import", "talk.handspan", "talk.eaf").stderr
    assert "2 of 3 edits change nothing" in said
    assert "changes on '2 facing' cannot be imported" in said
    assert [str(why)[:14] for why in run.table("answers").unfit.dropna()] == ["the hand has n", "there is no ge"]


def test_people_whose_names_differ_only_by_a_space(looked):
    looked.name(1, "a_b")
    looked.name(2, "a b")
    looked.export("talk.eaf")
    edit("talk.eaf", "a b right visibility", HIDDEN)
    edit("talk.eaf", "gaze", [(0, 2900, "A B torso"), *tiers_in("talk.eaf")["gaze"][1:]])
    looked.import_elan("talk.eaf")
    assert handspan.open("talk.handspan").table("answers").person.tolist()[2:] == ["a b", "a b"]
    edit("talk.eaf", "gaze", [(0, 2900, "a-b face")])
    assert "could be 'a_b' or 'a b'" in refusal("import", "talk.handspan", "talk.eaf")
