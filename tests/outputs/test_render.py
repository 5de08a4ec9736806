import av
import numpy as np
import pytest

import handspan
from handspan.run import internals
from handspan.video.opening import open_source
from handspan.viz.overlay import COLOURS
from tests.helpers import encode, part


@pytest.mark.parametrize("start", [None, 0.9])
def test_overlay_keeps_timing_sound_and_the_upright_picture(talk, start, models):
    upright = [image.rgb() for image in internals(handspan.open("talk.handspan")).source().images(0, 40)]
    times = 0.2 + np.concatenate([np.arange(20) / 30, 0.7 + np.arange(20) / 15])
    seconds = np.arange(2 * 48000) / 48000
    beep = np.sin(seconds * 4000) * (np.abs(seconds - 1.55) < 0.05)
    turn = lambda stream: stream.set_display_rotation(90)  # noqa: E731
    encode(talk / "phone.mp4", [np.rot90(rgb, -1) for rgb in upright], times, prepare=turn, sound=beep)
    run = handspan.track("phone.mp4", start=start)
    run.render("overlay.mp4")

    overlay = open_source(talk / "overlay.mp4")
    assert overlay.times == pytest.approx(times[run.frames.start :], abs=0.002)
    face = part(run.table(), "1", "face").loc[39]
    assert face.x == pytest.approx(281, abs=8)
    edge = list(overlay.images())[-1].rgb()[round(face.y), round(face.x + face.semi_minor)]
    assert edge.tolist() == pytest.approx(COLOURS[1], abs=55)
    with av.open("overlay.mp4") as container:
        loud = [frame.time for frame in container.decode(audio=0) if np.abs(frame.to_ndarray()).max() > 0.3]
    assert loud[0] == pytest.approx(1.5, abs=1 / 30)
