import shutil
from functools import partial

import pytest
from hypothesis import settings

import handspan
from handspan.demo.looks import simulated_gaze, write_gaze
from handspan.demo.scene import Scene
from handspan.demo.walkthrough import LOOKS, conversation
from handspan.networks import weights
from handspan.run import internals
from tests.helpers import SHARED, need
from tests.scripted import scripted_run

pytest_plugins = ["tests.pages"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

TALK = Scene(conversation, seconds=6)


@pytest.fixture(scope="session")
def small_networks():
    try:
        return weights.locate(finder="faces")
    except handspan.HandspanError as error:
        need(False, f"the networks: {error}")


@pytest.fixture(scope="session")
def models(small_networks):
    try:
        return weights.locate()
    except handspan.HandspanError as error:
        need(False, f"the person detector: {error}")


@pytest.fixture(scope="session")
def learning_network():
    try:
        return weights.locate_roles(["patches"])
    except handspan.HandspanError as error:
        need(False, f"the network for learning: {error}")


@pytest.fixture(scope="session")
def shared():
    need((SHARED / "data").is_dir(), "the labelled video in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def _filmed_conversation(tmp_path_factory):
    folder = tmp_path_factory.mktemp("filmed")
    TALK.film(folder / "talk.mp4")
    TALK.write_labels(folder / "talk.truth.csv")
    write_gaze(folder / "talk.gaze.csv", simulated_gaze(TALK, LOOKS))
    return folder


@pytest.fixture(scope="session")
def _scripted_conversation(_filmed_conversation, tmp_path_factory):
    folder = shutil.copytree(_filmed_conversation, tmp_path_factory.mktemp("scripted"), dirs_exist_ok=True)
    scripted_run(folder / "talk.handspan", TALK, video=folder / "talk.mp4")
    return folder


@pytest.fixture(scope="session")
def _tracked_conversation(models, _filmed_conversation, tmp_path_factory):
    folder = shutil.copytree(_filmed_conversation, tmp_path_factory.mktemp("tracked"), dirs_exist_ok=True)
    handspan.track(folder / "talk.mp4", folder / "talk.handspan")
    return folder


def _enter_a_copy(original, tmp_path, monkeypatch):
    folder = shutil.copytree(original, tmp_path / "study")
    monkeypatch.chdir(folder)
    run = internals(handspan.open("talk.handspan"))
    run.file.set_facts(location=run.facts["location"] | {"absolute": str(folder / "talk.mp4")})
    return folder


@pytest.fixture
def talk(request, _scripted_conversation, tmp_path, monkeypatch):
    """A current folder with talk.mp4, its labels talk.truth.csv, its gaze and its finished run talk.handspan.

    The run is solved from scripted evidence, so it needs no network. In a test that also asks for `tracked_talk` it is
    that one, so that fixtures built on this, such as `looked`, serve for both.
    """
    if "tracked_talk" in request.fixturenames:
        return request.getfixturevalue("tracked_talk")
    return _enter_a_copy(_scripted_conversation, tmp_path, monkeypatch)


@pytest.fixture
def tracked_talk(_tracked_conversation, tmp_path, monkeypatch):
    """As `talk`, with the networks' own run: for tests that track the video again and compare."""
    return _enter_a_copy(_tracked_conversation, tmp_path, monkeypatch)


@pytest.fixture
def looked(talk):
    """The run of `talk` with its simulated gaze, talk.gaze.csv."""
    run = handspan.open("talk.handspan", author="tester")
    run.gaze("talk.gaze.csv")
    return run


def _run_with_truth(folder, scene, make_run):
    """Film a scene under a new name, and give `make_run` the video and the path for its run."""
    stem = folder / f"scene{len(list(folder.iterdir()))}"
    scene.film(stem.with_suffix(".mp4"))
    scene.write_labels(stem.with_suffix(".csv"))
    run = make_run(stem.with_suffix(".mp4"), stem.with_suffix(".handspan"))
    run.truth = stem.with_suffix(".csv")
    return run


@pytest.fixture
def film(tmp_path, models):
    """Film and track a script. Gives the run; `run.score(run.truth)` compares it with what was drawn."""

    def film(script, seconds, size=(960, 540), scene_type=Scene, **options):
        return _run_with_truth(tmp_path, scene_type(script, seconds, size), partial(handspan.track, **options))

    return film


@pytest.fixture
def stage(tmp_path):
    """As `film`, with no network: the evidence comes from the script and its `faults`, not from the images."""

    def stage(script, seconds, size=(960, 540), scene_type=Scene, faults=(), **options):
        scene = scene_type(script, seconds, size)
        return _run_with_truth(
            tmp_path, scene, lambda video, path: scripted_run(path, scene, *faults, video=video, **options)
        )

    return stage
