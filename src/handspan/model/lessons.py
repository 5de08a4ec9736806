"""What was learned from a run's answers. Like other evidence it names no people, so it outlasts tracking again."""

from typing import NamedTuple

import numpy as np

from handspan.model.geometry import Array

# The square that is read around a person, in face widths. It holds 98% of the labelled hands.
SIDE, BELOW_FACE = 7.0, 2.0
PLACES = 4  # kept for each hand
# One for each frame on which a person's surroundings were read. Positions are in pixels.
READING = np.dtype(
    [
        ("frame", "<i4"),
        ("face", "<f4", 2),  # which tells whose hands these are
        ("width", "<f4"),  # of that face
        ("record", "<f4", (2, 2)),  # of the tracker on each hand, where it says unseen and visible
        ("unseen", "<f4", 2),  # the chance of that, for the left and the right hand
        ("chances", "<f4", (2, PLACES)),  # that it is at each of its likeliest places
        ("centres", "<f4", (2, PLACES, 2)),
        ("wrists", "<f4", (2, PLACES, 2)),
    ]
)


class Lesson(NamedTuple):
    step: int  # the last that it was learned from, with whose undoing it goes
    taught_by: str  # a digest of the answers, by which to tell that there is nothing new to learn
    answers: int  # how many answered hands it was fitted to
    readings: Array  # by frame
