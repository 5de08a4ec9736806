import gzip
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import handspan
from handspan.demo.looks import simulated_gaze, write_gaze
from handspan.demo.scene import Moment, Scene, glide
from handspan.demo.walkthrough import conversation
from handspan.evaluation import audit
from handspan.eyetrackers.recording import samples_of
from handspan.measures.gaze.analysis import gaze_of
from handspan.measures.gaze.looks import Looks
from handspan.measures.gaze.samples import Samples
from handspan.measures.gaze.targets import label, unlabelled
from handspan.model.gaze import SPAN, Gaze, Lens, Target
from handspan.model.tracks import Part, State, blank_rows, names
from handspan.run import internals
from tests.helpers import ROOT, lose_hand, tamper
from tests.tracking.scripts import alone, person


def figure(number, face, width, left, right=None):
    rows = np.concatenate([blank_rows(np.array([0]), number, part) for part in Part])
    rows["centre"] = [face, np.add(face, (0, 2.6 * width)), left, right or (np.nan, np.nan)]
    rows["axes"], rows["angle"] = np.multiply(width, [(0.67, 0.5), (1.8, 1.1), (0.5, 0.35), (0.5, 0.35)]), 90
    rows["state"][: 3 + bool(right)] = State.VISIBLE
    return rows


def target(point, *figures, lens=None, margin=0.35, unit="faces"):
    (found,) = next(label(np.array([point], np.float32), np.array([0]), np.concatenate(figures), lens, [margin], unit))
    return int(found["person"]), names(Target)[found["target"]], found


@pytest.mark.parametrize(
    ("point", "left", "right", "expected"),
    [
        ((500, 400), (500, 400), None, (1, "left_hand")),  # in front of the torso
        ((550, 400), (500, 400), None, (1, "left_hand")),  # and just beside that, within the margin
        ((500, 520), (500, 400), None, (1, "torso")),
        ((500, 200), (505, 205), None, (1, "left_hand")),  # covering the face
        ((500, 290), (500, 290), None, (1, "ambiguous")),  # on the chin
        ((500, 170), (500, 290), None, (1, "face")),
        ((500, 400), (470, 400), (530, 400), (1, "ambiguous")),  # between clasped hands
        ((465, 400), (470, 400), (530, 400), (1, "left_hand")),
        ((584, 200), (500, 400), None, (1, "face")),
        ((586, 200), (500, 400), None, (-1, "background")),
    ],
)
def test_depth_order_ties_and_the_margin(point, left, right, expected):
    assert target(point, figure(1, (500, 200), 100, left, right))[:2] == expected


def test_arms_and_legs_are_body_and_beside_them_is_background(talk):
    ada = conversation(0.1).in_view()["1"]
    points = [ada.to_pixels(ada.arm(1)[1] - (0.15, 0)), ada.to_pixels((0.55, 6.2)), ada.to_pixels((-3, 3))]
    rows = [f"{n / 100},{x},{y}" for n, (x, y) in enumerate(np.repeat(points, 5, axis=0))]
    Path("limbs.csv").write_text("\n".join(["time_s,x,y", *rows]))
    run = handspan.open("talk.handspan")
    run.gaze("limbs.csv", margin="0faces")
    found = run.table("gaze")[["person", "target"]].fillna("").values.tolist()
    assert found[2::5] == [["1", "body"], ["1", "body"], ["", "background"]]
    run.ignore(1)
    assert set(run.table("gaze").target) == {"background"}


def test_someone_nearer_covers_someone_behind():
    near, far = figure(1, (500, 100), 100, (900, 900)), figure(2, (520, 380), 40, (900, 100))
    assert target((520, 380), near, far)[:2] == (1, "torso")


def test_a_hidden_hand_draws_no_gaze():
    rows = figure(1, (500, 200), 100, (800, 400))
    rows["state"][Part.LEFT_HAND] = State.HIDDEN
    assert target((800, 400), rows)[1] == "background"


def test_degrees_are_angles_between_rays_and_not_pixels():
    lens = Lens.plain(500, (1000, 400))
    for x, expected in ((450, "background"), (950, "face")):
        _, name, found = target((x + 75, 200), figure(1, (x, 200), 100, (0, 0)), lens=lens, margin=2, unit="deg")
        assert name == expected
        assert found["distance_faces"] == pytest.approx(0.25, abs=1e-3)
        assert found["distance_deg"] == pytest.approx(
            np.degrees(np.diff(np.arctan([x / 500 - 0.9, x / 500 - 0.85])))[0], abs=0.01
        )


def test_the_measures_of_a_known_script(looked):
    summary = looked.table("gaze_summary").fillna({"person": ""}).set_index(["person", "target"])
    assert summary.gaze_s[summary.gaze_s > 0].round(2).to_dict() == {
        ("1", "face"): 4.05,
        ("1", "left_hand"): 0.4,
        ("2", "face"): 0.5,
        ("2", "left_hand"): 0.9,
        ("", "missing"): 0.15,
    }
    assert summary.share_of_valid.sum() == pytest.approx(1, abs=1e-3)
    assert summary.loc["1", "face"].dwell_count == 2  # the blink does not end a visit
    assert summary.loc["2", "face"].first_fixation_s == pytest.approx(2.9, abs=0.03)
    moves = looked.table("gaze_transitions")
    assert moves["count"].sum() == len(looked.table("dwells")) - 1 == 4
    assert len(moves.query("from_target == 'face' and to_target == 'left_hand'")) == 2
    looked.gaze(offset=(48, 0))
    shares = looked.table("gaze_margins").query("target == 'background'").set_index("margin").share_of_valid
    assert shares.is_monotonic_decreasing
    assert shares[0] > 0.7 > 0.05 > shares[0.7]


def test_every_table_follows_answers(looked):
    fixation = looked.table("fixations").query("person == '2' and target == 'face'").iloc[0]
    looked.answer_fixation(fixation.fixation, "torso", "1")
    looked.name(1, "Ada")
    looked.gaze(shift=0.2)
    corrected = looked.table("fixations").query("source == 'answer'")
    assert corrected[["person", "target"]].values.tolist() == [["Ada", "torso"]]
    assert corrected.start_s.item() == pytest.approx(fixation.start_s + 0.2)
    assert looked.table("gaze_summary").query("target == 'torso'").dwell_s.sum() == pytest.approx(fixation.duration_s)
    looked.ignore(2)
    assert set(looked.table("gaze").person.dropna()) == {"Ada"}
    looked.undo(3)
    looked.gaze(shift=0)
    looked.answer(110, 2, "left_hand", "hidden")
    assert set(looked.table("gaze").query("frame == 110").target) == {"background"}


def test_slow_gaze_with_a_hole_is_matched_by_time(looked):
    times = np.array([t for t in np.arange(0, 6, 0.2) if not 1.9 < t < 2.9])
    write_gaze(Path("slow.csv"), np.column_stack([times, 0 * times + 900, 0 * times + 20]))
    looked.gaze("slow.csv")
    assert (looked.table("gaze").frame == (times * 30).round()).all()
    seconds = looked.table("gaze_summary").set_index("target").gaze_s
    assert (seconds["missing"], seconds["background"]) == pytest.approx((1, 5))
    assert len(looked.table("dwells")) == 2
    assert set(gaze_of(internals(looked).corrected).marks(range(60, 85))) == set()


def test_a_look_stays_one_fixation_while_the_head_turns(stage, tmp_path):
    def script(t):
        return Moment({"1": person()}, camera=glide(t, (0.4, (-130, 0)), (0.9, (130, 10)), (1.4, (-60, 0))))

    run = stage(script, 2.4)
    write_gaze(tmp_path / "gaze.csv", simulated_gaze(Scene(script, 2.4), [(0, "1", "face"), (1.8, "1", "left_hand")]))
    run.gaze(tmp_path / "gaze.csv")
    fixations = run.table("fixations")
    assert list(fixations.target) == ["face", "left_hand"]
    assert fixations.duration_s[0] > 1.7


def test_a_hand_on_the_chin_is_ambiguous(stage, tmp_path):
    def script(t):
        return alone(left=glide(t, (0, (1.4, 2)), (0.7, (0.25, 1.35))))

    run = stage(script, 2)
    write_gaze(tmp_path / "gaze.csv", simulated_gaze(Scene(script, 2), [(0, "1", "left_hand")]))
    run.gaze(tmp_path / "gaze.csv")
    late = run.table("gaze").query("time_s > 1")
    assert set(late.target) == {"ambiguous"}
    assert {*late.nearest, *late.runner_up} == {"face", "left_hand"}


def test_questions_that_could_change_a_gaze_label_come_first(looked):
    tamper("talk.handspan", lose_hand(1, Part.RIGHT_HAND, 0, 55))
    run = tamper("talk.handspan", lose_hand(2, Part.LEFT_HAND, 105, 125))
    first, *rest = run.questions()
    assert (first.person, first.part) == ("2", "left_hand")
    assert first.gaze_s > 0.3
    assert max(asked.gain for asked in rest) > first.gain


def test_the_audit_covers_gaze(looked):
    for _ in range(12):
        frame = audit.next_frame(internals(looked))
        audit.record(internals(looked), frame, [], audit.gaze_point(internals(looked), frame) and "face")
    said = internals(looked).corrected.journal.gaze_audits()
    right = sum(not (102 <= frame < 129 or frame >= 168) for frame in said)
    assert 0 < right < len(said)
    assert f"face {right} of {len(said)}" in looked.info()


def test_a_format_1_run_is_read_unchanged_and_takes_gaze(tmp_path):
    path, old = tmp_path / "old.handspan", gzip.decompress((ROOT / "tests/runs/format-1.handspan.gz").read_bytes())
    path.write_bytes(old)
    run = handspan.open(path)
    before = run.table(), run.table("answers"), run.info().split("\naudit")[1][:80]
    assert len(run.table("gesture_summary")) == 6
    assert path.read_bytes() == old
    write_gaze(tmp_path / "gaze.csv", np.array([(t / 50, 295, 105) for t in range(50)]))
    run.gaze(tmp_path / "gaze.csv")
    run = handspan.open(path)
    assert set(run.table("gaze").person) == {"Ada"}
    assert run.table().equals(before[0])
    assert run.table("answers").equals(before[1])
    assert before[2] in run.info()


@given(st.lists(st.tuples(st.integers(1, 40), st.sampled_from(Target), st.booleans()), min_size=1, max_size=30))
def test_dwells_never_overlap_and_all_time_is_accounted_for(runs):
    targets = np.repeat([run[1] for run in runs], [run[0] for run in runs])
    steps = np.concatenate([[0.3 if hole else 0.01, *[0.01] * (count - 1)] for count, _, hole in runs])
    times, frames = np.cumsum(steps), np.arange(round(30 * steps.sum()) + 2)
    gaze = Gaze(samples_of(times, np.ones((len(times), 2))), frames / 30, np.zeros(0, SPAN), "", None, [], [])
    labels = unlabelled(len(times), Target.MISSING)
    labels["target"], labels["person"] = targets, np.where(targets < len(Part), 1, -1)
    samples = Samples(gaze, frames / 30, range(len(frames)), frames, (9, 9))
    looks = Looks(samples, labels, (np.array([0]), np.array([len(times)])))
    dwells, summary = looks.dwells, looks.summary(*[Counter()] * 2)
    assert (dwells["duration_s"] > 0).all()
    assert (dwells["start_s"][1:] >= dwells["end_s"][:-1] - 1e-9).all()
    assert Target.MISSING not in dwells["target"]
    assert summary["gaze_s"].sum() == pytest.approx(samples.total_s)
