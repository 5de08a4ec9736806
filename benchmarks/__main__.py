"""Prints the tables of docs/benchmarks.md."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import accuracy, answers, kills, learning, live, long_run, measures, papers, people, speed
from benchmarks.material import DATA

PARTS = {
    part.__name__: part
    for part in (
        speed.beside_the_peer,
        speed.small_images,
        speed.head_worn,
        speed.six_people,
        speed.starting,
        people.wrong_heads,
        people.masked_heads,
        accuracy.wrong_hands,
        accuracy.against_dense,
        answers.with_answers,
        answers.calibration,
        learning.every_tenth_frame,
        learning.ten_copies,
        learning.learning_time,
        measures.simulated_gaze,
        measures.syncing,
        measures.against_coders,
        measures.gestures_against_dense,
        live.update_beside_the_peer,
        live.causal_wrong_hands,
        live.latency,
        live.half_an_hour,
        long_run.every_command,
        long_run.the_page,
        speed.batches,
        kills.kills,
        papers.published_methods,
        papers.search_region,
        papers.against_camshift,
        papers.learning_rate,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python tasks.py benchmark", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"by default all: {', '.join(PARTS)}")
    parser.add_argument("--peer", type=Path, help="the Python of an environment with MediaPipe")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part named {unknown.pop()}")
    if not DATA.is_dir():
        parser.error(f"the labelled video is not in {DATA}")
    inputs = Path(tempfile.gettempdir()) / "handspan-benchmark"  # slow to encode, so kept between runs
    inputs.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=inputs) as work:
        for name in arguments.parts or PARTS:
            print("", *PARTS[name](Path(work), arguments.peer), sep="\n", flush=True)


main()
