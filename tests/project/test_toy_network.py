"""Another network is one new file and one changed line, shown on a copy of the package."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import handspan
from handspan.demo.scene import Moment, Scene
from handspan.networks.registry import NETWORKS
from tests.helpers import cli, part
from tests.tracking.scripts import CLEO, LEFT_UP, RIGHT_UP, person

# Each toy sees the same whatever the image: a person whose face is 40 pixels wide at (163, 72), with the left hand
# up at (227, 142). That is a few pixels from the first person of `two_people`.
FACE, LEFT_HAND = (163, 72), (227, 142)
TOYS = {
    "people": """
import numpy as np
from handspan.networks.people import Detections, DetectorScales, Head, PeopleThresholds, PersonDetector

class Toy(PersonDetector):
    checksums = {"toy_people": "a" * 64}
    thresholds = PeopleThresholds(*[0.5] * len(PeopleThresholds._fields))
    scales = DetectorScales(10_000, 50_000, 100_000, 1.0, 8, 30, 200)

    def __init__(self, runtime): ...

    def detect(self, image, region, scale):
        return Detections(np.array([[80, 40, 250, 270, 1.0]]), [Head(np.array([163.0, 72]), 52, 1.0)], [])

NETWORK = Toy
""",
    "face": """
import numpy as np
from handspan.networks.face import Detection, FaceDetector, FaceThresholds

class Toy(FaceDetector):
    checksums = {"toy_face": "b" * 64}
    thresholds = FaceThresholds(*[0.5] * len(FaceThresholds._fields))
    box_side = 1.0

    def __init__(self, runtime): ...

    def detect(self, image, crop, threshold):
        centre, points = np.array([163.0, 72]), [(-8, -4), (8, -4), (0, 4), (0, 14), (-18, 0), (18, 0)]
        return [Detection(1.0, centre, 40, centre + points)]

NETWORK = Toy
""",
    "body": """
import numpy as np
from handspan.networks.body import BodyNetwork, BodyReading, BodyThresholds

EYES = [(5, -4), (8, -4), (11, -4), (-5, -4), (-8, -4), (-11, -4)]
LEFT_SIDE = [(18, 0), (6, 14), (42, 48), (60, 112), (64, 84), (68, 66), (60, 66), (56, 74), (28, 168)]
POINTS = np.array([(0, 4), *EYES, *((side * x, y) for x, y in LEFT_SIDE for side in (1, -1))]) + (163.0, 72)

class Toy(BodyNetwork):
    checksums = {"toy_body": "c" * 64}
    thresholds = BodyThresholds(*[0.5] * len(BodyThresholds._fields))._replace(
        tries_if_detected=(0.5,), tries_if_guessed=(0.5,)
    )

    def __init__(self, runtime): ...

    def read(self, image, crop, hidden):
        return BodyReading(POINTS, np.full(25, 5.0), np.ones(25), 1.0, np.array([(163.0, 240), (163, 26)]), 40.0)

NETWORK = Toy
""",
    "hand": """
import numpy as np
from handspan.model.geometry import Crop
from handspan.model.skeleton import hand_centre
from handspan.networks.hand import HandNetwork, HandReading, HandThresholds

POINTS = np.array([(0.0, 0), *((x, -y) for x in (-14, -7, 0, 7, 12) for y in (21, 29, 35, 41))])
POINTS += (227, 142) - hand_centre(POINTS)

class Toy(HandNetwork):
    checksums = {"toy_hand": "d" * 64}
    thresholds = HandThresholds(*[0.5] * len(HandThresholds._fields))

    def __init__(self, runtime): ...

    def read(self, image, crop, careful):
        return HandReading(POINTS, 1.0, 0.0)

    def crop_of_hand(self, points):
        return Crop(*hand_centre(points), 80)

    def crop_at_arm(self, image, wrist, little, index, face_width):
        return Crop(*index, 2 * face_width)

NETWORK = Toy
""",
}


def two_people(t):
    first = person(LEFT_UP, RIGHT_UP, face=(160, 70), width=40)
    return Moment({"1": first, "2": person(look=CLEO, face=(380, 70), width=40)})


@pytest.fixture
def track_with(tmp_path):
    """Gives the tracks, and the networks that `info` lists, from a copy of the package with toys in some roles."""

    def track_with(roles, script, models, *options):
        package = shutil.copytree(Path(handspan.__file__).parent, tmp_path / "copy" / "handspan")
        registry = package / "networks" / "registry.py"
        for role in roles:
            (package / "networks" / f"toy_{role}.py").write_text(TOYS[role])
            line = f'"{role}": "{NETWORKS.modules[role]}"'
            registry.write_text(registry.read_text().replace(line, f'"{role}": "handspan.networks.toy_{role}"'))
        Scene(script, 0.7, (480, 270)).film(tmp_path / "clip.mp4")
        settings = {"PYTHONPATH": str(package.parent), "HANDSPAN_MODELS": str(models)}
        where = {"cwd": tmp_path, "env": os.environ | settings}
        done = cli("track", "clip.mp4", *options, **where)
        assert done.returncode == 0, done.stderr
        networks = re.search(r"^networks +(.*)", cli("info", "clip.handspan", **where).stdout, re.MULTILINE)[1]
        return handspan.open(tmp_path / "clip.handspan").table(), set(networks.split(", "))

    return track_with


def is_at(tracks, name, place):
    rows = part(tracks, "1", name)
    return len(rows) == 21 and (rows.state == "visible").all() and np.allclose(rows[["x", "y"]], place, atol=1)


def listed(toys, real):
    """The networks as `info` names them."""
    checksums = dict(re.search(r'\{"(\w+)": "(\w)" \* 64', TOYS[role]).groups() for role in toys)
    checksums = {name: 64 * digit for name, digit in checksums.items()}
    for role in real:
        checksums |= NETWORKS[role].checksums
    return {f"{name} {checksum[:8]}" for name, checksum in checksums.items()}


@pytest.mark.parametrize(("finder", "used"), [("people", list(TOYS)), ("faces", ["face", "body", "hand"])])
def test_toys_in_every_role_track_an_empty_room_with_no_weights(track_with, tmp_path, finder, used):
    tracks, networks = track_with(TOYS, lambda t: Moment(), tmp_path / "no models", "--finder", finder)
    assert is_at(tracks, "face", FACE)
    assert is_at(tracks, "left_hand", LEFT_HAND)
    assert networks == listed(used, [])


@pytest.mark.parametrize("role", TOYS)
def test_one_toy_works_among_the_real_networks(track_with, models, role):
    # The skin method takes a face's place from the face detector alone.
    options = ["--method", "skin", "--finder", "people"] * (role == "face")
    tracks, networks = track_with([role], two_people, models, *options)
    assert networks == listed([role], set(TOYS) - {role})
    if role == "people":
        assert set(tracks.person) == {"1"}
    else:
        assert is_at(tracks, *(("left_hand", LEFT_HAND) if role == "hand" else ("face", FACE)))
