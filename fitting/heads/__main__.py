"""`python -m fitting.heads` fits the layer anew, in about half an hour on two cores. It needs the extra `fitting`."""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.accuracy import tracked
from fitting.heads.features import extract
from fitting.heads.folds import folds
from fitting.heads.training import fit
from handspan.networks import detr, head_layer, weights
from handspan.networks.head_layer import MEMBERS
from handspan.networks.hub import read_weights


def main(work: Path) -> None:
    extract(
        read_weights(detr.WEIGHTS, weights.locate()), lambda clip: tracked(clip, work, finder="faces").table(), work
    )
    files, basis = sorted((work / "views").iterdir()), work / "basis.npz"
    shares = [[file for file in files if folds().get(file.name.split(".")[0]) != member] for member in range(MEMBERS)]
    fitted = {name: values for name, values in np.load(basis).items() if name.startswith("range.")}
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:  # each takes 5 GB
        for member, layer in enumerate(pool.map(fit, shares, [basis] * MEMBERS, range(MEMBERS))):
            fitted |= {f"{member}.{name}": values for name, values in layer.items()}
    np.savez_compressed(head_layer.FILE, **fitted)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
