"""What is spelled out here is the file format. If a rename breaks a test, change `store/fields.py` and not the test."""

import inspect
import json

import numpy as np
import pytest

from handspan.model.answers import Anchor, Answer, Edit, Handover
from handspan.model.gaze import Gaze, Lens
from handspan.model.settings import Settings
from handspan.model.uncertain import Link, Sighting
from handspan.store import fields
from handspan.store.database import LAYOUTS

ANCHOR, STORED_ANCHOR = Anchor("face", 3, 1.5, 2.5, 40.0), ["face", 3, 1.5, 2.5, 40.0]
NOTHING = np.zeros(0)
CASES = [
    (
        fields.ANSWER,
        Answer("gaze", 3, 0.1, ANCHOR, "face", "hidden", 1.0, 2.0, "wrist", ANCHOR, 9, "t", (0.1, 0.3), 0.5, ["e"]),
        {"kind": "gaze", "frame": 3, "time_s": 0.1, "who": STORED_ANCHOR, "part": "face", "state": "hidden"}
        | {"x": 1.0, "y": 2.0, "point": "wrist", "other": STORED_ANCHOR, "until": 9, "text": "t", "span": [0.1, 0.3]}
        | {"shift_s": 0.5, "origin": ["e"]},
    ),
    (
        fields.EDIT,
        Edit(
            range(2, 5),
            NOTHING,
            1,
            2,
            3,
            "why",
            [Handover(range(2, 4), 1, "left_hand", 2, "right_hand")],
            True,
            [ANCHOR],
        ),
        {"frames": [2, 5], "person": 1, "moved_to": 2, "other": 3, "unfit": "why"}
        | {"handovers": [[[2, 4], 1, "left_hand", 2, "right_hand"]], "ignores": True, "lookalikes": [STORED_ANCHOR]},
    ),
    (fields.LINK, Link(ANCHOR, ANCHOR, 1, 2, 3, 0.5, True), [STORED_ANCHOR, STORED_ANCHOR, 1, 2, 3, 0.5, True]),
    (fields.SIGHTING, Sighting(ANCHOR, 1, 2, 0.5, [7]), [STORED_ANCHOR, 1, 2, 0.5, [7]]),
    (
        fields.GAZE,
        Gaze(NOTHING, NOTHING, NOTHING, "Neon", Lens([1, 2], [3, 4], [5], True, False), [], ["n"], ["f"], 1, [2, 3]),
        {"tracker": "Neon", "lens": [[1, 2], [3, 4], [5], True, False], "events": [], "notes": ["n"], "files": ["f"]}
        | {"shift_s": 1, "offset": [2, 3], "margin": None},
    ),
    (
        fields.SETTINGS,
        Settings("psm", True, False, True, 1.0, 2.0, 3.0, 4, "f32", True, {"r": 0.5}, "people"),
        {"method": "psm", "dense": True, "stills": False, "mirrored": True, "start": 1.0, "end": 2.0, "fps": 3.0}
        | {"people": 4, "precision": "f32", "paper": True, "set": {"r": 0.5}, "finder": "people"},
    ),
]


@pytest.mark.parametrize(("form", "record", "stored"), CASES, ids=[type(case[1]).__name__ for case in CASES])
def test_each_record_is_stored_whole_under_its_fixed_names(form, record, stored):
    assert json.loads(json.dumps(form.dump(record))) == stored
    arrays = {name: NOTHING for name in inspect.signature(form.kind).parameters if getattr(record, name) is NOTHING}
    assert {*form.names, *arrays} == set(inspect.signature(form.kind).parameters)
    assert repr(form.load(stored, **arrays)) == repr(record)


def test_arrays_keep_their_layout_whatever_their_fields_are_called():
    def layout(kind):
        parts = [kind[name] for name in kind.names] if kind.names else [kind]
        return " ".join(part.base.str[1:] + "".join(f"x{size}" for size in part.shape) for part in parts)

    assert {name: layout(kind) for name, kind in LAYOUTS.items()} == {
        "frames": "i4 u2x2 f4x2x3 b1",
        "bodies": "i4 i4 b1 f4x25x2 f2x25 f2x25 f2x2 f2x2 f2x3",
        "hands": "i4 i4 b1 f4x21x2 f2 f2 f2x3 f2",
        "blobs": "i4 i4 i1 f4x2 f4x2 f4 b1 f4 f4x2 f4x2 b1",
        "heads": "i4 i4 b1 f4x2 f4 f2 f2 f2 f2 f4x4 f2 f2 f2 f4x4x2",
        "peaks": "i4 i4 b1 f4x2 f4 f2 f2 f2",
        "sightings": "i4 i4x2 f4x2x2 f4 f4 b1 f2x4x100",
        "times": "f8",
        "keys": "i8",
        "keyframes": "i8",
        "tracks": "i4 i4 i1 i1 i1 i1 i1 f4 f4x2 f4x2 f4 f4x2 f4x2 f4x2 i4",
        "trail": "i4 f4x2 f4",
        "readings": "i4 f4x2 f4 f4x2x2 f4x2 f4x2x4 f4x2x4x2 f4x2x4x2",
        "samples": "f8 f4x2 i1",
        "stamps": "f8",
        "fixations": "f8 f8",
    }
