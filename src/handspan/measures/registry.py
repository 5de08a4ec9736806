"""The measures. Another is one module with a `MEASURE`, and one line here."""

from handspan.measures.declaration import Measure
from handspan.model.registry import Registry

MEASURES = Registry[Measure](
    "MEASURE",
    {
        "tracks": "handspan.measures.tracks.declaration",
        "gaze": "handspan.measures.gaze.declaration",
        "gestures": "handspan.measures.gestures.declaration",
    },
)
