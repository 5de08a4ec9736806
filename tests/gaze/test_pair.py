import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import handspan
from handspan.demo.looks import simulated_gaze, write_gaze
from handspan.demo.scene import Scene
from handspan.demo.walkthrough import conversation
from handspan.measures.gaze.analysis import gaze_of
from handspan.measures.pairs import syncing
from handspan.model.media import MediaFile
from handspan.model.spans import Span
from handspan.run import internals
from handspan.video.opening import open_source
from handspan.video.sound import read_loudness
from tests.gaze import vendors
from tests.helpers import cli, encode, numbered_image, refusal


def babble(seconds, seed, rate=48000):
    random = np.random.default_rng(seed)
    times = np.arange(round(seconds * rate)) / rate
    return (
        0.1
        * random.normal(size=len(times))
        * np.interp(times, np.arange(0, seconds + 1, 0.1), random.random(round(10 * seconds + 10)) ** 3)
    )


def heard_by_b(sound, offset_s, ppm, rate=48000):
    places = np.arange(len(sound))
    return 0.5 * np.interp((places - offset_s * rate) / (1 + ppm / 1e6), places, sound, 0, 0)


def noisy(sound, seed):
    return sound + np.random.default_rng(seed).normal(0, sound.std() / 2, len(sound))


def test_offset_and_drift_are_recovered_from_two_noisy_sound_tracks(tmp_path):
    sound, loudness = babble(100, 0), []
    for seed, own in enumerate((sound, heard_by_b(sound, 1.3, 100))):
        path = encode(tmp_path / f"{seed}.mp4", [numbered_image(0)] * 2, [0, 100], sound=noisy(own, seed))
        loudness.append(read_loudness([MediaFile(path)], 0, 100, syncing.RATE))
    sync = syncing.from_loudness(*loudness, (0, 0))
    assert sync.offset_s == pytest.approx(1.3, abs=0.005)
    assert sync.drift_ppm == pytest.approx(100, abs=30)
    assert sync.residual_ms < 2


def test_two_claps_in_an_hour_are_enough():
    loudness = np.random.default_rng(0).gamma(8, 0.001, (2, 3600 * syncing.RATE))
    for clap_s in (31.7, 3512.2):
        for track, time_s in zip(loudness, (clap_s, clap_s * 1.0001 + 1.3), strict=True):
            track[round(time_s * syncing.RATE) :][:30] += np.exp(-np.arange(30) / 6)
    sync = syncing.from_loudness(*loudness, (0, 0))
    assert (sync.offset_s, sync.drift_ppm) == pytest.approx((1.3, 100), rel=0.01)


@pytest.mark.parametrize("seconds", [6, 60, 600])
def test_unrelated_sound_is_not_matched(seconds):
    for seed in range(0, 10, 2):
        a, b = (np.abs(babble(seconds, seed + more, syncing.RATE)) for more in (0, 1))
        assert syncing.from_loudness(a, b, (0, 0)) is None


@pytest.fixture
def wearers(talk):
    """Both see the drawn pair. B's clock is 0.5 s ahead; A's partner is person 2, and B's is person 1."""
    scene, sound = Scene(conversation, 6), babble(6, 0)
    images = [image.rgb() for image in open_source(Path("talk.mp4")).images()]
    scripts = (
        [(0, None, "background"), (1, "2", "face"), (3.3, "2", "left_hand"), (4.4, None, "blink"), (5, "2", "face")],
        [(0, None, "background"), (2.5, "1", "face"), (5.9, None, "background")],
    )
    for name, own, looks in zip("ab", (sound, heard_by_b(sound, 0.5, 0)), scripts, strict=True):
        encode(Path(f"{name}.mp4"), images, scene.times, options={"preset": "ultrafast"}, sound=noisy(own, ord(name)))
        write_gaze(Path(f"{name}.csv"), simulated_gaze(scene, looks))
        handspan.track(f"{name}.mp4", gaze=f"{name}.csv")


def test_a_pair(wearers, models):
    command = ["pair", "a.handspan", "b.handspan", "-o", "pair"]
    assert "any of 1, 2. Say which with --partner-a" in refusal(*command)
    assert "Mutual gaze: 2 episodes" in cli(*command, "--partner-a", "2", "--partner-b", "1").stdout
    assert pd.read_csv("pair/sync.csv").offset_s.item() == pytest.approx(0.5, abs=0.005)
    episodes = pd.read_csv("pair/mutual_gaze.csv")
    assert np.allclose(episodes[["start_s", "end_s"]], [(2, 3.3), (5, 5.4)], atol=0.02)
    assert episodes[["first_to_look", "first_to_leave"]].values.tolist() == [["a", "a"], ["b", "b"]]
    joint = pd.read_csv("pair/joint.csv").set_index("a_frame")
    assert joint.mutual[[30, 75, 110]].tolist() == [False, True, False]
    assert pd.isna(joint.mutual[140])  # A's eyes are shut, and B is looking
    assert joint.b_frame[75] == 90
    wave = pd.read_csv("pair/gestures.csv").query("speaker == 'b' and hand == 'left_hand'")
    assert wave[["fixated", "speaker_fixated"]].values.tolist() == [[True, False]]
    b = handspan.open("b.handspan")
    assert (
        gaze_of(internals(b).corrected).on_own_hand(2, Span(1, 2)) == {}
    )  # on the background, or on a hand that was missed
    assert "exists" in refusal(*command, "--partner-a", "2", "--partner-b", "1")

    by_hand = handspan.pair("a.handspan", "b.handspan", partner_a=2, partner_b=1, event=[(1, 1.49), (4, 4.51)])
    assert (by_hand.sync.offset_s, by_hand.sync.residual_ms) == pytest.approx((0.5, 10))


def test_named_events_stand_in_for_sound(looked):
    gaze = pd.read_csv("talk.gaze.csv").to_numpy()
    looked.ignore(1)
    other = handspan.open(shutil.copy(looked.path, "other.handspan"))
    with pytest.raises(handspan.HandspanError, match="no sound or named event in common"):
        handspan.pair(looked, other)
    for name, run, clap_s in (("a", looked, 2.0), ("b", other, 1.25)):
        folder = vendors.cloud(Path(name), Path("talk.mp4"), gaze)
        events = zip(vendors.nanoseconds([0, clap_s]), ["recording.begin", "clap"], strict=True)
        vendors.table(folder / "events.csv", ["timestamp [ns]", "name"], events)
        run.gaze(folder)
    assert handspan.pair(looked, other).sync.offset_s == pytest.approx(-0.75, abs=1e-5)
