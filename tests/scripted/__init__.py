"""Runs made from a scene's script instead of its images, for tests that should need no network.

A script (`handspan.demo.scene`) says exactly where everyone is at any time. `scripted_run` turns it into the evidence
that a good observer would have stored, spoils that with any faults you name, and solves it into a real run file:

    scene = Scene(lambda t: Moment({"1": Figure(ADA, (480, 105), 66, (LEFT_REST, RIGHT_REST))}), seconds=3)
    run = scripted_run(tmp_path / "a.handspan", scene, faults.missing_hand("1", LEFT, 1.0, 2.0))

What the script itself implies needs no fault: tracklets end when a person or hand leaves the image, goes behind a
back, a table or someone nearer, and new ones begin when it returns.
"""

from tests.scripted import faults
from tests.scripted.figures import WEARER_NAME, wearer
from tests.scripted.observing import scripted_chunks
from tests.scripted.runs import scripted_run

__all__ = ["WEARER_NAME", "faults", "scripted_chunks", "scripted_run", "wearer"]
