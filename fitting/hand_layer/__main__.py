"""`python -m fitting.hand_layer` fits the layer anew, in about 25 minutes on two cores. It needs the extra `fitting`.

Afterwards, fit what weighs its readings: `python -m fitting.candidates`.
"""

import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.accuracy import tracked
from benchmarks.material import DATA, HEAD_SETS, clips
from benchmarks.people import tracked_past_labels
from fitting.hand_layer.samples import Person, Sample, drawn_people, people_in, random_sample
from fitting.hand_layer.training import fit
from fitting.heads.folds import folds
from handspan.networks import hand_layer, weights
from handspan.networks.dinov2 import LAYERS, SHA256, WEIGHTS, backbone, inputs_for
from handspan.networks.head_layer import MEMBERS
from handspan.networks.hub import read_weights
from handspan.networks.runtime import Runtime, ov

# Samples made of each clip. Sets of many like clips get few.
SAMPLES = {"scenes": 170, "talking": 130, "signing": 28, "actions": 44, "stills": 90, "groups": 120, "headworn": 70}
DRAWN, MOST_REPEATS = 150, 8


def people_by_clip(work: Path) -> dict[str, list[Person]]:
    found = {"drawn": list(drawn_people(DRAWN))}
    for name, most in SAMPLES.items():
        for clip in clips(name):
            if name not in HEAD_SETS or not (DATA / "scenes" / clip.name).exists():
                people = list(people_in(clip, (tracked_past_labels if name in HEAD_SETS else tracked)(clip, work)))
                count = min(most, MOST_REPEATS * len(people))
                found[clip.stem] = [people[place * len(people) // count] for place in range(count)]
    return found


def samples_by_clip(people: dict[str, list[Person]]) -> dict[str, list[Sample]]:
    """What is pasted into a sample comes from its own fold, so that a member sees nothing of the clips left out."""
    samples = {}
    for clip, own in people.items():
        random = np.random.default_rng(zlib.crc32(clip.encode()))
        others = [each for other in people if folds().get(other) == folds().get(clip) for each in people[other]]
        samples[clip] = [random_sample(person, others[random.integers(len(others))], random) for person in own]
    return samples


def features_of(samples: list[Sample]) -> np.ndarray:
    runtime = Runtime(weights.locate_roles(["patches"]), "auto")

    def build(folder: Path) -> object:
        inputs, features = backbone(read_weights(WEIGHTS, folder))
        return ov.Model([features], inputs)

    def describe(sample: Sample) -> np.ndarray:
        request = runtime.own_request((SHA256, LAYERS, "alone"), build)
        return request.infer(inputs_for(sample.rgb, sample.shown))[0].astype(np.float16)

    with ThreadPoolExecutor(2) as pool:
        return np.array(list(pool.map(describe, samples)))


def main(work: Path) -> None:
    by_clip = samples_by_clip(people_by_clip(work))
    samples = [sample for own in by_clip.values() for sample in own]
    features, fold = features_of(samples), np.array([folds().get(clip, -1) for clip in by_clip for _ in by_clip[clip]])
    fitted = {}
    for member in range(MEMBERS):
        layer = fit(features, samples, np.flatnonzero(fold != member), member)
        fitted |= {f"{member}.{name}": values for name, values in layer.items()}
    np.savez_compressed(hand_layer.FILE, **fitted)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
