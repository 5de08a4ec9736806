import numpy as np
import pytest
from matplotlib.figure import Figure

import handspan
from handspan.run import internals
from handspan.viz.plots.choosing import PLOTS
from tests.helpers import part


def labels_of(axes):
    return [label.get_text() for label in axes.get_yticklabels()]


def bars_in(axes, row, height):
    boxes = (path.get_extents() for bars in axes.collections for path in bars.get_paths())
    return sorted(
        (box.x0, box.x1) for box in boxes if np.allclose([box.y0, box.y1], [row - height / 2, row + height / 2])
    )


def test_the_timeline_shows_each_gesture_and_dwell_at_its_time(looked):
    axes = looked.plot().axes[0]
    gestures = looked.table("gestures").query("person == '2' and hand == 'left_hand'")
    dwells = looked.table("dwells").query("person == '1' and target == 'face'")
    for label, height, table in (("person 2, left hand", 0.36, gestures), ("gaze: person 1 face", 0.6, dwells)):
        assert len(table)
        drawn = bars_in(axes, labels_of(axes).index(label), height)
        assert np.array(drawn) == pytest.approx(table[["start_s", "end_s"]].to_numpy(), abs=1e-5)


def test_the_gaze_plot_shows_the_summary_s_shares(looked):
    axes = looked.plot("gaze").axes[0]
    drawn = dict(zip(labels_of(axes), (bar.get_width() for bar in axes.patches), strict=True))
    summary = looked.table("gaze_summary").set_index(["person", "target"]).share_of_valid
    assert drawn["person 2 left hand"] == pytest.approx(summary["2", "left_hand"], abs=1e-4)
    assert sum(drawn.values()) == pytest.approx(1)


def test_gesture_space_and_speed_hold_the_gestures_time_and_peak(looked):
    gestures = looked.table("gestures").query("person == '2'")
    cells = looked.plot("gesture_space").axes[1].collections[0].get_array()
    assert np.nansum(cells) == pytest.approx(gestures.duration_s.sum(), abs=0.1)
    left = looked.plot("speed").axes[1].lines[0].get_ydata()
    assert np.nanmax(left) == pytest.approx(gestures.query("hand == 'left_hand'").peak_speed.max(), rel=0.05)


@pytest.mark.parametrize("what", PLOTS)
def test_every_plot_draws_with_odd_names_and_with_nobody(looked, what):
    looked.name(1, r"_$\nothing{$")
    figure = looked.plot(what)
    assert isinstance(figure, Figure)
    assert figure._repr_png_().startswith(b"\x89PNG")
    looked.ignore(1)
    looked.ignore(2)
    assert looked.plot(what)._repr_png_().startswith(b"\x89PNG")


def test_show_draws_the_overlay_on_that_very_frame(looked):
    shown, plain = looked.show(np.float64(105)).axes[0].images[0].get_array(), internals(looked).image(105).rgb()
    changed = (shown != plain).any(axis=2)
    hand = part(looked.table(), "2", "right_hand").loc[105]
    assert 0 < changed.mean() < 0.05
    assert changed[round(hand.wrist_y), round(hand.wrist_x)]


def test_what_cannot_be_drawn_is_refused_with_the_cause(talk):
    run = handspan.open("talk.handspan")
    for call, cause in (
        (lambda: run.plot("gaze"), r"has no gaze\. Add it with `run\.gaze"),
        (lambda: run.plot("space"), "Choose from: timeline"),
        (lambda: run.show(180), "0 to 179"),
        (lambda: run.show(-1), "0 to 179"),
        (lambda: run.show(1.5), "Give its number"),
        (lambda: handspan.Run("talk.handspan"), r"handspan\.open"),
    ):
        with pytest.raises(handspan.HandspanError, match=cause):
            call()
