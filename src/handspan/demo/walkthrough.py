"""`handspan demo`: a drawn conversation, taken through every stage."""

import math
import shlex
from pathlib import Path

from handspan.api import track
from handspan.demo.figure import Figure, Look
from handspan.demo.scene import Moment, Scene, glide
from handspan.engine.progress import Progress
from handspan.files.writing import atomic, check_output
from handspan.model.errors import explaining_os_errors

ADA = Look(skin=(228, 178, 146), hair=(88, 52, 30), shirt=(176, 52, 62))
BEN = Look(skin=(160, 108, 78), hair=(26, 22, 22), shirt=(44, 110, 170), trousers=(70, 70, 66))
LEFT_REST, RIGHT_REST = (1.45, 4.3), (-1.45, 4.3)
FILES = {
    "demo.mp4": "the drawn recording",
    "demo.truth.csv": "its exact labels",
    "demo.handspan": "the run",
    "overlay.mp4": "the recording with what was tracked",
    "tracks.csv": "a row for each frame, person and part",
    "landmarks.parquet": "the points of each hand and upper body",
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
    from handspan.networks.weights import locate

    video, truth, run_file, overlay, tracks, landmarks = paths = [folder / name for name in FILES]
    for path in paths:
        check_output(path, force)
    models = locate(models)
    with explaining_os_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
    with atomic(video, force) as scratch:
        DEMO.film(scratch, lambda done: progress("Drawing", done, len(DEMO.times)))
    with atomic(truth, force) as scratch:
        DEMO.write_labels(scratch)
    run = track(video, run_file, models=models, again=True, force=force, progress=progress)
    run.render(overlay, force=force, progress=progress)
    run.export(tracks, "tracks", force=force)
    run.export(landmarks, "landmarks", force=force)
    next_step = f"Next:\n  handspan review {shlex.quote(str(run_file))}"
    listing = "\n".join(f"  {name:<20}{meaning}" for name, meaning in FILES.items())
    return f"{run.summary()}\n\nOn this drawn video: {run.score(truth)}\n\nIn {folder}:\n{listing}\n\n{next_step}"
