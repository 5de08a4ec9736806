import shutil
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

import handspan
from handspan.demo.scene import Moment, Scene
from handspan.formats.elan.reading import Eaf
from handspan.model.spans import Span
from handspan.model.tiers import in_ms
from tests.coding.eaf import coded, edit, tiers_in
from tests.helpers import cli, encode, refusal
from tests.tracking.scripts import CLEO, person

NAME = 'Zoë <b>&"x",'


def check_as_elan_would(path):
    root = etree.parse(path).getroot()
    ids = root.xpath("//@ANNOTATION_ID | //@TIME_SLOT_ID")
    assert len(ids) == len(set(ids))
    last = root.xpath("number(HEADER/PROPERTY[@NAME='lastUsedAnnotationId'])")
    assert last == max(int(name[1:]) for name in root.xpath("//@ANNOTATION_ID"))
    assert set(root.xpath("TIER/@LINGUISTIC_TYPE_REF")) <= set(root.xpath("LINGUISTIC_TYPE/@LINGUISTIC_TYPE_ID"))
    assert not root.xpath("CONTROLLED_VOCABULARY[CV_ENTRY_ML and not(DESCRIPTION)]")
    assert all(value.isdecimal() for value in root.xpath("//@TIME_VALUE"))
    tiers = tiers_in(path)
    for tier in root.xpath("TIER[@ANNOTATOR='Handspan']"):
        spans = tiers[tier.get("TIER_ID")]
        assert all(start < end for start, end, _ in spans)
        assert all(a[1] <= b[0] for a, b in pairwise(spans))
        if parent := tier.get("PARENT_REF"):
            assert all(any(a <= start and end <= b for a, b, _ in tiers[parent]) for start, end, _ in spans)
    return tiers


def test_the_export_is_sound_and_says_what_the_tables_say(looked):
    looked.name(1, NAME)
    looked.export("talk.eaf", format="elan")
    tiers = check_as_elan_would("talk.eaf")
    wave = looked.table("gestures").query("person == '2' and hand == 'left_hand'").iloc[0]
    assert tiers["2 left gestures"] == [(round(1000 * wave.start_s), round(1000 * wave.end_s), "gesture")]
    assert tiers[f"{NAME} right visibility"] == [(0, 6000, "visible")]
    assert tiers["2 facing"] == [(0, 6000, "front")]
    assert tiers["gaze"][:3] == [(0, 2900, f"{NAME} face"), (2900, 3400, "2 face"), (3400, 4300, "2 left_hand")]
    root, tracks = etree.parse("talk.eaf").getroot(), etree.parse("talk_tsconf.xml").getroot()
    times = [int(value) for value in root.xpath("//@TIME_VALUE")]
    assert times == sorted(times)
    assert tracks[0].get("source-url") == root.xpath("string(//*[@MIME_TYPE='text/plain']/@LINK_URL)")
    speeds = pd.read_csv("talk_speed.csv")
    assert speeds.columns[0].startswith("#")
    assert len(speeds.columns) == 1 + len(tracks.xpath("//track")) == 5
    assert speeds["2 left speed"].max() == pytest.approx(wave.peak_speed, rel=0.05)


def test_it_validates_against_the_schema(looked, shared):
    schema = etree.XMLSchema(etree.parse(shared / "samples/elan/schema/EAFv3.0.xsd"))
    looked.answer(50, 1, "left_hand", "hidden")
    looked.export("new.eaf")
    looked.export("added.eaf", into=shared / "samples/elan/attention_tiers_v3.0.eaf", other_media=True)
    for name in ("new.eaf", "added.eaf"):
        schema.assertValid(etree.parse(name))


@pytest.mark.parametrize(
    "name",
    ["samples/elan/gesture_phases_v2.3.eaf", "samples/elan/attention_tiers_v3.0.eaf", "data/gestures/trial-20.eaf"],
)
def test_real_files_keep_all_that_they_held(looked, shared, name):
    looked.export("added.eaf", into=shared / name, other_media=True)
    before, after = Eaf(shared / name), Eaf(Path("added.eaf"))
    assert sum(map(len, before.tiers.values())) > 10
    assert {tier: after.tiers[tier] for tier in before.tiers} == before.tiers
    assert after.root.get("FORMAT") == before.root.get("FORMAT")
    assert len(after.tiers["2 left gestures"]) == 1


def test_tiers_are_added_without_disturbing_the_user_s(looked):
    mine = {"speech": [(100, 900, "héllo")], "gaze": [(0, 50, "my own")]}
    original = coded("mine.eaf", mine, origin=1000).read_bytes()
    Path("out").mkdir()
    assert (
        cli("export", "talk.handspan", "--format", "elan", "--into", "mine.eaf", "-o", "out/both.eaf").returncode == 0
    )
    tiers = check_as_elan_would("out/both.eaf")
    assert {name: tiers[name] for name in mine} == mine
    assert tiers["gaze (2)"][:2] == [(0, 1900, "1 face"), (1900, 2400, "2 face")]
    assert 'RELATIVE_MEDIA_URL="../talk.mp4"' in Path("out/both.eaf").read_text()
    assert "<!-- mine -->" in Path("out/both.eaf").read_text()
    assert looked.import_elan("out/both.eaf") == 0
    edit("out/both.eaf", "2 left gestures", [(2000, 3000, "gesture")])
    looked.import_elan("out/both.eaf")
    assert looked.table("gestures").query("source == 'answer'")[["start_s", "end_s"]].values.tolist() == [[3, 4]]
    assert "is an input" in refusal("export", "talk.handspan", "--into", "mine.eaf", "-o", "mine.eaf", "--force")
    assert Path("mine.eaf").read_bytes() == original


def test_only_edits_come_back_and_only_once(looked):
    looked.export("talk.eaf")
    exported = tiers_in("talk.eaf")
    looked.answer_gesture(1, "right_hand", 0, 6, made=False)  # given after the export, and to be kept
    looked.name(2, "Ben")
    edit("talk.eaf", "2 left gestures", [(500, 900, "gesture"), (2600, 5000, "gesture")])
    edit("talk.eaf", "2 left phases", [(2600, 3000, "Preparation"), (3000, 5000, "hold")])
    edit("talk.eaf", "1 left visibility", [(0, 1000, "visible"), (1000, 1500, "hidden"), (1500, 6000, "visible")])
    edit("talk.eaf", "gaze", [(0, 2900, "2 torso"), *exported["gaze"][1:]])
    assert "Answers saved" in cli("import", "talk.handspan", "talk.eaf", "--author", "coder").stdout
    looked.export("again.eaf")
    tiers = tiers_in("again.eaf")
    assert tiers["Ben left gestures"] == [(500, 900, "gesture"), (2600, 5000, "gesture")]
    assert {label for start, _, label in tiers["Ben left phases"] if start >= 3000} == {"hold"}
    assert tiers["1 left visibility"][1] == (1000, 1500, "hidden")
    assert tiers["gaze"][0] == (0, 2900, "Ben torso")
    assert tiers["1 right gestures"] == []
    assert set(looked.table("gaze").query("1.92 < time_s < 2.02").target) == {"missing"}
    assert looked.import_elan("talk.eaf") == 0
    edit("talk.eaf", "1 left visibility", exported["1 left visibility"])
    assert looked.import_elan("talk.eaf") == 1
    assert set(looked.table().state) == {"visible"}
    looked.undo(2)
    assert set(looked.table("answers").author) == {"tester"}


def test_times_are_right_on_variable_rate_video_that_starts_late(tmp_path, models):
    times = 0.4 + np.concatenate([np.arange(20) / 30, 2.7 + np.arange(20) / 15])
    second = {"2": person(look=CLEO, face=(700, 105))}
    scene = Scene(lambda t: Moment({"1": person(face=(300, 105))} | (second if t > 3.4 else {})), 1)
    video = encode(tmp_path / "late.mp4", [scene.image(t) for t in times], times)
    handspan.track(video, tmp_path / "late.handspan").export(tmp_path / "late.eaf")
    tiers = tiers_in(tmp_path / "late.eaf")
    assert tiers["1 right visibility"][0][0] == 400
    assert tiers["2 facing"][0][0] == pytest.approx(1000 * times[times > 3.4][0], abs=1)


def test_a_moved_folder_keeps_its_links(talk):
    folder = Path("étude 1")
    (folder / "vidéo s").mkdir(parents=True)
    shutil.move("talk.mp4", folder / "vidéo s")
    handspan.open("talk.handspan", video=folder / "vidéo s/talk.mp4").export(folder / "mon talk.eaf")
    moved = folder.rename("ailleurs")
    links = etree.parse(moved / "mon talk.eaf").xpath("//@RELATIVE_MEDIA_URL | //@RELATIVE_LINK_URL")
    assert links[0] == "./vidéo s/talk.mp4"
    assert [(moved / link).exists() for link in links] == [True] * 2


@pytest.mark.parametrize("folder", ["étude", "study #2", "100%20"])
def test_speeds_are_linked_in_a_form_that_elan_reads_from_any_folder(looked, folder):
    looked.export(Path(folder).mkdir() or f"{folder}/talk.eaf")
    assert etree.parse(f"{folder}/talk.eaf").xpath("//@RELATIVE_LINK_URL") == ["./talk_speed.xml"]
    assert Path(folder, "talk_speed.xml").read_text().splitlines()[1].startswith("<TIMESERIES")  # how ELAN knows it
    series, speeds = etree.parse(f"{folder}/talk_speed.xml").getroot(), pd.read_csv(f"{folder}/talk_speed.csv")
    assert series.get("columns") == "1_left_speed 1_right_speed 2_left_speed 2_right_speed"
    rows = [[int(item.get("t")) / 1000, *(float(value.text) for value in item)] for item in series]
    assert np.allclose(rows, speeds, atol=1e-3, equal_nan=True)


def test_a_namesake_beside_the_export_does_not_take_the_video_s_place(looked):
    Path("out").mkdir()
    Path("out/talk.mp4").write_text("another")
    looked.export("out/a.eaf")
    assert Path(etree.parse("out/a.eaf").xpath("string(//@MEDIA_URL)").removeprefix("file://")).samefile("talk.mp4")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:900], "malformed"),
        (lambda text: text.replace('TIME_SLOT_ID="ts1"', 'TIME_SLOT_ID="gone"'), "time slot 'ts1', which it lacks"),
        (lambda text: text.replace('TIME_VALUE="0"', 'TIME_VALUE="soon"'), "no time in milliseconds"),
        (
            lambda text: text.replace("?>", '?><!DOCTYPE a [<!ENTITY e SYSTEM "talk.gaze.csv">]>').replace(
                ">visible<", ">&e;<"
            ),
            "entities",
        ),
        (lambda text: text.replace("<TIME_ORDER>", "<TIME_ORDER>" + "<a>" * 9999), "malformed"),
        (lambda text: text.replace("talk.mp4", "other.mp4"), "other media (other.mp4)"),
        (lambda text: text.replace(">2 face</ANN", ">9 face</ANN"), "tier 'gaze' at 2.900 s: There is no person 9"),
        (lambda text: text.replace(">visible</ANN", ">seen</ANN"), "'seen' is unknown"),
    ],
)
def test_a_bad_file_is_named_and_nothing_changes(looked, change, cause):
    looked.export("talk.eaf")
    Path("bad.eaf").write_text(text := change(Path("talk.eaf").read_text()))
    before = looked.path.read_bytes()
    assert cause in refusal("import", "talk.handspan", "bad.eaf")
    assert (looked.path.read_bytes(), Path("bad.eaf").read_text()) == (before, text)


def test_a_file_for_other_media_gets_no_tiers(looked):
    coded("theirs.eaf", {"speech": []}, media="interview.mp4")
    assert "other media (interview.mp4)" in refusal("export", "talk.handspan", "--into", "theirs.eaf", "-o", "new.eaf")
    assert not list(Path().glob("new*"))


@given(st.lists(st.floats(-1, 3), max_size=20), st.floats(-1, 1))
def test_rounding_leaves_no_empty_negative_or_overlapping_annotation(times, shift_s):
    rounded = in_ms([Span(a, b) for a, b in pairwise(sorted(times))], shift_s, 0, 2500)
    edges = [edge for span in rounded for edge in span[:2]]
    assert all(span.start < span.end for span in rounded)
    assert [0, *edges, 2500] == sorted([0, *edges, 2500])
