import inspect
import subprocess
import sys

import lxml.html
import numpy as np
import pytest

import handspan
from handspan.run import internals
from tests.helpers import lose_hand, part, refusal, tamper


def test_people_have_a_row_each_and_follow_answers(talk):
    run = tamper("talk.handspan", lose_hand(1, 2, 0, 45))
    run.name(1, "Ada")
    run.ignore(2)
    people = run.people
    assert people[["person", "number", "ignored", "frames"]].values.tolist() == [
        ["Ada", 1, False, 180],
        ["2", 2, True, 180],
    ]
    assert people.left_hand_visible[0] == pytest.approx(
        (part(run.table(), "Ada", "left_hand").state == "visible").mean(), abs=1e-4
    )
    assert people.left_hand_visible[0] <= 0.75 < people.right_hand_visible[0]


def test_tables_lists_exactly_those_that_the_run_can_give(talk):
    run = handspan.open("talk.handspan")
    without_gaze = run.tables
    run.gaze("talk.gaze.csv")
    assert set(run.tables) - set(without_gaze) == {name for name in run.tables if "gaze" in name} | {
        "fixations",
        "dwells",
    }
    assert all(len(run.table(name).columns) for name in run.tables)
    with pytest.raises(handspan.HandspanError, match="Did you mean gestures"):
        run.table("Gesture")


def test_the_summary_is_a_table_in_which_names_stay_text(looked):
    looked.name(1, "<script>$x$</script>")
    page = lxml.html.fromstring(looked._repr_html_())
    assert not page.xpath("//script")
    rows = [[cell.text for cell in row] for row in page.xpath("//tr")]
    assert ["<script>$x$</script>", "100%", "100%"] in [row[:3] for row in rows]
    assert "180 of 180 frames" in page.text_content()
    assert "Gaze from plain table" in page.text_content()


def test_internals_are_not_on_a_run(looked):
    assert not {"say", "rest", "ledger", "catch_up", "corrected", "file", "facts", "add_answers"} & set(dir(looked))
    with pytest.raises(ValueError, match="read-only"):
        looked.times[0] = 9


def test_a_dataset_is_what_movement_takes_and_holds_the_tracks(talk):
    from movement.kinematics import compute_speed
    from movement.validators.datasets import ValidPosesInputs

    run = tamper("talk.handspan", lose_hand(2, 3, 50, 60))
    run.name(2, "Ben")
    poses, hand = run.to_xarray(), part(run.table(), "Ben", "right_hand")
    renamed = poses.rename(keypoints="keypoint", individuals="individual")  # as the manual says to
    ValidPosesInputs.validate(renamed)
    assert renamed.position.dims == ValidPosesInputs.DIM_NAMES
    assert (poses.fps, poses.time_unit, poses.individuals.values.tolist()) == (30, "seconds", ["1", "Ben"])
    assert poses.time.values == pytest.approx(hand.time_s, abs=1e-6)
    own, is_visible = poses.sel(individuals="Ben", keypoints="right_hand"), (hand.state == "visible").to_numpy()
    assert not is_visible[50:60].any()
    assert np.isnan(own.position[~is_visible]).all()
    assert own.position.values[is_visible] == pytest.approx(hand[["x", "y"]][is_visible].to_numpy(), abs=0.01)
    assert own.confidence.values[is_visible] == pytest.approx(hand.confidence[is_visible], abs=1e-3)
    moved = np.hypot(*(hand.loc[151, ["x", "y"]] - hand.loc[149, ["x", "y"]]))
    assert float(compute_speed(own.position)[150]) == pytest.approx(moved * 15, abs=0.5)


def test_a_dataset_of_landmarks_holds_that_table(looked):
    looked.ignore(1)
    poses, table = looked.to_xarray("landmarks"), looked.table("landmarks")
    assert poses.position.shape == (180, 2, 67, 1)
    assert int(poses.position.sel(space="x").count()) == len(table)
    row = table.query("frame == 100 and name == 'left_hand_index_tip'").iloc[0]
    assert poses.position[100].sel(keypoints=row["name"]).values[:, 0] == pytest.approx([row.x, row.y], abs=0.01)


def test_a_mistyped_keyword_gets_a_suggestion(looked):
    with pytest.raises(handspan.HandspanError, match=r"track\(\) has no keyword dens\. Did you mean dense\?"):
        handspan.track("talk.mp4", dens=True)
    for call, meant in (
        (lambda: looked.gaze(shfit=1), "shift"),
        (lambda: looked.export("a.csv", fromat="coco"), "format"),
        (lambda: handspan.batch("talk.mp4", "out", mirored=True), "mirrored"),
        (lambda: handspan.Tracker(mirored=True), "mirrored"),
    ):
        with pytest.raises(TypeError, match=f"Did you mean {meant}"):
            call()
    assert inspect.signature(handspan.track).parameters["dense"].default is False
    assert "dense: run the networks on every frame" in handspan.track.__doc__


def test_errors_name_keywords_in_python_and_flags_on_the_command_line(talk):
    with pytest.raises(handspan.HandspanError, match=r"talk\.gaze\.csv: the file exists.* give force=True to"):
        handspan.open("talk.handspan").export("talk.gaze.csv")
    assert "give --force to" in refusal("export", "talk.handspan", "-o", "talk.gaze.csv")
    with pytest.raises(handspan.HandspanError, match="method='skn' is unknown"):
        handspan.track("talk.mp4", method="skn")
    assert "--method skn is unknown" in refusal("track", "talk.mp4", "--method", "skn")


def test_matplotlib_and_xarray_are_loaded_only_when_needed(looked):
    code = "import sys, handspan; run = handspan.open('talk.handspan'); run.table('gestures'); run._repr_html_(); "
    loaded = subprocess.check_output([sys.executable, "-c", code + "print(*sys.modules)"], text=True).split()
    assert "pandas" in loaded
    assert not {"matplotlib", "xarray"} & set(loaded)


def test_a_run_lists_the_parameters_that_it_was_solved_with(looked):
    stored = internals(looked).facts["solving_parameters"]
    topic = next(iter(stored))
    name = next(iter(stored[topic]))
    internals(looked).file.set_facts(solving_parameters=stored | {topic: stored[topic] | {name: 123.5}})
    listed = handspan.open("talk.handspan").parameters.set_index(["stage", "topic", "name"])
    assert listed.value["solving", topic, name] == 123.5
    assert listed.meaning.notna().all()
    assert {"solving", "answering", "gaze", "gestures"} <= set(listed.index.get_level_values("stage"))
