"""`handspan demo`: a drawn conversation, taken through every stage."""

import math
import shlex
from pathlib import Path

from handspan.api import report, track
from handspan.demo.figure import Figure, Look
from handspan.demo.looks import simulated_gaze, write_gaze
from handspan.demo.scene import Moment, Scene, glide
from handspan.files.writing import atomic, check_output
from handspan.model.errors import explaining_os_errors
from handspan.model.progress import Progress

ADA = Look(skin=(228, 178, 146), hair=(88, 52, 30), shirt=(176, 52, 62))
BEN = Look(skin=(160, 108, 78), hair=(26, 22, 22), shirt=(44, 110, 170), trousers=(70, 70, 66))
LEFT_REST, RIGHT_REST = (1.45, 4.3), (-1.45, 4.3)
# The wearer listens to each in turn, and now and then follows a hand.
LOOKS = [
    *[(0.0, "1", "face"), (1.9, None, "blink"), (2.05, "1", "face"), (2.9, "2", "face"), (3.4, "2", "left_hand")],
    *[(4.3, "1", "face"), (5.6, "1", "left_hand"), (6.2, None, "background"), (6.7, "2", "face")],
]
FILES = {
    "demo.mp4": "the drawn recording",
    "demo.gaze.csv": "its simulated gaze",
    "demo.truth.csv": "its exact labels",
    "demo.handspan": "the run",
    "overlay.mp4": "the recording with what was tracked",
    "report.html": "timelines, gaze shares, gestures and a methods paragraph",
    "demo.eaf": "tiers for ELAN, with the hands' speed in two files beside it",
    "tracks.csv": "a row for each frame, person and part",
    "landmarks.parquet": "the points of each hand and upper body",
    "fixations.csv": "each fixation, and what it was on",
    "gaze_summary.csv": "how long each face, hand and torso was looked at",
    "gestures.csv": "each gesture, its measures, and whether it was fixated",
}


def conversation(time_s: float) -> Moment:
    """Ada crosses her hands and beats time, Ben waves, and they reach past each other, while the camera sways."""
    t = time_s
    ada = (
        glide(t, (0.4, LEFT_REST), (1.2, (1.3, 1.9)), (2.2, (-0.45, 2.3)), (2.6, (-0.45, 2.3)), (3.4, (1.5, 2.0)),
              (4.6, (1.5, 2.0)), (5.6, (3.3, 1.9)), (6.2, (3.3, 1.9)), (7.4, LEFT_REST)),
        glide(t, (0.4, RIGHT_REST), (1.2, (-1.3, 1.7)), (2.2, (0.45, 1.9)), (2.6, (0.45, 1.9)), (3.4, (-1.8, 1.7)),
              (3.8, (-2.2, 2.3)), (4.1, (-1.8, 1.7)), (4.4, (-2.2, 2.3)), (5.6, RIGHT_REST)),
    )  # fmt: skip
    ben = (
        glide(t, (2.4, LEFT_REST), (3.2, (1.7, 1.3)), (3.6, (2.3, 1.5)), (4.0, (1.6, 1.3)), (4.4, (2.3, 1.5)),
              (5.4, LEFT_REST)),
        glide(t, (4.4, RIGHT_REST), (5.6, (-3.2, 2.7)), (6.2, (-3.2, 2.7)), (7.4, RIGHT_REST)),
    )  # fmt: skip
    figures = {"1": Figure(ADA, (300, 105), 66, ada), "2": Figure(BEN, (670, 100), 66, ben)}
    return Moment(figures, camera=(22 * math.sin(0.9 * t), 7 * math.sin(1.7 * t)))


DEMO = Scene(conversation, seconds=8)


def run_demo(folder: Path, models: Path | None, force: bool, progress: Progress) -> str:
    """Leave the demo's files in `folder`, and say what they are."""
    from handspan.networks.weights import NoDetectorError, locate

    video, gaze, truth, run_file, overlay, page, eaf, *tables = paths = [folder / name for name in FILES]
    for path in paths:
        check_output(path, force)
    finder, remark = "people", ""
    try:
        models = locate(models, finder, progress)
    except NoDetectorError:
        finder, remark = "faces", "The person detector is not to be had here, so the demo used --finder faces.\n\n"
        models = locate(models, finder)
    with explaining_os_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
    with atomic(video, force) as scratch:
        DEMO.film(scratch, lambda done: progress("Drawing", done, len(DEMO.times)))
    with atomic(truth, force) as scratch:
        DEMO.write_labels(scratch)
    with atomic(gaze, force) as scratch:
        write_gaze(scratch, simulated_gaze(DEMO, LOOKS))
    run = track(video, run_file, finder=finder, gaze=gaze, models=models, again=True, force=force, progress=progress)
    run.render(overlay, force=force, progress=progress)
    report(run, page, force=force)
    run.export(eaf, format="elan", force=force)
    for table in tables:
        run.export(table, table.stem, force=force)
    next_step = f"Next:\n  handspan review {shlex.quote(str(run_file))}"
    listing = "\n".join(f"  {name:<20}{meaning}" for name, meaning in FILES.items())
    listing += "\nBeside each CSV table, a .dictionary.json file says what its columns mean."
    return (
        f"{remark}{run.summary()}\n\nOn this drawn video: {run.score(truth)}\n\nIn {folder}:\n{listing}\n\n{next_step}"
    )
